"""The seam between the training loops and where the documents live.

A task is a picklable, pure function `task(shard, team, state, *arguments)`. Its statistics are
added over the shards. What it keeps per document (a ShardState) stays beside its shard, and the
loop holds only a handle to it, which it passes back as `state`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._execution.shard import Rows, Shard
from slda_fast._execution.threads import Team, serial_blas, usable_threads

Statistics = dict[str, Any]
ShardState = dict[str, NDArray[Any]]
Carried = TypeVar("Carried")


class Corpus(ABC):
    n_documents: int
    n_words: int
    n_shards: int
    n_lanes = 1  # groups of shards that can be worked on at the same time
    team: Team  # this process's threads, for work on the model itself

    @abstractmethod
    def total(
        self, task: Callable[..., Statistics], *arguments: Any, state: Any = None
    ) -> Statistics:
        """The sum of the task's statistics."""

    @abstractmethod
    def update(
        self,
        task: Callable[..., tuple[Statistics, ShardState]],
        *arguments: Any,
        state: Any = None,
    ) -> tuple[Statistics, Any]:
        """The sum of the task's statistics, and a handle to the states that it returned."""

    @abstractmethod
    def relay(
        self,
        task: Callable[..., Carried],
        carried: Carried,
        *arguments: Any,
        order: Sequence[int] | None = None,
        state: Any = None,
    ) -> Carried:
        """`carried = task(shard, team, state, carried, *arguments)` for each shard in `order`,
        by default each in turn. The task may change `carried` in place."""

    def in_rounds(
        self,
        step: Callable[..., Statistics],
        merge: Callable[..., Carried],
        carried: Carried,
        n_rounds: int,
        *arguments: Any,
        state: Any = None,
    ) -> Carried:
        """For each round, `carried = merge(carried, total, *arguments)`, where the total is of
        `step(shards, team, states, carried, round, *arguments)` over the lanes. Both are pure."""
        raise NotImplementedError("Only a corpus with several lanes works in rounds.")

    @abstractmethod
    def shard_states(self, state: Any) -> Iterator[ShardState]:
        """The states behind a handle, one shard's at a time."""

    @abstractmethod
    def place(self, states: Iterable[ShardState]) -> Any:
        """The inverse of `shard_states`."""

    def fetch(self, state: Any) -> ShardState:
        """The states behind a handle, joined in the documents' order."""
        parts = list(self.shard_states(state))
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


class ShardedCounts(ABC):
    """A documents × words matrix that may be on disk or on a cluster."""

    shape: tuple[int, int]

    @abstractmethod
    def open(self, rows: Rows, team: Team) -> AbstractContextManager[Corpus]: ...


class LabelledCounts(ShardedCounts):
    """Its documents keep their own labels, whatever rows it is opened with.

    An estimator's `fit` takes it with no y. `target` is the fitted Target that encoded the labels.
    `tally` stands for all their rows: it has each distinct label, or a sample of them, weighted by
    its number of documents.
    """

    target: Any
    tally: Rows


def add_statistics(total: Statistics, more: Statistics) -> Statistics:
    return {name: total[name] + more[name] for name in more} if total else more


class MemoryCorpus(Corpus):
    """One shard, shared by a team of threads."""

    def __init__(self, shard: Shard, team: Team) -> None:
        self.shard, self.team = shard, team
        self.n_documents, self.n_words, self.n_shards = shard.n_documents, shard.n_words, 1

    def total(
        self, task: Callable[..., Statistics], *arguments: Any, state: Any = None
    ) -> Statistics:
        return task(self.shard, self.team, state, *arguments)

    def update(
        self,
        task: Callable[..., tuple[Statistics, ShardState]],
        *arguments: Any,
        state: Any = None,
    ) -> tuple[Statistics, Any]:
        return task(self.shard, self.team, state, *arguments)

    def relay(
        self,
        task: Callable[..., Carried],
        carried: Carried,
        *arguments: Any,
        order: Sequence[int] | None = None,
        state: Any = None,
    ) -> Carried:
        for _ in range(1 if order is None else len(order)):
            carried = task(self.shard, self.team, state, carried, *arguments)
        return carried

    def shard_states(self, state: Any) -> Iterator[ShardState]:
        yield state

    def place(self, states: Iterable[ShardState]) -> Any:
        (state,) = states
        return state


class MemoryCounts(LabelledCounts):
    """One shard, whose own rows are its tally."""

    def __init__(self, shard: Shard, target: Any) -> None:
        self.shard, self.target, self.tally = shard, target, shard.rows
        self.shape = shard.n_documents, shard.n_words

    def open(self, rows: Rows, team: Team) -> AbstractContextManager[Corpus]:
        return nullcontext(MemoryCorpus(self.shard, team))


@contextmanager
def open_corpus(
    counts: sparse.csr_matrix | ShardedCounts, rows: Rows, n_jobs: int | None
) -> Iterator[Corpus]:
    with serial_blas(), Team(usable_threads(n_jobs)) as team:
        if isinstance(counts, ShardedCounts):
            with counts.open(rows, team) as corpus:
                yield corpus
        else:
            yield MemoryCorpus(Shard.from_matrix(counts, rows), team)
