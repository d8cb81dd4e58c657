"""CSV and TSV files: their layout, and their rows."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._files import StrPath
from slda_fast._kernels.tokenizer import delimited_rows
from slda_fast._tables.cells import without_guard
from slda_fast._tables.readers.header import (
    HEADER_SEARCH_ROWS,
    find_header,
    is_headerless,
    n_filled,
    n_matches,
    positions,
)
from slda_fast._tables.readers.source import CHUNK_ROWS, ReadOptions, Source
from slda_fast._tables.text_files import open_text

# Two lines of prose often have a comma each, so it takes more to suggest swallowed rows.
_LINES_TO_SUSPECT = 3

_SEPARATORS = ",;\t|"
# For a file of one column, where an unquoted comma is part of the text.
_NO_SEPARATOR = "\x1f"
_LONGEST_CELL = 2**31 - 1
# R's write.table separates with spaces unless it is told otherwise.
_NAMES_WITH_SPACES_BETWEEN = re.compile(r'"[^"]*"(?: "[^"]*")+\s*')


class RowError(ValueError):
    """A row does not fit the header or the quoting."""


@dataclass(frozen=True)
class DelimitedFile(Source):
    """A file whose layout is known."""

    path: StrPath
    encoding: str
    columns: list[str] = field(default_factory=list)
    separator: str = ","
    padded: bool = False  # whether a space follows each separator
    rows_above: int = 0  # those of the title and the header
    lines_above: int = 0
    quoting: Any = csv.QUOTE_MINIMAL
    escapes_quotes: bool = False  # whether a quote inside a cell is \" in place of ""
    is_quoting_certain: bool = False
    remarks: list[str] = field(default_factory=list)

    def body(self, lines: Iterable[str]) -> Iterator[str]:
        """The lines below the header, given the file's lines from its first."""
        lines = islice(lines, self.lines_above, None)
        return (line.replace('\\"', '""') for line in lines) if self.escapes_quotes else lines

    def frames(self, n_rows: int) -> Iterator[pd.DataFrame]:
        # pandas and pyarrow let through faults that shift cells or swallow rows, and give no line
        # for the others.
        self.remarks.clear()
        width, number, line = len(self.columns), self.rows_above + 1, self.lines_above + 1
        layout = width, ord(self.separator), self.quoting != csv.QUOTE_NONE, self.padded
        with open_text(self.path, self.encoding) as lines:
            lines = self.body(lines)
            while True:
                found, odd_rows, n_lines, fault = delimited_rows(lines, n_rows, *layout)
                cells = np.fromiter(found, object, len(found)).reshape(-1, width)
                is_kept = np.ones(len(cells), bool)
                for position, first, n_own, row in odd_rows:
                    self._check(row, line + first, n_own)
                    # In one column a line of "" is an empty text, though a bare line is nothing.
                    is_kept[position] = any(map(str.strip, row)) or (width == 1 and row == [""])
                    for place, cell in enumerate(row[:width]):
                        if cell[:1] == "'":
                            cells[position, place] = without_guard(cell)
                if fault:
                    raise RowError(
                        f"{self.path}: the row at line {line + n_lines} has a stray or "
                        f"unclosed double quote ({fault}). Put quotes around the whole cell, and "
                        'write "" for a quote inside it. If the file\'s quotes are just text, pass '
                        "--quoting none."
                    )
                if not found:
                    return
                if len(kept := np.flatnonzero(is_kept)):
                    cells = cells if is_kept.all() else cells[kept]
                    yield pd.DataFrame(cells, number + kept, self.columns, object, False)
                number, line = number + len(is_kept), line + n_lines

    def _check(self, row: list[str], line: int, n_lines: int) -> None:
        width = len(self.columns)
        if n_lines > 1 and not self.is_quoting_certain:
            self._check_for_swallowed_rows(row, line, line + n_lines - 1)
        is_short = self.quoting == csv.QUOTE_NONE and len(row) < width and n_filled(row)
        if is_short or (len(row) > width and n_filled(row[width:])):
            raise RowError(
                f"{self.path}: line {line} has {len(row)} cells and the header has {width}. Put "
                f"double quotes around a cell that holds {self.separator!r}."
            )

    def _check_for_swallowed_rows(self, row: list[str], first: int, last: int) -> None:
        """A text that opens with a quote runs on to the next quote, taking whole rows with it."""
        lines = self.separator.join(row).replace("\r", "\n").split("\n")
        if len(lines) < (least := 2 if self.separator == "\t" else _LINES_TO_SUSPECT):
            return
        widths = [text.count(self.separator) + 1 for text in lines if text]
        if len(widths) < least or not set(widths) == {len(self.columns)} != {1}:
            return
        # Prose has a space after its commas. Tabs are settled by reading the file both ways.
        is_fault = self.separator != "\t" and not any(
            f"{self.separator} " in text for text in lines
        )
        if is_fault or not self.remarks:
            doubt = (
                f"A quote on line {first} of {self.path} makes one row of the lines up to "
                f"{last}, though each looks like a row. If they "
                "are rows, pass --quoting none; if the quotes enclose one cell, pass --quoting "
                "standard."
            )
            if is_fault:
                raise ValueError(doubt)
            self.remarks.append(doubt)


def open_delimited(path: StrPath, names: Sequence[str], options: ReadOptions) -> DelimitedFile:
    """Find the file's separator, header and quoting, from the column names wanted."""
    # The csv module's only way to allow cells past 128 kB is this process-wide setting.
    csv.field_size_limit(_LONGEST_CELL)
    with open_text(path, options.encoding) as lines:
        head = list(islice(lines, HEADER_SEARCH_ROWS))
    if not any(line.strip() for line in head):
        raise ValueError(f"{path} is empty.")
    try:
        file = _Head(path, head, options).layout(names)
    except csv.Error as error:
        raise ValueError(f"{path} is not a CSV or TSV file: {error}.") from None
    if len(file.columns) == 1:
        return replace(file, separator=_NO_SEPARATOR)
    return _with_settled_quoting(file) if file.separator == "\t" and not options.quoting else file


class _Head:
    """A file's first lines, and the ways to read them."""

    def __init__(self, path: StrPath, lines: list[str], options: ReadOptions) -> None:
        self._lines, self._has_header = lines, options.header
        self._blank = DelimitedFile(
            path,
            options.encoding,
            quoting=csv.QUOTE_NONE if options.quoting == "none" else csv.QUOTE_MINIMAL,
            is_quoting_certain=options.quoting is not None,
        )

    def layout(self, names: Sequence[str]) -> DelimitedFile:
        separators = " " if _NAMES_WITH_SPACES_BETWEEN.fullmatch(self._lines[0]) else _SEPARATORS
        # Tabs are the least likely to be part of the text, so they win a tie.
        _, bare = max(map(self._without_header, sorted(separators)), key=lambda pair: pair[0])
        if not self._has_header or is_headerless(self._split(bare)[0], names):
            return bare

        def best(padded: bool) -> DelimitedFile:
            readings = (self._with_header(mark, padded, names) for mark in separators)
            return max(readings, key=lambda pair: pair[0])[1]

        file, spaced = best(False), best(True)
        if n_matches(spaced.columns, names) > n_matches(file.columns, names) or (
            len(file.columns) > 1 and all(name.startswith(" ") for name in file.columns[1:])
        ):
            file = spaced
        return self._as_written_by_r(file)

    def _split(self, file: DelimitedFile) -> tuple[list[list[str]], list[int]]:
        """The rows below the file's header, and the line on which each ends."""
        reader = csv.reader(
            file.body(self._lines),
            delimiter=file.separator,
            skipinitialspace=file.padded,
            quoting=file.quoting,
        )
        found = [(row, reader.line_num) for row in reader]
        return [row for row, _ in found], [end for _, end in found]

    def _without_header(self, separator: str) -> tuple[int, DelimitedFile]:
        file = replace(self._blank, separator=separator)
        widths = Counter(len(row) for row in self._split(file)[0] if n_filled(row))
        width, n_alike = max(widths.items(), key=lambda pair: pair[1], default=(1, 0))
        return n_alike if width > 1 else 0, replace(file, columns=positions(width))

    def _with_header(
        self, separator: str, padded: bool, names: Sequence[str]
    ) -> tuple[tuple[int, ...], DelimitedFile]:
        file = replace(self._blank, separator=separator, padded=padded)
        rows, end_lines = self._split(file)
        index = find_header(rows, names)
        header = list(map(without_guard, rows[index]))
        # The best reading names the columns, early, and splits the header as it splits the rows.
        n_named = n_matches(header, names)
        n_alike = sum(len(row) == len(header) for row in rows[index:]) if len(header) > 1 else 0
        rank: tuple[int, ...]
        if n_named:
            rank = (n_named, len(header) > 1 and n_alike > 1, -end_lines[index], len(header))
        else:
            rank = (0, n_alike, len(header))
        file = replace(file, columns=header, rows_above=index + 1, lines_above=end_lines[index])
        return rank, file

    def _as_written_by_r(self, file: DelimitedFile) -> DelimitedFile:
        """write.table starts each row with its name, for which the header has no cell."""
        file = replace(file, escapes_quotes=file.separator == " ")
        if file.lines_above != 1 or len(file.columns) == 1:
            return file
        # Its quotes are escaped with a backslash, unless it was told to double them.
        for escapes_quotes in (True, False):
            named = replace(file, columns=["", *file.columns], escapes_quotes=escapes_quotes)
            rows, ends = self._split(named)
            if len(self._lines) == HEADER_SEARCH_ROWS:
                rows = rows[:-1]  # it may be cut short
            starts = [self._lines[1 + end] for end in [0, *ends][: len(rows)]]
            if (
                all(len(row) == len(named.columns) for row in rows)
                and any(row[-1].strip() for row in rows)
                and len({row[0] for row in rows}) == len(rows)
                and all(
                    row[0].isdecimal() or (line[0] == '"' == self._lines[0][0])
                    for row, line in zip(rows, starts, strict=True)
                )
            ):
                return named
        return file


def _with_settled_quoting(file: DelimitedFile) -> DelimitedFile:
    """Tab-separated text may leave its quotes unescaped, which only the whole file can show."""
    literal = replace(file, quoting=csv.QUOTE_NONE, remarks=[])
    if not _is_sound(file):
        return literal if _is_sound(literal) else file
    if file.remarks and _is_sound(literal):
        raise ValueError(file.remarks[0])
    return file


def _is_sound(file: DelimitedFile) -> bool:
    try:
        deque(file.frames(CHUNK_ROWS), maxlen=0)
    except RowError:
        return False
    return True
