"""How numbers read, on the page and in the terminal."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


def probability(value: float) -> str:
    """Rounding must not turn a probability into a certainty."""
    return "over 0.99" if value > 0.99 else f"{value:.2f}"


@dataclass
class Numbers:
    """Formats rates and effects with the digits that their table needs."""

    for_classes: bool
    decimals: int

    @classmethod
    def for_table(cls, table: "pd.DataFrame") -> "Numbers":
        if table["label"].notna().any():
            return cls(True, 1)
        largest = np.nan_to_num(table["effect"].abs().max()) or table["rate"].abs().max() or 1
        return cls(False, max(0, math.ceil(math.log10(20 / largest))))

    def rate(self, value: float) -> str:
        if self.for_classes:
            return f"{value:.1%}" if 0 < value < 0.095 else f"{value:.0%}"
        return f"{value:,.{self.decimals}f}"

    def effect(self, value: float) -> str:
        return "n/a" if math.isnan(value) else f"{value:+,.{self.decimals}f}"

    def interval(self, low: float, high: float) -> str:
        return "too few rows" if math.isnan(low) else f"{self.effect(low)} to {self.effect(high)}"
