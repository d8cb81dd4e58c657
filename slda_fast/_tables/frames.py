"""A whole file as a DataFrame with typed columns."""

import re
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._files import StrPath
from slda_fast._kernels.tokenizer import plain_numbers
from slda_fast._tables.cells import as_texts
from slda_fast._tables.columns import are_identifiers, are_numbers, marks_no_number
from slda_fast._tables.label_columns import CellTally, answer_cells, new_label_column
from slda_fast._tables.readers.table import DataRows, Table, open_table
from slda_fast._tables.rows import as_prose


def read_table(
    path: StrPath,
    *,
    text: str | Sequence[str] = (),
    label: str | None = None,
    task: str | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    decimal: str | None = None,
    exact_labels: bool = False,
    label_separator: str | None = None,
    missing: Any = None,
    header: bool = True,
    skip_rows: int = 0,
    quoting: str | None = None,
    format: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, JSON, Parquet, Excel, SPSS or Stata file as the command line does.

    The separator and the header are found, and titles, blank rows, repeats of the header and a
    last row of totals are left out. A column of nothing but numbers becomes numbers. Every other
    cell stays the string that the file holds, so "NA", "007" and version "8.10" survive; an empty
    one is "".

    Parameters
    ----------
    path : str or path-like
        The file, whose name gives its format; or a folder or a pattern of files.
    text : str or list of str, optional
        The columns of text. They stay strings, and their names help to find the header.
    label : str, optional
        A column to read as `slda-fast fit` reads labels: as classes, which are strings, with
        None for an empty cell; or as floats, with NaN.
    task : {"classify", "regress"}, optional
        Which of the two `label` holds. By default it is inferred.
    encoding : str, default="utf-8"
        A text file's encoding.
    sheet : str, optional
        The Excel sheet. By default it is the one that has the columns, or the fullest.
    decimal : {"point", "comma"}, optional
        The decimal mark, for numbers such as 1,000 that can be read two ways.
    exact_labels : bool, default=False
        Keep spellings such as "Good" and "good" as different classes.
    label_separator : str, optional
        What separates a cell's labels, such as "|". With it, or if its cells are JSON lists,
        `label` becomes a tuple of labels for each row.
    missing : number, str or list of them, optional
        Values of `label` that mean no answer, such as 99 or "Don't know". By default a number that
        looks like such a code is an error; `[]` says that every value is real.
    header : bool, default=True
        With False, every row is data, and the columns are called "1", "2" and so on.
    skip_rows : int, default=0
        The number of rows right under the header that are not data.
    quoting : {"standard", "none"}, optional
        Whether double quotes enclose cells, or are just text. By default they enclose cells,
        except in a tab-separated file that cannot be read so.
    format : {"csv", "json", "parquet", "excel", "spss", "stata", "fasttext"}, optional
        The format, for a file whose name does not give it.

    Returns
    -------
    pandas.DataFrame
        The rows in the file's order. The columns named by `text` and `label` take the spelling
        given here. `attrs["remarks"]` lists what was skipped, respelled or left unconverted,
        and each remark is also a warning.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from slda_fast import read_table
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "reviews.csv")
    ...     _ = path.write_text("Export\\n\\nreview;stars\\nLate again;1,5\\nLovely;5\\n")
    ...     frame = read_table(path)
    >>> frame["stars"].tolist()
    [1.5, 5.0]
    """
    if missing is not None and label is None:
        raise ValueError("missing applies to the labels, so name their column with label.")
    text_names = [text] if isinstance(text, str) else list(text)
    names = text_names + ([] if label is None else [label])
    table = open_table(
        path,
        names,
        encoding=encoding,
        sheet=sheet,
        decimal=decimal,
        exact_labels=exact_labels,
        label_separator=label_separator,
        missing=missing,
        header=header,
        skip_rows=skip_rows,
        quoting=quoting,
        format=format,
        whole=True,
        typed=True,
    )
    data_rows = DataRows(table)
    chunks = list(data_rows)
    index = chunks[0].index.append([chunk.index for chunk in chunks[1:]])
    remarks = data_rows.remarks + table.describe_columns(table.columns_named(text_names))
    asked_as = {table.columns_named([name])[0]: name for name in names}

    columns = {}
    for position, name in enumerate(table.columns):
        parts = [chunk.iloc[:, position].to_numpy() for chunk in chunks]
        if name not in asked_as and all(part.dtype != object for part in parts):
            columns[position] = pd.Series(np.concatenate(parts), index, copy=False)
            continue
        texts = np.concatenate(list(map(_as_texts, parts))) if parts[1:] else _as_texts(parts[0])
        cells = pd.Series(texts, index, object, name, copy=False)
        if label is not None and name == table.column(label):
            columns[position] = _as_labels(table, cells, task, remarks)
        elif name in asked_as or any(cell.startswith("[{") for cell in texts[:100]):
            columns[position] = pd.Series(as_prose(texts.tolist()), index, object)
        else:
            columns[position] = as_numbers_if_possible(table, cells, remarks)

    frame = pd.DataFrame(columns, copy=False)
    frame.columns = pd.Index([asked_as.get(name, name) for name in table.columns])
    frame.index = pd.RangeIndex(len(frame))
    frame.attrs["remarks"] = remarks
    for remark in remarks:
        warnings.warn(remark, stacklevel=2)
    return frame


def _as_texts(cells: np.ndarray) -> np.ndarray:
    return cells if cells.dtype == object else np.array(as_texts(cells.tolist()), object)


def _as_labels(table: Table, cells: pd.Series, task: str | None, remarks: list[str]) -> pd.Series:
    cells, tally = answer_cells(cells, table.options.missing), CellTally(cells.name)
    tally.add(cells)
    column = new_label_column(table, [tally], cells.to_frame(), task)
    remarks += column.remarks
    labels = column.read(cells)
    column.refuse_codes(labels, labels.value_counts(), inferred=task is None)
    return labels


def as_numbers_if_possible(table: Table, cells: pd.Series, remarks: list[str]) -> pd.Series:
    if not (marks_no_number(first := cells.iloc[0]) or are_numbers([first])):
        return cells  # without hashing every text
    values, has_fractions = plain_numbers(cells.tolist()) or (None, False)
    if values is None or np.isnan(values).all() or (has_fractions and table.may_use_comma):
        distinct = cells.unique()
        if not are_numbers(distinct) or are_identifiers(distinct, cells.name):
            return cells
        try:
            values = table.numbers(cells)
        except ValueError as ambiguity:
            remarks.append(f"{ambiguity} The column stays text.")
            return cells
        has_fractions = bool(re.search(r"[.,]|\d[eE]", " ".join(distinct)))
    numbers = pd.Series(values, cells.index)
    if has_fractions:
        return numbers
    # Whole numbers beside a gap stay whole, since they may be classes.
    return numbers.astype("Int64" if numbers.hasnans else "int64")
