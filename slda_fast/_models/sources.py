"""Texts that come in parts, from a Dask Series or DataFrame or from a table's file.

Dask is imported only when it is used.
"""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from slda_fast._evaluation.copies import Copies
from slda_fast._execution.blockwise import Method, is_dask_frame
from slda_fast._execution.pairing import cut_like, is_shuffled, paired_partitions
from slda_fast._execution.parts import DiskParts, Parts
from slda_fast._models.texts import TextPart
from slda_fast._targets import text_labels
from slda_fast._text.inputs import as_strings

if TYPE_CHECKING:
    from slda_fast._tables.labelled import LabelledTable
    from slda_fast._tables.rows import TableRows

# It takes some texts, their labels, their weights or None, and a number of threads.
PartReader = Callable[[Any, Any, Any, int | None], TextPart]
# It makes a part from each batch of a corpus.
Source = Callable[[PartReader], Parts]


class HeldOut(NamedTuple):
    """Tells a table's held-out rows, and the copies of their texts, wherever it is read."""

    numbers: Any
    copies: Copies


def table_source(
    table: LabelledTable, n_jobs: int | None, held: HeldOut | None = None, client: Any = None
) -> Source:
    """The training rows: on disk from one pass over the table, or on a client's workers."""

    def source(read: PartReader) -> Parts:
        if client is None:
            chunks = table.chunks("Finding words")
            return DiskParts(_training_part(read, held, n_jobs, chunk) for chunk in chunks)
        from slda_fast._execution.cluster import DaskParts
        from slda_fast._execution.remote import Parcel

        files = [[Parcel(file)] for file in table.by_file()]
        return DaskParts(client, partial(_training_part_of_file, read, held), files, n_jobs)

    return source


def _training_part(
    read: PartReader, held: HeldOut | None, n_jobs: int | None, rows: TableRows
) -> TextPart:
    part = read(rows.texts, rows.y, None, n_jobs)
    if held is None or not (n_held := len(held.copies)):
        return part
    is_copy = Copies.joined([held.copies, part.copies]).groups[n_held:] < n_held
    return part[np.flatnonzero(~is_copy & ~rows.frame.index.isin(held.numbers))]


def _training_part_of_file(
    read: PartReader, held: HeldOut | None, file: Callable[[], TableRows]
) -> TextPart:
    return _training_part(read, held, 1, file())


def dask_source(texts: Any, y: Any, sample_weight: Any, n_jobs: int | None) -> Source:
    """The partitions as a `Source`: on the active cluster, or else one at a time, on disk."""
    own, labels, weights = paired_partitions(texts, y, sample_weight)
    if y is None:
        labels = [None] * len(own)
    labels = labels or cut_like(own, text_labels(y), "labels")
    if sample_weight is None:
        weights = [None] * len(own)
    weights = weights or cut_like(own, np.asarray(sample_weight), "weights")
    sources = list(zip(own, labels, weights, strict=True))

    def source(read: PartReader) -> Parts:
        if (client := active_client()) is None:
            return _on_disk(read, [(*one, n_jobs) for one in sources])
        from slda_fast._execution.cluster import DaskParts

        # A worker runs a task on each of its threads, so each task keeps to one.
        return DaskParts(client, read, [(*one, 1) for one in sources], n_jobs)

    return source


def active_client() -> Any:
    try:
        from distributed import get_client

        return get_client()
    except (ImportError, ValueError):
        return None


def _on_disk(read: PartReader, sources: list[tuple[Any, ...]]) -> DiskParts:
    """In one computation, since each would run a shuffle again and could split it otherwise."""
    import dask

    parts = DiskParts()

    def keep(index: int, *source: Any) -> None:
        parts.put(index, read(*source))

    keeping = dask.delayed(keep, name="keep-part", pure=False)
    dask.compute(*(keeping(index, *one) for index, one in enumerate(sources)), scheduler="sync")
    return parts


def by_partition(method: Method) -> Method:
    """Lets a method with a row of result for each text take a Dask Series or DataFrame.

    The result is then a lazy Dask array with a block for each partition. A shuffled frame's rows
    have no lasting order, so its result is a column or a frame, which Dask keeps beside them.
    """

    @wraps(method)
    def dispatch(model: Any, texts: Any, *arguments: Any, **options: Any) -> Any:
        if not is_dask_frame(texts):
            return method(model, texts, *arguments, **options)
        check_is_fitted(model)
        return _lazily(model, partial(_call, method.__name__, arguments, options), texts)

    return cast(Method, dispatch)


def _call(name: str, arguments: Any, options: Any, model: Any, texts: Any) -> Any:
    return getattr(model, name)(texts, *arguments, **options)


def detached(model: Any) -> Any:
    """A copy for Dask's tasks, since the model may be refitted before they run."""
    model = copy.deepcopy(model)
    model.estimator_.n_jobs = 1  # Dask runs the partitions side by side
    if hasattr(model, "n_jobs"):
        model.n_jobs = 1
    model._sklearn_output_config = {"transform": "default"}
    return model


def _lazily(model: Any, call: Callable[..., Any], texts: Any) -> Any:
    import dask
    import dask.array as da

    as_strings(texts._meta, getattr(model, "text_columns_", None))  # raises if a column is absent
    model = detached(model)
    no_rows = _as_array(call(model, [""]))[:0]
    shared, apply = dask.delayed(model, traverse=False), partial(_apply, call, no_rows)
    if is_shuffled(texts):
        meta = _indexed(no_rows, texts._meta)
        return texts.map_partitions(partial(_apply_indexed, apply, model), meta=meta)
    shape = np.nan, *no_rows.shape[1:]
    blocks = (dask.delayed(apply)(shared, partition) for partition in paired_partitions(texts)[0])
    return da.concatenate([da.from_delayed(block, shape, meta=no_rows) for block in blocks])


def _apply(call: Callable[..., Any], no_rows: np.ndarray, model: Any, texts: Any) -> np.ndarray:
    if not len(texts):
        return no_rows
    return _as_array(call(model, texts)).astype(no_rows.dtype, copy=False)


def _apply_indexed(apply: Callable[..., np.ndarray], model: Any, texts: Any) -> Any:
    return _indexed(apply(model, texts), texts)


def _indexed(result: np.ndarray, texts: Any) -> Any:
    import pandas as pd

    kind = pd.Series if result.ndim == 1 else pd.DataFrame
    return kind(result, texts.index, dtype=object if result.dtype.kind in "OU" else None)


def _as_array(result: Any) -> np.ndarray:
    """Sets of labels come as a list of collections, which must stay one-dimensional."""
    return (
        np.fromiter(result, object, len(result)) if isinstance(result, list) else np.asarray(result)
    )
