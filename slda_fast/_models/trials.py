"""A corpus that is read and split once, and then fitted with any number of topics."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone

from slda_fast._estimators.base import TopicModel
from slda_fast._evaluation.copies import Copies
from slda_fast._evaluation.tasks import TASKS, choose_holdout
from slda_fast._execution import Shard
from slda_fast._execution.blockwise import computed
from slda_fast._execution.counts import canonical_counts
from slda_fast._interpret.topics import Topics
from slda_fast._models.text_model import TextModel
from slda_fast._models.theme_model import ThemeModel
from slda_fast._targets import Labels, Target
from slda_fast._text.copies import copies_of
from slda_fast._text.inputs import as_strings

Mask = NDArray[np.bool_]

_LEAST_HELD_OUT = 10


class Trials(ABC):
    labels: Labels
    verbose: int
    held_out: Mask
    training: Mask
    halves: tuple[Mask, Mask]  # of the training rows

    def _split(self, target: Target, groups: NDArray[np.intp], share: float, seed: int) -> None:
        """`groups` gives each document's first copy. Copies stay together."""
        task, labels = TASKS[target.task], self.labels
        self.held_out = choose_holdout(task, labels, groups, share, seed)
        if self.held_out.sum() < _LEAST_HELD_OUT:
            raise ValueError(
                f"Comparing numbers of topics takes at least {_LEAST_HELD_OUT} labelled rows to "
                f"hold out, and only {self.held_out.sum()} can be held out."
            )
        self.training = ~self.held_out
        # Unlabelled rows take turns, and labelled ones are divided class by class.
        is_first, rows = groups % 2 == 0, np.flatnonzero(self.training & labels.labelled)
        own_groups = np.unique(groups[rows], return_inverse=True)[1]
        is_first[rows] = choose_holdout(task, labels[rows], own_groups, 0.5, seed)
        self.halves = self.training & is_first, self.training & ~is_first

    @abstractmethod
    def fit(self, n_topics: int, is_used: Mask) -> tuple[Topics, sparse.csr_matrix]:
        """The topics of some rows, and every row's counts in their vocabulary."""

    def strengths(self, model: Any, counts: sparse.csr_matrix) -> np.ndarray:
        """Documents × topics, by which two fits' topics are matched."""
        return Topics(model).proportions(counts)


class CountTrials(Trials):
    """Every fit of an estimator has the same columns."""

    counts: sparse.csr_matrix
    whole_words: list[str] | None = None

    def __init__(self, estimator: Any, X: Any, y: Any, share: float, seed: int) -> None:
        self.counts = canonical_counts(computed(X))
        groups = Copies.of_counts(Shard.from_matrix(self.counts)).groups
        self._start(clone(estimator), y, groups, share, seed)

    def _start(self, estimator: Any, y: Any, groups: Any, share: float, seed: int) -> None:
        self.verbose, self.labels = estimator.verbose, estimator._read_labels(y, len(groups))
        self.estimator = estimator.set_params(random_state=seed, verbose=0)
        self._split(estimator._fit_target(self.labels, np.ones(len(groups))), groups, share, seed)

    def fit(self, n_topics: int, is_used: Mask) -> tuple[Topics, sparse.csr_matrix]:
        model = clone(self.estimator).set_params(n_components=n_topics)
        model.fit(self.counts[is_used], self.labels[is_used])
        return Topics(model, None, self.whole_words), self.counts


class TextTrials(CountTrials):
    def __init__(self, model: TextModel, texts: Any, y: Any, share: float, seed: int) -> None:
        strings = as_strings(texts)
        labels = model._training_labels(texts, strings, y, afresh=True, unnest=True)
        estimator = model._new_estimator(labels)
        vectorizer = model._new_vectorizer(strings, len(strings))
        tokens = vectorizer.tokenize(strings, estimator.n_jobs)
        self._start(estimator, labels, copies_of(tokens).groups, share, seed)
        vectorizer.learn_tokens(tokens[self.training])
        self.counts, self.whole_words = vectorizer.count_tokens(tokens), vectorizer.whole_words_


class ThemeTrials(Trials):
    """Only the themes are fitted: the wording does not depend on their number."""

    def __init__(self, model: ThemeModel, texts: Any, y: Any, share: float, seed: int) -> None:
        self.model, self.seed, self.verbose = model, seed, model.verbose
        self.strings = as_strings(texts)
        self.labels = model._training_labels(texts, self.strings, y, afresh=True)
        self.target, self.rows = model._encode(self.labels)
        self.vectorizer = model._new_vectorizer(self.strings, len(self.strings))
        self.tokens = self.vectorizer.tokenize(self.strings, model.n_jobs)
        self._split(self.target, copies_of(self.tokens).groups, share, seed)

    def fit(self, n_topics: int, is_used: Mask) -> tuple[Topics, sparse.csr_matrix]:
        tuner = self.model._trial_tuner(
            self.vectorizer, self.strings, self.tokens, n_topics, is_used
        )
        network = tuner.tune(self.target, self.rows, is_used, self.seed)
        themes = tuner.start.finish(network, self.rows[tuner.sample], drops_tone=False)
        return Topics(themes), tuner.counts

    def strengths(self, model: Any, counts: sparse.csr_matrix) -> np.ndarray:
        return model.mentions(counts)


def trials_for(model: Any, texts: Any, y: Any, share: float, seed: int) -> Trials:
    if isinstance(model, ThemeModel):
        return ThemeTrials(model, texts, y, share, seed)
    if isinstance(model, TextModel):
        return TextTrials(model, texts, y, share, seed)
    if isinstance(model, TopicModel):
        return CountTrials(model, texts, y, share, seed)
    raise ValueError(f"model must be one of slda_fast's, such as ThemeModel(), not {model!r}.")
