"""The network's parameters and the optimiser's memory, in the kernels' layout."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast import _kernels
from slda_fast._execution import Shard, Team
from slda_fast._kernels import aligned_copy, aligned_zeros, pad_prior, pad_rows

Floats = NDArray[np.float32]

_LEAST_PROBABILITY = 1e-12

# The names in a checkpoint, which must not change.
_SAVED_LAYERS = ("table", "totals", "prior", "word_weights", "n_layers", "n_topics", "log_counts")
_SAVED_MOMENTS = ("coef_moments", "intercept_moments", "prior_moments", "table_moments")
_SAVED = ("coef", "intercept", *_SAVED_MOMENTS, "n_steps")


@dataclass(frozen=True)
class Layers:
    """All that inference needs. There is one table for each layer, or one for all."""

    table: Floats  # words × tables × topics: β, times `totals`
    totals: NDArray[np.float64]  # tables × topics
    prior: Floats  # tables × topics
    word_weights: Floats
    n_layers: int
    n_topics: int
    log_counts: bool

    @classmethod
    def from_topics(
        cls,
        topics: Sequence[NDArray[Any]],
        priors: Sequence[NDArray[Any]],
        word_weights: NDArray[Any],
        n_layers: int,
        log_counts: bool,
    ) -> "Layers":
        """From each table's topics × words, in any scale."""
        n_tables, (n_topics, n_words) = len(topics), topics[0].shape
        table = aligned_zeros((n_words, n_tables, _kernels.padded(n_topics)))
        for index, weights in enumerate(topics):
            probabilities = table[:, index, :n_topics]
            np.divide(weights.T, weights.sum(axis=1, dtype=np.float64), out=probabilities)
            np.maximum(probabilities, _LEAST_PROBABILITY, out=probabilities)
        return cls(
            table,
            pad_rows(np.ones((n_tables, n_topics)), dtype=np.float64),
            np.stack([pad_prior(row) for row in priors]),
            np.array(word_weights, np.float32),
            n_layers,
            n_topics,
            log_counts,
        )

    def topics(self) -> NDArray[np.float64]:
        """Tables × topics × words; each row sums to 1."""
        topics = self.table[..., : self.n_topics].transpose(1, 2, 0).astype(np.float64, order="C")
        topics /= topics.sum(axis=2, keepdims=True)
        return topics

    def infer(self, shard: Shard, team: Team, entry_shares: Floats | None = None) -> Floats:
        """z̄ for each document."""
        width = self.table.shape[2]
        proportions = aligned_zeros((shard.n_documents, width))

        def infer_range(start: int, stop: int, _rank: int) -> None:
            _kernels.active.infer_unfolded(shard, start, stop, self, proportions, entry_shares)

        work = 2 * self.n_layers * width
        team.map(infer_range, shard.ranges(work, 32 * work))
        return proportions[:, : self.n_topics]


@dataclass(frozen=True)
class Model:
    """The layers, the linear response on top of them, and the optimiser's state."""

    layers: Layers
    coef: Floats  # η: outputs × topics
    intercept: Floats
    # Adam's first and second moments. The table keeps only the second.
    coef_moments: Floats
    intercept_moments: Floats
    prior_moments: Floats
    table_moments: Floats
    n_steps: int

    @classmethod
    def untrained(cls, layers: Layers, coef: NDArray[Any], intercept: NDArray[Any]) -> "Model":
        coef, intercept = pad_rows(coef), pad_rows(intercept)
        return cls(
            layers,
            coef,
            intercept,
            coef_moments=aligned_zeros((2, *coef.shape)),
            intercept_moments=aligned_zeros((2, *intercept.shape)),
            prior_moments=aligned_zeros((2, *layers.prior.shape)),
            table_moments=aligned_zeros(layers.table.shape),
            n_steps=0,
        )

    def saved(self) -> dict[str, Any]:
        """As a checkpoint holds it."""
        layers = {name: getattr(self.layers, name) for name in _SAVED_LAYERS}
        return {name: getattr(self, name) for name in _SAVED} | {"layers": layers}

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> "Model":
        layers = Layers(**{name: saved["layers"][name] for name in _SAVED_LAYERS})
        return cls(layers, **{name: saved[name] for name in _SAVED}).copy()

    def copy(self) -> "Model":
        """With its arrays aligned for the kernels."""
        return replace(_copy_arrays(self), layers=_copy_arrays(self.layers))


def _copy_arrays(holder: Any) -> Any:
    arrays = {name: value for name, value in vars(holder).items() if isinstance(value, np.ndarray)}
    return replace(holder, **{name: aligned_copy(values) for name, values in arrays.items()})
