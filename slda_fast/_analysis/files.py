"""Analysing a file that the command line has read."""

from typing import Any

import pandas as pd

from slda_fast._analysis.analyze import analyze_rows, checked_model
from slda_fast._analysis.checking import names_a_column
from slda_fast._analysis.inputs import Question, as_names
from slda_fast._analysis.result import Analysis
from slda_fast._analysis.texts import RowTexts
from slda_fast._models.theme_model import ThemeModel
from slda_fast._tables.coded import coded_lines
from slda_fast._tables.columns import are_number_cells, are_numbers, holds_quantities
from slda_fast._tables.frames import as_numbers_if_possible
from slda_fast._tables.labelled import LabelledTable
from slda_fast._tables.rows import joined_texts


def analyze_table(
    table: LabelledTable, model: ThemeModel, random_state: int, for_workbook: bool, **options: Any
) -> Analysis:
    """Call `analyze`, with columns named as loosely as a file's may be. Rows keep their numbers."""
    source, cells, labels = table.source, table.rows.frame, table.rows.labels
    for role in "controls", "by":
        options[role] = as_names(map(source.column, options[role]))
    for role in "time", "cluster", "weights":
        options[role] = options[role] and source.column(options[role])
    options["stance_of"] = {source.column(k): v for k, v in options["stance_of"].items()}
    coded = options["coded"]
    if is_column := names_a_column(coded, source.columns):
        options["coded"] = source.column(coded)
    label = list(pd.DataFrame(labels).columns)
    question = Question(as_names(table.text_columns), label, **options)
    if table.is_streamed:
        named = *question.controls, *question.by, question.time, question.cluster, question.weights
        rows = [] if is_column or not coded else coded_lines(coded, True)[0]["row"]

        def is_coded(chunk: pd.DataFrame) -> Any:
            if is_column:
                return chunk[question.coded].to_numpy() != ""
            return chunk.index.astype(str).isin(rows) if coded else False

        wanted = filter(None, [*named, is_column and question.coded])
        texts, cells, labels = RowTexts.of_stream(table, wanted, is_coded)

    frame = cells.loc[:, ~cells.columns.duplicated()].copy()
    if not table.is_streamed:
        # Several columns of text may share a name.
        for text in question.text:
            frame[text] = joined_texts(cells, [text])
        texts = RowTexts.of_frame(frame, question.text)
    for name in {*question.controls, *as_names(options["weights"])}:
        # Plain digits mean the same in every file. A point or a comma follows the file's custom.
        column, is_weight = frame[name], name == options["weights"]
        is_number = are_number_cells(column.str.strip())
        # A word among weights is left for `read_weights` to report.
        is_quantity = are_numbers(column) if is_weight else holds_quantities(column)
        if is_quantity and column[is_number].str.contains("[.,]").any():
            frame[name] = source.numbers(column.where(is_number, ""))
    labels = pd.DataFrame(labels)
    frame[labels.columns] = labels
    model = checked_model(model)
    # The table has turned "1 - Very good" into a number, from which `analyze` could not tell.
    if table.is_reversed and model.good == "auto":
        model.good = "low"
    found = analyze_rows(frame, texts, question, table.where, model, random_state)
    if for_workbook:  # which shows this frame, and in which a column of numbers must add up
        for name in frame.columns.difference([*question.text, *label]):
            if frame[name].dtype.kind == "O":
                frame[name] = as_numbers_if_possible(source, frame[name], [])
    return found
