"""Texts in a Dask Series or DataFrame. Dask is imported only when one is passed."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import partial, wraps
from itertools import pairwise
from typing import Any, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from slda_fast._execution.blockwise import Method, computed, is_dask_array, is_dask_frame
from slda_fast._execution.parts import DiskParts, Parts
from slda_fast._targets import text_labels
from slda_fast._text.inputs import as_strings


def dask_source(texts: Any, y: Any, sample_weight: Any, n_jobs: int | None) -> Callable[..., Parts]:
    """The partitions as a `Source`: on the active cluster, or else one at a time, on disk."""
    import dask

    labels = _in_partitions(texts, y, "labels", text_labels)
    weights = [None] * texts.npartitions
    if sample_weight is not None:
        weights = _in_partitions(texts, sample_weight, "weights", np.asarray)
    sources = list(zip(_partitions(texts), labels, weights, strict=True))

    def source(read: Callable[..., Any]) -> Parts:
        if (client := active_client()) is None:
            return DiskParts(read(*dask.compute(*one), n_jobs) for one in sources)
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


def _partitions(values: Any) -> Any:
    """Dask 2024 would turn each list of labels or tokens into a string on the way."""
    import dask

    with dask.config.set({"dataframe.convert-string": False}):
        return values.to_delayed()


def _in_partitions(texts: Any, values: Any, name: str, read: Callable[[Any], Any]) -> list[Any]:
    """The labels or the weights of each of the texts' partitions, each as a delayed value."""
    import dask

    if is_dask_array(values) and values.ndim == 2:
        values = values.rechunk({1: -1})
    if (is_dask_frame(values) or is_dask_array(values)) and values.npartitions == texts.npartitions:
        parts = _partitions(values)
        return list(parts.ravel() if is_dask_array(values) else parts)
    values = read(computed(values))
    starts = np.cumsum([0, *texts.map_partitions(len).compute()])
    if starts[-1] != len(values):
        raise ValueError(f"There are {starts[-1]} texts but {len(values)} {name}.")
    return [dask.delayed(values[a:b], traverse=False) for a, b in pairwise(starts)]


def by_partition(method: Method) -> Method:
    """Lets a method with a row of result for each text take a Dask Series or DataFrame.

    The result is then a lazy Dask array with a block for each partition.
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
    shape = np.nan, *no_rows.shape[1:]
    blocks = (dask.delayed(apply)(shared, partition) for partition in _partitions(texts))
    return da.concatenate([da.from_delayed(block, shape, meta=no_rows) for block in blocks])


def _apply(name: str, no_rows: np.ndarray, model: Any, texts: Any) -> np.ndarray:
    if not len(texts):
        return no_rows
    return _as_array(getattr(model, name)(texts)).astype(no_rows.dtype, copy=False)


def _as_array(result: Any) -> np.ndarray:
    """Sets of labels come as a list of collections, which must stay one-dimensional."""
    return (
        np.fromiter(result, object, len(result)) if isinstance(result, list) else np.asarray(result)
    )
