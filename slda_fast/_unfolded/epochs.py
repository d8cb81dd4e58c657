"""The loop over epochs and shards that every model trained by gradient steps shares.

On a cluster an epoch may have a few rounds of local steps. In each, every lane starts from the same
values, trains on a random slice of its documents, and reports how the values changed. The changes
are averaged.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np

from slda_fast._execution import Checkpoint, Corpus, Shard, ShardState, Statistics, Team
from slda_fast._progress import progress_bar
from slda_fast._unfolded.held_back import SeedUse
from slda_fast._unfolded.losses import Loss

Totals = TypeVar("Totals")
Values = dict[str, Any]

_MOST_TURNS = 32
# Averaging undoes much of what a stay with one label does, so lanes need fewer turns than a relay.
_MOST_ROUNDS_FOR_SORTED = 8


class LocalSteps(ABC, Generic[Totals]):
    """How one kind of model is trained on a lane, in one epoch. It holds only what stays fixed."""

    summed: ClassVar[tuple[str, ...]]  # the values whose changes add up; the others' are averaged
    visit: Callable[..., Totals]  # as `Epochs.relay` takes it

    @abstractmethod
    def n_documents(self, shard: Shard) -> int:
        """Those that an epoch visits."""

    @abstractmethod
    def values(self, totals: Totals) -> Values:
        """The numbers and arrays that training changes."""

    @abstractmethod
    def totals(self, values: Values, n_visited: float = 0) -> Totals:
        """The inverse of `values`, in new arrays."""

    @abstractmethod
    def epoch_of(self, n_documents: int) -> Any:
        """The settings of `visit` for a lane, whose rates fall over its own documents."""

    def gains(self, n_lanes: int, n_rounds: int) -> Values:
        """Factors of the mean changes in some of the values."""
        return {}

    def run(
        self, corpus: Corpus, totals: Totals, n_rounds: int, seed: int, number: int, state: Any
    ) -> Totals:
        first, arguments = self.values(totals), (self, n_rounds, corpus.n_lanes, seed, number)
        return self.totals(
            corpus.in_rounds(_step, _merge, first, n_rounds, *arguments, state=state)
        )


def _step(
    shards: Sequence[Shard],
    team: Team,
    states: Sequence[ShardState | None],
    before: Values,
    turn: int,
    steps: LocalSteps[Any],
    n_rounds: int,
    _n_lanes: int,
    seed: int,
    number: int,
) -> Statistics:
    """A lane's changes. Those to be averaged are weighted by its documents."""
    n_documents = sum(map(steps.n_documents, shards))
    totals, epoch = steps.totals(before, n_documents * turn / n_rounds), steps.epoch_of(n_documents)
    rng = np.random.default_rng([seed, SeedUse.SHARD_ORDER, number, turn, shards[0].first_row])
    for i in rng.permutation(len(shards)) if n_documents else ():
        totals = steps.visit(shards[i], team, states[i], totals, epoch, turn, n_rounds)
    changes = {name: value - before[name] for name, value in steps.values(totals).items()}
    for name in changes.keys() - steps.summed:
        changes[name] *= n_documents
    return changes | {"n_documents": n_documents}


def _merge(
    before: Values,
    changes: Statistics,
    steps: LocalSteps[Any],
    n_rounds: int,
    n_lanes: int,
    *_: int,
) -> Values:
    gains, n_documents = steps.gains(n_lanes, n_rounds), max(changes["n_documents"], 1)
    factors = {name: gains.get(name, 1) / n_documents for name in before.keys() - steps.summed}
    return {name: value + factors.get(name, 1) * changes[name] for name, value in before.items()}


class Resumable(Protocol):
    """All that training carries from one epoch to the next."""

    @property
    def history(self) -> list[float]:
        """Each epoch's objective."""

    @property
    def converged(self) -> bool: ...

    def saved(self) -> dict[str, Any]: ...


Progress = TypeVar("Progress", bound=Resumable)
Carried = TypeVar("Carried")


class Epochs:
    """Takes a model to each shard of a corpus, in a random order for each epoch."""

    def __init__(self, corpus: Corpus, loss: Loss, seed: int, least_turn: int) -> None:
        """`least_turn` is the fewest documents that are worth a visit to a shard."""
        self.corpus, self.seed = corpus, seed
        self.labels = corpus.total(_describe_labels, loss)
        self.n_turns = self._count_turns(least_turn)

    def relay(
        self,
        visit: Callable[..., Carried],
        carried: Carried,
        number: int,
        *arguments: Any,
        state: Any = None,
        in_parallel: LocalSteps[Carried] | None = None,
    ) -> Carried:
        """One epoch of `visit(shard, team, state, carried, *arguments, turn, n_turns)`.

        With `in_parallel`, a corpus that has several lanes trains on all of them at once.
        """
        if in_parallel and self.corpus.n_lanes > 1:
            n_rounds = max(min(self.n_turns, _MOST_ROUNDS_FOR_SORTED), _rounds(self.corpus.n_lanes))
            return in_parallel.run(self.corpus, carried, n_rounds, self.seed, number, state)
        rng = np.random.default_rng([self.seed, SeedUse.SHARD_ORDER, number])
        for turn in range(self.n_turns):
            order = rng.permutation(self.corpus.n_shards).tolist()
            carried = self.corpus.relay(
                visit, carried, *arguments, turn, self.n_turns, order=order, state=state
            )
        return carried

    def _count_turns(self, least_turn: int) -> int:
        """The number of visits to each shard in an epoch.

        Where shards differ in their labels, as those of a sorted file do, a long stay in one would
        undo what the others taught. An analysis of variance finds out whether they do.
        """
        labels, n_shards = self.labels, self.corpus.n_shards
        if n_shards == 1 or not labels["labelled"]:
            return 1
        overall = labels["sums"] @ labels["sums"] / labels["labelled"]
        between, total = labels["shard_squares"] - overall, labels["squares"] - overall
        if between <= total * (0.02 + 2 * n_shards / labels["labelled"]):
            return 1
        return min(math.ceil(labels["documents"] / n_shards / least_turn), _MOST_TURNS)


def _rounds(n_lanes: int) -> int:
    """The more lanes there are, the less each learns alone, and the more often they must meet."""
    return round(math.sqrt(n_lanes))


def run_epochs(
    progress: Progress,
    next_epoch: Callable[[Progress], Progress],
    n_epochs: int,
    checkpoint: Checkpoint,
    verbose: int,
    name: str = "Epochs",
) -> Progress:
    """Goes on from `progress` until it has had `n_epochs` or has converged."""
    with progress_bar(name, n_epochs - len(progress.history), verbose) as bar:
        while len(progress.history) < n_epochs and not progress.converged:
            progress = next_epoch(progress)
            checkpoint.save(progress.saved)
            bar.set_postfix(objective=f"{progress.history[-1]:.6g}", refresh=False)
            bar.update()
    return progress


def _describe_labels(shard: Shard, _team: Team, _state: None, loss: Loss) -> Statistics:
    """Counts, and the sums for an analysis of the labels' variance between shards."""
    rows = shard.rows[shard.labelled & (shard.weights > 0)]
    sums, squares = loss.target_sums(rows)
    return {
        "documents": np.count_nonzero(shard.weights),
        "weight": shard.weights.sum(),
        "labelled": len(rows.targets),
        "sums": sums,
        "squares": squares,
        "shard_squares": sums @ sums / max(len(rows.targets), 1),
    }
