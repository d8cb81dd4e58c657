"""What the statistics know of each row besides its mentions and its outcome."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class StudyRows:
    """The rows' controls, survey weights and clusters. Codes count from 0 with no gaps."""

    levels: np.ndarray  # codes of the control with the most levels; all 0 if there is none
    controls: sparse.csr_matrix  # the other controls, as indicators or standardised numbers
    weights: np.ndarray  # positive, with a mean of 1
    clusters: np.ndarray  # codes; rows of different clusters are independent
    trials: np.ndarray  # that each row's values are the mean of, which its weight includes

    @classmethod
    def of(
        cls,
        n_rows: int,
        levels: np.ndarray | None = None,
        controls: sparse.csr_matrix | None = None,
        weights: np.ndarray | None = None,
        clusters: np.ndarray | None = None,
        trials: np.ndarray | None = None,
    ) -> "StudyRows":
        """Renumber the codes, rescale the weights, and drop the controls that no row has."""
        controls = sparse.csr_matrix((n_rows, 0) if controls is None else controls)
        if not (is_used := controls.getnnz(axis=0) > 0).all():
            controls = controls[:, is_used]
        return cls(
            np.zeros(n_rows, dtype=np.intp) if levels is None else codes(levels),
            controls,
            np.ones(n_rows) if weights is None or not n_rows else weights / weights.mean(),
            np.arange(n_rows) if clusters is None else codes(clusters),
            np.ones(n_rows) if trials is None else trials,
        )

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: np.ndarray) -> "StudyRows":
        """Return the rows at these positions."""
        parts = self.levels, self.controls, self.weights, self.clusters, self.trials
        return StudyRows.of(len(rows), *(part[rows] for part in parts))

    @cached_property
    def by_cluster(self) -> sparse.csr_matrix:
        """Clusters × rows: the matrix that sums each cluster's rows."""
        return indicators(self.clusters).T.tocsr()

    @property
    def n_clusters(self) -> int:
        return int(self.clusters.max(initial=-1)) + 1


def codes(values: np.ndarray) -> np.ndarray:
    """Number the distinct values from 0, in sorted order."""
    if (
        values.dtype.kind == "i"
        and values.min(initial=0) >= 0
        and values.max(initial=0) < 30 * len(values)
    ):
        return (np.cumsum(np.bincount(values) > 0) - 1)[values]  # which spares the sort
    return np.unique(values, return_inverse=True)[1]


def indicators(codes: np.ndarray) -> sparse.csr_matrix:
    """Return rows × codes, with a 1 in the column of each row's code."""
    n_rows, n_codes = len(codes), codes.max(initial=-1) + 1
    return sparse.csr_matrix((np.ones(n_rows), codes, np.arange(n_rows + 1)), (n_rows, n_codes))


def known_together(outcomes: np.ndarray) -> Iterator[tuple[np.ndarray, list[int]]]:
    """Yield rows, and the columns that are known in just those, which can share a regression."""
    known, alike = ~np.isnan(outcomes), defaultdict(list)
    for column in np.flatnonzero(known.any(axis=0)).tolist():
        alike[np.packbits(known[:, column]).tobytes()].append(column)
    for columns in alike.values():
        yield np.flatnonzero(known[:, columns[0]]), columns
