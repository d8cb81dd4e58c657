"""The effect of a topic's share on the label, for the models that have no mentions."""

from typing import NamedTuple

import numpy as np
from scipy import sparse, stats

from slda_fast._statistics.intervals import LEVEL

QUANTILE = 1 - LEVEL / 2
# Proportions come from float32 kernels, so smaller differences between topics are rounding.
RANK_TOLERANCE = 1e-5
# Past this variance inflation factor, the other topics all but fix a topic's share, and a rise of
# one standard deviation in it alone lies far outside the documents.
MAX_INFLATION = 25
RARE_CLASS = 0.1  # a rate so near zero that a linear fit can cross it


class Effects(NamedTuple):
    """Topics × targets arrays, NaN where the rows cannot tell."""

    effect: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p_value: np.ndarray


def topic_effects(proportions: np.ndarray, targets: np.ndarray, *, indicators: bool) -> Effects:
    """Return the change in each target when a topic's share rises by one standard deviation.

    With least-squares coefficients a and mean proportions m, it is σ_k (a_k − m·a) / (1 − m_k).
    `indicators` says that the columns of `targets` hold rates: 0 or 1, or a cluster's mean.
    """
    n_rows, n_topics = proportions.shape
    mean = proportions.mean(axis=0)
    step = proportions.std(axis=0) / np.maximum(1 - mean, RANK_TOLERANCE)
    contrasts = step[:, None] * (np.eye(n_topics) - mean)

    # Unit columns keep a rare topic from being mistaken for a dependent one.
    norms = np.linalg.norm(proportions, axis=0)
    norms[norms == 0] = 1
    contrasts /= norms
    left, singular, right = np.linalg.svd(proportions / norms, full_matrices=False)
    kept = singular > RANK_TOLERANCE * singular[0]
    left, singular, right = left[:, kept], singular[kept], right[kept]
    spare_rows = n_rows - len(singular)
    if spare_rows < 2:
        return Effects(*np.full((4, n_topics, targets.shape[1]), np.nan))

    centred = targets - targets.mean(axis=0)
    weights = (contrasts @ right.T / singular) @ left.T
    effect = weights @ centred
    residuals = centred - left @ (left.T @ centred)
    leverage = np.sum(left**2, axis=1, keepdims=True)
    # The HC2 sandwich: a fit shrinks each row's residual variance by 1 − leverage.
    squares = weights**2
    variance = squares @ (residuals**2 / np.maximum(1 - leverage, RANK_TOLERANCE))
    effective_rows = _ratio(squares.sum(axis=1) ** 2, np.sum(squares**2, axis=1))
    effective_rows = np.maximum(effective_rows, 1)[:, None]

    if indicators:
        ends = _score_interval(weights, targets, residuals, effect, variance, effective_rows)
        below, above, p_value = ends
    else:
        freedom = np.minimum(effective_rows, spare_rows)
        above = stats.t.ppf(QUANTILE, freedom) * np.sqrt(variance)
        error = np.sqrt(np.maximum(variance, _pooled(squares, residuals)))
        below, p_value = -above, 2 * stats.t.sf(np.abs(effect) / error, freedom)
    effects = np.array([effect, effect + below, effect + above, p_value])

    # Topics that always occur together cannot be told apart.
    unseen = np.linalg.norm(contrasts - contrasts @ right.T @ right, axis=1)
    effects[:, unseen > 0.01 * np.linalg.norm(contrasts, axis=1)] = np.nan
    effects[:, n_rows * squares.sum(axis=1) > MAX_INFLATION] = np.nan
    if indicators:
        effects = np.where(np.abs(effect) > 1, np.nan, np.clip(effects, -1, 1))
        _allow_for_absence(Effects(*effects), strong_rows(proportions), targets)
    return Effects(*effects)


def _allow_for_absence(effects: Effects, strong: np.ndarray, indicators: np.ndarray) -> None:
    """Extend an interval to zero if the class never occurs where the topic is strong.

    The topic then does not raise the class, whatever the linear fit says. It lowers a rare
    class only if chance would leave no such gap in a table of this size.
    """
    absent = strong.T @ indicators == 0
    log_chance = -np.outer(strong.sum(axis=0), indicators.mean(axis=0))
    by_chance = log_chance > np.log(2 * (1 - QUANTILE) / absent.size)
    by_chance &= indicators.mean(axis=0) < RARE_CLASS
    np.minimum(effects.low, 0, out=effects.low, where=absent)
    np.maximum(effects.high, 0, out=effects.high, where=absent & by_chance)
    effects.p_value[(effects.low == 0) | (effects.high == 0)] = 1


def _score_interval(
    weights: np.ndarray,
    indicators: np.ndarray,
    residuals: np.ndarray,
    effect: np.ndarray,
    variance: np.ndarray,
    effective_rows: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the ends of Wilson's interval, relative to the effect, and the p-value.

    A rate's variance p (1 − p) moves with the rate. A symmetric interval ignores that, and so
    finds an effect whenever a rare class happens to be absent from a rare topic. The ends are the
    d that solve d² = z² (variance + slope · d − d² / effective_rows). The slope is taken from the
    fitted rates and from the residuals, and each end is the farther of the two, since the rates
    are only a linear fit. The test takes its variance from the same equation, at d = −effect.
    """
    z_squared = stats.norm.ppf(QUANTILE) ** 2
    squares = weights**2
    cubes = squares * weights
    rates = np.clip(indicators - residuals, 0, 1)
    slopes = np.array(
        [
            _ratio(cubes @ (1 - 2 * rates), squares.sum(axis=1, keepdims=True)),
            _ratio(cubes @ (residuals**2 * residuals), squares @ residuals**2),
        ]
    )
    curvature = 1 + z_squared / effective_rows
    shift = z_squared * slopes / 2
    radius = np.sqrt(z_squared * variance * curvature + shift**2)
    at_zero = np.max(variance - slopes * effect, axis=0) - effect**2 / effective_rows
    step = np.max(slopes * np.sign(effect), axis=0)
    p_value = _poisson_tail(np.abs(effect), np.maximum(at_zero, _pooled(squares, residuals)), step)
    below, above = (shift - radius).min(axis=0), (shift + radius).max(axis=0)
    return below / curvature, above / curvature, p_value


def _pooled(squared_weights: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Return the effects' variances if all rows were alike, which are the least that a test takes.

    A rare topic's texts can all give five stars by chance, and would then look certain.
    """
    return np.outer(squared_weights.sum(axis=1), np.mean(residuals**2, axis=0)) + 1e-30


def _poisson_tail(size: np.ndarray, variance: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Return the two-sided p-value of a sum of events that each add `step`.

    In a table of thousands of tests the far tail decides, and there a normal approximation takes
    two texts of a rare class for a finding. So this is the likelihood ratio, less half an event.
    """
    step = np.maximum(step, 1e-4 * np.sqrt(variance))  # with no skew it is the normal's
    expected, excess = variance / step**2, np.maximum(size / step - 0.5, 0)
    return stats.chi2.sf(2 * ((expected + excess) * np.log1p(excess / expected) - excess), 1)


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return np.divide(numerator, denominator, out=np.zeros_like(numerator), where=denominator > 0)


def cluster_means(values: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Return a row for each cluster, so that the copies of a document count once."""
    _, codes, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    return sparse.csr_matrix((1 / sizes[codes], (codes, np.arange(len(codes))))) @ values


def strong_rows(proportions: np.ndarray) -> np.ndarray:
    """Mark the rows where a topic's share is at least one standard deviation above its mean."""
    threshold = proportions.mean(axis=0) + proportions.std(axis=0)
    return proportions >= np.minimum(threshold, proportions.max(axis=0))
