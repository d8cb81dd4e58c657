"""Texts in a Dask Series or DataFrame. Dask is imported only when one is passed."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from slda_fast._execution.blockwise import Method, is_dask_frame
from slda_fast._execution.pairing import cut_like, is_shuffled, paired_partitions
from slda_fast._execution.parts import DiskParts, Parts
from slda_fast._targets import text_labels
from slda_fast._text.inputs import as_strings


def dask_source(texts: Any, y: Any, sample_weight: Any, n_jobs: int | None) -> Callable[..., Parts]:
    """The partitions as a `Source`: on the active cluster, or else one at a time, on disk."""
    own, labels, weights = paired_partitions(texts, y, sample_weight)
    labels = labels or cut_like(own, text_labels(y), "labels")
    if sample_weight is None:
        weights = [None] * len(own)
    weights = weights or cut_like(own, np.asarray(sample_weight), "weights")
    sources = list(zip(own, labels, weights, strict=True))

    def source(read: Callable[..., Any]) -> Parts:
        if (client := active_client()) is None:
            return _on_disk(read, [(*one, n_jobs) for one in sources])
        from slda_fast._execution.cluster_parts import DaskParts

        # A worker runs a task on each of its threads, so each task keeps to one.
        return DaskParts(client, read, [(*one, 1) for one in sources], n_jobs)

    return source


def active_client() -> Any:
    try:
        from distributed import get_client

        return get_client()
    except (ImportError, ValueError):
        return None


def _on_disk(read: Callable[..., Any], sources: list[tuple[Any, ...]]) -> DiskParts:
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
    def dispatch(model: Any, texts: Any) -> Any:
        if not is_dask_frame(texts):
            return method(model, texts)
        check_is_fitted(model)
        return _lazily(model, method.__name__, texts)

    return cast(Method, dispatch)


def _lazily(model: Any, name: str, texts: Any) -> Any:
    import dask
    import dask.array as da

    as_strings(texts._meta, getattr(model, "text_columns_", None))  # raises if a column is absent
    # A copy, since the model may be refitted before the result is computed.
    model = copy.deepcopy(model)
    model.estimator_.n_jobs = 1  # Dask runs the partitions side by side
    if hasattr(model, "n_jobs"):
        model.n_jobs = 1
    model._sklearn_output_config = {"transform": "default"}
    no_rows = _as_array(getattr(model, name)([""]))[:0]
    shared, apply = dask.delayed(model, traverse=False), partial(_apply, name, no_rows)
    if is_shuffled(texts):
        meta = _indexed(no_rows, texts._meta)
        return texts.map_partitions(partial(_apply_indexed, apply, model), meta=meta)
    shape = np.nan, *no_rows.shape[1:]
    blocks = (dask.delayed(apply)(shared, partition) for partition in paired_partitions(texts)[0])
    return da.concatenate([da.from_delayed(block, shape, meta=no_rows) for block in blocks])


def _apply(name: str, no_rows: np.ndarray, model: Any, texts: Any) -> np.ndarray:
    if not len(texts):
        return no_rows
    return _as_array(getattr(model, name)(texts)).astype(no_rows.dtype, copy=False)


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
