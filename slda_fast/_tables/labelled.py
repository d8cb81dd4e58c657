"""A file's texts and labels, held in memory or read again for each pass."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np
import pandas as pd

from slda_fast._files import StrPath
from slda_fast._limits import SAMPLE_ROWS
from slda_fast._progress import progress_bar
from slda_fast._tables.columns import read_groups
from slda_fast._tables.giveaways import refuse_giveaway
from slda_fast._tables.label_columns import (
    CellTally,
    LabelColumn,
    answer_cells,
    label_column_like,
    new_label_column,
)
from slda_fast._tables.readers.table import DataRows, Table, open_table
from slda_fast._tables.remarks import RowList, counted, listed
from slda_fast._tables.rows import TableRows, has_text, joined_texts
from slda_fast._tables.where import RowFilter
from slda_fast._targets import Target, text_labels


class ColumnReader(Protocol):
    """A model that remembers which columns it reads."""

    text_columns_: list[str]
    label_column_: str
    label_separator_: str
    label_scale_: list[str]


class LabelledTable:
    """The rows of a file that have text. Making one reads the file.

    Parameters
    ----------
    path, text, label
        The file, its columns of text and its column or columns of labels, or None for no labels.
    task : "classify" or "regress", optional
        By default it is inferred from the labels.
    like : Target, optional
        A fitted model's, whose kind and spellings the labels take.
    answers : list of str, optional
        That model's `label_scale_`.
    where : list of (str, str), optional
        Columns, each with a value of the rows to keep.
    keeps_textless : bool
        Keep the rows with no text too.
    stream : bool
        Keep only a random sample of the rows in memory, drawn with `seed`.
    verbose : bool
        Show a progress bar for each pass over a streamed file.
    **options
        The fields of `ReadOptions`.

    Attributes
    ----------
    source : Table
        The file, for finding and reading its other columns.
    rows : TableRows
        All the rows or, when streaming, the sample. It prefers labelled rows.
    task : str
        The kind of the labels, as `Target.task` has it.
    label_sizes : pandas.Series
        How many of the file's rows each label stands for.
    n_rows, n_unlabelled, n_skipped : int
        The rows with text, those of them with no label, and the file's other rows.
    remarks : list of str
        What a user should be told about the reading.
    """

    def __init__(
        self,
        path: StrPath,
        text: str | Sequence[str],
        label: str | Sequence[str] | None,
        *,
        task: str | None = None,
        like: Target | None = None,
        answers: Sequence[str] = (),
        where: Iterable[tuple[str, str]] = (),
        keeps_textless: bool = False,
        stream: bool = False,
        seed: int = 0,
        verbose: bool = False,
        **options: Any,
    ) -> None:
        names = [text] if isinstance(text, str) else list(text)
        asked = [label] if isinstance(label, str) else list(label or ())
        self.source = open_table(path, [*names, *asked], not stream, **options)
        self.text_columns = self.source.columns_named(names)
        self.label_columns = [self.source.column(name) for name in asked]
        if (label is not None and not asked) or len(set(self.label_columns)) < len(asked):
            raise ValueError(f"Name each column of labels once, not as in {asked}.")
        if both := [name for name in self.label_columns if name in self.text_columns]:
            raise ValueError(f"The column {both[0]!r} cannot be both text and the label.")
        wanted: dict[str, list[str]] = {}
        for name, value in where:
            wanted.setdefault(self.source.column(name), []).append(value)
        self.where = RowFilter(wanted)
        self._keeps_textless = keeps_textless
        self.is_streamed, self._verbose = stream, verbose and stream
        self.n_rows = self.n_skipped = 0
        self.remarks: list[str] = []

        tallies = [CellTally(name) for name in self.label_columns]
        frame, missing = self._first_pass(tallies, seed), self.source.options.missing
        if label is None:
            self.task, self._as_rows = "none", partial(_without_labels, self.text_columns)
            self.rows, self.n_unlabelled = self._as_rows(frame), self.n_rows
            return
        self._is_task_inferred = task is None and self.source.options.label_separator is None
        if like is None:
            cells = answer_cells(frame[self.label_columns], missing)
            self._labels = new_label_column(self.source, tallies, cells, task)
        else:
            self._labels = label_column_like(like, self.source, tallies, asked, answers)
        self.task = self._labels.task
        # A partial can be sent to another process without the rows that this object holds.
        label_cells = partial(_label_cells, self.label_columns, missing)
        self._as_rows = partial(_as_rows, self.text_columns, label_cells, self._labels)
        self.rows = self._as_rows(frame)

        self.label_sizes, unlabelled = self._labels.count(
            self.rows.labels, lambda: map(label_cells, self._frames("Reading labels"))
        )
        self._labels.refuse_codes(self.rows.labels, self.label_sizes, task is None and like is None)
        texts = frame.loc[:, frame.columns.isin(self.text_columns)]
        refuse_giveaway(list(texts.items()), text_labels(self.rows.labels))
        self.remarks += self._labels.remarks
        self.n_unlabelled = unlabelled.count
        if self.n_unlabelled == self.n_rows:
            raise ValueError(f"No row has a label in {self._label_names}.")
        if self.n_unlabelled:
            self.remarks.append(f"Found {unlabelled} with no label.")

    def chunks(self, description: str) -> Iterator[TableRows]:
        """Read all the rows again. `description` titles the progress bar."""
        return map(self._as_rows, self._frames(description))

    def by_file(self) -> list[Callable[[], TableRows]]:
        """For each file, a function that reads all its rows, in any process."""
        return [
            partial(_read_file, table, self.text_columns, self._as_rows)
            for table in self.source.by_file()
        ]

    def describe_task(self) -> str:
        """Say what a fit will predict, and refuse labels that leave nothing to learn."""
        inferred = self._is_task_inferred
        found = self._labels.describe(self.label_sizes, inferred)
        has = "has" if len(self.label_columns) == 1 else "have"
        return f"Task: {self.task}{' (inferred)' * inferred}. {self._label_names} {has} {found}"

    @property
    def has_numbers(self) -> bool:
        return self.task in ("regress", "several-numbers")

    @property
    def is_reversed(self) -> bool:
        return bool(self.label_columns) and self._labels.is_reversed

    def record_columns(self, model: ColumnReader) -> None:
        """Tell a model that was fitted to this table how to read later files."""
        model.text_columns_ = self.text_columns
        if not self.label_columns:
            return
        if len(self.label_columns) == 1:  # several are the names of the model's target
            model.label_column_ = self.label_columns[0]
        if (separator := self._labels.separator) is not None:
            model.label_separator_ = separator
        if self._labels.answers:
            model.label_scale_ = self._labels.answers

    @property
    def _label_names(self) -> str:
        return listed(list(map(repr, self.label_columns)))

    def _frames(self, description: str) -> Iterator[pd.DataFrame]:
        for chunk in self._with_progress(DataRows(self.source), description):
            is_kept = self.where(chunk)
            if not self._keeps_textless:
                is_kept &= has_text(chunk, self.text_columns)
            if is_kept.any():
                yield chunk[is_kept]

    def _with_progress(
        self, chunks: Iterable[pd.DataFrame], description: str
    ) -> Iterator[pd.DataFrame]:
        with progress_bar(description, self.n_rows + self.n_skipped, self._verbose) as bar:
            for chunk in chunks:
                yield chunk
                bar.update(len(chunk))

    def _first_pass(self, tallies: list[CellTally], seed: int) -> pd.DataFrame:
        """Count the rows and labels, and return the rows to keep."""
        rng = np.random.default_rng(seed)
        data_rows, textless = DataRows(self.source), RowList()
        kept, ranks, n_texts = [], np.empty(0), 0
        for chunk in self._with_progress(data_rows, "Reading"):
            chunk = chunk[self.where(chunk)] if self.where.wanted else chunk
            is_text = has_text(chunk, self.text_columns)
            if not self._keeps_textless:
                textless = textless.plus(chunk.index[~is_text])
                chunk, is_text = chunk[is_text], is_text[is_text]
            kept.append(chunk)
            self.n_rows, n_texts = self.n_rows + len(chunk), n_texts + int(is_text.sum())
            cells = answer_cells(chunk[self.label_columns], self.source.options.missing)
            is_blank = np.all([tally.add(cells[tally.name]) for tally in tallies], axis=0)
            if self.is_streamed:
                # The rows of least rank are a uniform sample, in which unlabelled rows come last.
                ranks = np.append(ranks, rng.random(len(chunk)) + is_blank + 2 * ~is_text)
                sample = np.sort(np.argsort(ranks)[:SAMPLE_ROWS])
                kept, ranks = [pd.concat(kept).iloc[sample]], ranks[sample]

        self.n_skipped = data_rows.n_read - self.n_rows
        self.where.check()
        if not n_texts:
            raise ValueError(f"No row has any text in {', '.join(map(repr, self.text_columns))}.")
        self.remarks.append(f"Read {counted(data_rows.n_read, 'row')} from {self.source.path}.")
        self.remarks += data_rows.remarks + self.source.describe_columns(self.text_columns)
        if textless.count:
            self.remarks.append(f"Skipped {textless} with no text.")
        return pd.concat(kept)


def read_grouped_rows(
    path: StrPath, text: Sequence[str], by: str, **options: Any
) -> tuple[TableRows, list[str]]:
    """The rows that have text, labelled by their group in the column `by`, and remarks."""
    table = open_table(path, [*text, by], **options)
    text_columns, rows = table.columns_named(text), DataRows(table)
    frame = pd.concat(rows)
    frame = frame[has_text(frame, text_columns)]
    if frame.empty:
        raise ValueError(f"No row of {table.path} has any text.")
    cells = frame[table.column(by)]
    groups = pd.Series(read_groups(cells, table.options.exact_labels), cells.index, name=cells.name)
    return TableRows(frame, joined_texts(frame, text_columns), groups), rows.remarks


def _label_cells(columns: list[str], missing: Any, frame: pd.DataFrame) -> pd.Series | pd.DataFrame:
    return answer_cells(frame[columns if columns[1:] else columns[0]], missing)


def _as_rows(
    text: list[str], label_cells: Callable[..., Any], reader: LabelColumn, frame: pd.DataFrame
) -> TableRows:
    return TableRows(frame, joined_texts(frame, text), reader.read(label_cells(frame)))


def _without_labels(text: list[str], frame: pd.DataFrame) -> TableRows:
    return TableRows(frame, joined_texts(frame, text), frame[[]])


def _read_file(table: Table, text: list[str], as_rows: Callable[..., TableRows]) -> TableRows:
    frame = pd.concat(DataRows(table))
    return as_rows(frame[has_text(frame, text)])
