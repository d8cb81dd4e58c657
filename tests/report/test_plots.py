"""The plots of an analysis."""

import numpy as np
import pytest

from slda_fast import plot
from tests.analysis.feedback import analysis
from tests.report.visits import found, marked_analysis, run, visits

figure = pytest.importorskip("matplotlib.figure")
PLOTS = "themes", "stances", "outcomes", "changes", "drivers", "impact", "groups", "trends"


def drawn(plot, *arguments, **options):
    ax = plot(*arguments, ax=figure.Figure().subplots(), **options)
    ax.figure.draw_without_rendering()
    return ax


def test_plots_name_the_target_and_the_unit():
    stars, verdict = analysis(), analysis("verdict")
    assert "mean “stars”\n(units of stars)" in drawn(stars.plot_drivers).get_xlabel()
    assert "rate of “good”\n(percentage points)" in drawn(verdict.plot_impact, "good").get_ylabel()
    assert drawn(stars.plot_groups).get_ylabel() == "shop"
    ax = drawn(stars.plot_trends)
    assert ax.get_xlabel() == "date, by month" and "(rising)" in ax.get_legend().texts[0].get_text()
    assert len(ax.lines[0].get_ydata()) == 12


def test_the_marks_are_the_tables_figures():
    tables = found()
    dots = drawn(tables.plot_themes).collections[-1].get_offsets()[:, 0]
    assert dots.tolist() == pytest.approx(100 * tables.themes.mentions)
    bars = drawn(tables.plot_stances).patches
    assert sorted(bar.get_width() for bar in bars) == pytest.approx(sorted(tables.stances.impact))
    monthly = visits().groupby(visits().date.dt.month).stars.mean()
    assert drawn(tables.plot_outcomes).lines[0].get_ydata() == pytest.approx(monthly.to_numpy())
    dots = drawn(tables.plot_outcomes, "region").collections[-1].get_offsets()[:, 0]
    assert sorted(dots) == pytest.approx(sorted(visits().groupby("region").stars.mean()))


def test_the_waterfall_runs_from_before_to_after():
    first, *_, last = drawn(run(visits(), time="date", change_at="2024-07-01").plot_changes).patches
    means = visits().groupby(visits().date.dt.month > 6).stars.mean().tolist()
    assert [first.get_x(), last.get_x() + last.get_width()] == pytest.approx(means)


@pytest.mark.parametrize("name", PLOTS)
def test_users_text_is_no_formula(name):
    assert drawn(getattr(marked_analysis(), f"plot_{name}")).has_data()


def test_versions_lie_in_their_order():
    frame = visits()[:300].assign(version=np.resize(["4.10", "4.9", "10.0.1"], 300))
    versions = run(frame, time="version")
    for ax in drawn(versions.plot_trends), drawn(versions.plot_outcomes):
        assert [tick.get_text() for tick in ax.get_xticklabels()] == ["4.9", "4.10", "10.0.1"]


def test_a_plot_that_has_no_table_says_what_is_missing():
    plain = run(visits()[:200], good=None)
    for name, advice in ("stances", "good="), ("changes", "change_at="), ("outcomes", "by="):
        with pytest.raises(ValueError, match=advice):
            getattr(plain, f"plot_{name}")()
    with pytest.raises(ValueError, match="no groups of 'shop'"):
        found().plot_groups(by="shop")
    with pytest.raises(ValueError, match="There is no label 'ugly'"):
        found("mood").plot_drivers("ugly")
    with pytest.raises(ValueError, match="plot_drivers"):
        plot.drivers(found().drivers)
