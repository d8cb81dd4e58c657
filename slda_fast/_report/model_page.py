"""Choosing what the page of a fitted model shows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from slda_fast._evaluation.metrics import Scores
from slda_fast._evaluation.tasks import TASKS
from slda_fast._files import StrPath
from slda_fast._report.formats import holds_rates, is_of_mentions, summary_units
from slda_fast._report.render import MEASURES, score_table, shown_score, write_page

if TYPE_CHECKING:
    import pandas as pd

# These bound the page's size whatever the corpus's.
DRIVERS_SHOWN = 16  # in all, but at least three a class
EFFECTS_PER_TOPIC = 3
MOST_LABELS_SHOWN = 100  # the commonest


@dataclass(frozen=True)
class ModelReport:
    """What a model makes of some labelled documents."""

    title: str
    estimator: str
    drivers: "pd.DataFrame"  # the model's `summary`
    label_sizes: dict[Any, int]  # the documents that have each label, or a value for each number
    n_seen: int
    scores: Scores
    baselines: Mapping[str, float]
    holdout_scores: Scores | None
    confusion: list[list[int]] | None
    topics: list[dict[str, Any]]  # each one's `name`, `faults`, `nearest` and `documents`
    mistakes: list[dict[str, Any]]

    @property
    def has_two_classes(self) -> bool:
        return self.scores["task"] == "classify" and len(self.label_sizes) == 2


def write_model_page(path: StrPath, report: ModelReport) -> None:
    table, scores = report.drivers, report.scores
    write_page(
        path,
        "model.html",
        **vars(report),
        task=scores["task"],
        n_documents=scores["rows"],
        n_labels=len(report.label_sizes),
        has_two_classes=report.has_two_classes,
        is_rate=holds_rates(table),
        of_mentions=is_of_mentions(table),
        units=summary_units(table),
        unmeasured=table.attrs.get("unmeasured"),
        names=[topic["name"] for topic in report.topics],
        panels=_panels(report),
        most_labels_shown=MOST_LABELS_SHOWN,
        score_table=score_table(scores, report.baselines),
        holdout=holdout_note(report.holdout_scores),
        classes=scores.get("classes", [])[: len(report.label_sizes)],
        cards=_cards(report),
    )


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


def _panels(report: ModelReport) -> list[dict[str, Any]]:
    """Return the leading drivers of each class, or of a lower and a higher value of each number.

    Bars share a scale wherever they share their units.
    """
    drivers, sizes = report.drivers[report.drivers["shows_effect"]], report.label_sizes
    commonest = set(sorted(sizes, key=lambda label: -sizes[label])[:MOST_LABELS_SHOWN])
    # Each has a heading, its rows, whether it is the lower of two, and its units.
    sides: list[tuple[Any, pd.DataFrame, bool, Any]] = []
    for label in filter(commonest.__contains__, sizes):
        rows = drivers if label is None else drivers[drivers["label"] == label]
        if holds_rates(report.drivers):
            is_first_of_two = report.has_two_classes and not sides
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


def _cards(report: ModelReport) -> list[dict[str, Any]]:
    """Return a card per topic, strongest first."""
    cards = []
    for topic, rows in report.drivers.groupby("topic", sort=False):
        effects = rows[rows["shows_effect"]]
        if holds_rates(report.drivers) and (effects["effect"] > 0).any():
            effects = effects[effects["effect"] > 0]
        shown = effects.head(EFFECTS_PER_TOPIC).to_dict("records")
        cards.append(rows.iloc[0].to_dict() | report.topics[topic] | {"effects": shown})
    return cards
