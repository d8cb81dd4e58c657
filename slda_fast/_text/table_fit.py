"""Fit a model of text to a labelled table, and score it on the rows held out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from slda_fast._data.labelled import LabelledTable
from slda_fast._data.rows import Rows
from slda_fast._evaluation.baselines import MOST_BASELINE_ROWS, linear_baseline
from slda_fast._evaluation.metrics import Scores
from slda_fast._evaluation.scores import score_labelled
from slda_fast._evaluation.splits import choose_holdout
from slda_fast._evaluation.tasks import TASKS
from slda_fast._files import StrPath
from slda_fast._targets import LabelTally, text_labels
from slda_fast._text.stream import fit_stream, learn_vocabulary

if TYPE_CHECKING:
    from slda_fast._text.model import TextModel


class TableFit:
    """A table, split into rows to train on and rows to score on.

    `training` holds only the rows that are in memory; `n_training` counts them all.
    """

    def __init__(
        self,
        table: LabelledTable,
        holdout: float = 0,
        seed: int = 0,
        checkpoint: StrPath | None = None,
    ) -> None:
        self._table, self._task, self._checkpoint = table, TASKS[table.task], checkpoint
        rows = table.rows
        is_held_out = choose_holdout(
            self._task, rows.labels.to_numpy(), rows.is_labelled, holdout, seed
        )
        self.training, self.held_out = rows.subset(~is_held_out), rows.subset(is_held_out)
        self.n_training = table.n_rows - len(self.held_out)

    def fit(self, model: TextModel) -> None:
        """Fit on every row but the held-out ones."""
        if self._table.is_streamed:
            self._fit_streamed(model)
        else:
            model.fit(self.training.texts, self.training.labels, checkpoint=self._checkpoint)
        model.text_columns_ = self._table.text_columns
        model.label_column_ = self._table.label_column

    def score(self, model: TextModel) -> Scores:
        """The fitted model's scores on the held-out rows, with those of a linear model."""
        scores = score_labelled(model, self.held_out.texts, self.held_out.labels)
        scores["tfidf_score"] = None
        labelled = self.training.is_labelled
        # A baseline that saw only a sample of the rows would be no fair match.
        if labelled.sum() == self.n_training - self._table.n_unlabelled <= MOST_BASELINE_ROWS:
            scores["tfidf_score"] = linear_baseline(
                self._task,
                model._counts(self.training.texts)[labelled],
                self.training.labels[labelled],
                model._counts(self.held_out.texts),
                self.held_out.labels,
            )[self._task.headline]
        return scores

    def _training_chunks(self, description: str) -> Iterator[Rows]:
        for chunk in self._table.chunks(description):
            if rows := chunk.subset(~chunk.frame.index.isin(self.held_out.frame.index)):
                yield rows

    def _fit_streamed(self, model: TextModel) -> None:
        table = self._table
        sizes = table.label_sizes.sub(self.held_out.labels.value_counts(), fill_value=0)
        sizes = sizes.reindex(table.label_sizes.index)
        labels = text_labels(np.array([*sizes.index, np.nan], dtype=object))
        tally = LabelTally(labels, np.append(sizes, table.n_unlabelled).astype(float))
        texts = (rows.texts for rows in self._training_chunks("Finding words"))
        learn_vocabulary(model, texts, self.n_training, self._checkpoint)
        batches = ((rows.texts, rows.labels) for rows in self._training_chunks("Counting words"))
        fit_stream(model, batches, tally, self._checkpoint)
