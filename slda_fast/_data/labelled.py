"""A file's texts and labels, held in memory or read again for each pass."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._data.label_columns import CellTally, label_column_for
from slda_fast._data.readers import Table, open_table
from slda_fast._data.readers.labels import infer_task
from slda_fast._data.remarks import RowList, counted
from slda_fast._data.responses import Responses
from slda_fast._data.rows import TableRows, has_text, joined_texts
from slda_fast._files import StrPath
from slda_fast._limits import SAMPLE_ROWS
from slda_fast._progress import progress_bar


class LabelledTable:
    """The rows of a file that have text. Making one reads the file.

    Parameters
    ----------
    path, text, label
        The file, its columns of text and its column of labels.
    task : "classify" or "regress", optional
        By default it is inferred from the labels.
    classes : sequence
        A fitted model's classes, whose spellings the labels take.
    stream : bool
        Keep only a random sample of the rows in memory, drawn with `seed`.
    verbose : bool
        Show a progress bar for each pass over a streamed file.
    **options
        The fields of `ReadOptions`.

    Attributes
    ----------
    rows : TableRows
        All the rows or, when streaming, the sample. It prefers labelled rows.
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
        label: str,
        *,
        task: str | None = None,
        classes: Sequence[Any] = (),
        stream: bool = False,
        seed: int = 0,
        verbose: bool = False,
        **options: Any,
    ) -> None:
        names = [text] if isinstance(text, str) else list(text)
        self._table = open_table(path, [*names, label], **options)
        self.text_columns = self._table.columns_named(names)
        self.label_column = self._table.column(label)
        if self.label_column in self.text_columns:
            raise ValueError(f"The column {self.label_column!r} cannot be both text and the label.")
        self.is_streamed, self._verbose = stream, verbose and stream
        self.n_rows = self.n_skipped = 0
        self.remarks: list[str] = []

        tally = CellTally(self.label_column)
        frame = self._survey(tally, seed)
        cells = frame[self.label_column]
        self._is_task_inferred = task is None
        self.task = task or infer_task(cells, self.label_column)
        self._labels = label_column_for(self.task)(self._table, tally, classes)
        self.rows = self._as_rows(frame)

        self.label_sizes, unlabelled = self._labels.count(
            self.rows.labels,
            lambda: (chunk[self.label_column] for chunk in self._frames("Reading labels")),
        )
        self.remarks += self._labels.remarks
        self.n_unlabelled = unlabelled.count
        if self.n_unlabelled == self.n_rows:
            raise ValueError(f"No row has a label in {self.label_column!r}.")
        if self.n_unlabelled:
            self.remarks.append(f"Found {unlabelled} with no label.")

    @property
    def source(self) -> Table:
        """The file, for finding and reading its other columns."""
        return self._table

    def chunks(self, description: str) -> Iterator[TableRows]:
        """Read all the rows again. `description` titles the progress bar."""
        return map(self._as_rows, self._frames(description))

    def describe_task(self) -> str:
        """Say what a fit will predict, and refuse labels that leave nothing to learn."""
        column, sizes, inferred = self.label_column, self.label_sizes, self._is_task_inferred
        if len(sizes) == 1:
            raise ValueError(
                f"Every label in {column!r} is {sizes.index[0]}: there is nothing to learn."
            )
        found = self._labels.describe(sizes, inferred)
        return f"Task: {self.task}{' (inferred)' * inferred}. {column!r} has {found}"

    def _as_rows(self, frame: pd.DataFrame) -> TableRows:
        texts = joined_texts(frame, self.text_columns)
        return TableRows(frame, texts, self._labels.read(frame[self.label_column]))

    def _frames(self, description: str) -> Iterator[pd.DataFrame]:
        for chunk in self._with_progress(Responses(self._table), description):
            yield chunk[has_text(chunk, self.text_columns)]

    def _with_progress(
        self, chunks: Iterable[pd.DataFrame], description: str
    ) -> Iterator[pd.DataFrame]:
        with progress_bar(description, self.n_rows + self.n_skipped, self._verbose) as bar:
            for chunk in chunks:
                yield chunk
                bar.update(len(chunk))

    def _survey(self, tally: CellTally, seed: int) -> pd.DataFrame:
        """Make the first pass: count the rows and labels, and return the rows to keep."""
        rng = np.random.default_rng(seed)
        responses, textless = Responses(self._table), RowList()
        kept, ranks = [], np.empty(0)
        for chunk in self._with_progress(responses, "Reading"):
            is_text = has_text(chunk, self.text_columns)
            textless = textless.plus(chunk.index[~is_text])
            kept.append(chunk[is_text])
            is_blank = tally.add(kept[-1][self.label_column])
            if self.is_streamed:
                # The rows of least rank are a uniform sample, in which unlabelled rows come last.
                ranks = np.append(ranks, rng.random(len(is_blank)) + is_blank)
                sample = np.sort(np.argsort(ranks)[:SAMPLE_ROWS])
                kept, ranks = [pd.concat(kept).iloc[sample]], ranks[sample]

        self.n_rows, self.n_skipped = tally.n_rows, responses.n_read - tally.n_rows
        if not self.n_rows:
            raise ValueError(f"No row has any text in {', '.join(map(repr, self.text_columns))}.")
        self.remarks.append(f"Read {counted(responses.n_read, 'row')} from {self._table.path}.")
        self.remarks += responses.remarks + self._table.describe_columns(self.text_columns)
        if textless.count:
            self.remarks.append(f"Skipped {textless} with no text.")
        return pd.concat(kept)
