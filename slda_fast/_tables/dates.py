"""A column of dates, cut into periods."""

import numpy as np
import pandas as pd

from slda_fast._limits import MAX_PERIODS
from slda_fast._tables.times import read_times

PERIODS = {"hour": "h", "day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
# The period is the shortest that makes no more periods than this, of this many rows on average.
MAX_AUTOMATIC_PERIODS = 26
MIN_ROWS_A_PERIOD = 25


def read_periods(
    column: pd.Series,
    period: str = "auto",
    day_first: bool | None = None,
    date_format: str | None = None,
) -> tuple[pd.Categorical, str]:
    """Return each row's period, in order of time and missing for a blank, and the period's name.

    Small whole numbers, such as a survey's waves, are periods as they stand.
    """
    if period != "auto" and period not in PERIODS:
        raise ValueError(f"The period must be 'auto' or one of {list(PERIODS)}, not {period!r}.")
    times = read_times(column, day_first, date_format)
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
