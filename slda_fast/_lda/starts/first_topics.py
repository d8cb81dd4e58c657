"""The first topics: nearly flat, or seeded for their parts in the blocks.

From flat topics, the words that every document has end up leading every topic. Seeded, the shared
topics start with them, so the groups' topics are left with what sets each group apart.
"""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._execution import Corpus, Shard, Statistics, Team, gathered
from slda_fast._kernels import aligned_zeros, padded
from slda_fast._lda.blocks import Blocks, blocks_by_size
from slda_fast._lda.starts.graph import WordGraph
from slda_fast._lda.topics import DirichletTopics
from slda_fast._targets import Groups

Array = NDArray[np.float64]

# On average a group owns a topic for each other group, and at most this many. Between a few groups,
# more would only split the same words of tone at random.
_MOST_OWNED = 3
_SHARED_RANGE = (0.1, 0.9)
# A word's background rate is this quantile of its rates in the groups.
_BACKGROUND_QUANTILE = 0.25
# A group's topics keep this share of the background, so that they can win a word back.
_BACKGROUND_KEPT = 0.02
_GRAPH_DOCUMENTS = 20_000
_GRAPH_WORDS = 4000
_LEAST_DOCUMENTS_FOR_A_WORD = 3


def flat_start(
    n_words: int,
    n_topics: int,
    word_prior: float,
    rng: np.random.Generator,
    blocks: Blocks | None = None,
) -> DirichletTopics:
    """λ within 17% of 1, which is only enough to break the ties between topics."""
    counts = aligned_zeros((n_words, padded(n_topics)), np.float64)
    counts[:, :n_topics] = 0.83 + 0.34 * rng.random((n_words, n_topics), dtype=np.float32)
    return with_words_dealt(DirichletTopics(counts, word_prior, n_topics), blocks)


def flat_topics(n_topics: int, n_words: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """The same, as topics × words."""
    return flat_start(n_words, n_topics, 0, rng).word_counts[:, :n_topics].T


def with_words_dealt(topics: DirichletTopics, blocks: Blocks | None) -> DirichletTopics:
    """Where a class has only a pair of other classes' topics, deals its words between the two.
    Left alone, they would all go to one, and the class could not be told from that one's owner."""
    if blocks is None or topics.n_topics >= len(blocks.allowed):
        return topics
    n_words, width = topics.word_counts.shape
    dealt = (np.arange(n_words)[:, None] + np.arange(width)) % 2
    return replace(topics, word_counts=topics.word_counts * dealt)


def seeded_blocks(groups: Groups, n_topics: int) -> Blocks:
    """The blocks that `seeded_topics` suits. There must be a topic for each group."""
    spare = n_topics - min(groups.n_groups - 1, _MOST_OWNED) * groups.n_groups
    n_shared = round(np.clip(spare, *np.multiply(_SHARED_RANGE, n_topics)))
    return blocks_by_size(groups, n_topics, min(n_shared, n_topics - groups.n_groups))


def seeded_topics(
    corpus: Corpus, blocks: Blocks, word_prior: float, rng: np.random.Generator
) -> DirichletTopics:
    """Seeds the shared topics with the background or, if they are many, with subjects.

    Many groups make many topics that are subjects already. A few groups, such as two sentiments,
    cut across the subjects, which then come from the words' graph without any label.
    """
    n_topics, is_shared = blocks.allowed.shape[1], blocks.allowed.all(axis=0)
    n_shared = int(is_shared.sum())
    counts = corpus.total(_counts_by_group, blocks)["counts"]
    tokens = counts.sum(axis=0)
    rates = counts / np.where(tokens > 0, tokens, 1)
    background = np.sort(rates, axis=1)[:, int(_BACKGROUND_QUANTILE * (len(tokens) - 1))]

    topics = flat_start(corpus.n_words, n_topics, word_prior, rng)
    seeds = topics.word_counts[:, :n_topics]
    if n_shared > np.ceil(_SHARED_RANGE[0] * n_topics):
        subjects = _subjects(corpus, n_shared) * background.sum()
        is_found = subjects.any(axis=0)
        shared = np.where(is_found, subjects, background[:, None] * seeds[:, is_shared])
    else:
        shared = background[:, None] * seeds[:, is_shared]
        if n_shared:
            rates = np.maximum(rates - background[:, None], 0) + _BACKGROUND_KEPT * rates

    owned = blocks.allowed[:, ~is_shared]
    scales = (rates * tokens / owned.sum(axis=1))[:, owned.argmax(axis=0)]
    # Only the groups' topics get a flat part. A shared topic sees a rare word in every group, so
    # its count would be the largest, and under exp E log β it would take them all.
    seeds[:, ~is_shared] = seeds[:, ~is_shared] * scales + 1
    seeds[:, is_shared] = shared * tokens.sum() / max(n_shared, 1)
    return topics


def _counts_by_group(shard: Shard, team: Team, _state: None, blocks: Blocks) -> Statistics:
    """Words × groups."""
    n_groups, documents = len(blocks.allowed), np.arange(shard.n_documents)
    members = sparse.csr_matrix(
        (shard.weights, (blocks.groups_of(shard), documents)), (n_groups + 1, shard.n_documents)
    )
    matrix = shard.matrix()
    matrix.data = matrix.data.astype(np.float64)  # or each product would convert it again

    def count(start: int, stop: int, _rank: int) -> Array:
        return (members[start:stop] @ matrix).toarray()

    cuts = np.linspace(0, n_groups, min(n_groups, team.size) + 1, dtype=int)
    return {"counts": np.vstack(team.map(count, list(pairwise(cuts)))).T}


def _subjects(corpus: Corpus, n_topics: int) -> Array:
    """Words × topics. A column sums to 1, or to 0 where the graph has too few subjects."""
    sample = gathered(corpus, partial(_drawn, _GRAPH_DOCUMENTS / corpus.n_documents)).shard
    frequencies = np.bincount(sample.words, minlength=corpus.n_words)
    words = np.sort(np.argsort(-frequencies, kind="stable")[:_GRAPH_WORDS])
    words = words[frequencies[words] >= _LEAST_DOCUMENTS_FOR_A_WORD]
    subjects = np.zeros((corpus.n_words, n_topics))
    if len(words):
        graph = WordGraph([sample.matrix()[:, words]], [1])
        subjects[words] = graph.factorise(n_topics) / graph.scales
    totals = subjects.sum(axis=0)
    return subjects / np.where(totals > 0, totals, 1)


def _drawn(share: float, shard: Shard) -> Shard:
    draws = np.random.default_rng(shard.first_row).random(shard.n_documents)
    return shard.subset((draws < share) & (shard.weights > 0))
