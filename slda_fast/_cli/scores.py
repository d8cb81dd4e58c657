"""A model's scores, as text."""

from slda_fast._cli.output import format_table
from slda_fast._evaluation.metrics import Scores
from slda_fast._evaluation.tasks import TASKS

_HEADINGS = {
    "balanced_accuracy": "balanced accuracy",
    "auc": "AUC",
    "r2": "R²",
    "f1": "F1",
    "micro_f1": "micro-F1",
    "macro_f1": "macro-F1",
}
_ERRORS = {"mae": "mean absolute error", "rmse": "root mean squared error"}


def _shown(value: float | None, spec: str = ".3f") -> str:
    return "-" if value is None else format(value, spec)


def format_scores(scores: Scores) -> str:
    """The leading scores, and under them any others to compare them with."""
    return "\n\n".join(filter(None, [_format_headline(scores), _format_comparison(scores)]))


def _format_headline(scores: Scores) -> str:
    if scores["task"] == "several-numbers":
        lines = [f"Mean R²: {_shown(scores['r2'])}", "", _format_columns(scores)]
    elif scores["task"] == "label-sets":
        lines = [
            f"Micro-F1: {_shown(scores['micro_f1'])}",
            f"Macro-F1: {_shown(scores['macro_f1'])}",
            f"Rows with every label right: {scores['exact_match']:.3f}",
            f"AUC: {_shown(scores['auc'])}",
        ]
    elif scores["task"] == "regress":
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


def _format_columns(scores: Scores) -> str:
    rows = [
        [
            str(row["label"]),
            f"{row['rows']:,}",
            _shown(row["r2"]),
            *(f"{row[key]:.4g}" for key in ("mae", "baseline_mae")),
        ]
        for row in scores["columns"]
    ]
    return format_table(["column", "rows", "R²", _ERRORS["mae"], "always the mean"], rows)


def format_classes(scores: Scores) -> str:
    measures = [key for key in ("precision", "recall", "f1", "auc") if key in scores["classes"][0]]
    rows = [
        [str(row["label"]), f"{row['rows']:,}", *(_shown(row[key]) for key in measures)]
        for row in scores["classes"]
    ]
    return format_table(["class", "rows", *(_HEADINGS.get(key, key) for key in measures)], rows)


def _linear_model(scores: Scores) -> str:
    return f"TF-IDF with {TASKS[scores['task']].linear_model}"


def _format_comparison(scores: Scores) -> str:
    """A table of the scores beside the themes' own and the linear model's, if there are any."""
    plain, alone = scores.get("plain_tfidf"), scores.get("themes_alone")
    keys = list(plain or alone or [])
    models = {"This model": scores}
    if alone:
        models["Its themes alone"] = alone
    if plain:
        models[f"{_linear_model(scores)}, on every word"] = plain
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
