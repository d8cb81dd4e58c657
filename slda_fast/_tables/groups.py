"""A column that sorts a table's rows into groups."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from slda_fast._files import StrPath
from slda_fast._interpret.drivers import NO_GROUP
from slda_fast._limits import MAX_GROUPS
from slda_fast._tables.columns import by_digits
from slda_fast._tables.readers import open_table
from slda_fast._tables.readers.labels import class_names
from slda_fast._tables.responses import Responses
from slda_fast._tables.rows import TableRows, has_text, joined_texts


def read_groups(
    path: StrPath, text: Sequence[str], by: str, **options: Any
) -> tuple[TableRows, list[str]]:
    """The rows that have text, labelled by their group in the column `by`, and remarks."""
    table = open_table(path, [*text, by], **options)
    text_columns = table.columns_named(text)
    responses = Responses(table)
    frame = pd.concat(responses)
    frame = frame[has_text(frame, text_columns)]
    if frame.empty:
        raise ValueError(f"No row of {table.path} has any text.")
    groups = _groups(frame[table.column(by)], table.options.exact_labels)
    return TableRows(frame, joined_texts(frame, text_columns), groups), responses.remarks


def _groups(cells: pd.Series, exact: bool) -> pd.Series:
    """Numbers and dates sort by their digits; names, such as months', keep the file's order."""
    names = class_names(cells, exact=exact)
    groups = [names[cell] or NO_GROUP for cell in cells]
    order = list(dict.fromkeys(groups))
    if len(order) > MAX_GROUPS:
        raise ValueError(
            f"{cells.name!r} has {len(order):,} different values, and the limit for --by is "
            f"{MAX_GROUPS}. Use a coarser column, such as months instead of dates."
        )
    return pd.Series(pd.Categorical(groups, by_digits(order)), cells.index, name=cells.name)
