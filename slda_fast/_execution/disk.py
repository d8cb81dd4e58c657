"""Arrays on disk for the length of a fit, and a corpus of them that is read a shard at a time."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution.corpus import (
    Carried,
    Corpus,
    LabelledCounts,
    ShardState,
    Statistics,
    add_statistics,
)
from slda_fast._execution.shard import Rows, Shard
from slda_fast._execution.threads import Team
from slda_fast._kernels import CACHE_LINE


class ScratchFile:
    """A list of records, each some named arrays. The file has no name, so the system frees it
    even when the process is killed."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._records: list[dict[str, tuple[int, np.dtype[Any], tuple[int, ...]]]] = []

    def __len__(self) -> int:
        return len(self._records)

    def append(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        record = {}
        try:
            for name, values in arrays.items():
                end = self._file.seek(0, os.SEEK_END)
                self._file.write(bytes(-end % CACHE_LINE))
                record[name] = (self._file.tell(), values.dtype, values.shape)
                self._file.write(np.ascontiguousarray(values).data)
            self._file.flush()
        except OSError as error:
            cause = f"{error.strerror} (TMPDIR chooses this folder)"
            raise OSError(error.errno, cause, tempfile.gettempdir()) from error
        self._records.append(record)

    def append_object(self, value: Any) -> int:
        """Keeps anything that pickles. Returns the record's index."""
        self.append({"pickle": np.frombuffer(pickle.dumps(value, protocol=5), np.uint8)})
        return len(self) - 1

    def object_at(self, index: int) -> Any:
        return pickle.loads(self[index]["pickle"].data)

    def __getitem__(self, index: int) -> dict[str, NDArray[Any]]:
        """Read-only maps, which take memory only where they are read and while they live."""
        return {
            name: np.asarray(np.memmap(self._file, dtype, "r", offset, shape))
            if all(shape)
            else np.empty(shape, dtype)
            for name, (offset, dtype, shape) in self._records[index].items()
        }


class ShardFile(LabelledCounts):
    """Labelled documents written to disk, with nothing left in memory for each."""

    def __init__(self, shards: Iterable[Shard], n_words: int) -> None:
        self._shards, self._first_rows = ScratchFile(), [0]
        for shard in shards:
            self._shards.append(shard.arrays())
            self._first_rows.append(self._first_rows[-1] + shard.n_documents)
        self.shape = self._first_rows[-1], n_words

    @contextmanager
    def open(self, rows: Rows, team: Team) -> Iterator[Corpus]:
        yield DiskCorpus(self._shards, self._first_rows, self.shape[1], team)


class DiskCorpus(Corpus):
    """A handle to the documents' state is a ScratchFile with a record for each shard."""

    def __init__(
        self, shards: ScratchFile, first_rows: list[int], n_words: int, team: Team
    ) -> None:
        self._shards, self._first_rows = shards, first_rows
        self.n_documents, self.n_words, self.n_shards = first_rows[-1], n_words, len(shards)
        self.team = team

    def _run(
        self, index: int, task: Callable[..., Any], state: ScratchFile | None, *arguments: Any
    ) -> Any:
        arrays = self._shards[index]
        shard = Shard(**arrays, n_words=self.n_words, first_row=self._first_rows[index])
        return task(shard, self.team, None if state is None else state[index], *arguments)

    def total(
        self, task: Callable[..., Statistics], *arguments: Any, state: Any = None
    ) -> Statistics:
        total: Statistics = {}
        for index in range(self.n_shards):
            total = add_statistics(total, self._run(index, task, state, *arguments))
        return total

    def update(
        self,
        task: Callable[..., tuple[Statistics, ShardState]],
        *arguments: Any,
        state: Any = None,
    ) -> tuple[Statistics, Any]:
        states = ScratchFile()

        def keep_state(*arguments: Any) -> Statistics:
            statistics, shard_state = task(*arguments)
            states.append(shard_state)
            return statistics

        return self.total(keep_state, *arguments, state=state), states

    def relay(
        self,
        task: Callable[..., Carried],
        carried: Carried,
        *arguments: Any,
        order: Sequence[int] | None = None,
        state: Any = None,
    ) -> Carried:
        for index in range(self.n_shards) if order is None else order:
            carried = self._run(index, task, state, carried, *arguments)
        return carried

    def shard_states(self, state: Any) -> Iterator[ShardState]:
        return (state[index] for index in range(self.n_shards))

    def place(self, states: Iterable[ShardState]) -> Any:
        placed = ScratchFile()
        for state in states:
            placed.append(state)
        return placed
