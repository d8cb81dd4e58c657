"""Where the report's marks go, in percent of their chart, so that text keeps its size."""

import math
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._report.description import Description
from slda_fast._statistics.tables import rises

NUMBERED_BY_IMPACT = 8
NUMBERED_BY_DIFFERENCE = 2
_SIDES = {"north": (0, 5), "east": (4, 0), "west": (-4, 0), "south": (0, -5)}
_ENOUGH_ROOM = 6
# A share of fewer texts is noise that would set the scale of its chart.
MIN_TEXTS_DRAWN = 10


def _ticks(low: float, high: float) -> np.ndarray:
    """Return about five round numbers that span the range."""
    rough = (high - low or 1) / 5
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step)
    return step * np.arange(first, max(math.ceil(high / step), first + 1) + 1)


def theme_map(about: Description, ranked: pd.DataFrame) -> dict[str, Any] | None:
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
