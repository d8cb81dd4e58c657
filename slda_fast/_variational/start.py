"""Where training starts: plain LDA, in which a document may at first use only its class's
topics and the shared ones. It restarts γ, which can lower the bound, so it is no part of EM."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Corpus, Rows
from slda_fast._kernels import aligned_zeros, padded
from slda_fast._variational.plain import Blocks, Sweeps, plain_pass
from slda_fast._variational.topics import CorpusSize, Topics


class Stage(NamedTuple):
    """Some passes of plain LDA."""

    passes: int
    sweeps: Sweeps
    restarts: bool  # whether γ starts afresh in each pass, lest documents lock onto early topics
    blocks: Blocks | None = None
    tol: float = 0  # ends the stage once a pass gains less than this share of the bound


def block_topics(n_groups: int, n_topics: int, shared_share: float = 1 / 3) -> NDArray[np.bool_]:
    """Groups × topics: as many topics of its own for each group, and the rest for all.

    With fewer topics than groups, the later groups each get a different pair of topics.
    """
    allowed = np.zeros((n_groups, n_topics), dtype=bool)
    groups = np.arange(n_groups)
    if n_topics < n_groups:
        allowed[groups, groups % n_topics] = True
        allowed[groups, (groups + groups // n_topics) % n_topics] = True
        return allowed
    own = min(-int(-n_topics * (1 - shared_share) // n_groups), n_topics // n_groups)
    allowed[:, : own * n_groups] = np.repeat(np.eye(n_groups, dtype=bool), own, axis=1)
    allowed[:, own * n_groups :] = True
    return allowed


def class_blocks(n_classes: int, n_topics: int, shared_share: float = 1 / 3) -> Blocks:
    return Blocks(block_topics(n_classes, n_topics, shared_share), np.arange(n_classes - 1) + 0.5)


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


def quantile_blocks(rows: Rows, n_quantiles: int, n_topics: int) -> Blocks:
    return target_blocks(quantile_edges(rows, min(n_quantiles, n_topics)), n_topics)


def random_topics(
    n_words: int, n_topics: int, word_prior: float, rng: np.random.Generator
) -> Topics:
    """Nearly flat: λ is within 17% of 1, which only breaks the ties between topics."""
    counts = aligned_zeros((n_words, padded(n_topics)), np.float64)
    counts[:, :n_topics] = 0.83 + 0.34 * rng.random((n_words, n_topics), dtype=np.float32)
    return Topics(counts, word_prior, n_topics)


def run_stages(
    corpus: Corpus, topics: Topics, prior: NDArray[np.float64], stages: list[Stage]
) -> tuple[Topics, Any]:
    """The topics after the stages, and a handle to the documents' topic counts."""
    rounder, state = CorpusSize.of(corpus).rounder, None
    for stage in stages:
        last_bound = -np.inf
        for _ in range(stage.passes):
            if stage.tol:
                table, bound = topics.table_and_bound(corpus.team, log_space=False)
            else:
                table, bound = topics.factors(corpus.team), 0.0
            statistics, state = corpus.update(
                plain_pass, table, prior, stage.sweeps, rounder, stage.blocks,
                state=None if stage.restarts else state,
            )  # fmt: skip
            topics = Topics(statistics["word_counts"], topics.word_prior, topics.n_topics)
            bound += statistics["bound"]
            if stage.tol and abs(bound - last_bound) < stage.tol * abs(bound):
                break
            last_bound = bound
    return topics, state


def em_stages(blocks: Blocks | None) -> list[Stage]:
    """The start of batch EM. Plain passes cost a fraction of supervised ones, so they also do
    the early converging, when the label's pull is small beside the words'."""
    settle = Stage(30, Sweeps(4, 1e-2), restarts=False, tol=3e-4)
    if blocks is None:
        return [Stage(20, Sweeps(20, 1e-2), restarts=True), settle]
    return [
        Stage(5, Sweeps(8, 1e-2), restarts=True, blocks=blocks),
        Stage(1, Sweeps(10, 1e-2), restarts=True),
        settle,
    ]
