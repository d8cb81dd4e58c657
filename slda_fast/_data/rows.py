"""Some rows of a table, with their texts and labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


class Texts(list[str]):
    """Texts that keep their word counts, so that the steps of a command tokenise them once.

    The list must not change once it is counted.
    """

    _vectorizer: Any = None
    _counts: Any = None

    def keep_counts(self, vectorizer: Any, counts: Any) -> None:
        self._vectorizer, self._counts = vectorizer, counts

    def counts(self, vectorizer: Any, n_jobs: int | None) -> Any:
        if vectorizer is not self._vectorizer:
            self.keep_counts(vectorizer, vectorizer.count(self, n_jobs))
        return self._counts


def joined_texts(frame: pd.DataFrame, columns: Sequence[str]) -> Texts:
    """Each row's text: its filled cells in `columns`, one on a line."""
    return Texts("\n".join(filter(None, row)) for row in frame[list(columns)].to_numpy().tolist())


def has_text(frame: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    return np.array([bool(text.strip()) for text in joined_texts(frame, columns)], dtype=bool)


@dataclass(frozen=True)
class Rows:
    """Rows that have text. The index of `frame` and `labels` is the row's number in the file."""

    frame: pd.DataFrame
    text_columns: list[str]
    # Classes with None for no label, or numbers with NaN.
    labels: pd.Series

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def texts(self) -> Texts:
        return joined_texts(self.frame, self.text_columns)

    @property
    def is_labelled(self) -> np.ndarray:
        return self.labels.notna().to_numpy()

    def subset(self, mask: np.ndarray) -> Rows:
        return Rows(self.frame[mask], self.text_columns, self.labels[mask])
