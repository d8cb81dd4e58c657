"""A corpus, or parts that are not yet counts, on the workers of a Dask cluster.

Each worker has a lane: consecutive shards, which it runs in turn with all its threads, adding
up their statistics as it goes. The lanes' sums are added as a tree. So the accumulators are as
many as the threads, and the order of every sum is fixed even if a lane moves.
"""

import copy
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby, pairwise
from typing import Any
from uuid import uuid4

import dask
import numpy as np
from distributed import Client, Future, get_client, wait

from slda_fast._execution import remote
from slda_fast._execution.blockwise import row_blocks
from slda_fast._execution.corpus import (
    Carried,
    Corpus,
    LabelledCounts,
    ShardedCounts,
    ShardState,
    Statistics,
)
from slda_fast._execution.disk import ScratchFile
from slda_fast._execution.parts import PartMix, Result, StoredParts, mixed
from slda_fast._execution.remote import Parcel
from slda_fast._execution.shard import Rows, Shard
from slda_fast._execution.threads import Team

# Seconds before each new try at a pass, for news of a lost worker to arrive.
_PAUSES = (0.1, 0.2, 0.5, 1, 2, 4)
_BYTES_WORTH_SCATTERING = 2**16
_ALL_THREADS = 2**31


class Lanes:
    """Which worker each shard belongs on."""

    def __init__(self, client: Client, n_shards: int) -> None:
        self.client = client
        threads = self._live_workers()
        self.workers = list(threads)
        ends = np.cumsum(list(threads.values())) / sum(threads.values()) * n_shards
        self.of_shard: list[int] = np.searchsorted(ends, np.arange(n_shards) + 0.5).tolist()

    def _live_workers(self) -> dict[str, int]:
        """Their threads, most first."""
        while not (threads := self.client.nthreads()):
            self.client.submit(int, pure=False).result()  # a task makes an adaptive cluster grow
        return dict(sorted(threads.items(), key=lambda worker: (-worker[1], worker[0])))

    def mend(self) -> None:
        """Gives each lost worker's lane to the worker that has the fewest."""
        live = self._live_workers()
        for lane, worker in enumerate(self.workers):
            if worker not in live:
                self.workers[lane] = min(live, key=Counter(self.workers).__getitem__)

    def split(self, shards: Iterable[int]) -> list[list[int]]:
        return [list(lane) for _, lane in groupby(shards, self.of_shard.__getitem__)]

    def beside(self, shard: int) -> dict[str, Any]:
        """The options that have Dask run a task on the shard's worker, if that is alive."""
        return {"workers": [self.workers[self.of_shard[shard]]], "allow_other_workers": True}


def _worker_threads(n_jobs: int | None) -> int:
    """The most threads that a task may use on a worker."""
    return 1 if n_jobs is None else n_jobs if n_jobs > 0 else _ALL_THREADS


class DaskCounts(ShardedCounts):
    """Computes and checks each block of a Dask array, on the worker that will keep it."""

    def __init__(self, X: Any, n_jobs: int | None) -> None:
        try:
            client = get_client()
        except ValueError:
            raise ValueError(
                "X is a Dask array, but no distributed.Client is active. Start one, or pass "
                "X.compute() to fit in this process."
            ) from None
        blocks = [dask.delayed(remote.read_block)(block) for block in row_blocks(X)]
        self._lanes = lanes = Lanes(client, len(blocks))
        shards = []
        for lane in lanes.split(range(len(blocks))):
            shards += client.compute([blocks[index] for index in lane], **lanes.beside(lane[0]))
        shapes = client.gather(client.map(remote.measure, shards))

        filled = [index for index, (n_documents, _) in enumerate(shapes) if n_documents]
        if not filled:
            raise ValueError("X has no documents.")
        # The kernels trust the width, and Dask never checks what a block claims.
        if widths := {shapes[index][1] for index in filled} - {X.shape[1]}:
            raise ValueError(f"X has {X.shape[1]} columns, but a block of it has {min(widths)}.")
        lanes.of_shard = [lanes.of_shard[index] for index in filled]
        self._shards = [shards[index] for index in filled]
        self._first_rows = [0, *np.cumsum([shapes[index][0] for index in filled]).tolist()]
        self.shape = self._first_rows[-1], X.shape[1]
        self._most_threads = _worker_threads(n_jobs)

    @contextmanager
    def open(self, rows: Rows, team: Team) -> Iterator[Corpus]:
        corpus = DaskCorpus(self._lanes, self.shape, self._most_threads, team)
        for index, (start, stop) in enumerate(pairwise(self._first_rows)):
            labels = Parcel(rows[start:stop])
            corpus.shards.append(
                corpus.submit(index, remote.label, self._shards[index], labels, start)
            )
        self._shards = list(corpus.shards)  # frees the unlabelled ones, and can be opened again
        try:
            yield corpus
        finally:
            corpus.shards.clear()


@dataclass
class _State:
    """The shards' states, and how to make them again.

    Left to do that, the scheduler would hold every pass's model in memory. So the models are
    scattered, which makes Dask forget them, and we keep them in a file.
    """

    futures: list[Future]
    log: ScratchFile
    is_placed: bool  # whether the log begins with each shard's first state
    calls: tuple[int, ...]  # the records of the passes since


def _wait(futures: list[Future]) -> None:
    """Until they end, well or not: a state that is lost is rebuilt when it is next used."""
    with suppress(CancelledError):
        wait(futures)


class DaskCorpus(Corpus):
    def __init__(self, lanes: Lanes, shape: tuple[int, int], most_threads: int, team: Team) -> None:
        self._lanes, self._client, self._most_threads = lanes, lanes.client, most_threads
        (self.n_documents, self.n_words), self.n_shards = shape, len(lanes.of_shard)
        self.team, self.n_lanes = team, len(set(lanes.of_shard))
        self.shards: list[Future] = []

    def total(
        self, task: Callable[..., Statistics], *arguments: Any, state: Any = None
    ) -> Statistics:
        call = self._call(task, arguments)
        return self._surviving(partial(self._pass, call, keeps_state=False), state)[0]

    def update(
        self,
        task: Callable[..., tuple[Statistics, ShardState]],
        *arguments: Any,
        state: Any = None,
    ) -> tuple[Statistics, Any]:
        call = self._call(task, arguments)
        statistics, futures = self._surviving(partial(self._pass, call, keeps_state=True), state)
        last = state or _State([], ScratchFile(), False, ())
        calls = (*last.calls, last.log.append_object(call))
        return statistics, _State(futures, last.log, last.is_placed, calls)

    def relay(
        self,
        task: Callable[..., Carried],
        carried: Carried,
        *arguments: Any,
        order: Sequence[int] | None = None,
        state: Any = None,
    ) -> Carried:
        def chain(states: Sequence[Future | None]) -> Carried:
            call, link = self._send(self._call(task, arguments)), self._send(Parcel(carried))
            for index in map(int, range(self.n_shards) if order is None else order):
                link = self.submit(index, remote.run, call, self.shards[index], states[index], link)
            return link.result().content

        return self._surviving(chain, state)

    def in_rounds(
        self,
        step: Callable[..., Statistics],
        merge: Callable[..., Carried],
        carried: Carried,
        n_rounds: int,
        *arguments: Any,
        state: Any = None,
    ) -> Carried:
        def chain(states: Sequence[Future | None]) -> Carried:
            call = self._send(self._call(step, arguments))
            link = self._send(Parcel(carried))
            for number in range(n_rounds):
                sums = [
                    self.submit(
                        lane[0],
                        remote.run_lane,
                        call,
                        [self.shards[index] for index in lane],
                        [states[index] for index in lane],
                        link,
                        number,
                    )
                    for lane in self._lanes.split(range(self.n_shards))
                ]
                link = self.submit(0, remote.merge, merge, call, link, self._added(sums))
            return link.result().content

        return self._surviving(chain, state)

    def shard_states(self, state: Any) -> Iterator[ShardState]:
        def fetch(index: int, states: Sequence[Future]) -> ShardState:
            return states[index].result().content

        return (self._surviving(partial(fetch, index), state) for index in range(self.n_shards))

    def place(self, states: Iterable[ShardState]) -> Any:
        log = ScratchFile()
        for state in states:
            log.append_object(Parcel(state))
        return _State([], log, True, ())  # sent at its first use, like one that was lost

    def submit(self, shard: int, work: Callable[..., Any], *inputs: Any) -> Future:
        return self._client.submit(work, *inputs, pure=False, **self._lanes.beside(shard))

    def _call(self, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Parcel:
        return Parcel((task, arguments, self._most_threads))

    def _send(self, parcel: Parcel, shard: int | None = None) -> Future:
        """To one worker. Any others that need it fetch it from their peers."""
        workers = None if shard is None else self._lanes.beside(shard)["workers"]
        try:
            return self._client.scatter([parcel], workers=workers, hash=False)[0]
        except (KeyError, OSError, TimeoutError) as error:  # how it fails if the worker is gone
            raise CancelledError from error

    def _pass(
        self, parcel: Parcel, states: Sequence[Future | None], keeps_state: bool
    ) -> tuple[Statistics, list[Future]]:
        is_light = not keeps_state and sys.getsizeof(parcel) < _BYTES_WORTH_SCATTERING
        call = parcel if is_light else self._send(parcel)
        sums, new_states = [], []
        for lane in self._lanes.split(range(self.n_shards)):
            lane_sum, *lane_states = self._run_lane(call, lane, states, keeps_state)
            sums.append(lane_sum)
            new_states += lane_states
        statistics = self._added(sums).result().content
        _wait(new_states)
        return statistics, new_states

    def _added(self, sums: list[Future]) -> Future:
        while len(sums) > 1:
            halved = self._client.map(remote.add, sums[:-1:2], sums[1::2], pure=False)
            sums = halved + sums[2 * len(halved) :]
        return sums[0]

    def _run_lane(
        self, call: Any, shards: list[int], states: Sequence[Future | None], keeps_state: bool
    ) -> list[Future]:
        """The shards' summed statistics, and then any new states.

        As one graph, since a future for each partial sum would keep it alive. Each shard waits
        for the last one's state to be set apart, which frees the sum before that.
        """
        token = uuid4().hex
        graph: dict[Any, Any] = {}
        kept: list[tuple[str, int]] = []
        pair = None
        for index in shards:
            inputs = (call, self.shards[index], states[index], pair, keeps_state, kept[-1:])
            pair = (f"shard-{token}", index)
            graph[pair] = (remote.run_and_add, *inputs)
            if keeps_state:
                kept.append((f"state-{token}", index))
                graph[kept[-1]] = (remote.part, pair, 1)
        graph[f"sum-{token}"] = (remote.part, pair, 0)
        wanted = [f"sum-{token}", *kept]
        return self._client.get(graph, wanted, sync=False, **self._lanes.beside(shards[0]))

    def _surviving(self, action: Callable[[Any], Result], state: _State | None) -> Result:
        """action(the shards' states), tried again if a worker is lost meanwhile."""
        pauses = iter(_PAUSES)
        while True:
            try:
                self._lanes.mend()
                return action([None] * self.n_shards if state is None else self._rebuilt(state))
            except CancelledError as error:
                if (pause := next(pauses, None)) is None:
                    raise RuntimeError(
                        "The cluster lost data that could not be computed again. Blocks of X "
                        "that were scattered die with their worker; read them in tasks instead."
                    ) from error
            time.sleep(pause)

    def _rebuilt(self, state: _State) -> list[Future]:
        """Runs the passes again for the shards whose state is lost, which gives the same bits."""
        held = {i: future for i, future in enumerate(state.futures) if future.status == "finished"}
        again: list[Any] = [None] * self.n_shards
        lost = [index for index in range(self.n_shards) if index not in held]
        for index in lost if state.is_placed else ():
            again[index] = self._send(state.log.object_at(index), index)
        for record in state.calls if lost else ():
            call = self._send(state.log.object_at(record))
            for lane in self._lanes.split(lost):
                _, *futures = self._run_lane(call, lane, again, keeps_state=True)
                for index, future in zip(lane, futures, strict=True):
                    again[index] = future
            _wait([again[index] for index in lost])
        state.futures = [held.get(index, future) for index, future in enumerate(again)]
        return state.futures


@dataclass(frozen=True)
class _Running:
    future: Future

    def result(self) -> Any:
        return self.future.result().content


class DaskParts(StoredParts):
    """Dask makes a lost part again, from its source."""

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
        self,
        task: Callable[..., Shard],
        arguments: Sequence[Any],
        mixes: list[PartMix],
        n_words: int,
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
        return _PlacedShards(shards, lanes, (n_documents, n_words), _worker_threads(self._n_jobs))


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
