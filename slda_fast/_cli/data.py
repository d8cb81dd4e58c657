"""The MODEL and DATA arguments that the commands share."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import is_regressor

from slda_fast._cli.output import counted, note
from slda_fast._data.readers import Table, open_table
from slda_fast._data.readers.labels import class_names, infer_task, read_numbers
from slda_fast._data.readers.streams import quoted
from slda_fast._load import load
from slda_fast._text import TextModel
from slda_fast._text.inputs import as_strings

if TYPE_CHECKING:
    import pandas as pd

DATA_HELP = "a table: CSV, TSV or JSON Lines (each may be gzipped), Parquet or Excel"
_DECIMAL_MARKS = {"point": ".", "comma": ",", None: None}
_MOST_EXAMPLES = 5


def add_data_options(
    parser: argparse.ArgumentParser, *, labels: bool = True, required: bool = False
) -> None:
    """Options that say how to read DATA. Unless `required`, columns default to the model's."""
    default = "" if required else " (default: as in training)"
    group = parser.add_argument_group("reading DATA")
    group.add_argument(
        "--text",
        action="append",
        metavar="COL",
        required=required,
        help=f"the column of text; repeat it to join several{default}",
    )
    if labels:
        group.add_argument(
            "--label",
            metavar="COL",
            required=required,
            help=f"the column to predict; an empty cell means unlabelled{default}",
        )
        group.add_argument(
            "--decimal",
            choices=["point", "comma"],
            help="the decimal mark, for numbers such as 1,000 that can be read two ways",
        )
        group.add_argument(
            "--exact-labels",
            action="store_true",
            help='keep spellings such as "Good" and "good" as different classes',
        )
    group.add_argument(
        "--encoding",
        default="utf-8",
        help="a text file's encoding, such as cp1252 (default: utf-8)",
    )
    group.add_argument("--sheet", help="the Excel sheet (default: the one that has the columns)")


def load_text_model(path: Path) -> TextModel:
    model = load(path)
    if not isinstance(model, TextModel):
        raise ValueError(
            f"{path} holds a {type(model).__name__}, which takes word counts and has no "
            "vocabulary. Use it from Python, or make a model of text with `slda-fast fit`."
        )
    return model


def _column_option(args: argparse.Namespace, option: str, remembered: Any) -> Any:
    given = getattr(args, option)
    if given is None and remembered is None:
        raise ValueError(f"The model was fitted without column names. Give one with --{option}.")
    return remembered if given is None else given


def open_data(
    args: argparse.Namespace, model: TextModel | None, other_columns: Sequence[str] = ()
) -> tuple[Table, list[str]]:
    """DATA, and its own spellings of the text columns."""
    names = _column_option(args, "text", getattr(model, "text_columns_", None))
    table = open_table(
        args.data, [*names, *other_columns], encoding=args.encoding, sheet=args.sheet
    )
    return table, list(dict.fromkeys(map(table.column, names)))


@dataclass(frozen=True)
class Rows:
    """The rows of DATA that have text."""

    table: Table
    frame: pd.DataFrame
    text_columns: list[str]
    label_column: str
    task: str
    # Classes with None for no label, or numbers with NaN.
    labels: pd.Series
    n_skipped: int

    @property
    def texts(self) -> list[str]:
        return as_strings(self.frame, self.text_columns)

    @property
    def is_labelled(self) -> np.ndarray:
        return self.labels.notna().to_numpy()

    @property
    def targets(self) -> np.ndarray:
        """The labels as a typed array, for rows that all have one."""
        return np.array(self.labels.tolist())

    def subset(self, mask: np.ndarray) -> Rows:
        return Rows(**vars(self) | {"frame": self.frame[mask], "labels": self.labels[mask]})


@dataclass(frozen=True)
class RowList:
    """Some rows, for a message: how many, and the numbers of the first."""

    count: int = 0
    first: tuple[int, ...] = ()

    def plus(self, numbers: Sequence[int]) -> RowList:
        shown = _MOST_EXAMPLES + 1
        return RowList(self.count + len(numbers), (*self.first, *numbers[:shown])[:shown])

    def __str__(self) -> str:
        return f"{counted(self.count, 'row')} (at {listed(list(map(str, self.first)))})"


def read_rows(
    args: argparse.Namespace, model: TextModel | None = None, other_columns: Sequence[str] = ()
) -> Rows:
    """Read DATA's texts and labels, as `model` knows them if given, and say what was found."""
    import pandas as pd

    table, text_columns, label_column = open_labelled(args, model, other_columns)
    frame = table.read()
    n_read = len(frame)
    frame, totals = without_totals(frame)
    kept = has_text(frame, text_columns)
    note_rows(table, text_columns, n_read, totals, RowList().plus(frame.index[~kept]))
    frame = frame[kept]

    cells = frame[label_column]
    if model is None:
        task = args.task or infer_task(cells, label_column)
    else:
        task = "regress" if is_regressor(model) else "classify"
    if task == "regress":
        values = as_numbers(cells, args, table)
    else:
        names = name_classes(cells, model, args.exact_labels)
        values = np.array([names[cell] for cell in cells], dtype=object)
    labels = pd.Series(values, index=frame.index, name=label_column, dtype=values.dtype)
    note_unlabelled(RowList().plus(labels.index[labels.isna()]), len(labels), label_column)
    return Rows(table, frame, text_columns, label_column, task, labels, n_read - len(frame))


def open_labelled(
    args: argparse.Namespace, model: TextModel | None = None, other_columns: Sequence[str] = ()
) -> tuple[Table, list[str], str]:
    """DATA, and its own spellings of the text columns and the label's."""
    label_name = _column_option(args, "label", getattr(model, "label_column_", None))
    table, text_columns = open_data(args, model, [label_name, *other_columns])
    label_column = table.column(label_name)
    if label_column in text_columns:
        raise ValueError(f"The column {label_column!r} cannot be both text and the label.")
    return table, text_columns, label_column


def without_totals(last_rows: pd.DataFrame) -> tuple[pd.DataFrame, RowList]:
    if last_rows.iloc[-1, 0].strip(" :").casefold() in ("total", "totals", "grand total"):
        return last_rows.iloc[:-1], RowList().plus(last_rows.index[-1:])
    return last_rows, RowList()


def has_text(frame: pd.DataFrame, text_columns: list[str]) -> np.ndarray:
    return np.array([bool(text.strip()) for text in as_strings(frame, text_columns)], dtype=bool)


def note_rows(
    table: Table, text_columns: list[str], n_read: int, totals: RowList, textless: RowList
) -> None:
    note(f"Read {counted(n_read, 'row')} from {table.path}.")
    if totals.count:
        note(f"Skipped row {totals.first[0]}, which holds totals.")
    if totals.count + textless.count == n_read:
        raise ValueError(f"No row has any text in {', '.join(map(repr, text_columns))}.")
    if textless.count:
        note(f"Skipped {textless} with no text.")


def note_unlabelled(unlabelled: RowList, n_rows: int, label_column: str) -> None:
    if unlabelled.count == n_rows:
        raise ValueError(f"No row has a label in {label_column!r}.")
    if unlabelled.count:
        note(f"Found {unlabelled} with no label.")


def as_numbers(cells: pd.Series, args: argparse.Namespace, table: Table) -> np.ndarray:
    return read_numbers(cells, _DECIMAL_MARKS[args.decimal], table.may_use_decimal_comma)


def name_classes(cells: Iterable[str], model: TextModel | None, exact: bool) -> dict[str, Any]:
    """Each distinct cell's class. A Counter of the cells serves as well as the cells."""
    known = [] if model is None else model.classes_.tolist()
    names = class_names(cells, known, exact)
    respelled = [
        f"{quoted(cell)} as {quoted(str(name))}"
        for cell, name in names.items()
        if name is not None and str(name) != cell.strip()
    ]
    if respelled:
        note(f"Read {listed(respelled)}. Pass --exact-labels to keep them apart.")
    return names


def listed(items: Sequence[str]) -> str:
    return ", ".join([*items[:_MOST_EXAMPLES], *["…"] * (len(items) > _MOST_EXAMPLES)])
