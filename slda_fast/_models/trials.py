"""A corpus that is read and split once, and then fitted with any number of topics."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone

from slda_fast._estimators.base import TopicModel, read_labels, target_for
from slda_fast._evaluation.copies import Copies
from slda_fast._evaluation.tasks import TASKS, choose_holdout
from slda_fast._execution import Checkpoint, Shard
from slda_fast._execution.blockwise import computed
from slda_fast._execution.counts import canonical_counts
from slda_fast._interpret.topics import Topics
from slda_fast._models.text_model import TextModel
from slda_fast._models.texts import TextParts
from slda_fast._models.theme_model import ThemeModel
from slda_fast._models.training import tune_themes
from slda_fast._targets import Labels, Target
from slda_fast._themes.estimator import ThemesEstimator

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
        self.verbose, self.labels = estimator.verbose, read_labels(estimator, y, len(groups))
        self.estimator = estimator.set_params(random_state=seed, verbose=0)
        self._split(target_for(estimator, self.labels, np.ones(len(groups))), groups, share, seed)

    def fit(self, n_topics: int, is_used: Mask) -> tuple[Topics, sparse.csr_matrix]:
        model = clone(self.estimator).set_params(n_components=n_topics)
        model.fit(self.counts[is_used], self.labels[is_used])
        return Topics(model, None, self.whole_words), self.counts


class TextTrials(CountTrials):
    def __init__(self, model: TextModel, texts: Any, y: Any, share: float, seed: int) -> None:
        part = model._read(texts, y)
        self._start(model._new_estimator(part.labels), part.labels, part.copies.groups, share, seed)
        vectorizer = model._new_vectorizer(part.language, len(part))
        vectorizer.learn_tokens(part.tokens[self.training])
        self.counts, self.whole_words = (
            vectorizer.count_tokens(part.tokens),
            vectorizer.whole_words_,
        )


class ThemeTrials(Trials):
    """Only the themes are fitted: the wording does not depend on their number."""

    def __init__(self, model: ThemeModel, texts: Any, y: Any, share: float, seed: int) -> None:
        self.model, self.seed, self.verbose = model, seed, model.verbose
        self.part = model._read(texts, y)
        self.labels, self.target = (
            self.part.labels,
            model._new_target(TextParts.in_memory(self.part)),
        )
        self.vectorizer = model._new_vectorizer(self.part.language, len(self.part))
        self._split(self.target, self.part.copies.groups, share, seed)

    def fit(self, n_topics: int, is_used: Mask) -> tuple[Topics, sparse.csr_matrix]:
        corpus = self.model._prepare_trial(
            self.part, is_used, self.target, self.vectorizer, n_topics
        )
        counts, n_jobs = corpus.themes_among(is_used), self.model.n_jobs
        network = tune_themes(corpus, counts, Checkpoint(self.seed), n_jobs).network
        themes = corpus.start.finish(network, corpus.start_rows, drops_tone=False)
        return Topics(ThemesEstimator.of(themes, n_jobs)), corpus.theme_matrix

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
