"""The first topics: plain LDA in which a document may use only its group's and the shared ones.

β is the smoothed counts themselves. Under exp E log β a small topic loses its words to the large
ones, and ends as a list of rare words.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Corpus, Rows, Shard, ShardState, Statistics, Team
from slda_fast._kernels import aligned_zeros, pad_rows
from slda_fast._lda.blocks import Blocks
from slda_fast._lda.plain import Sweeps, plain_pass
from slda_fast._lda.topics import CorpusSize, Topics, WordTable
from slda_fast._unfolded.documents import HeldBack, Stream
from slda_fast._unfolded.groups import general_topics
from slda_fast._unfolded.model import Floats
from slda_fast._variational.start import random_topics, split_pairs

_MOST_DOCUMENTS, _DOCUMENTS_FOR_A_TOPIC = 30_000, 200
_PRIOR, _GENERAL_PRIOR = 0.1, 2.0
# A large block needs a pass for each topic to sort itself out. A small corpus can afford more.
_PASSES, _AFFORDABLE_WORK = (5, 20), 1.6e8
# γ starts afresh in the early passes, lest documents lock onto their first topics.
_FRESH_SHARE, _FRESH_SWEEPS, _WARM_SWEEPS = 0.6, Sweeps(5, 1e-2), Sweeps(3, 1e-2)
# The flat mass beside a topic's own 1. In training, a word that starts near 0 takes long to rise.
_FLAT_IN_PASSES, _FLAT_AT_END = 0.05, (3.4, 300)
# Topics of few tokens have learned their documents by heart, so those end flatter still.
_FLAT_TOKENS = 20_000
_GAMMA = "topic_counts"


class Sample(NamedTuple):
    """How the start sees the documents."""

    seed: int
    held_back: HeldBack
    log_counts: bool
    word_weights: Floats
    mean_weight: float
    n_documents: float


def flat_topics(n_topics: int, n_words: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Topics × words."""
    return random_topics(n_words, n_topics, 0, rng).word_counts[:, :n_topics].T


def block_lda(
    corpus: Corpus, blocks: Blocks, sample: Sample, pseudo_labels: Any, rng: np.random.Generator
) -> Floats:
    """Topics × words."""
    n_words, n_topics = corpus.n_words, blocks.allowed.shape[1]
    share = max(_MOST_DOCUMENTS, _DOCUMENTS_FOR_A_TOPIC * n_topics) / sample.n_documents
    size, state = corpus.update(_draw_sample, sample, share, state=pseudo_labels)
    affordable = _AFFORDABLE_WORK / (size.pop("entries") * n_topics + 1)
    n_passes = int(np.clip(max(blocks.allowed.sum(axis=1).max(), affordable), *_PASSES))
    rounder = CorpusSize(**size).rounder
    prior = np.where(general_topics(blocks), _GENERAL_PRIOR, _PRIOR)

    counts = pad_rows(0.2 + rng.standard_exponential((n_words, n_topics), np.float32))
    counts = split_pairs(Topics(counts, 0, n_topics), blocks).word_counts
    for number in range(n_passes):
        table = WordTable(_smoothed(counts, n_topics, _FLAT_IN_PASSES), aligned_zeros((n_words,)))
        is_fresh = number < _FRESH_SHARE * n_passes
        statistics, state = corpus.update(
            _sample_pass, table, prior, is_fresh, rounder, blocks, state=state
        )
        counts = statistics["word_counts"]
    flat_mass = np.clip(_FLAT_TOKENS * n_topics / (size["tokens"] + 1), *_FLAT_AT_END)
    topics = _smoothed(counts, n_topics, flat_mass)[:, :n_topics].T
    unused = counts.sum(axis=0)[:n_topics] == 0  # they would be all alike, and stay so
    topics[unused] = flat_topics(int(unused.sum()), n_words, rng)
    return topics


def _smoothed(counts: NDArray[np.floating], n_topics: int, flat_mass: float) -> Floats:
    totals = counts.sum(axis=0)
    table = aligned_zeros(counts.shape)
    np.multiply(counts, 1 / np.where(totals > 0, totals, 1), out=table)
    table += pad_rows(np.full(n_topics, flat_mass / len(counts)))
    return table


def _draw_sample(
    shard: Shard, _team: Team, state: ShardState | None, sample: Sample, share: float
) -> tuple[Statistics, ShardState]:
    """The state is the arrays of a smaller shard."""
    targets, labelled = shard.targets, sample.held_back.hide(shard).label_weights > 0
    if state:
        soft = state["pseudo_labels"]
        guesses = soft[:, 0] if soft.shape[1] == 1 else soft.argmax(axis=1)
        targets, labelled = np.where(labelled, targets, guesses), np.ones_like(labelled)
    rng = np.random.default_rng([sample.seed, Stream.SAMPLE, shard.first_row])
    drawn = (rng.random(shard.n_documents) < share) & (shard.weights > 0) & labelled
    counts = shard.subset(drawn).matrix(sample.log_counts, sample.word_weights)
    rows = Rows(targets, np.ones(len(targets)), shard.weights / sample.mean_weight)
    part = Shard.from_matrix(counts, rows[drawn])
    size = {
        "tokens": part.lengths @ part.weights,
        "documents": part.weights.sum(),
        "entries": counts.nnz,
    }
    return size, {name: values for name, values in vars(part).items() if np.ndim(values)}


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
