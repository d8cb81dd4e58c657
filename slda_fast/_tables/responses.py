"""The rows of a table that are responses, as opposed to more of its header, or its totals."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import TYPE_CHECKING

import numpy as np

from slda_fast._tables.readers import Table
from slda_fast._tables.remarks import RowList

if TYPE_CHECKING:
    import pandas as pd

_TOTALS = ("total", "totals", "grand total")
_QUALTRICS_ID = re.compile(r"""\{\s*["']importid["']\s*:""")

Row = tuple[str, ...]


class Responses:
    """One pass over a table, in chunks. Afterwards, `remarks` says what was left out."""

    def __init__(self, table: Table, keep_totals: bool = False) -> None:
        self._table, self._keep_totals = table, keep_totals
        self.n_read = 0
        self.remarks: list[str] = []
        self._headers, self._totals = RowList(), RowList()

    def __iter__(self) -> Iterator[pd.DataFrame]:
        yield from self._table.chunks(keep=self._of_file)
        self.remarks += self._table.remarks
        if self._headers.count:
            self.remarks.append(
                f"Skipped {self._headers} as part of the header, or a repeat of it."
            )
        if self._totals.count == 1:
            self.remarks.append(f"Skipped row {self._totals.first[0]}, which holds totals.")
        elif self._totals.count:
            self.remarks.append(f"Skipped {self._totals}, which hold totals.")

    def _of_file(
        self, columns: list[str], chunks: Iterator[pd.DataFrame]
    ) -> Iterator[pd.DataFrame]:
        header = {_tidied(columns)} if self._table.has_header else set()
        # A table that was copied from Markdown ends with its code fence.
        fence = ("```", *[""] * (len(columns) - 1))
        n_before = 0
        for chunk, following in pairwise(chain(chunks, [None])):
            assert chunk is not None
            n_leading = max(self._table.options.skip_rows - n_before, 0)
            if not n_before:
                n_leading = max(n_leading, _n_survey_rows(_rows(chunk.iloc[:2])))
            n_before += len(chunk)
            self.n_read += len(chunk)
            header.update(_rows(chunk.iloc[:n_leading]))
            is_header = _is_among(chunk, header)
            is_header[:n_leading] = True
            self._headers = self._headers.plus(chunk.index[is_header])
            chunk = chunk[~is_header]
            if following is None and _rows(chunk.iloc[-1:]) == [fence]:
                chunk, self.n_read = chunk.iloc[:-1], self.n_read - 1
            is_last = following is None and len(chunk) and not self._keep_totals
            if is_last and chunk.iloc[-1, 0].strip(" :").casefold() in _TOTALS:
                chunk, self._totals = chunk.iloc[:-1], self._totals.plus(chunk.index[-1:])
            if len(chunk):
                yield chunk


def _tidied(cells: list[str]) -> Row:
    # A file that was appended to another leaves its byte-order mark before its first quote.
    return tuple(cell.strip('\ufeff" ').casefold() for cell in cells)


def _rows(frame: pd.DataFrame) -> list[Row]:
    return list(map(_tidied, frame.to_numpy().tolist()))


def _is_among(chunk: pd.DataFrame, rows: set[Row]) -> np.ndarray:
    """Which rows equal one of `rows`. In a single column, a response may do so by chance."""
    found = np.zeros(len(chunk), dtype=bool)
    if chunk.shape[1] > 1:
        endings = {row[-1] for row in rows}
        found[:] = [cell in endings for cell in _tidied(chunk.iloc[:, -1].tolist())]
        found[found] = [row in rows for row in _rows(chunk[found])]
    return found


def _n_survey_rows(first: list[Row]) -> int:
    """How many rows Qualtrics or SurveyMonkey put between the header and the responses."""
    for position, row in enumerate(first):
        if any(map(_QUALTRICS_ID.match, row)):
            return position + 1
    # SurveyMonkey says "Response" under a closed question, and nothing under the respondent's id.
    row = first[0]
    is_closed = "response" in row and set(row) <= {"", "response"} and len(row) > 1
    return int("open-ended response" in row or is_closed)
