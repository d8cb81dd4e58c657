"""The folds for cross-fitting, and the rows that are not independent of each other."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from slda_fast._statistics.rows import codes, indicators

N_FOLDS = 5
MAX_JOINED_SHARE = 2 / N_FOLDS  # of the rows, that copies may chain together across clusters
MAX_CHAINED_SHARE = 0.05  # the same for the intervals, which need many clusters


def joined_units(copies: np.ndarray, clusters: np.ndarray | None, most_share: float) -> np.ndarray:
    """Return codes that rows share if copies of a text or a cluster join them.

    A stock phrase can chain large clusters together. If a unit would then have more than
    `most_share` of the rows, the clusters alone are the units.
    """
    if clusters is None:
        return codes(copies)
    copies, clusters = codes(copies), codes(clusters)
    links = indicators(copies).T @ indicators(clusters)
    graph = sparse.bmat([[None, links], [links.T, None]])
    units = codes(connected_components(graph, directed=False)[1][copies])
    return clusters if np.bincount(units).max() > most_share * len(units) else units


def independent_units(
    repeats: np.ndarray, is_long: np.ndarray, given: np.ndarray | None
) -> np.ndarray:
    """Return each row's cluster for the intervals, from its copies and the user's clusters."""
    if given is None:
        return repeats
    # The same few words from two of the user's clusters are by two writers.
    repeats = np.where(is_long, repeats, np.arange(len(repeats)))
    largest = max(np.bincount(codes(given)).max(), np.bincount(repeats).max())
    return joined_units(repeats, given, max(MAX_CHAINED_SHARE, 2 * largest / len(given)))


def assign_folds(
    copies: np.ndarray, clusters: np.ndarray | None, rng: np.random.RandomState
) -> np.ndarray:
    """Return each row's fold. Rows joined by copies of a text or by a cluster share one."""
    units = joined_units(copies, clusters, MAX_JOINED_SHARE)
    order = rng.permutation(units.max() + 1)
    sizes = np.bincount(units)[order]
    folds = np.empty_like(order)
    folds[order] = (np.cumsum(sizes) - sizes) * N_FOLDS // len(units)
    return codes(folds[units])
