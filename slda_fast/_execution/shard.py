"""Documents and their labels, in the arrays that the kernels read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from slda_fast import _kernels
from slda_fast._kernels.tokenizer import row_keys

# Work is counted in multiply-adds. A range is worth a call at the first size (about 0.3 ms),
# and short enough for Ctrl-C at the second.
_LEAST_WORK = 2**24
_MOST_WORK = 2**30
_RANGES_FOR_BALANCE = 64
# Two people seldom write a document with the same counts of this many words.
_LONG_DOCUMENT = 5
_BUCKETS = 4093  # so many that only a common key fills one
_MOST_COPIES, _MOST_SHARE = 30, 0.02


def most_copies(n_documents: int) -> int:
    """More documents than this are not one writer's."""
    return max(_MOST_COPIES, int(_MOST_SHARE * n_documents))


@dataclass(frozen=True)
class Rows:
    """What is known of each document beside its words.

    A document has T targets: one for a class's index or a standardised number, and more for
    several labels. A label weight of 0 marks a target as missing.
    """

    targets: NDArray[np.float64]  # documents × T; 0 where missing
    label_weights: NDArray[np.float64]  # documents × T; each multiplies its target's loss alone
    weights: NDArray[np.float64]  # multiplies all of the document's terms
    # Shared by a long text's near copies, and 0 for a short text. Counts alone come with none.
    copy_keys: NDArray[np.uint64] | None = None

    @classmethod
    def unlabelled(
        cls, n_documents: int, n_targets: int = 1, weights: NDArray[np.float64] | None = None
    ) -> Rows:
        shape = n_documents, n_targets
        weights = np.ones(n_documents) if weights is None else weights
        return cls(np.zeros(shape), np.zeros(shape), weights)

    @classmethod
    def joined(cls, parts: Sequence[Rows]) -> Rows:
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(field) for field in fields if all(map(np.ndim, field))))

    @property
    def labelled(self) -> NDArray[np.bool_]:
        """Whether each document has any target."""
        return np.asarray(self.label_weights.any(axis=1))

    def among(self, is_kept: NDArray[np.bool_]) -> Rows:
        """The same rows, of which only these have a weight and a label."""
        label_weights = self.label_weights * is_kept[:, None]
        return Rows(self.targets, label_weights, self.weights * is_kept, self.copy_keys)

    def __getitem__(self, rows: slice | NDArray[np.intp] | NDArray[np.bool_]) -> Rows:
        return Rows(*(field[rows] for field in vars(self).values() if field is not None))


@dataclass(frozen=True)
class Shard:
    """Consecutive documents of a corpus. Nothing writes to its arrays."""

    starts: NDArray[np.int64]
    words: NDArray[np.int32]
    counts: NDArray[np.float32]
    lengths: NDArray[np.float64]
    targets: NDArray[np.float64]  # these three are as in Rows
    label_weights: NDArray[np.float64]
    weights: NDArray[np.float64]
    n_words: int
    first_row: int  # its place in the corpus
    copy_keys: NDArray[np.uint64] | None = None  # as in Rows

    @classmethod
    def from_matrix(
        cls, matrix: scipy.sparse.csr_matrix, rows: Rows | None = None, first_row: int = 0
    ) -> Shard:
        """From a matrix that `canonical_counts` returned: the kernels trust its indices."""
        n_documents, n_words = matrix.shape
        rows = Rows.unlabelled(n_documents) if rows is None else rows
        starts = np.ascontiguousarray(matrix.indptr, np.int64)
        counts = np.ascontiguousarray(matrix.data, np.float32)
        return cls(
            starts,
            np.ascontiguousarray(matrix.indices, np.int32),
            counts,
            _kernels.active.document_lengths(starts, counts),
            rows.targets,
            rows.label_weights,
            rows.weights,
            n_words,
            first_row,
            rows.copy_keys,
        )

    @classmethod
    def joined(cls, shards: Sequence[Shard], first_row: int) -> Shard:
        parts = [shard.arrays() for shard in shards]
        sizes = np.concatenate([[0], *(np.diff(part.pop("starts")) for part in parts)])
        arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return cls(sizes.cumsum(), **arrays, n_words=shards[0].n_words, first_row=first_row)

    @property
    def n_documents(self) -> int:
        return len(self.lengths)

    @property
    def rows(self) -> Rows:
        return Rows(self.targets, self.label_weights, self.weights, self.copy_keys)

    @property
    def labelled(self) -> NDArray[np.bool_]:
        return self.rows.labelled

    @property
    def is_long(self) -> NDArray[np.bool_]:
        """Whether each document has too many words to be a stock phrase of many writers."""
        return np.diff(self.starts) >= _LONG_DOCUMENT

    def row_keys(self) -> NDArray[np.uint64]:
        """A hash of each document's counts, or 0 if it has none."""
        return row_keys(self.starts, self.words, self.counts)

    def draws(self, seed: int, of_others: NDArray[np.float64]) -> NDArray[np.float64]:
        """A uniform number for each document, which the copies of a long one share in any shard."""
        keys = self.row_keys() * self.is_long if self.copy_keys is None else self.copy_keys
        multiplier = np.random.default_rng(seed).integers(2**64, dtype=np.uint64) | np.uint64(1)
        # A text that is a large part of the shard would unbalance either side.
        buckets = (keys % np.uint64(_BUCKETS)).astype(np.intp)
        is_common = np.bincount(buckets)[buckets] > most_copies(len(keys))
        return np.where((keys == 0) | is_common, of_others, (keys * multiplier) / 2.0**64)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All the fields but `n_words` and `first_row`."""
        return {name: values for name, values in vars(self).items() if np.ndim(values)}

    def matrix(
        self, log_counts: bool = False, word_weights: NDArray[np.float32] | None = None
    ) -> scipy.sparse.csr_matrix:
        """Documents × words. `log_counts` turns a count c above 1 into 1 + log c."""
        values = self.counts
        if log_counts:
            values = np.minimum(values, 1 + np.log(np.maximum(values, 1)))
        if word_weights is not None:
            values = values * word_weights[self.words]
        shape = self.n_documents, self.n_words
        return scipy.sparse.csr_matrix((values, self.words, self.starts), shape)

    def between(self, start: int, stop: int) -> Shard:
        """Consecutive documents, without a copy of their entries."""
        starts, rows = self.starts[start : stop + 1], self.rows[start:stop]
        words, counts = self.words[starts[0] : starts[-1]], self.counts[starts[0] : starts[-1]]
        arrays = starts - starts[0], words, counts, self.lengths[start:stop]
        return Shard(*arrays, **vars(rows), n_words=self.n_words, first_row=self.first_row + start)

    def subset(self, chosen: NDArray[np.intp] | NDArray[np.bool_]) -> Shard:
        return Shard.from_matrix(self.matrix()[chosen], self.rows[chosen], self.first_row)

    def ranges(self, entry_work: int, document_work: int) -> list[tuple[int, int]]:
        """Cuts the documents into ranges of like work.

        The cuts depend on the data alone, so sums taken range by range come out the same on
        any number of threads.
        """
        work = len(self.words) * entry_work + self.n_documents * document_work
        n_ranges = max(min(work // _LEAST_WORK, _RANGES_FOR_BALANCE), work // _MOST_WORK)
        if n_ranges <= 1:
            return [(0, self.n_documents)]
        goals = np.arange(n_ranges) * (work // n_ranges)
        if entry_work:
            work_before = self.starts * entry_work + np.arange(self.n_documents + 1) * document_work
            cuts = np.searchsorted(work_before, goals)
        else:  # a solver asks at each of its steps
            cuts = -(-goals // document_work)
        return list(pairwise(sorted({*cuts.tolist(), self.n_documents})))


def topic_proportions(
    masses: NDArray[np.floating], lengths: NDArray[np.float64], prior: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Rows that sum to 1, from any multiple of each document's z̄. An empty one has the prior's."""
    proportions = masses.astype(np.float64)
    proportions[lengths == 0] = prior
    proportions /= proportions.sum(axis=1, keepdims=True)
    return proportions
