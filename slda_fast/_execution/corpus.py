"""The seam between the training loops and where the documents live.

A task is a picklable, pure function `task(shard, team, state, *arguments)`. Its statistics are
added over the shards. What it keeps per document (a ShardState) stays beside its shard, and the
loop holds only a handle to it, which it passes back as `state`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import scipy
from numpy.typing import NDArray

from slda_fast._execution.shard import Rows, Shard
from slda_fast._execution.threads import Team, serial_blas, usable_threads

Statistics = dict[str, Any]
ShardState = dict[str, NDArray[Any]]
Carried = TypeVar("Carried")

# It must pickle, and give the same result at each call.
ShardChange = Callable[[Shard], Shard]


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
    counts: scipy.sparse.csr_matrix | ShardedCounts, rows: Rows, n_jobs: int | None
) -> Iterator[Corpus]:
    with serial_blas(), Team(usable_threads(n_jobs)) as team:
        if isinstance(counts, ShardedCounts):
            with counts.open(rows, team) as corpus:
                yield corpus
        else:
            yield MemoryCorpus(Shard.from_matrix(counts, rows), team)


def changed(corpus: Corpus, change: ShardChange) -> Corpus:
    """The corpus with each shard changed. The change keeps the documents and their order."""
    if isinstance(corpus, MemoryCorpus):
        return MemoryCorpus(change(corpus.shard), corpus.team)
    return _ChangedCorpus(corpus, change, corpus.n_documents)


def sampled(corpus: Corpus, share: float) -> Corpus:
    """A random share, weighted to stand for the whole. Its states do not fit the whole corpus."""
    return _ChangedCorpus(corpus, partial(_drawn, share), round(share * corpus.n_documents))


def gathered(corpus: Corpus, select: ShardChange) -> MemoryCorpus:
    """The documents that `select` keeps of each shard, together in this process's memory."""
    parts = corpus.total(_selected, select)
    matrix = scipy.sparse.vstack(parts["counts"], format="csr")
    return MemoryCorpus(Shard.from_matrix(matrix, Rows.joined(parts["rows"])), corpus.team)


class _ChangedCorpus(Corpus):
    """Each task changes its shard again, so the changed shards are kept nowhere."""

    def __init__(self, whole: Corpus, change: ShardChange, n_documents: int) -> None:
        self.whole, self.change, self.team = whole, change, whole.team
        self.n_documents, self.n_words, self.n_shards = n_documents, whole.n_words, whole.n_shards

    def total(
        self, task: Callable[..., Statistics], *arguments: Any, state: Any = None
    ) -> Statistics:
        return self.whole.total(partial(_on_changed, task, self.change), *arguments, state=state)

    def update(
        self,
        task: Callable[..., tuple[Statistics, ShardState]],
        *arguments: Any,
        state: Any = None,
    ) -> tuple[Statistics, Any]:
        return self.whole.update(partial(_on_changed, task, self.change), *arguments, state=state)

    def relay(
        self,
        task: Callable[..., Carried],
        carried: Carried,
        *arguments: Any,
        order: Sequence[int] | None = None,
        state: Any = None,
    ) -> Carried:
        on_changed = partial(_on_changed, task, self.change)
        return self.whole.relay(on_changed, carried, *arguments, order=order, state=state)

    def shard_states(self, state: Any) -> Iterator[ShardState]:
        return self.whole.shard_states(state)

    def place(self, states: Iterable[ShardState]) -> Any:
        return self.whole.place(states)


def _on_changed(task: Callable[..., Any], change: ShardChange, shard: Shard, *rest: Any) -> Any:
    return task(change(shard), *rest)


def _drawn(share: float, shard: Shard) -> Shard:
    order = np.random.default_rng(shard.first_row).permutation(shard.n_documents)
    drawn = np.sort(order[: int(np.ceil(share * shard.n_documents))])
    part = shard.subset(drawn)
    return replace(part, weights=part.weights * (shard.n_documents / len(drawn)))


def _selected(shard: Shard, _team: Team, _state: None, select: ShardChange) -> Statistics:
    """Lists, so that their sum holds every shard's part in order."""
    part = select(shard)
    return {"counts": [part.matrix()], "rows": [part.rows]}
