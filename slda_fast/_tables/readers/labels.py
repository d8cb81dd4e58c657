"""A column of text cells as classes or as numbers."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from slda_fast._tables.readers.formulas import without_guard
from slda_fast._tables.readers.streams import quoted

if TYPE_CHECKING:
    import pandas as pd

# Whole numbers with more distinct values than this are a quantity, unless the name says not.
MOST_NUMBERED_CLASSES = 20
# A word of the column's name: "stars" and "userrating", but not "start" or "operating".
_QUANTITY_WORD = re.compile(
    r"(?!(?:ope|gene|mode|mig|integ|vib|deco)rating|underscore)[a-z]*(?:rating|score)s?|(?:n|num)?stars?"
)
_CLASS_NAME = re.compile(r"class|categor|label|code|(\b|_)id\b", re.IGNORECASE)
_VERSION_NAME = re.compile(r"version|release|build|firmware|(\b|_)ver\b", re.IGNORECASE)
_AMOUNT_NAME = re.compile(r"price|cost|amount|spen[dt]|total|weight|duration", re.IGNORECASE)
# A float holds 15 digits exactly. A longer run of digits is an identifier.
_TOO_MANY_DIGITS = re.compile(r"[-+]?\d{16,}")
_VERSION = re.compile(r"\d+(\.(0|[1-9]\d*))?")

# How programs write a missing number. Among classes, these are ordinary names.
_NO_NUMBER = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_NO_NUMBER |= {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
_TRUTH_VALUES = {"true", "false"}
_INDICATORS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
# A currency's sign, perhaps with its country as in US$, or a per cent sign.
_UNIT = re.compile(r"(?:\b[a-z]{1,2})?[$¢-¥\u20a0-\u20c0]|%$")

_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{groups} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:e[-+]?\d+)?"
    )
    for mark, groups in ((".", ","), (",", "."))
}


def _fold(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().replace("−", "-").split())


def _readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number."""
    folded = re.sub(r"^([-+]) ", r"\1", _UNIT.sub("", _fold(cell), count=1).strip())
    values = {
        mark: float(re.sub(rf"[^-+\de{mark}]", "", folded).replace(mark, "."))
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(folded)
    }
    return {mark: value for mark, value in values.items() if math.isfinite(value)}


def _unit(cell: str) -> str:
    return found[0] if (found := _UNIT.search(_fold(cell))) else ""


def marks_no_number(cell: str) -> bool:
    return _fold(cell) in _NO_NUMBER


def as_indicator(cell: str) -> float | None:
    """1 or 0, NaN if the cell marks a missing value, or None if it holds anything else."""
    if marks_no_number(cell):
        return math.nan
    values = set(_readings(cell).values())
    return values.pop() if values in ({0}, {1}) else _INDICATORS.get(_fold(cell))


def _names_a_quantity(column: str) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", column)
    return any(_QUANTITY_WORD.fullmatch(word.lower()) for word in words)


def names_classes(column: str) -> bool:
    return bool(_CLASS_NAME.search(column))


def _is_code(cell: str) -> bool:
    return bool(re.match(r"0\d", cell.strip()))


def are_numbers(cells: Iterable[str]) -> bool:
    """Whether some cells are numbers with no leading zero, and the others mark a missing one."""
    given = (cell for cell in cells if not marks_no_number(cell))
    first = next(given, None)
    return first is not None and all(
        _readings(cell) and not _is_code(cell) for cell in chain([first], given)
    )


def are_identifiers(cells: Iterable[str], column: str) -> bool:
    """Whether these distinct cells look like numbers, but are names that a float would confuse."""
    given = {cell.strip().replace(",", ".") for cell in cells if any(map(str.isdecimal, cell))}
    if any(map(_TOO_MANY_DIGITS.fullmatch, given)):
        return True
    if _names_a_quantity(column) or _AMOUNT_NAME.search(column):
        return False
    # No program writes both 1e5 and 100000 in a column of numbers.
    powers = (cell for cell in given if re.fullmatch(r"\d+[eE]\d+", cell))
    if any(f"{float(cell):.0f}" in given for cell in powers):
        return True
    padded = [cell for cell in given if re.fullmatch(r"\d+\.\d*[1-9]0+", cell)]
    if _VERSION_NAME.search(column):
        return bool(padded)
    # 8.10 is a version beside 8.1 or 8.9. But 4.50 beside 4.5 is a half, typed in two ways.
    return all(map(_VERSION.fullmatch, given)) and any(
        (cell.rstrip("0") in given and not cell.endswith(".50"))
        or (cell.endswith(".10") and f"{cell[:-2]}9" in given)
        for cell in padded
    )


def infer_task(cells: Iterable[str], column: str) -> str:
    """Return "regress" for a column of quantities and "classify" for any other."""
    counts = Counter(cells)
    return "classify" if are_identifiers(counts, column) else suggested_task(counts, column)


def suggested_task(cells: Iterable[str], column: str) -> str:
    """The same, for cells that are known to be no identifiers."""
    given = {cell: n for cell, n in Counter(cells).items() if not marks_no_number(cell)}
    numbers = {cell: next(iter(found.values())) for cell in given if (found := _readings(cell))}
    # A few stray cells among numbers are mistakes to report, and not a reason to classify.
    mostly_numbers = sum(given[cell] for cell in numbers) >= 0.9 * sum(given.values())
    values = set(numbers.values())
    are_codes = any(map(_is_code, numbers))
    if not mostly_numbers or len(values) <= 2 or are_codes:
        return "classify"
    has_fractions = any(not value.is_integer() for value in values)
    has_thousands = any(re.search(r",\d{3}", cell) for cell in numbers)
    if has_fractions or has_thousands or _names_a_quantity(column):
        return "regress"
    many = len(values) > MOST_NUMBERED_CLASSES and not names_classes(column)
    return "regress" if many else "classify"


def read_numbers(
    cells: pd.Series, decimal: str | None = None, may_use_comma: bool = False
) -> np.ndarray:
    """The cells' values, with NaN for a missing one.

    1,000 and 1.000 can each be read two ways. `decimal` settles it, or else the way that the
    other cells use the same sign. With no comma in sight, a point is a decimal point.
    """
    readings = {cell: _readings(cell) for cell in cells.unique() if not marks_no_number(cell)}
    _check_units(cells, readings)
    marks_shown = {
        sign: {
            mark
            for cell, found in readings.items()
            for mark in found
            if sign in cell and len(found) == 1
        }
        for sign in ".,"
    }
    if not (may_use_comma or any("," in cell for cell in readings)):
        marks_shown["."] = {"."}

    def value(cell: str, found: dict[str, float]) -> float:
        if len(set(found.values())) == 1:
            return next(iter(found.values()))
        marks = {decimal} if decimal else marks_shown["," if "," in cell else "."]
        if found and len(marks) == 1:
            return found[next(iter(marks))]
        where = f"Row {cells.index[cells == cell][0]} has {quoted(cell)} in {cells.name!r}"
        if found:
            raise ValueError(
                f"{where}, which is ambiguous. Pass --decimal point to read it as "
                f"{found['.']:g}, or --decimal comma to read it as {found[',']:g}."
            )
        raise ValueError(
            f"{where}, which is not a number. If it means no answer, name it with --missing (in "
            "Python, missing). Or correct the cell, or fit with --task classify to treat the "
            "values as classes."
            + " If the row is part of the header, pass --skip-rows 1."
            * (cell == cells.iloc[0])
        )

    values = {cell: value(cell, found) for cell, found in readings.items()}
    return np.array([values.get(cell, np.nan) for cell in cells], dtype=np.float64)


def _check_units(cells: pd.Series, readings: dict[str, dict[str, float]]) -> None:
    """Refuse two currencies, and 35% beside 0.35. A price may well lack its sign."""
    by_unit = {_unit(cell): cell for cell, found in readings.items() if found}
    if "%" not in by_unit:
        by_unit.pop("", None)
    if len(by_unit) > 1:
        first, second, *_ = map(quoted, by_unit.values())
        raise ValueError(f"{cells.name!r} mixes units, as in {first} and {second}. Use one.")


def _class_key(label: str) -> str:
    """Equal for "Good", " good" and "good.", and for "1" and "1.0", but not for "7" and "007"."""
    folded = _fold(without_guard(label))
    return re.sub(r"(?<=\d)[.,]0{1,2}$|(?<=[^\W\d])\.$", "", folded)


def class_names(
    cells: Iterable[str], known: Sequence[Any] = (), exact: bool = False
) -> dict[str, Any]:
    """Map each distinct cell to its class, or to None if it is blank.

    Unless `exact`, spellings of one label are one class: the one in `known`, or the commonest.
    And among numbers, or true and false, a cell such as NA or nan is blank.
    """
    key = str.strip if exact else _class_key
    as_known = {str(label): label for label in known}
    by_key = {key(text): label for text, label in as_known.items()}
    names: dict[str, Any] = {}
    counts = Counter(cells)
    given = {_fold(cell) for cell in counts} - _NO_NUMBER
    has_markers = not exact and bool(given) and (given <= _TRUTH_VALUES or are_numbers(given))
    for cell, _ in counts.most_common():
        text = cell.strip()
        if text in as_known:
            names[cell] = as_known[text]
        elif not text or (has_markers and marks_no_number(text)):
            names[cell] = None
        else:
            names[cell] = by_key.setdefault(key(text), text)
    return names
