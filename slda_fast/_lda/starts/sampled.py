"""The start of unfolded training: plain LDA on a sample of the labelled documents.

A document may use only its group's topics and the shared ones. β is the smoothed counts
themselves, because under exp E log β a small topic loses its words to the large ones, and ends as
a list of rare words.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Corpus, Rows, Shard, ShardState, Statistics, Team
from slda_fast._kernels import aligned_zeros, pad_rows
from slda_fast._lda.blocks import Blocks, general_topics
from slda_fast._lda.plain import Sweeps, plain_pass
from slda_fast._lda.starts.first_topics import flat_topics, with_words_dealt
from slda_fast._lda.topics import CorpusSize, DirichletTopics, WordTable, shard_size

Floats = NDArray[np.float32]

# The sample has the larger of these sizes.
_SAMPLE_DOCUMENTS = 30_000
_SAMPLE_DOCUMENTS_FOR_A_TOPIC = 200
_PRIOR = 0.1
_GENERAL_TOPICS_PRIOR = 2.0
# A block needs a pass for each of its topics. A small corpus gets as many as this work, counted
# in entries × topics, pays for.
_AFFORDABLE_WORK = 1.6e8
_PASSES_RANGE = (5, 20)
# In this share of the passes γ starts afresh, so that documents do not lock onto early topics.
_FRESH_SHARE = 0.6
_FRESH_SWEEPS = Sweeps(5, 1e-2)
_WARM_SWEEPS = Sweeps(3, 1e-2)
# Smoothing adds a uniform distribution with this weight to each topic, whose own weight is 1.
_SMOOTHING_IN_PASSES = 0.05
# The result is smoothed far more, since training is slow to raise a probability that starts near
# 0. A topic of few tokens has overfitted them, so the weight is this over the tokens in a topic.
_SMOOTHING_TOKENS = 20_000
_FINAL_SMOOTHING_RANGE = (3.4, 300)
_GAMMA = "topic_counts"


class SampleSettings(NamedTuple):
    """How the sample is drawn, and how its counts are scaled."""

    seed: tuple[int, ...]
    # A shard's labels as the start may see them, given the shard and its state. It must pickle.
    visible_rows: Callable[[Shard, ShardState | None], Rows]
    log_counts: bool
    word_weights: Floats
    mean_weight: float  # of a document
    n_documents: float


def sampled_start(
    corpus: Corpus, blocks: Blocks, settings: SampleSettings, state: Any, rng: np.random.Generator
) -> Floats:
    """The first topics × words, in any scale. `state` is passed on to `visible_rows`."""
    n_words, n_topics = corpus.n_words, blocks.allowed.shape[1]
    share = max(_SAMPLE_DOCUMENTS, _SAMPLE_DOCUMENTS_FOR_A_TOPIC * n_topics) / settings.n_documents
    size, state = corpus.update(_draw_sample, settings, share, state=state)
    affordable = _AFFORDABLE_WORK / (size["entries"] * n_topics + 1)
    n_passes = int(np.clip(max(blocks.allowed.sum(axis=1).max(), affordable), *_PASSES_RANGE))
    rounder = CorpusSize(**size).rounder
    prior = np.where(general_topics(blocks), _GENERAL_TOPICS_PRIOR, _PRIOR)

    counts = pad_rows(0.2 + rng.standard_exponential((n_words, n_topics), np.float32))
    counts = with_words_dealt(DirichletTopics(counts, 0, n_topics), blocks).word_counts
    for number in range(n_passes):
        smoothed = _smoothed(counts, n_topics, _SMOOTHING_IN_PASSES)
        table = WordTable(smoothed, aligned_zeros((n_words,)))
        is_fresh = number < _FRESH_SHARE * n_passes
        statistics, state = corpus.update(
            _sample_pass, table, prior, is_fresh, rounder, blocks, state=state
        )
        counts = statistics["word_counts"]
    smoothing = _SMOOTHING_TOKENS * n_topics / (size["tokens"] + 1)
    topics = _smoothed(counts, n_topics, np.clip(smoothing, *_FINAL_SMOOTHING_RANGE))
    topics = topics[:, :n_topics].T
    unused = counts.sum(axis=0)[:n_topics] == 0  # they would be all alike, and stay so
    topics[unused] = flat_topics(int(unused.sum()), n_words, rng)
    return topics


def _smoothed(counts: NDArray[np.floating], n_topics: int, smoothing: float) -> Floats:
    totals = counts.sum(axis=0)
    table = aligned_zeros(counts.shape)
    np.multiply(counts, 1 / np.where(totals > 0, totals, 1), out=table)
    table += pad_rows(np.full(n_topics, smoothing / len(counts)))
    return table


def _draw_sample(
    shard: Shard, _team: Team, state: ShardState | None, settings: SampleSettings, share: float
) -> tuple[Statistics, ShardState]:
    """The state that it returns is the arrays of a smaller shard."""
    rows = settings.visible_rows(shard, state)
    rng = np.random.default_rng([*settings.seed, shard.first_row])
    drawn = (rng.random(shard.n_documents) < share) & (shard.weights > 0) & rows.labelled
    counts = shard.subset(drawn).matrix(settings.log_counts, settings.word_weights)
    rows = Rows(rows.targets, rows.label_weights, shard.weights / settings.mean_weight)
    part = Shard.from_matrix(counts, rows[drawn])
    return shard_size(part), part.arrays()


def _sample_pass(
    shard: Shard,
    team: Team,
    state: ShardState,
    table: WordTable,
    prior: NDArray[np.float64],
    is_fresh: bool,
    rounder: float,
    blocks: Blocks,
) -> tuple[Statistics, ShardState]:
    arrays = {name: values for name, values in state.items() if name != _GAMMA}
    part = Shard(**arrays, n_words=shard.n_words, first_row=shard.first_row)
    start, sweeps = (None, _FRESH_SWEEPS) if is_fresh else (state, _WARM_SWEEPS)
    statistics, gamma = plain_pass(
        part, team, start, table, prior, sweeps, rounder, blocks, with_bound=False
    )
    return statistics, arrays | gamma
