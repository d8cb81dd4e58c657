"""Which topics a document may use at the start, given its label."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Shard
from slda_fast._kernels import pad_rows
from slda_fast._lda.pseudo_labels import PseudoLabeller
from slda_fast._targets import Groups

# In blocks by size, shared topics take the words that say nothing of the label. They are this
# share of the topics, once each group has a few of its own.
_SHARED_SHARE = 0.3
_OWNED_BEFORE_SHARING = 3
_LEAST_FOR_A_GENERAL_TOPIC = 6


class Blocks(NamedTuple):
    """Which topics each group of documents may use.

    An unlabelled document is in the group that the labeller guesses. Without a labeller it may
    use every topic.
    """

    allowed: NDArray[np.bool_]  # groups × topics
    groups: Groups
    labeller: PseudoLabeller | None = None

    def unshared(self) -> "Blocks":
        """With the shared topics dealt among the groups."""
        n_groups, n_topics = self.allowed.shape
        if n_topics < n_groups:
            return self
        allowed, shared = self.allowed.copy(), self.allowed.all(axis=0)
        allowed[:, shared] = np.arange(n_groups)[:, None] == np.arange(shared.sum()) % n_groups
        return self._replace(allowed=allowed)

    def groups_of(self, shard: Shard) -> NDArray[np.int32]:
        """Each document's group, or the number of groups if it has none."""
        groups = self.groups.of(shard.targets, shard.label_weights > 0).astype(np.int32)
        unlabelled = ~shard.labelled
        groups[unlabelled] = len(self.allowed)
        if self.labeller:
            guesses = self.labeller.posterior(self.labeller.features(shard.subset(unlabelled)))
            groups[unlabelled] = guesses.argmax(axis=1)
        return groups

    def kernel_arguments(self, shard: Shard) -> dict[str, Any]:
        allowed = np.vstack([self.allowed, np.ones(self.allowed.shape[1])])
        return {"allowed": pad_rows(allowed), "groups": self.groups_of(shard)}


def block_topics(n_groups: int, n_topics: int, shared_share: float) -> NDArray[np.bool_]:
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


def equal_blocks(groups: Groups, n_topics: int, shared_share: float = 0) -> Blocks:
    return Blocks(block_topics(groups.n_groups, n_topics, shared_share), groups)


def sized_blocks(groups: Groups, n_topics: int) -> Blocks:
    """The blocks of the unfolded start."""
    n_groups = groups.n_groups
    if n_topics < n_groups:
        return equal_blocks(groups, n_topics)
    spare = max(0, n_topics - _OWNED_BEFORE_SHARING * n_groups)
    return blocks_by_size(groups, n_topics, min(round(n_topics * _SHARED_SHARE), spare))


def blocks_by_size(groups: Groups, n_topics: int, n_shared: int) -> Blocks:
    """Gives each group topics in proportion to the square root of its size, since a large group
    is more varied."""
    n_groups = groups.n_groups
    claims, owned = np.sqrt(groups.sizes), np.ones(n_groups, np.intp)
    for _ in range(n_topics - n_shared - n_groups):
        owned[np.argmax(claims / (owned + 0.5))] += 1
    owners = np.repeat(np.eye(n_groups, dtype=bool), owned, axis=1)
    return Blocks(np.hstack([owners, np.ones((n_groups, n_shared), bool)]), groups)


def general_topics(blocks: Blocks) -> NDArray[np.bool_]:
    """Marks the first topic of each large block.

    It starts with the largest coefficient, and so draws the words that only restate the label.
    Those words would otherwise turn each of the block's topics into a list of synonyms.
    """
    own = blocks.allowed & (blocks.allowed.sum(axis=0) == 1)
    general = np.zeros(own.shape[1], bool)
    general[own.argmax(axis=1)[own.sum(axis=1) >= _LEAST_FOR_A_GENERAL_TOPIC]] = True
    return general
