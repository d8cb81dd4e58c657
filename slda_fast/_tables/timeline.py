"""A column of dates, versions or waves: the rows' order in time, and their periods."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._limits import MAX_PERIODS
from slda_fast._tables.columns import as_cells, names_versions
from slda_fast._tables.dates import read_times
from slda_fast._tables.remarks import counted, first_cell

PERIODS = {"hour": "h", "day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_DAYS = dict(zip(PERIODS, (1 / 24, 1, 7, 30, 91, 365), strict=True))
# The period is the shortest that makes no more periods than this, of this many rows on average.
MAX_AUTOMATIC_PERIODS = 26
MIN_ROWS_A_PERIOD = 25
MAX_PERIODS_TO_SHOW_A_SHIFT = 120
_STRAY_SHARE = 0.02  # of the rows, at each end, that may have a distant date

_VERSION = re.compile(r"(?:v|ver\.?|version)? ?(\d{1,18}(?:\.\d{1,18})*)(|[-+ _(a-z].*)", re.I)
_NO_DATE = re.compile(r"v.*|\d\d?(?:\.\d+)?\.\d(?:\D.*)?|\d+(?:\.\d+){3}", re.I)
_DATE = re.compile(r"\d\d?\.\d\d?\.(?:19|20)\d\d\b.*|\d+[-/ ]\w+[-/ ]\d+.*|\d{4}-\d\d")
_PRE_RELEASE = re.compile(r"[-_. ]?(?:alpha|beta|rc|pre|dev|[ab]\d)", re.I)


@dataclass(frozen=True)
class Timeline:
    """Each row's time. `period` is one of `PERIODS`, "version", or "period" for waves."""

    times: pd.Series  # dates, or ordered categories
    period: str
    is_automatic: bool
    layout: tuple[bool | None, str | None]  # `day_first` and `date_format`
    remarks: list[str]

    @classmethod
    def read(
        cls,
        column: pd.Series,
        period: str = "auto",
        day_first: bool | None = None,
        date_format: str | None = None,
    ) -> "Timeline":
        """Small whole numbers, such as a survey's waves, are periods as they stand."""
        if period != "auto" and period not in PERIODS:
            raise ValueError(
                f"The period must be 'auto' or one of {list(PERIODS)}, not {period!r}."
            )
        layout, is_automatic, remarks = (day_first, date_format), period == "auto", []
        versions = _read_versions(column) if layout == (None, None) else None
        times = read_times(column, *layout) if versions is None else versions
        if times.isna().all():
            raise ValueError(f"No row has a date in {column.name!r}.")
        if n_blank := int(times.isna().sum()):
            remarks.append(
                f"The trends leave out {counted(n_blank, 'row')} with no {column.name!r}."
            )
        if versions is not None:
            period = "version"
        elif times.dtype.kind != "M":
            period, times = "period", times.astype("Int64").astype(pd.CategoricalDtype(None, True))
        else:
            if (is_stray := _are_distant(times)).any():
                remarks.append(
                    f"The trends leave out {counted(is_stray.sum(), 'row')} dated far from the "
                    f"rest. {first_cell(column, is_stray)}."
                )
            times = times.mask(is_stray)
            period = _sensible_period(times.dropna()) if is_automatic else period
        timeline = cls(times, period, is_automatic, layout, remarks)
        if (n_periods := len(timeline.periods.categories)) > MAX_PERIODS:
            raise ValueError(
                f"{column.name!r} makes {n_periods:,} {period}s, and the limit is {MAX_PERIODS}."
                + " Choose a longer period." * timeline.has_dates
            )
        return timeline

    @property
    def has_dates(self) -> bool:
        return self.period in PERIODS

    @cached_property
    def periods(self) -> pd.Categorical:
        """Each row's period, in order of time, and missing for a row with no time."""
        if self.has_dates:
            return pd.Categorical(self.times.dt.to_period(PERIODS[self.period]), ordered=True)
        names = self.times.cat.categories
        for n_parts in (3, 2, 1) if self.period == "version" else ():
            if names.nunique() > MAX_PERIODS:
                names = pd.Index([".".join(map(str, _parts(name)[0][:n_parts])) for name in names])
        numbers, names = pd.factorize(names)
        return pd.Categorical.from_codes(np.append(numbers, -1)[self.times.cat.codes], names, True)

    @cached_property
    def moments(self) -> pd.Categorical:
        """The same for the times at which a shift may begin: days, or hours, versions or waves."""
        if not self.has_dates:
            return self.times.array
        return pd.Categorical(
            self.times.dt.floor("h" if self.period == "hour" else "D"), None, True
        )

    @property
    def seasons(self) -> np.ndarray:
        """Each row's month of the year, or 0."""
        months = self.times.dt.month.fillna(0) if self.has_dates else np.zeros(len(self.times))
        return np.asarray(months, int)

    def name(self, time: Any) -> str:
        """A moment, or the value of `change_at`, in words."""
        if not self.has_dates:
            return f"{self.times.name} {time}"
        return f"{time.day} {time:%B %Y}" + f" at {time:%H:%M}" * (time != time.normalize())

    def split(self, change_at: Any) -> tuple[np.ndarray, str]:
        """Return 1 for each row from this time on, 0 before and -1 for neither; and its name."""
        cell, times = pd.Series([change_at], name="change_at"), self.times
        if self.period == "version":
            time = as_cells(cell)[0]
            is_valid, names = bool(_VERSION.fullmatch(time)), times.cat.categories
            is_after = times.isin([name for name in names if is_valid and _key(name) >= _key(time)])
        else:
            try:
                time = read_times(cell, *self.layout)[0]
            except ValueError:
                time = None
            is_valid = pd.notna(time) and isinstance(time, pd.Timestamp) == self.has_dates
            if is_valid and not self.has_dates:
                time, times = int(time), times.astype(float)
            is_after = is_valid and times >= time
        first, last = self.moments.categories[[0, -1]]
        if not is_valid:
            example = f"{last:%Y-%m-%d}" if self.has_dates else last
            raise ValueError(
                f"change_at must be a value such as {example}, as in {self.times.name!r}, and not "
                f"{change_at!r}."
            )
        sides = np.where(times.isna(), -1, is_after)
        if not ((sides == 0).any() and (sides == 1).any()):
            raise ValueError(
                f"change_at={change_at!r} leaves no rows on one side: they run from "
                f"{self.name(first)} to {self.name(last)}."
            )
        return sides, self.name(time)

    def name_at(self, moment: int) -> str:
        return self.name(self.moments.categories[moment])

    def showing(self, start: int, at: int, stop: int) -> "Timeline":
        """With an automatic period of which each side of a shift has two, if the rows allow."""
        if not (self.has_dates and self.is_automatic):
            return self
        ends = self.moments.categories[[start, at, min(stop, len(self.moments.categories) - 1)]]
        shortest, timeline = (ends[1:] - ends[:-1]).min() / pd.Timedelta(days=1), self
        most = min(MAX_PERIODS_TO_SHOW_A_SHIFT, self.times.count() // (MIN_ROWS_A_PERIOD // 2))
        for name in reversed(PERIODS):
            if 2 * _DAYS[timeline.period] > shortest and 1 <= _DAYS[name] < _DAYS[timeline.period]:
                finer = replace(self, period=name)
                if len(timeline.periods.categories) < len(finer.periods.categories) <= most:
                    timeline = finer
        return timeline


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


def _are_distant(times: pd.Series) -> pd.Series:
    """Mark the few dates that a gap of over a year, and over the others' span, cuts off."""
    days = (times.dt.year * 365.25 + times.dt.day_of_year).astype(float)
    ordered = np.sort(days.dropna())
    n_few = int(_STRAY_SHARE * len(ordered))
    span = ordered[-1 - n_few] - ordered[n_few]
    gaps = np.flatnonzero(np.diff(ordered) > max(span, 366))
    first = ordered[gaps[gaps < n_few].max(initial=-1) + 1]
    last = ordered[gaps[gaps >= n_few].min(initial=len(ordered) - 1)]
    return (days < first) | (days > last)


def _read_versions(column: pd.Series) -> pd.Series | None:
    """Return the column as ordered categories, if its name or its cells show it to be versions."""
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return None
    cells = as_cells(column, blank_words=True)
    if names_versions(str(column.name)):  # a spreadsheet may have given 8.9 a decimal comma
        cells = cells.map({cell: re.sub(r"^(\d+),(?=\d+$)", r"\1.", cell) for cell in set(cells)})
    filled = cells[cells != ""]
    sizes = filled.iloc[:: len(filled) // 1000 + 1].value_counts(normalize=True)

    def share(pattern: re.Pattern[str]) -> float:
        return sizes[[bool(pattern.fullmatch(cell)) for cell in sizes.index]].sum()

    is_shown = names_versions(str(column.name)) or share(_NO_DATE) > 0.5
    # A store writes "Varies with device" for a few, which then have no version.
    if not is_shown or share(_VERSION) < 0.5 or share(_DATE) > 0.5:
        return None
    names = sorted(filter(_VERSION.fullmatch, filled.unique()), key=lambda name: (_key(name), name))
    return cells.where(cells.isin(names)).astype(pd.CategoricalDtype(names, ordered=True))


def _parts(version: str) -> tuple[list[int], str]:
    """Return the numbers, and whatever follows them."""
    found = _VERSION.fullmatch(version)
    assert found
    return [int(part) for part in found[1].split(".")], found[2].lower()


def _key(version: str) -> tuple[Any, ...]:
    """4.9 precedes 4.10, 4.0 is 4.0.0, and a beta precedes its release."""
    numbers, suffix = _parts(version)
    while numbers and not numbers[-1]:
        numbers.pop()
    return numbers, not _PRE_RELEASE.match(suffix), re.sub(r"\d+", lambda m: m[0].zfill(18), suffix)
