"""The seam between the training loops and where the documents live.

A task is a picklable, pure function `task(shard, team, state, *arguments)`. Its statistics are
added over the shards. What it keeps per document (a ShardState) stays beside its shard, and the
loop holds only a handle to it, which it passes back as `state`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numpy.typing import NDArray
from scipy import sparse

from slda_fast._execution.shard import Rows, Shard
from slda_fast._execution.threads import Team, serial_blas, usable_threads

Statistics = dict[str, Any]
ShardState = dict[str, NDArray[Any]]


class Corpus(ABC):
    n_documents: int
    n_words: int
    n_shards: int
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
    def fetch(self, state: Any) -> ShardState:
        """The states behind a handle, joined in the documents' order."""

    @abstractmethod
    def place(self, arrays: ShardState) -> Any:
        """The inverse of `fetch`."""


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

    def fetch(self, state: Any) -> ShardState:
        return state

    def place(self, arrays: ShardState) -> Any:
        return arrays


@contextmanager
def open_corpus(counts: sparse.csr_matrix, rows: Rows, n_jobs: int | None) -> Iterator[Corpus]:
    with serial_blas(), Team(usable_threads(n_jobs)) as team:
        yield MemoryCorpus(Shard.from_matrix(counts, rows), team)
