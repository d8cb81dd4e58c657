"""Some rows of a table, with their texts and labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


def joined_texts(frame: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """Each row's text: its filled cells in `columns`, one on a line."""
    return ["\n".join(filter(None, row)) for row in frame[list(columns)].to_numpy().tolist()]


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
    def is_labelled(self) -> np.ndarray:
        known = self.labels.notna()
        return (known if known.ndim == 1 else known.any(axis=1)).to_numpy()

    def subset(self, mask: np.ndarray) -> TableRows:
        return TableRows(self.frame[mask], list(compress(self.texts, mask)), self.labels[mask])
