"""The columns beside the text and the label: controls, groups, clusters and weights."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from slda_fast._analysis.rows import indicators
from slda_fast._data.groups import by_digits
from slda_fast._data.readers.cells import as_text
from slda_fast._data.readers.labels import (
    are_identifiers,
    are_numbers,
    class_names,
    marks_no_number,
    read_numbers,
    suggested_task,
)
from slda_fast._data.readers.streams import quoted
from slda_fast._interpret.drivers import NO_GROUP
from slda_fast._limits import MAX_GROUPS, MAX_OTHER_LEVELS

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


def _categories(column: pd.Series) -> pd.Series:
    """Merge the spellings of one name, and make blanks missing."""
    if _is_numeric(column) or column.dtype.kind == "b":
        whole = column.dtype.kind == "f" and (column.dropna() % 1 == 0).all()
        return column.astype("Int64") if whole and column.abs().max() < 2**53 else column
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column
    cells = as_cells(column)
    return cells.map(class_names(cells))


def _quantity(column: pd.Series) -> np.ndarray | None:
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


def encode_controls(
    columns: Sequence[pd.Series], n_rows: int
) -> tuple[np.ndarray, sparse.csr_matrix, list[str]]:
    """Return the `levels` and `controls` of `StudyRows`, and how each column was read.

    A missing category is a level of its own. A missing number is the mean, with an indicator.
    """
    factors, blocks, described = [], [sparse.csr_matrix((n_rows, 0))], []
    for column in columns:
        values = _quantity(column)
        if values is None:
            codes = pd.factorize(_categories(column), use_na_sentinel=False)[0]
            n_levels = codes.max() + 1
            if n_levels > 0.9 * n_rows:
                raise ValueError(
                    f"The control {column.name!r} has {n_levels:,} different values in {n_rows:,} "
                    "rows, which leaves no rows to compare. Use a coarser column."
                )
            factors.append(codes)
            described.append(
                f"{column.name} ({n_levels:,} categor{'ies' if n_levels > 1 else 'y'})"
            )
            continue
        missing = np.isnan(values)
        values = values / (np.nanmax(np.abs(values)) or 1)  # so that no square overflows
        centred = np.where(missing, 0, values - np.nanmean(values))
        blocks.append(sparse.csr_matrix(np.c_[centred / (centred.std() or 1), missing]))
        gaps = f", with {missing.sum():,} blank or not a number" if missing.any() else ""
        described.append(f"{column.name} (a number{gaps})")

    factors.sort(key=np.max)
    levels = factors.pop() if factors else np.zeros(n_rows, dtype=np.intp)
    n_others = sum(codes.max() + 1 for codes in factors)
    if n_others > MAX_OTHER_LEVELS:
        raise ValueError(
            f"Besides the one with the most, the controls have {n_others:,} categories, and the "
            f"limit is {MAX_OTHER_LEVELS:,}. Leave one out, or make it coarser."
        )
    for codes in factors:
        # The commonest level is the reference.
        others = np.arange(codes.max() + 1) != np.bincount(codes).argmax()
        blocks.append(indicators(codes)[:, others])
    return levels, sparse.hstack(blocks, "csr"), described


def read_groups(column: pd.Series) -> pd.Categorical:
    """Return each row's group. Blanks are a group of their own, which comes last."""
    groups = pd.Categorical(_categories(column)).remove_unused_categories()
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
