"""Choosing what the page of an analysis shows, and where its marks go.

Marks are placed in percent of their chart, so that text keeps its size.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._evaluation.metrics import Scores
from slda_fast._files import StrPath
from slda_fast._report.description import Description
from slda_fast._report.render import score_table, write_page
from slda_fast._statistics.tables import mention_gaps, rises

# These bound the page's size. The workbook has everything.
MAX_PANELS = 8  # with more outcomes than this, each gets a line
DRIVERS_SHOWN = 16  # in all, but at least three a panel
MAX_OUTCOME_LINES = 200
DRIVERS_A_LINE = 3
LEAST_PART = 0.2  # of the leading driver's impact, for another to share its line
MAX_GROUP_CARDS = 30
MAX_GROUP_COLUMNS = 8
GAPS_A_GROUP = {"more": 3, "less": 2, "effects": 2}
TRENDS_SHOWN = 8

CLASS_COLOURS = ["warm", "violet", "cool", "green"]

NUMBERED_BY_IMPACT = 8
NUMBERED_BY_DIFFERENCE = 2
_SIDES = {"north": (0, 5), "east": (4, 0), "west": (-4, 0), "south": (0, -5)}
_ENOUGH_ROOM = 6
# A share of fewer texts is noise that would set the scale of its chart.
MIN_TEXTS_DRAWN = 10


def write_analysis_page(
    path: StrPath,
    about: Description,
    drivers: pd.DataFrame,
    groups: pd.DataFrame | None,
    trends: pd.DataFrame | None,
    *,
    title: str | None,
    findings: list[str],
    remarks: list[str],
    scores: Scores | None,
) -> None:
    ranked = about.ranked(drivers)
    themes = ranked.drop_duplicates("topic")
    order = themes["topic"].tolist()
    drivers = ranked[ranked["is_driver"]]
    many = len(about.reported) > MAX_PANELS
    if trends is not None and trends["period"].nunique() < 2:
        trends = None
    write_page(
        path,
        "analysis.html",
        title=title or f"What drives “{about.label}”",
        about=about,
        findings=findings,
        remarks=remarks,
        scores=scores,
        score_table=scores and score_table(scores, {}),
        names=dict(zip(order, themes["name"], strict=True)),
        map=_theme_map(about, ranked),
        colours=_colours(about),
        panels=[] if many else _panels(about, drivers),
        lines=_lines(about, drivers) if many else [],
        groups=None if groups is None else _groups(about, groups, order),
        trends=None if trends is None else trend_lines(trends, order),
        trends_shown=TRENDS_SHOWN,
        min_texts_drawn=MIN_TEXTS_DRAWN,
        themes=themes.to_dict("records"),
    )


def _colours(about: Description) -> dict[Any, str]:
    """A few classes get a colour each. Otherwise the colour shows the direction."""
    if not about.only_rises or len(about.outcomes) > len(CLASS_COLOURS):
        return {}
    return dict(zip((outcome.label for outcome in about.outcomes), CLASS_COLOURS, strict=False))


def _panels(about: Description, drivers: pd.DataFrame) -> list[dict[str, Any]]:
    """Return what lowers each outcome and what raises it."""
    sides = [(outcome, sign) for outcome in about.reported for sign in (-1, 1)]
    sides = sides[1::2] if about.only_rises else sides
    panels = []
    for outcome, sign in sides:
        rows = outcome.rows(drivers)
        longest = rows[["low", "high"]].abs().to_numpy().max(initial=0)
        panels.append(
            {
                "outcome": outcome,
                "raises": sign > 0,
                "longest": longest,
                "drivers": rows[sign * rows["difference"] > 0].to_dict("records"),
                "n_shown": max(3, DRIVERS_SHOWN // len(sides)),
            }
        )
    if about.only_rises:
        panels.sort(key=lambda panel: -panel["outcome"].mean)
    return panels


def _lines(about: Description, drivers: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the leading drivers of each of many outcomes, the commonest first."""
    largest = drivers.groupby("label")["size"].transform("max")
    by_label = dict(iter(drivers[drivers["size"] >= LEAST_PART * largest].groupby("label")))
    outcomes = sorted(about.reported, key=lambda outcome: -outcome.mean * outcome.is_rate)
    return [
        {
            "outcome": outcome,
            "drivers": by_label.get(outcome.label, drivers[:0])[:DRIVERS_A_LINE].to_dict("records"),
        }
        for outcome in outcomes[:MAX_OUTCOME_LINES]
    ]


def _groups(about: Description, groups: pd.DataFrame, order: list[int]) -> dict[str, Any]:
    gaps, effects = mention_gaps(groups), about.ranked(groups[groups["effect_differs"]])
    sizes = gaps.groupby("group", sort=False)["n_texts"].first().sort_values(ascending=False)
    flagged = set(groups["group"][groups["differs"]])
    cards = []
    for group in [group for group in sizes.index if group in flagged][:MAX_GROUP_CARDS]:
        own = gaps[(gaps["group"] == group) & gaps["mentions_differ"]]
        parts = {
            "more": own[own["gap"] > 0],
            "less": own[own["gap"] < 0][::-1],
            "effects": effects[effects["group"] == group].drop_duplicates("topic"),
        }
        cards.append(
            {"group": group, "n_texts": sizes[group]}
            | {name: rows[: GAPS_A_GROUP[name]].to_dict("records") for name, rows in parts.items()}
        )
    largest = set(sizes.index[:MAX_GROUP_COLUMNS])
    columns = [group for group in groups["group"].unique() if group in largest]
    cells = {(row["topic"], row["group"]): row for row in gaps.to_dict("records")}
    return {
        "cards": cards,
        "n_groups": len(sizes),
        "n_flagged": len(flagged),
        "columns": columns,
        "rows": [(topic, [cells[topic, group] for group in columns]) for topic in order],
    }


def _ticks(low: float, high: float) -> np.ndarray:
    """Return about five round numbers that span the range."""
    rough = (high - low or 1) / 5
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step)
    return step * np.arange(first, max(math.ceil(high / step), first + 1) + 1)


def _theme_map(about: Description, ranked: pd.DataFrame) -> dict[str, Any] | None:
    """Place each theme by its mentions and by its leading difference."""
    rows = ranked.dropna(subset="difference").drop_duplicates("topic")
    if rows.empty:
        return None
    scale = about.outcomes[0].scale
    x, y = 100 * rows["mentions"], scale * rows["difference"]
    # The margins keep the dots off the frame.
    x_ticks = _ticks(0, 1.03 * x.max())
    y_ticks = _ticks(min(0, 1.03 * y.min()), max(0, 1.03 * y.max()))
    if about.outcomes[0].is_rate:
        x_ticks, y_ticks = x_ticks[x_ticks <= 100], y_ticks[np.abs(y_ticks) <= 100]

    def along(values: Any, ticks: np.ndarray) -> Any:
        return np.round(100 * (values - ticks[0]) / np.ptp(ticks), 1)

    # The drivers of most impact get a number, and so do those that stand out by their difference.
    drivers = y[rows["is_driver"]]
    numbered = rows.index.isin(drivers.index[:NUMBERED_BY_IMPACT])
    numbered |= rows.index.isin(drivers.abs().nlargest(NUMBERED_BY_DIFFERENCE).index)
    number = np.cumsum(numbered) * numbered
    dots = rows.assign(x=along(x, x_ticks), y=along(y, y_ticks), number=number)
    return {
        "dots": dots.assign(side=_clear_sides(dots)).to_dict("records"),
        "x_ticks": [(along(tick, x_ticks), f"{tick:g}%") for tick in x_ticks],
        "y_ticks": [
            (along(tick, y_ticks), f"{tick:+,g}".replace("-", "−") if tick else "0")
            for tick in y_ticks
        ],
    }


def _clear_sides(dots: pd.DataFrame) -> list[str]:
    """Put each number on the side of its dot that is farthest from the other marks."""
    places = dots[["x", "y"]].to_numpy()
    taken, sides = places, []
    for place, number in zip(places, dots["number"], strict=True):
        others = taken[(taken != place).any(axis=1)]
        room = {
            side: np.linalg.norm(others - (place + step), axis=1).min(initial=_ENOUGH_ROOM)
            for side, step in _SIDES.items()
        }
        sides.append(max(room, key=room.__getitem__))
        if number:
            taken = np.vstack([taken, place + _SIDES[sides[-1]]])
    return sides


def drawn_periods(trends: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each period and theme, without the tiny periods if enough others remain."""
    rows = trends.drop_duplicates(["period", "topic"])
    large = rows[rows["n_texts"] >= MIN_TEXTS_DRAWN]
    return large if large["period"].nunique() > 1 else rows


def trend_lines(trends: pd.DataFrame, order: list[int]) -> list[dict[str, Any]]:
    """Return a small chart for each theme: the rising ones, and then the others in `order`."""
    rising = {rise["topic"]: rise for rise in rises(trends)}
    by_topic = dict(iter(drawn_periods(trends).groupby("topic")))
    charts = []
    for topic in dict.fromkeys([*rising, *order]):
        line = by_topic[topic]
        top = _ticks(0, line[["mentions", "adjusted_mentions"]].to_numpy().max())[-1]
        # A period with no texts keeps its place on the axis.
        steps = np.array([getattr(period, "ordinal", period) for period in line["period"]])
        step = 100 / max(np.ptp(steps), 1)
        x = step * (steps - steps[0])

        def points(shares: pd.Series, x: np.ndarray = x, top: float = top) -> str:
            return " ".join(map("{:.1f},{:.1f}".format, x, 100 - 100 * shares / top))

        charts.append(
            {
                "topic": topic,
                "rise": rising.get(topic),
                "top": f"{100 * top:g}%",
                "raw": points(line["mentions"]),
                "adjusted": points(line["adjusted_mentions"]),
                "rise_from": x[line["rising"].to_numpy()].min(initial=100) - step / 2,
                "first": line["period"].iloc[0],
                "last": line["period"].iloc[-1],
            }
        )
    return charts
