"""The moments at which a mean shifts, by binary segmentation with a test for the whole search."""

from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from slda_fast._kernels.gram import cross_products
from slda_fast._statistics.rows import StudyRows, codes

N_BLOCKS = 100  # of about equal size, between which a shift is first looked for
LEAST_ROWS = 20  # on each side of a shift
MOST_SHIFTS = 6
# Many rows make any drift significant. Beside the clearest, a shift needs this many deviations.
LEAST_SIZE = 0.2
# A crash is the news, and not the recovery from it, unless that is this many times as clear.
BAD_NEWS = 2
AS_LIKELY = 10.6  # in twice the log likelihood, which bounds a 99% set for a shift's moment


class Shift(NamedTuple):
    """The moments from `start` until `at` have one mean, and the rest until `stop` another."""

    column: int
    start: int
    at: int
    stop: int
    before: float
    after: float
    clarity: float  # the difference, over its error for independent rows of unit variance


class Shifts(NamedTuple):
    steps: list[Shift]  # in order of time, each between its neighbours
    main: Shift  # which may span several, as a crash does that eases for a month


class _Series(NamedTuple):
    """The known values of one column."""

    values: np.ndarray
    moments: np.ndarray
    weights: np.ndarray
    clusters: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, moments: np.ndarray, rows: StudyRows) -> "_Series":
        is_known = ~np.isnan(values) & (moments >= 0)
        return cls(*(part[is_known] for part in (values, moments, rows.weights, rows.clusters)))

    def between(self, start: int, stop: int) -> "_Series":
        inside = (self.moments >= start) & (self.moments < stop)
        return _Series(*(part[inside] for part in self))

    @property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self.weights))


def find_shifts(
    columns: Iterable[np.ndarray],
    moments: np.ndarray,
    rows: StudyRows,
    level: float,
    good: Sequence[int] = (),
) -> Shifts | None:
    """Return the shifts of the column that shifts most clearly.

    `moments` number the rows' times in order, with -1 for none, and a missing value is NaN. If no
    column shifts, the chance of any result is at most `level`. `good` is 1 for each column that is
    better when higher, and -1 when lower.
    """
    best, n_columns = None, 0
    for n_columns, values in enumerate(columns, 1):
        own = _Series.of(values, moments, rows)
        log_p, found = _search(own)
        if best is None or log_p < best[0]:
            best = log_p, found, own, n_columns - 1
    if best is None or best[0] > np.log(level / n_columns):
        return None
    _, found, series, column = best

    cuts = sorted({0, *found, int(moments.max()) + 1})
    while len(cuts) - 2 < MOST_SHIFTS:
        log_p, found = min(_search(series.between(*ends)) for ends in pairwise(cuts))
        if log_p > np.log(level / (len(cuts) - 1)):
            break
        cuts = sorted({*cuts, *found})
    while True:
        for place in range(1, len(cuts) - 1):
            cuts[place] = _best_cut(series.between(cuts[place - 1], cuts[place + 1]), cuts[place])
        shifts = [_shift(column, series, *cuts[i : i + 3]) for i in range(len(cuts) - 2)]
        smallest = min(shifts, key=lambda shift: abs(shift.after - shift.before))
        is_large = abs(smallest.after - smallest.before) >= LEAST_SIZE * series.values.std()
        if is_large or len(shifts) == 1:
            break
        cuts.remove(smallest.at)

    def interest(shift: Shift) -> float:
        is_worse = len(good) and good[column] * (shift.after - shift.before) < 0
        return shift.clarity * (BAD_NEWS if is_worse else 1)

    spans = (_shift(column, series, *ends) for ends in combinations(cuts, 3))
    return Shifts(shifts, max(spans, key=interest))


def _shift(column: int, series: _Series, start: int, at: int, stop: int) -> Shift:
    before, after = series.between(start, at), series.between(at, stop)
    clarity = abs(after.mean - before.mean) / np.sqrt(1 / len(before[0]) + 1 / len(after[0]))
    return Shift(column, start, at, stop, before.mean, after.mean, float(clarity))


def _search(series: _Series) -> tuple[float, list[int]]:
    """Test every run of blocks against the rest. Return the log p-value and the clearest's ends.

    A run that starts with the first block is a step, and any other is a dip or a peak.
    """
    values, moments, weights, clusters = series
    if len(values) < 2 * LEAST_ROWS or not np.ptp(values):
        return 0.0, []
    sizes = np.bincount(moments)
    blocks = codes(((np.cumsum(sizes) - sizes) * N_BLOCKS // len(values))[moments])
    residuals = values - series.mean

    def running(terms: np.ndarray) -> np.ndarray:
        return np.append(0, np.cumsum(np.bincount(blocks, terms)))

    n_rows, weight, squared = running(weights > 0), running(weights), running(weights**2)
    first, end = np.triu_indices(blocks.max() + 1, 1)
    n_inside = n_rows[end] - n_rows[first]
    is_large = np.minimum(n_inside, len(values) - n_inside) >= LEAST_ROWS
    first, end = first[is_large], end[is_large]
    if not len(first):
        return 0.0, []

    # The score of a run is Σ (inside − share) · weight · residual.
    share = (weight[end] - weight[first]) / weight[-1]
    totals = running(weights * residuals)
    by_cluster = sparse.csr_matrix((weights * residuals, (clusters, blocks)))
    products = cross_products(by_cluster, np.ones(by_cluster.shape[0]), by_cluster)
    products = np.pad(products.cumsum(0).cumsum(1), (1, 0))
    sandwich = products[end, end] + products[first, first] - 2 * products[first, end]
    sandwich += share**2 * products[-1, -1] - 2 * share * (products[end, -1] - products[first, -1])
    pooled = (1 - 2 * share) * (squared[end] - squared[first]) + share**2 * squared[-1]
    pooled *= np.average(residuals**2, weights=weights)
    # For a rare event the sandwich is too small in a run with none, and the pooled one in a burst.
    z = np.abs(totals[end] - totals[first]) / np.sqrt(np.maximum(sandwich, pooled))

    # Neighbouring steps are correlated, which Hunter and Worsley's bound uses, here in the form
    # P(max |Z| > z) ≤ exp(−z²/2) · (1 + Σ arccos ρ / π). Dips and peaks get Bonferroni's.
    is_step = first == 0
    odds = share[is_step] / (1 - share[is_step])
    length = np.arccos(np.sqrt(odds[:-1] / odds[1:])).sum()
    of_steps = np.log1p(length / np.pi) - z**2 / 2
    log_p = np.where(is_step, of_steps, np.log(2 * len(z)) + special.log_ndtr(-z))
    best = np.argmin(log_p)
    ends = [int(moments[blocks == block].min()) for block in (first[best], end[best]) if block]
    return float(log_p[best] + np.log(2)), ends


def _best_cut(series: _Series, otherwise: int) -> int:
    gains = _gains(series, series.moments.max(initial=0) + 1)
    return int(gains.argmax()) if gains.any() else otherwise


def _gains(series: _Series, n_moments: int) -> np.ndarray:
    """Return twice the log likelihood ratio of a step at each moment, or 0 where none can be."""
    values, moments, weights, _ = series
    sizes, gains = np.bincount(moments, minlength=n_moments), np.zeros(n_moments)
    n_before = np.cumsum(sizes) - sizes
    allowed = (sizes > 0) & (np.minimum(n_before, len(values) - n_before) >= LEAST_ROWS)
    if len(candidates := np.flatnonzero(allowed)) and np.ptp(values):
        total = np.cumsum(np.bincount(moments, weights * (values - series.mean)))[candidates - 1]
        share = np.cumsum(np.bincount(moments, weights))[candidates - 1] / weights.sum()
        gains[candidates] = total**2 / (share * (1 - share) * (weights @ weights) * values.var())
    return gains


def sharpened(
    shift: Shift, outcome: np.ndarray, clue: np.ndarray, moments: np.ndarray, rows: StudyRows
) -> int:
    """Return the moment, among those that fit the outcome about as well, that also fits a clue.

    A noisy outcome can misplace a shift by weeks, which mixes the sides and shrinks every part.
    """
    of_outcome, of_clue = (
        _gains(_Series.of(values, moments, rows).between(shift.start, shift.stop), shift.stop)
        for values in (outcome, clue)
    )
    fits = (of_outcome > 0) & (of_outcome >= of_outcome[shift.at] - AS_LIKELY)
    return int(np.argmax((of_outcome + of_clue) * fits)) if fits.any() else shift.at
