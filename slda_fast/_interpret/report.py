"""Gathering what a model's report shows: drivers, topics, texts, scores and mistakes."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._evaluation.metrics import Scores
from slda_fast._execution.blockwise import label_name
from slda_fast._interpret.diagnostics import diagnostics_table
from slda_fast._interpret.drivers import Labelled
from slda_fast._interpret.evaluate import score_rows
from slda_fast._interpret.explanation import shaded_pieces
from slda_fast._interpret.sample import Sample, TextSample
from slda_fast._interpret.segments import masked_segments
from slda_fast._report.description import Description, Outcome
from slda_fast._report.formats import is_of_mentions
from slda_fast._report.result import Checks, CodedRows, Report, label_facet
from slda_fast._statistics.share_effects import strong_rows

# These bound the page's size whatever the corpus's.
QUOTES_PER_TOPIC = 3
MISTAKES = 10
MISTAKE_LENGTH = 700  # characters
MAX_CONFUSION_CLASSES = 30
_BLANK_LINES = re.compile(r"\n\s*\n")


def model_report(
    sample: Sample,
    labelled: Labelled,
    y: Any,
    baselines: Mapping[str, float] | None,
    holdout_scores: Scores | None = None,
) -> Report:
    """The scores from the fit's held-out rows are shown where no `baselines` are given."""
    summary, label = sample.drivers(labelled, n_quotes=1), _label_name(y)
    outcomes = _outcomes(labelled, label)
    checks = replace(
        checks_of(sample, labelled),
        baselines=baselines or {},
        holdout_scores=None if baselines else holdout_scores,
    )
    is_strong = strong_rows(sample.proportions)
    themes = sample.topics.table(10).rename(columns={"share": "mentions"})
    themes = themes.assign(
        mentions=summary.groupby("topic")["share"].first(),
        n_mentions=is_strong.sum(axis=0),
        kind="subject",
        quotes=[list(sample.typical(k, QUOTES_PER_TOPIC).values()) for k in themes["topic"]],
    )
    # The summary's effects are in points. A topic's share has no count to multiply them by.
    effects = summary[["effect", "low", "high"]] / outcomes[0].scale
    drivers = summary.assign(
        **effects.rename(columns={"effect": "difference"}),
        impact=effects["effect"],
        outcome_with=summary["rate"],
        **{name: summary["topic"].map(themes[name]) for name in ("n_mentions", "mentions", "kind")},
    )
    positions, topics = np.nonzero(is_strong)
    mentions = pd.DataFrame({"position": positions, "topic": topics, "stance": None})
    facets = {"label": label_facet(label, outcomes, labelled.outcomes)}
    texts, unmasked = {}, False
    if isinstance(sample, TextSample):
        texts, unmasked = dict(enumerate(sample.texts)), sample.unmasked
    index = y.index if isinstance(y, pd.Series | pd.DataFrame) else pd.RangeIndex(len(is_strong))
    rows = CodedRows(index, texts, mentions.assign(start=0, end=0), facets, unmasked)
    remarks = []
    if n_seen := int(labelled.labels.labelled.sum()) - len(labelled.rows):
        remarks.append(f"Effects and scores leave out {n_seen:,} that the model was trained on.")
    two_classes = labelled.target.task == "classify" and len(outcomes) == 2
    about = Description(label, outcomes, two_classes, len(index), is_strong.any(axis=1).mean(), [])
    return Report(
        about,
        sample.model_name,
        themes.sort_values("mentions", ascending=False, kind="stable"),
        drivers,
        rows,
        of_shares=not is_of_mentions(summary),
        remarks=remarks,
        checks=checks,
        diagnostics=diagnostics_table(sample),
    )


def checks_of(sample: Sample, labelled: Labelled) -> Checks:
    target, inference = labelled.target, sample.inference
    has_confusion = target.task == "classify" and target.n_outputs <= MAX_CONFUSION_CLASSES
    predicted = None
    if has_confusion:
        predicted = np.full(len(labelled.outcomes), None)
        predicted[labelled.rows] = list(map(str, inference.predictions[labelled.rows]))
    return Checks(
        score_rows(inference, labelled.labels, labelled.rows),
        labelled.confusion(inference).tolist() if has_confusion else None,
        _mistakes(sample, labelled),
        predicted,
    )


def _label_name(y: Any) -> str:
    if getattr(y, "ndim", 1) == 2 and y.shape[1] > 1:
        return "labels"
    return name if isinstance(name := label_name(y), str) else "label"


def _outcomes(labelled: Labelled, column: str) -> list[Outcome]:
    is_rate, known = labelled.target.is_rate, np.ma.masked_invalid(labelled.unseen_outcomes)
    means, deviations = known.mean(axis=0).filled(np.nan), known.std(axis=0).filled(0)
    return [
        Outcome(is_rate, float(deviation), 100 if is_rate else 1, name, column, float(mean))
        for name, mean, deviation in zip(labelled.names, means, deviations, strict=True)
    ]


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
    value, own = labelled.outcomes[row, outcome], np.flatnonzero(labelled.outcomes[row] == 1)
    truth = ", ".join(map(str, target.names_at(own))) or "no label"
    if target.task == "classify":  # its class may be one that the model does not know
        truth = str(labelled.labels[[row]].as_column().values[0])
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
