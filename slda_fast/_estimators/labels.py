"""Checks y and sample_weight."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array, column_or_1d

from slda_fast._limits import MAX_COUNT, MAX_TARGET, MIN_WEIGHT


def label_column(y: Any, n_documents: int, estimator_name: str) -> NDArray[Any]:
    if y is None:
        raise ValueError(f"{estimator_name} requires y to be passed, but the target y is None.")
    if isinstance(y, list | tuple) and len(set(map(type, y))) > 1:
        y = np.array(y, dtype=object)  # NumPy would turn ["a", -1] into two strings
    elif hasattr(y, "isna") and y.ndim == 1 and not isinstance(y.dtype, np.dtype):
        y = np.asarray(y.astype(object))  # pandas' nullable integers would become floats
    y = column_or_1d(y, warn=True)
    if len(y) != n_documents:
        raise ValueError(f"X has {n_documents} documents, but y has {len(y)} labels.")
    return y


def find_labelled(y: NDArray[Any], missing_label: Any) -> tuple[NDArray[np.bool_], NDArray[Any]]:
    """Which rows have a label, and those labels. NaN as missing_label covers None and NA too."""
    blank = _is_blank(y)
    if missing_label is not None and _is_blank(np.array([missing_label]))[0]:
        labelled = ~blank
    elif blank.any():
        raise ValueError(
            "y contains NaN or None. To train on those rows as unlabelled, "
            "set missing_label=np.nan."
        )
    elif missing_label is None:
        labelled = np.ones(len(y), dtype=bool)
    else:
        labelled = y != missing_label
        if y.dtype.kind in "UO" and labelled.all() and (y == str(missing_label)).any():
            raise ValueError(
                f"y holds the text '{missing_label}', which missing_label={missing_label!r} "
                f"does not match. To mark those rows, set missing_label='{missing_label}'."
            )
    labels = y[labelled]
    if labels.dtype == object:
        are_text = {isinstance(label, str) for label in labels}
        if len(are_text) > 1:
            raise ValueError("y mixes text with other values; labels must be of one kind.")
        if are_text == {False}:
            labels = np.array(labels.tolist())
    return labelled, labels


def is_text(labels: NDArray[Any]) -> bool:
    return isinstance(labels[0], str | bytes)


def distinct_classes(labels: NDArray[Any]) -> NDArray[Any]:
    if labels.dtype.kind == "f":
        if np.isinf(labels).any():
            raise ValueError("y contains infinity, which is no class.")
        if (fractions := labels[labels != np.round(labels)]).size:
            raise ValueError(
                f"Unknown label type: continuous. y holds {fractions[0]}; use a regressor, "
                "or y.astype(str) if such values are classes."
            )
    try:
        return np.unique(labels)
    except TypeError as error:
        raise ValueError(f"The labels in y cannot be sorted into classes: {error}") from None


def real_targets(labels: NDArray[Any]) -> NDArray[np.float64]:
    if labels.dtype.kind in "mM":
        raise ValueError(f"y must hold numbers, not {labels.dtype}.")
    try:
        values = labels.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"y must hold numbers: {error}") from None
    if not np.isfinite(values).all():
        raise ValueError("y contains NaN or infinity.")
    if np.abs(values).max() > MAX_TARGET:
        raise ValueError(f"y holds {np.abs(values).max():g}, past the limit of {MAX_TARGET:g}.")
    return values


def _is_blank(values: NDArray[Any]) -> NDArray[np.bool_]:
    if values.dtype != object:
        return values != values
    from pandas import isna

    return isna(values)


def check_sample_weight(sample_weight: Any, n_documents: int) -> NDArray[np.float64]:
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
