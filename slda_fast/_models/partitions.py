"""Applying a fitted model of text to a Dask Series or DataFrame, one partition at a time."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from slda_fast._execution.blockwise import Method, is_dask_frame
from slda_fast._execution.pairing import is_shuffled, paired_partitions
from slda_fast._text.inputs import as_strings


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
