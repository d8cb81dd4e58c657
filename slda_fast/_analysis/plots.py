"""Plots of an analysis. Users' text is never parsed as a formula."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from slda_fast._analysis.description import Description, Outcome
from slda_fast._analysis.findings import rises
from slda_fast._analysis.report.charts import drawn_periods
from slda_fast._interpret.names import check_topic
from slda_fast.plot import _LOWERS, _NO_EFFECT, _RAISES, _axes, _name_rows, _with_fonts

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
    colours = np.where(rows["difference"] > 0, _RAISES, _LOWERS)
    return rows, outcome, list(np.where(rows["shows_effect"], colours, _NO_EFFECT))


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
    values = outcome.scale * rows[["difference", "low", "high", "raw_difference"]]
    ax = _axes(ax, height=1.6 + 0.3 * len(rows))
    positions = _name_rows(ax, list(rows["name"]))
    ax.axvline(0, color=_NO_EFFECT, linewidth=0.8)
    ax.hlines(positions, values["low"], values["high"], colors=colours)
    ax.scatter(values["difference"], positions, c=colours, zorder=3, label="adjusted")
    ax.scatter(values["raw_difference"], positions, c="black", marker="|", label="raw")
    ax.set_xlabel(_difference_axis(outcome), parse_math=False)
    ax.legend()
    return _with_fonts(ax)


def impact(
    about: Description, table: pd.DataFrame, label: Any, n_topics: int, ax: "Axes | None"
) -> "Axes":
    rows, outcome, colours = _leading(about, table, label)
    x, y = 100 * rows["mentions"], outcome.scale * rows["difference"]
    ax = _axes(ax, height=5.5)
    ax.axhline(0, color=_NO_EFFECT, linewidth=0.8)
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
    return _with_fonts(ax)


def groups(about: Description, table: pd.DataFrame, topic: int, ax: "Axes | None") -> "Axes":
    check_topic(topic, table["topic"].nunique())
    rows = table[table["topic"] == topic].drop_duplicates("group")
    colours = list(np.where(rows["mentions_differ"], _RAISES, _NO_EFFECT))
    ax = _axes(ax, height=1.4 + 0.3 * len(rows))
    positions = _name_rows(ax, list(rows["group"]))
    ax.hlines(positions, 100 * rows["mentions_low"], 100 * rows["mentions_high"], colors=colours)
    ax.scatter(100 * rows["mentions"], positions, c=colours, zorder=3)
    ax.set_xlim(left=0)
    ax.set_xlabel(_MENTIONS)
    ax.set_ylabel(str(about.by), parse_math=False)
    ax.set_title(rows["name"].iloc[0], parse_math=False)
    return _with_fonts(ax)


def trends(
    about: Description, table: pd.DataFrame, topics: Sequence[int], ax: "Axes | None"
) -> "Axes":
    for topic in topics:
        check_topic(topic, table["topic"].nunique())
    rising = {rise["topic"] for rise in rises(table)}
    table = drawn_periods(table)
    ax = _axes(ax, height=4.5)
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
    return _with_fonts(ax)
