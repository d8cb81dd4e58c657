"""Several labels for each row of a table: as a list in one column, or in a column each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._limits import MAX_CLASSES
from slda_fast._tables.label_columns import (
    MOST_SPELLINGS,
    CellTally,
    Chunks,
    LabelColumn,
    NumberColumn,
    respellings,
)
from slda_fast._tables.readers import Table
from slda_fast._tables.readers.label_lists import split_labels
from slda_fast._tables.readers.labels import as_indicator, class_names
from slda_fast._tables.readers.streams import quoted
from slda_fast._tables.remarks import RowList, counted, listed, listed_sizes


class SetColumn(LabelColumn):
    """A row's labels are a tuple. `sizes` count the rows that have each label."""

    task = "label-sets"

    def __init__(self, table: Table, tally: CellTally, known: Sequence[Any] = ()) -> None:
        super().__init__(table, tally)
        self._known, self._names = list(known), dict[str, Any]()
        spellings: Counter[str] = Counter()
        for cell, n_rows in tally.spellings.items():
            spellings.update(dict.fromkeys(self._split(cell), n_rows))
        self._name(spellings)
        self.remarks += respellings(self._names)

    def _split(self, cell: str) -> list[str]:
        return split_labels(cell, self._table.options.label_separator)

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
        return f"sets drawn from {_described(sizes)}."


class NumberColumns(LabelColumn):
    """A row's labels are a row of a DataFrame. `sizes` count each column's filled cells."""

    task = "several-numbers"

    def __init__(self, table: Table, tallies: Sequence[CellTally], names: Sequence[Any]) -> None:
        """`names` are those that the columns take."""
        super().__init__(table, tallies[0])
        self._tallies, self._names = tallies, list(names)
        self._extremes = pd.DataFrame(columns=self._names, dtype=float)

    def _read_column(self, tally: CellTally, cells: pd.Series) -> pd.Series:
        return NumberColumn(self._table, tally).read(cells)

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
                f"Row {cells.index[cells == odd[0]][0]} has {quoted(odd[0])} in {cells.name!r}, "
                "which is not 0 or 1. Several label columns must all hold numbers, or all hold "
                "0 and 1. If it means no answer, name it with --missing (in Python, missing)."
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
