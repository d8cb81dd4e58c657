"""The share of texts that mention each theme."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from slda_fast._kernels.gram import cluster_moments
from slda_fast._statistics import intervals
from slda_fast._statistics.differences import MIN_CLUSTERS, MIN_ROWS, Study
from slda_fast._statistics.intervals import Side
from slda_fast._statistics.regression import Design, linear_hessian
from slda_fast._statistics.rows import StudyRows, indicators


class Shares(NamedTuple):
    """Each theme's weighted share of some rows, and its sandwich variance."""

    share: np.ndarray
    variance: np.ndarray
    size: Side

    def interval(self) -> np.ndarray:
        """Return the ends of Wilson's interval at the effective size (Korn and Graubard's idea)."""
        size = self.size.rows / intervals.design_effect(self.variance, (self.share, self.size))
        quantile = intervals.t_quantile(np.maximum(self.size.clusters - 1, 1))
        return intervals.wilson(self.share, size, quantile)


def shares(
    mentioned: sparse.csr_matrix, rows: StudyRows, among: np.ndarray | None = None
) -> Shares:
    """Return the shares among the rows of a mask, or among all."""
    weights = rows.weights if among is None else rows.weights * among
    return _two_shares(mentioned, rows, weights, weights)[0]


def _two_shares(
    mentioned: sparse.csr_matrix, rows: StudyRows, first: np.ndarray, second: np.ndarray
) -> tuple[Shares, Shares, np.ndarray]:
    """Return the shares under two weightings, and their covariance through common clusters."""
    weights = first / first.sum(), second / second.sum()
    sizes = [np.bincount(rows.clusters, own) for own in weights]
    moments = cluster_moments(mentioned, rows.by_cluster, *weights)
    share, of_totals, with_sizes = np.minimum(moments[:2], 1), moments[2:5], moments[5:]

    def products(i: int, j: int) -> np.ndarray:
        """Σ (totalᵢ − shareᵢ · sizeᵢ)(totalⱼ − shareⱼ · sizeⱼ) over the clusters."""
        mixed = share[j] * with_sizes[2 * i + j] + share[i] * with_sizes[2 * j + i]
        return of_totals[i + j] - mixed + share[i] * share[j] * (sizes[i] @ sizes[j])

    def side(i: int) -> Shares:
        n_clusters = np.count_nonzero(sizes[i] > 0)
        variance = np.maximum(products(i, i), 0) * n_clusters / max(n_clusters - 1, 1)
        size = Side(1 / (weights[i] @ (weights[i] / rows.trials)), 1 / (sizes[i] @ sizes[i]))
        return Shares(share[i], variance, size)

    return side(0), side(1), products(0, 1)


class Gap(NamedTuple):
    """Each theme's share in some rows less that in others, and the test of no gap."""

    size: np.ndarray
    p_value: np.ndarray


def compare_parts(study: Study, inside: np.ndarray, among: np.ndarray | bool = True) -> Gap:
    """Compare the rows of a mask with the others `among` some, allowing for controls and length.

    A gap in the share of texts counts only if mentions per clause have it too.
    Longer texts mention more of everything, and more on one subject lowers every other's rate per
    clause. Neither moves both measures, so the larger p-value is a test of both (Berger's
    intersection-union test).
    """
    among = ~study.is_seen & among
    texts, clauses = (
        _compare_shares(mentioned, rows, study.controls, inside & among, ~inside & among)
        for mentioned, rows in ((study.mentioned, study.rows), study.per_clause)
    )
    p_value = np.maximum(texts.p_value, clauses.p_value)
    return Gap(texts.size, np.maximum(p_value, texts.size * clauses.size < 0))


def _compare_shares(
    mentioned: sparse.csr_matrix,
    rows: StudyRows,
    controls: Design | None,
    inside: np.ndarray,
    outside: np.ndarray,
) -> Gap:
    """Compare each theme's share in the rows of one mask with that in those of another."""
    untested = Gap(*np.full((2, mentioned.shape[1]), np.nan))
    if not (inside.any() and outside.any()):
        return untested
    weights = rows.weights * (among := inside | outside)
    if controls is not None:
        weights = _overlap_weights(controls, weights, inside)
        if min(weights @ inside, weights @ outside) < 1e-4:
            return untested  # the controls decide the side
    first, second, covariance = _two_shares(mentioned, rows, weights * inside, weights * outside)
    sides = first.size, second.size
    if any(side.rows < MIN_ROWS or side.clusters < MIN_CLUSTERS for side in sides):
        return untested
    n_clusters = int(np.count_nonzero(np.bincount(rows.clusters[among])))
    uncertainty = intervals.compare_rates(
        (first.share, first.size),
        (second.share, second.size),
        np.maximum(first.variance + second.variance - 2 * covariance, 0),
        intervals.degrees_of_freedom(*sides, n_clusters),
    )
    return Gap(first.share - second.share, uncertainty.p_value)


def _overlap_weights(design: Design, weights: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Weight each row by its chance of being on the other side, which balances the controls.

    These are Li, Morgan and Zaslavsky's weights, with the chances fitted by least squares.
    """
    right = design.project(design.totals(weights * inside))
    chances = design.predict(linear_hessian(design, weights).solve(right))
    others = np.abs(inside - np.clip(chances, 0, 1)[design.pattern_of_row])
    return weights * others * (others > 1e-6)


def adjusted_shares(mentioned: sparse.csr_matrix, rows: StudyRows, parts: np.ndarray) -> np.ndarray:
    """Return parts × themes: the shares if each part had the whole table's mix of the controls.

    The mentions are regressed on the parts and the controls, by least squares.
    """
    members = indicators(parts)
    design = Design(sparse.hstack([members, rows.controls], "csr"), rows.levels)
    weighted = mentioned.data * rows.weights.repeat(np.diff(mentioned.indptr))
    right = design.project_entries(mentioned, weighted)
    slopes = linear_hessian(design, rows.weights).solve(right).slopes[: members.shape[1]]
    centred = slopes - (members.T @ rows.weights) @ slopes / len(rows)
    return np.clip(mentioned.T @ rows.weights / len(rows) + centred, 0, 1)
