"""Excel, through openpyxl: pandas would fill in every blank up to the most distant cell."""

import re
import warnings
import zipfile
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from slda_fast._extras import import_extra
from slda_fast._files import StrPath
from slda_fast._limits import HARMLESS_CELL_BYTES, MAX_SHEET_CELLS, MAX_SHEET_ROWS, check_expansion
from slda_fast._tables.cells import as_text
from slda_fast._tables.readers.header import (
    HEADER_SEARCH_ROWS,
    find_header,
    is_headerless,
    n_filled,
    n_matches,
)
from slda_fast._tables.readers.source import ReadOptions, Source, reading

# XML cannot hold control characters, so Excel writes a carriage return as _x000D_.
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")
_PADDING = re.compile(r"(?P<whole>0{3,20})|0\.(?P<fraction>00)")

Rows = dict[int, dict[int, str]]  # the texts of the rows that are not blank, by row and column

_MERGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]+(\d{1,7})["']""")
_BLOCK_BYTES = 2**20
_LONGEST_TAG = 256


class ExcelFile(Source):
    """The sheet asked for, or else the one that has the columns. It is held in memory."""

    def __init__(self, path: StrPath, names: Sequence[str], options: ReadOptions) -> None:
        openpyxl = import_extra("openpyxl", "tables")
        size = Path(path).stat().st_size
        with Path(path).open("rb") as file, reading(path, "Excel"), warnings.catch_warnings():
            # openpyxl warns of each style and extension that it drops.
            warnings.filterwarnings("ignore", module="openpyxl")
            with zipfile.ZipFile(file) as archive:
                check_expansion(size, sum(member.file_size for member in archive.infolist()))
                # A false size shows here, before openpyxl unpacks a member in one piece.
                if damaged := archive.testzip():
                    raise ValueError(f"{damaged} is damaged")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            with closing(book):
                sheet = _choose_sheet(book.worksheets, names, options.sheet)
                rows, merges = dict(_filled_rows(sheet)), _vertical_merges(sheet)
            _fill_down(rows, merges)
            # A workbook stores a repeated text once.
            n_bytes = sum(len(text) for row in rows.values() for text in row.values())
            check_expansion(size, n_bytes, HARMLESS_CELL_BYTES)
        if not rows:
            raise ValueError(f"{path} is empty.")

        used = sorted(set().union(*rows.values()))

        def cells(n_rows: int | None = None) -> list[list[str]]:
            return [[row.get(c, "") for c in used] for row in islice(rows.values(), n_rows)]

        head = cells(HEADER_SEARCH_ROWS)
        if options.header and not is_headerless(head, names):
            n_above = find_header(head, names) + 1
            if not options.skip_rows:  # else the user has said how tall the header is
                _join_header(rows, merges, list(rows)[n_above - 1], names)
            self.columns = cells(n_above)[-1]
        else:
            # Empty columns count here, so that 3 is the sheet's column C.
            n_above, self.columns = 0, list(map(str, used))
        self._rows = list(zip(rows, cells(), strict=True))[n_above:]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        return iter(self._rows)


def _filled_rows(sheet: Any) -> Iterator[tuple[int, dict[int, str]]]:
    """Excel's number for each row that is not blank, and its texts by column."""
    sheet.reset_dimensions()  # what a sheet declares is often wrong, either way
    n_rows = n_columns = 0
    for number, row in enumerate(sheet.rows, 1):
        if number > MAX_SHEET_ROWS:
            raise ValueError(f"{sheet.title!r} has a row past the limit of {MAX_SHEET_ROWS:,}")
        if not row:
            continue
        n_rows, n_columns = n_rows + 1, max(n_columns, len(row))
        if n_rows * n_columns > MAX_SHEET_CELLS:
            raise ValueError(
                f"{sheet.title!r} has at least {n_rows:,} rows by {n_columns:,} columns, past the "
                f"limit of {MAX_SHEET_CELLS:,} cells. Delete its stray cells, or save it as CSV"
            )
        texts = {cell.column: _text(cell) for cell in row if cell.value is not None}
        if n_filled(list(texts.values())):
            yield number, texts


def _text(cell: Any) -> str:
    if cell.data_type == "e":  # such as #N/A
        return ""
    if isinstance(cell.value, str):
        return as_text(_ESCAPED_CONTROL.sub(lambda found: chr(int(found[1], 16)), cell.value))
    is_whole = isinstance(cell.value, float) and cell.value.is_integer()
    text = as_text(int(cell.value) if is_whole else cell.value)
    # Only the format keeps the zeros of a postcode 01234, or of a version 8.10.
    if padding := _PADDING.fullmatch(cell.number_format or ""):
        whole, _, fraction = text.partition(".")
        if text.isdecimal() and padding["whole"]:
            return text.zfill(len(padding["whole"]))
        if fraction.isdecimal() and padding["fraction"]:
            return f"{whole}.{fraction.ljust(len(padding['fraction']), '0')}"
    return text


def _choose_sheet(sheets: list[Any], names: Sequence[str], wanted: str | None) -> Any:
    if wanted is not None:
        for sheet in sheets:
            if sheet.title.casefold() == wanted.casefold():
                return sheet
        raise ValueError(f"it has no sheet {wanted!r}. Its sheets are: {_titles(sheets)}")

    def named_and_filled(sheet: Any) -> tuple[int, int]:
        head = [list(row.values()) for _, row in islice(_filled_rows(sheet), HEADER_SEARCH_ROWS)]
        return max((n_matches(row, names) for row in head), default=0), sum(map(len, head))

    ranks = {sheet: named_and_filled(sheet) for sheet in sheets}
    complete = [sheet for sheet in sheets if ranks[sheet][0] == len(names)]
    if len(complete) > 1:
        raise ValueError(f"the sheets {_titles(complete)} all have the columns. Pick with --sheet")
    return max(sheets, key=ranks.__getitem__)


def _titles(sheets: list[Any]) -> str:
    return ", ".join(sheet.title for sheet in sheets)


class Merge(NamedTuple):
    """Merged cells. Excel stores their value in the top left cell alone."""

    column: int  # the leftmost
    top: int
    bottom: int


def _vertical_merges(sheet: Any) -> list[Merge]:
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


def _fill_down(rows: Rows, merges: Sequence[Merge]) -> None:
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


def _join_header(rows: Rows, merges: Sequence[Merge], header: int, names: Sequence[str]) -> None:
    """Make one row of a header whose cells are merged down, beside headings in two levels.

    A column takes its lowest name, unless a higher one is among `names`.
    """
    bottoms = [m.bottom for m in merges if m.top <= header < m.bottom and m.column in rows[header]]
    for number in [n for n in rows if header < n <= min(bottoms)] if bottoms else []:
        for column, text in rows.pop(number).items():
            if text.strip() and not n_matches([rows[header].get(column, "")], names):
                rows[header][column] = text
