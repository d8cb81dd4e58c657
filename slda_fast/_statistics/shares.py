"""The share of texts that mention each theme."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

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
    weights = weights / weights.sum()
    share = np.minimum(mentioned.T @ weights, 1)
    summing = rows.by_cluster.copy()
    summing.data = weights[summing.indices]
    summing.eliminate_zeros()
    totals, sizes = summing @ mentioned, rows.by_cluster @ weights
    # Σ (total − share · size)² over the clusters, expanded so that the totals stay sparse.
    squares = np.bincount(totals.indices, totals.data**2, len(share))
    squares = squares - 2 * share * (totals.T @ sizes) + share**2 * (sizes @ sizes)
    n_clusters = np.count_nonzero(sizes)
    variance = np.maximum(squares, 0) * n_clusters / max(n_clusters - 1, 1)
    size = Side(1 / (weights @ (weights / rows.trials)), 1 / (sizes @ sizes))
    return Shares(share, variance, size)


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
    if not (is_compared := ~study.is_seen & among).all():
        study, inside = study.take(np.flatnonzero(is_compared)), inside[is_compared]
    if inside.all() or not inside.any():
        return Gap(*np.full((2, study.mentioned.shape[1]), np.nan))
    texts, clauses = (
        compare_shares(mentioned, rows, inside)
        for mentioned, rows in ((study.mentioned, study.rows), study.per_clause())
    )
    p_value = np.maximum(texts.p_value, clauses.p_value)
    return Gap(texts.size, np.maximum(p_value, texts.size * clauses.size < 0))


def compare_shares(mentioned: sparse.csr_matrix, rows: StudyRows, inside: np.ndarray) -> Gap:
    """Compare each theme's share in the rows of a mask with that in the others."""
    untested = Gap(*np.full((2, mentioned.shape[1]), np.nan))
    if inside.all() or not inside.any():
        return untested
    if rows.levels.any() or rows.controls.shape[1]:
        rows = replace(rows, weights=_overlap_weights(rows, inside))
        if min(rows.weights @ inside, rows.weights @ ~inside) < 1e-4:
            return untested  # the controls decide the side
    first, second = shares(mentioned, rows, inside), shares(mentioned, rows, ~inside)
    sides = first.size, second.size
    if any(side.rows < MIN_ROWS or side.clusters < MIN_CLUSTERS for side in sides):
        return untested

    # A cluster with rows on both sides makes their shares covary.
    spanning = rows.by_cluster[(rows.by_cluster @ inside > 0) & (rows.by_cluster @ ~inside > 0)]

    def errors(among: np.ndarray, share: np.ndarray) -> np.ndarray:
        summing = spanning @ sparse.diags(rows.weights * among / (rows.weights @ among))
        return (summing @ mentioned).toarray() - np.outer(summing.sum(axis=1), share)

    covariance = np.sum(errors(inside, first.share) * errors(~inside, second.share), axis=0)
    uncertainty = intervals.compare_rates(
        (first.share, first.size),
        (second.share, second.size),
        np.maximum(first.variance + second.variance - 2 * covariance, 0),
        intervals.degrees_of_freedom(*sides, rows.n_clusters),
    )
    return Gap(first.share - second.share, uncertainty.p_value)


def _overlap_weights(rows: StudyRows, inside: np.ndarray) -> np.ndarray:
    """Weight each row by its chance of being on the other side, which balances the controls.

    These are Li, Morgan and Zaslavsky's weights, with the chances fitted by least squares.
    """
    design = Design(rows.controls, rows.levels)
    right = design.project(design.totals(rows.weights * inside))
    chances = design.predict(linear_hessian(design, rows.weights).solve(right))
    others = np.abs(inside - np.clip(chances[design.pattern_of_row], 0, 1))
    return rows.weights * others * (others > 1e-6)


def adjusted_shares(mentioned: sparse.csr_matrix, rows: StudyRows, parts: np.ndarray) -> np.ndarray:
    """Return parts × themes: the shares if each part had the whole table's mix of the controls.

    The mentions are regressed on the parts and the controls, by least squares.
    """
    members = indicators(parts)
    design = Design(sparse.hstack([members, rows.controls], "csr"), rows.levels)
    weighted = sparse.diags(rows.weights) @ mentioned
    right = design.project(indicators(design.pattern_of_row).T @ weighted)
    slopes = linear_hessian(design, rows.weights).solve(right).slopes[: members.shape[1]]
    centred = slopes - (members.T @ rows.weights) @ slopes / len(rows)
    return np.clip(mentioned.T @ rows.weights / len(rows) + centred, 0, 1)
