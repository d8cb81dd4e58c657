"""Data that is not yet counts, such as tokenised texts, in parts that stay where they are kept.

A task is a picklable, pure function `task(part, *arguments)`. A `Pending` among the arguments
stands for its value.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from slda_fast._execution.corpus import LabelledCounts, MemoryCounts
from slda_fast._execution.disk import ScratchFile, ShardFile
from slda_fast._execution.shard import Rows, Shard

Result = TypeVar("Result")
Value_co = TypeVar("Value_co", covariant=True)

# A shard must be worth the sums over a whole vocabulary that it costs in some passes.
SHARD_TOKENS = 3_000_000
SHARD_TARGETS = 2_000_000
# A shard takes a slice from each of at most this many parts, spread evenly over the corpus. So it
# has the corpus's mix of labels even if the parts are sorted.
_MOST_PARTS_IN_A_MIX = 32


class Pending(Protocol[Value_co]):
    def result(self) -> Value_co: ...


class PartSize(NamedTuple):
    n_documents: int
    n_tokens: int


class PartMix(NamedTuple):
    """Some parts of one lane, and the shards that are dealt from them."""

    lane: int
    parts: list[int]
    n_slices: int
    shards: list[tuple[int, int]]  # each one's slice, and its number of documents


class Parts(ABC):
    lanes: list[int]  # of each part; the parts of a lane are kept in one place
    _branches = 8  # of the tree that joins the parts' results

    def __len__(self) -> int:
        return len(self.lanes)

    @abstractmethod
    def gather(self, task: Callable[..., Result], *arguments: Any) -> list[Result]:
        """Each part's result, which should be small, in this process."""

    def reduce(
        self,
        task: Callable[[Any, Any], Any],
        by_part: Sequence[Any],
        join: Callable[..., Any],
        finish: Callable[[Any], Result],
    ) -> Pending[Result]:
        """`finish(join(*results))`, where a part's result is `task(part, its item of by_part)`.

        `join` must take its own results too. On a cluster all of it runs on the workers.
        """

        def joined(start: int, stop: int) -> Any:
            if stop - start == 1:
                return self._on_part(start, task, by_part[start])
            n = self._branches
            cuts = sorted({start + (stop - start) * i // n for i in range(n + 1)})
            return self._call(join, *(joined(*branch) for branch in pairwise(cuts)))

        return self._call(finish, joined(0, len(self)))

    @abstractmethod
    def counts(
        self,
        task: Callable[..., Shard],
        arguments: Sequence[Any],
        sizes: Sequence[PartSize],
        n_words: int,
        target: Any,
        tally: Rows,
    ) -> LabelledCounts:
        """The corpus of the shards that the task makes of the parts."""

    @abstractmethod
    def _call(self, function: Callable[..., Result], *arguments: Any) -> Pending[Result]: ...

    @abstractmethod
    def _on_part(self, index: int, task: Callable[..., Result], *arguments: Any) -> Pending[Result]:
        """Runs beside the part."""


class StoredParts(Parts):
    """Their counts are dealt into shards, in an order that depends on their sizes alone."""

    def counts(
        self,
        task: Callable[..., Shard],
        arguments: Sequence[Any],
        sizes: Sequence[PartSize],
        n_words: int,
        target: Any,
        tally: Rows,
    ) -> LabelledCounts:
        mixes = list(_plan_mixes(self.lanes, sizes, tally.targets.shape[1]))
        counts = self._mixed(task, arguments, mixes, n_words)
        counts.target, counts.tally = target, tally
        return counts

    @abstractmethod
    def _mixed(
        self,
        task: Callable[..., Shard],
        arguments: Sequence[Any],
        mixes: list[PartMix],
        n_words: int,
    ) -> LabelledCounts: ...


def _plan_mixes(lanes: list[int], sizes: Sequence[PartSize], n_targets: int) -> Iterator[PartMix]:
    for lane in sorted(set(lanes)):
        own = [i for i, size in enumerate(sizes) if lanes[i] == lane and size.n_documents]
        n_mixes = math.ceil(len(own) / _MOST_PARTS_IN_A_MIX)
        for parts in (own[first::n_mixes] for first in range(n_mixes)):
            n_documents, n_tokens = np.array([sizes[i] for i in parts]).T
            loads = n_tokens.sum() / SHARD_TOKENS, n_documents.sum() * n_targets / SHARD_TARGETS
            n_slices = math.ceil(max(loads))
            cuts = (np.arange(n_slices + 1)[:, None] * n_documents // n_slices).sum(axis=1)
            shards = [(i, size) for i, size in enumerate(np.diff(cuts).tolist()) if size]
            yield PartMix(lane, parts, n_slices, shards)


def mixed(index: int, n_slices: int, first_row: int, *shards: Shard) -> Shard:
    """One slice of each shard, as a shard."""
    cuts = [
        (s.n_documents * index // n_slices, s.n_documents * (index + 1) // n_slices) for s in shards
    ]
    return Shard.joined(
        [shard.between(*cut) for shard, cut in zip(shards, cuts, strict=True)], first_row
    )


@dataclass(frozen=True)
class _Done(Generic[Result]):
    value: Result

    def result(self) -> Result:
        return self.value


class _LocalParts(Parts):
    """Their tasks run in this process, at once."""

    def gather(self, task: Callable[..., Result], *arguments: Any) -> list[Result]:
        return [self._on_part(index, task, *arguments).result() for index in range(len(self))]

    def _call(self, function: Callable[..., Result], *arguments: Any) -> Pending[Result]:
        return _Done(function(*(a.value if isinstance(a, _Done) else a for a in arguments)))


class MemoryParts(_LocalParts):
    """One part, whose documents keep their order."""

    def __init__(self, part: Any) -> None:
        self._part, self.lanes = part, [0]

    def counts(
        self,
        task: Callable[..., Shard],
        arguments: Sequence[Any],
        sizes: Sequence[PartSize],
        n_words: int,
        target: Any,
        tally: Rows,
    ) -> LabelledCounts:
        return MemoryCounts(self._on_part(0, task, *arguments).result(), target)

    def _on_part(self, index: int, task: Callable[..., Result], *arguments: Any) -> Pending[Result]:
        return self._call(task, self._part, *arguments)


class DiskParts(_LocalParts, StoredParts):
    """In a temporary file, with one part in memory at a time."""

    _branches = 2  # a branch's result waits in memory until the others are done

    def __init__(self, parts: Iterable[Any] = ()) -> None:
        self._file, self.lanes = ScratchFile(), []
        self._records: dict[int, int] = {}
        for index, part in enumerate(parts):
            self.put(index, part)

    def put(self, index: int, part: Any) -> None:
        """The parts may come in any order."""
        self._records[index] = self._file.append_object(part)
        self.lanes.append(0)

    def _on_part(self, index: int, task: Callable[..., Result], *arguments: Any) -> Pending[Result]:
        return self._call(task, self._file.object_at(self._records[index]), *arguments)

    def _mixed(
        self,
        task: Callable[..., Shard],
        arguments: Sequence[Any],
        mixes: list[PartMix],
        n_words: int,
    ) -> LabelledCounts:
        def shards() -> Iterator[Shard]:
            for mix in mixes:
                unmixed = ScratchFile()
                for part in mix.parts:
                    unmixed.append(self._on_part(part, task, *arguments).result().arrays())
                for index, _ in mix.shards:
                    # They are mapped anew for each slice, so that the pages read are let go.
                    maps = (unmixed[i] for i in range(len(unmixed)))
                    whole = (Shard(**arrays, n_words=n_words, first_row=0) for arrays in maps)
                    yield mixed(index, mix.n_slices, 0, *whole)

        return ShardFile(shards(), n_words)
