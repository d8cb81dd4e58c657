"""Comparing numbers of topics, on a corpus that is read and split once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone

from slda_fast._estimators.base import TopicModel, read_labels, target_for
from slda_fast._estimators.parameters import COMMON_RULES, check_parameters, draw_seed
from slda_fast._evaluation.coherence import coherence, completion_perplexity
from slda_fast._evaluation.copies import Copies
from slda_fast._evaluation.tasks import TASKS, choose_holdout
from slda_fast._execution import Checkpoint, Shard
from slda_fast._execution.blockwise import computed
from slda_fast._execution.counts import canonical_counts
from slda_fast._execution.pairing import together
from slda_fast._interpret.diagnostics import matched_correlations, shown_columns
from slda_fast._interpret.topics import Topics
from slda_fast._interpret.words import word_probabilities
from slda_fast._limits import MAX_CANDIDATES, MAX_TOPICS
from slda_fast._models.prepared import PreparedCorpus
from slda_fast._models.text_model import TextModel
from slda_fast._models.texts import TextParts
from slda_fast._models.theme_model import ThemeModel
from slda_fast._models.training import tune_themes
from slda_fast._progress import progress_bar
from slda_fast._targets import Labels, Target
from slda_fast._themes.estimator import ThemesEstimator

if TYPE_CHECKING:
    import pandas as pd

CANDIDATES = (5, 10, 15, 20, 30, 40, 60)
# A number loses one point for each such shortfall from the best that any number reached.
_SHORTFALLS = {"score": 0.03, "perplexity": 0.03, "coherence": 0.1, "stability": 0.05}
# The fewest topics within this many points of the best are recommended.
_TIE = 0.25
_LEAST_HELD_OUT = 10

Mask = NDArray[np.bool_]
Model = ThemeModel | TextModel | TopicModel


def choose_n_components(
    model: Model,
    texts: Any,
    y: Any,
    candidates: Iterable[int] = CANDIDATES,
    *,
    holdout: float = 0.2,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Compare several numbers of topics on held-out rows, and recommend one.

    The texts are tokenised once. Each number takes three fits: to the training rows, and to each
    half of them. `slda_fast.plot.n_components` draws the result.

    Parameters
    ----------
    model : ThemeModel, TextModel or estimator
        It lends its other settings, and does not change.
    texts : iterable of str, DataFrame or matrix of counts
        Whatever `model.fit` takes.
    y : array-like
        The labels, as for `model.fit`.
    candidates : list of int, default=(5, 10, 15, 20, 30, 40, 60)
        The numbers to compare.
    holdout : float, default=0.2
        The share of the labelled rows on which they are compared.
    random_state : int, RandomState or None, default=0
        Chooses those rows, and seeds the fits.

    Returns
    -------
    DataFrame
        A row for each number, in rising order.

        - `n_components`.
        - `score`: the accuracy, or R², of the topics alone.
        - `perplexity`: of half of each text's words, given the other half. Lower is better.
        - `coherence`: the topics' mean NPMI, over all the texts.
        - `stability`: the mean correlation between the matched topics of the two halves.
        - `shortfall`: how far it is from the best on those four, in points. Lower is better.
        - `recommended`: true in one row.

    Examples
    --------
    >>> from itertools import combinations
    >>> from slda_fast import ThemeModel, choose_n_components
    >>> subjects = "bag lost belt tag claim", "late delay gate hour wait", "crew kind smile hug fun"
    >>> texts = [" ".join(words) for s in subjects for words in combinations(s.split(), 2)] * 5
    >>> y = ["good" if text.split()[0] in subjects[2] else "bad" for text in texts]
    >>> table = choose_n_components(ThemeModel(), texts, y, [2, 3])
    >>> table.n_components[table.recommended].item()
    3
    """
    import pandas as pd

    texts, y = together(texts, y)
    numbers = _checked_candidates(candidates)
    if not (isinstance(holdout, float) and 0 < holdout < 1):
        raise ValueError(f"holdout must be a share between 0 and 1, not {holdout!r}.")
    check_parameters({"random_state": random_state}, COMMON_RULES)
    seed = int(random_state) if isinstance(random_state, Integral) else draw_seed(random_state)
    trials, measured = trials_for(model, texts, y, holdout, seed), []
    with progress_bar("Comparing", len(numbers), trials.verbose) as bar:
        for number in numbers:
            measured.append(_measure(trials, number))
            bar.update()
    table = pd.DataFrame(measured)
    gains = table[list(_SHORTFALLS)].assign(perplexity=-np.log(table["perplexity"]))
    shortfall = ((gains.max() - gains) / pd.Series(_SHORTFALLS)).sum(axis=1)
    chosen = (shortfall <= shortfall.min() + _TIE).idxmax()
    return table.assign(shortfall=shortfall, recommended=table.index == chosen)


def _checked_candidates(candidates: Any) -> list[int]:
    numbers = list(candidates) if isinstance(candidates, Iterable) else []
    if not (
        numbers and all(isinstance(n, Integral) and 1 <= int(n) <= MAX_TOPICS for n in numbers)
    ):
        raise ValueError(
            f"The candidates must be a list of whole numbers from 1 to {MAX_TOPICS:,}, such as "
            f"[10, 20, 40], not {candidates!r}."
        )
    if len(set(numbers)) > MAX_CANDIDATES:
        raise ValueError(
            f"{len(set(numbers)):,} candidates are past the limit of {MAX_CANDIDATES}."
        )
    return sorted(set(map(int, numbers)))


def _measure(trials: Trials, n_topics: int) -> dict[str, Any]:
    held, (topics, counts) = trials.held_out, trials.fit(n_topics, trials.training)
    model, frequencies = topics.model, counts[trials.training].getnnz(axis=0)
    scores = model.infer(counts[held]).scores
    coherences = coherence(counts, shown_columns(topics))
    first, second = (trials.held_out_strengths(n_topics, half) for half in trials.halves)
    return {
        "n_components": n_topics,
        "score": model.target_.score(trials.labels[held], scores),
        "perplexity": completion_perplexity(
            counts[held], topics.proportions, word_probabilities(model.components_), frequencies
        ),
        "coherence": np.nan if np.isnan(coherences).all() else np.nanmean(coherences),
        "stability": matched_correlations(first, second).mean(),
    }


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

    def held_out_strengths(self, n_topics: int, is_used: Mask) -> np.ndarray:
        """Documents × topics, by which two fits' topics are matched."""
        topics, counts = self.fit(n_topics, is_used)
        return topics.proportions(counts[self.held_out])


class CountTrials(Trials):
    """Every fit of an estimator has the same columns."""

    counts: sparse.csr_matrix
    whole_words: list[str] | None = None

    def __init__(self, estimator: TopicModel, X: Any, y: Any, share: float, seed: int) -> None:
        self.counts = canonical_counts(computed(X))
        groups = Copies.of_counts(Shard.from_matrix(self.counts)).groups
        self._start(clone(estimator), y, groups, share, seed)

    def _start(self, estimator: TopicModel, y: Any, groups: Any, share: float, seed: int) -> None:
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
        vectorizer = model._new_vectorizer(part.languages, len(part))
        vectorizer.learn_tokens(part.tokens[self.training])
        self.counts = vectorizer.count_tokens(part.tokens)
        self.whole_words = vectorizer.whole_words_


class ThemeTrials(Trials):
    """Only the themes are fitted: the wording does not depend on their number."""

    def __init__(self, model: ThemeModel, texts: Any, y: Any, share: float, seed: int) -> None:
        self.model, self.seed, self.verbose = model, seed, model.verbose
        self.part = model._read(texts, y)
        self.labels = self.part.labels
        self.target = model._new_target(TextParts.in_memory(self.part))
        self.vectorizer = model._new_vectorizer(self.part.languages, len(self.part))
        self._split(self.target, self.part.copies.groups, share, seed)

    def fit(self, n_topics: int, is_used: Mask) -> tuple[Topics, sparse.csr_matrix]:
        corpus = self._prepared(n_topics, is_used)
        counts, n_jobs = corpus.themes_among(is_used), self.model.n_jobs
        network = tune_themes(corpus, counts, Checkpoint(self.seed), n_jobs).network
        themes = corpus.start.finish(network)
        return Topics(ThemesEstimator.of(themes, n_jobs)), corpus.theme_matrix

    def held_out_strengths(self, n_topics: int, is_used: Mask) -> np.ndarray:
        return self._prepared(n_topics, is_used).start.strengths(self.part.tokens[self.held_out])

    def _prepared(self, n_topics: int, is_used: Mask) -> PreparedCorpus:
        return self.model._prepare_trial(self.part, is_used, self.target, self.vectorizer, n_topics)


def trials_for(model: Model, texts: Any, y: Any, share: float, seed: int) -> Trials:
    if isinstance(model, ThemeModel):
        return ThemeTrials(model, texts, y, share, seed)
    if isinstance(model, TextModel):
        return TextTrials(model, texts, y, share, seed)
    if isinstance(model, TopicModel):
        return CountTrials(model, texts, y, share, seed)
    raise ValueError(f"model must be one of slda_fast's, such as ThemeModel(), not {model!r}.")
