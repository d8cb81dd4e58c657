"""Cross-fitting: each row's mentions come from themes that never saw its label."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from slda_fast._analysis.rows import codes, indicators

N_FOLDS = 5
MAX_JOINED_SHARE = 2 / N_FOLDS  # of the rows, that copies may chain together across clusters
# A text that recurs more often than this is a stock phrase of many writers, such as "Thanks".
MAX_REPEATS = 10


def assign_folds(
    copies: np.ndarray, clusters: np.ndarray | None, rng: np.random.RandomState
) -> np.ndarray:
    """Return each row's fold. Rows joined by copies of a text or by a cluster share one."""
    units = codes(copies)
    if clusters is not None:
        links = indicators(units).T @ indicators(codes(clusters))
        graph = sparse.bmat([[None, links], [links.T, None]])
        units = codes(connected_components(graph, directed=False)[1][units])
        # A stock phrase can chain large clusters into one unit, which leaves none to tune on.
        if np.bincount(units).max() > MAX_JOINED_SHARE * len(units):
            units = codes(clusters)
    order = rng.permutation(units.max() + 1)
    sizes = np.bincount(units)[order]
    folds = np.empty_like(order)
    folds[order] = (np.cumsum(sizes) - sizes) * N_FOLDS // len(units)
    return codes(folds[units])


def cross_fit(
    mentions_of: Callable[[np.ndarray, np.ndarray], np.ndarray], folds: np.ndarray
) -> np.ndarray:
    """Return every row's mentions, given `mentions_of(training rows, other rows)`.

    Each fold's themes are tuned on the folds before it, and the first fold's on no label. Folds
    that were tuned on each other would be dependent, and the pooled errors would be too small.
    """
    parts = [
        mentions_of(np.flatnonzero(folds < fold), np.flatnonzero(folds == fold))
        for fold in range(folds.max() + 1)
    ]
    mentions = np.empty((len(folds), parts[0].shape[1]), parts[0].dtype)
    mentions[np.argsort(folds, kind="stable")] = np.concatenate(parts)
    return mentions


def repeated_rows(copies: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Return cluster codes under which a row that was saved several times counts once.

    Those are a few copies of a text that all have the same outcome.
    """
    copies = codes(copies)
    first = np.unique(copies, return_index=True)[1][copies]
    later = np.flatnonzero(first != np.arange(len(copies)))
    same = np.isclose(outcomes[later], outcomes[first[later]], rtol=0, atol=0, equal_nan=True)
    is_repeat = np.bincount(copies) <= MAX_REPEATS
    is_repeat[copies[later[~same.all(axis=1)]]] = False
    return np.where(is_repeat[copies], first, np.arange(len(copies)))
