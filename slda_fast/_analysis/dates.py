"""A column of dates, as people write them, cut into periods."""

import re
import unicodedata
import warnings

import numpy as np
import pandas as pd

from slda_fast._analysis.columns import as_cells, place
from slda_fast._limits import MAX_PERIODS

PERIODS = {"hour": "h", "day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
# The period is the shortest that makes no more periods than this, of this many rows on average.
MAX_AUTOMATIC_PERIODS = 26
MIN_ROWS_A_PERIOD = 25

_EXCEL_DAYS = 20_000, 80_000  # since 1899-12-30: the years 1954 to 2119
_SECONDS = 1e8, 1e10  # since 1970: the years 1973 to 2286
_YEARS = 1000, 2999

_YEAR_LAST = re.compile(r"(?<![\d:])(?<!\d[-/.])(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)(?!\d)")
_REWRITES = [
    # A date belongs to its writer's own day, so the time zone is dropped.
    (
        r"(:\d\d(?:\.\d+)?(?: ?[ap]m)?) ?(?:z|(?:utc|gmt)?[-+]\d\d?:?(?:\d\d)?|[a-z]{1,3}[tc])\b",
        r"\1",
    ),
    (r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]", r"\1-\2-\3 "),
    (r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월]$", r"\1-\2-01"),
    (r"^q([1-4])[-/ ]?(\d{4})$", r"\2q\1"),
    (r"^(\d{4})[-/ ]?q([1-4])$", lambda found: f"{found[1]}-{3 * int(found[2]) - 2}-01"),
    # Excel shows a month as Jan-24.
    (r"^([a-z]{3})-(\d\d)$", r"1 \1 20\2"),
]


def read_periods(
    column: pd.Series, period: str = "auto", day_first: bool | None = None
) -> tuple[pd.Categorical, str]:
    """Return each row's period, in order of time and missing for a blank, and the period's name.

    Small whole numbers, such as a survey's waves, are periods as they stand.
    """
    if period != "auto" and period not in PERIODS:
        raise ValueError(f"The period must be 'auto' or one of {list(PERIODS)}, not {period!r}.")
    times = read_times(column, day_first)
    if times.isna().all():
        raise ValueError(f"No row has a date in {column.name!r}.")
    if times.dtype.kind == "M":
        period = _sensible_period(times.dropna()) if period == "auto" else period
        periods = pd.Categorical(times.dt.to_period(PERIODS[period]), ordered=True)
    else:
        period, periods = "period", pd.Categorical(times.astype("Int64"), ordered=True)
    if len(periods.categories) > MAX_PERIODS:
        raise ValueError(
            f"{column.name!r} makes {len(periods.categories):,} {period}s, and the limit is "
            f"{MAX_PERIODS}. Choose a longer period."
        )
    return periods, period


def _sensible_period(times: pd.Series) -> str:
    most = np.clip(len(times) // MIN_ROWS_A_PERIOD, 4, MAX_AUTOMATIC_PERIODS)
    distinct = times.drop_duplicates()
    chosen = "year"
    for name in reversed(PERIODS):
        # Only periods that have rows count, so that one stray date does not decide.
        periods = distinct.dt.to_period(PERIODS[name]).drop_duplicates()
        if len(periods) > most and distinct.dt.to_period(PERIODS[chosen]).nunique() > 1:
            break
        chosen = name
        # Dates that are all the first of a month are months, and not days.
        if len(periods) == len(distinct) and (periods.dt.start_time == distinct).all():
            break
    return chosen


def read_times(column: pd.Series, day_first: bool | None = None) -> pd.Series:
    """Return the column as times with no zone, or as the small numbers that it holds."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if isinstance(column.dtype, pd.DatetimeTZDtype) or column.dtype in ("M8[ns]", "M8[us]"):
        return column.dt.tz_localize(None)
    cells = as_cells(column, blank_words=True)
    distinct = cells[cells != ""].drop_duplicates()
    numbers = pd.to_numeric(distinct, errors="coerce")
    if len(numbers) and numbers.notna().all():
        times = _from_numbers(numbers.astype(np.float64))
    else:
        times = _from_words(distinct, day_first)
    if times.isna().any():
        raise ValueError(
            f"{place(distinct, times.isna())}, which is not a date. "
            "Write it as in 2024-03-31, or empty the cell."
        )
    return times.set_axis(distinct).reindex(cells).set_axis(column.index)


def _from_numbers(numbers: pd.Series) -> pd.Series:
    """Read the numbers in the way that most of them allow; the others become missing."""
    middle = numbers.median()
    if middle < _YEARS[0]:
        return numbers.where((numbers % 1 == 0) & (numbers.abs() < _YEARS[0]))
    for scale in 1, 1000:
        if _SECONDS[0] <= middle / scale <= _SECONDS[1]:
            seconds = numbers / scale
            return pd.to_datetime(seconds.where(seconds.between(*_SECONDS)), unit="s")
    if _EXCEL_DAYS[0] <= middle <= _EXCEL_DAYS[1]:
        days = numbers.where(numbers.between(*_EXCEL_DAYS))
        return pd.to_datetime(days, unit="D", origin="1899-12-30")
    layout = "%Y" if middle <= _YEARS[1] else "%Y%m" if middle < 1e6 else "%Y%m%d"
    return pd.to_datetime(numbers.map("{:.15g}".format), format=layout, errors="coerce")


def _from_words(cells: pd.Series, day_first: bool | None) -> pd.Series:
    texts = cells.map(lambda cell: unicodedata.normalize("NFKC", cell).lower().strip("' "))
    for pattern, replacement in _REWRITES:
        texts = texts.str.replace(re.compile(pattern), replacement, regex=True)
    if day_first is None:
        day_first = _is_day_first(cells, texts)

    def year_first(found: re.Match[str]) -> str:
        day, month = found.group(1, 3) if day_first else found.group(3, 1)
        year = found[4]
        if len(year) == 2:
            year = ("19" if year > "68" else "20") + year
        # pandas would swap an impossible month for the day.
        return f"{year}-{month:0>2}-{day:0>2}" if int(month) <= 12 else "?"

    texts = texts.str.replace(_YEAR_LAST, year_first, regex=True).str.strip().str.upper()
    # Without a year, pandas would supply one.
    texts = texts.where(
        texts.str.contains(r"\d{4}|\d\d?\W+[A-Z]{3,}\W+\d\d|[A-Z]{3}\W+\d\d?\W+\d\d")
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        times = pd.to_datetime(texts, format="mixed", errors="coerce", utc=True)
    return times.dt.tz_localize(None).where(times.dt.year >= _YEARS[0])


def _is_day_first(cells: pd.Series, texts: pd.Series) -> bool:
    """Tell from the whole column whether 03/04/2024 is in April."""
    parts = texts.str.extract(_YEAR_LAST)
    first, second = pd.to_numeric(parts[0]), pd.to_numeric(parts[2])
    day_first, month_first = (first > 12) & (second <= 12), (second > 12) & (first <= 12)
    if day_first.any() and month_first.any():
        raise ValueError(
            f"The dates are written in two orders. {place(cells, day_first)}, with the day first. "
            f"{place(cells, month_first)}, with the month first. Write them all in one order."
        )
    unclear = (first != second) & (first <= 12)
    if unclear.any() and not (day_first.any() or month_first.any()):
        raise ValueError(
            f"{place(cells, unclear)}, which is ambiguous: no date shows whether the day or the "
            "month comes first. Pass --day-first or --month-first (in Python, day_first=True or "
            "False)."
        )
    return bool(day_first.any())
