"""Adjusted differences on fixed mentions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit

from slda_fast._statistics.differences import differences
from slda_fast._statistics.intervals import q_values, q_values_by_theme
from slda_fast._statistics.rows import StudyRows
from slda_fast._statistics.shares import shares

SLOPES = np.array([1.0, -0.7, 0.0])
DESIGNS = pytest.mark.parametrize(
    ("weighted", "clustered"), [(False, False), (True, False), (False, True), (True, True)]
)


def measure(mentioned, outcomes, rates, **rows):
    outcomes = np.asarray(outcomes, dtype=float).reshape(len(mentioned), -1)
    mentioned = sparse.csr_matrix(mentioned, dtype=float)
    return differences(mentioned, outcomes, StudyRows.of(len(outcomes), **rows), rates=rates)


def confounded(weighted, clustered, n_rows=6000):
    """Return mentions, log odds, the arguments of `StudyRows`, and the dense design."""
    rng = np.random.default_rng(0)
    levels, age = np.arange(n_rows) % 6, rng.normal(size=(n_rows, 1))
    clusters = rng.integers(300, size=n_rows)
    mood = rng.normal(size=300)[clusters] * clustered
    mentioned = rng.random((n_rows, 3)) < expit(age + (0.3 * levels + mood - 2)[:, None])
    scores = mentioned @ SLOPES + 0.5 * age[:, 0] - 0.2 * levels + mood
    rows = {
        "levels": levels,
        "controls": age,
        "weights": rng.uniform(0.2, 1.8, n_rows) if weighted else np.ones(n_rows),
        "clusters": clusters if clustered else np.arange(n_rows),
    }
    return mentioned, scores, rows, np.hstack([mentioned, age, np.eye(6)[levels]])


@DESIGNS
def test_numbers_agree_with_statsmodels(weighted, clustered):
    sm = pytest.importorskip("statsmodels.api")
    mentioned, scores, rows, X = confounded(weighted, clustered)
    y = scores + np.random.default_rng(1).normal(size=len(X)) * (1 + mentioned[:, 0])
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": rows["clusters"]}}
    fit = sm.WLS(y, X, rows["weights"]).fit(**robust if clustered else {"cov_type": "HC1"})
    found = measure(mentioned, y, False, **rows)
    assert_allclose(found.difference[:, 0], fit.params[:3], atol=1e-7)
    assert_allclose(found.error[:, 0], fit.bse[:3], rtol=3e-4 if weighted else 1e-7)
    assert_allclose((found.high - found.low)[:, 0], np.ptp(fit.conf_int()[:3], axis=1), rtol=0.04)


@DESIGNS
def test_rates_agree_with_statsmodels(weighted, clustered):
    sm = pytest.importorskip("statsmodels.api")
    from statsmodels.tools.numdiff import approx_fprime

    mentioned, scores, rows, X = confounded(weighted, clustered)
    y, weights = 1.0 * (np.random.default_rng(1).random(len(X)) < expit(scores)), rows["weights"]
    model = sm.GLM(y, X, sm.families.Binomial(), var_weights=weights)
    params = model.fit().params
    influence = model.score_obs(params) @ np.linalg.inv(-model.hessian(params))
    found = measure(mentioned, y, True, **rows)

    for theme in range(3):
        without = X * (np.arange(X.shape[1]) != theme)
        share = weights * X[:, theme] / (weights @ X[:, theme])

        def changes(params, without=without):
            return model.predict(params, X) - model.predict(params, without)

        estimate = share @ changes(params)
        gradient = share @ approx_fprime(params, changes, centered=True)
        parts = influence @ gradient + share * (changes(params) - estimate)
        error = np.linalg.norm(np.bincount(rows["clusters"], parts))
        assert found.difference[theme, 0] == pytest.approx(estimate, abs=2e-4)
        assert found.error[theme, 0] == pytest.approx(error, rel=0.004)
        assert (found.high - found.low)[theme, 0] == pytest.approx(3.92 * error, rel=0.03)


def test_pairs_give_the_paired_difference():
    """With an intercept for every two rows the log odds ratio doubles, but not the difference."""
    rng = np.random.default_rng(0)
    pairs, mentioned = np.arange(4000) // 2, np.arange(4000)[:, None] % 2
    y = 1.0 * (rng.random(4000) < expit(rng.normal(size=2000)[pairs] + mentioned[:, 0]))
    changes = y[1::2] - y[::2]
    for rates in True, False:
        found = measure(mentioned, y, rates, levels=pairs)
        assert found.difference.item() == pytest.approx(changes.mean(), abs=0.005)
        assert found.error.item() == pytest.approx(changes.std() / np.sqrt(2000), rel=0.1)


def test_a_theme_that_decides_the_class_has_a_possible_difference():
    mentioned = np.random.default_rng(0).random((400, 2)) < 0.2
    found = measure(mentioned, np.eye(2)[1 * mentioned[:, 0]], True)
    assert_allclose(found.difference, [[-1, 1], [0, 0]], atol=0.005)
    assert (np.abs([found.low, found.high]) <= 1).all() and (found.low < found.high).all()
    assert (q_values(found.p_value) < 0.05).tolist() == [[True, True], [False, False]]


@pytest.mark.parametrize("rates", [True, False])
def test_what_the_rows_cannot_tell_is_missing(rates):
    rng = np.random.default_rng(0)
    levels, (usual, twin) = rng.integers(3, size=500), rng.random((2, 500)) < 0.3
    never, rare = np.zeros(500), np.arange(500) < 3
    mentioned = np.column_stack([usual, twin, twin, levels == 1, never, 1 - never, rare])
    found = measure(mentioned, rng.integers(2, size=500), rates, levels=levels)
    assert np.isnan(found.difference[:, 0]).tolist() == [False] + [True] * 6


def test_each_outcome_uses_the_rows_that_have_it():
    mentioned, scores, rows, _ = confounded(True, True, 600)
    outcomes = np.column_stack([scores**2, np.where(np.arange(600) < 400, scores**3, np.nan)])
    first_rows = {name: values[:400] for name, values in rows.items()}
    alone = measure(mentioned[:400], outcomes[:400, 1], False, **first_rows)
    together = measure(mentioned, outcomes, False, **rows)
    assert_allclose(np.array(together[:-1])[:, :, 1:], alone[:-1])


@pytest.mark.parametrize(
    ("chances", "rates"), [([0.04, 0.07, 0.12, 0.22, 0.55], False), ([0.04] * 25, True)]
)
def test_rare_themes_make_no_false_findings(chances, rates):
    """Plain sandwich intervals find a driver in most of these tables."""
    rng, found = np.random.default_rng(0), []
    for _ in range(8 if rates else 100):
        mentioned = rng.random((800, 20)) < np.geomspace(0.008, 0.1, 20)
        y = rng.choice(len(chances), 800, p=chances)
        p_values = measure(mentioned, np.eye(25)[y] if rates else y, rates).p_value
        found.append((q_values(p_values) <= 0.05).any())
    assert np.mean(found) <= 0.13


def test_an_idle_theme_has_one_chance_however_many_labels():
    p_values = np.array([[1e-9, 1e-9, 1e-9], [1e-9, 0.02, np.nan], [0.02, 0.5, 0.9], [np.nan] * 3])
    assert (q_values(p_values) <= 0.05).sum(axis=1).tolist() == [3, 2, 1, 0]
    assert (q_values_by_theme(p_values) <= 0.05).sum(axis=1).tolist() == [3, 2, 0, 0]
    assert_allclose(q_values_by_theme(p_values[:, :1]), q_values(p_values[:, :1]))


def test_shares_have_wilsons_interval_and_copies_in_a_cluster_do_not_narrow_it():
    proportion = pytest.importorskip("statsmodels.stats.proportion")
    mentioned = sparse.csr_matrix(np.arange(500)[:, None] < [0, 7, 200], dtype=float)
    expected = proportion.proportion_confint(np.array([0, 7, 200]), 500, method="wilson")
    assert_allclose(shares(mentioned, StudyRows.of(500)).interval(), expected, atol=2e-4)
    copies = np.arange(2000) // 4
    repeated = shares(mentioned[copies], StudyRows.of(2000, clusters=copies))
    assert_allclose(repeated.interval(), expected, atol=1e-3)


@pytest.mark.parametrize("rates", [True, False])
def test_it_does_not_matter_which_control_gives_the_levels(rates):
    """The second way has too many columns to be held dense."""
    mentioned, scores, rows, _ = confounded(False, True, 3000)
    y = scores + np.random.default_rng(1).logistic(size=3000)
    y, store = 1.0 * (y > 0) if rates else y, np.arange(3000) // 25
    as_levels = measure(mentioned, y, rates, levels=store, controls=np.eye(6)[rows["levels"], 1:])
    as_columns = measure(
        mentioned, y, rates, levels=rows["levels"], controls=np.eye(120)[store, 1:]
    )
    assert_allclose(as_levels.difference, as_columns.difference, atol=2e-4)
    assert_allclose(as_levels.error, as_columns.error, rtol=0.005)
