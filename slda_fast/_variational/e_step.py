"""The supervised E-step over one shard."""

import numpy as np
from numpy.typing import NDArray

from slda_fast import _kernels
from slda_fast._execution import Shard, ShardState, Statistics, Team
from slda_fast._kernels import aligned_zeros, pad_prior, padded
from slda_fast._lda import Sweeps, WordCounter, WordTable, length_terms
from slda_fast._variational.response import ResponseArrays

# Ranges whose statistics are held at once, before they are added in order.
_RANGES_AT_ONCE = 128


def supervised_pass(
    shard: Shard,
    team: Team,
    state: ShardState,
    table: WordTable,
    prior: NDArray[np.float64],
    response: ResponseArrays,
    label_weight: float,
    sweeps: Sweeps,
    rounder: float,
    keeps_phi: bool = False,
) -> tuple[Statistics, ShardState]:
    n_rows, width = response.weights.shape
    counts = aligned_zeros((shard.n_documents, width))
    offsets = aligned_zeros((shard.n_documents, padded(n_rows)))
    alpha, bounds = pad_prior(prior), np.empty(shard.n_documents)
    counter = WordCounter(shard, team, width)
    last_log_phi = state.get("log_phi") if sweeps.resuming_step else None
    kept = {"log_phi": aligned_zeros((len(shard.words), width))} if keeps_phi else {}

    def work(start: int, stop: int, rank: int) -> tuple[NDArray[np.float64], int]:
        counts[start:stop] = state["topic_counts"][start:stop]
        if "offsets" in state:  # narrower than ours when the noise row has just been added
            offsets[start:stop, : state["offsets"].shape[1]] = state["offsets"][start:stop]
        statistics = aligned_zeros((response.statistics_rows, width), np.float64)
        swept = _kernels.active.infer_supervised(
            shard, start, stop, *table, alpha, response, label_weight, counts, offsets,
            sweeps.most, sweeps.mean_change * len(prior), sweeps.resuming_step, bounds,
            counter.of_thread(rank), rounder, statistics, last_log_phi, kept.get("log_phi"),
        )  # fmt: skip
        return statistics, swept

    entry_work = width * (response.statistics_rows + 20 + min(sweeps.most, 10) * (2 * n_rows + 20))
    ranges = shard.ranges(entry_work, 30 * entry_work)
    response_statistics, swept_entries = np.zeros((response.statistics_rows, width)), 0
    for first in range(0, len(ranges), _RANGES_AT_ONCE):
        batch = ranges[first : first + _RANGES_AT_ONCE]
        for statistics, swept in team.map(work, batch, counter.n_threads):
            response_statistics += statistics
            swept_entries += swept
    totals = {
        "word_counts": counter.total(),
        "bound": (bounds + length_terms(shard, prior)) @ shard.weights,
        "response": response_statistics,
        "swept_entries": swept_entries,
    }
    return totals, {"topic_counts": counts, "offsets": offsets, **kept}
