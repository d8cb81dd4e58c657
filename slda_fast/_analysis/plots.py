"""Plots of an analysis. Users' text is never parsed as a formula."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from slda_fast._interpret.drawing import (
    BLUE,
    GREY,
    draw_intervals,
    effect_colours,
    given_or_new,
    with_fonts,
)
from slda_fast._interpret.words import check_topic
from slda_fast._report.analysis_page import drawn_periods
from slda_fast._report.description import Description, Outcome
from slda_fast._statistics.tables import rises

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MENTIONS = "Texts that mention the theme (%)"


def _leading(
    about: Description, table: pd.DataFrame, label: Any
) -> tuple[pd.DataFrame, Outcome, list[str]]:
    """Return one outcome's measured rows, drivers first and by impact, with their colours."""
    if label is None:
        label = about.ranked(table)["label"].iloc[0]
    outcome = about.outcome(label)
    rows = outcome.rows(table).dropna(subset="difference")
    rows = rows.sort_values(["shows_effect", "impact"], ascending=False, key=np.abs, kind="stable")
    return rows, outcome, effect_colours(rows["difference"], rows["shows_effect"])


def _difference_axis(outcome: Outcome) -> str:
    unit = "percentage points" if outcome.is_rate else f"units of {outcome.name}"
    return f"Adjusted difference in {outcome.measure}\n({unit})"


def _legend(ax: "Axes", handles: list[Any], names: list[str], **style: Any) -> None:
    for text in ax.legend(handles, names, **style).get_texts():
        text.set_parse_math(False)


def drivers(
    about: Description, table: pd.DataFrame, label: Any, n_topics: int, ax: "Axes | None"
) -> "Axes":
    rows, outcome, colours = _leading(about, table, label)
    rows, colours = rows[:n_topics], colours[:n_topics]
    ax = given_or_new(ax, height=1.6 + 0.3 * len(rows))
    ax.axvline(0, color=GREY, linewidth=0.8)
    values = outcome.scale * rows[["difference", "low", "high"]]
    adjusted = draw_intervals(ax, list(rows["name"]), values, colours)
    raw = outcome.scale * rows["raw_difference"]
    ticks = ax.scatter(raw, range(len(rows)), c="black", marker="|")
    ax.set_xlabel(_difference_axis(outcome), parse_math=False)
    ax.legend([adjusted, ticks], ["adjusted", "raw"])
    return with_fonts(ax)


def impact(
    about: Description, table: pd.DataFrame, label: Any, n_topics: int, ax: "Axes | None"
) -> "Axes":
    rows, outcome, colours = _leading(about, table, label)
    x, y = 100 * rows["mentions"], outcome.scale * rows["difference"]
    ax = given_or_new(ax, height=5.5)
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.scatter(x, y, c=colours, zorder=3)
    # Names would overlap, so the leading drivers get numbers and a key.
    named = rows.index[rows["shows_effect"]][:n_topics]
    for number, row in enumerate(named, 1):
        ax.annotate(str(number), (x[row], y[row]), (4, 3), textcoords="offset points")
    if len(named):
        key = [f"{number}  {name}" for number, name in enumerate(rows["name"][named], 1)]
        blanks = [ax.plot([], [], linestyle="")[0] for _ in key]
        _legend(ax, blanks, key, handlelength=0, fontsize="small")
    ax.set_xlim(left=0)
    ax.set_xlabel(_MENTIONS)
    ax.set_ylabel(_difference_axis(outcome), parse_math=False)
    return with_fonts(ax)


def groups(about: Description, table: pd.DataFrame, topic: int, ax: "Axes | None") -> "Axes":
    check_topic(topic, table["topic"].nunique())
    rows = table[table["topic"] == topic].drop_duplicates("group")
    colours = list(np.where(rows["mentions_differ"], BLUE, GREY))
    ax = given_or_new(ax, height=1.4 + 0.3 * len(rows))
    values = 100 * rows[["mentions", "mentions_low", "mentions_high"]]
    draw_intervals(ax, list(rows["group"]), values, colours)
    ax.set_xlim(left=0)
    ax.set_xlabel(_MENTIONS)
    ax.set_ylabel(str(about.by[0]), parse_math=False)
    ax.set_title(rows["name"].iloc[0], parse_math=False)
    return with_fonts(ax)


def trends(
    about: Description, table: pd.DataFrame, topics: Sequence[int], ax: "Axes | None"
) -> "Axes":
    for topic in topics:
        check_topic(topic, table["topic"].nunique())
    rising = {rise["topic"] for rise in rises(table)}
    table = drawn_periods(table)
    ax = given_or_new(ax, height=4.5)
    lines, names = [], []
    for topic in topics:
        rows = table[table["topic"] == topic]
        times = rows["period"] if about.period == "period" else rows["period"].dt.start_time
        lines += ax.plot(times.to_numpy(), 100 * rows["adjusted_mentions"], marker=".")
        names.append(rows["name"].iloc[0] + " (rising)" * (topic in rising))
    _legend(ax, lines, names)
    ax.tick_params(axis="x", labelrotation=30)
    ax.set_ylim(bottom=0)
    ax.set_xlabel(f"{about.time}, by {about.period}", parse_math=False)
    ax.set_ylabel(_MENTIONS + ",\nadjusted for the controls" * bool(about.trend_controls))
    return with_fonts(ax)
