"""Reads the labels and weights that users pass. Each entry point has its own rule for which
labels are missing."""

from __future__ import annotations

from collections.abc import Set
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from slda_fast._execution.blockwise import computed
from slda_fast._limits import MAX_COUNT, MIN_WEIGHT, check_label_cells
from slda_fast._targets.base import Target
from slda_fast._targets.labels import Labels

_COLLECTIONS = (list, tuple, Set, np.ndarray)


def estimator_labels(y: Any, missing_label: Any, estimator_name: str = "The model") -> Labels:
    """The estimators' rule: a label, or a cell, is missing if it equals `missing_label`.

    NaN as `missing_label` covers None and NA too. Otherwise those are an error, unless y is
    already a `Labels` that marks them. As in scikit-learn, lists of one length are a 2-D array.
    """
    from sklearn.utils import column_or_1d

    if y is None:
        raise ValueError(f"{estimator_name} requires y to be passed, but the target y is None.")
    if isinstance(y, Labels):
        if _is_nan(missing_label) or y.is_sets:
            return y
        if y.is_table:
            return replace(y, known=y.known & _differs_from_all(y.values, [missing_label]))
        y = y.values if y.known.all() else np.where(y.known, y.values.astype(object), missing_label)
    elif (several := _several(y, lists_are_rows=True)) is not None:
        if several.is_sets:
            return several
        return replace(several, known=_differs_from(several.values, missing_label))
    elif isinstance(y, list | tuple) and len(set(map(type, y))) > 1:
        y = np.array(y, dtype=object)  # NumPy would turn ["a", -1] into two strings
    elif hasattr(y, "isna") and y.ndim == 1 and not isinstance(y.dtype, np.dtype):
        y = np.asarray(_with_exact_integers(y), dtype=object)
    values = column_or_1d(_with_exact_integers(y), warn=True)
    return Labels(values, _differs_from(values, missing_label))


def text_labels(y: Any, *, unnest: bool = False) -> Labels:
    """The text models' rule: None, NaN, NA and "" are missing.

    A list or a set for each text is a set of labels. With `unnest`, a list of lists that all hold
    one label is a column of labels instead, as it is to scikit-learn.
    """
    from sklearn.utils import column_or_1d

    if y is None:
        raise ValueError("A model of text needs labels, but y is None.")
    if isinstance(y := computed(y), Labels):
        return y
    y = _with_exact_integers(y)
    if not (unnest and _row_length(y) == 1) and (several := _several(y)) is not None:
        return several
    values = column_or_1d(np.asarray(y), warn=True)
    lost_its_type = values.dtype.kind != getattr(getattr(y, "dtype", values.dtype), "kind", None)
    if values.dtype.kind not in "OU" and not lost_its_type:
        return Labels(values, ~_is_blank(values))
    # From y again: NumPy turns ["a", nan] into strings, and integers beside NA into floats.
    values = np.asarray(y, dtype=object).ravel()
    return Labels(values, _differs_from_all(values, [""]))


def summary_labels(y: Any, missing_label: Any, target: Target) -> Labels:
    """The rule of `summary`, `evaluate` and the report, for the model that has this Target.

    None, NaN, NA and `missing_label` are missing. So is "", unless it is one of the classes.
    """
    from sklearn.utils import column_or_1d

    if isinstance(y := computed(y), Labels):
        return y
    several = _several(y, lists_are_rows=target.form not in ("lists", "sets"))
    if several is not None:
        if several.is_sets:
            return several
        return replace(several, known=_differs_from_all(several.values, [missing_label, ""]))
    values = column_or_1d(np.asarray(y, dtype=object))
    names_a_class = target.names is not None and "" in target.names.tolist()
    markers = [missing_label] if names_a_class else [missing_label, ""]
    return Labels(values, _differs_from_all(values, markers))


def _with_exact_integers(y: Any) -> Any:
    """NumPy makes floats of the integers beside a gap in pandas' categories, polars or pyarrow."""
    if isinstance(y, np.ndarray) and y.dtype.kind == "T":
        return y.astype(object)  # NumPy's StringDType cannot sort or compare its gaps
    names = [name for name in ("to_pylist", "tolist", "to_list") if hasattr(y, name)]
    if not names or isinstance(getattr(y, "dtype", None), np.dtype) or hasattr(y, "columns"):
        return y
    cells = getattr(y, names[0])()
    is_mixed = len({issubclass(kind, Integral) for kind in set(map(type, cells))}) == 2
    return np.fromiter(cells, object, len(cells)) if is_mixed else y


def _several(y: Any, lists_are_rows: bool = False) -> Labels | None:
    """y as a table or as sets, with blanks missing; or None if it has one label a document."""
    if isinstance(y, str):
        raise ValueError(f"y must hold a label for each document, as frame[{y!r}] would.")
    if scipy.sparse.issparse(y) and y.ndim == 2:
        check_label_cells(*y.shape)
        y = y.toarray()
    elif (length := _row_length(y)) and (lists_are_rows or _are_rows_of_numbers(y, length)):
        y = np.array(y, dtype=object)
    shape = getattr(y, "shape", None)
    if shape is not None and len(shape) == 2:
        return _table(y) if shape[1] > 1 else None
    holds_objects = shape and getattr(getattr(y, "dtype", None), "kind", "O") == "O"
    if holds_objects or isinstance(y, list | tuple):
        y = y.to_list() if hasattr(y, "to_list") else y  # polars would give each list as a Series
        holds_sets = any(issubclass(kind, _COLLECTIONS) for kind in set(map(type, y)))
        return _sets(y) if holds_sets else None
    return None


def _row_length(y: Any) -> int:
    """The length of the rows of a list of lists, or 0 if it is not rectangular."""
    if not isinstance(y, list | tuple) or not y:
        return 0
    are_rows = all(isinstance(row, list | tuple) or getattr(row, "ndim", 0) == 1 for row in y)
    return len(y[0]) if are_rows and len(set(map(len, y))) == 1 else 0


def _are_rows_of_numbers(y: Any, length: int) -> bool:
    """Lists of numbers cannot be sets of labels if one holds a float, a gap or a repeat."""
    if length == 1 or not all(isinstance(v, Real) or v is None for row in y for v in row):
        return False
    return any(len({v for v in row if isinstance(v, Integral)}) < length for row in y)


def _table(y: Any) -> Labels:
    values = np.asarray(y)
    if values.dtype.kind in "US":
        values = values.astype(object)
    known = _differs_from_all(values, [""] if values.dtype == object else [])
    if not hasattr(y, "columns"):
        return Labels(values, known, "array")
    names = list(y.columns)
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"y has several columns named {repeated!r}.")
    if all(isinstance(name, Integral) for name in names):
        return Labels(values, known, "frame", np.array(names))
    return Labels(values, known, "frame", np.fromiter(names, object, len(names)))


def _sets(y: Any) -> Labels:
    """A label that stands alone among the lists is a set of one."""
    cells = np.fromiter(y, object, len(y))
    values, known = np.empty(len(cells), object), np.ones(len(cells), bool)
    for row, cell in enumerate(cells):
        if not isinstance(cell, _COLLECTIONS):
            known[row] = not _is_no_label(cell)
            cell = [cell]
        labels = cell.tolist() if isinstance(cell, np.ndarray) else cell
        if any(isinstance(label, (*_COLLECTIONS, dict)) for label in labels):
            raise ValueError(f"A label must be a name or a number, but y holds {cell!r}.")
        values[row] = tuple(label for label in labels if not _is_no_label(label))
    return Labels(values, known, "sets" if any(isinstance(c, Set) for c in cells) else "lists")


def _is_no_label(value: Any) -> bool:
    return not value if isinstance(value, str) else _is_nan(value)


def _differs_from(values: NDArray[Any], missing_label: Any) -> NDArray[np.bool_]:
    blank = _is_blank(values)
    if missing_label is not None and _is_nan(missing_label):
        return ~blank
    if blank.any():
        raise ValueError(
            "y contains NaN or None. To train on those rows as unlabelled, "
            "set missing_label=np.nan."
        )
    if missing_label is None:
        return ~blank
    known = values != missing_label
    if values.dtype.kind in "UO" and known.all() and (values == str(missing_label)).any():
        raise ValueError(
            f"y holds the text '{missing_label}', which missing_label={missing_label!r} "
            f"does not match. To mark those rows, set missing_label='{missing_label}'."
        )
    return known


def _differs_from_all(values: NDArray[Any], markers: list[Any]) -> NDArray[np.bool_]:
    known = ~_is_blank(values)
    for marker in markers:
        if not _is_nan(marker):
            known[known] = values[known] != marker
    return known


def _is_nan(value: Any) -> bool:
    return value is None or bool(_is_blank(np.array([value]))[0])


def _is_blank(values: NDArray[Any]) -> NDArray[np.bool_]:
    if values.dtype != object:
        return values != values
    from pandas import isna

    return isna(values)


def check_sample_weight(sample_weight: Any, n_documents: int) -> NDArray[np.float64]:
    from sklearn.utils import check_array

    if sample_weight is None:
        return np.ones(n_documents)
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_documents, sample_weight)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, order="C", input_name="sample_weight"
    )
    if weights.shape != (n_documents,):
        raise ValueError(f"X has {n_documents} documents, but sample_weight is {weights.shape}.")
    return usable_weights(weights, "sample_weight")


def usable_weights(weights: NDArray[np.float64], name: str) -> NDArray[np.float64]:
    if (weights < 0).any():
        raise ValueError(f"{name} holds a negative weight, {weights.min()}.")
    if not (weights <= MAX_COUNT).all():
        raise ValueError(f"{name} holds {weights.max():g}, past the limit of {MAX_COUNT:g}.")
    if weights.max() < MIN_WEIGHT:
        raise ValueError(f"Every {name} is zero, or below {MIN_WEIGHT:g}, which counts as zero.")
    return np.where(weights < MIN_WEIGHT, 0, weights)
