"""How well the model predicts, and where it is most wrong."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn import metrics

from ..drivers import Labelled
from ..explanation import shaded_pieces
from ..sample import Sample

MISTAKES = 10
MISTAKE_LENGTH = 700  # characters
MAX_CONFUSION_CLASSES = 30


def quality_section(
    sample: Sample, labelled: Labelled, baselines: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the scores, the confusion matrix and the mistakes, as the template takes them."""
    model: Any = sample.topics.model
    predictions = {"This model": np.asarray(model.predict(sample.counts))}
    for name, predicted in baselines.items():
        if len(predicted) != len(sample.proportions):
            raise ValueError(
                f"Baseline {name!r} has {len(predicted)} predictions for "
                f"{len(sample.proportions)} documents."
            )
        predictions[name] = np.asarray(predicted)
    predictions = {name: values[labelled.rows] for name, values in predictions.items()}

    if sample.topics.classes is None:
        section = _for_numbers(labelled.labels, predictions)
        badness = np.abs(predictions["This model"] - labelled.labels)
    else:
        section = _for_classes(sample.topics.classes, labelled, predictions)
        confidence = model.predict_proba(sample.counts).max(axis=1)[labelled.rows]
        badness = confidence * (predictions["This model"].astype(object) != labelled.labels)
    worst = [row for row in np.argsort(-badness, kind="stable")[:MISTAKES] if badness[row] > 0]
    return section | {"mistakes": [_mistake(sample, labelled, row) for row in worst]}


def _for_numbers(truth: np.ndarray, predictions: dict[str, np.ndarray]) -> dict[str, Any]:
    predictions = predictions | {"Always the mean": np.full(len(truth), truth.mean())}
    return {
        "measures": ["R²", "Mean absolute error"],
        "scores": {
            name: [
                f"{metrics.r2_score(truth, predicted):.3f}",
                f"{metrics.mean_absolute_error(truth, predicted):,.3f}",
            ]
            for name, predicted in predictions.items()
        },
    }


def _for_classes(
    classes: np.ndarray, labelled: Labelled, predictions: dict[str, np.ndarray]
) -> dict[str, Any]:
    truth = labelled.targets
    sizes = truth.sum(axis=0)
    majority = np.full(len(truth), classes[sizes.argmax()], dtype=object)
    predictions = predictions | {"Always the majority class": majority}
    chosen = {
        name: values.astype(object)[:, None] == classes for name, values in predictions.items()
    }
    hits = {name: (truth * marks).sum(axis=0) for name, marks in chosen.items()}
    ours = chosen["This model"]
    return {
        "measures": ["Accuracy", "Mean recall of the classes"],
        "scores": {
            name: [
                f"{right.sum() / len(truth):.1%}",
                f"{np.mean(right[sizes > 0] / sizes[sizes > 0]):.1%}",
            ]
            for name, right in hits.items()
        },
        "classes": [
            {"label": label, "size": int(size), "right": int(right), "predicted": int(predicted)}
            for label, size, right, predicted in zip(
                classes, sizes, hits["This model"], ours.sum(axis=0), strict=True
            )
        ],
        "confusion": (truth.T @ ours).astype(int).tolist()
        if len(classes) <= MAX_CONFUSION_CLASSES
        else None,
    }


def _mistake(sample: Sample, labelled: Labelled, position: int) -> dict[str, Any]:
    row = int(labelled.rows[position])
    document = sample.take([row])
    (explanation,) = document.explain()
    if explanation.label not in (None, explanation.prediction):
        (explanation,) = document.explain(explanation.prediction)
    truth = labelled.labels[position]
    too_low = explanation.label is None and explanation.prediction < truth
    topic = int(np.argmax(explanation.topic_contributions * (-1 if too_low else 1)))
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
    segments = [(piece[:MISTAKE_LENGTH], value) for piece, value in segments]
    offsets = np.cumsum([0] + [len(piece) for piece, _ in segments])
    weights = np.cumsum([0] + [abs(value) for _, value in segments])
    ends = np.searchsorted(offsets, offsets[:-1] + MISTAKE_LENGTH, side="right") - 1
    start = int(np.argmax(weights[ends] - weights[:-1]))
    before = [("… ", 0.0)] if start else []
    after = [(" …", 0.0)] if ends[start] < len(segments) else []
    return before + segments[start : ends[start]] + after
