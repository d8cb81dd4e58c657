"""A model's scores, as text."""

from __future__ import annotations

from slda_fast._cli.output import format_table
from slda_fast._evaluation.metrics import Scores

LINEAR_MODELS = {"classify": "a linear SVM", "regress": "ridge regression"}


def _shown(value: float | None, spec: str = ".3f") -> str:
    return "-" if value is None else format(value, spec)


def format_headline(scores: Scores) -> str:
    if scores["task"] == "regress":
        lines = [f"R²: {_shown(scores['r2'])}"] + [
            f"{name}: {scores[key]:.4g} (always the mean: {scores['baseline_' + key]:.4g})"
            for name, key in (("Mean absolute error", "mae"), ("Root mean squared error", "rmse"))
        ]
    else:
        lines = [
            f"Accuracy: {scores['accuracy']:.3f} (always the majority class, "
            f"{scores['majority_class']!r}: {scores['baseline_accuracy']:.3f})",
            f"AUC: {_shown(scores['auc'])}",
        ]
    return "\n".join(lines)


def format_classes(scores: Scores) -> str:
    measures = ("precision", "recall", "auc")
    rows = [
        [str(row["label"]), f"{row['rows']:,}", *(_shown(row[key]) for key in measures)]
        for row in scores["classes"]
    ]
    return format_table(["class", "rows", "precision", "recall", "AUC"], rows)
