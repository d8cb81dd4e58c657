"""Parts on the workers of a Dask cluster. Dask makes a lost part again, from its source."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import dask
import numpy as np
from distributed import Client, Future

from slda_fast._execution import remote
from slda_fast._execution.cluster import DaskCorpus, Lanes, threads_for
from slda_fast._execution.corpus import Corpus, LabelledCounts
from slda_fast._execution.parts import Mix, Result, StoredParts, mixed
from slda_fast._execution.remote import Parcel
from slda_fast._execution.shard import Rows, Shard
from slda_fast._execution.threads import Team


@dataclass(frozen=True)
class _Running:
    future: Future

    def result(self) -> Any:
        return self.future.result().content


class DaskParts(StoredParts):
    def __init__(
        self,
        client: Client,
        read: Callable[..., Any],
        sources: Sequence[Sequence[Any]],
        n_jobs: int | None,
    ) -> None:
        """A part is `read(*source)`. The items of a source may be delayed."""
        self._client, self._n_jobs = client, n_jobs
        self._workers = workers = Lanes(client, len(sources))
        # The parts are dealt out in turn, so that each lane spans a sorted corpus.
        lanes = np.array(workers.of_shard)
        places_in_lane = np.arange(len(lanes)) - np.searchsorted(lanes, lanes)
        turns = (places_in_lane + 0.5) / np.bincount(lanes)[lanes]
        workers.of_shard = self.lanes = lanes[np.argsort(turns, kind="stable")].tolist()

        apply = dask.delayed(partial(remote.apply, read), name="read-part", pure=False)
        futures: dict[int, Future] = {}
        for lane in sorted(set(self.lanes)):
            own = [index for index, other in enumerate(self.lanes) if other == lane]
            delayed = [apply(*sources[index]) for index in own]
            futures.update(zip(own, client.compute(delayed, **workers.beside(own[0])), strict=True))
        self._parts = [_Running(futures[index]) for index in range(len(sources))]

    def gather(self, task: Callable[..., Result], *arguments: Any) -> list[Result]:
        futures = [self._on_part(index, task, *arguments).future for index in range(len(self))]
        return [parcel.content for parcel in self._client.gather(futures)]

    def _call(self, function: Callable[..., Result], *arguments: Any, **where: Any) -> _Running:
        inputs = (a.future if isinstance(a, _Running) else Parcel(a) for a in arguments)
        return _Running(self._client.submit(remote.apply, function, *inputs, pure=False, **where))

    def _on_part(self, index: int, task: Callable[..., Result], *arguments: Any) -> _Running:
        return self._call(task, self._parts[index], *arguments, **self._workers.beside(index))

    def _mixed(
        self, task: Callable[..., Shard], arguments: Sequence[Any], mixes: list[Mix], n_words: int
    ) -> LabelledCounts:
        shards, n_documents, lanes = [], 0, copy.copy(self._workers)
        lanes.of_shard = [mix.lane for mix in mixes for _ in mix.shards]
        for mix in mixes:
            unmixed = [self._on_part(part, task, *arguments) for part in mix.parts]
            beside = self._workers.beside(mix.parts[0])
            for index, size in mix.shards:
                shards.append(
                    self._call(mixed, index, mix.n_slices, n_documents, *unmixed, **beside)
                )
                n_documents += size
        return _PlacedShards(shards, lanes, (n_documents, n_words), threads_for(self._n_jobs))


@dataclass
class _PlacedShards(LabelledCounts):
    shards: list[_Running]
    lanes: Lanes
    shape: tuple[int, int]
    most_threads: int

    @contextmanager
    def open(self, rows: Rows, team: Team) -> Iterator[Corpus]:
        corpus = DaskCorpus(self.lanes, self.shape, self.most_threads, team)
        corpus.shards = [shard.future for shard in self.shards]
        yield corpus
