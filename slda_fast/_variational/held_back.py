"""Which documents a default fit trains on, and which it holds back for validation.

The start writes the training labels into the topics, so a training document's proportions tell its
label far better than a new document's would. Taking its words out of the topics afterwards does not
undo that, since they have moved other documents' words too. Only unseen documents can be trusted.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Corpus, Shard, Statistics, Team

HELD_BACK_SHARE = 0.25
_MOST_HELD_BACK = 20_000


@dataclass(frozen=True)
class HeldBackDocuments:
    """A share of each class's documents, chosen by a hash of their counts.

    So copies of a document stay on one side, and the choice does not depend on the rows' order or
    on how they are cut into shards.
    """

    seed: int  # of a random key for each word, which is cheaper to draw again than to send
    shares: NDArray[np.float64]  # by class
    # By class, what restores its proportion among the held-back documents.
    class_scales: NDArray[np.float64]

    @classmethod
    def choose(cls, corpus: Corpus, n_classes: int, seed: int) -> "HeldBackDocuments | None":
        """Returns None if no class can spare a document."""
        nothing = cls(seed, np.zeros(n_classes), np.ones(n_classes))
        n_labels = corpus.total(_count_classes, nothing)["n_labels"]
        share = min(HELD_BACK_SHARE, _MOST_HELD_BACK / max(n_labels, 1))
        counts = corpus.total(_count_classes, replace(nothing, shares=np.full(n_classes, share)))
        # Chance can take most of a small class, which must keep enough to train on.
        is_spared = (counts["held_back"] > 0) & (counts["held_back"] <= counts["all"] / 2)
        if not is_spared.any():
            return None
        scales = share * counts["all"] / np.where(is_spared, counts["held_back"], np.inf)
        return cls(seed, share * is_spared, scales)

    def marks(self, shard: Shard) -> NDArray[np.bool_]:
        """Whether each document is held back."""
        word_keys = np.random.default_rng(self.seed).random(shard.n_words, dtype=np.float32)
        bits = (shard.matrix() @ word_keys).view(np.uint32)
        # Multiplying by 2³² over the golden ratio spreads the last bits of the sum over all.
        draws = (bits * np.uint32(0x9E3779B9)) / 2**32
        if shard.copy_keys is not None:
            draws = shard.draws(self.seed, draws)
        is_usable = shard.labelled & (shard.weights > 0) & (shard.lengths > 0)
        return (draws < self.shares[_classes(shard)]) & is_usable

    def hide(self, shard: Shard) -> Shard:
        return replace(shard, weights=np.where(self.marks(shard), 0, shard.weights))

    def select(self, shard: Shard) -> Shard:
        part = shard.subset(self.marks(shard))
        scales = self.class_scales[_classes(part), None]
        return replace(part, label_weights=part.label_weights * scales)


def _classes(shard: Shard) -> NDArray[np.intp]:
    return shard.targets[:, 0].astype(np.intp)


def _count_classes(
    shard: Shard, _team: Team, _state: None, held_back: HeldBackDocuments
) -> Statistics:
    weights, n_classes = shard.weights * shard.labelled, len(held_back.shares)
    return {
        "n_labels": np.count_nonzero(weights),
        "all": np.bincount(_classes(shard), weights, n_classes),
        "held_back": np.bincount(_classes(shard), weights * held_back.marks(shard), n_classes),
    }
