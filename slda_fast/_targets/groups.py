"""Groups of documents with like labels. Each group starts training with topics of its own."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Rows

Array = NDArray[np.float64]
# One number for each document, from its targets and the mask of the known ones. It must pickle.
Key = Callable[[Array, NDArray[np.bool_]], NDArray[np.number]]


def first_target(targets: Array, _known: NDArray[np.bool_]) -> Array:
    return targets[:, 0]


class Groups(NamedTuple):
    """The classes, or the quantiles of a number. A group is a range of the documents' keys."""

    key: Key
    edges: Array  # between the groups; a group holds its upper edge
    sizes: Array  # the weight of each group's labelled documents
    means: Array  # groups × targets

    @classmethod
    def between(cls, edges: Array, rows: Rows, key: Key = first_target) -> "Groups":
        known, n_groups = rows.label_weights > 0, len(edges) + 1
        groups = np.searchsorted(edges, key(rows.targets, known))

        def totals(values: NDArray[Any]) -> Array:
            return np.bincount(groups, rows.weights * values, n_groups).astype(np.float64)

        sums = np.column_stack([totals(column) for column in (rows.targets * known).T])
        weights = np.column_stack([totals(column) for column in known.T])
        return cls(key, edges, totals(rows.labelled), sums / np.where(weights > 0, weights, 1))

    @property
    def n_groups(self) -> int:
        return len(self.edges) + 1

    def of(self, targets: Array, known: NDArray[np.bool_]) -> NDArray[np.intp]:
        """Each document's group. That of an unlabelled document means nothing."""
        return np.searchsorted(self.edges, self.key(targets, known))


def quantile_edges(values: NDArray[np.number], weights: Array, n_quantiles: int) -> Array:
    """Where to cut the values into groups of like weight. There are fewer cuts where they tie."""
    order = np.argsort(values[weights > 0])
    ranked, mass = values[weights > 0][order], np.cumsum(weights[weights > 0][order])
    cuts = ranked[np.searchsorted(mass, np.arange(1, n_quantiles) / n_quantiles * mass[-1])]
    # A group holds its upper edge, so a cut at the largest value moves down to the next one.
    below_top = ranked[ranked < ranked[-1]]
    return np.unique(np.minimum(cuts, below_top[-1])) if len(below_top) else cuts[:0]
