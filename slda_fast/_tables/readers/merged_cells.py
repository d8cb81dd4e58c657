"""A sheet's merged cells. Excel stores their value in the top left cell alone."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

from slda_fast._tables.readers.header import n_matches

Rows = dict[int, dict[int, str]]  # the texts of the rows that are not blank, by row and column

_MERGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]+(\d{1,7})["']""")
_BLOCK_BYTES = 2**20
_LONGEST_TAG = 256


class Merge(NamedTuple):
    column: int  # the leftmost
    top: int
    bottom: int


def vertical_merges(sheet: Any) -> list[Merge]:
    """The merges that span several rows, in order.

    openpyxl gives them only with an object for every cell, so the sheet's XML is searched.
    """
    from openpyxl.utils import column_index_from_string

    found, tail = set(), b""
    with sheet._get_source() as source:
        while block := source.read(_BLOCK_BYTES):
            if b"mergeCell" in (block := tail + block):
                found.update(_MERGE.findall(block))
            tail = block[-_LONGEST_TAG:]
    merges = (Merge(column_index_from_string(c.decode()), int(t), int(b)) for c, t, b in found)
    return sorted(merge for merge in merges if merge.bottom > merge.top)


def fill_down(rows: Rows, merges: Sequence[Merge]) -> None:
    """Give a merged cell's text to each row that it spans, unless the row is blank.

    It is not copied to the right, where it would be a title or a text in another column.
    """
    numbers, filled_to = list(rows), (0, 0)
    for column, top, bottom in merges:
        # Merges overlap only in a damaged file, where each would cost another pass.
        if (column, top) > filled_to and (text := rows.get(top, {}).get(column)):
            for number in numbers[bisect_right(numbers, top) : bisect_right(numbers, bottom)]:
                rows[number][column] = text
            filled_to = column, bottom


def join_header(rows: Rows, merges: Sequence[Merge], header: int, names: Sequence[str]) -> None:
    """Make one row of a header whose cells are merged down, beside headings in two levels.

    A column takes its lowest name, unless a higher one is among `names`.
    """
    bottoms = [m.bottom for m in merges if m.top <= header < m.bottom and m.column in rows[header]]
    for number in [n for n in rows if header < n <= min(bottoms)] if bottoms else []:
        for column, text in rows.pop(number).items():
            if text.strip() and not n_matches([rows[header].get(column, "")], names):
                rows[header][column] = text
