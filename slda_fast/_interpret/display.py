"""How results read: on a page, in a notebook and in a terminal."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


def probability(value: float) -> str:
    """Rounding must not turn a probability into a certainty."""
    return "over 0.99" if value > 0.99 else f"{value:.2f}"


def in_notebook(html: str) -> str:
    """Wrap HTML so that Jupyter does not typeset what lies between dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def holds_rates(table: "pd.DataFrame") -> bool:
    """Whether a drivers table is about the rates of labels, and not the means of numbers."""
    return table.attrs.get("is_rate", table["label"].notna().any())


def _decimals(table: "pd.DataFrame") -> int:
    largest = np.nan_to_num(table[["effect", "rate"]].abs().max())
    return max(0, math.ceil(math.log10(20 / (largest[0] or largest[1] or 1))))


@dataclass
class Numbers:
    """Formats rates and effects with the digits that their table needs."""

    for_classes: bool
    decimals: int
    by_label: dict[Any, "Numbers"] = field(default_factory=dict)

    @classmethod
    def for_table(cls, table: "pd.DataFrame") -> "Numbers":
        if holds_rates(table):
            return cls(True, 1)
        by_label = {label: cls(False, _decimals(rows)) for label, rows in table.groupby("label")}
        return cls(False, _decimals(table), by_label)

    def of(self, label: Any) -> "Numbers":
        """Each of several numbers has its own units, and so its own digits."""
        return self.by_label.get(label, self)

    def rate(self, value: float) -> str:
        if self.for_classes:
            return f"{value:.1%}" if 0 < value < 0.095 else f"{value:.0%}"
        return f"{value:,.{self.decimals}f}"

    def effect(self, value: float) -> str:
        return "n/a" if math.isnan(value) else f"{value:+,.{self.decimals}f}"

    def interval(self, low: float, high: float) -> str:
        return "too few rows" if math.isnan(low) else f"{self.effect(low)} to {self.effect(high)}"
