"""What a column holds: numbers, classes, identifiers, groups or weights, and which task it sets."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._kernels.tokenizer import plain_numbers
from slda_fast._limits import MAX_GROUPS
from slda_fast._report.formats import NO_GROUP
from slda_fast._tables.cells import as_text, folded, without_guard
from slda_fast._tables.remarks import first_cell, quoted
from slda_fast._tables.scales import Scale, are_usual_points, kind_of_name

# Whole numbers with more distinct values than this are a quantity, unless the name says not.
MOST_NUMBERED_CLASSES = 20
_MOST_SCALE_CELLS, _MOST_OTHER_ANSWERS = 200, 3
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

# Whole numbers are categories if each value has this many rows on average. That is right for
# codes such as a store's number, and for a quantity it only frees the shape of the adjustment.
MIN_ROWS_A_VALUE = 10
_CODE_NAME = re.compile(r"(?i:(?:\b|_)(?:id|code|sku|zip)\b)|[a-z]I[dD]\b")


def _readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number."""
    text = re.sub(r"^([-+]) ", r"\1", _UNIT.sub("", folded(cell), count=1).strip())
    values = {
        mark: float(re.sub(rf"[^-+\de{mark}]", "", text).replace(mark, "."))
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(text)
    }
    return {mark: value for mark, value in values.items() if math.isfinite(value)}


def _unit(cell: str) -> str:
    return found[0] if (found := _UNIT.search(folded(cell))) else ""


def marks_no_number(cell: str) -> bool:
    return folded(cell) in _NO_NUMBER


def as_indicator(cell: str) -> float | None:
    """1 or 0, NaN if the cell marks a missing value, or None if it holds anything else."""
    if marks_no_number(cell):
        return math.nan
    values = set(_readings(cell).values())
    return values.pop() if values in ({0}, {1}) else _INDICATORS.get(folded(cell))


def _names_a_quantity(column: str) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", column)
    return any(_QUANTITY_WORD.fullmatch(word.lower()) for word in words)


def names_classes(column: str) -> bool:
    return bool(_CLASS_NAME.search(column))


def names_versions(column: str) -> bool:
    return bool(_VERSION_NAME.search(column)) and not re.search("date|time", column, re.IGNORECASE)


def _is_code(cell: str) -> bool:
    return bool(re.match(r"0\d", cell.strip()))


def are_numbers(cells: Collection[str]) -> bool:
    """Whether some cells are numbers with no leading zero, and the others mark a missing one."""
    given = (cell for cell in cells if not marks_no_number(cell))
    first = next(given, None)
    return first is not None and all(
        _readings(cell) and not _is_code(cell) for cell in chain([first], given)
    )


def are_identifiers(cells: Collection[str], column: str) -> bool:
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
    if are_identifiers(counts, column):
        return "classify"
    return "regress" if _holds_a_scale(counts, column) else _suggested_task(counts, column)


def _holds_a_scale(counts: Counter[str], column: str) -> bool:
    """Whether most cells are ratings. A few other answers, such as "Don't know", are to report."""
    given = {cell: n for cell, n in counts.items() if not marks_no_number(cell)}
    if len(given) > _MOST_SCALE_CELLS or any(map(_is_code, given)):
        return False
    scale = Scale(given)
    points = {c: min(found.values()) for c in given if (found := _readings(scale.points.get(c, c)))}
    values, n_others = set(points.values()), len(given) - len(points)
    if len(values) <= 2 or n_others > _MOST_OTHER_ANSWERS:
        return False
    if 2 * sum(given[cell] for cell in points) <= sum(given.values()):
        return False
    kind = "category" if names_classes(column) and "?" not in column else kind_of_name(column)
    if scale.is_evident or _names_a_quantity(column):
        return True
    if kind == "scale":
        return max(map(abs, values)) <= 10 or not scale.points
    return kind is None and not scale.points and are_usual_points(values)


def _suggested_task(cells: Iterable[str], column: str) -> str:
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
    codes, distinct = pd.factorize(cells.to_numpy())
    may_group = (may_use_comma or decimal == ",") and "." in "".join(distinct)
    if not may_group and (plain := plain_numbers(distinct.tolist())):
        return plain[0][codes]
    readings = {cell: _readings(cell) for cell in distinct if not marks_no_number(cell)}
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
        where = first_cell(cells, cells == cell)
        if found:
            raise ValueError(
                f"{where}, which is ambiguous. Pass --decimal point to read it as "
                f"{found['.']:g}, or --decimal comma to read it as {found[',']:g}."
            )
        raise ValueError(
            f"{where}, which is not a number. If it means no answer, name it with --missing (in "
            "Python, missing). Or correct the cell, or fit with --task classify to treat the "
            "values as classes."
            + " If the row is part of the header, pass --skip-rows 1, or however many such rows "
            "there are." * (cell == cells.iloc[0])
        )

    values = {cell: value(cell, found) for cell, found in readings.items()}
    return np.array([values.get(cell, np.nan) for cell in distinct], np.float64)[codes]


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
    text = folded(without_guard(label))
    return re.sub(r"(?<=\d)[.,]0{1,2}$|(?<=[^\W\d])\.$", "", text)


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
    given = {folded(cell) for cell in counts} - _NO_NUMBER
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


def as_cells(column: pd.Series, blank_words: bool = False) -> pd.Series:
    """Return the column as stripped text, with "" for a missing value."""
    try:
        codes, values = pd.factorize(column)
    except TypeError:
        raise ValueError(f"{column.name!r} holds lists, and must have one value a row.") from None
    cells = [as_text(value).strip() for value in values]
    if blank_words:
        cells = ["" if marks_no_number(cell) or cell.lower() == "nat" else cell for cell in cells]
    chosen = np.array([*cells, ""], dtype=object)[codes]
    return pd.Series(chosen, column.index, object, column.name)


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def read_categories(column: pd.Series, exact: bool = False) -> pd.Series:
    """Merge the spellings of one name, unless `exact`, and make blanks missing."""
    if _is_numeric(column) or column.dtype.kind == "b":
        whole = column.dtype.kind == "f" and (column.dropna() % 1 == 0).all()
        return column.astype("Int64") if whole and column.abs().max() < 2**53 else column
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column
    cells = as_cells(column)
    return cells.map(class_names(cells, exact=exact))


def read_quantity(column: pd.Series) -> np.ndarray | None:
    """Return a control's values if it is a quantity, and None if it holds categories."""
    if _CODE_NAME.search(str(column.name)) or isinstance(column.dtype, pd.CategoricalDtype):
        return None
    if column.dtype.kind in "mM":
        values = (column - column.min()).dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
    elif _is_numeric(column):
        values = column.to_numpy(np.float64, na_value=np.nan)
    elif holds_quantities(cells := as_cells(column)):
        # A few words among numbers, such as "unknown", are missing values.
        values = read_numbers(cells.where(are_number_cells(cells), ""))
    else:
        return None
    if np.isinf(values).any():
        raise ValueError(f"{first_cell(column, np.isinf(values))}, which is not a finite number.")
    known = values[~np.isnan(values)]
    is_whole = np.array_equal(known, np.round(known))
    return None if is_whole and len(known) >= MIN_ROWS_A_VALUE * len(np.unique(known)) else values


def holds_quantities(cells: pd.Series) -> bool:
    """Whether a control's cells are numbers to adjust for, and not codes or versions."""
    are_names = are_identifiers(cells.unique(), str(cells.name))
    return not are_names and _suggested_task(cells, "") == "regress"


def are_number_cells(cells: pd.Series) -> pd.Series:
    return cells.map({cell: are_numbers([cell]) for cell in cells.unique()})


def read_groups(column: pd.Series, exact: bool = False) -> pd.Categorical:
    """Return each row's group. Blanks are a group of their own, which comes last."""
    groups = pd.Categorical(read_categories(column, exact)).remove_unused_categories()
    if len(groups.categories) > MAX_GROUPS:
        raise ValueError(
            f"{column.name!r} has {len(groups.categories):,} different values, and the limit for "
            f"groups is {MAX_GROUPS}. Use a coarser column."
        )
    if groups.categories.inferred_type == "string" and column.dtype != "category":
        groups = groups.reorder_categories(_by_digits(groups.categories.tolist()))
    if groups.isna().any() and NO_GROUP not in groups.categories:
        groups = groups.rename_categories(groups.categories.astype(object)).add_categories(NO_GROUP)
    return groups.fillna(NO_GROUP) if groups.isna().any() else groups


def read_clusters(column: pd.Series) -> np.ndarray:
    """Return a code for each row's cluster. A row with a blank is a cluster of its own."""
    cells = as_cells(column)
    codes = pd.factorize(cells)[0]
    return np.where(cells == "", len(cells) + np.arange(len(cells)), codes)


def read_weights(column: pd.Series) -> np.ndarray:
    """Return the survey weights, with 0 for a blank."""
    if _is_numeric(column):
        weights = column.to_numpy(np.float64, na_value=np.nan)
    else:
        cells = as_cells(column, blank_words=True)
        if (words := ~are_number_cells(cells) & (cells != "")).any():
            raise ValueError(f"{first_cell(cells, words)}, which is not a number.")
        weights = read_numbers(cells)
    wrong = (weights < 0) | np.isinf(weights)
    if wrong.any():
        raise ValueError(f"{first_cell(column, wrong)}, and a weight must be finite and 0 or more.")
    if not (weights > 0).any():
        raise ValueError(f"No row has a weight above 0 in {column.name!r}.")
    return np.nan_to_num(weights / np.nanmax(weights))


def _by_digits(names: list[str]) -> list[str]:
    """Sort names by the numbers in them, so that 2 precedes 10, if they all start with a digit."""
    if not all(name[0].isdecimal() or name == NO_GROUP for name in names):
        return names
    return sorted(names, key=lambda name: [int(digits) for digits in re.findall(r"\d{1,18}", name)])
