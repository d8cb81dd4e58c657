"""Label-free inference: predictions, perplexity, and the passes of the start."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from slda_fast import _kernels
from slda_fast._execution import Shard, ShardState, Statistics, Team
from slda_fast._kernels import aligned_copy, aligned_zeros, pad_prior, pad_rows, padded
from slda_fast._lda.blocks import Blocks
from slda_fast._lda.topics import WordCounter, WordTable

# Of a word's probability in a topic, against its largest; as in the kernels.
_LEAST_FACTOR = 1e-18


class Sweeps(NamedTuple):
    """When a document's inference stops."""

    most: int
    mean_change: float  # of γ
    # Above 0, supervised sweeps start at the last γ itself, with a first step of this size.
    resuming_step: float = 0
    # Plain sweeps also allow this much change in z̄, summed over the topics.
    relative_change: float = 0


def even_counts(shard: Shard, n_topics: int) -> NDArray[np.float32]:
    """γ − α = N / K."""
    counts = aligned_zeros((shard.n_documents, padded(n_topics)))
    counts[:, :n_topics] = (shard.lengths / n_topics).astype(np.float32)[:, None]
    return counts


def length_terms(shard: Shard, prior: NDArray[np.float64]) -> NDArray[np.float64]:
    """log Γ(Σα) − log Γ(Σγ), which the kernels leave out of a document's bound."""
    return gammaln(prior.sum()) - gammaln(prior.sum() + shard.lengths)


def infer(
    shard: Shard,
    team: Team,
    table: WordTable,
    prior: NDArray[np.float64],
    sweeps: Sweeps,
    topic_counts: NDArray[np.float32] | None = None,
    counter: WordCounter | None = None,
    **options: Any,
) -> NDArray[np.float32]:
    """γ − α, padded, from `topic_counts` (overwritten) or from even counts."""
    counts = even_counts(shard, len(prior)) if topic_counts is None else topic_counts
    alpha, width = pad_prior(prior), counts.shape[1]

    def work(start: int, stop: int, rank: int) -> None:
        _kernels.active.infer_plain(
            shard, start, stop, *table, alpha, counts, sweeps.most, sweeps.mean_change * len(prior),
            sweeps.relative_change,
            word_counts=counter.of_thread(rank) if counter else None, **options,
        )  # fmt: skip

    passes = 8 + min(sweeps.most, 30) * 2
    ranges = shard.ranges(width * passes, 40 * width * passes)
    team.map(work, ranges, counter.n_threads if counter else None)
    return counts


def plain_counts(
    shard: Shard,
    team: Team,
    _state: None,
    table: WordTable,
    prior: NDArray[np.float64],
    sweeps: Sweeps,
    blocks: Blocks | None,
) -> tuple[Statistics, ShardState]:
    """A γ for documents that have none yet."""
    options = blocks.kernel_arguments(shard) if blocks else {}
    return {}, {"topic_counts": infer(shard, team, table, prior, sweeps, **options)}


def plain_pass(
    shard: Shard,
    team: Team,
    state: ShardState | None,
    table: WordTable,
    prior: NDArray[np.float64],
    sweeps: Sweeps,
    rounder: float,
    blocks: Blocks | None,
    with_bound: bool = True,
) -> tuple[Statistics, ShardState]:
    """LDA's E-step, from the state's γ or afresh."""
    counter = WordCounter(shard, team, table.values.shape[1])
    bounds = np.empty(shard.n_documents) if with_bound else None
    counts = infer(
        shard, team, table, prior, sweeps,
        aligned_copy(state["topic_counts"]) if state else None, counter,
        bounds=bounds, rounder=rounder, **(blocks.kernel_arguments(shard) if blocks else {}),
    )  # fmt: skip
    bound = 0 if bounds is None else (bounds + length_terms(shard, prior)) @ shard.weights
    return {"word_counts": counter.total(), "bound": bound}, {"topic_counts": counts}


def probability_table(topics: NDArray[np.float64]) -> WordTable:
    """The table of known topics (topics × words, each row summing to 1)."""
    largest = np.maximum(topics.max(axis=0), np.finfo(np.float64).tiny)
    factors = np.maximum(topics / largest, _LEAST_FACTOR)
    return WordTable(pad_rows(factors.T), np.log(largest).astype(np.float32))


def document_bounds(
    shard: Shard, team: Team, topics: NDArray[np.float64], prior: NDArray[np.float64]
) -> NDArray[np.float64]:
    """LDA's lower bound on each document's log probability, given the topics."""
    bounds = np.empty(shard.n_documents)
    infer(shard, team, probability_table(topics), prior, Sweeps(100, 1e-3), bounds=bounds)
    return bounds + length_terms(shard, prior)


def infer_entry_shares(
    shard: Shard, team: Team, table: WordTable, prior: NDArray[np.float64], sweeps: Sweeps
) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """What `infer` returns, and each entry's share of its document's z̄, which is c_n φ_n / N."""
    factors = aligned_zeros((shard.n_documents, table.values.shape[1]))
    counts = infer(shard, team, table, prior, sweeps, factors=factors)
    documents = np.repeat(np.arange(shard.n_documents), np.diff(shard.starts))
    phi = (table.values[shard.words].astype(np.float64) * factors[documents])[:, : len(prior)]
    return counts, phi * (shard.counts / shard.lengths[documents] / phi.sum(axis=1))[:, None]
