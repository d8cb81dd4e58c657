"""The difference that a mention of each term makes to each outcome, with the rest held fixed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from slda_fast._kernels.gram import cross_products
from slda_fast._statistics import intervals
from slda_fast._statistics.coding import Coding, Columns
from slda_fast._statistics.intervals import Side
from slda_fast._statistics.regression import (
    LINEAR_PENALTY,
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

    @cached_property
    def per_clause(self) -> tuple[sparse.csr_matrix, StudyRows]:
        """`mentioned` and `rows` for shares of the clauses, in place of the texts."""
        lengths, weights = self.coding.n_clauses, self.rows.weights * self.coding.n_clauses
        rates = self.coding.counts.copy()
        rates.data /= np.repeat(lengths, np.diff(rates.indptr))
        return rates, replace(self.rows, weights=weights / weights.mean(), trials=lengths)

    @cached_property
    def controls(self) -> Design | None:
        """The regression on the controls alone, if there are any."""
        levels, columns = self.rows.levels, self.rows.controls
        return Design(columns, levels) if levels.any() or columns.shape[1] else None

    def take(self, rows: np.ndarray) -> "Study":
        """Return the rows at these positions, which are in order."""
        if len(rows) == len(self.rows):
            return self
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
    for known, columns in known_together(outcomes):
        own, own_rows = (
            (coding[known], rows.take(known)) if len(known) < len(rows) else (coding, rows)
        )
        by_block = own_rows.by_cluster @ blocks[known]
        for tone in set(coding.is_tone):
            comparison, terms = (
                _Comparison(own.columns(tone), own_rows, by_block),
                coding.is_tone == tone,
            )
            for column in columns:
                outcome = outcomes[known, column].astype(np.float64)
                result[:, terms, column], block_errors[:, terms, column] = comparison.measure(
                    outcome, rates
                )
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

    def __init__(self, terms: Columns, rows: StudyRows, by_block: sparse.csr_matrix) -> None:
        """`by_block` is clusters × blocks."""
        columns, self.mentioned, self.added = terms
        self.rows, self.by_block = rows, by_block
        n_columns, n_themes = columns.shape[1], self.mentioned.shape[1]
        ridge = np.zeros(n_columns + rows.controls.shape[1])
        ridge[n_columns - 1] = LENGTH_RIDGE * len(rows)
        if rows.controls.shape[1]:
            columns = sparse.hstack([columns, rows.controls], "csr")
            self.added.resize(self.added.shape[0], len(ridge))
        self.design = Design(columns, rows.levels, ridge)
        self.theme = self.mentioned.indices.astype(np.intp)  # of each mention
        self._by_theme = indicators(self.mentioned.indices)
        self._by_theme.resize(len(self.theme), n_themes)
        self.n_with = np.bincount(self.theme, minlength=n_themes)
        weights = self._of_mentions(rows.weights)
        self.size = self._theme_totals(weights)
        # A difference is a mean over the theme's mentions, each of which has this share in it.
        self.share = weights / self.size[self.theme]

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
        # which `_mean_change` applies row by row.
        n_rows, n_clusters = len(rows), rows.n_clusters
        self.correction = (n_rows - n_levels) / max(self.spare_rows, 1)
        self.correction *= n_clusters / max(n_clusters - 1, 1) * (n_rows - 1) / n_rows
        cluster_of_level = np.empty(n_levels, np.intp)
        cluster_of_level[rows.levels] = rows.clusters
        n_elsewhere = np.bincount(rows.levels, rows.clusters != cluster_of_level[rows.levels])
        self.level_spans_clusters = n_elsewhere[rows.levels] > 0

    def _of_mentions(self, values: np.ndarray) -> np.ndarray:
        """Repeat a value of each row for each of its mentions."""
        return values.repeat(np.diff(self.mentioned.indptr))

    def _theme_totals(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.theme, values, len(self.n_with)).astype(np.float64)

    def _added_by_theme(self, values: np.ndarray) -> np.ndarray:
        """Return columns × themes: what the mentions add, times a value of each, summed."""
        return cross_products(self.added, values, self._by_theme)

    def _effective_sizes(self) -> tuple[np.ndarray, tuple[Side, Side]]:
        """A difference is a weighted mean of the rows with the theme, less one of the others."""
        rows, influence = self.rows, np.concatenate(self.solved)
        squares = self.design.patterns.side_squares(
            influence, self.mentioned, rows.by_cluster, rows.weights, rows.weights**2 / rows.trials
        )
        n_rows, n_clusters = 1 / np.maximum(squares.swapaxes(0, 1), 1e-12)
        first, second = map(Side, n_rows, np.minimum(n_clusters, n_rows))
        return np.all((n_rows >= MIN_ROWS) & (n_clusters >= MIN_CLUSTERS), axis=0), (first, second)

    def measure(self, outcome: np.ndarray, rates: bool) -> tuple[np.ndarray, np.ndarray | float]:
        """Return the measures × themes, and each block's part in the errors."""
        weights = self.rows.weights
        size, total = self.size, self.mentioned.T @ (weights * outcome)
        result = np.full((_N_MEASURES, len(size)), np.nan)
        np.divide(total, size, out=result[0], where=self.n_with > 0)
        rest = weights @ outcome - total, weights.sum() - size
        np.divide(*rest, out=result[1], where=self.n_with < len(outcome))
        if rates:
            result[:2] = np.clip(result[:2], 0, 1)
        if not (self.measurable.any() and np.ptp(outcome)):
            return result, 0
        by_block, *estimate = self._logistic(outcome) if rates else self._linear(outcome)
        result[2:] = np.where(self.measurable, [*estimate, self.freedom], np.nan)
        return result, by_block * self.measurable

    def _linear(self, outcome: np.ndarray) -> list[Any]:
        design, weights = self.design, self.rows.weights
        outcome = outcome - outcome.mean()
        fit = self.hessian.solve(design.project(design.totals(weights * outcome)))
        residuals = outcome - design.predict(fit)[design.pattern_of_row]
        sides, _, factor = self._allowing_for_clusters(residuals)
        difference, variance, by_block = self._mean_change(
            self.added @ fit.slopes, self.solved, residuals, weights, self.hessian
        )
        # An outcome that the columns explain exactly leaves only rounding, which is no evidence.
        spread = max(weights @ residuals**2 / self.spare_rows, 1e-10 * outcome.var())
        variance = np.maximum(variance, 1e-10 * outcome.var())
        pooled = factor * spread * sum(1 / side.rows for side in sides)
        uncertainty = intervals.compare_means(difference, factor * variance, pooled, self.freedom)
        return [by_block, difference, np.sqrt(variance), *uncertainty]

    def _logistic(self, outcome: np.ndarray) -> list[Any]:
        """Average, over the rows with a theme, the predicted rate less that without the theme."""
        design, weights, share = self.design, self.rows.weights, self.share
        sides, repeats, factor = self._allowing_for_clusters(outcome - outcome.mean())
        # With few events for each column the fit follows them, and the sandwich is too small.
        events = min(outcome.sum(), len(outcome) - outcome.sum()) / repeats
        factor *= min(1 + self.n_used / (3 * events), 4)
        slopes, log_odds, hessian = fit_logistic(design, weights, outcome, repeats)
        log_odds = log_odds[design.pattern_of_row]
        fitted = expit(log_odds)
        on, off = (
            self._of_mentions(fitted),
            expit(self._of_mentions(log_odds) - self.added @ slopes),
        )
        share_on, share_off = share * on, share * off
        rate_on, rate_off = (
            np.minimum(self._theme_totals(part), 1) for part in (share_on, share_off)
        )

        # The delta method. What the mention adds does not enter the rate without it.
        slope_on, slope_off = share_on * (1 - on), share_off * (1 - off)
        gradient = design.project_entries(self.mentioned, slope_on - slope_off)
        gradient.slopes[:] += self._added_by_theme(slope_off)
        curvature = weights * fitted * (1 - fitted)
        difference, variance, by_block = self._mean_change(
            on - off, hessian.solve(gradient), outcome - fitted, curvature, hessian
        )

        first, second = zip((rate_on, rate_off), sides, strict=True)
        uncertainty = intervals.compare_rates(first, second, factor * variance, self.freedom)
        return [by_block, difference, np.sqrt(variance), *uncertainty]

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

    def _mean_change(
        self,
        changes: np.ndarray,
        influence: Coefficients,
        residuals: np.ndarray,
        curvature: np.ndarray,
        hessian: Hessian,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the mean change over each theme's mentions, its variance and its blocks' errors.

        A row adds to the error by its mentions, and by its residual's `influence` on the fit.
        """
        rows, mean = self.rows, self._theme_totals(self.share * changes)
        # A level's intercept shrinks its rows' residuals, by half in variance if it has two rows.
        # That cancels in the sum over a cluster that holds the whole level.
        leverage = curvature / hessian.level_totals[rows.levels]
        shrinkage = np.maximum(1 - leverage * self.level_spans_clusters, 0.01)
        squares, by_block = self.design.patterns.score_squares(
            np.concatenate(influence),
            self.mentioned,
            rows.by_cluster,
            rows.weights * residuals / np.sqrt(shrinkage),
            self.share * (changes - mean[self.theme]),
            self.by_block,
        )
        return mean, self.correction * squares, by_block
