"""The wording of remarks and errors about a table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

_MOST_EXAMPLES = 5


def counted(n: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{n:,} {noun}{'' if n == 1 else plural}"


def listed(items: Sequence[str], most: int = _MOST_EXAMPLES) -> str:
    return ", ".join([*items[:most], *["…"] * (len(items) > most)])


def quoted(text: str, width: int = 40) -> str:
    """A user's value, short enough for a message."""
    return repr(text if len(text) <= width else text[:width] + "…")


def first_cell(cells: pd.Series, among: pd.Series | np.ndarray) -> str:
    """Name the row, the value and the column of the first cell that the mask `among` marks."""
    first = int(among.argmax())
    return f"Row {cells.index[first]} has {quoted(str(cells.iloc[first]))} in {cells.name!r}"


@dataclass(frozen=True)
class RowList:
    """Some rows, for a message: how many, and the numbers of the first."""

    count: int = 0
    first: tuple[int, ...] = ()

    def plus(self, numbers: Sequence[int]) -> RowList:
        shown = _MOST_EXAMPLES + 1
        return RowList(self.count + len(numbers), (*self.first, *numbers[:shown])[:shown])

    def __str__(self) -> str:
        return f"{counted(self.count, 'row')} (at {listed(list(map(str, self.first)))})"


def listed_sizes(sizes: pd.Series) -> str:
    """Each label of a Series with its count. Quotes part a label's digits from the count's."""
    names = [f"'{label}'" if str(label)[-1:].isdigit() else label for label in sizes.index]
    return listed([f"{name} {size:,}" for name, size in zip(names, sizes, strict=True)])


class MissingColumnError(ValueError):
    """Its arguments are the column's name, the problem and the advice."""

    def __str__(self) -> str:
        return " ".join(self.args[1:])
