"""Checks the numbers and arrays of a saved model, before the kernels index by them."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._limits import MAX_PRIOR, MIN_PRIOR

_LARGEST_VALUE = 1e30  # of what the kernels read as float32


class Field(NamedTuple):
    """One entry of a model's saved state.

    `form` is int, float or an array's shape. A name in a shape, such as "K", stands for the same
    size wherever it appears.
    """

    form: type | tuple[int | str, ...]
    attribute: str | None = None  # that holds it, if that differs from its name in the file
    holds_text: bool = False
    optional: bool = False


# By their names in the file, which docs/file-formats.md lists.
Fields = dict[str, Field]


def saved_fields(model: Any, fields: Fields) -> dict[str, Any]:
    """The model's attributes, by their names in the file."""
    return {
        name: getattr(model, field.attribute or name)
        for name, field in fields.items()
        if not field.optional or hasattr(model, field.attribute or name)
    }


def checked_fields(
    state: Mapping[str, Any], fields: Fields, sizes: Mapping[str, int]
) -> dict[str, Any]:
    """The inverse of `saved_fields`: the values by attribute. Other entries are ignored."""
    if missing := [name for name in fields if name not in state and not fields[name].optional]:
        raise ValueError(f"The model lacks {', '.join(missing)}.")
    known_sizes, attributes = dict(sizes), {}
    for name, (form, attribute, holds_text, _) in fields.items():
        if name not in state:
            continue
        if isinstance(form, type):
            value = checked_number(name, state[name], form)
        else:
            value = checked_array(name, state[name], form, known_sizes, holds_text)
        attributes[attribute or name] = value
    return attributes


def checked_number(name: str, value: Any, kind: type = float) -> Any:
    is_number = isinstance(value, Integral if kind is int else Real)
    if not (is_number and -1e300 < value < 1e300):
        raise ValueError(f"The model's {name} is not a finite {kind.__name__}.")
    return kind(value)


def checked_array(
    name: str,
    value: Any,
    shape: tuple[int | str, ...],
    sizes: dict[str, int] | None = None,
    holds_text: bool = False,
) -> NDArray[Any]:
    """Adds to `sizes` the named sizes that it is the first to meet."""
    array, sizes = np.asarray(value), {} if sizes is None else sizes
    if array.ndim != len(shape) or any(
        size != (sizes.setdefault(wanted, size) if isinstance(wanted, str) else wanted)
        for wanted, size in zip(shape, array.shape, strict=True)
    ):
        raise ValueError(f"The model's {name} has the wrong shape, {array.shape}.")
    if not holds_text and not (
        array.dtype.kind in "fiu" and float(np.abs(array).max(initial=0)) < _LARGEST_VALUE
    ):
        raise ValueError(f"The model's {name} holds values that are not finite numbers.")
    return array


def check_topics(topics: NDArray[np.floating], prior: NDArray[np.floating]) -> None:
    """Raises ValueError if these values from a file would mislead the kernels."""
    if topics.size == 0 or topics.min() < 0 or not topics.any(axis=1).all():
        raise ValueError("The model's components_ are not weights of words.")
    if prior.min() < MIN_PRIOR / 2 or prior.max() > MAX_PRIOR * 2:  # with room for rounding
        raise ValueError(f"The model's doc_topic_prior_ is outside {MIN_PRIOR} to {MAX_PRIOR}.")
