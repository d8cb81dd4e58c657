"""The wording's features and weights, in the arrays that wording.pxi reads."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from slda_fast import _kernels
from slda_fast._execution import Shard

Floats = NDArray[np.float32]

# The kernel reads this many rows past a word's last.
ROWS_READ_AHEAD = 16
_NARROW_WIDTH = 4


class Features(NamedTuple):
    """What a matrix's columns, which are words and then pairs, stand for in the table of weights.

    The table's rows are the known words, the known pairs, the known pieces, and last the
    dimensions of any word vectors.
    """

    own_rows: NDArray[np.int32]  # of each column that is a word, or -1
    starts: NDArray[np.int64]  # word t has rows[starts[t]:starts[t + 1]]: its own and its pieces'
    rows: NDArray[np.int32]  # followed by ROWS_READ_AHEAD more
    first_pair: int
    n_pairs: int
    n_features: int  # without the dimensions
    vectors: Floats  # words × padded dimensions, of which there may be none

    @property
    def n_words(self) -> int:
        return len(self.own_rows)

    @property
    def pairs(self) -> slice:
        """The pairs' rows of the table."""
        return slice(self.first_pair, self.first_pair + self.n_pairs)

    def of_words(self) -> scipy.sparse.csr_matrix:
        """Words × features: how often each word has each feature."""
        rows = self.rows[: self.starts[-1]]
        shape = self.n_words, self.n_features
        return scipy.sparse.csr_matrix((np.ones(len(rows), np.float32), rows, self.starts), shape)


class LinearModel(NamedTuple):
    """Weights, with the scales of one matrix's columns."""

    table: Floats  # rows × padded outputs
    intercept: Floats  # padded
    squared_norms: Floats  # of each column: the sum of its features' idf²
    vector_weights: Floats  # of each word: its idf

    @classmethod
    def over(
        cls,
        features: Features,
        table: Floats,
        intercept: Floats,
        squared_idf: Floats,
        row_norms: Floats | None = None,
    ) -> LinearModel:
        """Pairs a table of weights with the scales of the columns that `features` describes.

        `row_norms` is the idf² that each row of a folded table stands for.
        """
        by_row = squared_idf if row_norms is None else row_norms
        norms = np.concatenate([features.of_words() @ by_row, by_row[features.pairs]])
        weights = vector_weights(squared_idf[: features.first_pair])[features.own_rows]
        return cls(table, intercept, norms, weights)

    def scores(
        self, shard: Shard, features: Features, rows: NDArray[np.int64] | None = None
    ) -> Floats:
        """Documents × padded outputs, for the given rows or for all."""
        chosen = np.arange(shard.n_documents) if rows is None else rows
        scores = np.empty((len(chosen), self.table.shape[1]), np.float32)
        _kernels.active.score_wording(shard, chosen, features, self, scores)
        return scores

    def fold(self, features: Features) -> Floats:
        """Adds each known word's pieces to its own row, in place. Returns those rows' idf²."""
        known = np.flatnonzero(features.own_rows >= 0)
        rows, norms = features.own_rows[known], np.zeros(features.first_pair, np.float32)
        self.table[rows] = features.of_words()[known] @ self.table[: features.n_features]
        norms[rows] = self.squared_norms[known]
        return norms


def vector_weights(squared_idf: Floats) -> Floats:
    """Each known word's idf, and last that of an unknown one, which is as rare as any."""
    own = np.append(squared_idf, np.float32(0))
    return np.sqrt(np.where(own > 0, own, own.max(initial=1)))


def table_width(n_outputs: int) -> int:
    """Narrow rows keep the table of a few outputs in the cache."""
    return _NARROW_WIDTH if n_outputs <= _NARROW_WIDTH else _kernels.padded(n_outputs)


def padded_table(weights: NDArray[np.floating]) -> Floats:
    """An aligned copy whose last axis is as wide as the kernels need."""
    *leading, n_outputs = weights.shape
    table = _kernels.aligned_zeros((*leading, table_width(n_outputs)))
    table[..., :n_outputs] = weights
    return table


def squared_idf(frequencies: Floats, n_documents: float) -> Floats:
    """Each feature's idf². That of a feature in no document is 0, so it adds nothing to a norm."""
    ratios = np.float32(n_documents + 1) / (np.minimum(frequencies, np.float32(n_documents)) + 1)
    return np.square(1 + np.log(ratios)) * (frequencies > 0)
