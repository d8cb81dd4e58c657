"""Linear and logistic regression on sparse columns, with an intercept for each of many levels.

The intercepts' block of the Hessian is diagonal, so they are eliminated first (the Schur
complement). The work is linear in the rows and in the levels.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit, logit

from slda_fast._analysis.rows import indicators

# A normal prior with a deviation of 10 on each log odds ratio. It keeps the coefficients finite
# when a column separates the classes, and is worth a twenty-fifth of one row otherwise.
LOGISTIC_PENALTY = 0.01
# Per row: enough to solve with columns that depend on each other, and too little to move the rest.
LINEAR_PENALTY = 1e-10
NEWTON_STEPS = 100
NEWTON_TOLERANCE = 1e-3  # of the squared step, in standard errors


class Design:
    """The distinct rows of a regression. Equal rows are fitted as one, with their summed weight."""

    def __init__(self, columns: sparse.csr_matrix, levels: np.ndarray) -> None:
        # Rows that differ have different random projections.
        rng = np.random.default_rng(0)
        keys = columns @ rng.random(columns.shape[1]) + rng.random(levels.max() + 1)[levels]
        _, first, self.pattern_of_row = np.unique(keys, return_index=True, return_inverse=True)
        self.columns, self.levels = columns[first], levels[first]
        self.transposed = self.columns.T.tocsr()
        self.level_columns = indicators(self.levels)

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Sum a value of each row over the rows of each pattern."""
        return np.bincount(self.pattern_of_row, values)

    def project(self, values: np.ndarray | sparse.spmatrix) -> "Coefficients":
        """Return Xᵀ values, for values of each pattern."""
        parts = self.transposed @ values, self.level_columns.T @ values
        return Coefficients(*(part.toarray() if sparse.issparse(part) else part for part in parts))

    def predict(self, coefficients: "Coefficients") -> np.ndarray:
        """Return X coefficients, for each pattern."""
        return self.columns @ coefficients.slopes + coefficients.intercepts[self.levels]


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
        self, design: Design, curvature: np.ndarray, penalty: float, level_penalty: float
    ) -> None:
        scaled = design.transposed.copy()
        scaled.data *= curvature[scaled.indices]
        self.level_totals = np.bincount(design.levels, curvature) + level_penalty
        cross = scaled @ design.level_columns
        # A dense product is far faster, and is used unless it would be large.
        self._cross = cross.toarray() if np.prod(cross.shape) < 1e7 else cross
        explained = self._cross @ _divide_rows(self._cross.T, self.level_totals)
        reduced = np.asarray((scaled @ design.columns).toarray() - explained)
        reduced[np.diag_indices_from(reduced)] += penalty
        self._factor = linalg.lu_factor(reduced, check_finite=False)

    def solve(self, right: Coefficients) -> Coefficients:
        within = _divide_rows(right.intercepts, self.level_totals)
        slopes = linalg.lu_solve(
            self._factor, right.slopes - self._cross @ within, check_finite=False
        )
        return Coefficients(
            slopes, within - _divide_rows(self._cross.T @ slopes, self.level_totals)
        )


def _divide_rows(values: np.ndarray | sparse.spmatrix, divisors: np.ndarray) -> np.ndarray:
    if sparse.issparse(values):
        return sparse.diags(1 / divisors) @ values
    return (values.T / divisors).T


def linear_hessian(design: Design, weights: np.ndarray) -> Hessian:
    """Return the Hessian of weighted least squares, which no outcome changes."""
    return Hessian(design, design.totals(weights), LINEAR_PENALTY * len(weights), 0)


def fit_logistic(
    design: Design, weights: np.ndarray, outcome: np.ndarray
) -> tuple[np.ndarray, np.ndarray, Hessian]:
    """Return the slopes, each pattern's log odds and the Hessian, by Newton's method."""
    trials, successes = design.totals(weights), design.totals(weights * outcome)
    # The prior pulls each level toward the overall rate.
    offset = logit(successes.sum() / trials.sum())

    def loss(scores: np.ndarray, at: Coefficients) -> float:
        softplus = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))
        return trials @ softplus - successes @ scores + LOGISTIC_PENALTY * at.dot(at) / 2

    at = Coefficients(np.zeros(design.columns.shape[1]), np.zeros(design.level_columns.shape[1]))
    scores = np.full(len(trials), offset)
    current = loss(scores, at)
    for _ in range(NEWTON_STEPS):
        rates = expit(scores)
        hessian = Hessian(design, trials * rates * (1 - rates), LOGISTIC_PENALTY, LOGISTIC_PENALTY)
        gradient = design.project(successes - trials * rates).plus(-LOGISTIC_PENALTY, at)
        step = hessian.solve(gradient)
        change, length = design.predict(step), 1.0
        if gradient.dot(step) < NEWTON_TOLERANCE:
            return at.plus(1, step).slopes, scores + change, hessian
        while (trial := loss(scores + length * change, at.plus(length, step))) > current:
            length /= 2
        at, scores, current = at.plus(length, step), scores + length * change, trial
    return at.slopes, scores, hessian
