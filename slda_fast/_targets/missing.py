"""Labels that mean "no answer", such as 99 or "Don't know"."""

import math
import unicodedata
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._targets.labels import Labels
from slda_fast._targets.reading import text_labels

# What surveys and statistics packages write for a refusal, a "don't know" or a skipped question.
_LONG_CODES = [
    code for nines in (99, 999, 9999, 99_999, 999_999)
    for code in (*range(nines - 4, nines + 1), *(nines // 9 * digit for digit in (5, 6, 7, 8)))
]  # fmt: skip
_CODES = [7, 8, 9, -1, -2, -3, -7, -8, -9, *_LONG_CODES, *(-code for code in _LONG_CODES)]
_SCALE_TOPS = 4, 5, 6, 7, 10, 100
# The end of a scale has at least this many rows, and this share. The tail of a quantity has fewer.
_ROWS_AT_END, _SHARE_AT_END = 5, 0.02


def as_missing(missing: Any) -> list[Any] | None:
    """The parameter as a list. An empty one says that every value is an answer."""
    if missing is None:
        return None
    values = list(missing) if isinstance(missing, list | tuple | range | np.ndarray) else [missing]
    if not all(isinstance(value, str | Real) for value in values):
        raise ValueError(f"missing must be a number, a word or a list of them, not {missing!r}.")
    return values


def _key(value: Any) -> Hashable:
    """Equal for 99, 99.0 and "99,0", and for words that differ in case, spaces or apostrophe."""
    if isinstance(value, tuple) and len(value) == 1:
        value = value[0]
    if not isinstance(value, str):
        return value
    text = " ".join(unicodedata.normalize("NFKC", value).casefold().split()).removesuffix(".")
    with suppress(ValueError):
        if math.isfinite(number := float(text.replace("−", "-").replace(",", "."))):
            return number
    return text.replace("’", "'")


def are_missing(values: NDArray[Any], missing: Any) -> NDArray[np.bool_]:
    import pandas as pd

    keys = set(map(_key, as_missing(missing) or ()))
    codes, distinct = pd.factorize(values.ravel())
    is_missing = np.array([*(_key(value) in keys for value in distinct.tolist()), False])
    return is_missing[codes].reshape(values.shape)


def without_missing(y: Any, missing: Any) -> Any:
    """y with no label where it had one of `missing`. A pandas object stays one."""
    if not as_missing(missing):
        return y
    import pandas as pd

    labels = text_labels(y)
    is_missing = are_missing(labels.values, missing)
    if not isinstance(y, pd.Series | pd.DataFrame):
        return replace(labels, known=labels.known & ~is_missing)
    if isinstance(y, pd.Series) and y.dtype.kind in "iu":
        y = y.convert_dtypes()  # so that whole numbers stay whole beside a gap
    return y.mask(is_missing.reshape(y.shape))


def check_answers(
    labels: Labels,
    missing: Any,
    are_numbers: bool,
    name: Any = None,
    rows: Any = None,
    counts: Any = None,
) -> None:
    """Refuse a word among numbers and, if the labels are quantities, a code for no answer.

    `name` and `rows` are what the user calls the labels and their rows. `counts` are a tally's.
    """
    if labels.is_sets or not len(labels):
        return
    names = labels.column_names().tolist() if labels.is_table else [name or "y"]
    values, known = (part.reshape(len(labels), -1).T for part in (labels.values, labels.known))
    rows = np.arange(len(labels)) if rows is None else np.asarray(rows)
    counts = np.ones(len(labels)) if counts is None else counts
    for column, cells, is_known in zip(names, values, known, strict=True):
        _refuse_words(cells[is_known], rows[is_known], column, are_numbers)
        if are_numbers and cells.dtype.kind in "iufOU":
            with suppress(TypeError, OverflowError):  # the Target reports what is no number
                numbers, which = np.unique(cells[is_known].astype(np.float64), return_inverse=True)
                refuse_codes(numbers, np.bincount(which, counts[is_known]), column, missing)


def _refuse_words(cells: NDArray[Any], rows: NDArray[Any], name: Any, are_numbers: bool) -> None:
    if cells.dtype.kind not in "OU":
        return
    is_odd = np.array([isinstance(cell, str) for cell in cells.tolist()], bool)
    if are_numbers:
        words = {cell for cell in set(cells[is_odd].tolist()) if not _is_number(cell)}
        is_odd[is_odd] = [cell in words for cell in cells[is_odd].tolist()]
    elif is_odd.all():
        return
    elif len(set(cells[is_odd])) > len(set(map(repr, cells[~is_odd]))):
        is_odd = ~is_odd
    if is_odd.any():
        value = cells[is_odd][:1].tolist()[0]
        shown = repr(value[:40] if isinstance(value, str) else value)
        problem = "must hold numbers" if are_numbers else "mixes text with other values"
        raise ValueError(
            f"{name} {problem}: row {rows[is_odd][0]} has {shown}. If that means no answer, pass "
            f"missing={shown}."
        )


def _is_number(text: str) -> bool:
    with suppress(ValueError):
        float(text)
        return True
    return False


def refuse_codes(values: NDArray[Any], counts: NDArray[Any], name: Any, missing: Any) -> None:
    """Refuse numbers that hold a code for no answer. `values` are distinct and sorted."""
    given = as_missing(missing)
    if given == [] or not (is_code := next(_codes(values, counts), np.zeros(0, bool))).any():
        return
    codes, others = [int(code) for code in values[is_code]], values[~is_code]
    every = [*(given or ()), *codes]
    flags = " ".join(f'--missing "{v}"' if isinstance(v, str) else f"--missing {v}" for v in every)
    raise ValueError(
        f"{name!r} runs from {others[0]:g} to {others[-1]:g}, but has "
        f"{' or '.join(map(str, codes))} in {100 * counts[is_code].sum() / counts.sum():.2g}% of "
        f"its rows, which looks like a code for no answer. Pass {flags} (in Python, "
        f"missing={every if every[1:] else every[0]!r}) to leave those labels out. If every value "
        "is real, pass --missing none (missing=[])."
    )


def _codes(values: NDArray[Any], counts: NDArray[Any]) -> Iterator[NDArray[np.bool_]]:
    """Each way to set usual codes aside from both ends that leaves them apart, the widest first."""
    is_usual = np.isin(values, _CODES)
    n_low = int(np.cumprod(is_usual & (values < 0)).sum())
    n_high = int(np.cumprod((is_usual & (values > 0))[::-1]).sum())
    for start, stop in product(range(n_low, -1, -1), range(len(values) - n_high, len(values) + 1)):
        rest, sizes = values[start:stop], counts[start:stop]
        if not 2 <= len(rest) < len(values):
            continue
        if stop < len(values) and not _is_above(values[stop], counts[stop:].sum(), rest, sizes):
            continue
        if start and not _is_below(values[:start], counts[:start].sum(), rest, sizes):
            continue
        yield ~np.isin(values, rest)


def _is_end(sizes: NDArray[Any], is_near: NDArray[np.bool_], n_times: int = 1) -> bool:
    return bool(sizes[is_near].sum() >= max(n_times * _ROWS_AT_END, _SHARE_AT_END * sizes.sum()))


def _is_above(code: float, n_rows: float, rest: NDArray[Any], sizes: NDArray[Any]) -> bool:
    """Whether the rest is a scale that stops short of the code, and no tail that reaches it."""
    top, steps = rest[-1], np.diff(rest)
    if code < 10:
        return code - top >= 2 and steps.max() <= 1 and _is_end(sizes, rest > top - 1, 2)
    if code < 4 * top or top > 100 or (np.median(steps) > 1 and top != 100):
        return False
    is_pile = top <= 10 and n_rows >= _ROWS_AT_END
    return is_pile or _is_end(sizes, rest >= top - (top - rest[0]) / 4)


def _is_below(codes: NDArray[Any], n_rows: float, rest: NDArray[Any], sizes: NDArray[Any]) -> bool:
    """Whether the codes lie apart, under numbers that are not negative or are a short scale."""
    low, top, code = rest[0], rest[-1], codes[-1]
    if code > -7 and (len(rest) < 3 or -top in codes):
        return False  # a scale from -2 to 2, or labels of -1, 0 and 1
    is_scale = top in _SCALE_TOPS and _is_end(sizes, rest >= 0.9 * top, 2)
    if low < 0:
        return low == -top and code <= 3 * low and _is_end(sizes, rest < low + 1)
    if code == -1 and low == 0 and (rest % 1 == 0).all():
        # One step below 0 may be the tail of a difference.
        return is_scale and -2 not in codes
    return is_scale or n_rows >= _ROWS_AT_END or (top <= 10 and code <= -9)
