"""Guesses at the missing labels, from naive Bayes fitted by EM (Nigam et al. 2000).

Where the labels follow the corpus's main themes, the guesses are worth many labels. Where they cut
across the themes, as sentiment does, EM drifts away from them. Cross-validation tells which.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax

from slda_fast._execution import Corpus, Shard, Statistics, Team
from slda_fast._targets import Groups

_ITERATIONS = 15
_ITERATIONS_IN_A_FOLD = 5
_FOLDS = 4
# If a larger share of the documents is labelled, a topic model learns more from those labels alone
# than from naive Bayes.
_FEW_LABELS = 0.2
_SMOOTHING = 0.1
_UNLABELLED_WEIGHT = 0.1


class PseudoLabeller(NamedTuple):
    """Naive Bayes over TF-IDF features, which guesses a document's group."""

    idf: NDArray[np.float32]
    log_probabilities: NDArray[np.float32]  # words × groups
    log_priors: NDArray[np.float32]
    used_unlabelled: bool = False

    def features(self, shard: Shard) -> sparse.csr_matrix:
        return shard.matrix(log_counts=True, word_weights=self.idf)

    def posterior(self, features: sparse.csr_matrix) -> NDArray[np.float32]:
        """Documents × groups."""
        return softmax(features @ self.log_probabilities + self.log_priors, axis=1)


class _Folds(NamedTuple):
    """The labels that naive Bayes may see, with one fold of them hidden for validation."""

    grouping: Groups
    hide: Callable[[Shard], Shard] | None
    hidden_fold: int | None = None

    def groups(self, shard: Shard) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Each document's group outside the hidden fold, and in it; −1 elsewhere."""
        shard = self.hide(shard) if self.hide else shard
        groups = self.grouping.of(shard.targets, shard.label_weights > 0)
        groups[~shard.labelled] = -1
        # Dealt in the groups' order, so that every fold has its share of each.
        folds = groups.argsort(kind="stable").argsort() % _FOLDS
        is_hidden = folds == self.hidden_fold
        return np.where(is_hidden, -1, groups), np.where(is_hidden, groups, -1)


def fit_pseudo_labeller(
    corpus: Corpus,
    groups: Groups,
    hide: Callable[[Shard], Shard] | None = None,
    unit_weight: float = 1,
) -> PseudoLabeller | None:
    """Fits naive Bayes to the groups, or returns None if no label, or every one, is missing.

    It learns from the unlabelled documents too if labels are few, and if that makes it right more
    often, by a standard error, in cross-validation. `hide` takes labels out of a shard, and
    `unit_weight` is the weight that counts as one document.
    """
    balance = corpus.total(_count_labels)
    if not (balance["unlabelled"] and balance["labelled"]):
        return None
    labels = _Folds(groups, hide)
    totals = corpus.total(_count_documents, labels)
    weight = balance["labelled"] + balance["unlabelled"]
    idf = 1 + np.log((weight / unit_weight + 1) / (totals["frequencies"] / unit_weight + 1))
    with np.errstate(divide="ignore"):
        log_priors = np.log(totals["groups"] / unit_weight).astype(np.float32)
    flat = np.zeros((corpus.n_words, len(log_priors)), np.float32)
    blank = PseudoLabeller(idf.astype(np.float32), flat, log_priors)

    def fitted(
        labeller: PseudoLabeller, labels: _Folds, share: float, n_iterations: int
    ) -> PseudoLabeller:
        for _ in range(n_iterations):
            counts = corpus.total(_count_words, labeller, labels, share, unit_weight)["counts"]
            counts = counts + _SMOOTHING
            labeller = labeller._replace(log_probabilities=np.log(counts / counts.sum(axis=0)))
        return labeller

    supervised = fitted(blank, labels, 0, 1)
    if balance["labelled"] > _FEW_LABELS * weight:
        return supervised
    won = lost = 0
    for fold in range(_FOLDS):
        some = labels._replace(hidden_fold=fold)
        alone = fitted(blank, some, 0, 1)
        helped = fitted(alone, some, _UNLABELLED_WEIGHT, _ITERATIONS_IN_A_FOLD)
        outcome = corpus.total(_compare, helped, alone, some)
        won, lost = won + outcome["won"], lost + outcome["lost"]
    if won - lost <= np.sqrt(won + lost):
        return supervised
    helped = fitted(supervised, labels, _UNLABELLED_WEIGHT, _ITERATIONS)
    return helped._replace(used_unlabelled=True)


def _count_labels(shard: Shard, _team: Team, _state: None) -> Statistics:
    is_labelled = shard.labelled
    return {"labelled": shard.weights @ is_labelled, "unlabelled": shard.weights @ ~is_labelled}


def _count_documents(shard: Shard, _team: Team, _state: None, labels: _Folds) -> Statistics:
    entry_weights = np.repeat(shard.weights, np.diff(shard.starts))
    groups, _ = labels.groups(shard)
    return {
        "frequencies": np.bincount(shard.words, entry_weights, shard.n_words),
        "groups": np.bincount(groups + 1, shard.weights, labels.grouping.n_groups + 1)[1:],
    }


def _count_words(
    shard: Shard,
    _team: Team,
    _state: None,
    labeller: PseudoLabeller,
    labels: _Folds,
    unlabelled_weight: float,
    unit_weight: float,
) -> Statistics:
    features, (groups, _) = labeller.features(shard), labels.groups(shard)
    shares = unlabelled_weight * labeller.posterior(features)
    shares[groups >= 0] = groups[groups >= 0, None] == np.arange(shares.shape[1])
    shares *= (shard.weights / unit_weight)[:, None]
    return {"counts": features.T @ shares}


def _compare(
    shard: Shard,
    _team: Team,
    _state: None,
    first: PseudoLabeller,
    second: PseudoLabeller,
    labels: _Folds,
) -> Statistics:
    """The hidden documents that only the first gets right, and that only the second does."""
    _, groups = labels.groups(shard)
    rows = (groups >= 0) & (shard.weights > 0)
    features = first.features(shard)[rows]
    ours, theirs = (t.posterior(features).argmax(axis=1) == groups[rows] for t in (first, second))
    return {"won": np.sum(ours > theirs), "lost": np.sum(ours < theirs)}
