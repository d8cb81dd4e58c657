"""The wording's kernels against the float64 reference, on every target."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

from slda_fast import _kernels
from slda_fast._execution import Shard
from slda_fast._unfolded.held_back import NOTHING_HELD_BACK
from slda_fast._wording.model import ROWS_READ_AHEAD, Features, LinearModel, padded_table
from slda_fast._wording.training import Learner, Visits
from tests.wording import reference
from tests.wording.reference import LOGISTIC, SOFTMAX, SQUARED

N_DOCUMENTS, N_WORDS, N_PAIRS, N_PIECES = 12, 20, 15, 25


def make_case(kind, n_outputs, n_dimensions):
    """Words with from 0 to 40 features, which repeat; the first document is empty."""
    rng = np.random.default_rng(n_outputs)
    n_features = N_WORDS + N_PAIRS + N_PIECES
    starts = np.cumsum([0, 0, 40, 16, 17, *rng.integers(1, 8, N_WORDS - 4)])
    rows = rng.choice(np.r_[:N_WORDS, N_WORDS + N_PAIRS : n_features], starts[-1] + ROWS_READ_AHEAD)
    vectors = rng.normal(size=(N_WORDS, n_dimensions)).astype(np.float32)
    own_rows = np.arange(-1, N_WORDS - 1, dtype=np.int32)
    features = Features(
        own_rows, starts, rows.astype(np.int32), N_WORDS, N_PAIRS, n_features, vectors
    )
    values = reference.sublinear(rng.poisson(0.6, (N_DOCUMENTS, N_WORDS + N_PAIRS)))
    values[0] = 0

    table = rng.normal(size=(n_features + n_dimensions, n_outputs)) * 0.5
    squared_idf = rng.uniform(1, 4, n_features).astype(np.float32)
    model = LinearModel.over(
        features, padded_table(table), padded_table(rng.normal(size=n_outputs)), squared_idf
    )
    feature_rates = rng.uniform(0.5, 2, len(table)).astype(np.float32)

    visits = rng.permutation(np.tile(np.arange(N_DOCUMENTS), 2))
    shape = len(visits), 1 if kind == SOFTMAX else n_outputs
    targets = rng.integers(n_outputs if kind == SOFTMAX else 2, size=shape)
    weights = rng.uniform(size=shape) * (rng.random(shape) < 0.8)
    by_visit = (a.astype(np.float32) for a in (np.linspace(2, 0, len(visits)), targets, weights))
    return SimpleNamespace(
        shard=Shard.from_matrix(sparse.csr_matrix(values)),
        features=features,
        model=model,
        learner=Learner(*model, feature_rates, NOTHING_HELD_BACK),
        plan=Visits(visits, *by_visit, 1.0, 0.1, 0.8),
        x=reference.inputs(values, features, model),
        table=model.table[:, :n_outputs].astype(float),
        intercept=model.intercept[:n_outputs].astype(float),
    )


@pytest.mark.parametrize("n_dimensions", [0, 32])
@pytest.mark.parametrize("n_outputs", [1, 4, 5, 20, 47, 70, 130])
def test_scores(target, n_outputs, n_dimensions):
    case = make_case(SQUARED, n_outputs, n_dimensions)
    scores = case.model.scores(case.shard, case.features)
    expected = case.x @ case.table + case.intercept
    np.testing.assert_allclose(scores[:, :n_outputs], expected, atol=1e-5)


@pytest.mark.parametrize("n_dimensions", [0, 32])
@pytest.mark.parametrize("n_outputs", [2, 5, 20, 70, 130])
@pytest.mark.parametrize("kind", [SOFTMAX, SQUARED, LOGISTIC])
def test_steps(target, kind, n_outputs, n_dimensions):
    case = make_case(kind, n_outputs, n_dimensions)
    learner = case.learner
    table, intercept, total = reference.descend(
        kind, case.x, case.table, case.intercept, learner.feature_rates, case.plan
    )
    log_likelihood = _kernels.active.train_wording(
        case.shard, case.plan, case.features, learner, kind, n_outputs
    )
    np.testing.assert_allclose(learner.table[:, :n_outputs], table, atol=2e-5)
    np.testing.assert_allclose(learner.intercept[:n_outputs], intercept, atol=2e-5)
    assert log_likelihood == pytest.approx(-total, rel=1e-5)
    assert not learner.table[:, n_outputs:].any()


@pytest.mark.parametrize("kind", [SOFTMAX, SQUARED, LOGISTIC])
def test_a_step_follows_finite_differences_of_the_loss(target, kind):
    case, n_outputs = make_case(kind, 3, 16), 3
    targets, weights = case.plan.targets[:1], np.full_like(case.plan.targets[:1], 0.7)
    plan = Visits(np.array([5]), np.ones(1, np.float32), targets, weights, 0.0, 1.0, 0.0)
    _kernels.active.train_wording(case.shard, plan, case.features, case.learner, kind, n_outputs)
    steps = case.table - case.learner.table[:, :n_outputs]

    def loss(table):
        return reference.loss(kind, case.x[5] @ table + case.intercept, targets[0], weights[0])

    nudges = 1e-6 * np.eye(case.table.size).reshape(-1, *case.table.shape)
    slopes = np.array([loss(case.table + nudge) - loss(case.table - nudge) for nudge in nudges])
    gradient = steps / case.learner.feature_rates[:, None]
    np.testing.assert_allclose(gradient.ravel(), slopes / 2e-6, atol=1e-5)
    assert np.abs(gradient).max() > 0.01


def test_counts(target):
    rng = np.random.default_rng(0)
    starts = np.cumsum([3, 0, 1, 10, 0, 3000, 40])
    words, pairs = (rng.integers(-1, n, starts[-1], dtype=np.int32) for n in (N_WORDS, N_PAIRS))
    features = SimpleNamespace(n_words=N_WORDS, n_pairs=N_PAIRS)
    arrays = _kernels.active.count_wording(words, pairs, starts, features)
    found = sparse.csr_matrix(arrays[::-1], (len(starts) - 1, N_WORDS + N_PAIRS))
    for row, (start, stop) in zip(found, pairwise(starts), strict=True):
        counts = [
            np.bincount(terms[start:stop] + 1, minlength=n + 1)[1:]
            for terms, n in [(words, N_WORDS), (pairs, N_PAIRS)]
        ]
        expected = reference.sublinear(np.concatenate(counts))
        np.testing.assert_allclose(row.toarray()[0], expected, rtol=1e-6)
        assert (np.diff(1 * (row.indices >= N_WORDS)) >= 0).all()
