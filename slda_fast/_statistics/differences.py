"""The difference that each 0/1 column makes to each outcome, with the rest held fixed."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from slda_fast._statistics import intervals
from slda_fast._statistics.intervals import Side
from slda_fast._statistics.regression import (
    Coefficients,
    Design,
    Hessian,
    fit_logistic,
    linear_hessian,
)
from slda_fast._statistics.rows import StudyRows, indicators, known_together

# Each side of a comparison needs this effective size, after the controls have taken their part.
MIN_ROWS = 4.5
MIN_CLUSTERS = 2.5
# With this many texts on each side, rarity does not explain why a theme has no difference.
PLENTY_OF_TEXTS = 10


class Differences(NamedTuple):
    """Themes × outcomes arrays, NaN where the rows cannot tell."""

    outcome_with: np.ndarray
    outcome_without: np.ndarray
    difference: np.ndarray
    error: np.ndarray  # the sandwich standard error
    low: np.ndarray
    high: np.ndarray
    p_value: np.ndarray
    freedom: np.ndarray
    block_errors: np.ndarray  # blocks × themes × outcomes: each block's part in the error


_N_MEASURES = len(Differences._fields) - 1


@dataclass(frozen=True)
class Study:
    """What each row mentions, its outcomes, and how it is to be compared."""

    mentioned: sparse.csr_matrix  # rows × themes, of 0 and 1
    outcomes: np.ndarray  # rows × labels, with NaN for a missing cell
    labels: list[Any]
    rates: bool
    rows: StudyRows
    is_seen: np.ndarray  # the model knows these rows' labels, so they count in no test

    @classmethod
    def of(
        cls,
        is_mentioned: np.ndarray,
        outcomes: np.ndarray,
        labels: list[Any],
        rates: bool,
        rows: StudyRows,
        is_seen: np.ndarray | None = None,
    ) -> "Study":
        mentioned = sparse.csr_matrix(is_mentioned, dtype=np.float64)
        is_seen = np.zeros(len(rows), bool) if is_seen is None else is_seen
        outcomes = np.where(is_seen[:, None], np.nan, outcomes) if is_seen.any() else outcomes
        return cls(mentioned, outcomes, labels, rates, rows, is_seen)

    def take(self, rows: np.ndarray) -> "Study":
        parts = {"mentioned": self.mentioned[rows], "outcomes": self.outcomes[rows]}
        return replace(self, rows=self.rows.take(rows), is_seen=self.is_seen[rows], **parts)

    def differences(self, blocks: sparse.csr_matrix | None = None) -> Differences:
        compared = self.mentioned, self.outcomes, self.rows
        return differences(*compared, rates=self.rates, blocks=blocks)


def inseparable_topics(study: Study, difference: np.ndarray) -> list[int]:
    """Return the themes that could be measured but for the other themes and the controls.

    `difference` is themes × labels.
    """
    n_mentions = study.mentioned.getnnz(axis=0)
    is_common = np.minimum(n_mentions, len(study.rows) - n_mentions) >= PLENTY_OF_TEXTS
    rows = StudyRows.of(len(study.rows), weights=study.rows.weights, clusters=study.rows.clusters)

    def is_measured_alone(topic: int) -> bool:
        alone = replace(study, mentioned=study.mentioned[:, [topic]], rows=rows)
        return not np.isnan(alone.differences().difference).all()

    unmeasured = np.flatnonzero(is_common & np.isnan(difference).all(axis=1)).tolist()
    return list(filter(is_measured_alone, unmeasured))


def differences(
    mentioned: sparse.csr_matrix,
    outcomes: np.ndarray,
    rows: StudyRows,
    *,
    rates: bool,
    blocks: sparse.csr_matrix | None = None,
) -> Differences:
    """Return each theme's adjusted difference in each outcome.

    `mentioned` is rows × themes of 0 and 1. `outcomes` is rows × outcomes, with NaN for a missing
    cell, and `rates` says that it holds only 0 and 1 besides. `blocks` is rows × sets of whole
    clusters, by which the results can be compared with those of other rows of the same clusters.
    """
    if rates and are_two_classes(outcomes):
        second = differences(mentioned, outcomes[:, 1:], rows, rates=True, blocks=blocks)
        return _with_complement(second)

    blocks = sparse.csr_matrix((len(rows), 0)) if blocks is None else blocks
    shape = mentioned.shape[1], outcomes.shape[1]
    result = np.full((_N_MEASURES, *shape), np.nan)
    block_errors = np.zeros((blocks.shape[1], *shape), np.float32)
    for known, columns in known_together(outcomes):
        comparison = _Comparison(mentioned[known], rows.take(known))
        by_block = (comparison.rows.by_cluster @ blocks[known]).sign().T
        for column in columns:
            outcome = outcomes[known, column].astype(np.float64)
            result[:, :, column], errors = comparison.measure(outcome, rates)
            if errors is not None:
                block_errors[:, :, column] = by_block @ errors * comparison.measurable
    return Differences._make([*result, block_errors])


def are_two_classes(outcomes: np.ndarray) -> bool:
    return np.array_equal(outcomes[:, :1], 1 - outcomes[:, 1:], equal_nan=True)


def _with_complement(second: Differences) -> Differences:
    """Return the results for two classes, from those of the second."""
    first = second._replace(
        outcome_with=1 - second.outcome_with,
        outcome_without=1 - second.outcome_without,
        difference=-second.difference,
        low=-second.high,
        high=-second.low,
        block_errors=-second.block_errors,
    )
    return Differences(*(np.concatenate(both, axis=-1) for both in zip(first, second, strict=True)))


class _Comparison:
    """The rows with each theme against those without, ready for any outcome."""

    def __init__(self, mentioned: sparse.csr_matrix, rows: StudyRows) -> None:
        self.mentioned, self.rows = mentioned, rows
        n_themes = mentioned.shape[1]
        self.design = Design(sparse.hstack([mentioned, rows.controls], "csr"), rows.levels)
        self.entries = self.design.columns[:, :n_themes].tocoo()
        self.hessian = linear_hessian(self.design, rows.weights)
        n_slopes, n_levels = self.design.columns.shape[1], len(self.hessian.level_totals)
        unit = Coefficients(np.eye(n_slopes, n_themes), np.zeros((n_levels, n_themes)))
        # A least-squares slope is Σ weight · influence · outcome over the rows.
        self.influence = self.design.predict(self.hessian.solve(unit))

        self.measurable, self.sides = self._effective_sizes()
        self.spare_rows = len(rows) - n_levels - len(np.unique(self.design.columns.indices))
        self.measurable &= self.spare_rows >= 2
        self.freedom = intervals.degrees_of_freedom(*self.sides, rows.n_clusters)
        self.freedom = np.minimum(self.freedom, max(self.spare_rows, 1))

        # The usual small-sample factor (HC1, or CR1 with clusters), less the levels' part of it,
        # which `_scores` applies row by row.
        n_rows, n_clusters = len(rows), rows.n_clusters
        self.correction = (n_rows - n_levels) / max(self.spare_rows, 1)
        self.correction *= n_clusters / max(n_clusters - 1, 1) * (n_rows - 1) / n_rows
        self.level_spans_clusters = ((rows.by_cluster @ indicators(rows.levels)).getnnz(0) > 1)[
            rows.levels
        ]

    def _effective_sizes(self) -> tuple[np.ndarray, tuple[Side, Side]]:
        """A slope is a weighted mean of the rows with the theme, less one of the rows without."""
        weights = self.rows.weights
        with_theme = self.influence * self.entries.toarray()
        # The first mean's weights sum to less than 1 if other columns can stand in for the theme.
        measurable = self.design.totals(weights) @ with_theme > 0.99
        squares, by_cluster = self.design.totals(weights**2), self._by_cluster(weights)
        sides = []
        for part in with_theme, self.influence - with_theme:
            n_rows = 1 / np.maximum(squares @ part**2, 1e-12)
            n_clusters = 1 / np.maximum(_column_squares(by_cluster @ part), 1e-12)
            measurable &= (n_rows >= MIN_ROWS) & (n_clusters >= MIN_CLUSTERS)
            sides.append(Side(n_rows, np.minimum(n_clusters, n_rows)))
        return measurable, (sides[0], sides[1])

    def _by_cluster(self, values: np.ndarray) -> sparse.csr_matrix:
        """Return clusters × patterns: a value of each row, summed."""
        order = self.rows.by_cluster
        parts = values[order.indices], self.design.pattern_of_row[order.indices], order.indptr
        return sparse.csr_matrix(parts, (order.shape[0], len(self.design.levels)))

    def measure(self, outcome: np.ndarray, rates: bool) -> tuple[np.ndarray, np.ndarray | None]:
        """Return the measures × themes, and each cluster's part in the errors if there are any."""
        weights = self.rows.weights
        size, total = self.mentioned.T @ weights, self.mentioned.T @ (weights * outcome)
        n_with = self.mentioned.getnnz(axis=0)
        result = np.full((_N_MEASURES, len(size)), np.nan)
        np.divide(total, size, out=result[0], where=n_with > 0)
        rest = weights @ outcome - total, weights.sum() - size
        np.divide(*rest, out=result[1], where=n_with < len(outcome))
        if rates:
            result[:2] = np.clip(result[:2], 0, 1)
        if not (self.measurable.any() and np.ptp(outcome)):
            return result, None
        errors, *estimate = self._logistic(outcome, size) if rates else self._linear(outcome)
        result[2:] = np.where(self.measurable, [*estimate, self.freedom], np.nan)
        return result, errors

    def _linear(self, outcome: np.ndarray) -> list[np.ndarray]:
        design, weights = self.design, self.rows.weights
        outcome = outcome - outcome.mean()
        fit = self.hessian.solve(design.project(design.totals(weights * outcome)))
        residuals = outcome - design.predict(fit)[design.pattern_of_row]
        difference = fit.slopes[: self.mentioned.shape[1]]
        scores = self._scores(self.influence, residuals, weights, self.hessian)
        variance = self.correction * _column_squares(scores)
        # An outcome that the columns explain exactly leaves only rounding, which is no evidence.
        spread = max(weights @ residuals**2 / self.spare_rows, 1e-10 * outcome.var())
        variance = np.maximum(variance, 1e-10 * outcome.var())
        pooled = spread * sum(1 / side.rows for side in self.sides)
        uncertainty = intervals.compare_means(difference, variance, pooled, self.freedom)
        return [scores, difference, np.sqrt(variance), *uncertainty]

    def _logistic(self, outcome: np.ndarray, size: np.ndarray) -> list[np.ndarray]:
        """Average, over the rows with a theme, the predicted rate less that without the theme."""
        design, weights = self.design, self.rows.weights
        slopes, log_odds, hessian = fit_logistic(design, weights, outcome)
        pattern, theme, n_themes = self.entries.row, self.entries.col, len(size)
        rate = expit(log_odds)
        on, off = rate[pattern], expit(log_odds[pattern] - slopes[theme])
        share = design.totals(weights)[pattern] / size[theme]
        rate_on = np.minimum(np.bincount(theme, share * on, n_themes), 1)
        rate_off = np.minimum(np.bincount(theme, share * off, n_themes), 1)
        difference = rate_on - rate_off

        def by_entry(values: np.ndarray) -> sparse.csr_matrix:
            return sparse.csr_matrix((values, (pattern, theme)), self.entries.shape)

        # The delta method. The theme's own slope does not enter the rate without it.
        gradient = design.project(by_entry(share * (on * (1 - on) - off * (1 - off))))
        own = np.arange(n_themes)
        gradient.slopes[own, own] = np.bincount(theme, share * on * (1 - on), n_themes)
        influence = design.predict(hessian.solve(gradient))
        fitted = rate[design.pattern_of_row]
        curvature = weights * fitted * (1 - fitted)
        scores = self._scores(influence, outcome - fitted, curvature, hessian)
        # The rows that the average runs over are a sample too.
        sampling = self._by_cluster(weights) @ by_entry(
            (on - off - difference[theme]) / size[theme]
        )
        sampling = sampling.tocoo()
        scores[sampling.row, sampling.col] += sampling.data
        variance = self.correction * _column_squares(scores)

        first, second = zip((rate_on, rate_off), self.sides, strict=True)
        uncertainty = intervals.compare_rates(first, second, variance, self.freedom)
        return [scores, difference, np.sqrt(variance), *uncertainty]

    def _scores(
        self, influence: np.ndarray, residuals: np.ndarray, curvature: np.ndarray, hessian: Hessian
    ) -> np.ndarray:
        """Return clusters × themes: each cluster's part in the error of each estimate."""
        # A level's intercept shrinks its rows' residuals, by half in variance if it has two rows.
        # That cancels in the sum over a cluster that holds the whole level.
        leverage = curvature / hessian.level_totals[self.rows.levels]
        shrinkage = np.maximum(1 - leverage * self.level_spans_clusters, 0.01)
        return self._by_cluster(self.rows.weights * residuals / np.sqrt(shrinkage)) @ influence


def _column_squares(values: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", values, values)
