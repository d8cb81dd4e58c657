"""Fit a model of text to a labelled table, and score it on the rows held out."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from slda_fast._evaluation.metrics import Scores
from slda_fast._evaluation.tasks import TASKS, choose_holdout, is_baseline_quick, linear_baseline
from slda_fast._files import StrPath
from slda_fast._interpret.evaluate import score_labelled
from slda_fast._models.base import BaseTextModel
from slda_fast._models.sources import HeldOut, table_source
from slda_fast._models.texts import TextParts
from slda_fast._tables.labelled import LabelledTable
from slda_fast._tables.remarks import RowList, counted
from slda_fast._targets import text_labels
from slda_fast._text.tokens import Kind


class TableFit:
    """An unfitted model of text, and a table split into rows to train on and rows to score on.

    `training` holds only the rows that are in memory; `n_training` counts them all. Copies of a
    held-out text that are unlabelled, or outside a streamed table's sample, are in neither part.
    `remarks` are about the split.
    """

    def __init__(
        self, model: BaseTextModel, table: LabelledTable, holdout: float = 0, seed: int = 0
    ) -> None:
        self._model, self._table, rows = model, table, table.rows
        self._part = model._read(rows.texts, rows.y)
        groups, self._is_held_out = np.arange(len(rows)), np.zeros(len(rows), bool)
        if holdout:
            groups, labels = self._part.copies.groups, text_labels(rows.labels)
            self._is_held_out = choose_holdout(TASKS[table.task], labels, groups, holdout, seed)
        self._is_training = ~np.isin(groups, groups[self._is_held_out])
        self.training, self.held_out = map(rows.subset, (self._is_training, self._is_held_out))
        self.n_training = len(self.training) + table.n_rows - len(rows)

        self.remarks: list[str] = []
        copies = RowList().plus(rows.frame.index[groups != np.arange(len(rows))])
        if copies.count:
            self.remarks.append(
                f"Found {copies} with a copy or near copy of an earlier text"
                f"{f', in a sample of {len(rows):,}' * (len(rows) < table.n_rows)}. "
                "Copies stay on one side of the split."
            )

    def fit(self, checkpoint: StrPath | None = None, client: Any = None) -> list[str]:
        """Fit the model to the training rows, and return remarks on its words.

        With a Dask client, its workers read the table's files.
        """
        model, table = self._model, self._table
        if table.is_streamed:
            held = HeldOut(self.held_out.frame.index, self._part.copies[self._is_held_out])
            texts = model._read_source(table_source(table, model._n_jobs(True), held, client))
        else:
            texts = TextParts.in_memory(self._part[np.flatnonzero(self._is_training)])
        self.n_training = texts.n_texts
        remarks = model._fit_table(table, texts, checkpoint)
        if n_aside := table.n_rows - len(self.held_out) - self.n_training:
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
        n_outputs = len(scores.get("classes") or scores.get("columns") or [None])
        if has_all and is_baseline_quick(self.training.is_labelled.sum(), n_outputs):
            counts = self._counts_of_every_word()
            training = counts[self._is_training], text_labels(self.training.labels)
            held_out = counts[self._is_held_out], text_labels(self.held_out.labels)
            task = TASKS[self._table.task]
            scores["plain_tfidf"] = linear_baseline(task, training, held_out, class_weight)
        return scores

    def _counts_of_every_word(self) -> sparse.csr_matrix:
        """Each row's counts of the words that the labelled training rows have."""
        tokens = self._part.tokens
        is_seen = tokens[self._is_training & self._part.is_labelled].frequencies().texts > 0
        is_counted = is_seen & (tokens.words.kinds() != Kind.PUNCTUATION)
        columns = np.where(is_counted, np.cumsum(is_counted) - 1, -1)
        return tokens.count(columns, max(int(is_counted.sum()), 1))
