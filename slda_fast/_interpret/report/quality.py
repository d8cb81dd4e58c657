"""How well the model predicts, and where it is most wrong."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from slda_fast._evaluation.metrics import Scores
from slda_fast._evaluation.tasks import TASKS
from slda_fast._interpret.drivers import Labelled
from slda_fast._interpret.explanation import shaded_pieces
from slda_fast._interpret.passages import masked_segments
from slda_fast._interpret.sample import Sample, TextSample

MISTAKES = 10
MISTAKE_LENGTH = 700  # characters
MAX_CONFUSION_CLASSES = 30
_NUMBERS_SHOWN = 8  # beside a document that has several
_LEADING_SCORES = {
    "accuracy": ("accuracy", ".1%"),
    "r2": ("R²", ".3f"),
    "micro_f1": ("micro-F1", ".3f"),
}
_BLANK_LINES = re.compile(r"\n\s*\n")


def quality_section(
    sample: Sample, labelled: Labelled, baselines: Mapping[str, float]
) -> dict[str, Any]:
    """Return the scores, the confusion matrix and the mistakes, as the template takes them."""
    target, task = labelled.target, TASKS[labelled.target.task]
    predictions = task.predictions(sample.inference)[labelled.rows]
    measures = task.score(labelled.labels, target.names, predictions)
    section = _SECTIONS[target.task](measures, baselines)
    scores = sample.inference.scores[labelled.rows]
    if target.task == "classify" and target.n_outputs <= MAX_CONFUSION_CLASSES:
        section["confusion"] = labelled.confusion(target.decode(scores)).tolist()
    section["classes"] = measures.get("classes", [])[: target.n_outputs]

    errors = target.errors(labelled.outcomes, scores)
    badness = errors.max(axis=1)
    worst = [row for row in np.argsort(-badness, kind="stable")[:MISTAKES] if badness[row] > 0]
    mistakes = [_mistake(sample, labelled, row, int(errors[row].argmax())) for row in worst]
    return {"confusion": None, "columns": measures.get("columns"), "mistakes": mistakes} | section


def holdout_note(scores: Mapping[str, Any] | None) -> dict[str, Any] | None:
    """The leading score from the fit's held-out rows, beside the linear baseline's."""
    if not scores or scores.get("task") not in TASKS:
        return None
    task = TASKS[scores["task"]]
    key = task.compared[0]
    name, spec = _LEADING_SCORES[key]
    # A model that 0.1 saved has one baseline score, under another key.
    linear = (scores.get("plain_tfidf") or {}).get(key, scores.get("tfidf_score"))
    if not isinstance(linear, float):
        return None
    return {
        "rows": scores["rows"],
        "measure": name,
        "ours": _shown(scores[key], spec),
        "linear": _shown(linear, spec),
        "linear_model": task.linear_model,
    }


def shown_label(labelled: Labelled, position: int | None) -> str | None:
    """A labelled document's label, in words."""
    if position is None:
        return None
    target, outcomes = labelled.target, labelled.outcomes[position]
    if target.task == "classify":
        return str(labelled.labels[[position]].as_column().values[0])
    if target.is_rate:
        return ", ".join(map(str, target.names_at(np.flatnonzero(outcomes == 1)))) or "no label"
    known = np.flatnonzero(~np.isnan(outcomes))[:_NUMBERS_SHOWN]
    pairs = zip(target.names_at(known), outcomes[known], strict=True)
    return ", ".join(f"{'' if name is None else name} {value:.6g}".strip() for name, value in pairs)


def _shown(score: float | None, spec: str = ".3f") -> str:
    return "–" if score is None else format(score, spec)


def _for_numbers(scores: Scores, baselines: Mapping[str, float]) -> dict[str, Any]:
    r2, r2_of_mean = ("–", "–") if scores["r2"] is None else (f"{scores['r2']:.3f}", "0.000")
    return {
        "measures": ["R²", "Mean absolute error"],
        "scores": [
            ("This model", [r2, f"{scores['mae']:,.4g}"]),
            *((name, [f"{score:.3f}", "–"]) for name, score in baselines.items()),
            ("Always the mean", [r2_of_mean, f"{scores['baseline_mae']:,.4g}"]),
        ],
    }


def _for_columns(scores: Scores, baselines: Mapping[str, float]) -> dict[str, Any]:
    return {
        "measures": ["Mean R²"],
        "scores": [
            ("This model", [_shown(scores["r2"])]),
            *((name, [_shown(score)]) for name, score in baselines.items()),
        ],
    }


def _for_classes(scores: Scores, baselines: Mapping[str, float]) -> dict[str, Any]:
    return {
        "measures": ["Accuracy"],
        "scores": [
            ("This model", [f"{scores['accuracy']:.1%}"]),
            *((name, [f"{score:.1%}"]) for name, score in baselines.items()),
            ("Always the majority class", [f"{scores['baseline_accuracy']:.1%}"]),
        ],
    }


def _for_sets(scores: Scores, baselines: Mapping[str, float]) -> dict[str, Any]:
    ours = [_shown(scores["micro_f1"]), _shown(scores["macro_f1"]), f"{scores['exact_match']:.1%}"]
    return {
        "measures": ["Micro-F1", "Macro-F1", "Every label right"],
        "scores": [
            ("This model", ours),
            *((name, [_shown(score), "–", "–"]) for name, score in baselines.items()),
        ],
    }


_SECTIONS = {
    "classify": _for_classes,
    "regress": _for_numbers,
    "label-sets": _for_sets,
    "several-numbers": _for_columns,
}


def _mistake(sample: Sample, labelled: Labelled, position: int, outcome: int) -> dict[str, Any]:
    """`outcome` is the one that is most wrong."""
    target, row = labelled.target, int(labelled.rows[position])
    name = None if target.form == "column" else target.names_at(np.array([outcome])).item(0)
    (explanation,) = sample.take([row]).explain(name)
    truth, value = shown_label(labelled, position), labelled.outcomes[position, outcome]
    if target.task == "classify":
        pushed_up = explanation.prediction == explanation.label
    elif target.is_rate:
        pushed_up = value == 0
    else:
        truth, pushed_up = f"{value:.6g}", explanation.prediction > value
    by_topic = explanation.topic_contributions[: len(sample.topics)]
    topic = int(np.argmax(by_topic * (1 if pushed_up else -1)))
    pieces = shaded_pieces(explanation)
    if isinstance(sample, TextSample) and not sample.unmasked:
        pieces = masked_segments(pieces)
    return {
        "truth": truth,
        "explanation": explanation,
        "topic": topic,
        "segments": _most_telling(pieces),
    }


def _most_telling(segments: list[tuple[str, float]]) -> list[tuple[str, float]]:
    """Return the run of segments, within the length allowed, that contributes most."""
    if not segments:
        return []
    segments = [(_BLANK_LINES.sub("\n", piece[:MISTAKE_LENGTH]), v) for piece, v in segments]
    offsets = np.cumsum([0] + [len(piece) for piece, _ in segments])
    weights = np.cumsum([0] + [abs(value) for _, value in segments])
    ends = np.searchsorted(offsets, offsets[:-1] + MISTAKE_LENGTH, side="right") - 1
    start = int(np.argmax(weights[ends] - weights[:-1]))
    before = [("… ", 0.0)] if start else []
    after = [(" …", 0.0)] if ends[start] < len(segments) else []
    return before + segments[start : ends[start]] + after
