"""How results read: on a page, in a notebook and in a terminal."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

NO_GROUP = "(blank)"
# Orange and blue stay apart for colour-blind readers.
TOWARD_RGB = (50, 130, 220)
AGAINST_RGB = (230, 120, 20)


def probability(value: float) -> str:
    """Rounding must not turn a probability into a certainty."""
    return "over 0.99" if value > 0.99 else f"{value:.2f}"


def percent(share: float) -> str:
    """Rounding must not turn some into none or all."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return f"{share:.1%}" if 0 < share < 0.0995 or 0.995 < share < 1 else f"{share:.0%}"


def joined(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def coloured_html(segments: Iterable[tuple[str, float]]) -> str:
    """Return the escaped text, each piece shaded by its contribution."""
    segments = list(segments)
    largest = max((abs(value) for _, value in segments), default=0.0)
    parts = []
    for piece, value in segments:
        if abs(value) <= 0.05 * largest:
            parts.append(escape(piece))
            continue
        red, green, blue = TOWARD_RGB if value > 0 else AGAINST_RGB
        colour = f"rgba({red},{green},{blue},{0.5 * abs(value) / largest:.2f})"
        parts.append(
            f'<span style="background:{colour}" title="{value:+.3f}">{escape(piece)}</span>'
        )
    return "".join(parts)


def in_notebook(html: str) -> str:
    """Wrap HTML so that Jupyter does not typeset what lies between dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def holds_rates(table: "pd.DataFrame") -> bool:
    """Whether a drivers table is about the rates of labels, and not the means of numbers."""
    return table.attrs.get("is_rate", table["label"].notna().any())


def is_of_mentions(table: "pd.DataFrame") -> bool:
    """Whether a model's `summary` has the effects of mentions, and not those of shares."""
    return table.attrs.get("of_mentions", False)


@dataclass(frozen=True)
class Units:
    """Formats the levels of one outcome and the changes in it, with the digits that they need."""

    is_rate: bool
    deviation: float  # a typical difference between two values, which sets the decimals
    scale: int  # the factor from a table's changes to those shown

    @property
    def unit(self) -> str:
        return " points" if self.is_rate else ""

    @property
    def decimals(self) -> int:
        return 1 if self.is_rate else max(0, math.ceil(math.log10(40 / (self.deviation or 1))))

    def level(self, value: float) -> str:
        if math.isnan(value):
            return "–"
        return percent(value) if self.is_rate else f"{value:,.{self.decimals}f}"

    def change(self, value: float, more_decimals: int = 0) -> str:
        if math.isnan(value):
            return "–"
        text = f"{self.scale * value:+,.{self.decimals + more_decimals}f}"
        return text.replace("-", "−") if text.strip("+-0.") else text[1:]

    def interval(self, low: float, high: float) -> str:
        return "not measurable" if math.isnan(low) else f"{self.change(low)} to {self.change(high)}"


def summary_units(table: "pd.DataFrame") -> dict[Any, Units]:
    """Return the units of each label in a model's `summary`, whose effects are already scaled."""
    units = {}
    for label, rows in list(table.groupby("label")) or [(None, table)]:
        effect, level = np.nan_to_num(rows[["effect", "rate"]].abs().max())
        units[label] = Units(holds_rates(table), 2 * (effect or level), scale=1)
    return units
