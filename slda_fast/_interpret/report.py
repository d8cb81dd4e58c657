"""Gathering what a model's report shows: drivers, scores, typical documents and mistakes."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from slda_fast._evaluation.metrics import Scores
from slda_fast._execution.blockwise import label_name
from slda_fast._files import StrPath
from slda_fast._interpret.diagnostics import diagnostics_table
from slda_fast._interpret.drivers import Labelled
from slda_fast._interpret.evaluate import score_rows
from slda_fast._interpret.explanation import shaded_pieces
from slda_fast._interpret.passages import masked_segments
from slda_fast._interpret.sample import Sample, TextSample
from slda_fast._report.model_page import ModelReport, write_model_page

# These bound the page's size whatever the corpus's.
DOCUMENTS_PER_TOPIC = 5
MISTAKES = 10
MISTAKE_LENGTH = 700  # characters
MAX_CONFUSION_CLASSES = 30
_NUMBERS_SHOWN = 8  # beside a document that has several
_BLANK_LINES = re.compile(r"\n\s*\n")


def write_report(
    path: StrPath,
    sample: Sample,
    y: Any,
    title: str | None,
    baselines: Mapping[str, float] | None,
    holdout_scores: Scores | None = None,
) -> None:
    """The scores from the fit's held-out rows are shown where no `baselines` are given."""
    labelled = sample.labelled(y)
    target, outcomes = labelled.target, labelled.outcomes[labelled.rows]
    sizes = (outcomes == 1 if target.is_rate else ~np.isnan(outcomes)).sum(axis=0)
    has_confusion = target.task == "classify" and target.n_outputs <= MAX_CONFUSION_CLASSES
    report = ModelReport(
        title=title or f"What drives {_label_name(y)}",
        estimator=sample.model_name,
        drivers=sample.drivers(labelled, n_quotes=1),
        label_sizes=dict(zip(labelled.names, sizes.tolist(), strict=True)),
        n_seen=int(labelled.labels.labelled.sum()) - len(labelled.rows),
        scores=score_rows(sample.inference, labelled.labels, labelled.rows),
        baselines=baselines or {},
        holdout_scores=None if baselines else holdout_scores,
        confusion=labelled.confusion(sample.inference).tolist() if has_confusion else None,
        topics=_described_topics(sample, labelled),
        mistakes=_mistakes(sample, labelled),
    )
    write_model_page(path, report)


def _label_name(y: Any) -> str:
    if getattr(y, "ndim", 1) == 2 and y.shape[1] > 1:
        return "the labels"
    name = label_name(y)
    return f"“{name}”" if isinstance(name, str) and name.lower() != "label" else "the label"


def _described_topics(sample: Sample, labelled: Labelled) -> list[dict[str, Any]]:
    return [
        {
            "name": diagnosis.name,
            "faults": diagnosis.reasons,
            "nearest": diagnosis.nearest,
            "documents": [
                {"label": _shown_label(labelled, row), "text": text}
                for row, text in sample.typical(diagnosis.topic, DOCUMENTS_PER_TOPIC).items()
            ],
        }
        for diagnosis in diagnostics_table(sample).itertuples()
    ]


def _shown_label(labelled: Labelled, row: int) -> str | None:
    """A document's label in words, if it has one."""
    if not labelled.labels.labelled[row]:
        return None
    target, outcomes = labelled.target, labelled.outcomes[row]
    if target.task == "classify":
        return str(labelled.labels[[row]].as_column().values[0])
    if target.is_rate:
        return ", ".join(map(str, target.names_at(np.flatnonzero(outcomes == 1)))) or "no label"
    known = np.flatnonzero(~np.isnan(outcomes))[:_NUMBERS_SHOWN]
    pairs = zip(target.names_at(known), outcomes[known], strict=True)
    return ", ".join(f"{'' if name is None else name} {value:.6g}".strip() for name, value in pairs)


def _mistakes(sample: Sample, labelled: Labelled) -> list[dict[str, Any]]:
    """Describe the documents whose predictions are most wrong."""
    rows = labelled.rows
    errors = labelled.target.errors(labelled.outcomes[rows], sample.inference.scores[rows])
    badness = errors.max(axis=1)
    worst = [i for i in np.argsort(-badness, kind="stable")[:MISTAKES] if badness[i] > 0]
    return [_mistake(sample, labelled, int(rows[i]), int(errors[i].argmax())) for i in worst]


def _mistake(sample: Sample, labelled: Labelled, row: int, outcome: int) -> dict[str, Any]:
    """`outcome` is the one that is most wrong."""
    target = labelled.target
    name = None if target.form == "column" else target.names_at(np.array([outcome])).item(0)
    (explanation,) = sample.take([row]).explain(name)
    truth, value = _shown_label(labelled, row), labelled.outcomes[row, outcome]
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
        "label": explanation.label,
        "prediction": explanation.prediction,
        "probability": explanation.probability,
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
