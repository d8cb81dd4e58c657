"""Python values as strict JSON, with numeric arrays set aside by name.

What JSON lacks becomes an object with a "$type" key.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Mapping, Set
from datetime import date, datetime, time
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID

import numpy as np

from slda_fast._limits import check_expansion

RAW_DTYPE_KINDS = "biufmMS"
_TYPE = "$type"
# The types that are saved as their `str`, with what reads each.
_FROM_TEXT: dict[type, Callable[[str], Any]] = {
    **{kind: kind for kind in (Decimal, Fraction, UUID)},
    **{kind: kind.fromisoformat for kind in (date, datetime, time)},
}
_READERS = {kind.__name__.lower(): read for kind, read in _FROM_TEXT.items()}


def encode(value: Any, name: str, arrays: dict[str, np.ndarray]) -> Any:
    """Return `value` as JSON data, adding its numeric arrays to `arrays` under their paths."""

    def each(items: Any) -> list[Any]:
        return [encode(item, f"{name}/{i}", arrays) for i, item in enumerate(items)]

    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {_TYPE: "float", "value": repr(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | range):
        return each(value)
    if isinstance(value, tuple):
        return {_TYPE: "tuple", "items": each(value)}
    if isinstance(value, Set):
        return each(sorted(value))
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and key != _TYPE for key in value):
            return {key: encode(item, f"{name}/{key}", arrays) for key, item in value.items()}
        return {_TYPE: "dict", "keys": each(value), "items": each(value.values())}
    if type(value) in _FROM_TEXT:
        return {_TYPE: type(value).__name__.lower(), "value": str(value)}
    pandas = sys.modules.get("pandas")
    if pandas and value is pandas.NA:
        return encode(math.nan, name, arrays)
    if pandas and isinstance(value, pandas.Interval):
        return {_TYPE: "interval", "items": each([value.left, value.right, value.closed])}
    if pandas and isinstance(value, pandas.Period):
        return {_TYPE: "period", "items": each([str(value.start_time), value.freqstr])}
    if pandas and isinstance(value, pandas.Timestamp):
        return {_TYPE: "timestamp", "items": [str(value)]}
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.kind in RAW_DTYPE_KINDS:
            member = f"{name}.npy"
            while member in arrays:
                member = f"{member.removesuffix('.npy')}_.npy"
            arrays[member] = array
            return {_TYPE: "array", "member": member}
        if array.dtype.kind in "OTU" and array.ndim == 1:
            return {
                _TYPE: "strings" if array.dtype.kind == "U" else "objects",
                "items": each(array),
            }
    raise ValueError(
        f"Cannot save {name}: a model file holds numbers, text and arrays of them, "
        f"not a {type(value).__name__}."
    )


def decode(data: Any, read_array: Callable[[str], np.ndarray]) -> Any:
    """Undo `encode`; `read_array` fetches an array by its member's name."""
    if isinstance(data, list):
        return [decode(item, read_array) for item in data]
    if not isinstance(data, dict):
        return data
    fields = {key: decode(item, read_array) for key, item in data.items()}
    match fields.get(_TYPE):
        case "float":
            return float(fields["value"])
        case str(kind) if kind in _READERS:
            return _READERS[kind](str(fields["value"]))
        case "interval" | "period" | "timestamp" as kind:
            import pandas

            return getattr(pandas, kind.title())(*fields["items"])
        case "tuple":
            return tuple(fields["items"])
        case "dict":
            return dict(zip(fields["keys"], fields["items"], strict=True))
        case "array":
            return read_array(fields["member"])
        case "objects":
            return np.fromiter(fields["items"], dtype=object)
        case "strings":
            # NumPy pads every string to the longest, at four bytes a character.
            lengths = [len(item) + 1 for item in fields["items"]]
            check_expansion(4 * sum(lengths), 4 * len(lengths) * max(lengths, default=0))
            return np.array([str(item) for item in fields["items"]], dtype=str)
    # A plain object, or a later release's type in a field that this one does not use.
    return fields
