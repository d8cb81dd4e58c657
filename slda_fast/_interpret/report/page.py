"""Assembling the report's page."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from slda_fast._files import StrPath
from slda_fast._interpret.display import Numbers, probability
from slda_fast._interpret.drivers import Labelled
from slda_fast._interpret.explanation import coloured_html
from slda_fast._interpret.report.quality import quality_section
from slda_fast._interpret.report.render import write_page
from slda_fast._interpret.sample import Sample, TextSample

if TYPE_CHECKING:
    import pandas as pd

# These bound the page's size whatever the corpus's.
DOCUMENTS_PER_TOPIC = 5
DRIVERS_SHOWN = 16  # in all, but at least three a class
EFFECTS_PER_TOPIC = 3


def write_report(
    path: StrPath,
    sample: Sample,
    y: Any,
    title: str | None,
    baselines: Mapping[str, float],
    *,
    trained_on: bool = False,
    holdout_scores: Mapping[str, Any] | None = None,
) -> None:
    labelled = sample.labelled(y)
    baselines = {**sample.scores_of_parts(labelled), **baselines}
    table = sample.drivers(labelled, n_quotes=1)
    panels = _panels(table, sample.topics.target.names)
    write_page(
        path,
        __package__,
        "report.html",
        title=title or f"What drives {_label_name(y)}",
        estimator=sample.model_name,
        n_documents=len(labelled.rows),
        trained_on=trained_on,
        holdout=holdout_scores,
        has_text=isinstance(sample, TextSample),
        numbers=Numbers.for_table(table),
        names=sample.topics.names,
        panels=panels,
        longest=max(
            (max(-row["low"], row["high"]) for panel in panels for row in panel["drivers"]),
            default=1,
        ),
        unmeasured=table["effect"].isna().all(),
        quality=quality_section(sample, labelled, baselines),
        cards=_cards(table, sample, labelled),
        coloured_html=coloured_html,
        probability=probability,
    )


def _label_name(y: Any) -> str:
    name = getattr(y, "name", None)
    return f"“{name}”" if isinstance(name, str) and name.lower() != "label" else "the label"


def _panels(table: "pd.DataFrame", classes: np.ndarray | None) -> list[dict[str, Any]]:
    """Return the leading drivers of each class, or of a lower and a higher target."""
    drivers = table[table["shows_effect"]]
    rising = drivers[drivers["effect"] > 0]
    if classes is None:
        sides = {"Lower": drivers[drivers["effect"] < 0], "Higher": rising}
    else:
        sides = {label: rising[rising["label"] == label] for label in classes.tolist()}
    n_shown = max(3, DRIVERS_SHOWN // len(sides))
    return [
        {
            "heading": heading,
            "drivers": rows.head(n_shown).to_dict("records"),
            "n_more": max(0, len(rows) - n_shown),
        }
        for heading, rows in sides.items()
    ]


def _cards(table: "pd.DataFrame", sample: Sample, labelled: Labelled) -> list[dict[str, Any]]:
    """Return a card per topic, strongest first."""
    values = labelled.labels.values if sample.topics.target.is_rate else labelled.outcomes[:, 0]
    labels = dict(zip(labelled.rows.tolist(), values, strict=True))
    cards = []
    for topic, rows in table.groupby("topic", sort=False):
        effects = rows[rows["shows_effect"]]
        if (effects["effect"] > 0).any():
            effects = effects[effects["effect"] > 0]
        documents = sample.typical(topic, DOCUMENTS_PER_TOPIC)
        cards.append(
            rows.iloc[0].to_dict()
            | {
                "effects": effects.head(EFFECTS_PER_TOPIC).to_dict("records"),
                "documents": [
                    {"label": labels.get(row), "text": text} for row, text in documents.items()
                ],
            }
        )
    return cards
