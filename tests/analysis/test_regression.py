"""The regressions' sums, beside dense algebra."""

import numpy as np
import pytest
from scipy import sparse

from slda_fast._statistics import regression
from slda_fast._statistics.regression import Coefficients, Design, Sums, linear_hessian


def random_rows(n_rows, n_columns):
    return sparse.random(n_rows, n_columns, 0.4, "csr", random_state=n_columns)


@pytest.mark.parametrize("most_cells", [0, 1000])
def test_least_squares_with_few_levels_or_many(most_cells, monkeypatch):
    monkeypatch.setattr(regression, "MAX_DENSE_CELLS", most_cells)
    columns, levels = random_rows(80, 3), np.arange(80) % 5
    weights, outcomes = np.linspace(1, 3, 80), random_rows(80, 2)
    design = Design(columns, levels)
    totals = sparse.csr_matrix((weights, (design.pattern_of_row, np.arange(80)))) @ outcomes
    fit = linear_hessian(design, weights).solve(design.project(totals))

    X, roots = np.hstack([columns.toarray(), np.eye(5)[levels]]), np.sqrt(weights)[:, None]
    expected = np.linalg.lstsq(roots * X, roots * outcomes.toarray(), rcond=None)[0]
    np.testing.assert_allclose(np.concatenate(fit), expected, atol=1e-7)


def test_sums_stand_for_their_dense_matrix():
    rows, added, summing = random_rows(30, 6), random_rows(30, 4), random_rows(2, 30)
    coefficients = np.random.default_rng(0).normal(size=(6, 4))
    sums = Sums(rows, Coefficients(coefficients[:4], coefficients[4:]), added)
    dense = rows @ coefficients + added.toarray()
    np.testing.assert_allclose(sums.squares(), np.sum(dense**2, axis=0))
    np.testing.assert_allclose(sums.summed(summing), summing @ dense)
