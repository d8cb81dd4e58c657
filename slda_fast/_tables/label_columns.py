"""A table's column of labels, read as one kind of label. A new kind adds a class here."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from slda_fast._limits import MAX_CLASSES
from slda_fast._tables.readers import Table
from slda_fast._tables.readers.labels import class_names, marks_no_number, names_classes
from slda_fast._tables.readers.streams import quoted
from slda_fast._tables.remarks import RowList, counted, listed, listed_sizes
from slda_fast._targets.missing import are_missing, as_missing, refuse_codes

MOST_SPELLINGS = 2 * MAX_CLASSES
# In a handful of rows, most labels may occur once without being identifiers.
_FEW_ROWS = 20
# Every digit but a leading zero. Numbers that differ only in these are read alike.
_DIGIT = re.compile(r"(?<=\d)\d|[1-9]")

Chunks = Callable[[], Iterable[pd.Series]]


def answer_cells(cells: Any, missing: Any) -> Any:
    """A Series or a DataFrame of label cells, with those that mean no answer emptied."""
    return cells.mask(are_missing(cells.to_numpy(), missing), "") if as_missing(missing) else cells


class CellTally:
    """What one pass learns about a column's cells, in bounded memory."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.n_rows = 0
        self.blank = RowList()
        self.marked = RowList()  # the blank cells, and those such as NA
        self.spellings: Counter[str] = Counter()
        self.forms: dict[str, tuple[int, str]] = {}  # the first row and cell of each form

    def add(self, cells: pd.Series) -> np.ndarray:
        """Count more cells, and return a mask of the blank ones."""
        is_blank = np.array([not cell.strip() for cell in cells.tolist()], dtype=bool)
        self.n_rows += len(cells)
        self.blank = self.blank.plus(cells.index[is_blank])
        markers = [cell for cell in cells.unique() if marks_no_number(cell)]
        self.marked = self.marked.plus(cells.index[cells.isin(markers)])
        if len(self.spellings) <= MOST_SPELLINGS:
            self.spellings.update(cells.tolist())
        if len(self.forms) <= MOST_SPELLINGS:
            for row, cell in cells.drop_duplicates().items():
                self.forms.setdefault(_DIGIT.sub("1", cell), (row, cell))
        return is_blank


class LabelColumn:
    """Turns cells into labels, by rules that the whole column settles.

    Cells and labels are a Series, or a DataFrame where the labels take several columns.
    """

    task: ClassVar[str]  # as `Target.task` has it

    def __init__(self, table: Table, tally: CellTally, known: Sequence[Any] = ()) -> None:
        """`known` holds a fitted model's classes, whose spellings are preferred."""
        self._table, self._tally = table, tally
        self.remarks: list[str] = []

    def read(self, cells: pd.Series) -> pd.Series:
        """The cells' labels, with None or NaN for none."""
        raise NotImplementedError

    def count(self, sample: pd.Series, chunks: Chunks) -> tuple[pd.Series, RowList]:
        """How many rows of the file each label stands for, and the rows with no label.

        `sample` holds some rows' labels, and `chunks` gives all the cells again.
        """
        raise NotImplementedError

    def describe(self, sizes: pd.Series, inferred: bool) -> str:
        """Say what the labels are, or refuse them if they cannot be learned."""
        raise NotImplementedError

    def refuse_codes(self, sample: pd.Series, sizes: pd.Series, inferred: bool) -> None:
        """Refuse a number, such as 99 among ratings, that looks like a code for no answer."""

    def _refuse_codes_in(self, name: str, sizes: pd.Series) -> None:
        sizes = sizes.groupby(sizes.index.astype(float)).sum()
        refuse_codes(sizes.index.to_numpy(), sizes.to_numpy(), name, self._table.options.missing)

    def _all_labels(self, sample: pd.Series, chunks: Chunks) -> Iterable[pd.Series]:
        return [sample] if len(sample) == self._tally.n_rows else map(self.read, chunks())

    def _refuse_one_value(self, sizes: pd.Series) -> None:
        if len(sizes) == 1:
            raise ValueError(
                f"Every label in {self._tally.name!r} is {sizes.index[0]}: "
                "there is nothing to learn."
            )


class ClassColumn(LabelColumn):
    task = "classify"

    def __init__(self, table: Table, tally: CellTally, known: Sequence[Any] = ()) -> None:
        super().__init__(table, tally)
        if len(tally.spellings) > MOST_SPELLINGS:
            raise ValueError(
                f"{tally.name!r} has more than {MOST_SPELLINGS:,} different values, and the "
                f"limit of classes is {MAX_CLASSES:,}. Check --label, or pass --task regress."
            )
        self._names = class_names(tally.spellings, known, table.options.exact_labels)
        self.remarks += respellings(self._names)

    def read(self, cells: pd.Series) -> pd.Series:
        names = [self._names[cell] for cell in cells.tolist()]
        return pd.Series(names, cells.index, object, cells.name)

    def count(self, sample: pd.Series, chunks: Chunks) -> tuple[pd.Series, RowList]:
        sizes: Counter[Any] = Counter()
        for cell, n_rows in self._tally.spellings.items():
            sizes[self._names[cell]] += n_rows
        n_unlabelled, tally = sizes.pop(None, 0), self._tally
        examples = tally.blank if n_unlabelled == tally.blank.count else tally.marked
        first_row, first_cell = next(iter(tally.forms.values()))
        # A second row of the header would be the only one of its class.
        rarest = [name for name, size in sizes.items() if size == 1]
        if rarest == [self._names[first_cell]] and tally.n_rows > _FEW_ROWS:
            self.remarks.append(
                f"The first row, {first_row}, is the only one labelled {quoted(first_cell)}. If it "
                f"is part of the header, pass --skip-rows {self._table.options.skip_rows + 1}."
            )
        unlabelled = RowList(n_unlabelled, examples.first)
        return pd.Series(dict(sizes.most_common()), dtype=int), unlabelled

    def refuse_codes(self, sample: pd.Series, sizes: pd.Series, inferred: bool) -> None:
        """Whole numbers may be a scale, unless the user or the column's name says classes."""
        are_whole = all(re.fullmatch(r"-?(0|[1-9]\d{0,8})(\.0)?", str(n)) for n in sizes.index)
        if inferred and are_whole and not names_classes(self._tally.name):
            self._refuse_codes_in(self._tally.name, sizes)

    def describe(self, sizes: pd.Series, inferred: bool) -> str:
        self._refuse_one_value(sizes)
        if len(sizes) > MAX_CLASSES or len(sizes) > max(_FEW_ROWS, 0.9 * sizes.sum()):
            raise ValueError(
                f"{self._tally.name!r} has {len(sizes):,} different values in {sizes.sum():,} "
                f"rows. Classes must repeat, and their limit is {MAX_CLASSES:,}. Check --label, "
                "or pass --task regress."
            )
        could_be_numbers = inferred and str(sizes.index[0])[-1].isdigit()
        advice = " If that is wrong, pass --task regress." if could_be_numbers else ""
        if any("|" in str(label) for label in sizes.index):
            advice = ' If a row may have several labels, pass --label-separator "|".'
        return f"{counted(len(sizes), 'class')} (rows: {listed_sizes(sizes)}).{advice}"


class NumberColumn(LabelColumn):
    task = "regress"

    def read(self, cells: pd.Series) -> pd.Series:
        # Whether 1,000 is a thousand depends on the other cells, so each form of them comes along.
        examples = pd.Series(dict(self._tally.forms.values()), dtype=object)
        values = self._table.numbers(pd.concat([examples, cells]).rename(cells.name))
        return pd.Series(values[len(examples) :], cells.index, name=cells.name)

    def count(self, sample: pd.Series, chunks: Chunks) -> tuple[pd.Series, RowList]:
        """The sample's numbers, scaled up to the file, and the file's least and greatest."""
        unlabelled, extremes = RowList(), np.empty(0)
        for values in self._all_labels(sample, chunks):
            unlabelled = unlabelled.plus(values.index[values.isna()])
            seen = np.unique(np.append(extremes, values.dropna()))
            extremes = np.union1d(seen[:1], seen[-1:])
        sizes = sample.rename(None).value_counts()
        unsampled = pd.Series(1, np.setdiff1d(extremes, sizes.index))
        if sizes.empty:
            sizes, unsampled = unsampled, unsampled[:0]
        scale = (self._tally.n_rows - unlabelled.count - len(unsampled)) / max(sizes.sum(), 1)
        return sizes.mul(scale).add(unsampled, fill_value=0), unlabelled

    def refuse_codes(self, sample: pd.Series, sizes: pd.Series, inferred: bool) -> None:
        self._refuse_codes_in(self._tally.name, sizes)

    def describe(self, sizes: pd.Series, inferred: bool) -> str:
        self._refuse_one_value(sizes)
        advice = " If that is wrong, pass --task classify." if inferred else ""
        return f"numbers from {sizes.index.min():g} to {sizes.index.max():g}.{advice}"


def respellings(names: Mapping[str, Any]) -> list[str]:
    """A remark on the spellings that were read as another, if there are any."""
    changes = [
        f"{quoted(cell)} as {quoted(str(name))}"
        for cell, name in names.items()
        if name is not None and str(name) != cell.strip()
    ]
    return [f"Read {listed(changes)}. Pass --exact-labels to keep them apart."] if changes else []
