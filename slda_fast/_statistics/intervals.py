"""Intervals and tests that hold for rare themes, and the false discovery rate."""

from typing import NamedTuple

import numpy as np
from scipy import special, stats

LEVEL = 0.05  # of the two-sided intervals, and of the false discovery rate
# A variance from few rows is raised toward the pooled one, which counts as this many rows.
POOLED_ROWS = 30


class Side(NamedTuple):
    """The effective size of one side of a comparison: (Σw)² / Σw² over rows, and over clusters."""

    rows: np.ndarray
    clusters: np.ndarray


class Uncertainty(NamedTuple):
    low: np.ndarray
    high: np.ndarray
    p_value: np.ndarray


def degrees_of_freedom(first: Side, second: Side, n_clusters: int) -> np.ndarray:
    """Welch and Satterthwaite's, for sides of equal variance."""
    sizes = np.maximum([first.clusters, second.clusters], 2)
    welch = np.sum(1 / sizes, axis=0) ** 2 / np.sum(1 / (sizes**2 * (sizes - 1)), axis=0)
    return np.minimum(welch, max(n_clusters - 1, 1))


def t_quantile(freedom: np.ndarray) -> np.ndarray:
    return special.stdtrit(freedom, 1 - LEVEL / 2)


def t_test(statistic: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    return 2 * special.stdtr(freedom, -np.abs(statistic))


def q_values(p_values: np.ndarray) -> np.ndarray:
    """Return Benjamini and Hochberg's adjusted p-values. A NaN is no test, and stays NaN."""
    result = np.full(p_values.shape, np.nan)
    tested = ~np.isnan(p_values)
    if tested.any():
        result[tested] = stats.false_discovery_control(p_values[tested])
    return result


def q_values_by_theme(p_values: np.ndarray) -> np.ndarray:
    """The same for themes × labels, but no less than the theme's own among the themes.

    Otherwise an idle theme would have a chance with each label. A theme's p-value is Simes's.
    """
    ranks, n_tested = np.arange(1, p_values.shape[1] + 1), np.isfinite(p_values).sum(axis=1)
    of_themes = np.fmin.reduce(np.sort(p_values, axis=1) / ranks, axis=1, initial=np.nan) * n_tested
    return np.maximum(q_values(p_values), q_values(np.minimum(of_themes, 1))[:, None])


def compare_means(
    difference: np.ndarray, variance: np.ndarray, pooled: np.ndarray, freedom: np.ndarray
) -> Uncertainty:
    """Return Student's interval and test, from the sandwich variance and the pooled one.

    Ten texts that all give five stars have no variance of their own, and would look certain.
    """
    variance = variance * (freedom + 1) / freedom
    variance += np.maximum(pooled - variance, 0) * POOLED_ROWS / (POOLED_ROWS + freedom)
    error = np.sqrt(variance)
    margin = t_quantile(freedom) * error
    statistic = np.divide(difference, error, out=np.zeros_like(error), where=error > 0)
    return Uncertainty(difference - margin, difference + margin, t_test(statistic, freedom))


def design_effect(variance: np.ndarray, *sides: tuple[np.ndarray, Side]) -> np.ndarray:
    """Return how many times the sandwich variance exceeds that of independent rows' rates.

    At a rate of 0 or 1 both vanish. One imagined event on each side then decides, and it is
    taken to fill its cluster.
    """
    binomial = sum(rate * (1 - rate) / side.rows + 1 / side.rows**2 for rate, side in sides)
    return (variance + sum(1 / (side.rows * side.clusters) for _, side in sides)) / binomial


def wilson(rate: np.ndarray, size: np.ndarray, quantile: np.ndarray) -> np.ndarray:
    """Return the two ends of Wilson's interval."""
    pull = quantile**2 / size
    radius = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    return np.clip((rate + pull / 2 + np.array([-radius, radius])) / (1 + pull), 0, 1)


def compare_rates(
    first: tuple[np.ndarray, Side],
    second: tuple[np.ndarray, Side],
    variance: np.ndarray,
    freedom: np.ndarray,
) -> Uncertainty:
    """Compare two rates as two binomial samples, whose sizes give their difference this variance.

    The interval is Newcombe's, which stays within −1 and 1. The test is the likelihood ratio: in a
    table of thousands of tests the far tail decides, and there a normal approximation takes two
    texts of a rare class for a finding.
    """
    (rate_1, side_1), (rate_0, side_0) = first, second
    # A binomial variance is known. Only the part that clusters add to it has to be estimated.
    estimated = 1 - np.minimum(side_1.clusters / side_1.rows, side_0.clusters / side_0.rows)
    freedom = freedom / np.maximum(estimated, 0.1)
    inflation = design_effect(variance * (freedom + 1) / freedom, first, second)
    size_1, size_0 = side_1.rows / inflation, side_0.rows / inflation

    quantile = t_quantile(freedom)
    low_1, high_1 = wilson(rate_1, size_1, quantile)
    low_0, high_0 = wilson(rate_0, size_0, quantile)
    difference = rate_1 - rate_0
    low = difference - np.hypot(rate_1 - low_1, high_0 - rate_0)
    high = difference + np.hypot(high_1 - rate_1, rate_0 - low_0)

    total = size_1 + size_0
    common = (size_1 * rate_1 + size_0 * rate_0) / total
    excess = difference * size_1 * size_0 / total
    # The smallest of the four cells counts as at least half a text.
    cells = size_1 * rate_1, size_1 * (1 - rate_1), size_0 * rate_0, size_0 * (1 - rate_0)
    shortfall = np.maximum(0.5 - np.minimum.reduce(np.broadcast_arrays(*cells)), 0)
    excess -= np.clip(excess, -shortfall, shortfall)
    deviance = _deviance(excess, size_1, common) + _deviance(-excess, size_0, common)
    p_value = t_test(np.sqrt(np.maximum(deviance, 0)), freedom)
    # The test must not find what the interval does not.
    return Uncertainty(low, high, np.maximum(p_value, 1.001 * LEVEL * ((low <= 0) & (high >= 0))))


def _deviance(excess: np.ndarray, size: np.ndarray, rate: np.ndarray) -> np.ndarray:
    """The binomial deviance of a sample with this many more events than the rate expects."""
    expected = size * np.clip(rate, 1e-12, 1 - 1e-12)
    events = np.clip(expected + excess, 0, size)
    return 2 * (
        special.rel_entr(events, expected) + special.rel_entr(size - events, size - expected)
    )
