"""How well a model predicts some rows, as plain data and as text."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.base import is_regressor

from slda_fast._cli.data import Rows
from slda_fast._cli.output import format_table
from slda_fast._text import TextModel

Scores = dict[str, Any]


def score_rows(model: TextModel, rows: Rows) -> Scores:
    """Score labelled rows. A figure that these rows cannot define is None."""
    if is_regressor(model):
        return _score_numbers(rows.targets, model.predict(rows.texts))
    classes = model.classes_.tolist()
    return _score_classes(rows.labels.tolist(), classes, model.predict_proba(rows.texts))


def _score_numbers(truth: np.ndarray, predicted: np.ndarray) -> Scores:
    mean = np.full(len(truth), truth.mean())
    return {
        "task": "regress",
        "rows": len(truth),
        "r2": float(metrics.r2_score(truth, predicted)) if np.ptp(truth) > 0 else None,
        "mae": float(metrics.mean_absolute_error(truth, predicted)),
        "rmse": float(metrics.root_mean_squared_error(truth, predicted)),
        "baseline_mae": float(metrics.mean_absolute_error(truth, mean)),
        "baseline_rmse": float(truth.std()),
    }


def _score_classes(labels: list[Any], classes: list[Any], probabilities: np.ndarray) -> Scores:
    # A label that the model never saw gets a row too, and is always predicted wrongly.
    codes = {label: code for code, label in enumerate(dict.fromkeys([*classes, *labels]))}
    truth = np.array([codes[label] for label in labels])
    predicted = probabilities.argmax(axis=1)

    per_class = []
    for label, code in codes.items():
        actual, called = truth == code, predicted == code
        has_auc = code < len(classes) and 0 < actual.sum() < len(truth)
        auc = float(metrics.roc_auc_score(actual, probabilities[:, code])) if has_auc else None
        per_class.append(
            {
                "label": label,
                "rows": int(actual.sum()),
                "precision": _mean(actual[called]),
                "recall": _mean(called[actual]),
                "auc": auc,
            }
        )
    majority = max(per_class, key=lambda scores: scores["rows"])
    return {
        "task": "classify",
        "rows": len(truth),
        "accuracy": _mean(truth == predicted),
        "auc": _mean([scores["auc"] for scores in per_class if scores["auc"] is not None]),
        "baseline_accuracy": majority["rows"] / len(truth),
        "majority_class": majority["label"],
        "classes": per_class,
    }


def _mean(values: Any) -> float | None:
    return float(np.mean(values)) if len(values) else None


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
