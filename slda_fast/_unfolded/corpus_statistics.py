"""Totals over a corpus, and the weights of words that follow from them."""

import operator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast import _kernels
from slda_fast._execution import Corpus, Shard, Statistics, Team

# A word's weight halves if only this many documents hold it,
_RARE_IN_LAYERS = 2.5
_RARE_IN_TOPICS = 10
# or if it has this share of all the entries.
_COMMON_IN_LAYERS = 1 / 55
_COMMON_IN_TOPICS = 1 / 350
# Between the two, its weight in the layers grows as this power of its frequency.
_POWER_IN_LAYERS = 0.17


class CorpusStatistics(NamedTuple):
    """Totals over the documents. In all but `documents`, each counts by its weight."""

    documents: float
    weight: float
    tokens: float
    log_tokens: float  # of the log-scaled counts
    frequencies: NDArray[np.float64]  # by word, the documents that hold it

    @classmethod
    def of(cls, corpus: Corpus) -> "CorpusStatistics":
        return cls(**corpus.total(_count_shard))

    def plus(self, other: "CorpusStatistics") -> "CorpusStatistics":
        return CorpusStatistics._make(map(operator.add, self, other))

    @property
    def mean_weight(self) -> float:
        return self.weight / self.documents

    def mean_length(self, log_counts: bool) -> float:
        return (self.log_tokens if log_counts else self.tokens) / self.weight

    def layer_weights(self, shift: float) -> NDArray[np.float32]:
        """Each word's weight in z̄. `shift` is added to the power of its frequency.

        A rare word's topics are learned from a few labels, which they overfit, so its weight is
        small.
        """
        return self._weights(_RARE_IN_LAYERS, _COMMON_IN_LAYERS, _POWER_IN_LAYERS + shift)

    def generative_weights(self) -> NDArray[np.float32]:
        """Each word's weight in the likelihood of the words, which shapes the topics.

        Unweighted, the words that are everywhere would head every topic.
        """
        # In texts of a few words nearly every word is rare, so the bar is lower there.
        rare = min(_RARE_IN_TOPICS, self.frequencies.sum() / self.weight / 5)
        return self._weights(rare, _COMMON_IN_TOPICS, 0)

    def _weights(self, rare: float, common: float, power: float) -> NDArray[np.float32]:
        """Weights with a mean of 1 over the entries, so that documents keep their length."""
        if not self.frequencies.any():
            return np.ones(len(self.frequencies), np.float32)
        documents = self.frequencies / self.mean_weight + 1
        shares = self.frequencies / self.frequencies.sum()
        weights = documents**power / (1 + rare / documents) / (1 + shares / common)
        return (weights / (weights @ shares)).astype(np.float32)


def _count_shard(shard: Shard, _team: Team, _state: None) -> Statistics:
    frequencies = np.zeros(shard.n_words)
    return {
        "documents": float(np.count_nonzero(shard.weights)),
        "weight": float(shard.weights.sum()),
        "tokens": float(shard.lengths @ shard.weights),
        "log_tokens": _kernels.active.document_frequencies(shard, frequencies),
        "frequencies": frequencies,
    }
