"""A table's columns of labels, read as one kind of label. A new kind adds a class here."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, takewhile
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from slda_fast._limits import MAX_CLASSES
from slda_fast._tables.cells import hold_lists, likely_separator, split_labels
from slda_fast._tables.columns import (
    as_indicator,
    class_names,
    infer_task,
    marks_no_number,
    names_classes,
)
from slda_fast._tables.readers.table import Table
from slda_fast._tables.remarks import RowList, counted, first_cell, listed, listed_sizes, quoted
from slda_fast._tables.scales import Scale
from slda_fast._targets import Target
from slda_fast._targets.missing import are_missing, as_missing, refuse_codes

MOST_SPELLINGS = 2 * MAX_CLASSES
# In a handful of rows, most labels may occur once without being identifiers.
_FEW_ROWS = 20
_MOST_HEADER_ROWS = 3
# Every digit but a leading zero. Numbers that differ only in these are read alike.
_DIGIT = re.compile(r"(?<=\d)\d|[1-9]")

Chunks = Callable[[], Iterable[pd.Series]]


def answer_cells(cells: pd.Series | pd.DataFrame, missing: Any) -> pd.Series | pd.DataFrame:
    """The cells of labels, with those that mean no answer emptied."""
    return cells.mask(are_missing(cells.to_numpy(), missing), "") if as_missing(missing) else cells


class CellTally:
    """What one pass learns about a column's cells, in bounded memory."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.n_rows = 0
        self.blank = RowList()
        self.marked = RowList()  # the blank cells, and those such as NA
        self.head: list[tuple[int, str]] = []  # the first rows' numbers and cells
        self.spellings: Counter[str] = Counter()
        self.forms: dict[str, tuple[int, str]] = {}  # the first row and cell of each form

    def add(self, cells: pd.Series) -> np.ndarray:
        """Count more cells, and return a mask of the blank ones."""
        is_blank = np.array([not cell.strip() for cell in cells.tolist()], dtype=bool)
        self.n_rows += len(cells)
        self.head += cells.iloc[: _MOST_HEADER_ROWS - len(self.head)].items()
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
        """`known` holds a fitted model's classes, or the answers on its scale."""
        self._table, self._tally = table, tally
        self.answers: list[str] = []  # those of a scale in words
        self.is_reversed = False  # whether the scale's words say that its low end is good
        self.remarks: list[str] = []
        self.separator = table.options.label_separator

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
        self.remarks += _respellings(self._names) + self._suspected_header()
        if not known and (mark := likely_separator(tally.spellings)):
            self.remarks.append(separator_advice(tally.name, mark))

    def _suspected_header(self) -> list[str]:
        """A further row of the header would be the only one of its class, which is rare."""
        tally, sizes = self._tally, self._sizes()
        top = list(takewhile(lambda found: sizes[self._names[found[1]]] == 1, tally.head))
        n_alone = sum(size == 1 for size in sizes.values())
        if not top or tally.n_rows <= _FEW_ROWS * (n_alone - len(top) + 1):
            return []
        n_skipped = self._table.options.skip_rows + top[-1][0] - top[0][0] + 1
        return [
            f"The first row, {top[0][0]}, is the only one labelled {quoted(top[0][1])}"
            + "".join(f", and row {row} the only {quoted(cell)}" for row, cell in top[1:])
            + f". If that is part of the header, pass --skip-rows {n_skipped}."
        ]

    def _sizes(self) -> Counter[Any]:
        sizes: Counter[Any] = Counter()
        for cell, n_rows in self._tally.spellings.items():
            sizes[self._names[cell]] += n_rows
        return sizes

    def read(self, cells: pd.Series) -> pd.Series:
        names = [self._names[cell] for cell in cells.tolist()]
        return pd.Series(names, cells.index, object, cells.name)

    def count(self, sample: pd.Series, chunks: Chunks) -> tuple[pd.Series, RowList]:
        sizes = self._sizes()
        n_unlabelled, tally = sizes.pop(None, 0), self._tally
        examples = tally.blank if n_unlabelled == tally.blank.count else tally.marked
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
        return f"{counted(len(sizes), 'class')} (rows: {listed_sizes(sizes)}).{advice}"


class NumberColumn(LabelColumn):
    task = "regress"

    def __init__(self, table: Table, tally: CellTally, known: Sequence[Any] = ()) -> None:
        super().__init__(table, tally)
        self._scale = Scale(tally.spellings, known)
        self.answers, self.remarks = self._scale.answers, self._scale.describe(tally.name)
        self.is_reversed = self._scale.is_reversed

    def read(self, cells: pd.Series) -> pd.Series:
        # Whether 1,000 is a thousand depends on the other cells, so each form of them comes along.
        examples = pd.Series(dict(self._tally.forms.values()), dtype=object)
        digits = self._scale.as_digits(pd.concat([examples, cells]).rename(cells.name))
        values = self._table.numbers(digits)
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


def separator_advice(column: str, mark: str) -> str:
    return (
        f"Each different cell of {column!r} is a class. If a row may have several labels, pass "
        f'--label-separator "{mark}" (in Python, give read_table label_separator="{mark}").'
    )


def _respellings(names: Mapping[str, Any]) -> list[str]:
    """A remark on the spellings that were read as another, if there are any."""
    changes = [
        f"{quoted(cell)} as {quoted(str(name))}"
        for cell, name in names.items()
        if name is not None and str(name) != cell.strip()
    ]
    return [f"Read {listed(changes)}. Pass --exact-labels to keep them apart."] if changes else []


class SetColumn(LabelColumn):
    """A row's labels are a tuple. `sizes` count the rows that have each label."""

    task = "label-sets"

    def __init__(
        self, table: Table, tally: CellTally, known: Sequence[Any] = (), separator: str = ""
    ) -> None:
        super().__init__(table, tally)
        self.separator = separator or self.separator
        self._known, self._names = list(known), dict[str, Any]()
        spellings: Counter[str] = Counter()
        for cell, n_rows in tally.spellings.items():
            spellings.update(dict.fromkeys(self._split(cell), n_rows))
        self._name(spellings)
        self.remarks += _respellings(self._names)

    def _split(self, cell: str) -> list[str]:
        return split_labels(cell, self.separator)

    def _name(self, spellings: Counter[str]) -> None:
        """Spellings that are new take the names of the labels so far, if they match one."""
        if len(self._names) + len(spellings) > MOST_SPELLINGS:
            raise self._too_many(f"more than {MOST_SPELLINGS:,}")
        so_far = [name for name in self._names.values() if name is not None]
        exact = self._table.options.exact_labels
        self._names |= class_names(spellings, [*self._known, *so_far], exact)

    def _too_many(self, number: str) -> ValueError:
        return ValueError(
            f"{self._tally.name!r} has {number} different labels, and the limit is "
            f"{MAX_CLASSES:,}. Check --label and --label-separator."
        )

    def read(self, cells: pd.Series) -> pd.Series:
        parts = {cell: self._split(cell) for cell in cells.unique() if cell.strip()}
        if new := Counter(p for p in chain(*parts.values()) if p not in self._names):
            self._name(new)
        sets = {
            cell: tuple(dict.fromkeys(n for p in spelled if (n := self._names[p]) is not None))
            for cell, spelled in parts.items()
        }
        labels = np.fromiter(map(sets.get, cells.tolist()), object, len(cells))
        return pd.Series(labels, cells.index, name=cells.name)

    def count(self, sample: pd.Series, chunks: Chunks) -> tuple[pd.Series, RowList]:
        sizes: Counter[Any] = Counter()
        for labels in self._all_labels(sample, chunks):
            sizes.update(chain.from_iterable(labels.dropna()))
        if self._tally.blank.count and not self._known:
            self.remarks.append(
                f"An empty cell in {self._tally.name!r} means that the labels are unknown. "
                "Write [] where none applies."
            )
        return pd.Series(dict(sizes.most_common()), dtype=int), self._tally.blank

    def describe(self, sizes: pd.Series, inferred: bool) -> str:
        if len(sizes) > MAX_CLASSES:
            raise self._too_many(f"{len(sizes):,}")
        if sizes.empty:
            raise ValueError(f"Every list in {self._tally.name!r} is empty: nothing to learn.")
        advice = " If each cell is one class, pass --task classify."
        return f"sets drawn from {_described(sizes)}.{advice * bool(inferred and self.separator)}"


class NumberColumns(LabelColumn):
    """A row's labels are a row of a DataFrame. `sizes` count each column's filled cells."""

    task = "several-numbers"

    def __init__(self, table: Table, tallies: Sequence[CellTally], names: Sequence[Any]) -> None:
        """`names` are those that the columns take."""
        super().__init__(table, tallies[0])
        self._tallies, self._names = tallies, list(names)
        self._extremes = pd.DataFrame(columns=self._names, dtype=float)
        self._columns = {tally.name: NumberColumn(table, tally) for tally in tallies}
        if self.task != IndicatorColumns.task:
            self.remarks += chain.from_iterable(one.remarks for one in self._columns.values())

    def _read_column(self, tally: CellTally, cells: pd.Series) -> pd.Series:
        return self._columns[tally.name].read(cells)

    def read(self, cells: pd.DataFrame) -> pd.DataFrame:
        columns = [self._read_column(tally, cells[tally.name]) for tally in self._tallies]
        return pd.concat(columns, axis=1).set_axis(self._names, axis=1)

    def count(self, sample: pd.DataFrame, chunks: Chunks) -> tuple[pd.Series, RowList]:
        sizes, unlabelled = pd.Series(0, self._names), RowList()
        for values in self._all_labels(sample, chunks):
            unlabelled = unlabelled.plus(values.index[values.isna().all(axis=1)])
            sizes += self._sizes(values)
            seen = pd.DataFrame(np.vstack([self._extremes, values]), columns=self._names)
            self._extremes = seen.agg(["min", "max"])
        return sizes, unlabelled

    def _sizes(self, values: pd.DataFrame) -> pd.Series:
        return values.count()

    def refuse_codes(self, sample: pd.DataFrame, sizes: pd.Series, inferred: bool) -> None:
        for tally, name in zip(self._tallies, self._names, strict=True):
            # A sample may lack the extremes.
            extremes = self._extremes[name][~self._extremes[name].isin(sample[name])]
            values = pd.Series(np.append(sample[name], extremes), dtype=float)
            self._refuse_codes_in(tally.name, values.value_counts())

    def describe(self, sizes: pd.Series, inferred: bool) -> str:
        self._refuse_empty_columns()
        ranges = [f"{name} {low:g} to {high:g}" for name, (low, high) in self._extremes.items()]
        return f"numbers ({listed(ranges)})."

    def _refuse_empty_columns(self) -> None:
        if len(empty := self._extremes.columns[self._extremes.isna().all()]):
            raise ValueError(f"No row has a label in {empty[0]!r}.")


class IndicatorColumns(NumberColumns):
    """A column of 0 and 1 for each label. `sizes` count the rows that have each."""

    task = "label-sets"

    def _read_column(self, tally: CellTally, cells: pd.Series) -> pd.Series:
        values = {cell: as_indicator(cell) for cell in cells.unique()}
        if odd := [cell for cell, value in values.items() if value is None]:
            raise ValueError(
                f"{first_cell(cells, cells.isin(odd))}, which is not 0 or 1. Several label columns "
                "must all hold numbers, or all hold 0 and 1. If it means no answer, name it with "
                "--missing (in Python, missing)."
            )
        return cells.map(values).astype(float)

    def _sizes(self, values: pd.DataFrame) -> pd.Series:
        return (values == 1).sum()

    def describe(self, sizes: pd.Series, inferred: bool) -> str:
        self._refuse_empty_columns()
        if (self._extremes.loc["min"] == 1).all():
            raise ValueError(
                "The label columns hold only 1 and empty cells, and an empty cell means unknown. "
                "Write 0 where a label does not apply."
            )
        advice = " If they are numbers, pass --task regress." if inferred else ""
        return f"{_described(sizes.sort_values(ascending=False, kind='stable'))}.{advice}"


def _described(sizes: pd.Series) -> str:
    return f"{counted(len(sizes), 'label')} (rows: {listed_sizes(sizes)})"


def new_label_column(
    table: Table,
    tallies: Sequence[CellTally],
    sample: pd.DataFrame,
    task: str | None,
) -> LabelColumn:
    """For a fit. `task` is "classify", "regress", or None to infer it from the cells."""
    if task not in ("classify", "regress", None):
        raise ValueError(f"task must be one of ['classify', 'regress'], not {task!r}.")
    first, has_separator = tallies[0], table.options.label_separator is not None
    if has_separator and (len(tallies) > 1 or task == "regress"):
        raise ValueError("--label-separator splits one column of names, and not numbers.")
    if len(tallies) > 1:
        cells = {cell for tally in tallies for cell in tally.spellings}
        are_labels = task == "classify" if task else None not in map(as_indicator, cells)
        kind = IndicatorColumns if are_labels else NumberColumns
        return kind(table, tallies, [tally.name for tally in tallies])
    if has_separator or (task != "regress" and hold_lists(first.spellings)):
        return SetColumn(table, first)
    # Forms join choices with semicolons. A bar or a comma is more often part of a class's name.
    if task is None and likely_separator(first.spellings) == ";":
        return SetColumn(table, first, separator=";")
    task = task or infer_task(sample[first.name], first.name)
    return ClassColumn(table, first) if task == "classify" else NumberColumn(table, first)


def label_column_like(
    target: Target,
    table: Table,
    tallies: Sequence[CellTally],
    asked: Sequence[str],
    answers: Sequence[str],
) -> LabelColumn:
    """For the labels that a fitted model knows. `asked` are the columns' names as given."""
    known: list[Any] = list(answers) if target.names is None else target.names.tolist()
    one_column = {kind.task: kind for kind in (ClassColumn, NumberColumn, SetColumn)}
    if len(tallies) == 1 and target.task in one_column:
        return one_column[target.task](table, tallies[0], known)
    if target.form == "column":
        raise ValueError("The model predicts one column. Name it with --label.")
    # The model's own columns may come in any order. Others are taken for them in order.
    by_spelling: dict[str, Any] = {str(name): name for name in known}
    if len(asked) != len(known):
        raise ValueError(f"The model predicts {len(known)} columns. Name each, after --labels.")
    if set(asked) == set(by_spelling):
        known = [by_spelling[name] for name in asked]
    return (IndicatorColumns if target.is_rate else NumberColumns)(table, tallies, known)
