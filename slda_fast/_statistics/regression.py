"""Linear and logistic regression on sparse columns, with an intercept for each of many levels.

The intercepts' block of the Hessian is diagonal, so they are eliminated first (the Schur
complement). The work is linear in the rows and in the levels.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit, logit

from slda_fast._kernels.gram import column_squares, cross_products
from slda_fast._statistics.rows import indicators

# A normal prior with a deviation of 10 on each log odds ratio. It keeps the coefficients finite
# when a column separates the classes, and is worth a twenty-fifth of one row otherwise.
LOGISTIC_PENALTY = 0.01
# Per row: enough to solve with columns that depend on each other, and too little to move the rest.
LINEAR_PENALTY = 1e-10
MAX_DENSE_CELLS = 10_000_000  # of columns × levels
NEWTON_STEPS = 100
NEWTON_TOLERANCE = 1e-3  # of the squared step, in standard errors


class Design:
    """The distinct rows of a regression. Equal rows are fitted as one, with their summed weight."""

    def __init__(
        self, columns: sparse.csr_matrix, levels: np.ndarray, ridge: np.ndarray | float = 0
    ) -> None:
        """`ridge` pulls each column's slope toward 0, as that many rows with a 1 in it would."""
        self.ridge = ridge
        # Rows that differ have different random projections.
        rng = np.random.default_rng(0)
        keys = columns @ rng.random(columns.shape[1]) + rng.random(levels.max() + 1)[levels]
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        # The patterns keep the rows' order, which spares the cache.
        is_first = np.bincount(first, minlength=len(keys)) > 0
        self.pattern_of_row, first = np.cumsum(is_first)[first[inverse]] - 1, np.sort(first)
        self.columns, self.levels = columns[first], levels[first]
        self.n_levels, self.n_columns = int(levels.max()) + 1, columns.shape[1]
        self.with_levels = sparse.hstack([self.columns, indicators(self.levels)], "csr")

    def products(self, weights: np.ndarray) -> tuple[np.ndarray, Any]:
        """Return Xᵀ diag(weights) X among the columns, and that of the levels with the columns."""
        if self.n_levels * self.n_columns <= MAX_DENSE_CELLS:
            both = cross_products(self.with_levels, weights, self.columns)
        else:
            both = (self.with_levels.T @ _scale_rows(self.columns, weights)).tocsr()
        return _dense(both[: self.n_columns]), both[self.n_columns :]

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Sum a value of each row over the rows of each pattern."""
        return np.bincount(self.pattern_of_row, values)

    def project(self, values: np.ndarray | sparse.spmatrix) -> "Coefficients":
        """Return Xᵀ values, for values of each pattern."""
        if sparse.issparse(values):
            sums = cross_products(self.with_levels, np.ones(len(self.levels)), values)
        else:
            sums = self.with_levels.T @ values
        return Coefficients(*np.split(sums, [self.n_columns]))

    def predict(self, coefficients: "Coefficients") -> np.ndarray:
        """Return X coefficients, for each pattern."""
        return self.with_levels @ np.concatenate(coefficients)


class Sums(NamedTuple):
    """Sums of predictions: the dense matrix `rows` @ `coefficients` + `added`, never formed."""

    rows: sparse.csr_matrix  # sums of the rows of a design, `with_levels`
    coefficients: "Coefficients"
    added: sparse.csr_matrix

    def squares(self) -> np.ndarray:
        """Return each column's sum of squares."""
        stacked = np.ascontiguousarray(np.concatenate(self.coefficients))
        return column_squares(self.rows, stacked, self.added)

    def summed(self, summing: sparse.csr_matrix) -> np.ndarray:
        stacked = np.concatenate(self.coefficients)
        return (summing @ self.rows) @ stacked + (summing @ self.added).toarray()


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
        reduced[np.diag_indices_from(reduced)] += penalty
        self._factor = linalg.lu_factor(reduced, check_finite=False)

    def solve(self, right: Coefficients) -> Coefficients:
        within = _scale_rows(right.intercepts, 1 / self.level_totals)
        slopes = linalg.lu_solve(
            self._factor, right.slopes - self._cross @ within, check_finite=False
        )
        return Coefficients(
            slopes, within - _scale_rows(self._cross.T @ slopes, 1 / self.level_totals)
        )


def _scale_rows(values: Any, factors: np.ndarray) -> Any:
    return sparse.diags(factors) @ values if sparse.issparse(values) else (values.T * factors).T


def _dense(values: Any) -> np.ndarray:
    return values.toarray() if sparse.issparse(values) else values


def linear_hessian(design: Design, weights: np.ndarray) -> Hessian:
    """Return the Hessian of weighted least squares, which no outcome changes."""
    return Hessian(design, design.totals(weights), LINEAR_PENALTY * len(weights) + design.ridge, 0)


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
