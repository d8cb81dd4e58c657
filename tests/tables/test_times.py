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
    "%d/%m/%Y %H", "%Y-%m-%dT%H", "%d/%b/%Y:%H:%M:%S +0100",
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


@pytest.mark.parametrize(
    "cell",
    [
        "Reviewed in the United States on September 3, 2021",
        "Reviewed in Trinidad and Tobago 🇹🇹 on 3 September 2021",
        "Rezension aus Deutschland vom 3. September 2021",
        "Commenté en France le 3 septembre 2021",
        "Recensito negli Stati Uniti il 3 settembre 2021",
        "2021年9月3日に日本でレビュー済み",
        "3 Eylül 2021 tarihinde Türkiye’de değerlendirildi",
        "Posted on 2021-09-03 (edited)",
        "September 3,2021",
        "Friday, Sept. 3rd, 2021",
        "3 de septiembre de 2021",
        "sexta-feira, 3 de set. de 2021 às 15h04",
        "3 сентября 2021 г., 15:04",
        "3 września 2021",
        "3. září 2021",
        "3. syyskuuta 2021 klo 15.04",
        "2021. szeptember 3.",
        "2021. gada 3. septembris",
        "3 Σεπτεμβρίου 2021",
        "3 בספטמבר 2021",
        "٣ سبتمبر ٢٠٢١",
        "٣\u200f/٩\u200f/٢٠٢١",
        "3 सितंबर 2021",
        "3 ก.ย. 2564",
        "ngày 3 tháng 9 năm 2021",
        "2021년 9월 3일 금요일",
        "Fri Sep 03 20:19:24 +0000 2021",
        "Fri Sep 03 2021 23:19:24 GMT-0700 (Pacific Daylight Time)",
        "2021-W35-5",
    ],
)
def test_a_date_in_any_language_and_among_words(cell):
    assert read(cell, day_first=True) == ["2021-09-03"]


@pytest.mark.parametrize(
    "cell",
    [
        "2024/03/31 11:15:22 午後 GMT+9",
        "2024/03/31 下午 11:15:22 GMT+8",
        "2024. 3. 31 오후 11:15:22",
        "2024/03/31 11:15:22 p. m. GMT-5",
        "2024年3月31日 23時15分22秒",
        "31 mars 2024 à 23:15:22 UTC+2",
    ],
)
def test_a_time_of_day_in_any_language(cell):
    times = read_times(pd.Series([cell, "2024-04-01 12:05 AM", "1 Apr 2024 12pm"]))
    assert list(map(str, times.dt.time)) == ["23:15:22", "00:05:00", "12:00:00"]
    assert times[0].day == 31


def test_the_column_settles_which_language_a_name_is_in():
    assert read("3 listopada 2021", "3 marca 2021")[0] == "2021-11-03"
    assert read("3 listopada 2021", "3 ožujka 2021")[0] == "2021-10-03"
    assert read("mar, 2 nov 2021", "mar, 2 mar 2021", "lun, 2 ago 2021") == [
        "2021-11-02", "2021-03-02", "2021-08-02"
    ]  # fmt: skip
    assert read("3 mai 2021", "3 de enero de 2021", "June 3, 2021", "3. März 2021") == [
        "2021-05-03", "2021-01-03", "2021-06-03", "2021-03-03"
    ]  # fmt: skip


@pytest.mark.parametrize(
    "cells",
    [
        ["03.2021", "10.2020"],
        [3.2021, 10.202],
        ["2021.03", "2020.10"],
        [2021.03, 2020.1],
        ["2021M03", "2020M10"],
        ["Stayed in March 2021", "octobre 2020"],
        ["Mrz-21", "Okt-20"],
    ],
    ids=str,
)
def test_months(cells):
    assert read(*cells) == ["2021-03-01", "2020-10-01"]


def test_a_week_starts_on_its_monday():
    assert read("2024-W05", "2020W53", "KW 1/2025") == ["2024-01-29", "2020-12-28", "2024-12-30"]


@pytest.mark.parametrize(
    "cell",
    [
        "3 listopada 2021",
        "2 weeks ago",
        "3–5 March 2021",
        "March–April 2021",
        "March 3, 2021, edited April 4, 2021",
        "Sprint 5/2024",
        "FY 2024",
        "2021-W53",
        "2021.25",
        "2021-03-03 25:00",
    ],
)
def test_words_are_not_forced_into_a_date(cell):
    with pytest.raises(ValueError, match="date_format"):
        read(cell)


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
