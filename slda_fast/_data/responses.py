"""The rows of a table that are responses, as opposed to its totals."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import TYPE_CHECKING

from slda_fast._data.readers import Table

if TYPE_CHECKING:
    import pandas as pd

_TOTALS = ("total", "totals", "grand total")


class Responses:
    """One pass over a table, in chunks. Afterwards, `remarks` says what was left out."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.n_read = 0
        self.remarks: list[str] = []

    def __iter__(self) -> Iterator[pd.DataFrame]:
        for chunk, following in pairwise(chain(self._table.chunks(), [None])):
            assert chunk is not None
            self.n_read += len(chunk)
            if following is None and chunk.iloc[-1, 0].strip(" :").casefold() in _TOTALS:
                self.remarks.append(f"Skipped row {chunk.index[-1]}, which holds totals.")
                chunk = chunk.iloc[:-1]
            yield chunk
