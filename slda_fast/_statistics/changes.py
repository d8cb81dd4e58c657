"""The change in an outcome, split into the parts that changes in the mentions account for.

This is Oaxaca and Blinder's decomposition with pooled effects: a term contributes the change in
its share of the texts, times the effect of a mention.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from slda_fast._statistics import intervals
from slda_fast._statistics.coding import Coding
from slda_fast._statistics.differences import Study, differences
from slda_fast._statistics.intervals import LEVEL, Uncertainty, q_values
from slda_fast._statistics.shares import compare_parts, shares

# A subject is new if its share is this many times what it was, and passes from rare to noticeable.
NEW_RATIO, RARE = 8, 0.01


def is_arrival(before: Any, after: Any) -> Any:
    return (NEW_RATIO * before <= after) & (before <= RARE) & (after >= RARE)


def share_changes(study: Study, sides: np.ndarray) -> pd.DataFrame:
    """Return a row for each term, whose `contribution` is the change in its share of the texts.

    `sides` has 0 for each row before, 1 after and −1 for neither.
    """
    before, after, change = _shares(study, study.mentioned, sides)
    gap = compare_parts(study, sides == 1, sides >= 0)
    q = q_values(np.maximum(gap.p_value, gap.size * (after - before) < 0))
    is_new = (q <= LEVEL) & is_arrival(before, after)
    columns = {"before": before, "after": after, "contribution": after - before}
    columns |= {"low": change.low, "high": change.high, "q_value": q}
    return pd.DataFrame(
        {"topic": np.arange(len(q))} | columns | {"shows_change": q <= LEVEL, "is_new": is_new}
    )


def contributions(study: Study, sides: np.ndarray, column: int, coverage: float) -> pd.DataFrame:
    """Return `share_changes`, with each term's contribution to the change in one outcome.

    `coverage` is the share of the outcome's rows that have a text. A broad term counts only what
    its narrow terms leave of it, and tone what the subjects leave, so that nothing counts twice.
    """
    table, kept = share_changes(study, sides), np.flatnonzero(sides >= 0)
    study, is_after = study.take(kept), sides[kept] == 1
    own, is_tone = study.coding.own, study.coding.is_tone
    counts = sparse.csr_matrix(study.coding.counts.multiply(own))
    coding = replace(study.coding, counts=counts, parents=np.full(len(is_tone), -1))
    side = sparse.csr_matrix(is_after[:, None], dtype=np.float64)

    # Effects are measured within each side, so that the change itself is not taken for one.
    # They are linear for rates too, since only then do they add up.
    rows = replace(study.rows, controls=sparse.hstack([study.rows.controls, side], "csr"))
    found = differences(coding, study.outcomes[:, [column]], rows, rates=False)
    before, after, change = _shares(study, own, is_after.astype(int))
    moves = np.array([after - before, change.low, change.high])
    if is_tone.any():
        rows = replace(rows, controls=sparse.hstack([study.rows.controls, own[:, ~is_tone]], "csr"))
        left = differences(Coding.of_texts(side), own[:, is_tone].toarray(), rows, rates=False)
        moves[:, is_tone] = left.difference[0], left.low[0], left.high[0]

    effects = np.array([found.difference, found.low, found.high])[:, :, 0]
    size, low, high = coverage * _product(moves, effects)
    # A cause must have changed, and must have an effect.
    p_value = np.maximum(table["q_value"], q_values(found.p_value[:, 0]))
    return table.assign(
        contribution=np.nan_to_num(size),
        low=low,
        high=high,
        q_value=p_value,
        shows_change=(p_value <= LEVEL) & (low * high > 0),
    )


def _shares(
    study: Study, mentioned: sparse.csr_matrix, sides: np.ndarray
) -> tuple[np.ndarray, np.ndarray, Uncertainty]:
    """Return the shares before and after, and the interval of their difference."""
    before, after = (shares(mentioned, study.rows, sides == side) for side in (0, 1))
    freedom = intervals.degrees_of_freedom(before.size, after.size, study.rows.n_clusters)
    rates = (after.share, after.size), (before.share, before.size)
    change = intervals.compare_rates(*rates, before.variance + after.variance, freedom)
    return before.share, after.share, change


def _product(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Multiply two independent estimates, each given with the ends of its interval.

    Each arm of the product's interval adds up, in squares, the arms that lead its way.
    """
    size = first[0] * second[0]
    arms = [(one[1:] - one[0]) * other[0] for one, other in ((first, second), (second, first))]
    both = np.ptp(first[1:], axis=0) * np.ptp(second[1:], axis=0) / 8  # Goodman's term
    below, above = (
        np.sqrt(end(arms[0], axis=0) ** 2 + end(arms[1], axis=0) ** 2 + both**2)
        for end in (np.min, np.max)
    )
    return np.array([size, size - below, size + above])
