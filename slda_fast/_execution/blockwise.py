"""Recognises Dask's collections without importing Dask, and predicts for an array by blocks."""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import scipy
from numpy.typing import NDArray

Method = TypeVar("Method", bound=Callable[..., Any])


def is_dask_array(X: Any) -> bool:
    module = sys.modules.get("dask.array")
    return module is not None and isinstance(X, module.Array)


def is_dask_frame(X: Any) -> bool:
    module = sys.modules.get("dask.dataframe")
    return module is not None and isinstance(X, module.Series | module.DataFrame)


def computed(values: Any) -> Any:
    return values.compute() if is_dask_array(values) or is_dask_frame(values) else values


def label_name(y: Any) -> Any:
    """The name of a column of labels, or None. A Dask array's is only that of its tasks."""
    return None if is_dask_array(y) else getattr(y, "name", None)


def row_blocks(X: Any) -> list[Any]:
    """A delayed matrix for each block of whole documents."""
    if X.ndim != 2:
        raise ValueError(f"X must be documents × words, but this Dask array is {X.ndim}-D.")
    if not X.shape[1] >= 0:
        raise ValueError("X has an unknown number of columns. Call X.compute_chunk_sizes() first.")
    if X.numblocks[1] > 1:
        X = X.rechunk({1: -1})
    return list(X.to_delayed().ravel())


def blockwise(method: Method) -> Method:
    """Lets an estimator's method, with a row of result for each document, take a Dask array.
    The result is then a lazy Dask array with the same blocks."""

    @wraps(method)
    def dispatch(model: Any, X: Any) -> Any:
        return _lazily(model, method.__name__, X) if is_dask_array(X) else method(model, X)

    return cast(Method, dispatch)


def _lazily(model: Any, name: str, X: Any) -> Any:
    import dask
    import dask.array as da

    blocks = row_blocks(X)
    # A copy, since the model may be refitted before the result is computed. Dask runs the
    # blocks side by side, so each gets one thread.
    model = copy.copy(model).set_params(n_jobs=1)
    model._sklearn_output_config = {"transform": "default"}
    # An empty document shows the result's type, and raises now if X's width is wrong.
    no_rows = getattr(model, name)(scipy.sparse.csr_matrix((1, X.shape[1]), dtype=X.dtype))[:0]
    shared = dask.delayed(model, traverse=False)
    return da.concatenate(
        [
            da.from_delayed(
                dask.delayed(_apply)(shared, name, block, no_rows),
                (n_rows, *no_rows.shape[1:]),
                meta=no_rows,
            )
            for block, n_rows in zip(blocks, X.chunks[0], strict=True)
        ]
    )


def _apply(model: Any, name: str, block: Any, no_rows: NDArray[Any]) -> NDArray[Any]:
    if block.shape[0] == 0:
        return no_rows
    return getattr(model, name)(block).astype(no_rows.dtype, copy=False)
