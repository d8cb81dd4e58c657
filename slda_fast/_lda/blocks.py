"""Which topics a document may use at the start, given its label."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Rows, Shard
from slda_fast._kernels import pad_rows
from slda_fast._lda.teacher import Teacher

# Shared topics see every document, so they grow fastest, and take signal with the noise.
SHARED_SHARE = 0.1


class Blocks(NamedTuple):
    """Which topics each group of documents may use. An unlabelled document is in the group that
    the teacher guesses, and without a teacher may use all."""

    allowed: NDArray[np.bool_]  # groups × topics
    edges: NDArray[np.float64]  # between the groups' targets
    teacher: Teacher | None = None

    def unshared(self) -> "Blocks":
        """With the shared topics dealt among the groups."""
        n_groups, n_topics = self.allowed.shape
        if n_topics < n_groups:
            return self
        allowed, shared = self.allowed.copy(), self.allowed.all(axis=0)
        allowed[:, shared] = np.arange(n_groups)[:, None] == np.arange(shared.sum()) % n_groups
        return self._replace(allowed=allowed)

    def kernel_arguments(self, shard: Shard) -> dict[str, Any]:
        groups = np.searchsorted(self.edges, shard.targets).astype(np.int32)
        unlabelled = shard.label_weights == 0
        groups[unlabelled] = len(self.allowed)
        if self.teacher:
            guesses = self.teacher.posterior(self.teacher.features(shard.subset(unlabelled)))
            groups[unlabelled] = guesses.argmax(axis=1)
        allowed = np.vstack([self.allowed, np.ones(self.allowed.shape[1])])
        return {"allowed": pad_rows(allowed), "groups": groups}


def block_topics(
    n_groups: int, n_topics: int, shared_share: float = SHARED_SHARE
) -> NDArray[np.bool_]:
    """Groups × topics: as many topics of its own for each group, and the rest for all.
    With no share for all, the first groups own the topics that are left over.

    With fewer topics than groups, the later groups each get a pair, an odd distance apart.
    """
    allowed = np.zeros((n_groups, n_topics), dtype=bool)
    groups = np.arange(n_groups)
    if n_topics < n_groups:
        allowed[groups, groups % n_topics] = True
        allowed[groups, (groups + np.maximum(2 * (groups // n_topics) - 1, 0)) % n_topics] = True
        return allowed
    least_owned = n_topics - round(n_topics * shared_share)
    own = min(-(-least_owned // n_groups), n_topics // n_groups)
    n_owned = own * n_groups if shared_share else n_topics
    allowed[np.arange(n_owned) * n_groups // n_owned, np.arange(n_owned)] = True
    allowed[:, n_owned:] = True
    return allowed


def class_blocks(n_classes: int, n_topics: int, shared_share: float = SHARED_SHARE) -> Blocks:
    return Blocks(block_topics(n_classes, n_topics, shared_share), np.arange(0.5, n_classes - 1))


def quantile_edges(rows: Rows, n_quantiles: int) -> NDArray[np.float64]:
    """Where to cut a real target into groups of like weight; fewer cuts where it has ties."""
    weights = rows.weights * rows.label_weights
    order = np.argsort(rows.targets[weights > 0])
    values, mass = rows.targets[weights > 0][order], np.cumsum(weights[weights > 0][order])
    cuts = values[np.searchsorted(mass, np.arange(1, n_quantiles) / n_quantiles * mass[-1])]
    # A group holds its upper edge, so a cut at the largest value moves down to the next one.
    below_top = values[values < values[-1]]
    return np.unique(np.minimum(cuts, below_top[-1])) if len(below_top) else cuts[:0]


def target_blocks(edges: NDArray[np.float64], n_topics: int) -> Blocks:
    """Shared topics cost a regression much of its accuracy, so there are as few as can be."""
    return Blocks(block_topics(len(edges) + 1, n_topics, shared_share=0), edges)
