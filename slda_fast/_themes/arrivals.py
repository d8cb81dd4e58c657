"""Subjects that arrive late in a corpus, which may be too small for the start to find."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.stats import binom

from slda_fast._themes.changes import SURGE, words_together

_CHANCE = 0.05  # of any word's passing by chance, at any moment
_LAST_SHARES = (0.5, 0.25, 0.1, 0.04)  # of the texts, in which a subject is looked for
_RATIO = 10  # of a new word's rate after and before
_MOST_WORDS, _MOST_SUBJECTS, _MOST_SEEDS = 300, 5, 10


def late_subjects(
    counts: sparse.csr_matrix, moments: np.ndarray, cuts: Sequence[int]
) -> list[np.ndarray]:
    """Return groups of words that occur together, and hardly at all before some moment.

    `moments` number the texts' times in order, and `cuts` are those that most deserve a look.
    """
    present, order = counts.sign().astype(np.float64), np.sort(moments)
    starts = {*cuts, *order[(len(order) * (1 - np.array(_LAST_SHARES))).astype(int)]}
    n_texts, chances = present.getnnz(axis=0), np.ones(counts.shape[1])
    for start in starts:
        n_after = present.T @ (moments >= start)
        if not 0 < (share := n_after.sum() / max(present.nnz, 1)) < 1:
            continue
        is_new = n_after / share >= _RATIO * (n_texts - n_after) / (1 - share)
        surged = SURGE * share / (SURGE * share + 1 - share)
        chances = np.minimum(chances, np.where(is_new, binom.sf(n_after - 1, n_texts, surged), 1))
    words = np.flatnonzero(chances < _CHANCE / (len(chances) * len(starts)))
    groups = words_together(present, words[np.argsort(chances[words])[:_MOST_WORDS]])
    sizes = groups.T * n_texts
    largest = np.argsort(-sizes.sum(axis=1), kind="stable")[:_MOST_SUBJECTS]
    return [
        np.argsort(-own, kind="stable")[: min(np.count_nonzero(own), _MOST_SEEDS)]
        for own in sizes[largest]
    ]
