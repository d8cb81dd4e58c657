"""Find a CSV or TSV file's separator, header and quoting, from the column names wanted."""

from __future__ import annotations

import csv
import re
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from slda_fast._files import StrPath
from slda_fast._tables.readers.delimited import DelimitedFile, RowError
from slda_fast._tables.readers.formulas import without_guard
from slda_fast._tables.readers.header import (
    HEADER_SEARCH_ROWS,
    find_header,
    is_headerless,
    n_filled,
    n_matches,
    positions,
)
from slda_fast._tables.readers.options import ReadOptions
from slda_fast._tables.readers.streams import open_text

_SEPARATORS = ",;\t|"
# For a file of one column, where an unquoted comma is part of the text.
_NO_SEPARATOR = "\x1f"
_LONGEST_CELL = 2**31 - 1
# R's write.table separates with spaces unless it is told otherwise.
_NAMES_WITH_SPACES_BETWEEN = re.compile(r'"[^"]*"(?: "[^"]*")+\s*')


def open_delimited(path: StrPath, names: Sequence[str], options: ReadOptions) -> DelimitedFile:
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
            columns=[],
            separator=",",
            padded=False,
            rows_above=0,
            lines_above=0,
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
        reader = file.reader(self._lines)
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
        deque(file.rows(), maxlen=0)
    except RowError:
        return False
    return True
