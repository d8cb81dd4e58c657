"""An epoch on several workers at once: each takes steps on its own shards, and they average.

An epoch has a few rounds. In each, every lane starts from the same values, trains on a random
slice of its documents, and reports how the values changed. docs/scale.md gives the reasons.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from slda_fast._execution import Corpus, Shard, ShardState, Statistics, Team
from slda_fast._unfolded.held_back import SeedUse

Totals = TypeVar("Totals")
Values = dict[str, Any]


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
