"""CSV and TSV, with the separator and the header found from the column names wanted."""

from __future__ import annotations

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from slda_fast._data.readers.header import HEADER_SEARCH_ROWS, find_header, n_filled, n_matches
from slda_fast._data.readers.streams import open_text

if TYPE_CHECKING:
    import pandas as pd

_SEPARATORS = ",;\t|"
# For a file of one column, where an unquoted comma is part of the text.
_NO_SEPARATOR = "\x1f"
_LONGEST_CELL = 2**31 - 1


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

    @property
    def _dialect(self) -> dict[str, Any]:
        return {
            "delimiter": self.separator,
            "skipinitialspace": self.padded,
            "quoting": self.quoting,
        }

    @contextmanager
    def _from_header(self) -> Iterator[TextIO]:
        with open_text(self.path, self.encoding) as stream:
            for _ in range(self.lines_above):
                stream.readline()
            yield stream

    def chunks(self, n_rows: int) -> Iterator[pd.DataFrame]:
        import pandas as pd

        positions = list(range(len(self.columns)))
        with self._from_header() as stream:
            for chunk in pd.read_csv(
                stream,
                # The C engine cuts a cell short at a NUL character.
                engine="python",
                header=0,
                names=positions,
                usecols=positions,
                index_col=False,
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                chunksize=n_rows,
                **self._dialect,
            ):
                chunk.index += self.header_row + 1
                blank = chunk.map(lambda cell: not isinstance(cell, str) or not cell.strip())
                kept = ~blank.all(axis=1)
                if len(positions) == 1:
                    # A line of "" is an empty text, which keeps its place; a bare line is nothing.
                    kept |= chunk[0] == ""
                yield chunk[kept].fillna("").set_axis(self.columns, axis=1)

    def first_fault(self) -> str | None:
        """What would shift cells or swallow rows. pandas lets some through, and gives no line."""
        width = len(self.columns)
        with self._from_header() as stream:
            reader = csv.reader(stream, strict=True, **self._dialect)
            start = self.lines_above + 1
            try:
                for row in reader:
                    too_long = len(row) > width and n_filled(row[width:])
                    too_short = self.quoting == csv.QUOTE_NONE and len(row) < width
                    if too_long or (too_short and n_filled(row)):
                        return (
                            f"line {start} has {len(row)} cells and the header has {width}. "
                            f"Put double quotes around a cell that holds {self.separator!r}."
                        )
                    start = self.lines_above + reader.line_num + 1
            except csv.Error as error:
                return (
                    f"the row at line {start} has a stray or unclosed double quote ({error}). "
                    'Put quotes around the whole cell, and write "" for a quote inside it.'
                )
        return None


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
    return file


def checked(file: DelimitedFile) -> DelimitedFile:
    """`file` if all its rows fit its header; tab-separated text may leave its quotes unescaped."""
    fault = file.first_fault()
    if fault is None:
        return file
    literal = replace(file, quoting=csv.QUOTE_NONE)
    if file.separator == "\t" and literal.first_fault() is None:
        return literal
    raise ValueError(f"{file.path}: {fault}")
