"""Chooses how a table's columns of labels are read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from slda_fast._tables.label_columns import CellTally, ClassColumn, LabelColumn, NumberColumn
from slda_fast._tables.readers import Table
from slda_fast._tables.readers.label_lists import hold_lists
from slda_fast._tables.readers.labels import as_indicator, infer_task
from slda_fast._tables.several_labels import IndicatorColumns, NumberColumns, SetColumn
from slda_fast._targets import Target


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
    task = task or infer_task(sample[first.name], first.name)
    return ClassColumn(table, first) if task == "classify" else NumberColumn(table, first)


def label_column_like(
    target: Target, table: Table, tallies: Sequence[CellTally], asked: Sequence[str]
) -> LabelColumn:
    """For the labels that a fitted model knows. `asked` are the columns' names as given."""
    known = [] if target.names is None else target.names.tolist()
    if len(tallies) == 1 and target.task in _ONE_COLUMN:
        return _ONE_COLUMN[target.task](table, tallies[0], known)
    if target.form == "column":
        raise ValueError("The model predicts one column. Name it with --label.")
    # The model's own columns may come in any order. Others are taken for them in order.
    by_spelling: dict[str, Any] = {str(name): name for name in known}
    if len(asked) != len(known):
        raise ValueError(f"The model predicts {len(known)} columns. Name each, after --labels.")
    if set(asked) == set(by_spelling):
        known = [by_spelling[name] for name in asked]
    return (IndicatorColumns if target.is_rate else NumberColumns)(table, tallies, known)


_ONE_COLUMN: dict[str, type[LabelColumn]] = {
    kind.task: kind for kind in (ClassColumn, NumberColumn, SetColumn)
}
