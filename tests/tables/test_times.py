"""A column of dates in any layout is read rightly, or the message names `date_format`."""

import numpy as np
import pandas as pd
import pytest

from slda_fast._tables.dates import read_times

MINUTES = np.sort(np.random.default_rng(0).integers(730 * 24 * 60, size=150))
TIMES = pd.Series(pd.Timestamp("2023-01-01") + pd.to_timedelta(MINUTES, unit="min"), name="when")

READ = [
    "%y.%m.%d", "%y-%m-%d", "%y/%m/%d %H:%M", "%y %m %d", "%d.%m.%y", "%d/%m/%y", "%m/%d/%y",
    "%d %m %Y", "%m %d %Y", "%d %m %y", "%d %m %Y %H:%M", "%Y %m %d", "%Y. %m. %d.", "%d.%m.%Y.",
    "%Y%m%d", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S", "%Y%m%dT%H%M%SZ", "%Y%m%d_%H%M",
    "%Y%m%d %H:%M:%S", "%d/%m/%Y %H.%M.%S", "%d.%m.%Y %H.%M", "%d.%m.%y %H.%M.%S",
    "%d.%m.%Y klo %H.%M", "%Y-%m-%d %H.%M.%S", "%Y-%m-%d %H-%M-%S", "%d/%m/%Y %Hh%M",
    "%m/%d/%Y %I.%M %p", "%H:%M %d/%m/%Y", "%d-%b-%y", "%d-%b-%y %I.%M.%S.000000 %p", "%d%b%Y",
    "%d %B %Y %H.%M", "%B %d, %Y at %I:%M %p", "%a %d/%m/%Y", "%Y-%m-%d %H:%M:%S.2566",
    "%Y-%m-%dT%H:%M:%S.123+0530", "%m/%d/%Y, %I:%M:%S %p", "%Y-%m-%d %H:%M:%S UTC",
]  # fmt: skip
ASKED_ABOUT = [
    "%y%m%d", "%d%m%y", "%m%d%y", "%d%m%Y", "%m%d%Y", "%y%m%d%H%M", "%y%m%d%H%M%S", "%d%m%Y%H%M",
    "%d%m%y%H%M", "%Y%j", "%Y-%d-%m", "%y-%b-%d", "%d/%m-%Y", "%H.%M %d.%m.%Y", "%d_%m_%Y",
]  # fmt: skip


def columns_in(layout):
    """As text and, if it is all digits, as pandas would read it."""
    cells = TIMES.dt.strftime(layout)
    return [cells, *(cells.astype(kind) for kind in (int, float) if cells[0].isdecimal())]


def assert_right(times, layout):
    unit = "min" if "%M" in layout else "h" if "%H" in layout else "D"
    assert times.tolist() == TIMES.dt.floor(unit).tolist()


@pytest.mark.parametrize("layout", READ)
def test_a_layout_that_the_column_settles_is_read(layout):
    for cells in columns_in(layout):
        assert_right(read_times(cells), layout)


@pytest.mark.parametrize("layout", ASKED_ABOUT)
def test_any_other_needs_a_format(layout):
    for cells in columns_in(layout):
        with pytest.raises(ValueError, match=r"Row \d+ has .* in 'when'.*date_format"):
            read_times(cells)
        assert_right(read_times(cells, date_format=layout), layout)


def read(*cells, **options):
    return read_times(pd.Series(cells, name="when"), **options).dt.strftime("%Y-%m-%d").tolist()


@pytest.mark.parametrize(
    "cells",
    [
        ["23.02.17", "24.03.31"],
        ["01.02.17", "01.03.18"],
        ["17/2/66", "18/2/66"],
        ["1402/11/28"],
        ["112/02/17"],
        [2302, 2303],
        [170203, 170204],
        [31524, 31624, 32024, 40124, 41524],
        [f"Mar-{day:02}" for day in range(1, 31)],
    ],
    ids=lambda cells: str(cells[0]),
)
def test_what_could_be_two_dates_is_not_guessed(cells):
    with pytest.raises(ValueError, match="date_format"):
        read(*cells)


def test_day_first_settles_spaces_and_short_years_unless_the_column_contradicts_it():
    assert read("03 01 2023", day_first=True) == ["2023-01-03"]
    assert read("03 01 2023", day_first=False) == ["2023-03-01"]
    assert read("23.02.17", day_first=True) == ["2017-02-23"]
    with pytest.raises(ValueError, match=r"year may come first.*date_format"):
        read_times(TIMES.dt.strftime("%y.%m.%d"), day_first=True)


@pytest.mark.parametrize(
    ("cell", "layout"),
    [
        ("29/2/2567", "%d/%m/%Y"),
        ("๒๙/๒/๒๕๖๗", "%d/%m/%Y"),
        ("2567-02-29 10:00", "%Y-%m-%d %H:%M"),
        (25670229, "%Y%m%d"),
        ("29 Feb 2567", "%d %b %Y"),
    ],
)
def test_buddhist_years_are_converted(cell, layout):
    assert read(cell) == read(cell, date_format=layout) == ["2024-02-29"]


def test_a_format_is_checked_and_spares_true_dates():
    assert read("17.02.23", pd.Timestamp("2023-03-01"), date_format="%d.%m.%y")[1] == "2023-03-01"
    assert read("17.02.23 23:00 -0800", date_format="%d.%m.%y %H:%M %z") == ["2023-02-17"]
    with pytest.raises(ValueError, match=r"Row 1 has 'soon'.*date_format '%d.%m.%y'"):
        read("17.02.23", "soon", date_format="%d.%m.%y")
    with pytest.raises(ValueError, match="must have a year"):
        read("17.02.23", date_format="DD.MM.YY")
    with pytest.raises(ValueError, match="leave out day_first"):
        read("17.02.23", date_format="%d.%m.%y", day_first=True)


@pytest.mark.parametrize("per_second", [1, 10**3, 10**6, 10**9])
def test_counts_of_seconds_are_still_read(per_second):
    seconds = (TIMES - pd.Timestamp(0)) // pd.Timedelta(seconds=1)
    assert read_times(seconds * per_second).dt.round("s").tolist() == TIMES.tolist()
