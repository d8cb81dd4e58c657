"""Chooses the score above which each label of a set is predicted.

Most labels have only a few held-back documents, too few for a threshold of their own. So the cuts
lie on one line in the labels' log odds, cut = level + slope × (log odds − that of a typical
label), and only the level and the slope are chosen.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

Array = NDArray[np.float64]

_LEVELS = np.linspace(-3, 1.5, 19)
_SLOPES = np.linspace(0, 0.8, 9)
# Each label's F1 is worked out at these cuts, and is interpolated between them.
_CUTS = np.linspace(-10, 6, 65)
# A document counts as partly predicted within about this distance of the cut, so that one
# document near it does not decide the choice.
_SOFTNESS = 0.3
# Below this score a label is never predicted, which spares most of the work.
_LEAST_SCORE = _CUTS[0] - 2
# Among choices of about the same F1, this prefers the one nearest a probability of a half.
_PULL_TO_A_HALF = 2e-3


def best_cuts(scores: Array, present: NDArray[np.bool_], weights: Array, rates: Array) -> Array:
    """The cuts, in log odds, with the best sum of micro-F1 and macro-F1.

    The first three are documents × labels, and a weight of 0 marks a missing cell. `rates` are
    the labels' shares of the training documents.
    """
    positives = (weights * present).sum(axis=0)
    if not positives.any():
        return np.zeros(len(rates))
    hits = _weight_above_cuts(scores, weights * present)
    predicted = _weight_above_cuts(scores, weights)
    log_odds = logit(rates)
    spread = log_odds - np.average(log_odds, weights=rates)

    def merit(cuts: Array) -> float:
        right, total = 2 * _at(hits, cuts), _at(predicted, cuts) + positives
        seen = positives > 0
        f1 = right.sum() / total.sum() + np.mean(right[seen] / total[seen])
        return f1 - _PULL_TO_A_HALF * np.mean(cuts**2)

    lines = (level + slope * spread for level in _LEVELS for slope in _SLOPES)
    return max((cuts.clip(_CUTS[0], _CUTS[-1]) for cuts in lines), key=merit)


def _weight_above_cuts(scores: Array, weights: Array) -> Array:
    """Labels × cuts, from a histogram of each label's scores."""
    step = _SOFTNESS / 3
    centres = np.arange(_LEAST_SCORE, _CUTS[-1] + 2, step)
    bins = np.rint((scores - _LEAST_SCORE) / step).clip(0, len(centres) - 1).astype(np.intp)
    bins += np.arange(scores.shape[1]) * len(centres)
    histogram = np.bincount(bins.ravel(), weights.ravel(), scores.shape[1] * len(centres))
    return histogram.reshape(-1, len(centres)) @ expit((centres[:, None] - _CUTS) / _SOFTNESS)


def _at(by_cut: Array, cuts: Array) -> Array:
    place = (cuts - _CUTS[0]) / (_CUTS[1] - _CUTS[0])
    below, labels = place.astype(np.intp).clip(max=len(_CUTS) - 2), np.arange(len(cuts))
    lower, upper = by_cut[labels, below], by_cut[labels, below + 1]
    return lower + (place - below) * (upper - lower)
