"""The columns beside the text and the label: controls, groups, clusters and weights."""

import re

import numpy as np
import pandas as pd

from slda_fast._interpret.drivers import NO_GROUP
from slda_fast._limits import MAX_GROUPS
from slda_fast._tables.readers.cells import as_text
from slda_fast._tables.readers.labels import (
    are_identifiers,
    are_numbers,
    class_names,
    marks_no_number,
    read_numbers,
    suggested_task,
)
from slda_fast._tables.readers.streams import quoted

# Whole numbers are categories if each value has this many rows on average. That is right for
# codes such as a store's number, and for a quantity it only frees the shape of the adjustment.
MIN_ROWS_A_VALUE = 10
_CODE_NAME = re.compile(r"(?i:(?:\b|_)(?:id|code|sku|zip)\b)|[a-z]I[dD]\b")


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


def place(cells: pd.Series, among: pd.Series | np.ndarray) -> str:
    """Name the first marked cell, for a message."""
    first = int(np.argmax(among))
    return f"Row {cells.index[first]} has {quoted(str(cells.iloc[first]))} in {cells.name!r}"


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def read_categories(column: pd.Series) -> pd.Series:
    """Merge the spellings of one name, and make blanks missing."""
    if _is_numeric(column) or column.dtype.kind == "b":
        whole = column.dtype.kind == "f" and (column.dropna() % 1 == 0).all()
        return column.astype("Int64") if whole and column.abs().max() < 2**53 else column
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column
    cells = as_cells(column)
    return cells.map(class_names(cells))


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
        raise ValueError(f"{place(column, np.isinf(values))}, which is not a finite number.")
    known = values[~np.isnan(values)]
    is_whole = np.array_equal(known, np.round(known))
    return None if is_whole and len(known) >= MIN_ROWS_A_VALUE * len(np.unique(known)) else values


def holds_quantities(cells: pd.Series) -> bool:
    """Whether a control's cells are numbers to adjust for, and not codes or versions."""
    are_names = are_identifiers(cells.unique(), str(cells.name))
    return not are_names and suggested_task(cells, "") == "regress"


def are_number_cells(cells: pd.Series) -> pd.Series:
    return cells.map({cell: are_numbers([cell]) for cell in cells.unique()})


def read_groups(column: pd.Series) -> pd.Categorical:
    """Return each row's group. Blanks are a group of their own, which comes last."""
    groups = pd.Categorical(read_categories(column)).remove_unused_categories()
    if len(groups.categories) > MAX_GROUPS:
        raise ValueError(
            f"{column.name!r} has {len(groups.categories):,} different values, and the limit for "
            f"groups is {MAX_GROUPS}. Use a coarser column."
        )
    if groups.categories.inferred_type == "string" and column.dtype != "category":
        groups = groups.reorder_categories(by_digits(groups.categories.tolist()))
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
            raise ValueError(f"{place(cells, words)}, which is not a number.")
        weights = read_numbers(cells)
    wrong = (weights < 0) | np.isinf(weights)
    if wrong.any():
        raise ValueError(f"{place(column, wrong)}, and a weight must be finite and 0 or more.")
    if not (weights > 0).any():
        raise ValueError(f"No row has a weight above 0 in {column.name!r}.")
    return np.nan_to_num(weights / np.nanmax(weights))


def by_digits(names: list[str]) -> list[str]:
    """Sort names by the numbers in them, so that 2 precedes 10, if they all start with a digit."""
    if not all(name[0].isdecimal() or name == NO_GROUP for name in names):
        return names
    return sorted(names, key=lambda name: [int(digits) for digits in re.findall(r"\d{1,18}", name)])
