"""The rows of a CSV or TSV file whose layout is known."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any

from slda_fast._files import StrPath
from slda_fast._tables.readers.cells import in_frames
from slda_fast._tables.readers.formulas import without_guard
from slda_fast._tables.readers.header import n_filled
from slda_fast._tables.readers.streams import open_text

if TYPE_CHECKING:
    import pandas as pd

# Two lines of prose often have a comma each, so it takes more to suggest swallowed rows.
_LINES_TO_SUSPECT = 3


class RowError(ValueError):
    """A row does not fit the header or the quoting."""


@dataclass(frozen=True)
class DelimitedFile:
    path: StrPath
    encoding: str
    columns: list[str]
    separator: str
    padded: bool  # whether a space follows each separator
    rows_above: int  # those of the title and the header
    lines_above: int
    quoting: Any = csv.QUOTE_MINIMAL
    escapes_quotes: bool = False  # whether a quote inside a cell is \" in place of ""
    is_quoting_certain: bool = False
    remarks: list[str] = field(default_factory=list)

    def chunks(self, n_rows: int) -> Iterator[pd.DataFrame]:
        return in_frames(self.rows(), self.columns, n_rows)

    def reader(self, lines: Iterable[str], strict: bool = False) -> Any:
        """A `csv.reader` of the lines below the header, given the file's lines from its first."""
        lines = islice(lines, self.lines_above, None)
        return csv.reader(
            (line.replace('\\"', '""') for line in lines) if self.escapes_quotes else lines,
            delimiter=self.separator,
            skipinitialspace=self.padded,
            quoting=self.quoting,
            strict=strict,
        )

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The rows that are not blank, with a cell for each column, and their numbers.

        The csv module parses them, since pandas lets through faults that shift cells or swallow
        rows, and gives no line for the others.
        """
        width = len(self.columns)
        self.remarks.clear()
        with open_text(self.path, self.encoding) as lines:
            reader = self.reader(lines, strict=True)
            line = self.lines_above + 1
            try:
                for number, row in enumerate(reader, self.rows_above + 1):
                    last_line = self.lines_above + reader.line_num
                    if last_line > line and not self.is_quoting_certain:
                        self._check_for_swallowed_rows(row, line, last_line)
                    # In one column, a line of "" is an empty text; a bare line is nothing.
                    if any(map(str.strip, row)) or (width == 1 and row == [""]):
                        cells = row if len(row) == width else self._fitted(row, line)
                        yield number, list(map(without_guard, cells))
                    line = last_line + 1
            except csv.Error as error:
                raise RowError(
                    f"{self.path}: the row at line {line} has a stray or unclosed double quote "
                    f'({error}). Put quotes around the whole cell, and write "" for a quote '
                    "inside it. If the file's quotes are just text, pass --quoting none."
                ) from None

    def _fitted(self, row: list[str], line: int) -> list[str]:
        width = len(self.columns)
        if n_filled(row[width:]) or (self.quoting == csv.QUOTE_NONE and len(row) < width):
            raise RowError(
                f"{self.path}: line {line} has {len(row)} cells and the header has {width}. "
                f"Put double quotes around a cell that holds {self.separator!r}."
            )
        return row[:width] + [""] * (width - len(row))

    def _check_for_swallowed_rows(self, row: list[str], first_line: int, last_line: int) -> None:
        """A text that opens with a quote runs on to the next quote, taking whole rows with it."""
        lines = self.separator.join(row).replace("\r", "\n").split("\n")
        widths = [line.count(self.separator) + 1 for line in lines if line]
        least = 2 if self.separator == "\t" else _LINES_TO_SUSPECT
        if len(widths) >= least and set(widths) == {len(self.columns)} != {1}:
            doubt = (
                f"A quote on line {first_line} of {self.path} makes one row of the lines up to "
                f"{last_line}, though each looks like a row. If they are rows, pass --quoting "
                "none; if the quotes enclose one cell, pass --quoting standard."
            )
            # Prose has a space after its commas. Tabs are settled by reading the file both ways.
            if self.separator != "\t" and not any(f"{self.separator} " in line for line in lines):
                raise ValueError(doubt)
            self.remarks[:] = self.remarks or [doubt]
