"""A model's scores, as the page sets them out."""

from collections.abc import Mapping
from typing import Any

from slda_fast._evaluation.metrics import Scores
from slda_fast._evaluation.tasks import TASKS

# For each task: the keys of the scores to show, with their headings and formats. The first leads.
MEASURES = {
    "classify": {"accuracy": ("Accuracy", ".1%")},
    "regress": {"r2": ("R²", ".3f"), "mae": ("Mean absolute error", ",.4g")},
    "label-sets": {
        "micro_f1": ("Micro-F1", ".3f"),
        "macro_f1": ("Macro-F1", ".3f"),
        "exact_match": ("Every label right", ".1%"),
    },
    "several-numbers": {"r2": ("Mean R²", ".3f")},
}


def score_table(scores: Scores, baselines: Mapping[str, float]) -> dict[str, Any]:
    """Set the scores of `evaluate` beside other models' leading scores, and those of a guess."""
    measures = MEASURES[scores["task"]]
    models = [("This model", scores)]
    if "themes_alone" in scores:
        models.append(("Its themes alone", scores["themes_alone"]))
    models += [(name, {next(iter(measures)): score}) for name, score in baselines.items()]
    if scores["task"] == "classify":
        models.append(("Always the majority class", {"accuracy": scores["baseline_accuracy"]}))
    elif scores["task"] == "regress":
        r2 = None if scores["r2"] is None else 0
        models.append(("Always the mean", {"r2": r2, "mae": scores["baseline_mae"]}))
    return {
        "measures": [heading for heading, _ in measures.values()],
        "rows": [
            (name, [shown_score(own.get(key), spec) for key, (_, spec) in measures.items()])
            for name, own in models
        ],
    }


def shown_score(score: float | None, spec: str) -> str:
    return "–" if score is None else format(score, spec)


def holdout_note(scores: Scores | None) -> dict[str, Any] | None:
    """The leading score from the fit's held-out rows, beside the linear baseline's."""
    if not scores or scores.get("task") not in TASKS:
        return None
    key, (heading, spec) = next(iter(MEASURES[scores["task"]].items()))
    # A model that 0.1 saved has one baseline score, under another key.
    linear = (scores.get("plain_tfidf") or {}).get(key, scores.get("tfidf_score"))
    if not isinstance(linear, float):
        return None
    return {
        "rows": scores["rows"],
        "measure": heading if heading == "R²" else heading[0].lower() + heading[1:],
        "ours": shown_score(scores[key], spec),
        "linear": shown_score(linear, spec),
        "linear_model": TASKS[scores["task"]].linear_model,
    }
