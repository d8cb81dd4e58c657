"""Dates as people and programs write them. An ambiguous one is never guessed."""

import re
import unicodedata
import warnings
from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd

from slda_fast._tables.columns import as_cells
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

_MONTH_NAME = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_THREE_NUMBERS = re.compile(
    r"(?<![\d:])(?<!\d[-/.])(\d\d?) ?([-/. ]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)(?![\d:])\.?"
)
_FRACTION_OF_SECOND = re.compile(r"(?<=:\d\d:\d\d)[.,]\d+")
_REWRITES = [
    (r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]", r"\1-\2-\3 "),
    (r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월]$", r"\1-\2-01"),
    (r"^(\d{4})(\d\d)(\d\d)(?=$|[t _-])", r"\1-\2-\3"),
    (
        r"^(\d{4}-\d\d-\d\d)[t _-](\d\d)(\d\d)(\d\d)?(?:\.\d+)?(?![\d:])",
        lambda m: _with_time(*m.groups()),
    ),
    # A time may be written 15.04.05 or 15h04.
    (
        r"^([^:]*(?:\d{4}|[-/. ]\d\d))\.?(?:,? (?:at |klo |kl\.? )?|[t_])"
        r"(\d\d?)[-.h](\d\d)(?:[-.](\d\d)(?:[.,]\d+)?)?(?![\d./])",
        lambda m: _with_time(*m.groups()),
    ),
    # A date belongs to its writer's own day, so the time zone is dropped.
    (
        r"(:\d\d(?: ?[ap]m)?) ?(?:z|(?:utc|gmt)?[-+]\d\d?:?(?:\d\d)?|[a-z]{1,3}[tc])\b",
        r"\1",
    ),
    (r"^(\d{4}) ?([-/. ]) ?(\d\d?) ?\2 ?(\d\d?)(?![\d:])\.?", lambda m: _iso(*m.group(1, 3, 4))),
    (r"^(\d{4})[-/.](\d\d?)$", lambda m: _iso(m[1], m[2], "1")),
    (r"^(\d\d?)[-/.](\d{4})$", lambda m: _iso(m[2], m[1], "1")),
    (r"^q([1-4])[-/ ]?(\d{4})$", r"\2q\1"),
    (r"^(\d{4})[-/ ]?q([1-4])$", lambda m: _iso(m[1], str(3 * int(m[2]) - 2), "1")),
    # Excel shows a month as Jan-24.
    (r"^([a-z]{3})-(\d\d)$", r"1 \1 \2"),
]
# pandas makes something of almost any digits, so it gets only these: a year; a date in ISO's
# order, with a time at most; and a month's name with a year.
_CLOCK = r"\d\d?(?::\d\d?){1,2}"
_IS_PLAIN = (
    rf"^\d{{4}}$|^(?:\D|{_CLOCK})*\d{{4}}-\d\d-\d\d(?:\D|{_CLOCK}|\d\d? ?[ap]m|(?<=[t ])\d\d$)*$"
    rf"|^(?=.*(?:{_MONTH_NAME}))(?:.*\d{{4}}|.*\d\W*[a-z]{{3,}}\W*\d\d|.*[a-z]{{3}}\W+\d\d?\W+\d\d)"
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
    texts = distinct.map(_plain_digits).astype(object)
    if date_format is not None:
        times = _from_format(texts, date_format)
    elif len(texts) and pd.to_numeric(texts, errors="coerce").notna().all():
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
    cell = " ".join(cell.strip("'").split())
    return cell[:-2] if cell.endswith(".0") and cell[:-2].isdecimal() else cell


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


def _iso(year: str, month: str, day: str) -> str:
    if len(year) == 2:
        year = ("19" if year > "68" else "20") + year
    # pandas would swap an impossible month for the day.
    return f"{year}-{month:0>2}-{day:0>2}" if int(month) <= 12 else "?"


def _with_time(date: str, hour: str, minute: str, second: str | None) -> str:
    return f"{date} {hour}:{minute}:{second or '00'}"


def _from_words(cells: pd.Series, texts: pd.Series, day_first: bool | None) -> pd.Series:
    texts = _common_era(texts.str.replace(_FRACTION_OF_SECOND, "", regex=True))
    has_short_year = ~texts.str.contains(r"(?<![+\d])(?:1[7-9]|2[01])\d\d")
    for pattern, replacement in _REWRITES:
        texts = texts.str.replace(re.compile(pattern), replacement, regex=True)
    is_named = texts.str.contains(_MONTH_NAME)
    parts = texts.where(~is_named, "").str.extract(_THREE_NUMBERS)
    order = _order(cells, parts, day_first)
    in_order = texts.str.replace(_THREE_NUMBERS, lambda m: _iso(*m.group(*order)), regex=True)
    texts = texts.where(is_named, in_order).str.strip()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        plain = texts.str.upper().where(texts.str.contains(re.compile(_IS_PLAIN)))
        times = pd.to_datetime(plain, format="mixed", errors="coerce", utc=True).dt.tz_localize(
            None
        )
    years = times.dt.year
    # 23-Feb-17 is taken for 2017, and Mar-04 for 2004, unless such years run as days do.
    guessed = is_named & has_short_year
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
