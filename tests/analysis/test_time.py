"""Versions and dates in order, the outcome by part, and the search for a shift."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from slda_fast._statistics.outcomes import Responses, net_promoter_points
from slda_fast._statistics.rows import StudyRows
from slda_fast._statistics.shifts import find_shifts, sharpened
from slda_fast._tables.timeline import Timeline


def timeline(cells, name="when", **options):
    return Timeline.read(pd.Series(cells, name=name), **options)


@pytest.mark.parametrize(
    ("name", "ordered"),
    [
        ("app", ["2.15.9", "2.15.10", "4.0.0-beta2", "4.0.0-beta10", "4.0.0", "10.0.1"]),
        ("app", ["v1", "v2", "v10"]),
        ("Version", ["8.1", "8.9", "8.10"]),
        ("version", ["1.2.10", "1.3.11", "2.1.12"]),
        ("build", ["998", "45382", "45390"]),
    ],
)
def test_versions_are_in_their_natural_order(name, ordered):
    found = timeline([*ordered[::-1], ""], name)
    assert found.period == "version" and found.periods.categories.tolist() == ordered
    assert found.periods.codes.tolist() == [*range(len(ordered) - 1, -2, -1)]


@pytest.mark.parametrize("cell", ["23.02.2017", "2017-02-23", "23 Feb 2017"])
def test_the_dates_of_releases_are_dates(cell):
    assert timeline([cell], "release").moments[0] == pd.Timestamp("2017-02-23")


def test_too_many_versions_lose_their_last_number():
    found = timeline(
        [f"1.{minor}.{patch}" for minor in range(12) for patch in range(40)], "version"
    )
    assert found.periods.categories.tolist() == [f"1.{minor}" for minor in range(12)]
    assert found.split("1.0.7")[0].tolist() == [0] * 7 + [1] * 473


@pytest.mark.parametrize(
    ("cells", "change_at", "name"),
    [
        (["3.9.1", "4.0.0", "4.0.1"], "4.0", "when 4.0"),
        (["3.9.1", "4.0.2", "10.0.0"], 4, "when 4"),
        (["2024-02-29 23:00", "2024-03-01 00:00", "2024-05-01 09:00"], "2024-03", "1 March 2024"),
        (["28/02/2024", "01/03/2024", "13/03/2024"], pd.Timestamp(2024, 3, 1), "1 March 2024"),
        ([2, 3, 10], "3", "when 3"),
    ],
)
def test_rows_count_as_after_from_the_moment_given(cells, change_at, name):
    found = timeline([*cells, None])
    sides, named = found.split(change_at)
    assert sides.tolist() == [0, 1, 1, -1] and named == name
    with pytest.raises(ValueError, match="change_at must be a value such as"):
        found.split("soon")
    with pytest.raises(ValueError, match="no rows on one side"):
        found.split("1" if found.period in ("version", "period") else "2001-01-01")


def test_distant_dates_are_left_out_with_a_remark():
    days = pd.date_range("2024-01-01", periods=300).strftime("%Y-%m-%d").tolist()
    found = timeline([*days, "2099-01-01", "1970-01-01"])
    assert found.periods.isna().tolist() == [False] * 300 + [True] * 2
    assert "2 rows dated far from the rest. Row 300 has '2099-01-01'" in found.remarks[0]
    assert not timeline([*days, *["2030-01-01"] * 50]).remarks


def test_the_automatic_period_shortens_to_show_a_dip():
    days = pd.date_range("2016-01-01", "2023-12-31")
    found = timeline(days)
    assert found.period == "year" and found.showing(0, 1000, 9999).period == "year"
    assert found.showing(0, 1000, 1200).period == "quarter"
    assert timeline(days, period="year").showing(0, 1000, 1200).period == "year"


def test_means_and_intervals_agree_with_a_direct_calculation():
    rng = np.random.default_rng(0)
    scores, weights = rng.integers(11, size=600).astype(float), rng.uniform(1, 3, 600)
    scores[:20] = np.nan
    parts, clusters = rng.integers(-1, 2, 600), np.arange(600) // 3
    rows = StudyRows.of(600, weights=weights, clusters=clusters)
    points = net_promoter_points(scores, "nps")
    table = Responses(points[:, None], [None], False, scores < 5, rows).table(parts)
    for part, row in table.iterrows():
        own = (parts == part) & ~np.isnan(scores)
        share = weights[own] / weights[own].sum()
        nps = 100 * (share[scores[own] >= 9].sum() - share[scores[own] <= 6].sum())
        errors = pd.Series(share * (points[own] - nps)).groupby(clusters[own]).sum()
        assert row.outcome == pytest.approx(nps) and row.outcome_of_texts == pytest.approx(-100)
        assert_allclose(row.outcome_high - nps, 1.98 * np.sqrt(errors @ errors), rtol=0.01)
        assert (row.n_rows, row.n_outcomes) == ((parts == part).sum(), own.sum())


def test_a_few_equal_values_do_not_look_certain():
    stars, parts = np.r_[[5.0] * 10, 1, 2, 3, 4, 5], np.r_[[0] * 10, [1] * 4, 2]
    table = Responses(stars[:, None], [None], False, stars > 0, StudyRows.of(15)).table(parts)
    assert table.outcome_low[0] < 4.8 and table.outcome_high[0] == 5
    assert table.outcome[2] == 5 and np.isnan(table.outcome_low[2])


@pytest.mark.parametrize("scores", [[9, 11], [9, 7.5], [1, 5]])
def test_an_nps_needs_its_scale(scores):
    with pytest.raises(ValueError, match="An NPS needs"):
        net_promoter_points(np.array(scores, float), "stars")


def test_a_dip_and_its_recovery_are_found_to_the_day():
    rng = np.random.default_rng(0)
    days = rng.integers(365, size=4000)
    values = rng.normal(size=(2, 4000)) - np.outer([0, 1.5], (days >= 200) & (days < 215))
    (fall, rise), main = find_shifts(values, days, StudyRows.of(4000), 0.05, good=[1, 1])
    assert fall[:4] == (1, 0, 200, 215) and rise[:4] == (1, 200, 215, 365)
    assert_allclose([fall.before, fall.after, rise.after], [0, -1.5, 0], atol=0.2)
    assert main == fall
    assert find_shifts(values, days, StudyRows.of(4000), 0.05, good=[1, -1]).main == rise


def test_a_clue_places_a_shift_better_but_cannot_move_it_far():
    errors, rows = [], StudyRows.of(2000)
    for seed in range(20):
        rng = np.random.default_rng(seed)
        days = rng.integers(365, size=2000)
        clue = 1.0 * (rng.random(2000) < np.where(days >= 180, 0.3, 0.02))
        outcome = rng.normal(size=2000) - 1.5 * clue
        shift = find_shifts([outcome], days, rows, 0.05).main
        errors.append([shift.at - 180, sharpened(shift, outcome, clue, days, rows) - 180])
        assert sharpened(shift, outcome, 1.0 * (days > 340), days, rows) < 260
    alone, helped = np.abs(errors).mean(axis=0)
    assert helped < alone / 2


@pytest.mark.parametrize("design", ["rare", "bursts", "weights"])
def test_the_search_seldom_finds_a_shift_in_noise(design):
    rng, n_found = np.random.default_rng(0), 0
    for _ in range(100):
        clusters = np.arange(1000) // (10 if design == "bursts" else 1)
        values = 1.0 * (rng.random(1000) < (0.02 if design == "rare" else 0.5))[clusters]
        weights = rng.lognormal(size=1000) if design == "weights" else None
        rows = StudyRows.of(1000, weights=weights, clusters=clusters)
        n_found += bool(find_shifts([values], rng.integers(365, size=1000)[clusters], rows, 0.05))
    assert n_found <= 5
