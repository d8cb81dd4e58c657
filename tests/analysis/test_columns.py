"""Dates, controls, groups and weights as people write them."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from slda_fast._analysis.inputs import encode_controls
from slda_fast._tables.columns import read_clusters, read_groups, read_weights
from slda_fast._tables.dates import read_times
from slda_fast._tables.timeline import Timeline

DAYS = pd.to_datetime(["2024-03-04", "2024-03-25", "2023-12-01"])


def column(*cells, name="when"):
    return pd.Series(cells, name=name)


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-03-04", "2024-03-25 23:30", "2023-12-01T00:10:00+09:00"],
        ["2024-03-04T23:00:00Z", "2024-03-25 23:30:00.5 -0800", "2023/12/1 11:00 PM PST"],
        ["04/03/2024", "25/03/2024", "2023-12-01"],
        ["3/4/24 9:15 AM", "3/25/24 17:00", "12/1/23"],
        ["4.3.2024", "25. 3. 2024", "01-12-2023"],
        ["March 4th, 2024", "25-Mar-24", "Fri Dec 01 20:19:24 +0000 2023"],
        ["2024年3月4日", "２０２４年３月２５日", "Fri, 01 Dec 2023 10:00:00 GMT"],
        [20240304, 20240325, 20231201],
        ["45355", "45376.75", "45261"],
        [1709510400, 1711324800, 1701388800],
        [1709510400000, 1711324800000, 1701388800000],
        [date(2024, 3, 4), date(2024, 3, 25), date(2023, 12, 1)],
        list(DAYS.tz_localize("Asia/Tokyo")),
        list(DAYS.to_period("D")),
    ],
    ids=lambda cells: str(cells[0]),
)
def test_dates_are_read_as_written(cells):
    times = read_times(column(*cells, None))
    assert times[:3].dt.normalize().tolist() == DAYS.tolist() and pd.isna(times[3])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Q1 2024", "2023-Q4", "N/A"], ["2023Q4", "2024Q1"]),
        (["Jan-24", "February 2024", "2024-03"], ["2024-01", "2024-02", "2024-03"]),
        ([2021, 2019], ["2019", "2021"]),
        ([10, 2, 1], ["1", "2", "10"]),
    ],
)
def test_coarse_dates_are_their_own_periods(cells, expected):
    assert list(map(str, Timeline.read(column(*cells)).periods.categories)) == expected


@pytest.mark.parametrize(
    ("n_days", "n_rows", "period"),
    [(9, 5000, "day"), (90, 5000, "week"), (700, 5000, "month"), (700, 300, "quarter")],
)
def test_the_period_suits_the_span_and_the_rows(n_days, n_rows, period):
    days = pd.to_timedelta(np.linspace(0, n_days, n_rows), unit="D")
    stray = pd.Timestamp("1900-01-01")
    assert Timeline.read(column(*(pd.Timestamp("2024-01-01") + days), stray)).period == period


def test_an_ambiguous_order_is_asked_about():
    cells = column("01/01/2024", "03/04/2024")
    with pytest.raises(ValueError, match=r"Row 1 has .03/04/2024. in 'when'.*--day-first"):
        read_times(cells)
    assert [read_times(cells, first)[1].month for first in (True, False)] == [4, 3]
    with pytest.raises(ValueError, match="two orders"):
        read_times(column("25/03/2024", "03/25/2024"))
    with pytest.raises(ValueError, match="not a date"):
        read_times(column("03/25/2024"), day_first=True)


@pytest.mark.parametrize("cell", ["soon", "today", "March 4", "10:30", "2024-02-30", "31/31/2024"])
def test_a_cell_that_is_no_date_is_named(cell):
    with pytest.raises(ValueError, match=f"Row 1 has .{cell}. in 'when', which is not a date"):
        read_times(column("2024-03-04", cell))


def test_controls_are_categories_or_numbers_and_may_be_missing():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "store": rng.integers(15, size=200) * 100,
            "region": rng.choice(["North", "north ", "South", "", None], 200),
            "price": np.where(np.arange(200) < 9, "n/a", rng.random(200).round(4).astype(str)),
            "product_id": np.arange(200) // 4,
        }
    )
    levels, controls, described = encode_controls([frame[name] for name in frame], 200)
    assert described == [
        "store (15 categories)",
        "region (3 categories)",
        "price (a number, with 9 blank or not a number)",
        "product_id (50 categories)",
    ]
    assert levels.tolist() == frame.product_id.tolist() and controls.shape == (200, 2 + 2 + 14)
    assert controls[:, 1].sum() == 9 and np.isfinite(controls.data).all()
    with pytest.raises(ValueError, match="no rows to compare"):
        encode_controls([pd.Series(np.arange(200), name="id")], 200)


def test_blanks_in_groups_clusters_and_weights():
    assert list(read_groups(column(2.0, None, 10.0))) == [2, "(blank)", 10]
    assert list(read_groups(column("b", "", "B ", "b"))) == ["b", "(blank)", "b", "b"]
    assert list(read_groups(column("10-19", "", "2-9")).categories) == ["2-9", "10-19", "(blank)"]
    assert len(set(read_clusters(column("a", "", None, "a")))) == 3
    assert read_weights(column("2", "", "0,5")).tolist() == [1, 0, 0.25]
    assert read_weights(column("2", "#DIV/0!")).tolist() == [1, 0]
    with pytest.raises(ValueError, match="Row 1 has"):
        read_weights(column(1, -1))
