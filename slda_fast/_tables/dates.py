"""Dates as people and programs write them. An ambiguous one is never guessed."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._tables.columns import as_cells
from slda_fast._tables.month_names import named_months
from slda_fast._tables.remarks import first_cell

_GIVE_FORMAT = 'Give the layout with --date-format (in Python, date_format), such as "%d.%m.%y".'

_EXCEL_DAYS = 30_000, 60_000  # since 1899-12-30: the years 1982 to 2064
_SECONDS = 1e8, 1e10  # since 1970: the years 1973 to 2286
# Other years are of another calendar, such as Persian 1402, or are no years at all.
_YEARS = 1700, 2199
_LAST_SHORT_YEAR = 2040  # 17/2/66 is not in 2066
_BUDDHIST_YEAR, _BUDDHIST_OFFSET = "25(?:1[3-9]|[2-9]\\d)", 543

# Runs of digits, by their length: the layout that is read, and those that could pass for a count
# of seconds or days.
_COMPACT = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_UNREAD = {
    10: ("%y%m%d%H%M", "%d%m%y%H%M", "%m%d%y%H%M"),
    12: ("%y%m%d%H%M%S", "%d%m%y%H%M%S", "%m%d%y%H%M%S", "%d%m%Y%H%M", "%m%d%Y%H%M"),
}
_FEW_DATES = 5  # fewer different ones may fit a layout by chance
# A part of the dates that spans this much is their day, if another spans less and can be the year.
_SPAN_OF_DAYS, _SPAN_OF_YEARS = 25, 15

_ISO = re.compile(
    r"(?a)(?:19|20)\d\d-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[-+]\d\d:?\d\d)?)?"
)
_FRACTION_OF_SECOND = re.compile(r"(?<=:\d\d:\d\d)[.,]\d+")
# These give a time its colons.
_TIME_REWRITES = [
    (r"^(\d{4})(\d\d)(\d\d)(?=$|[t _-])", r"\1-\2-\3"),
    (
        r"^(\d{4}-\d\d-\d\d)[t _-](\d\d)(\d\d)(\d\d)?(?:\.\d+)?(?![\d:])",
        lambda m: _with_time(*m.groups()),
    ),
    (
        r"^([^:]*(?:\d{4}|[-/. ]\d\d))\.?(?:,? (?:at |[uo]m |klo |kl\.? )?|[t_])"
        r"(\d\d?)[-.](\d\d)(?:[-.](\d\d)(?:[.,]\d+)?)?(?![\d./])",
        lambda m: _with_time(*m.groups()),
    ),
    (r"^(\d+[-/.]\w+[-/.]\d+|.*\d\D+\d{4})[t ](\d\d)$", r"\1 \2:00"),
    (r"(?<=\d):(?=\d\d:\d\d:\d\d)", " "),  # as in a web server's log
    (r"(\d\d?)[時时시] ?(\d\d?)[分분](?: ?(\d\d?)[秒초])?", lambda m: _with_time("", *m.groups())),
]
_AM, _PM = r"a\.? ?m|π\.μ|ص|sa|öö", r"p\.? ?m|μ\.μ|م|ch|ös"
# A date belongs to its writer's own day, so the time zone is dropped.
_CLOCK = re.compile(
    r"(?<![\d:])(?P<hour>\d\d?)"
    r"(?:[:h](?P<minute>\d\d?)(?::(?P<second>\d\d?))?|(?= ?[ap]m\b))(?![\d:])"
    rf"(?: ?(?:(?P<am>{_AM})|(?P<pm>{_PM}))\b\.?)?"
    r"(?:(?:[^\W\d]|[ (]){0,12}[-+−]\d\d?(?::?\d\d)?(?![\d./-]))?"
)
_BEFORE_NOON, _AFTER_NOON = "午前|上午|오전", "午後|下午|晚上|오후"
# These make a date year-month-day. Words may surround a whole date, but "week 5/2024" is not May.
_DATE_REWRITES = [
    (
        r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(?:(\d\d?) ?[日일])?",
        lambda m: _iso(m[1], m[2], m[3] or "1"),
    ),
    (r"(?:(\d\d?) )?(?:tháng|thg) (\d\d?)\D+(\d{4})", lambda m: _iso(m[3], m[2], m[1] or "1")),
    (r"^\D*(\d{4}) ?([-/. ]) ?(\d\d?) ?\2 ?(\d\d?)\D*$", lambda m: _iso(*m.group(1, 3, 4))),
    (r"^(\d{4})(?:[-/.m](\d\d?))?$", lambda m: _iso(m[1], m[2] or "1", "1")),
    (r"^(\d\d?)[-/.](\d{4})$", lambda m: _iso(m[2], m[1], "1")),
    (r"^(q[1-4]|(?:w|wk|week|kw) ?\d\d?)[-/., ]*(\d{4})$", r"\2\1"),
    (r"^(\d{4})[-/ ]?q([1-4])$", lambda m: _iso(m[1], str(3 * int(m[2]) - 2), "1")),
    (r"^(\d{4})[-/ ]?(?:w|wk|week|kw) ?(\d\d?)(?:-?([1-7]))?$", lambda m: _in_week(*m.groups("1"))),
]
_THREE_NUMBERS = re.compile(r"^\D*(\d\d?) ?([-/. ]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)\D*$")
# The day and the year beside a month's name. Excel shows a month as Jan-24.
_BESIDE_A_NAME = re.compile(
    r"\D*(?:(?P<day>\d\d?)\D+(?P<year>\d{4}|\d\d)|(?P<first>\d{4})(?:\D+(?P<last>\d\d?))?)\D*"
    r"|\D+-(?P<short>\d\d)"
)


def read_times(
    column: pd.Series, day_first: bool | None = None, date_format: str | None = None
) -> pd.Series:
    """Return the column as times with no zone, or as the small numbers that it holds."""
    if date_format is not None and day_first is not None:
        raise ValueError("date_format gives the order of day and month, so leave out day_first.")
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if column.dtype.kind == "M" and isinstance(column.array, pd.arrays.DatetimeArray):
        column = column.dt.tz_localize(None)
        if not (column.dt.year > _YEARS[1]).any():
            return column
    cells = as_cells(column, blank_words=True)
    distinct = cells[cells != ""].drop_duplicates()
    if date_format is None and all(map(_ISO.fullmatch, distinct.tolist())):
        times = pd.to_datetime(distinct.str[:19], format="ISO8601", errors="coerce")
    else:
        texts = distinct.map(_plain_digits).astype(object)
        if date_format is not None:
            times = _from_format(texts, date_format)
        elif pd.to_numeric(texts := _with_months(texts), errors="coerce").notna().all():
            times = _from_numbers(texts)
        else:
            times = _from_words(distinct, texts.str.lower(), day_first)
    if times.isna().any():
        where = first_cell(distinct, times.isna())
        raise ValueError(
            f"{where}, which is not a date in the date_format {date_format!r}."
            if date_format
            else f"{where}, which is not a date, or could be several. {_GIVE_FORMAT} "
            "Or write it as in 2024-03-31, or empty the cell."
        )
    return times.set_axis(distinct).reindex(cells).set_axis(column.index)


def _plain_digits(cell: str) -> str:
    """With ASCII digits and single spaces, and a whole number without its ".0"."""
    if not cell.isascii():
        cell = re.sub(r"\d", lambda m: str(int(m[0])), unicodedata.normalize("NFKC", cell))
        cell = re.sub("[\u200e\u200f\u061c\u202a-\u202e]", "", cell)  # marks of direction
    cell = " ".join(cell.strip("'").split())
    return cell[:-2] if cell.endswith(".0") and cell[:-2].isdecimal() else cell


def _with_months(texts: pd.Series) -> pd.Series:
    """Give a slash to 03.2021 and 2021.03, which as numbers may have lost their last zeros."""
    for form, sure, width in (
        (r"(\d\d?)\.((?:19|2)\d{0,3})", r"\.\d{4}", 4),
        (r"(\d{4})\.(0[1-9]|1[0-2]?)", r"\.0", 2),
    ):
        if texts.str.fullmatch(form).all() and texts.str.contains(sure).any():
            parts = texts.str.extract(form)
            return (parts[0] + "/" + parts[1].str.ljust(width, "0")).astype(object)
    return texts


def _common_era(texts: pd.Series, before: str = r"(?<!\d)", after: str = r"(?!\d)") -> pd.Series:
    """Thai years are changed before the date is parsed, since they have other leap years."""
    pattern = re.compile(f"{before}{_BUDDHIST_YEAR}{after}")
    return texts.str.replace(pattern, lambda m: str(int(m[0]) - _BUDDHIST_OFFSET), regex=True)


def _from_format(texts: pd.Series, layout: str) -> pd.Series:
    if not (isinstance(layout, str) and re.search("%[YyGcx]", layout)):
        raise ValueError(f'date_format must have a year, as "%d.%m.%y" has, not {layout!r}.')
    layout = " ".join(unicodedata.normalize("NFKC", layout).split())
    example = datetime(2000, 10, 10, 10).strftime(layout)
    if example.isdecimal():  # a column of numbers has lost its leading zeros
        texts = texts.str.zfill(len(example))
        if "%Y" in layout:
            texts = _common_era(texts, f"(?<=^.{{{example.index('2000')}}})", "")

    def parsed(text: str) -> datetime | None:
        with suppress(ValueError, re.error):
            return datetime.strptime(text, layout).replace(tzinfo=None)
        # Excel turns some of a column's cells into true dates, which come in ISO's order.
        with suppress(ValueError):
            return datetime.fromisoformat(text).replace(tzinfo=None) if text[4:5] == "-" else None
        return None

    return pd.to_datetime(_common_era(texts).map(parsed), errors="coerce")


def _from_numbers(texts: pd.Series) -> pd.Series:
    """Read the numbers in the way that most of them allow; the others become missing."""
    numbers = pd.to_numeric(texts).astype(np.float64)
    middle, width = numbers.median(), int(texts.str.len().median())
    if middle < 1000:
        return numbers.where((numbers % 1 == 0) & (numbers.abs() < 1000))

    def in_layout(cells: pd.Series, layout: str) -> pd.Series:
        cells = cells.where(cells.str.len() == width)
        times = pd.to_datetime(cells, format=layout, errors="coerce")
        return times.where(times.dt.year.between(1900 if width > 4 else _YEARS[0], _YEARS[1]))

    if width in _COMPACT:
        times = in_layout(_common_era(texts, "^", ""), _COMPACT[width])
        if times.notna().mean() > 0.5:
            return times
    nothing = pd.Series(pd.NaT, texts.index)
    width += width in (9, 11)  # a leading zero may be lost
    fits = (in_layout(texts.str.zfill(width), form).notna() for form in _UNREAD.get(width, ()))
    if len(texts) >= _FEW_DATES and any(fit.mean() > 0.9 for fit in fits):
        return nothing
    for scale in 1, 1e3, 1e6, 1e9:
        if _SECONDS[0] <= middle / scale <= _SECONDS[1]:
            seconds = numbers / scale
            return pd.to_datetime(seconds.where(seconds.between(*_SECONDS)), unit="s")
    # Dates such as 31524, for 15 March, all end in their year.
    ends_in_year = len(texts) >= _FEW_DATES and (numbers % 100).nunique() == 1
    if _EXCEL_DAYS[0] <= middle <= _EXCEL_DAYS[1] and not ends_in_year:
        days = numbers.where(numbers.between(_EXCEL_DAYS[0] - 10_000, _EXCEL_DAYS[1]))
        return pd.to_datetime(days, unit="D", origin="1899-12-30")
    return nothing


def _iso(year: str, month: object, day: str) -> str:
    if len(year) == 2:
        year = ("19" if year > "68" else "20") + year
    return f"{year}-{month:0>2}-{day:0>2}"


def _in_week(year: str, week: str, day: str) -> str:
    with suppress(ValueError):
        return f"{datetime.fromisocalendar(int(year), int(week), int(day)):%Y-%m-%d}"
    return "?"


def _with_time(date: str, hour: str, minute: str, second: str | None) -> str:
    return f"{date} {hour}:{minute}:{second or '00'}"


def _rewritten(texts: pd.Series, rewrites: list[Any]) -> pd.Series:
    for pattern, replacement in rewrites:
        texts = texts.str.replace(re.compile(pattern), replacement, regex=True)
    return texts


def _from_words(cells: pd.Series, texts: pd.Series, day_first: bool | None) -> pd.Series:
    texts = _common_era(texts.str.replace(_FRACTION_OF_SECOND, "", regex=True))
    texts = _rewritten(texts, _TIME_REWRITES)
    codes, dates = pd.factorize(texts.str.replace(_CLOCK, " ", n=1, regex=True).str.strip())
    examples = cells.iloc[np.unique(codes, return_index=True)[1]]
    days = _days(examples, pd.Series(dates, dtype=object), day_first)
    return days.iloc[codes].set_axis(texts.index) + _time_of_day(texts)


def _time_of_day(texts: pd.Series) -> pd.Series:
    clock = texts.str.extract(_CLOCK)
    hour, minute, second = (clock[part].astype(float).fillna(0) for part in clock.columns[:3])
    is_valid = (hour <= 24) & (minute < 60) & (second <= 60)
    is_pm = clock["hour"].notna() & (clock["pm"].notna() | texts.str.contains(_AFTER_NOON))
    is_am = clock["am"].notna() | texts.str.contains(_BEFORE_NOON)
    hour += 12 * (is_pm & (hour < 12)) - 12 * (is_am & (hour == 12))
    return pd.to_timedelta((3600 * hour + 60 * minute + second).where(is_valid), unit="s")


def _days(cells: pd.Series, dates: pd.Series, day_first: bool | None) -> pd.Series:
    """Read dates that have no time. `cells` are what the user wrote, for messages."""
    has_short_year = ~dates.str.contains(r"\d{4}")
    dates = _rewritten(dates, _DATE_REWRITES)
    order = _order(cells, dates.str.extract(_THREE_NUMBERS), day_first)
    dates = dates.str.replace(_THREE_NUMBERS, lambda m: _iso(*m.group(*order)), regex=True)
    numbers = {date: found for date in dates if (found := _BESIDE_A_NAME.fullmatch(date))}
    named = {}
    for date, month in named_months(numbers).items():
        day, year, first, last, short = numbers[date].groups()
        named[date] = _iso(year or first or short, month, day or last or "1")
    plain = dates.map(lambda date: named.get(date, date)).astype(object)
    plain = plain.str.extract(r"^\D*(\d{4}-\d\d-\d\d)\D*$")[0]
    times = pd.to_datetime(plain, format="%Y-%m-%d", errors="coerce")
    years = times.dt.year
    # 23-Feb-17 is taken for 2017, and Mar-04 for 2004, unless such years run as days do.
    guessed = dates.isin(named) & has_short_year
    is_wrong = guessed & _are_days(years[guessed] - 2000, times.dt.day[guessed])
    is_wrong |= has_short_year & (years > _LAST_SHORT_YEAR)
    return times.where(years.between(*_YEARS) & ~is_wrong)


def _are_days(part: pd.Series, other: pd.Series) -> bool:
    """Whether, of two parts of the dates, the first must be their day and the second their year."""
    low, high = part.min(), part.max()
    runs_as_days = low >= 1 and 29 <= high <= 31 and high - low >= _SPAN_OF_DAYS
    return bool(runs_as_days and other.max() - other.min() < _SPAN_OF_YEARS)


def _order(cells: pd.Series, parts: pd.DataFrame, day_first: bool | None) -> tuple[int, int, int]:
    """The groups of `_THREE_NUMBERS` that hold the year, the month and the day."""
    first, second, last = (pd.to_numeric(parts[group]) for group in (0, 2, 3))
    is_date = first.notna()
    can_start_with_year = (parts[0].str.len() == 2) & (second <= 12) & last.between(1, 31)
    if is_date.any() and can_start_with_year[is_date].all() and not _are_days(first, last):
        is_year_first = _are_days(last, first) or (first > 31).any()
        if is_year_first and day_first is None:
            return 1, 3, 4
        if is_year_first or day_first is None:
            raise ValueError(
                f"{first_cell(cells, is_date)}, which is ambiguous: the year may come first. "
                f"{_GIVE_FORMAT}"
                + " If it comes last, --day-first or --month-first will do."
                * (not is_year_first)
            )
    if day_first is None:
        day_first = _is_day_first(cells, first, second)
    return (4, 3, 1) if day_first else (4, 1, 3)


def _is_day_first(cells: pd.Series, first: pd.Series, second: pd.Series) -> bool:
    """Tell from the whole column whether 03/04/2024 is in April."""
    day_first, month_first = (first > 12) & (second <= 12), (second > 12) & (first <= 12)
    if day_first.any() and month_first.any():
        raise ValueError(
            f"The dates are written in two orders. {first_cell(cells, day_first)}, with the day "
            f"first. {first_cell(cells, month_first)}, with the month first. Write them all in one "
            "order, or give it with --date-format (in Python, date_format)."
        )
    unclear = (first != second) & (first <= 12)
    if unclear.any() and not (day_first.any() or month_first.any()):
        raise ValueError(
            f"{first_cell(cells, unclear)}, which is ambiguous: no date shows whether the day or "
            "the month comes first. Pass --day-first, --month-first or --date-format (in Python, "
            "day_first=True or False, or date_format)."
        )
    return bool(day_first.any())
