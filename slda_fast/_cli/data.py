"""The MODEL and DATA arguments that the commands share."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import is_regressor

from slda_fast._cli.output import counted, note
from slda_fast._load import load
from slda_fast._readers import Table, open_table
from slda_fast._readers.labels import class_names, infer_task, read_numbers
from slda_fast._readers.streams import quoted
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


def read_rows(
    args: argparse.Namespace, model: TextModel | None = None, other_columns: Sequence[str] = ()
) -> Rows:
    """Read DATA's texts and labels, as `model` knows them if given, and say what was found."""
    import pandas as pd

    label_name = _column_option(args, "label", getattr(model, "label_column_", None))
    table, text_columns = open_data(args, model, [label_name, *other_columns])
    label_column = table.column(label_name)
    if label_column in text_columns:
        raise ValueError(f"The column {label_column!r} cannot be both text and the label.")

    frame = table.read()
    note(f"Read {counted(len(frame), 'row')} from {table.path}.")
    n_read = len(frame)
    if frame.iloc[-1, 0].strip(" :").casefold() in ("total", "totals", "grand total"):
        note(f"Skipped row {frame.index[-1]}, which holds totals.")
        frame = frame.iloc[:-1]
    has_text = np.array([bool(text.strip()) for text in as_strings(frame, text_columns)])
    if not has_text.any():
        raise ValueError(f"No row has any text in {', '.join(map(repr, text_columns))}.")
    if not has_text.all():
        note(f"Skipped {_row_list(frame.index[~has_text])} with no text.")
    frame = frame[has_text]

    cells = frame[label_column]
    if model is None:
        task = args.task or infer_task(cells, label_column)
    else:
        task = "regress" if is_regressor(model) else "classify"
    if task == "regress":
        values: Any = read_numbers(cells, _DECIMAL_MARKS[args.decimal], table.may_use_decimal_comma)
    else:
        values = _read_classes(cells, model, args.exact_labels)
    labels = pd.Series(values, index=frame.index, name=label_column, dtype=values.dtype)
    if labels.isna().all():
        raise ValueError(f"No row has a label in {label_column!r}.")
    if labels.isna().any():
        note(f"Found {_row_list(labels.index[labels.isna()])} with no label.")
    return Rows(table, frame, text_columns, label_column, task, labels, n_read - len(frame))


def _read_classes(cells: pd.Series, model: TextModel | None, exact: bool) -> np.ndarray:
    known = [] if model is None else model.classes_.tolist()
    names = class_names(cells, known, exact)
    respelled = [
        f"{quoted(cell)} as {quoted(str(name))}"
        for cell, name in names.items()
        if name is not None and str(name) != cell.strip()
    ]
    if respelled:
        note(f"Read {listed(respelled)}. Pass --exact-labels to keep them apart.")
    return np.array([names[cell] for cell in cells], dtype=object)


def listed(items: Sequence[str]) -> str:
    return ", ".join([*items[:_MOST_EXAMPLES], *["…"] * (len(items) > _MOST_EXAMPLES)])


def _row_list(numbers: Sequence[int]) -> str:
    return f"{counted(len(numbers), 'row')} (at {listed([str(number) for number in numbers])})"
