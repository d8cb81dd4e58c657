"""The regressions' sums, beside dense algebra."""

import numpy as np
import pytest
from scipy import sparse

from slda_fast._kernels.gram import cluster_moments
from slda_fast._statistics import regression
from slda_fast._statistics.regression import Design, linear_hessian
from slda_fast._statistics.rows import indicators


def random_rows(n_rows, n_columns):
    return sparse.random(n_rows, n_columns, 0.4, "csr", random_state=n_columns)


@pytest.mark.parametrize("most_cells", [0, 1000])
def test_least_squares_with_few_levels_or_many(most_cells, monkeypatch):
    monkeypatch.setattr(regression, "MAX_DENSE_CELLS", most_cells)
    columns, levels = random_rows(80, 3), np.arange(80) % 5
    weights, outcomes = np.linspace(1, 3, 80), random_rows(80, 2)
    design = Design(columns, levels)
    right = design.project_entries(outcomes, outcomes.data * weights[outcomes.tocoo().row])
    fit = linear_hessian(design, weights).solve(right)

    X, roots = np.hstack([columns.toarray(), np.eye(5)[levels]]), np.sqrt(weights)[:, None]
    expected = np.linalg.lstsq(roots * X, roots * outcomes.toarray(), rcond=None)[0]
    np.testing.assert_allclose(np.concatenate(fit), expected, atol=1e-7)


@pytest.mark.parametrize("n_terms", [1, 8, 11])
def test_the_sums_by_cluster_are_those_of_dense_matrices(n_terms):
    rng = np.random.default_rng(0)
    columns, levels = random_rows(20, 4)[np.arange(60) % 20], np.arange(60) % 2
    patterns = Design(columns, levels).patterns
    mentioned, by_cluster = (
        random_rows(60, n_terms),
        indicators(rng.integers(25, size=60)).T.tocsr(),
    )
    B, (first, second) = rng.normal(size=(6, n_terms)), rng.random((2, 60))
    predicted = np.hstack([columns.toarray(), np.eye(2)[levels]]) @ B

    sides = predicted * (mentioned > 0).toarray(), predicted * (mentioned.toarray() == 0)
    expected = [
        [second @ side**2, np.sum((by_cluster @ (first[:, None] * side)) ** 2, axis=0)]
        for side in sides
    ]
    np.testing.assert_allclose(
        patterns.side_squares(B, mentioned, by_cluster, first, second), expected
    )

    blocks = random_rows(by_cluster.shape[0], 3).sign()
    scores = by_cluster @ (first[:, None] * predicted + mentioned.toarray())
    found = patterns.score_squares(B, mentioned, by_cluster, first, mentioned.data, blocks)
    np.testing.assert_allclose(found[0], np.sum(scores**2, axis=0))
    np.testing.assert_allclose(found[1], blocks.T @ scores)

    first[:30], second[20:] = 0, 0
    A, B = (by_cluster @ (own[:, None] * mentioned.toarray()) for own in (first, second))
    a, b = ((by_cluster @ own)[:, None] for own in (first, second))
    expected = np.sum([A, B, A * A, A * B, B * B, A * a, A * b, B * a, B * b], axis=1)
    np.testing.assert_allclose(cluster_moments(mentioned, by_cluster, first, second), expected)
