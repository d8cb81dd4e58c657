"""Where the marks of the charts go. On the page that is in percent, so that text keeps its size."""

import math
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._report.description import Description, Outcome
from slda_fast._statistics.tables import rises

# A share of fewer texts is noise that would set the scale of its chart.
MIN_TEXTS_DRAWN = 10
# A small line has no band to show the noise, so it pools periods, and asks for more texts.
SPARK_POINTS, MIN_TEXTS_IN_A_SPARK = 16, 30
AXIS_LABELS = 5
WATERFALL_STEPS = 8


def drawn_periods(table: pd.DataFrame) -> pd.DataFrame:
    """Leave out the tiny periods, if enough others remain."""
    large = table[table["n_texts"] >= MIN_TEXTS_DRAWN]
    return large if large["period"].nunique() > 1 else table


def period_places(periods: Iterable[Any]) -> dict[Any, float]:
    """Place periods from 0 to 100. One with no texts keeps its room; versions are evenly spaced."""
    steps = {
        period: int(period) if isinstance(period, Integral) else getattr(period, "ordinal", rank)
        for rank, period in enumerate(dict.fromkeys(periods))
    }
    first, last = min(steps.values()), max(steps.values())
    return {period: 100 * (step - first) / max(last - first, 1) for period, step in steps.items()}


def labelled_periods(places: dict[Any, float]) -> list[Any]:
    """Return the first period, the last, and those between that lie near evenly spaced marks."""
    marks = np.linspace(0, 100, AXIS_LABELS)
    nearest = [min(places, key=lambda period: abs(places[period] - mark)) for mark in marks]
    return [p for p, mark in zip(nearest, marks, strict=True) if abs(places[p] - mark) < 9]


def _points(x: Iterable[float], y: Iterable[float]) -> str:
    return " ".join(map("{:.1f},{:.1f}".format, x, y))


def _ticks(low: float, high: float) -> np.ndarray:
    """Return about four round numbers that span the range."""
    rough = (high - low or 1) / 4
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step)
    return step * np.arange(first, max(math.ceil(high / step), first + 1) + 1)


def trend_lines(*tables: pd.DataFrame | None) -> dict[tuple[int, str | None], dict[str, Any]]:
    """Return a line of adjusted shares for each theme and stance, each on its own scale from 0."""
    lines: dict[Any, dict[str, Any]] = {}
    for table in tables:
        if table is None or table["period"].nunique() < 2:
            continue
        moves = {
            (move["topic"], move["stance"]): move | {"way": way}
            for way in ("rising", "falling")
            for move in rises(table, way)
        }
        keys, places = list(table.filter(["topic", "stance"])), period_places(table["period"])
        table = table.drop_duplicates(["period", *keys])
        x, sizes = table["period"].map(places).astype(float), table["n_texts"]
        totals = table[[*keys, "n_texts"]].assign(
            x=x * sizes,
            share=table["adjusted_mentions"].clip(0) * sizes,
            point=(x * (SPARK_POINTS - 1) / 100).round(),
        )
        totals = totals.groupby([*keys, "point"], observed=True).sum().reset_index()
        large = totals[totals["n_texts"] >= MIN_TEXTS_IN_A_SPARK]
        totals = large if large["point"].nunique() > 1 else totals
        for key, rows in totals.groupby(keys, observed=True):
            x, shares = rows[["x", "share"]].to_numpy().T / rows["n_texts"].to_numpy()
            y = 100 - 100 * shares / (shares.max() or 1)
            topic, stance = int(key[0]), key[1] if len(key) > 1 else None
            lines[topic, stance] = {
                "topic": topic,
                "stance": stance,
                "points": _points(x, y),
                "move": moves.get((topic, stance)),
                "top": shares.max(),
                "last": shares[-1],
            }
    return lines


def outcome_chart(rows: pd.DataFrame, outcome: Outcome) -> dict[str, Any] | None:
    """Draw an outcome in each period, with the band of its interval."""
    places = period_places(rows["period"])
    rows = drawn_periods(outcome.rows(rows)).dropna(subset="outcome")
    if len(rows) < 2:
        return None
    values = rows[["outcome", "outcome_low", "outcome_high"]].ffill(axis=1).to_numpy(float).T
    ticks = _ticks(values.min(), values.max())
    x = [places[period] for period in rows["period"]]
    line, low, high = 100 - 100 * (values - ticks[0]) / np.ptp(ticks)
    return {
        "outcome": outcome,
        "line": _points(x, line),
        "band": _points(x + x[::-1], [*low, *high[::-1]]),
        "ticks": ticks[::-1].tolist(),
    }


def waterfall(about: Description, changes: pd.DataFrame) -> pd.DataFrame:
    """Return the leading steps of a change, the sum of the others and the rest, with their `start`.

    With no label, each step is a change in a share, and starts at 0.
    """
    is_theme = changes["topic"].notna()
    if not about.outcomes:
        return changes[is_theme][:WATERFALL_STEPS].assign(start=0.0)
    themes = changes[is_theme]
    steps, others = [themes[:WATERFALL_STEPS]], themes["contribution"][WATERFALL_STEPS:]
    if len(others):
        steps.append(pd.DataFrame({"name": ["The other themes"], "contribution": [others.sum()]}))
    table = pd.concat([*steps, changes[~is_theme]], ignore_index=True)
    return table.assign(start=table["contribution"].cumsum() - table["contribution"])
