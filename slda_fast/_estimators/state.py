"""Checks fitted attributes that come from a file, before the kernels index by them."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._estimators.labels import distinct_classes
from slda_fast._limits import MAX_PRIOR, MIN_PRIOR, check_model_size

# By attribute: int, float, or an array's shape, with "K" for topics and "V" for words.
Shapes = dict[str, type | tuple[str, ...]]

_OPTIONAL_SHAPES: Shapes = {
    "feature_names_in_": ("V",),
    "topic_names_": ("K",),
    "topic_stability_": ("K",),
}
_NOT_NUMBERS = ("classes_", "feature_names_in_", "topic_names_")
_LARGEST_VALUE = 1e30  # of what the kernels read as float32


def check_state(state: Mapping[str, Any], shapes: Shapes) -> dict[str, Any]:
    """The attributes that `shapes` names, and the optional ones; any others are ignored."""
    shapes = shapes | {name: shape for name, shape in _OPTIONAL_SHAPES.items() if name in state}
    if missing := [name for name in shapes if name not in state]:
        raise ValueError(f"The model lacks {', '.join(missing)}.")
    sizes = {
        letter: _check_value(name, state[name], int, {})
        for letter, name in (("K", "n_components_"), ("V", "n_features_in_"))
    }
    check_model_size(sizes["K"], sizes["V"])
    checked = {name: _check_value(name, state[name], shapes[name], sizes) for name in shapes}

    topics, prior = checked["components_"], checked["doc_topic_prior_"]
    if topics.size == 0 or topics.min() < 0 or not topics.any(axis=1).all():
        raise ValueError("The model's components_ are not weights of words.")
    if prior.min() < MIN_PRIOR / 2 or prior.max() > MAX_PRIOR * 2:  # with room for rounding
        raise ValueError(f"The model's doc_topic_prior_ is outside {MIN_PRIOR} to {MAX_PRIOR}.")
    if "classes_" in checked:
        _check_classes(checked["classes_"], checked["_class_totals_"], sizes["rows"])
    elif checked["_target_scale_"] <= 0:
        raise ValueError("The model's target has a scale that is not positive.")
    return checked


def _check_classes(classes: NDArray[Any], totals: NDArray[Any], n_rows: int) -> None:
    if len(classes) < 2 or n_rows != (1 if len(classes) == 2 else len(classes)):
        raise ValueError("The model's coef_ does not match its classes_.")
    # partial_fit finds a label's row by binary search.
    if not np.array_equal(distinct_classes(classes), classes) or totals.min() < 0:
        raise ValueError("The model's classes_ are not sorted and distinct, with weights >= 0.")


def _check_value(
    name: str, value: Any, shape: type | tuple[str, ...], sizes: dict[str, int]
) -> Any:
    if isinstance(shape, type):
        is_number = isinstance(value, Integral if shape is int else Real)
        if not (is_number and -1e300 < value < 1e300):
            raise ValueError(f"The model's {name} is not a finite {shape.__name__}.")
        return shape(value)
    array = np.asarray(value)
    if array.ndim != len(shape) or any(
        sizes.setdefault(letter, size) != size
        for letter, size in zip(shape, array.shape, strict=True)
    ):
        raise ValueError(f"The model's {name} has the wrong shape, {array.shape}.")
    if name not in _NOT_NUMBERS and not (
        array.dtype.kind in "fiu" and (np.abs(array) < _LARGEST_VALUE).all()
    ):
        raise ValueError(f"The model's {name} holds values that are not finite numbers.")
    return array
