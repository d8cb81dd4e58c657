"""CSV and TSV, with the separator and the header found from the column names wanted."""

from __future__ import annotations

import csv
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slda_fast._data.readers.header import HEADER_SEARCH_ROWS, find_header, n_filled, n_matches
from slda_fast._data.readers.streams import open_text

if TYPE_CHECKING:
    import pandas as pd

_SEPARATORS = ",;\t|"
# For a file of one column, where an unquoted comma is part of the text.
_NO_SEPARATOR = "\x1f"
_LONGEST_CELL = 2**31 - 1


class RowError(ValueError):
    """A row does not fit the header or the quoting."""


@dataclass(frozen=True)
class DelimitedFile:
    path: Path
    encoding: str
    columns: list[str]
    separator: str
    padded: bool
    header_row: int
    lines_above: int
    quoting: Any = csv.QUOTE_MINIMAL

    def chunks(self, n_rows: int) -> Iterator[pd.DataFrame]:
        import pandas as pd

        rows = self.rows()
        while batch := dict(islice(rows, n_rows)):
            yield pd.DataFrame(list(batch.values()), list(batch), self.columns, object)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The rows that are not blank, with a cell for each column, and their numbers.

        The csv module parses them, since pandas lets through faults that shift cells or swallow
        rows, and gives no line for the others.
        """
        width = len(self.columns)
        with open_text(self.path, self.encoding) as stream:
            reader = csv.reader(
                islice(stream, self.lines_above, None),
                delimiter=self.separator,
                skipinitialspace=self.padded,
                quoting=self.quoting,
                strict=True,
            )
            line = self.lines_above + 1
            try:
                for number, row in enumerate(reader, self.header_row):
                    # In one column, a line of "" is an empty text; a bare line is nothing.
                    if number > self.header_row and (
                        any(map(str.strip, row)) or (width == 1 and row == [""])
                    ):
                        yield number, row if len(row) == width else self._fitted(row, line)
                    line = self.lines_above + reader.line_num + 1
            except csv.Error as error:
                raise RowError(
                    f"{self.path}: the row at line {line} has a stray or unclosed double quote "
                    f'({error}). Put quotes around the whole cell, and write "" for a quote '
                    "inside it."
                ) from None

    def _fitted(self, row: list[str], line: int) -> list[str]:
        width = len(self.columns)
        if n_filled(row[width:]) or (self.quoting == csv.QUOTE_NONE and len(row) < width):
            raise RowError(
                f"{self.path}: line {line} has {len(row)} cells and the header has {width}. "
                f"Put double quotes around a cell that holds {self.separator!r}."
            )
        return row[:width] + [""] * (width - len(row))

    def has_fault(self) -> bool:
        try:
            deque(self.rows(), maxlen=0)
        except RowError:
            return True
        return False


def open_delimited(path: Path, names: Sequence[str], encoding: str) -> DelimitedFile:
    # The csv module's only way to allow cells past 128 kB is this process-wide setting.
    csv.field_size_limit(_LONGEST_CELL)
    with open_text(path, encoding) as stream:
        head = list(islice(stream, HEADER_SEARCH_ROWS))
    if not any(line.strip() for line in head):
        raise ValueError(f"{path} is empty.")

    def reading(separator: str, padded: bool) -> tuple[tuple[int, ...], DelimitedFile]:
        reader = csv.reader(head, delimiter=separator, skipinitialspace=padded)
        rows, end_lines = zip(*((row, reader.line_num) for row in reader), strict=True)
        index = find_header(rows, names)
        header = rows[index]
        # The best reading names the columns, early, and splits the header as it splits the rows.
        n_named = n_matches(header, names)
        n_alike = sum(len(row) == len(header) for row in rows[index:]) if len(header) > 1 else 0
        rank: tuple[int, ...]
        if n_named:
            rank = (n_named, len(header) > 1 and n_alike > 1, -end_lines[index], len(header))
        else:
            rank = (0, n_alike, len(header))
        return rank, DelimitedFile(
            path, encoding, header, separator, padded, index + 1, (0, *end_lines)[index]
        )

    try:
        file = max((reading(sep, False) for sep in _SEPARATORS), key=lambda pair: pair[0])[1]
        spaced = max((reading(sep, True) for sep in _SEPARATORS), key=lambda pair: pair[0])[1]
    except csv.Error as error:
        raise ValueError(f"{path} is not a CSV or TSV file: {error}.") from None
    if n_matches(spaced.columns, names) > n_matches(file.columns, names) or (
        len(file.columns) > 1 and all(name.startswith(" ") for name in file.columns[1:])
    ):
        file = spaced
    if len(file.columns) == 1:
        file = replace(file, separator=_NO_SEPARATOR)
    # Tab-separated text may leave its quotes unescaped, which only the whole file can show.
    literal = replace(file, quoting=csv.QUOTE_NONE)
    if file.separator == "\t" and file.has_fault() and not literal.has_fault():
        return literal
    return file
