"""Topics from the graph of words that occur together. No label is used, and no seed.

With B the 0/1 matrix of passages × words, the graph is G = Bᵀ diag(w) B without its diagonal. It is
scaled to S G S, where S = (degree + a constant)^−½, and factorised as U Uᵀ with U ≥ 0.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from slda_fast import _kernels
from slda_fast._kernels import aligned_zeros, pad_rows, padded

Floats = NDArray[np.float32]

# Each degree gains this many mean degrees. Without it, a few rare words that happen to occur
# together would make a topic.
_DEGREE_SMOOTHING = 3
_SPARE_DIRECTIONS = 8  # more than are wanted, so that the last wanted ones converge too
_BACKGROUND_SHARE = 0.02  # of each topic, from the corpus's frequencies


class Rounds(NamedTuple):
    power: int = 4
    varimax: int = 20
    nmf: int = 10


_THOROUGH = Rounds()


class WordGraph:
    """How often words share a passage. Each passage's words weigh 1 in all."""

    def __init__(self, passages: Sequence[sparse.csr_matrix], shares: Sequence[float]) -> None:
        """Each matrix is passages × words, and takes its share of the graph's weight.

        The last holds whole texts. One of a single word, such as the answer "price", links that
        word to itself, since it would otherwise have no part in any topic.
        """
        self._parts = []
        self.n_words = passages[0].shape[1]
        degrees, self._diagonal = np.zeros((2, self.n_words))
        for matrix, share in zip(passages, shares, strict=True):
            matrix = matrix[np.diff(matrix.indptr) > (matrix is not passages[-1])]
            lengths = np.diff(matrix.indptr)
            weights = share / max(matrix.nnz, 1) / lengths
            by_entry = np.repeat(weights, lengths)
            n_others = np.repeat(lengths - 1, lengths)
            self._diagonal += np.bincount(matrix.indices, by_entry * (n_others > 0), self.n_words)
            degrees += np.bincount(matrix.indices, by_entry * n_others.clip(1), self.n_words)
            starts, words = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)
            self._parts.append((starts, words, weights.astype(np.float32)))
        smoothed = degrees + (_DEGREE_SMOOTHING * degrees.mean() or 1)
        self.scales = (smoothed**-0.5).astype(np.float32)[:, None]
        self._diagonal = self._diagonal.astype(np.float32)[:, None]

    def times(self, factors: Floats) -> Floats:
        """S G S times a matrix of words × columns."""
        scaled = pad_rows(factors * self.scales)
        products = aligned_zeros(scaled.shape)
        np.multiply(scaled, -self._diagonal, out=products)
        for part in self._parts:
            _kernels.active.multiply_by_graph(*part, scaled, products)
        return products[:, : factors.shape[1]] * self.scales

    def factorise(self, n_topics: int, rounds: Rounds = _THOROUGH) -> Floats:
        """U, as words × topics. A column is 0 where the graph has too few directions."""
        values, vectors = self._leading_eigenvectors(n_topics, rounds.power)
        factors = np.zeros((self.n_words, n_topics), np.float32)
        if len(values):
            rotated = _varimax(vectors * np.sqrt(values), rounds.varimax)
            factors[:, : len(values)] = rotated.clip(0)
        return self._refine(factors, rounds.nmf)

    def _refine(self, factors: Floats, n_rounds: int) -> Floats:
        """Rounds of NMF by coordinate descent, one topic at a time, on each factor in turn.

        The two factors start equal, and U is their mean.
        """
        left, right = np.array(factors.T, order="C"), np.array(factors.T, order="C")
        for _ in range(n_rounds):
            gram, targets = right @ right.T, self.times(right.T).T
            diagonal = gram.diagonal()[:, None].clip(1e-12)
            targets, gram = np.divide(targets, diagonal, order="C"), gram / diagonal
            np.fill_diagonal(gram, 0)
            for topic, row in enumerate(left):
                np.maximum(targets[topic] - gram[topic] @ left, 0, out=row)
            left, right = right, left
        return np.ascontiguousarray((left + right).T / 2)

    def _leading_eigenvectors(self, n_wanted: int, n_rounds: int) -> tuple[Floats, Floats]:
        """Finds the largest positive eigenvalues and their vectors, by subspace iteration."""
        width = min(padded(n_wanted + _SPARE_DIRECTIONS), self.n_words)
        basis = np.random.default_rng(0).standard_normal((self.n_words, width), np.float32)
        for _ in range(n_rounds):
            # Multiplying by λ (λ + shift) keeps the negative eigenvalues from taking places.
            product = self.times(basis)
            shift = np.linalg.norm(product) / np.linalg.norm(basis)
            basis = _orthonormal(self.times(product) + shift * product)
            if not basis.size:
                return np.zeros(0, np.float32), basis
        values, rotation = linalg.eigh(basis.T @ self.times(basis))
        chosen = np.flatnonzero(values > 1e-4 * np.abs(values).max())[::-1][:n_wanted]
        return values[chosen], basis @ rotation[:, chosen]


def topics_from(weights: NDArray[np.floating], frequencies: NDArray[np.floating]) -> Floats:
    """Topics × words, from weights of words × topics. A topic with none is the background."""
    totals = weights.sum(axis=0)
    topics = (1 - _BACKGROUND_SHARE) * weights.T / np.where(totals > 0, totals, 1)[:, None]
    topics += _BACKGROUND_SHARE * (frequencies + 0.01) / (frequencies + 0.01).sum()
    return (topics / topics.sum(axis=1, keepdims=True)).astype(np.float32)


def _orthonormal(columns: Floats) -> Floats:
    """Orthonormalises the columns by their Gram matrix, which is several times quicker than QR."""
    exact = columns.astype(np.float64)
    values, vectors = np.linalg.eigh(exact.T @ exact)
    kept = values > 1e-11 * values[-1]
    return (exact @ (vectors[:, kept] / np.sqrt(values[kept]))).astype(np.float32)


def _varimax(loadings: Floats, n_rounds: int) -> Floats:
    """The rotation in which each column has a few large values, turned so that they are positive.

    An eigenvector mixes several subjects with opposite signs, and the mixture changes with the
    sample. The rotated columns are single subjects, and they recur.
    """
    rotated = loadings
    for _ in range(n_rounds):
        squares = rotated * rotated
        left, _, right = np.linalg.svd(loadings.T @ (rotated * (squares - squares.mean(axis=0))))
        rotated = loadings @ (left @ right)
    return rotated * np.where((rotated * rotated * rotated).sum(axis=0) < 0, -1, 1).astype("f4")
