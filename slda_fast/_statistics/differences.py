"""The difference that a mention of each term makes to each outcome, with the rest held fixed."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from slda_fast._statistics import intervals
from slda_fast._statistics.coding import Coding, Columns
from slda_fast._statistics.intervals import Side
from slda_fast._statistics.regression import (
    LINEAR_PENALTY,
    Coefficients,
    Design,
    Hessian,
    Sums,
    fit_logistic,
    linear_hessian,
)
from slda_fast._statistics.rows import StudyRows, indicators, known_together

# Each side of a comparison needs this effective size, after the controls have taken their part.
MIN_ROWS = 4.5
MIN_CLUSTERS = 2.5
# With this many texts on each side, rarity does not explain why a theme has no difference.
PLENTY_OF_TEXTS = 10
# A share of the rows. Where the mentions all but decide the lengths, length is taken to do nothing.
LENGTH_RIDGE = 0.01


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

    coding: Coding
    outcomes: np.ndarray  # rows × labels, with NaN for a missing cell
    labels: list[Any]
    rates: bool
    rows: StudyRows
    is_seen: np.ndarray  # the model knows these rows' labels, so they count in no test

    @classmethod
    def of(
        cls,
        coding: Coding | np.ndarray,
        outcomes: np.ndarray,
        labels: list[Any],
        rates: bool,
        rows: StudyRows,
        is_seen: np.ndarray | None = None,
    ) -> "Study":
        is_seen = np.zeros(len(rows), bool) if is_seen is None else is_seen
        outcomes = np.where(is_seen[:, None], np.nan, outcomes) if is_seen.any() else outcomes
        return cls(_as_coding(coding), outcomes, labels, rates, rows, is_seen)

    @property
    def mentioned(self) -> sparse.csr_matrix:
        """Rows × themes, of 0 and 1."""
        return self.coding.mentioned

    def per_clause(self) -> tuple[sparse.csr_matrix, StudyRows]:
        """Return `mentioned` and `rows` for shares of the clauses, in place of the texts."""
        lengths, weights = self.coding.n_clauses, self.rows.weights * self.coding.n_clauses
        rates = self.coding.counts.copy()
        rates.data /= np.repeat(lengths, np.diff(rates.indptr))
        return rates, replace(self.rows, weights=weights / weights.mean(), trials=lengths)

    def take(self, rows: np.ndarray) -> "Study":
        parts = {"outcomes": self.outcomes[rows], "is_seen": self.is_seen[rows]}
        return replace(self, coding=self.coding[rows], rows=self.rows.take(rows), **parts)

    def differences(self, blocks: sparse.csr_matrix | None = None) -> Differences:
        return differences(self.coding, self.outcomes, self.rows, rates=self.rates, blocks=blocks)


def _as_coding(mentions: Coding | np.ndarray | sparse.csr_matrix) -> Coding:
    return mentions if isinstance(mentions, Coding) else Coding.of_texts(mentions)


def inseparable_topics(study: Study, difference: np.ndarray) -> list[int]:
    """Return the themes that could be measured but for the other themes and the controls.

    `difference` is themes × labels.
    """
    n_mentions = study.mentioned.getnnz(axis=0)
    is_common = np.minimum(n_mentions, len(study.rows) - n_mentions) >= PLENTY_OF_TEXTS
    rows = StudyRows.of(len(study.rows), weights=study.rows.weights, clusters=study.rows.clusters)

    def is_measured_alone(topic: int) -> bool:
        alone = replace(study, coding=Coding.of_texts(study.mentioned[:, [topic]]), rows=rows)
        return not np.isnan(alone.differences().difference).all()

    unmeasured = np.flatnonzero(is_common & np.isnan(difference).all(axis=1)).tolist()
    return list(filter(is_measured_alone, unmeasured))


def differences(
    mentioned: Coding | sparse.csr_matrix,
    outcomes: np.ndarray,
    rows: StudyRows,
    *,
    rates: bool,
    blocks: sparse.csr_matrix | None = None,
) -> Differences:
    """Return each theme's adjusted difference in each outcome.

    `mentioned` may be rows × themes of 0 and 1. `outcomes` is rows × outcomes, with NaN for a
    missing cell, and `rates` says that it runs from 0 to 1. `blocks` is rows × sets of whole
    clusters, by which the results can be compared with those of other rows of the same clusters.
    """
    if rates and are_two_classes(outcomes):
        second = differences(mentioned, outcomes[:, 1:], rows, rates=True, blocks=blocks)
        return _with_complement(second)

    blocks = sparse.csr_matrix((len(rows), 0)) if blocks is None else blocks
    coding = _as_coding(mentioned)
    shape = len(coding.parents), outcomes.shape[1]
    result = np.full((_N_MEASURES, *shape), np.nan)
    block_errors = np.zeros((blocks.shape[1], *shape), np.float32)
    for (known, columns), tone in product(known_together(outcomes), set(coding.is_tone)):
        comparison = _Comparison(coding[known].columns(tone), rows.take(known))
        terms = coding.is_tone == tone
        by_block = (comparison.rows.by_cluster @ blocks[known]).sign().T.tocsr()
        for column in columns:
            outcome = outcomes[known, column].astype(np.float64)
            result[:, terms, column], errors = comparison.measure(outcome, rates)
            if errors is not None and by_block.nnz:
                block_errors[:, terms, column] = errors.summed(by_block) * comparison.measurable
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

    def __init__(self, terms: Columns, rows: StudyRows) -> None:
        self.mentioned, self.added, self.rows = terms.mentioned, terms.added.tocoo(), rows
        n_columns, n_themes = terms.values.shape[1], terms.mentioned.shape[1]
        ridge = np.zeros(n_columns + rows.controls.shape[1])
        ridge[n_columns - 1] = LENGTH_RIDGE * len(rows)
        columns = sparse.hstack([terms.values, rows.controls], "csr")
        self.design = Design(columns, rows.levels, ridge)
        patterns = self.design.pattern_of_row[rows.by_cluster.indices]
        self._rows_by_cluster = self.design.with_levels[patterns]
        self.added.resize(self.added.shape[0], len(ridge))
        self.entries = terms.mentioned.tocoo()
        # The mentions by cluster, whose values are summed there.
        clusters = rows.clusters[self.entries.row]
        self._mentions_by_cluster = indicators(clusters).T.tocsr()
        self._mentions_by_cluster.resize(rows.n_clusters, len(clusters))
        self.size = terms.mentioned.T @ rows.weights
        # A difference is a mean over the theme's mentions, each of which has this share in it.
        self.share = rows.weights[self.entries.row] / self.size[self.entries.col]

        self.hessian = linear_hessian(self.design, rows.weights)
        n_levels = len(self.hessian.level_totals)
        contrasts = self._added_by_theme(self.share)
        # A least-squares difference is Σ weight · influence · outcome over the rows, and the
        # influence is the design's prediction from these.
        self.solved = self.hessian.solve(Coefficients(contrasts, np.zeros((n_levels, n_themes))))

        self.measurable, self.sides = self._effective_sizes()
        # Only the penalty settles a contrast for which other columns can stand in.
        unsettled = LINEAR_PENALTY * len(rows) * np.sum(contrasts * self.solved.slopes, axis=0)
        self.measurable &= (self.size > 0) & (unsettled < 0.01)
        self.n_used = int(np.count_nonzero(self.design.columns.getnnz(axis=0)))  # columns
        self.spare_rows = len(rows) - n_levels - self.n_used
        self.measurable &= self.spare_rows >= 2
        self.freedom = intervals.degrees_of_freedom(*self.sides, rows.n_clusters)
        self.freedom = np.minimum(self.freedom, max(self.spare_rows, 1))

        # The usual small-sample factor (HC1, or CR1 with clusters), less the levels' part of it,
        # which `_residual_rows` applies row by row.
        n_rows, n_clusters = len(rows), rows.n_clusters
        self.correction = (n_rows - n_levels) / max(self.spare_rows, 1)
        self.correction *= n_clusters / max(n_clusters - 1, 1) * (n_rows - 1) / n_rows
        self.level_spans_clusters = ((rows.by_cluster @ indicators(rows.levels)).getnnz(0) > 1)[
            rows.levels
        ]

    def _added_by_theme(self, values: np.ndarray) -> np.ndarray:
        """Return columns × themes: what the mentions add, times a value of each, summed."""
        added, n_themes = self.added, len(self.size)
        cells = added.col.astype(np.intp) * n_themes + self.entries.col[added.row]
        totals = np.bincount(cells, added.data * values[added.row], added.shape[1] * n_themes)
        return totals.reshape(-1, n_themes).astype(np.float64)

    def _effective_sizes(self) -> tuple[np.ndarray, tuple[Side, Side]]:
        """A difference is a weighted mean of the rows with the theme, less one of the others."""
        rows, design, n_themes = self.rows, self.design, len(self.size)
        squares, row, theme = rows.weights**2 / rows.trials, self.entries.row, self.entries.col
        of_patterns = design.predict(self.solved)
        influence = of_patterns[design.pattern_of_row[row], theme]
        squares_with = np.bincount(theme, squares[row] * influence**2, n_themes)
        all_squares = np.einsum("i,ij,ij->j", design.totals(squares), of_patterns, of_patterns)
        with_theme = self._cluster_totals(rows.weights[row] * influence)
        with_theme.sum_duplicates()
        without = Sums(self._by_cluster(rows.weights), self.solved, -with_theme)
        sides, measurable = [], np.ones(len(self.size), bool)
        for of_rows, of_clusters in (
            (
                squares_with,
                np.bincount(with_theme.indices, with_theme.data**2, n_themes),
            ),
            (all_squares - squares_with, without.squares()),
        ):
            n_rows = 1 / np.maximum(of_rows, 1e-12)
            n_clusters = 1 / np.maximum(of_clusters, 1e-12)
            measurable &= (n_rows >= MIN_ROWS) & (n_clusters >= MIN_CLUSTERS)
            sides.append(Side(n_rows, np.minimum(n_clusters, n_rows)))
        return measurable, (sides[0], sides[1])

    def _cluster_totals(self, values: np.ndarray) -> sparse.csr_matrix:
        """Return clusters × themes: a value of each mention, in entries that are to be summed."""
        order = self._mentions_by_cluster
        parts = values[order.indices], self.entries.col[order.indices], order.indptr.copy()
        return sparse.csr_matrix(parts, (order.shape[0], len(self.size)))

    def _by_cluster(self, values: np.ndarray) -> sparse.csr_matrix:
        """Return clusters × columns: each row of the design times a value, likewise."""
        order, rows = self.rows.by_cluster, self._rows_by_cluster
        scaled = rows.data * np.repeat(values[order.indices], np.diff(rows.indptr))
        parts = scaled, rows.indices, rows.indptr[order.indptr]
        return sparse.csr_matrix(parts, (order.shape[0], rows.shape[1]))

    def measure(self, outcome: np.ndarray, rates: bool) -> tuple[np.ndarray, Sums | None]:
        """Return the measures × themes, and each cluster's part in the errors if there are any."""
        weights = self.rows.weights
        size, total = self.size, self.mentioned.T @ (weights * outcome)
        n_with = self.mentioned.getnnz(axis=0)
        result = np.full((_N_MEASURES, len(size)), np.nan)
        np.divide(total, size, out=result[0], where=n_with > 0)
        rest = weights @ outcome - total, weights.sum() - size
        np.divide(*rest, out=result[1], where=n_with < len(outcome))
        if rates:
            result[:2] = np.clip(result[:2], 0, 1)
        if not (self.measurable.any() and np.ptp(outcome)):
            return result, None
        errors, *estimate = self._logistic(outcome) if rates else self._linear(outcome)
        result[2:] = np.where(self.measurable, [*estimate, self.freedom], np.nan)
        return result, errors

    def _linear(self, outcome: np.ndarray) -> list[Any]:
        design, weights = self.design, self.rows.weights
        outcome = outcome - outcome.mean()
        fit = self.hessian.solve(design.project(design.totals(weights * outcome)))
        residuals = outcome - design.predict(fit)[design.pattern_of_row]
        sides, _, factor = self._allowing_for_clusters(residuals)
        difference, sampling = self._mean_change(self.added @ fit.slopes)
        scores = Sums(self._residual_rows(residuals, weights, self.hessian), self.solved, sampling)
        variance = self.correction * scores.squares()
        # An outcome that the columns explain exactly leaves only rounding, which is no evidence.
        spread = max(weights @ residuals**2 / self.spare_rows, 1e-10 * outcome.var())
        variance = np.maximum(variance, 1e-10 * outcome.var())
        pooled = factor * spread * sum(1 / side.rows for side in sides)
        uncertainty = intervals.compare_means(difference, factor * variance, pooled, self.freedom)
        return [scores, difference, np.sqrt(variance), *uncertainty]

    def _logistic(self, outcome: np.ndarray) -> list[Any]:
        """Average, over the rows with a theme, the predicted rate less that without the theme."""
        design, weights, share = self.design, self.rows.weights, self.share
        sides, repeats, factor = self._allowing_for_clusters(outcome - outcome.mean())
        # With few events for each column the fit follows them, and the sandwich is too small.
        events = min(outcome.sum(), len(outcome) - outcome.sum()) / repeats
        factor *= min(1 + self.n_used / (3 * events), 4)
        slopes, log_odds, hessian = fit_logistic(design, weights, outcome, repeats)
        pattern, theme = design.pattern_of_row[self.entries.row], self.entries.col
        rate, shape = expit(log_odds), (len(log_odds), len(self.size))
        on, off = rate[pattern], expit(log_odds[pattern] - self.added @ slopes)
        rate_on = np.minimum(np.bincount(theme, share * on, shape[1]), 1)
        rate_off = np.minimum(np.bincount(theme, share * off, shape[1]), 1)

        # The delta method. What the mention adds does not enter the rate without it.
        slope_on, slope_off = share * on * (1 - on), share * off * (1 - off)
        gradient = design.project(
            sparse.csr_matrix((slope_on - slope_off, (pattern, theme)), shape)
        )
        gradient.slopes[:] += self._added_by_theme(slope_off)
        fitted = rate[design.pattern_of_row]
        curvature = weights * fitted * (1 - fitted)
        difference, sampling = self._mean_change(on - off)
        residual_rows = self._residual_rows(outcome - fitted, curvature, hessian)
        scores = Sums(residual_rows, hessian.solve(gradient), sampling)
        variance = self.correction * scores.squares()

        first, second = zip((rate_on, rate_off), sides, strict=True)
        uncertainty = intervals.compare_rates(first, second, factor * variance, self.freedom)
        return [scores, difference, np.sqrt(variance), *uncertainty]

    def _allowing_for_clusters(self, residuals: np.ndarray) -> tuple[list[Side], float, float]:
        """Return the sides in independent rows, the rows that make one, and a factor of variance.

        Where a cluster's residuals are equal, as those of copies are, it is worth one row, and
        each column of the regression uses up a cluster.
        """
        n_rows, sizes = len(self.rows), np.bincount(self.rows.clusters)
        squares, n_pairs = residuals @ residuals, sizes @ (sizes - 1.0)
        if not (squares and n_pairs):
            return list(self.sides), 1, 1
        products = np.square(np.bincount(self.rows.clusters, residuals)).sum() - squares
        likeness = float(np.clip(products / n_pairs / (squares / n_rows), 0, 1))
        sides = [
            Side(1 / ((1 - likeness) / rows + likeness / clusters), clusters)
            for rows, clusters in self.sides
        ]
        repeats = 1 + likeness * float(n_pairs) / n_rows
        used = self.n_used / n_rows
        return sides, repeats, 1 / max((1 - used * repeats) / max(1 - used, 1e-9), 0.25)

    def _mean_change(self, changes: np.ndarray) -> tuple[np.ndarray, sparse.csr_matrix]:
        """Average a change over each theme's mentions. Return the clusters' errors too."""
        mean = np.bincount(self.entries.col, self.share * changes, len(self.size))
        return mean, self._cluster_totals(self.share * (changes - mean[self.entries.col]))

    def _residual_rows(
        self, residuals: np.ndarray, curvature: np.ndarray, hessian: Hessian
    ) -> sparse.csr_matrix:
        """Return clusters × columns: each cluster's part in the gradient of the fit."""
        # A level's intercept shrinks its rows' residuals, by half in variance if it has two rows.
        # That cancels in the sum over a cluster that holds the whole level.
        leverage = curvature / hessian.level_totals[self.rows.levels]
        shrinkage = np.maximum(1 - leverage * self.level_spans_clusters, 0.01)
        return self._by_cluster(self.rows.weights * residuals / np.sqrt(shrinkage))
