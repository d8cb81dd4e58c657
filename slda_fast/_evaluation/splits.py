"""Rows kept out of training. Copies of a text stay together, or the score would reward memory."""

from __future__ import annotations

import numpy as np

from slda_fast._evaluation.tasks import Task
from slda_fast._targets import Labels


def choose_holdout(
    task: Task, labels: Labels, groups: np.ndarray, share: float, seed: int
) -> np.ndarray:
    """A mask of labelled rows: about `share` of each class, in whole `groups`.

    A group goes by the class of one of its rows. Every class keeps a row for training.
    """
    order = np.random.default_rng(seed).permutation(np.flatnonzero(labels.labelled))
    strata, groups_in_order = task.strata(labels[order]), groups[order]
    sizes = np.bincount(groups_in_order, minlength=len(groups))
    is_candidate = np.zeros(len(order), dtype=bool)
    is_candidate[np.unique(groups_in_order, return_index=True)[1]] = True
    last_of_each = len(order) - 1 - np.unique(strata[::-1], return_index=True)[1]
    is_candidate &= ~np.isin(groups_in_order, groups_in_order[last_of_each])

    is_chosen = np.zeros(len(groups), dtype=bool)
    for stratum, n_rows in enumerate(np.bincount(strata).tolist()):
        n_wanted = round(share * n_rows)
        for group in groups_in_order[is_candidate & (strata == stratum)]:
            if n_wanted <= 0:
                break
            # A group that would overshoot by more than is still wanted is passed over.
            if sizes[group] <= 2 * n_wanted:
                is_chosen[group] = True
                n_wanted -= sizes[group]
    return is_chosen[groups] & labels.labelled
