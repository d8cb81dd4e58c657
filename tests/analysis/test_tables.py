"""Groups and trends on fixed mentions, and the folds."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from slda_fast._analysis.folds import assign_folds
from slda_fast._statistics.differences import Study
from slda_fast._statistics.rows import StudyRows
from slda_fast._statistics.tables import drivers_table, groups_table, trends_table

N_ROWS = 4000


def study(mentioned, outcome, **rows):
    return Study.of(mentioned, outcome[:, None], [None], False, StudyRows.of(len(outcome), **rows))


def test_drivers_are_ranked_by_impact():
    rng = np.random.default_rng(0)
    mentioned = rng.random((N_ROWS, 3)) < [0.3, 0.05, 0.4]
    outcome = mentioned @ [0, 2, -1] + rng.normal(size=N_ROWS)
    table = drivers_table(study(mentioned, outcome))
    assert table.topic.tolist() == [2, 1, 0] and table.shows_effect.tolist() == [True, True, False]
    assert_allclose(table.impact, [-0.4, 0.1, 0], atol=0.03)
    first = mentioned[:, 2]
    assert table.mentions[0] == pytest.approx(first.mean())
    assert table.raw_difference[0] == pytest.approx(outcome[first].mean() - outcome[~first].mean())


def test_groups_differ_in_mentions_or_in_effect():
    rng = np.random.default_rng(0)
    north = rng.random(N_ROWS) < 0.4
    mentioned = rng.random((N_ROWS, 3)) < 0.2 + 0.1 * np.outer(north, [1, 0, 0])
    outcome = mentioned.sum(axis=1) + mentioned[:, 1] * north + rng.normal(size=N_ROWS)
    groups = pd.Categorical(np.where(north, "north", "south"))
    table = groups_table(study(mentioned, outcome), groups)
    assert table.group.tolist() == ["north"] * 3 + ["south"] * 3
    assert table.mentions_differ.tolist() == [True, False, False] * 2
    assert table.effect_differs.tolist() == [False, True, False] * 2
    assert_allclose(table.difference, [1, 2, 1, 1, 1, 1], atol=0.15)


def test_a_rise_is_flagged_from_its_start_and_a_change_of_mix_only_without_the_control():
    rng = np.random.default_rng(0)
    month = rng.integers(12, size=N_ROWS)
    late = month >= 9
    newcomer = rng.random(N_ROWS) < np.where(late, 0.6, 0.1)
    mentioned = rng.random((N_ROWS, 4)) < 0.1 + 0.2 * np.c_[late, newcomer, ~late, month == 4]
    outcome, periods = rng.normal(size=N_ROWS), pd.Categorical(month)

    raw = trends_table(study(mentioned, outcome), periods)
    assert set(raw.topic[raw.rising]) == {0, 1}
    assert_allclose(raw.adjusted_mentions, raw.mentions, atol=1e-6)
    adjusted = trends_table(study(mentioned, outcome, levels=newcomer), periods)
    assert adjusted[adjusted.rising][["topic", "period"]].values.tolist() == [
        [0, month] for month in (9, 10, 11)
    ]
    by_month = adjusted[adjusted.topic == 1][["mentions", "adjusted_mentions"]]
    assert_allclose(by_month[9:].mean() - by_month[:9].mean(), [0.1, 0], atol=0.04)


def test_copies_and_clusters_stay_within_a_fold():
    rng = np.random.RandomState(0)
    copies, clusters = rng.randint(5000, size=1000), rng.randint(600, size=1000)
    folds = pd.Series(assign_folds(copies, clusters, rng))
    assert folds.groupby(copies).nunique().max() == folds.groupby(clusters).nunique().max() == 1
    assert_allclose(folds.value_counts(), 200, atol=25)


def test_a_stock_phrase_does_not_chain_all_the_clusters_into_one_fold():
    rows = np.arange(400)
    folds = pd.Series(assign_folds(rows * (rows % 5 > 0), rows // 10, np.random.RandomState(0)))
    assert folds.value_counts().tolist() == [80] * 5
    assert folds.groupby(rows // 10).nunique().max() == 1


def test_customers_who_write_in_both_groups_give_a_paired_test():
    """Whether a customer repeats or avoids their earlier subject, the test keeps its level."""
    groups, clusters = pd.Categorical(np.repeat(["a", "b"], 300)), np.tile(np.arange(300), 2)

    def n_differing(second_of, column="mentions_differ", n_runs=100):
        found = 0
        for seed in range(n_runs):
            rng = np.random.default_rng(seed)
            first = rng.random((300, 1)) < 0.5
            mentioned, outcome = second_of(first, rng.normal(size=300), rng)
            found += groups_table(study(mentioned, outcome, clusters=clusters), groups)[
                column
            ].any()
        return found

    def avoids(first, mood, rng):
        return np.vstack([first, ~first]), np.tile(mood, 2) + 0.3 * rng.normal(size=600)

    def adds(first, mood, rng):
        return np.vstack([first, first | (rng.random((300, 1)) < 0.12)]), rng.normal(size=600)

    def minds_more(first, mood, rng):
        outcome = np.append(mood, mood + 0.3 * first[:, 0]) + 0.3 * rng.normal(size=600)
        return np.vstack([first, first]), outcome

    assert n_differing(avoids) <= 9 and n_differing(avoids, "effect_differs") <= 9
    assert n_differing(adds, n_runs=20) >= 18
    assert n_differing(minds_more, "effect_differs", n_runs=20) >= 18


@pytest.mark.parametrize("rates", [False, True])
def test_copies_of_the_rows_give_the_intervals_of_the_rows(rates):
    rng = np.random.default_rng(0)
    mentioned = rng.random((200, 30)) < rng.uniform(0.05, 0.9, 30)
    outcome = 1.0 * (rng.random((200, 1)) < 0.05)

    def widths(times):
        rows = np.tile(np.arange(200), times)
        found = Study.of(
            mentioned[rows], outcome[rows], [None], rates, StudyRows.of(len(rows), clusters=rows)
        ).differences()
        return found.high - found.low

    assert_allclose(widths(11), widths(1), rtol=0.05)
