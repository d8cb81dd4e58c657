"""Keeps documents, labels and weights paired when some of them are Dask collections.

Dask optimises each collection by itself, so two columns of one frame can come in other partitions
and, after a shuffle, in another order. Here they share one graph, and one run of it.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any
from uuid import uuid4

import numpy as np

from slda_fast._execution.blockwise import is_dask_array, is_dask_frame

# Dask's names for the tasks that send rows to other partitions, and for those that receive them.
# A persisted collection keeps only the second.
_SENDS = re.compile(
    r"(shuffle-partition|(shuffle|hash-join)-transfer|group-\w+shuffle|inter-broadcastjoin)-"
)
_RECEIVES = re.compile(r"((disk|task|simple|p2p)shuffle|hashjoinp2p|broadcastjoin)-")
_UNKNOWN_PAIRING = (
    "After a shuffle, merge, set_index or sort_values, Dask gives the rows in another order each "
    "time, so these documents cannot be paired with their labels, weights or groups. Pass them all "
    "as columns of one Dask DataFrame, or call frame = frame.persist() before you take them."
)


def together(*values: Any) -> Sequence[Any]:
    """The documents and what goes with each, with every Dask collection brought into memory."""
    if not any(map(_is_dask, values)):
        return values
    import dask

    (found,) = dask.compute(_partitions(values), optimize_graph=False)
    return [
        _joined(value, parts) if parts else value
        for value, parts in zip(values, found, strict=True)
    ]


def together_with_options(documents: Any, y: Any, options: dict[str, Any]) -> Sequence[Any]:
    """Like `together`, for keywords of `fit` that may hold a `sample_weight`."""
    documents, y, weights = together(documents, y, options.get("sample_weight"))
    return documents, y, options if weights is None else options | {"sample_weight": weights}


def together_unless_blocks(X: Any, *others: Any) -> Sequence[Any]:
    """Like `together`, but an X that is a Dask array stays on the workers."""
    if not is_dask_array(X):
        return together(X, *others)
    import dask

    values = X, *others
    if not _shared_shuffles(values):
        return X, *together(*others)
    if any(map(is_dask_frame, others)):
        raise ValueError(_UNKNOWN_PAIRING)
    return dask.persist(*values, optimize_graph=False, traverse=False)


def paired_partitions(frame: Any, *others: Any) -> list[list[Any]]:
    """The frame's delayed partitions, and those of each other that is cut alike, or else none."""
    own, *rest = _partitions([frame, *others])
    if is_shuffled(frame):
        if any(len(parts) not in (0, len(own)) for parts in rest):
            raise ValueError(_UNKNOWN_PAIRING)
        return [own, *rest]
    # An array from the same frame may have as many blocks, and other rows in each.
    rest = [parts if is_dask_frame(one) else [] for one, parts in zip(others, rest, strict=True)]
    return [own, *(parts if len(parts) == len(own) else [] for parts in rest)]


def cut_like(partitions: list[Any], values: Any, name: str) -> list[Any]:
    """Values in memory, as a delayed slice for each of a frame's partitions."""
    import dask

    starts = np.cumsum([0, *dask.compute(*map(dask.delayed(len), partitions))])
    if starts[-1] != len(values):
        raise ValueError(f"There are {starts[-1]} texts but {len(values)} {name}.")
    return [dask.delayed(values[a:b], traverse=False) for a, b in pairwise(starts)]


def is_shuffled(collection: Any) -> bool:
    """Whether the order of its rows may differ from one computation to the next."""
    return bool(_shuffles(collection))


def _is_dask(value: Any) -> bool:
    return is_dask_frame(value) or is_dask_array(value)


def _task_names(collection: Any) -> set[str]:
    keys = collection.__dask_graph__() if _is_dask(collection) else ()
    return {str(key[0] if isinstance(key, tuple) else key) for key in keys}


def _shuffles(collection: Any) -> frozenset[str]:
    names = _task_names(collection)
    return frozenset(filter(_RECEIVES.match, names) if any(map(_SENDS.match, names)) else ())


def _shared_shuffles(values: Sequence[Any]) -> frozenset[str]:
    """Refuses values that went through different shuffles, since their order is unrelated."""
    found = {_shuffles(value) for value in values if value is not None and not np.isscalar(value)}
    if len(found) > 1:
        raise ValueError(_UNKNOWN_PAIRING)
    return found.pop()


def _partitions(values: Sequence[Any]) -> list[list[Any]]:
    """Each collection's delayed partitions in one graph, and none for any other value."""
    from dask.core import flatten
    from dask.delayed import Delayed
    from dask.highlevelgraph import HighLevelGraph

    # To read only the columns in use is safe, unless the order or the cuts depend on the columns.
    may_narrow = not _shared_shuffles(values) and not any(
        name.startswith("repartitionsize-") for value in values for name in _task_names(value)
    )
    tasks: dict[Any, Any] = {}
    keys = []
    for value in values:
        if is_dask_frame(value) and may_narrow:
            value = value.simplify()
        elif is_dask_array(value):
            value = _whole_rows(value)
        tasks.update(value.__dask_graph__() if _is_dask(value) else {})
        keys.append(list(flatten(value.__dask_keys__())) if _is_dask(value) else [])
    layer = f"paired-{uuid4().hex}"
    graph = HighLevelGraph.from_collections(layer, tasks)
    return [[Delayed(key, graph, layer=layer) for key in own] for own in keys]


def _whole_rows(array: Any) -> Any:
    return array.rechunk({1: -1}) if array.ndim == 2 and array.numblocks[1] > 1 else array


def _joined(collection: Any, parts: list[Any]) -> Any:
    if is_dask_array(collection):
        collection = _whole_rows(collection)
        parts = [[part] for part in parts] if collection.ndim == 2 else parts
    join, arguments = collection.__dask_postcompute__()
    return join(parts, *arguments)
