"""Fit a model of text to a labelled table, and score it on the rows held out."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from slda_fast._evaluation.copies import Copies
from slda_fast._evaluation.metrics import Scores
from slda_fast._evaluation.tasks import MOST_BASELINE_ROWS, TASKS, choose_holdout, linear_baseline
from slda_fast._execution.parts import DiskParts, Parts
from slda_fast._files import StrPath
from slda_fast._interpret.evaluate import score_labelled
from slda_fast._models.text_parts import TextPart
from slda_fast._tables.labelled import LabelledTable
from slda_fast._tables.remarks import RowList, counted
from slda_fast._tables.rows import TableRows
from slda_fast._targets import text_labels
from slda_fast._text.copies import copies_of
from slda_fast._text.languages import NAMES
from slda_fast._text.tokenizer import Tokenizer
from slda_fast._text.tokens import Kind, Tokens


class _HeldOut(NamedTuple):
    """Tells the held-out rows, and the copies of their texts, wherever the table is read."""

    numbers: Any
    copies: Copies | None
    punctuation: bool

    def among(self, rows: TableRows, n_jobs: int | None) -> np.ndarray:
        is_out = rows.frame.index.isin(self.numbers)
        if self.copies:
            tokens = Tokenizer(punctuation=self.punctuation).tokenize(rows.texts, n_jobs)
            n_held = len(self.copies)
            is_out |= Copies.joined([self.copies, copies_of(tokens)]).groups[n_held:] < n_held
        return is_out


def _read_training_rows(
    read: Callable[..., Any], held: _HeldOut, file: Callable[[], TableRows]
) -> Any:
    rows = file()
    rows = rows.subset(~held.among(rows, 1))
    return read(rows.texts, rows.labels, None, 1)


def _count_rows(part: TextPart) -> int:
    return len(part.weights)


class TableFit:
    """An unfitted model of text, and a table split into rows to train on and rows to score on.

    `training` holds only the rows that are in memory; `n_training` counts them all. Copies of a
    held-out text that are unlabelled, or outside a streamed table's sample, are in neither part.
    `remarks` are about the split.
    """

    def __init__(
        self,
        model: Any,
        table: LabelledTable,
        holdout: float = 0,
        seed: int = 0,
        checkpoint: StrPath | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self._model, self._table, self._task = model, table, TASKS[table.task]
        self._checkpoint, self._n_jobs = checkpoint, n_jobs
        self.remarks: list[str] = []
        rows = table.rows
        copies = copies_of(self._tokens(rows)) if holdout else None
        groups = np.arange(len(rows)) if copies is None else copies.groups
        self._note_copies(rows, groups)

        is_held_out = choose_holdout(self._task, text_labels(rows.labels), groups, holdout, seed)
        self.held_out = rows.subset(is_held_out)
        self.training = rows.subset(~np.isin(groups, groups[is_held_out]))
        held = copies and copies[is_held_out]
        self._held = _HeldOut(self.held_out.frame.index, held, model._reads_punctuation)
        self.n_training = len(self.training) + table.n_rows - len(rows)

    def fit(self, client: Any = None) -> list[str]:
        """Fit the model to the training rows, and return remarks on its words.

        With a Dask client, its workers read the table's files.
        """
        model = self._model
        if client is not None:
            model._fit_source(partial(self._on_workers, client), self._checkpoint)
        elif self._table.is_streamed:
            model._fit_source(self._spooled, self._checkpoint)
        else:
            options = {} if self._checkpoint is None else {"checkpoint": self._checkpoint}
            model.fit(self.training.texts, self.training.labels, **options)
        self._table.record_columns(model)

        remarks = [f"Language: {NAMES[model.language_]}."]
        if model.language == "auto":
            remarks[0] = f"{remarks[0][:-1]} (detected). If that is wrong, pass --language."
        if n_wordless := model.n_wordless_texts_:
            remarks.append(f"The topics know no word of {counted(n_wordless, 'training row')}.")
        if n_aside := self._table.n_rows - len(self.held_out) - self.n_training:
            remarks.append(f"Left out {counted(n_aside, 'other row')} with a held-out text.")
        return remarks

    def score(self, class_weight: Any = None) -> Scores:
        """The fitted model's scores on the held-out rows.

        `plain_tfidf` holds a linear model's, from every word, as a user's own pipeline has them.
        """
        scores = score_labelled(self._model, self.held_out.texts, self.held_out.labels)
        scores["plain_tfidf"] = None
        # A baseline that saw only a sample of the rows would be no fair match.
        n_labelled = self._table.n_rows - self._table.n_unlabelled
        has_all = self._table.rows.is_labelled.sum() == n_labelled
        if has_all and self.training.is_labelled.sum() <= MOST_BASELINE_ROWS:
            labels = [text_labels(rows.labels) for rows in (self.training, self.held_out)]
            training, held_out = zip(self._counts_of_every_word(), labels, strict=True)
            scores["plain_tfidf"] = linear_baseline(self._task, training, held_out, class_weight)
        return scores

    def _tokens(self, rows: TableRows) -> Tokens:
        """The texts remember them, so a model that reads by the same rules finds them ready."""
        tokenizer = Tokenizer(punctuation=self._model._reads_punctuation)
        return tokenizer.tokenize(rows.texts, self._n_jobs)

    def _note_copies(self, rows: TableRows, groups: np.ndarray) -> None:
        copies = RowList().plus(rows.frame.index[groups != np.arange(len(rows))])
        if copies.count:
            is_sample = len(rows) < self._table.n_rows
            self.remarks.append(
                f"Found {copies} with a copy or near copy of an earlier text"
                f"{f', in a sample of {len(rows):,}' * is_sample}. "
                "Copies stay on one side of the split."
            )

    def _counts_of_every_word(self) -> list[Any]:
        """The training and held-out counts of the words in the labelled training rows."""
        training, held_out = self._tokens(self.training), self._tokens(self.held_out)
        is_seen = training[np.flatnonzero(self.training.is_labelled)].frequencies().texts > 0
        is_counted = is_seen & (training.words.kinds() != Kind.PUNCTUATION)
        columns = np.where(is_counted, np.cumsum(is_counted) - 1, -1).astype(np.int32)
        places = training.words.find(held_out.words)
        held_out_columns = np.where(places < 0, -1, columns[places]).astype(np.int32)
        n_words = max(int(is_counted.sum()), 1)
        return [training.count(columns, n_words), held_out.count(held_out_columns, n_words)]

    def _spooled(self, read: Callable[..., Any]) -> DiskParts:
        """The training rows as a `Source`, from one pass over the file."""
        self.n_training = 0

        def parts() -> Iterator[Any]:
            for chunk in self._table.chunks("Finding words"):
                if rows := chunk.subset(~self._held.among(chunk, self._n_jobs)):
                    self.n_training += len(rows)
                    yield read(rows.texts, rows.labels, None, self._n_jobs)

        return DiskParts(parts())

    def _on_workers(self, client: Any, read: Callable[..., Any]) -> Parts:
        """The training rows as a `Source`, with a part for each file."""
        from slda_fast._execution.cluster_parts import DaskParts
        from slda_fast._execution.remote import Parcel

        sources = [[Parcel(file)] for file in self._table.by_file()]
        parts = DaskParts(
            client, partial(_read_training_rows, read, self._held), sources, self._n_jobs
        )
        self.n_training = sum(parts.gather(_count_rows))
        return parts
