"""The streams of a fit's random numbers, and the labels that it holds back."""

from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Shard


class Stream(IntEnum):
    """The uses of a fit's seed."""

    HELD_BACK = 0
    SAMPLE = 1
    START = 2
    SHARD_ORDER = 3
    EPOCH = 4


class HeldBack(NamedTuple):
    """A random share of the labels, which training does not see until it has been judged."""

    seed: int
    share: float

    def rows(self, shard: Shard) -> NDArray[np.bool_]:
        rng = np.random.default_rng([self.seed, Stream.HELD_BACK, shard.first_row])
        return (rng.random(shard.n_documents) < self.share) & (shard.label_weights > 0)

    def hide(self, shard: Shard) -> Shard:
        if not self.share:
            return shard
        return replace(shard, label_weights=np.where(self.rows(shard), 0, shard.label_weights))


NOTHING_HELD_BACK = HeldBack(0, 0)
