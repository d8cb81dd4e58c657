"""Linear and logistic regression on sparse columns, with an intercept for each of many levels.

The intercepts' block of the Hessian is diagonal, so they are eliminated first (the Schur
complement). The work is linear in the rows and in the levels.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.special import expit, logit

from slda_fast._kernels.gram import Patterns
from slda_fast._statistics.rows import indicators

# A normal prior with a deviation of 10 on each log odds ratio. It keeps the coefficients finite
# when a column separates the classes, and is worth a twenty-fifth of one row otherwise.
LOGISTIC_PENALTY = 0.01
# Per row: enough to solve with columns that depend on each other, and too little to move the rest.
LINEAR_PENALTY = 1e-10
_EMPTY_LEVEL = 1e-100  # the weight of a level whose rows have none
MAX_DENSE_CELLS = 10_000_000  # of columns × levels
NEWTON_STEPS = 100
NEWTON_TOLERANCE = 1e-3  # of the squared step, in standard errors


class Design:
    """The distinct rows of a regression. Equal rows are fitted as one, with their summed weight."""

    def __init__(
        self, columns: sparse.csr_matrix, levels: np.ndarray, ridge: np.ndarray | float = 0
    ) -> None:
        """`ridge` pulls each column's slope toward 0, as that many rows with a 1 in it would."""
        import pandas as pd

        self.ridge = ridge
        # Rows that differ have different random projections.
        rng = np.random.default_rng(0)
        keys = columns @ rng.random(columns.shape[1]) + rng.random(levels.max() + 1)[levels]
        self.pattern_of_row, distinct = pd.factorize(keys)
        one_of_each = np.empty(len(distinct), np.intp)
        one_of_each[self.pattern_of_row] = np.arange(len(keys))
        self.columns, self.levels = columns[one_of_each], levels[one_of_each]
        self.n_levels, self.n_columns = int(levels.max()) + 1, columns.shape[1]
        self.patterns = Patterns(self.columns, self.levels, self.pattern_of_row)

    def products(self, weights: np.ndarray) -> tuple[np.ndarray, Any]:
        """Return Xᵀ diag(weights) X among the columns, and that of the levels with the columns."""
        if self.n_levels * self.n_columns <= MAX_DENSE_CELLS:
            return self._split(self.patterns.gram(weights, True))
        of_levels = indicators(self.levels).T @ _scale_rows(self.columns, weights)
        return self.patterns.gram(weights, False), of_levels.tocsr()

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Sum a value of each row over the rows of each pattern."""
        return np.bincount(self.pattern_of_row, values)

    def project(self, values: np.ndarray) -> "Coefficients":
        """Return Xᵀ values, for a value of each pattern."""
        return self._split(self.patterns.project(values))

    def project_entries(self, matrix: sparse.csr_matrix, values: np.ndarray) -> "Coefficients":
        """Return Xᵀ Y, where Y has all the rows, and these values in the entries of `matrix`."""
        return self._split(self.patterns.project_entries(matrix, values))

    def predict(self, coefficients: "Coefficients") -> np.ndarray:
        """Return X coefficients, for each pattern."""
        return self.patterns.predict(np.concatenate(coefficients))

    def _split(self, stacked: np.ndarray) -> "Coefficients":
        return Coefficients(stacked[: self.n_columns], stacked[self.n_columns :])


class Coefficients(NamedTuple):
    """A vector over the parameters or, with a second axis, several."""

    slopes: np.ndarray
    intercepts: np.ndarray

    def dot(self, other: "Coefficients") -> float:
        return float(self.slopes @ other.slopes + self.intercepts @ other.intercepts)

    def plus(self, scale: float, other: "Coefficients") -> "Coefficients":
        return Coefficients(*(a + scale * b for a, b in zip(self, other, strict=True)))


class Hessian:
    """Xᵀ diag(curvature) X plus the penalties, factorised."""

    def __init__(
        self,
        design: Design,
        curvature: np.ndarray,
        penalty: np.ndarray | float,
        level_penalty: float,
    ) -> None:
        among, cross = design.products(curvature)
        self.level_totals = np.bincount(design.levels, curvature) + level_penalty
        self._cross, means = cross.T, _scale_rows(cross, self.level_totals**-0.5)
        reduced = among - _dense(means.T @ means)
        reduced.flat[:: len(reduced) + 1] += penalty
        self._factor = lapack.dgetrf(reduced.T, overwrite_a=True)[:2] if len(reduced) else ()

    def solve(self, right: Coefficients) -> Coefficients:
        within = _scale_rows(right.intercepts, 1 / self.level_totals)
        slopes = right.slopes - self._cross @ within
        if len(slopes):
            slopes = lapack.dgetrs(*self._factor, slopes)[0]
        return Coefficients(
            slopes, within - _scale_rows(self._cross.T @ slopes, 1 / self.level_totals)
        )


def _scale_rows(values: Any, factors: np.ndarray) -> Any:
    return (
        (values.T * factors).T if isinstance(values, np.ndarray) else sparse.diags(factors) @ values
    )


def _dense(values: Any) -> np.ndarray:
    return values if isinstance(values, np.ndarray) else values.toarray()


def linear_hessian(design: Design, weights: np.ndarray) -> Hessian:
    """Return the Hessian of weighted least squares, which no outcome changes."""
    penalty = LINEAR_PENALTY * len(weights) + design.ridge
    return Hessian(design, design.totals(weights), penalty, _EMPTY_LEVEL)


def fit_logistic(
    design: Design, weights: np.ndarray, outcome: np.ndarray, repeats: float = 1
) -> tuple[np.ndarray, np.ndarray, Hessian]:
    """Return the slopes, each pattern's log odds and the Hessian, by Newton's method.

    `repeats` rows are worth one, and the prior grows so that they do not outweigh it.
    """
    prior = LOGISTIC_PENALTY * repeats
    trials, successes = design.totals(weights), design.totals(weights * outcome)
    # The prior pulls each level toward the overall rate.
    offset = logit(successes.sum() / trials.sum())
    penalty = prior + design.ridge * expit(offset) * expit(-offset)

    def pull(at: Coefficients) -> Coefficients:
        return Coefficients(penalty * at.slopes, prior * at.intercepts)

    def loss(scores: np.ndarray, at: Coefficients) -> float:
        softplus = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))
        return trials @ softplus - successes @ scores + at.dot(pull(at)) / 2

    at = Coefficients(np.zeros(design.n_columns), np.zeros(design.n_levels))
    scores = np.full(len(trials), offset)
    current = loss(scores, at)
    for _ in range(NEWTON_STEPS):
        rates = expit(scores)
        hessian = Hessian(design, trials * rates * (1 - rates), penalty, prior)
        gradient = design.project(successes - trials * rates).plus(-1, pull(at))
        step = hessian.solve(gradient)
        change, length = design.predict(step), 1.0
        if gradient.dot(step) < NEWTON_TOLERANCE:
            return at.plus(1, step).slopes, scores + change, hessian
        while (trial := loss(scores + length * change, at.plus(length, step))) > current:
            length /= 2
        at, scores, current = at.plus(length, step), scores + length * change, trial
    return at.slopes, scores, hessian
