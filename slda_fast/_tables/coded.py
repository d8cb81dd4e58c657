"""People's codes for some rows: from lists of names, a column, or a table of their own."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._limits import MAX_TAUGHT_THEMES
from slda_fast._tables.cells import as_list, folded
from slda_fast._tables.codebook import cell_text, text_table
from slda_fast._tables.remarks import quoted

if TYPE_CHECKING:
    import pandas as pd

_SEPARATOR, _COMMA = re.compile("([;|\n；])"), re.compile("(,)")
_MOST_PIECES_OF_A_NAME = 10
_NO_THEME = ("none", "-")
_VERDICTS = {
    **dict.fromkeys(("1", "1.0", "true", "yes"), 1),
    **dict.fromkeys(("0", "0.0", "false", "no"), 0),
}


class Coded(NamedTuple):
    rows: NDArray[np.intp]  # the positions of the coded rows, rising
    names: list[str]  # of the themes that any of them names
    marks: NDArray[np.int8]  # those rows × those themes: 1, 0, or -1 where nobody said
    are_verdicts: bool = False  # on mentions that were found, so they cannot show what was missed
    quotes: Sequence[str] = ()  # of each row's text, if a table showed them
    n_passed_over: int = 0  # coded rows that are not among those at hand

    @classmethod
    def of_cells(cls, cells: Iterable[Any], known: Sequence[str] = ()) -> Coded:
        """Each cell is a list of names, the same as text, or blank. A `known` name is not cut at
        its own commas or semicolons."""
        import pandas as pd

        column = pd.Series(list(cells), dtype=object)
        texts = {row: text for row, cell in column.dropna().items() if (text := cell_text(cell))}
        whole = {folded(name) for name in known}
        cut = {text: _cut(text, _SEPARATOR, whole) for text in set(texts.values())}
        if all(len(names) == 1 for names in cut.values()):
            cut = {text: _cut(text, _COMMA, whole) for text in cut}
        marked = []
        for row, text in texts.items():
            if (names := as_list(text)) is None:
                names = [n for n in cut[text] if folded(n) in whole or folded(n) not in _NO_THEME]
            marked += [(row, name, 1) for name in names if name.strip()]
        return cls._of_marks(list(texts), marked, 0)

    @classmethod
    def of_table(cls, given: Any, index: pd.Index, known: Sequence[str] = ()) -> Coded:
        """It has `codes`, or else verdicts. A `row` that the `index` lacks is passed over."""
        table, source = coded_lines(given, index.dtype.kind in "iu")
        labels = index.to_flat_index().map(cell_text)
        if len(twice := table["row"][table["row"].isin(labels[labels.duplicated()])]):
            raise ValueError(
                f"Row {twice.index[0]} of {source} is about {quoted(twice.iloc[0])}, which is the "
                "index of several rows. Give the frame an index with no repeats."
            )
        positions = {label: position for position, label in enumerate(labels)}
        n_absent = len(set(table["row"]).difference(positions))
        table = table[table["row"].isin(positions)]
        if table.empty:
            raise ValueError(f"No coded row of {source} is among the rows that are analysed.")
        rows = [positions[label] for label in table["row"]]
        quote_of = dict(zip(rows, table.get("text", [""] * len(rows)), strict=True))
        quotes = [quote_of[row] for row in sorted(quote_of)]
        if "codes" in table:
            lines = cls.of_cells(table["codes"], known)
            marked = [(rows[lines.rows[i]], lines.names[k], 1) for i, k in np.argwhere(lines.marks)]
            return cls._of_marks(rows, marked, 0)._replace(quotes=quotes, n_passed_over=n_absent)
        for number, name, verdict in table[["name", "correct"]].itertuples():
            if not name or folded(verdict) not in _VERDICTS:
                raise ValueError(
                    f"Row {number} of {source} needs a `name`, and 1 or 0 as `correct`."
                )
        verdicts = [_VERDICTS[folded(verdict)] for verdict in table["correct"]]
        marked = [*zip(rows, table["name"], verdicts, strict=True)]
        return cls._of_marks(rows, marked, -1)._replace(quotes=quotes, n_passed_over=n_absent)

    @classmethod
    def _of_marks(cls, rows: list[int], marked: list[tuple[int, str, int]], default: int) -> Coded:
        names: dict[str, str] = {}
        for _, name, _ in marked:
            names.setdefault(folded(name), " ".join(name.split()))
        if not names:
            raise ValueError("No coded row names a theme.")
        if len(names) > MAX_TAUGHT_THEMES:
            raise ValueError(
                f"The coded rows name {len(names):,} themes, past the limit of "
                f"{MAX_TAUGHT_THEMES}. Each row should have only its themes' names."
            )
        distinct, columns = np.unique(rows), {key: column for column, key in enumerate(names)}
        marks = np.full((len(distinct), len(names)), default, np.int8)
        for row, name, mark in marked:  # one right mention is enough
            cell = distinct.searchsorted(row), columns[folded(name)]
            marks[cell] = max(marks[cell], mark)
        return cls(distinct, list(names.values()), marks, default < 0)

    def among(self, positions: NDArray[np.intp]) -> Coded:
        """Only the rows at these rising positions, numbered among them."""
        is_kept = np.isin(self.rows, positions)
        rows = np.searchsorted(positions, self.rows[is_kept])
        quotes = [*compress(self.quotes, is_kept)]
        n_left = self.n_passed_over + len(self.rows) - len(rows)
        return Coded(rows, self.names, self.marks[is_kept], self.are_verdicts, quotes, n_left)

    def for_themes(self, names: Sequence[str], parents: NDArray[np.intp]) -> NDArray[np.int8]:
        """Coded rows × these themes. A row that has a theme has its parent too."""
        columns = {folded(name): column for column, name in enumerate(self.names)}
        padded = np.pad(self.marks, ((0, 0), (0, 1)), constant_values=-1)
        marks = padded[:, [columns.get(folded(name), -1) for name in names]]
        for child in np.flatnonzero(parents >= 0):
            of_parent = marks[:, parents[child]]
            of_parent[(marks[:, child] == 1) & (of_parent == 0)] = 1
        return marks


def coded_lines(given: Any, is_numbered: bool) -> tuple[pd.DataFrame, str]:
    """The lines of a table of codes that someone has filled in, and what to call the table."""
    table, source = text_table(given, "the table of coded rows", ["row"])
    if "codes" not in table and not {"name", "correct"} <= set(table):
        raise ValueError(f"{source} needs the column `codes`, or else `name` and `correct`.")
    table = table[table["codes" if "codes" in table else "correct"] != ""]
    return table.assign(row=_whole_numbers(table["row"], source)) if is_numbered else table, source


def _cut(text: str, separator: re.Pattern[str], whole: set[str]) -> list[str]:
    """Cut at each separator but those within one of the `whole` names, the longest first."""
    pieces, names, start = separator.split(text), [], 0
    while start < len(pieces):
        ends = range(start + 1, len(pieces) + 1, 2)[:_MOST_PIECES_OF_A_NAME]
        end = max((e for e in ends if folded("".join(pieces[start:e])) in whole), default=start + 1)
        names.append("".join(pieces[start:end]))
        start = end + 1
    return names


def _whole_numbers(cells: pd.Series, source: str) -> list[str]:
    """As an index spells them, where a spreadsheet may have written 1,024 or 12.0."""
    spelled = []
    for number, cell in cells.items():
        digits = re.sub(r"[,. '’](?=\d{3}(?!\d))(?!\d*e)", "", folded(cell)).replace(",", ".")
        if not re.fullmatch(r"[-+]?\d{1,20}(\.\d+)?(e\+?0?\d)?", digits) or (
            (value := Decimal(digits)) != int(value)
        ):
            raise ValueError(f"Row {number} of {source} has {quoted(cell)} as `row`, not a number.")
        spelled.append(str(int(value)))
    return spelled
