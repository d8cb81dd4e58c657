"""A corpus on disk, with one shard in memory at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._execution.corpus import (
    Carried,
    Corpus,
    ShardedCounts,
    ShardState,
    Statistics,
    add_statistics,
)
from slda_fast._execution.counts import canonical_counts
from slda_fast._execution.scratch import ScratchFile
from slda_fast._execution.shard import Rows, Shard
from slda_fast._execution.threads import Team

# A shard closes at either size. It must be worth the topics × words sums that it costs a pass.
SHARD_ENTRIES = 1_000_000
SHARD_DOCUMENTS = 30_000

# Some documents' counts, and their labels' keys.
Batch = tuple[Any, NDArray[np.float64]]


class Spool(ShardedCounts):
    """Documents written to disk, with nothing left in memory for each.

    So y cannot have a label for each document. It is a summary: each class, or a sample of the
    numbers with both extremes, weighted by the documents that each stands for. A key names a
    label: a class's index, the number itself, or NaN for none. `keys` are those of y, and the
    documents bring theirs.
    """

    def __init__(self, batches: Iterable[Batch], n_words: int, keys: NDArray[np.float64]) -> None:
        self._keys, self._documents, self._labels = keys, ScratchFile(), ScratchFile()
        n_documents = 0
        for counts, document_keys in _merged(batches):
            shard = Shard.from_matrix(canonical_counts(counts))
            names = ("starts", "words", "counts", "lengths")
            self._documents.append({name: getattr(shard, name) for name in names})
            self._labels.append({"keys": document_keys})
            n_documents += shard.n_documents
        self.shape, self.n_labels = (n_documents, n_words), len(keys)

    @contextmanager
    def open(self, rows: Rows, team: Team) -> Iterator[Corpus]:
        usable = np.flatnonzero(~np.isnan(self._keys) & (rows.weights > 0))
        keys, first = np.unique(self._keys[usable], return_index=True)
        known = rows[usable[first]]
        labels, first_rows = ScratchFile(), [0]
        for index in range(len(self._labels)):
            wanted = self._labels[index]["keys"]
            # A number's target is linear in it, so it lies between its neighbours' targets.
            targets, label_weights = (
                np.where(np.isnan(wanted), 0, np.interp(wanted, keys, values))
                for values in (known.targets, known.label_weights)
            )
            labels.append(vars(Rows(targets, label_weights, np.ones(len(wanted)))))
            first_rows.append(first_rows[-1] + len(wanted))
        yield DiskCorpus(self._documents, labels, first_rows, self.shape[1], team)


def _merged(batches: Iterable[Batch]) -> Iterator[Batch]:
    waiting: list[Batch] = []

    def take() -> Batch:
        counts, keys = zip(*waiting, strict=True)
        waiting.clear()
        return sparse.vstack(counts, format="csr"), np.concatenate(keys)

    for batch in batches:
        waiting.append(batch)
        n_entries = sum(counts.nnz for counts, _ in waiting)
        if n_entries >= SHARD_ENTRIES or sum(len(keys) for _, keys in waiting) >= SHARD_DOCUMENTS:
            yield take()
    if waiting:
        yield take()


class DiskCorpus(Corpus):
    """A handle to the documents' state is a ScratchFile with a record for each shard."""

    def __init__(
        self,
        documents: ScratchFile,
        labels: ScratchFile,
        first_rows: list[int],
        n_words: int,
        team: Team,
    ) -> None:
        self._documents, self._labels, self._first_rows = documents, labels, first_rows
        self.n_documents, self.n_words, self.n_shards = first_rows[-1], n_words, len(documents)
        self.team = team

    def _run(
        self, index: int, task: Callable[..., Any], state: ScratchFile | None, *arguments: Any
    ) -> Any:
        arrays = self._documents[index] | self._labels[index]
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
