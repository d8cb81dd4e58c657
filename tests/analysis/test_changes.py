"""The parts of a change, and trends that can be believed, on fixed mentions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from slda_fast._statistics.changes import contributions, share_changes
from slda_fast._statistics.coding import Coding
from slda_fast._statistics.tables import groups_table, rises, trends_table
from tests.analysis.test_tables import study

N_ROWS = 24_000


def test_a_contribution_is_the_change_in_share_times_the_effect():
    """The terms: a rising complaint, a steady one, and a new subject that has no effect."""
    n_covered = n_others = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        sides = rng.integers(-1, 2, 1500)
        chances = np.where(sides[:, None] == 1, [0.3, 0.2, 0.1], [0.02, 0.2, 0.001])
        mentioned = rng.random((1500, 3)) < chances
        outcome = mentioned @ [-1.5, -1, 0] - 0.5 * (sides == 1) + rng.normal(size=1500)
        table = contributions(study(mentioned, outcome), sides, 0, coverage=1)
        assert table.shows_change[0] and table.is_new.tolist()[1:] == [False, True]
        n_covered += table.low[0] < -0.42 < table.high[0]
        n_others += table.shows_change[1:].sum()
    assert n_covered >= 36 and n_others <= 3


def test_broad_themes_and_tone_count_nothing_twice():
    """Term 1 lies within term 0. Term 2 is tone, which follows term 1 and also rises by itself."""
    rng = np.random.default_rng(0)
    after = rng.integers(2, size=N_ROWS)
    narrow, other, mood = (rng.random((N_ROWS, 3)) < 0.1 + np.outer(after, [0.3, 0, 0.1])).T
    mentioned = np.c_[narrow | other, narrow, narrow & (rng.random(N_ROWS) < 0.5) | mood]
    outcome = -1.0 * mentioned[:, 0] - mentioned[:, 2] + 0.1 * rng.normal(size=N_ROWS)
    family = np.array([-1, 0, -1]), np.array([False, False, True])
    coding = Coding.of(*np.nonzero(mentioned), np.arange(N_ROWS + 1), *family)
    table = contributions(replace(study(mentioned, outcome), coding=coding), after, 0, coverage=1)
    change = outcome[after == 1].mean() - outcome[after == 0].mean()
    assert table.contribution.sum() == pytest.approx(change, abs=0.01)
    assert_allclose(table.contribution, [0.03, -0.43, -0.09], atol=0.025)


def test_with_no_outcome_the_change_is_that_of_the_shares():
    rng = np.random.default_rng(0)
    after = rng.integers(2, size=N_ROWS)
    mentioned = rng.random((N_ROWS, 3)) < np.where(after[:, None], [0.3, 0.1, 0.05], [0.1, 0.1, 0])
    table = share_changes(study(mentioned, np.full(N_ROWS, np.nan)), after)
    assert_allclose(table.contribution, [0.2, 0, 0.05], atol=0.02)
    assert table.shows_change.tolist() == [True, False, True]
    assert table.is_new.tolist() == [False, False, True]


def moves(months, chances, seed=0):
    """The themes that rise and those that fall. The last month is a December."""
    mentioned = np.random.default_rng(seed).random(np.shape(chances)) < chances
    table = trends_table(study(mentioned, 0.0 * months), pd.Categorical(months), months % 12)
    return [
        [move["topic"] for move in rises(table.assign(stance=None), way)]
        for way in ("rising", "falling")
    ]


def test_a_rise_must_be_recent_and_beyond_the_time_of_year():
    months = np.random.default_rng(1).integers(36, size=N_ROWS)
    is_autumn, is_late = months % 12 >= 9, months >= 27
    kinds = [is_late, ~is_late, is_autumn, is_late & (months < 35), is_autumn * (1 + is_late)]
    kinds.append(months < 5)
    assert moves(months, 0.05 + 0.15 * np.transpose(kinds)) == [[4, 0], [1]]


@pytest.mark.parametrize("n_strays", [0, 1, 5])
def test_a_period_too_small_to_judge_is_not_the_last(n_strays):
    months = np.append(np.arange(2400) // 200, np.full(n_strays, 12))
    chances = np.where(months == 11, 0.25, 0.1)[:, None]
    assert sum(moves(months, chances, seed) == [[0], []] for seed in range(20)) >= 19


def test_shares_by_group_allow_for_the_controls():
    """Young people raise theme 0, and are most of the north. Only theme 1 is the north's own."""
    rng = np.random.default_rng(0)
    north = rng.random(N_ROWS) < 0.5
    young = rng.random(N_ROWS) < np.where(north, 0.8, 0.2)
    mentioned = rng.random((N_ROWS, 2)) < 0.1 + np.c_[0.3 * young, 0.1 * north]
    outcome, groups = rng.normal(size=N_ROWS), pd.Categorical(north)
    assert groups_table(study(mentioned, outcome), groups).mentions_differ.all()
    table = groups_table(study(mentioned, outcome, levels=young), groups)
    assert table.mentions_differ.tolist() == [False, True] * 2
    assert_allclose(table.adjusted_mentions, [0.25, 0.1, 0.25, 0.2], atol=0.02)
