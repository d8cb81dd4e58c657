"""Rows kept out of training."""

from __future__ import annotations

import numpy as np

from slda_fast._evaluation.tasks import Task


def choose_holdout(
    task: Task, labels: np.ndarray, is_labelled: np.ndarray, share: float, seed: int
) -> np.ndarray:
    """A mask of labelled rows: `share` of each class, but never a class's last row."""
    order = np.random.default_rng(seed).permutation(np.flatnonzero(is_labelled))
    strata = task.strata(labels[order])
    held_out = np.zeros(len(labels), dtype=bool)
    for stratum in range(strata.max() + 1):
        members = order[strata == stratum]
        held_out[members[: min(round(share * len(members)), len(members) - 1)]] = True
    return held_out
