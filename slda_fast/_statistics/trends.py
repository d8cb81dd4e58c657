"""Which themes are rising or falling: lately, still, and beyond the time of year."""

from functools import cache

import numpy as np

from slda_fast._statistics.differences import Study
from slda_fast._statistics.intervals import LEVEL, q_values
from slda_fast._statistics.shares import Gap, compare_parts

# The last period takes in those before it until it has this share of the median period's rows.
LEAST_SHARE_OF_A_PERIOD, LEAST_ROWS = 0.25, 20


def movements(
    study: Study, periods: np.ndarray, seasons: np.ndarray, adjusted: np.ndarray
) -> np.ndarray:
    """Return periods × themes: 1 from the start of a rise, −1 of a fall, and NaN with no test.

    `seasons` are the rows' months of the year, and `adjusted` the themes' shares in each period.
    """
    if len(adjusted) < 2:
        return np.full(adjusted.shape, np.nan)
    last = _last_period(np.bincount(periods))
    early, late = np.minimum(np.quantile(periods, [0.25, 0.75], method="lower"), last).tolist()
    late = max(late, last + 1 - max(1, round((last + 1) / 4)))
    directions = _directions(study, periods, seasons, early, late, last)
    since = _onsets(adjusted * directions, np.bincount(periods, study.rows.weights), early, last)
    return directions * (np.arange(len(adjusted))[:, None] >= since)


def _last_period(sizes: np.ndarray) -> int:
    least = min(max(LEAST_SHARE_OF_A_PERIOD * np.median(sizes), LEAST_ROWS), sizes.sum() / 4)
    return max(int(np.flatnonzero(np.cumsum(sizes[::-1])[::-1] >= least)[-1]), 1)


def _directions(
    study: Study, periods: np.ndarray, seasons: np.ndarray, early: int, late: int, last: int
) -> np.ndarray:
    """Return 1 for each theme that is rising, −1 if it is falling, and NaN if there is no test.

    The periods from `last` on, and from `late` on, are each tested against all before them. Those
    before `early` hold the first quarter of the rows.
    """

    @cache
    def since(start: int, first: int = 0) -> Gap:
        return compare_parts(study, periods >= start, periods >= first)

    middle = (late + last + 1) // 2
    lately = [since(last, min(late, last - 1)), since(middle, min(late, middle - 1))]
    gaps = []
    for start in {last, late}:
        gap, is_recent = since(start), periods >= start
        # A bump that is over: the last period is back at the old level, or well on its way.
        is_over = np.any([_opposes(turn, gap) for turn in lately], axis=0)
        is_over |= since(last).size * gap.size < gap.size**2 / 4
        if early < start:  # a step of long ago
            is_over |= ~_agrees(since(start, early), gap)
        # A bump of every year: these months stood out before, and stand no higher now.
        in_season = np.isin(seasons, seasons[is_recent])
        is_seasonal = _agrees(compare_parts(study, in_season, ~is_recent), gap)
        if is_seasonal.any():
            is_seasonal &= ~_agrees(compare_parts(study, is_recent, in_season), gap)
        gaps.append(Gap(gap.size, np.maximum(gap.p_value, is_over | is_seasonal)))
    sizes, p_values = np.stack(gaps, axis=1)
    clearer = np.argmin(np.nan_to_num(p_values, nan=1), axis=0)
    q = q_values(np.minimum(len(gaps) * np.fmin.reduce(p_values), 1))
    return np.where(np.isnan(q), np.nan, np.sign(np.choose(clearer, sizes)) * (q <= LEVEL))


def _agrees(other: Gap, gap: Gap) -> np.ndarray:
    return (other.p_value <= LEVEL) & (other.size * gap.size > 0)


def _opposes(other: Gap, gap: Gap) -> np.ndarray:
    """Whether the other gap plainly takes back half of this one."""
    return (other.p_value <= LEVEL / 5) & (other.size * gap.size < -(gap.size**2) / 2)


def _onsets(adjusted: np.ndarray, sizes: np.ndarray, early: int, last: int) -> np.ndarray:
    """Return the period from which each theme's share stands out most above those before it."""
    before = np.cumsum(sizes)[:last, None]
    after = sizes.sum() - before
    centred = adjusted - sizes @ adjusted / sizes.sum()
    shortfall = -np.cumsum(sizes[:, None] * centred, axis=0)[:last]
    first = max(early, 1)
    return first + np.argmax((shortfall / np.sqrt(before * after))[first - 1 :], axis=0)
