"""The labels that a fit holds back for validation, and the uses of its random seed."""

from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Shard

LEAST_LABELS_TO_HOLD_BACK = 500


class SeedUse(IntEnum):
    """Each use has a stream of random numbers of its own."""

    HELD_BACK = 0
    SAMPLE = 1
    START = 2
    SHARD_ORDER = 3
    EPOCH = 4
    WORDING = 5


class HeldBack(NamedTuple):
    """A random share of the labels, which training does not see before validation.

    The copies of a document stay on one side, or validation would reward memory.
    """

    seed: int
    share: float

    def rows(self, shard: Shard) -> NDArray[np.bool_]:
        if not self.share:
            return np.zeros(shard.n_documents, bool)
        rng = np.random.default_rng([self.seed, SeedUse.HELD_BACK, shard.first_row])
        return (shard.draws(self.seed, rng.random(shard.n_documents)) < self.share) & shard.labelled

    def hide(self, shard: Shard) -> Shard:
        if not self.share:
            return shard
        label_weights = np.where(self.rows(shard)[:, None], 0, shard.label_weights)
        return replace(shard, label_weights=label_weights)


NOTHING_HELD_BACK = HeldBack(0, 0)
