"""Assembling the report's page."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from slda_fast._execution.blockwise import label_name
from slda_fast._files import StrPath
from slda_fast._interpret.diagnostics import diagnostics_table
from slda_fast._interpret.display import Numbers, probability
from slda_fast._interpret.drivers import Labelled
from slda_fast._interpret.explanation import coloured_html
from slda_fast._interpret.report.quality import holdout_note, quality_section, shown_label
from slda_fast._interpret.report.render import write_page
from slda_fast._interpret.sample import Sample, TextSample
from slda_fast._targets import Target

if TYPE_CHECKING:
    import pandas as pd

# These bound the page's size whatever the corpus's.
DOCUMENTS_PER_TOPIC = 5
DRIVERS_SHOWN = 16  # in all, but at least three a class
EFFECTS_PER_TOPIC = 3
MOST_LABELS_SHOWN = 100  # the commonest


def write_report(
    path: StrPath,
    sample: Sample,
    labelled: Labelled,
    y: Any,
    title: str | None,
    baselines: Mapping[str, float],
    *,
    holdout_scores: Mapping[str, Any] | None = None,
) -> None:
    baselines = {**sample.scores_of_parts(labelled), **baselines}
    table = sample.drivers(labelled, n_quotes=1)
    panels = _panels(table, labelled)
    write_page(
        path,
        __package__,
        "report.html",
        title=title or f"What drives {_label_name(y)}",
        estimator=sample.model_name,
        n_documents=len(labelled.rows),
        n_seen=labelled.n_seen,
        holdout=holdout_note(holdout_scores),
        has_text=isinstance(sample, TextSample),
        numbers=Numbers.for_table(table),
        names=sample.topics.names,
        panels=panels,
        task=labelled.target.task,
        has_two_classes=_has_two_classes(labelled.target),
        n_labels=labelled.target.n_outputs,
        most_labels_shown=MOST_LABELS_SHOWN,
        unmeasured=table["effect"].isna().all(),
        quality=quality_section(sample, labelled, baselines),
        cards=_cards(table, sample, labelled),
        coloured_html=coloured_html,
        probability=probability,
    )


def _label_name(y: Any) -> str:
    if getattr(y, "ndim", 1) == 2 and y.shape[1] > 1:
        return "the labels"
    name = label_name(y)
    return f"“{name}”" if isinstance(name, str) and name.lower() != "label" else "the label"


def _panels(table: "pd.DataFrame", labelled: Labelled) -> list[dict[str, Any]]:
    """Return the leading drivers of each class, or of a lower and a higher value of each number.

    Bars share a scale wherever they share their units.
    """
    target, drivers = labelled.target, table[table["shows_effect"]]
    commonest = np.sort(np.argsort(-_sizes(labelled), kind="stable")[:MOST_LABELS_SHOWN])
    # Each has a heading, its rows, whether it is the lower of two, and its units.
    sides: list[tuple[Any, pd.DataFrame, bool, Any]] = []
    for label in target.names_at(commonest).tolist():
        rows = drivers if label is None else drivers[drivers["label"] == label]
        if target.is_rate:
            is_first_of_two = _has_two_classes(target) and not sides
            sides.append((label, rows[rows["effect"] > 0], is_first_of_two, None))
        else:
            name = "" if label is None else f" {label}"
            sides.append((f"Lower{name}", rows[rows["effect"] < 0], True, label))
            sides.append((f"Higher{name}", rows[rows["effect"] > 0], False, label))
    n_shown = max(3, DRIVERS_SHOWN // len(sides))
    longest: dict[Any, float] = {}
    for _, rows, _, units in sides:
        ends = rows.head(n_shown)[["low", "high"]].abs().to_numpy()
        longest[units] = ends.max(initial=longest.get(units, 0))
    return [
        {
            "heading": heading,
            "is_lower": is_lower,
            "longest": longest[units],
            "drivers": rows.head(n_shown).to_dict("records"),
            "n_more": max(0, len(rows) - n_shown),
        }
        for heading, rows, is_lower, units in sides
    ]


def _has_two_classes(target: Target) -> bool:
    return target.task == "classify" and target.n_outputs == 2


def _sizes(labelled: Labelled) -> np.ndarray:
    """The documents that have each label, or that have a value for each number."""
    outcomes = labelled.outcomes
    return (outcomes == 1 if labelled.target.is_rate else ~np.isnan(outcomes)).sum(axis=0)


def _cards(table: "pd.DataFrame", sample: Sample, labelled: Labelled) -> list[dict[str, Any]]:
    """Return a card per topic, strongest first."""
    positions = {row: position for position, row in enumerate(labelled.rows.tolist())}
    cards, faults = [], diagnostics_table(sample)
    for topic, rows in table.groupby("topic", sort=False):
        effects = rows[rows["shows_effect"]]
        if labelled.target.is_rate and (effects["effect"] > 0).any():
            effects = effects[effects["effect"] > 0]
        documents = sample.typical(topic, DOCUMENTS_PER_TOPIC)
        cards.append(
            rows.iloc[0].to_dict()
            | {
                "faults": faults["reasons"][topic],
                "nearest": faults["nearest"][topic],
                "effects": effects.head(EFFECTS_PER_TOPIC).to_dict("records"),
                "documents": [
                    {"label": shown_label(labelled, positions.get(row)), "text": text}
                    for row, text in documents.items()
                ],
            }
        )
    return cards
