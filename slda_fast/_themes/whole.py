"""The words for the thing that all the texts are about, such as "app" or "hotel"."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_MOST_WORDS, _CANDIDATES, _COMPANIONS = 2, 5, 150  # the last two among the commonest words
_LEAST_SHARE = 0.018  # of all the words
# In total variation, between the words that come with it and those that come with any word.
_MOST_DISTANCE, _MOST_BY_CHANCE = 0.225, 0.15


def words_for_the_whole(clauses: sparse.csr_matrix) -> NDArray[np.bool_]:
    """Such a word is common, and goes with every subject alike. "Food" keeps its own company."""
    sizes, is_whole = clauses.getnnz(axis=0), np.zeros(clauses.shape[1], bool)
    if np.count_nonzero(sizes) < _COMPANIONS:
        return is_whole
    commonest = np.argsort(-sizes, kind="stable")[:_COMPANIONS]
    present = clauses[:, commonest].sign()
    seen = (present[:, :_CANDIDATES].T @ present).toarray()
    usual = np.tile(present.T @ (np.diff(present.indptr) - 1.0), (_CANDIDATES, 1))
    for counts in (seen, usual):
        np.fill_diagonal(counts, 0)
    totals = seen.sum(axis=1, keepdims=True).clip(1)
    usual /= usual.sum(axis=1, keepdims=True).clip(1)
    by_chance = np.sqrt(usual / (2 * np.pi * totals)).sum(axis=1)
    squares = (np.abs(seen / totals - usual).sum(axis=1) / 2) ** 2 - by_chance**2
    shares = sizes[commonest[:_CANDIDATES]] / sizes.sum()
    found = np.flatnonzero(
        (squares < _MOST_DISTANCE**2) & (by_chance < _MOST_BY_CHANCE) & (shares >= _LEAST_SHARE)
    )
    is_whole[commonest[found[np.argsort(squares[found])[:_MOST_WORDS]]]] = True
    return is_whole
