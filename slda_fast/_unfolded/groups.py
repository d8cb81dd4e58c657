"""Which topics belong to which class at the start, and the coefficients that say so."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Rows
from slda_fast._lda.blocks import Blocks, block_topics, quantile_edges

_QUANTILES = 5
# Shared topics take the words that say nothing of the label, once each group has a few of its own.
_SHARED_SHARE, _OWNED_BEFORE_SHARING = 0.3, 3
_COEFFICIENT_NOISE = 0.7
_LEAST_FOR_A_GENERAL_TOPIC = 6
_GENERAL_COEFFICIENT, _THEME_COEFFICIENT = 5.0, 0.05


class Groups(NamedTuple):
    """The classes, or a real target's quantiles."""

    edges: NDArray[np.float64]
    weights: NDArray[np.float64]
    means: NDArray[np.float64] | None  # of a real target

    @classmethod
    def of(cls, rows: Rows, n_outputs: int, n_topics: int) -> "Groups":
        is_real = n_outputs == 1
        n_quantiles = min(_QUANTILES, n_topics)
        edges = quantile_edges(rows, n_quantiles) if is_real else np.arange(0.5, n_outputs - 1)
        groups = np.searchsorted(edges, rows.targets)
        weights = rows.weights * (rows.label_weights > 0)
        totals = np.bincount(groups, weights, len(edges) + 1).astype(np.float64)
        sums = np.bincount(groups, weights * rows.targets, len(edges) + 1)
        return cls(edges, totals, sums / np.where(totals > 0, totals, 1) if is_real else None)

    def blocks(self, n_topics: int, by_size: bool) -> Blocks:
        """A large group is more varied, so `by_size` deals topics by the root of its size."""
        n_groups = len(self.weights)
        if not by_size or n_topics < n_groups:
            return Blocks(block_topics(n_groups, n_topics, shared_share=0), self.edges)
        spare = max(0, n_topics - _OWNED_BEFORE_SHARING * n_groups)
        n_shared = min(round(n_topics * _SHARED_SHARE), spare)
        claims, owned = np.sqrt(self.weights), np.ones(n_groups, np.intp)
        for _ in range(n_topics - n_shared - n_groups):
            owned[np.argmax(claims / (owned + 0.5))] += 1
        owners = np.repeat(np.eye(n_groups, dtype=bool), owned, axis=1)
        return Blocks(np.hstack([owners, np.ones((n_groups, n_shared), bool)]), self.edges)

    def first_coefficients(self, blocks: Blocks, rng: np.random.Generator) -> NDArray[np.float64]:
        """Outputs × topics: block-diagonal for classes. With fewer topics than classes the blocks
        overlap, and noise parts the classes that they would tie."""
        own = (blocks.allowed & ~blocks.allowed.all(axis=0)).astype(np.float64)
        general = general_topics(blocks)
        own[own @ general > 0] *= np.where(general, _GENERAL_COEFFICIENT, _THEME_COEFFICIENT)
        if self.means is not None:
            return self.means[None] @ own
        if len(own) <= own.shape[1]:
            return own
        own /= np.linalg.norm(own, axis=1, keepdims=True).clip(1)
        return own + rng.normal(scale=_COEFFICIENT_NOISE, size=own.shape)


def general_topics(blocks: Blocks) -> NDArray[np.bool_]:
    """The first topic of each large block. It starts with the largest coefficient, and so draws
    the words that only restate the label, which would otherwise turn each theme into synonyms."""
    own = blocks.allowed & (blocks.allowed.sum(axis=0) == 1)
    general = np.zeros(own.shape[1], bool)
    general[own.argmax(axis=1)[own.sum(axis=1) >= _LEAST_FOR_A_GENERAL_TOPIC]] = True
    return general
