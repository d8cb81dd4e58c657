"""A model's scores, as text."""

from __future__ import annotations

from slda_fast._cli.output import format_table
from slda_fast._evaluation.metrics import Scores

_LINEAR_MODELS = {"classify": "a linear SVM", "regress": "ridge regression"}
_HEADINGS = {"balanced_accuracy": "balanced accuracy", "auc": "AUC", "r2": "R²"}
_ERRORS = {"mae": "mean absolute error", "rmse": "root mean squared error"}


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
            f"Balanced accuracy: {scores['balanced_accuracy']:.3f}",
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


def _linear_model(scores: Scores) -> str:
    return f"TF-IDF with {_LINEAR_MODELS[scores['task']]}"


def format_comparison(scores: Scores) -> str:
    """A table of the scores beside the themes' own and the linear models', if there are any."""
    plain, alone = scores.get("plain_tfidf"), scores.get("themes_alone")
    keys = list(plain or alone or [])
    models = {"This model": scores}
    if alone:
        models["Its themes alone"] = alone
    if plain:
        models[f"{_linear_model(scores)}, on every word"] = plain
        models["The same, on the topics' words"] = {keys[0]: scores["tfidf_score"]}
    rows = [
        [
            name,
            *(
                _shown(found[k], ".4g" if k in _ERRORS else ".3f") if k in found else ""
                for k in keys
            ),
        ]
        for name, found in models.items()
    ]
    header = ["For comparison", *((_HEADINGS | _ERRORS).get(key, key) for key in keys)]
    return format_table(header, rows) if keys else ""


def report_baselines(scores: Scores) -> dict[str, float] | None:
    """The plain baseline's leading score, as `save_report` takes it."""
    score = next(iter((scores["plain_tfidf"] or {}).values()), None)
    return None if score is None else {_linear_model(scores): score}
