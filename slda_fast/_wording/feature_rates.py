"""Each feature's frequency and learning rate, from one pass over the labelled documents.

A feature learns faster the rarer it is, as under tf-idf, and the further its documents' mean
label is from the corpus's, as under naive Bayes's scaling (Wang and Manning 2012).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._execution import Corpus, Shard, Statistics, Team
from slda_fast._unfolded.held_back import HeldBack
from slda_fast._unfolded.losses import Loss
from slda_fast._wording.model import Features, Floats, squared_idf

# More outputs are projected at random onto this many, which roughly keeps their distances.
_MOST_DIRECTIONS = 7
# A feature's mean label is shrunk as if this many more documents had the corpus's mean.
_PRIOR_DOCUMENTS = 12
# A feature that says nothing of the label learns at this share of the average rate.
_LEAST_RATE = 0.3
# In many long texts, common features drown rare ones that recur often enough to be learnt. So rare
# features and pairs learn faster still, as the features of a text grow from this number to ten
# times it. A corpus of fewer documents than the second number counts as that much shorter.
_SHORT_LENGTH = 120
_MANY_DOCUMENTS = 10_000
# A short text's word vectors learn at this rate, where its other features together have 1. A long
# text's sum of vectors blurs what its words say, and learns more slowly.
_VECTOR_RATE = 0.4


class LabelMeans(NamedTuple):
    """Weighted means over the labelled documents."""

    weight: float  # of a document
    loss_weight: float  # of a document's loss: its weight times its largest label weight
    targets: NDArray[np.float64]  # of each output, by the documents' weights
    weighted_targets: NDArray[np.float64]  # the same, by the label weights too

    @classmethod
    def of(cls, corpus: Corpus, loss: Loss) -> "LabelMeans":
        sums = corpus.total(_sum_labels, loss)
        n_labelled = max(sums["labelled"], 1)
        means = (
            sums[name][0] / np.maximum(sums[name][1], 1e-300) for name in ("plain", "weighted")
        )
        return cls(sums["weight"] / n_labelled or 1, sums["loss_weight"] / n_labelled or 1, *means)


class FeatureSums(NamedTuple):
    """Sums over labelled documents. A piece counts once for each word that has it."""

    n_documents: float
    sums: Floats  # features × (1 + directions): documents, and their labels less the mean
    pairs: slice  # which features are pairs

    @property
    def frequencies(self) -> Floats:
        return np.ascontiguousarray(self.sums[:, 0])

    def plus(self, other: "FeatureSums") -> "FeatureSums":
        return FeatureSums(self.n_documents + other.n_documents, self.sums + other.sums, self.pairs)

    def rates(self) -> Floats:
        """Each feature's learning rate, which is p_f in wording.pxi."""
        frequencies, shifts = self.frequencies, self.sums[:, 1:]
        idf_squares = squared_idf(frequencies, self.n_documents)
        evidence = np.sqrt(np.einsum("ij,ij->i", shifts, shifts)) / (frequencies + _PRIOR_DOCUMENTS)
        mass = frequencies * idf_squares
        if total := float(np.sum(mass * evidence)):
            evidence *= float(mass.sum()) / total
        rates = idf_squares * (_LEAST_RATE + (1 - _LEAST_RATE) * evidence)

        if power := math.log10(self._relative_length) / 2:
            rates *= idf_squares**power
            rates[self.pairs] *= 1 + 2 * power
            rates *= float(mass.sum()) / float(np.sum(frequencies * rates))
        return rates

    def with_vector_rates(self, rates: Floats, features: Features) -> Floats:
        """Appends the rates of the word vectors' dimensions to those of the features."""
        rate = _VECTOR_RATE / self._relative_length
        return np.append(rates, np.full(features.vectors.shape[1], rate, np.float32))

    @property
    def _relative_length(self) -> float:
        """A text's mean number of features over `_SHORT_LENGTH`, kept between 1 and 10."""
        n_features = float(self.sums[:, 0].sum()) / max(self.n_documents, _MANY_DOCUMENTS)
        return float(np.clip(n_features / _SHORT_LENGTH, 1, 10))


def sum_features(
    corpus: Corpus,
    features: Features,
    loss: Loss,
    means: LabelMeans,
    held_back: HeldBack,
    rng: np.random.Generator,
) -> tuple[FeatureSums, FeatureSums]:
    """The sums over the documents that are not held back, and over those that are."""
    directions = np.eye(loss.n_outputs)
    if loss.n_outputs > _MOST_DIRECTIONS:
        directions = rng.choice([-1.0, 1.0], (loss.n_outputs, _MOST_DIRECTIONS))
    totals = corpus.total(_sum_columns, loss, means, directions, held_back)
    of_words = features.of_words().T

    def by_feature(name: str) -> FeatureSums:
        sums = of_words @ totals[name][: features.n_words]
        sums[features.pairs] = totals[name][features.n_words :]
        return FeatureSums(float(totals[f"n_{name}"]), sums, features.pairs)

    return by_feature("seen"), by_feature("held_back")


def _sum_labels(shard: Shard, _team: Team, _state: None, loss: Loss) -> Statistics:
    weights = shard.weights[:, None]
    return {
        "labelled": np.count_nonzero(shard.weights * shard.labelled),
        "weight": float(shard.weights @ shard.labelled),
        "loss_weight": float(shard.weights @ shard.label_weights.max(axis=1)),
        "plain": loss.output_sums(shard.targets, weights * (shard.label_weights > 0)),
        "weighted": loss.output_sums(shard.targets, weights * shard.label_weights),
    }


def _sum_columns(
    shard: Shard,
    team: Team,
    _state: None,
    loss: Loss,
    means: LabelMeans,
    directions: NDArray[np.float64],
    held_back: HeldBack,
) -> Statistics:
    shifts = loss.projected_deviations(shard.rows, means.targets, directions)
    weights = shard.weights * shard.labelled / means.weight
    terms = (np.column_stack([np.ones(len(shifts)), shifts]) * weights[:, None]).astype(np.float32)
    shape = shard.n_documents, shard.n_words
    presence = sparse.csr_matrix((np.ones_like(shard.counts), shard.words, shard.starts), shape)
    is_held = held_back.rows(shard)
    return {
        "seen": presence.T @ (terms * ~is_held[:, None]),
        "held_back": presence[is_held].T @ terms[is_held],
        "n_seen": weights @ ~is_held,
        "n_held_back": weights @ is_held,
    }
