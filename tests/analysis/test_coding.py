"""Length, nested themes and tone, on fixed mentions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from slda_fast._statistics.coding import Coding
from slda_fast._statistics.differences import Study
from slda_fast._statistics.rows import StudyRows
from slda_fast._statistics.tables import groups_table, trends_table

N_ROWS = 6000


def study(counts, n_clauses, outcome, parents=None, tone=(), rates=False):
    """Each count is of clauses on that theme alone, which also mention its parent."""
    n_themes = counts.shape[1]
    parents = np.full(n_themes, -1) if parents is None else np.array(parents)
    starts = np.append(0, np.cumsum(n_clauses))
    themes = np.tile(np.arange(n_themes), len(counts)).repeat(counts.ravel())
    clauses = np.concatenate([s + np.arange(n) for s, n in zip(starts, counts.sum(1))])  # noqa: B905
    nested = parents[themes] >= 0
    clauses, themes = (
        np.append(clauses, clauses[nested]),
        np.append(themes, parents[themes[nested]]),
    )
    coding = Coding.of(clauses, themes, starts, parents, np.isin(np.arange(n_themes), tone))
    return Study.of(coding, 1.0 * outcome[:, None], [None], rates, StudyRows.of(len(outcome)))


@pytest.mark.parametrize("rates", [False, True])
def test_a_subject_that_only_goes_with_length_or_adds_to_it_has_no_effect(rates):
    rng = np.random.default_rng(0)
    others = 1 + rng.poisson(rng.gamma(3, 1, N_ROWS))
    counts = np.c_[rng.binomial(others, 0.08), 2 * (rng.random(N_ROWS) < 0.2)]
    outcome = 1.5 - 0.4 * others + rng.logistic(size=N_ROWS) * (1 if rates else 0.5)
    outcome = outcome > 0 if rates else outcome
    found = study(counts, others + counts.sum(axis=1), outcome, rates=rates).differences()
    assert (found.outcome_with - found.outcome_without)[0] < -0.1
    assert ((found.low < 0) & (found.high > 0)).all()


def test_a_broad_theme_includes_its_narrow_ones_and_hides_none():
    rng = np.random.default_rng(0)
    counts = 1 * (rng.random((N_ROWS, 4)) < [0.1, 0.2, 0.2, 0.3])
    outcome = counts @ [-1, -1, 0, 1] + rng.normal(size=N_ROWS) / 2
    lengths = counts.sum(axis=1) + rng.integers(1, 4, N_ROWS)
    nested = study(counts, lengths, outcome, parents=[-1, 0, 0, -1])
    difference = nested.differences().difference[:, 0]
    assert_allclose(difference[1:], [-1, 0, 1], atol=0.05)
    impact = difference[0] * nested.mentioned[:, 0].mean()
    assert impact == pytest.approx(-counts[:, :2].sum(axis=1).mean(), abs=0.02)


def test_a_broad_theme_with_no_mentions_of_its_own_is_still_measured():
    rng = np.random.default_rng(0)
    counts = 1 * (rng.random((N_ROWS, 3)) < [0, 0.1, 0.1])
    outcome = -counts.max(axis=1) + rng.normal(size=N_ROWS) / 2
    found = study(counts, counts.sum(axis=1) + 2, outcome, parents=[-1, 0, 0]).differences()
    assert_allclose(found.difference[:, 0], -0.95, atol=0.1)


def test_two_themes_of_one_clause_count_its_length_once():
    """Every clause costs a point, whatever it says."""
    rng = np.random.default_rng(0)
    lengths, is_said = rng.integers(2, 8, N_ROWS), rng.random((N_ROWS, 2)) < 0.5
    starts, (rows, themes) = np.append(0, lengths.cumsum()), is_said.nonzero()
    coding = Coding.of(starts[rows], themes, starts, np.full(2, -1), np.zeros(2, bool))
    outcome = rng.normal(size=(N_ROWS, 1)) / 4 - lengths[:, None]
    found = Study.of(coding, outcome, [None], False, StudyRows.of(N_ROWS)).differences()
    impact = is_said.mean(axis=0) @ found.difference[:, 0]
    assert impact == pytest.approx(-is_said.any(axis=1).mean(), abs=0.02)


def test_general_complaints_do_not_take_the_effect_of_their_cause():
    rng = np.random.default_rng(0)
    late = rng.random(N_ROWS) < 0.3
    upset = late + rng.normal(size=N_ROWS) / 2
    counts = 1 * np.c_[late, upset > 0.5]
    found = study(counts, np.full(N_ROWS, 4), -upset, tone=[1]).differences()
    assert found.difference[0, 0] == pytest.approx(-1, abs=0.05)
    assert found.high[1, 0] < -0.5


def test_shorter_texts_make_no_theme_differ_or_rise_and_a_real_gap_still_does():
    rng = np.random.default_rng(0)
    month = rng.integers(12, size=N_ROWS)
    late, lengths = month >= 9, np.where(month >= 9, 8, 3)
    counts = rng.multinomial(lengths, [0.05, 0.1, 0.2, 0.65])[:, :3]
    added = 3 * (rng.random(N_ROWS) < np.where(late, 0.3, 0.02))
    found = study(np.c_[counts, added], lengths + added, rng.normal(size=N_ROWS))
    groups = groups_table(found, pd.Categorical(late))
    trends = trends_table(found, pd.Categorical(month))
    assert ((groups.mentions - groups.mentions_elsewhere).abs() > 0.15).all()
    assert set(groups.topic[groups.mentions_differ]) == set(trends.topic[trends.rising]) == {3}
