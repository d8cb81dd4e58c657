"""One visit to a shard: its rows shuffled into mini-batches, and the kernel run over them."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast import _kernels
from slda_fast._execution import Shard, ShardState, Team
from slda_fast._unfolded.held_back import HeldBack, SeedUse
from slda_fast._unfolded.losses import Loss
from slda_fast._unfolded.model import Floats, Model

_VOCABULARY_PARTS = 24  # shared evenly by 2, 3, 4, 6, 8 or 12 threads
_MOST_THREADS = 12
# The kernel keeps a row of sums for each batch of a plan.
_MOST_BATCHES_IN_A_PLAN = 1024
# Work is counted in entries × layers × topics. With less than this in a batch, a thread would
# spend more time waiting than it saves.
_LEAST_WORK_FOR_A_THREAD = 2**17
# The kernel returns to Python after about this much, so that Ctrl-C works.
_MOST_WORK_IN_A_CALL = 2**30


class WordPlan(NamedTuple):
    """The words' weights in the generative term, and how the threads share their updates."""

    generative_weights: Floats
    word_cuts: NDArray[np.int64]  # between parts of like work
    word_parts: NDArray[np.uint8]

    @classmethod
    def split(cls, generative_weights: Floats, in_a_batch: NDArray[np.float64]) -> "WordPlan":
        """`in_a_batch` is each word's expected number of entries."""
        # Moving a word's row costs about as much as gathering the gradients of three entries.
        work = np.cumsum(in_a_batch - 3 * np.expm1(-in_a_batch))
        cuts = np.searchsorted(work, work[-1] * np.arange(1, _VOCABULARY_PARTS) / _VOCABULARY_PARTS)
        cuts = np.concatenate([[0], cuts, [len(work)]])
        parts = np.repeat(np.arange(_VOCABULARY_PARTS, dtype=np.uint8), np.diff(cuts))
        return cls(generative_weights, cuts, parts)


@dataclass(frozen=True)
class Epoch:
    """What every visit of an epoch shares."""

    seed: int
    number: int
    loss: Loss
    settings: dict[str, Any]  # the kernel's
    word_plan: WordPlan
    batch_size: int
    first_rate: float
    last_rate: float
    n_documents: int
    mean_weight: float
    held_back: HeldBack


class EpochTotals(NamedTuple):
    """The model and the running sums of an epoch, which pass from shard to shard."""

    model: Model
    n_visited: int
    objective: float
    topic_tokens: NDArray[np.float64]


class Plan(NamedTuple):
    """unfolded/training.pxi describes the fields."""

    batch_starts: NDArray[np.int64]
    rates: Floats
    rows: NDArray[np.int64]
    offsets: NDArray[np.int64]
    weights: Floats
    label_weights: Floats
    tokens: Floats
    targets: Floats
    soft_labels: Floats
    seed: int
    word_cuts: NDArray[np.int64]
    word_parts: NDArray[np.uint8]


def visit(
    shard: Shard,
    team: Team,
    state: ShardState | None,
    totals: EpochTotals,
    epoch: Epoch,
    turn: int = 0,
    n_turns: int = 1,
) -> EpochTotals:
    """Trains on one of `n_turns` random slices of the shard. Changes the arrays of `totals`."""
    shard = epoch.held_back.hide(shard)
    rng = np.random.default_rng([epoch.seed, SeedUse.EPOCH, epoch.number, shard.first_row])
    rows = rng.permutation(np.flatnonzero(shard.weights))[turn::n_turns]
    dropout_seed = int(rng.integers(2**63))
    model, n_visited, objective, tokens = totals

    n_plans = -(-len(rows) // (epoch.batch_size * _MOST_BATCHES_IN_A_PLAN))
    for part in np.array_split(rows, n_plans) if n_plans else []:
        plan = _plan(shard, state, np.ascontiguousarray(part), epoch, n_visited, dropout_seed)
        objective += _run_plan(shard, team, model, epoch, plan, tokens)
        model = replace(model, n_steps=model.n_steps + len(plan.rates))
        n_visited += len(part)
    return EpochTotals(model, n_visited, objective, tokens)


def _plan(
    shard: Shard,
    state: ShardState | None,
    rows: NDArray[np.int64],
    epoch: Epoch,
    n_visited: int,
    seed: int,
) -> Plan:
    n_batches = -(-len(rows) // epoch.batch_size)
    batch_starts = np.arange(n_batches + 1) * len(rows) // n_batches
    elapsed = (n_visited + batch_starts[:-1]) / epoch.n_documents
    rates = epoch.first_rate + elapsed * (epoch.last_rate - epoch.first_rate)
    offsets = np.zeros(len(rows) + 1, np.int64)
    n_entries = shard.starts[rows + 1] - shard.starts[rows]
    np.cumsum(n_entries + -n_entries % _kernels.PADDING, out=offsets[1:])

    weights = shard.weights[rows] / epoch.mean_weight
    targets, label_weights = shard.targets[rows], shard.label_weights[rows]
    soft_labels = state["pseudo_labels"] if state else np.zeros((1, 1), np.float32)
    if state:
        unlabelled = ~label_weights.any(axis=1)
        label_weights[unlabelled] = 1
        targets[unlabelled] = epoch.loss.kernel_targets(soft_labels[rows[unlabelled]])
    by_row = weights, weights[:, None] * label_weights, weights * shard.lengths[rows], targets
    return Plan._make(
        [batch_starts, rates.astype(np.float32), rows, offsets]
        + [values.astype(np.float32) for values in by_row]
        + [soft_labels, seed, epoch.word_plan.word_cuts, epoch.word_plan.word_parts]
    )


def _run_plan(
    shard: Shard,
    team: Team,
    model: Model,
    epoch: Epoch,
    plan: Plan,
    topic_tokens: NDArray[np.float64],
) -> float:
    """Changes the model and adds to the tokens. Returns the sum of the documents' objectives."""
    n_batches, layers = len(plan.rates), model.layers
    entries = int(plan.offsets[-1]) + len(model.coef) * len(plan.rows) // layers.n_layers
    work = entries * layers.n_layers * layers.table.shape[2]
    worthwhile = work // n_batches // _LEAST_WORK_FOR_A_THREAD
    n_threads = min(team.lockstep_size(), _MOST_THREADS, worthwhile) or 1
    batches = _kernels.active.MiniBatches(
        shard, model, epoch.settings, plan, epoch.word_plan.generative_weights, topic_tokens,
        n_threads,
    )  # fmt: skip
    n_calls = min(n_batches, work // _MOST_WORK_IN_A_CALL + 1)
    for batch_range in pairwise(np.arange(n_calls + 1) * n_batches // n_calls):
        team.in_lockstep(batches.run, batch_range, min(n_threads, team.lockstep_size()))
    return batches.objective
