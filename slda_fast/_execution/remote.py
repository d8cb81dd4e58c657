"""What runs on a Dask worker."""

import pickle
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from distributed import get_worker
from numpy.typing import NDArray

from slda_fast._execution.corpus import add_statistics
from slda_fast._execution.counts import canonical_counts
from slda_fast._execution.shard import Shard
from slda_fast._execution.threads import Team, serial_blas
from slda_fast._kernels import aligned_copy


class Parcel:
    """Anything that we hand to Dask. Dask does not search it for futures, knows its true size,
    and delivers its arrays aligned as the kernels want them."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def _split(self) -> tuple[bytes, list[NDArray[np.uint8]]]:
        buffers: list[pickle.PickleBuffer] = []
        rest = pickle.dumps(self.content, protocol=5, buffer_callback=buffers.append)
        return rest, [np.frombuffer(buffer.raw(), np.uint8) for buffer in buffers]

    def __reduce__(self) -> tuple[Any, ...]:
        return _join, self._split()

    def copy(self) -> "Parcel":
        return _join(*self._split())

    def __sizeof__(self) -> int:
        rest, buffers = self._split()
        return len(rest) + sum(buffer.size for buffer in buffers)


def _join(rest: bytes, buffers: list[NDArray[np.uint8]]) -> Parcel:
    return Parcel(pickle.loads(rest, buffers=map(aligned_copy, buffers)))


def read_block(block: Any) -> Parcel:
    return Parcel(Shard.from_matrix(canonical_counts(block)) if block.shape[0] else None)


def measure(shard: Parcel) -> tuple[int, int]:
    return (shard.content.n_documents, shard.content.n_words) if shard.content else (0, 0)


def label(shard: Parcel, rows: Parcel, first_row: int) -> Parcel:
    return Parcel(replace(shard.content, **vars(rows.content), first_row=first_row))


def run(call: Parcel, shard: Parcel, state: Parcel | None, carried: Parcel | None = None) -> Parcel:
    task, arguments, most_threads = call.content
    if carried:  # the task may change it, and Dask may need it again
        arguments = (carried.copy().content, *arguments)
    with serial_blas(), _team(most_threads) as team:
        return Parcel(task(shard.content, team, state and state.content, *arguments))


def run_lane(
    call: Parcel, shards: list[Parcel], states: list[Parcel | None], carried: Parcel, number: int
) -> Parcel:
    step, arguments, most_threads = call.content
    own, own_states = [shard.content for shard in shards], [s and s.content for s in states]
    with serial_blas(), _team(most_threads) as team:
        return Parcel(step(own, team, own_states, carried.content, number, *arguments))


def merge(function: Callable[..., Any], call: Parcel, carried: Parcel, total: Parcel) -> Parcel:
    return Parcel(function(carried.content, total.content, *call.content[1]))


def apply(function: Callable[..., Any], *inputs: Any) -> Parcel:
    return Parcel(
        function(*(item.content if isinstance(item, Parcel) else item for item in inputs))
    )


def _team(most_threads: int) -> Team:
    return Team(min(get_worker().state.nthreads, most_threads))


def run_and_add(
    call: Parcel,
    shard: Parcel,
    state: Parcel | None,
    earlier: Parcel | None,
    keeps_state: bool,
    _waits_for: Any,
) -> Parcel:
    """The statistics of this shard and of those before it, and its new state."""
    result = run(call, shard, state).content
    statistics, new_state = result if keeps_state else (result, None)
    return Parcel((add_statistics(earlier.content[0] if earlier else {}, statistics), new_state))


def part(pair: Parcel, index: int) -> Parcel:
    return Parcel(pair.content[index])


def add(first: Parcel, second: Parcel) -> Parcel:
    return Parcel(add_statistics(first.content, second.content))
