"""Soft labels for unlabelled documents, from naive Bayes fitted by EM (Nigam et al. 2000).

Unlabelled documents that only shape the topics do not make the predictions better. These do.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from slda_fast._execution import Corpus, Shard, ShardState, Statistics, Team
from slda_fast._unfolded.documents import HeldBack, as_matrix, rescaled
from slda_fast._unfolded.groups import Groups
from slda_fast._unfolded.model import Floats
from slda_fast._unfolded.survey import Survey

_ITERATIONS = 15
_SMOOTHING = 0.1
_UNLABELLED_WEIGHT = 0.1


class _Teacher(NamedTuple):
    groups: Groups
    held_back: HeldBack
    log_counts: bool
    word_weights: Floats
    mean_weight: float
    log_probabilities: Floats | None  # words × groups


def pseudo_labels(
    corpus: Corpus, survey: Survey, groups: Groups, held_back: HeldBack, log_counts: bool
) -> Any:
    """A handle to each document's probabilities of the classes, or to its expected target."""
    idf = 1 + np.log((survey.documents + 1) / (survey.frequencies / survey.mean_weight + 1))
    teacher = _Teacher(
        groups, held_back, log_counts, idf.astype(np.float32), survey.mean_weight, None
    )
    for _ in range(_ITERATIONS):
        counts = corpus.total(_count_words, teacher)["counts"] + _SMOOTHING
        teacher = teacher._replace(log_probabilities=np.log(counts / counts.sum(axis=0)))
    return corpus.update(_label, teacher)[1]


def _posterior(counts: Any, teacher: _Teacher) -> NDArray[np.float32]:
    if teacher.log_probabilities is None:
        return np.zeros((counts.shape[0], len(teacher.groups.weights)), np.float32)
    scores = counts @ teacher.log_probabilities
    with np.errstate(divide="ignore"):
        scores += np.log(teacher.groups.weights)
    return softmax(scores, axis=1)


def _count_words(shard: Shard, _team: Team, _state: None, teacher: _Teacher) -> Statistics:
    counts = rescaled(as_matrix(shard), teacher.log_counts, teacher.word_weights)
    shares = _UNLABELLED_WEIGHT * _posterior(counts, teacher)
    labelled = np.flatnonzero(teacher.held_back.hide(shard).label_weights)
    shares[labelled] = 0
    shares[labelled, np.searchsorted(teacher.groups.edges, shard.targets[labelled])] = 1
    shares *= (shard.weights / teacher.mean_weight)[:, None]
    return {"counts": counts.T @ shares}


def _label(
    shard: Shard, _team: Team, _state: None, teacher: _Teacher
) -> tuple[Statistics, ShardState]:
    counts = rescaled(as_matrix(shard), teacher.log_counts, teacher.word_weights)
    labels = _posterior(counts, teacher)
    if teacher.groups.means is not None:
        labels = labels @ teacher.groups.means[:, None]
    return {}, {"pseudo_labels": np.ascontiguousarray(labels, np.float32)}
