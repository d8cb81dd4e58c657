"""Totals over a corpus, and the weights of words that follow from them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast import _kernels
from slda_fast._execution import Corpus, Shard, Statistics, Team

T = dict(dp=0.25, kap=3.5, wq=55, gq=250, gk=0, gdp=0)


class Survey(NamedTuple):
    """All but the first count a document by its weight."""

    documents: float
    weight: float
    tokens: float
    log_tokens: float  # of the log-scaled counts
    frequencies: NDArray[np.float64]  # by word, the documents that hold it

    @classmethod
    def of(cls, corpus: Corpus) -> "Survey":
        return cls(**corpus.total(_survey_shard))

    def plus(self, other: "Survey") -> "Survey":
        return Survey._make(ours + theirs for ours, theirs in zip(self, other, strict=True))

    @property
    def mean_weight(self) -> float:
        return self.weight / self.documents

    def mean_length(self, log_counts: bool) -> float:
        return (self.log_tokens if log_counts else self.tokens) / self.weight

    def layer_weights(self, tilt: float) -> NDArray[np.float32]:
        """Each word's say in z̄. A rare word's topics are learned from a few labels, which they
        fit too well, so its say is small."""
        documents = self.frequencies / self.mean_weight + 1
        trust = documents ** (T["dp"] + tilt) * documents / (documents + T["kap"])
        return self.normalised(trust / (1 + T["wq"] * self._shares()))

    def generative_weights(self) -> NDArray[np.float32]:
        """Each word's say in what the topics look like. Words that are everywhere would
        otherwise head every topic."""
        documents = self.frequencies / self.mean_weight + 1
        return self.normalised(
            documents ** T["gdp"]
            * documents
            / (documents + T["gk"])
            / (1 + T["gq"] * self._shares())
        )

    def normalised(self, weights: NDArray[np.floating]) -> NDArray[np.float32]:
        """With a mean of 1 over the entries, so that documents keep their length."""
        mean = weights @ self._shares()
        return (weights / mean if mean > 0 else np.ones_like(weights)).astype(np.float32)

    def _shares(self) -> NDArray[np.float64]:
        return self.frequencies / (self.frequencies.sum() or 1)


def _survey_shard(shard: Shard, _team: Team, _state: None) -> Statistics:
    frequencies = np.zeros(shard.n_words)
    return {
        "documents": float(np.count_nonzero(shard.weights)),
        "weight": float(shard.weights.sum()),
        "tokens": float(shard.lengths @ shard.weights),
        "log_tokens": _kernels.active.survey_words(shard, frequencies),
        "frequencies": frequencies,
    }
