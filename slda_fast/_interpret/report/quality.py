"""How well the model predicts, and where it is most wrong."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from slda_fast._evaluation.metrics import Scores, class_scores, number_scores
from slda_fast._interpret.drivers import Labelled
from slda_fast._interpret.explanation import shaded_pieces
from slda_fast._interpret.sample import Sample

MISTAKES = 10
MISTAKE_LENGTH = 700  # characters
MAX_CONFUSION_CLASSES = 30
_BLANK_LINES = re.compile(r"\n\s*\n")


def quality_section(
    sample: Sample, labelled: Labelled, baselines: Mapping[str, float]
) -> dict[str, Any]:
    """Return the scores, the confusion matrix and the mistakes, as the template takes them."""
    target, scores = sample.topics.target, sample.inference.scores[labelled.rows]
    if target.names is None:
        section = _for_numbers(number_scores(labelled.outcomes[:, 0], scores), baselines)
    else:
        labels, classes = labelled.labels.values.tolist(), target.names
        measures = class_scores(labels, classes.tolist(), target.expected(scores))
        confusion = labelled.confusion(classes, target.decode(scores))
        section = _for_classes(measures, confusion, baselines)
    badness = target.errors(labelled.outcomes, scores).max(axis=1)
    worst = [row for row in np.argsort(-badness, kind="stable")[:MISTAKES] if badness[row] > 0]
    return section | {"mistakes": [_mistake(sample, labelled, row) for row in worst]}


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


def _for_classes(
    scores: Scores, confusion: np.ndarray, baselines: Mapping[str, float]
) -> dict[str, Any]:
    return {
        "measures": ["Accuracy"],
        "scores": [
            ("This model", [f"{scores['accuracy']:.1%}"]),
            *((name, [f"{score:.1%}"]) for name, score in baselines.items()),
            ("Always the majority class", [f"{scores['baseline_accuracy']:.1%}"]),
        ],
        "classes": scores["classes"][: len(confusion)],
        "confusion": confusion.tolist() if len(confusion) <= MAX_CONFUSION_CLASSES else None,
    }


def _mistake(sample: Sample, labelled: Labelled, position: int) -> dict[str, Any]:
    row = int(labelled.rows[position])
    (explanation,) = sample.take([row]).explain()
    truth = labelled.labels.values[position]
    if explanation.label is None:
        truth = labelled.outcomes[position, 0]
        pushed_up = explanation.prediction > truth
    else:
        pushed_up = explanation.prediction == explanation.label
    by_topic = explanation.topic_contributions[: len(sample.topics)]
    topic = int(np.argmax(by_topic * (1 if pushed_up else -1)))
    return {
        "truth": truth,
        "explanation": explanation,
        "topic": topic,
        "segments": _most_telling(shaded_pieces(explanation)),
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
