"""Some rows of a table, with their texts and labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from slda_fast._tables.cells import comments_text

if TYPE_CHECKING:
    import pandas as pd


def joined_texts(frame: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """Each row's text: its filled cells in `columns`, one on a line."""
    cells = [as_prose(column.tolist()) for _, column in frame[list(columns)].items()]
    if len(cells) == 1:
        return cells[0]
    return ["\n".join(filter(None, row)) for row in zip(*cells, strict=True)]


def as_prose(cells: list[str]) -> list[str]:
    """The cells, with each list of comments as its text."""
    return [
        cell if cell[:1] not in "[{" or (text := comments_text(cell)) is None else text
        for cell in cells
    ]


def has_text(frame: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    return np.array([bool(text.strip()) for text in joined_texts(frame, columns)], dtype=bool)


@dataclass(frozen=True)
class TableRows:
    """Rows that have text. The index of `frame` and `labels` is the row's number in the file."""

    frame: pd.DataFrame
    texts: list[str]
    # Classes or tuples of labels, with None for no label; or numbers, with NaN.
    labels: pd.Series | pd.DataFrame

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def y(self) -> pd.Series | pd.DataFrame | None:
        """The labels as a model takes them: None if the table has no column of them."""
        return None if self.labels.shape[1:] == (0,) else self.labels

    @property
    def is_labelled(self) -> np.ndarray:
        known = self.labels.notna()
        return (known if known.ndim == 1 else known.any(axis=1)).to_numpy()

    def subset(self, mask: np.ndarray) -> TableRows:
        return TableRows(self.frame[mask], list(compress(self.texts, mask)), self.labels[mask])
