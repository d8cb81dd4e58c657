"""Nearly flat topics, which are a start of their own and the first step of the others."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from slda_fast._kernels import aligned_zeros, padded
from slda_fast._lda.blocks import Blocks
from slda_fast._lda.topics import DirichletTopics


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
    return split_pairs(DirichletTopics(counts, word_prior, n_topics), blocks)


def flat_topics(n_topics: int, n_words: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """The same, as topics × words."""
    return flat_start(n_words, n_topics, 0, rng).word_counts[:, :n_topics].T


def split_pairs(topics: DirichletTopics, blocks: Blocks | None) -> DirichletTopics:
    """Where a class has only a pair of other classes' topics, deals its words between the two.
    Left alone, they would all go to one, and the class could not be told from that one's owner."""
    if blocks is None or topics.n_topics >= len(blocks.allowed):
        return topics
    n_words, width = topics.word_counts.shape
    dealt = (np.arange(n_words)[:, None] + np.arange(width)) % 2
    return replace(topics, word_counts=topics.word_counts * dealt)
