"""Analysing a file that the command line has read."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from slda_fast._analysis.analyze import analyze_rows
from slda_fast._analysis.inputs import as_names
from slda_fast._analysis.result import Analysis
from slda_fast._analysis.stream import TextStream
from slda_fast._tables.columns import are_number_cells, are_numbers, holds_quantities
from slda_fast._tables.labelled import LabelledTable
from slda_fast._tables.rows import joined_texts

_ROLES = "by", "time", "cluster", "weights"


def analyze_table(table: LabelledTable, controls: Sequence[str], **options: Any) -> Analysis:
    """Call `analyze`, with columns named as loosely as a file's may be. Rows keep their numbers."""
    source, cells, labels, stream = table.source, table.rows.frame, table.rows.labels, None
    controls = [source.column(name) for name in controls]
    for role in _ROLES:
        options[role] = options[role] and source.column(options[role])
    if table.is_streamed:
        named = [options[role] for role in _ROLES if options[role]]
        stream, cells, labels = TextStream.read(table, [*controls, *named])

    frame = cells.loc[:, ~cells.columns.duplicated()].copy()
    if stream is None:
        # Several columns of text may share a name.
        for text in table.text_columns:
            frame[text] = joined_texts(cells, [text])
    for name in {*controls, *as_names(options["weights"])}:
        # Plain digits mean the same in every file. A point or a comma follows the file's custom.
        column, is_weight = frame[name], name == options["weights"]
        is_number = are_number_cells(column.str.strip())
        # A word among weights is left for `read_weights` to report.
        is_quantity = are_numbers(column) if is_weight else holds_quantities(column)
        if is_quantity and column[is_number].str.contains("[.,]").any():
            frame[name] = source.numbers(column.where(is_number, ""))
    labels = pd.DataFrame(labels)
    frame[labels.columns] = labels
    return analyze_rows(
        frame, stream, table.text_columns, list(labels.columns), controls, **options
    )
