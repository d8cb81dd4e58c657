"""The wording of remarks about a table's rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

_MOST_EXAMPLES = 5


def counted(n: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{n:,} {noun}{'' if n == 1 else plural}"


def listed(items: Sequence[str]) -> str:
    return ", ".join([*items[:_MOST_EXAMPLES], *["…"] * (len(items) > _MOST_EXAMPLES)])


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


def listed_sizes(sizes: Any) -> str:
    """Each label of a Series with its count. Quotes part a label's digits from the count's."""
    names = [f"'{label}'" if str(label)[-1:].isdigit() else label for label in sizes.index]
    return listed([f"{name} {size:,}" for name, size in zip(names, sizes, strict=True)])
