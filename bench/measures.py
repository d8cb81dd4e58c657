"""What the benchmarks measure: time, how readable topics are, how they pair, and calibration."""

from collections.abc import Callable
from time import process_time
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

TOP_WORDS = 10
CALIBRATION_BINS = 15


def timed(
    call: Callable[..., Any],
    *arguments: Any,
    clock: Callable[[], float] = process_time,
    **options: Any,
) -> tuple[float, Any]:
    """The call's seconds and its result. The default clock is the processor's, which other
    programs disturb less than they do the wall's."""
    began = clock()
    result = call(*arguments, **options)
    return clock() - began, result


def times_in_turn(
    *calls: Callable[[], Any], rounds: int, clock: Callable[[], float] = process_time
) -> np.ndarray:
    """Seconds, rounds × calls. They take turns, so the machine's drift hits all alike."""
    return np.array([[timed(call, clock=clock)[0] for call in calls] for _ in range(rounds)])


def npmi(components: np.ndarray, X: Any, n_words: int = TOP_WORDS) -> float:
    """Mean normalised pointwise mutual information of the pairs of each topic's likeliest words.

    Probabilities are shares of the documents of `X`, the training matrix. A pair that never
    occurs together scores −1, and one that is in every document scores 1.
    """
    present = sparse.csc_matrix(X > 0, dtype=np.float64)
    scores = []
    for columns in _likeliest(components, n_words):
        words = present[:, columns]
        together = (words.T @ words).toarray() / X.shape[0]
        first, second = np.triu_indices(len(columns), k=1)
        joint, alone = together[first, second], together.diagonal()
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = np.log(joint / (alone[first] * alone[second])) / -np.log(joint)
        scores.append(np.select([joint == 0, joint == 1], [-1, 1], ratio))
    return float(np.mean(scores))


def diversity(components: np.ndarray, n_words: int = TOP_WORDS) -> float:
    """The share of distinct words in the topics' lists of likeliest words."""
    columns = _likeliest(components, n_words)
    return len(np.unique(columns)) / columns.size


def paired(first: Any, second: Any) -> tuple[np.ndarray, np.ndarray]:
    """Pair two tables' columns one to one, for the largest total correlation.

    Returns each of the first's correlation and match, which are 0 and −1 if it is left over.
    """
    first, second = (np.asarray(side, float) for side in (first, second))
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    norms = np.outer(np.linalg.norm(first, axis=0), np.linalg.norm(second, axis=0))
    table = first.T @ second / norms.clip(1e-12)
    rows, columns = linear_sum_assignment(table, maximize=True)
    correlations, matches = np.zeros(len(table)), np.full(len(table), -1)
    correlations[rows], matches[rows] = table[rows, columns], columns
    return correlations, matches


def calibration_error(
    probabilities: np.ndarray, y: Any, classes: Any, n_bins: int = CALIBRATION_BINS
) -> float:
    """Expected calibration error: the gap between confidence and accuracy, averaged over rows.

    Rows are grouped by their top probability into equal bins, each closed on the right.
    `classes` names the columns of `probabilities`.
    """
    confidence = probabilities.max(axis=1)
    correct = np.asarray(classes)[probabilities.argmax(axis=1)] == np.asarray(y)
    bins = np.digitize(confidence, np.arange(1, n_bins) / n_bins, right=True)
    gaps = np.bincount(bins, weights=confidence - correct)
    return float(np.abs(gaps).sum() / len(confidence))


def _likeliest(components: np.ndarray, n_words: int) -> np.ndarray:
    return np.argsort(-np.asarray(components), axis=1, kind="stable")[:, :n_words]
