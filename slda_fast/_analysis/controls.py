"""Controls, as the levels and columns of a regression."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from slda_fast._limits import MAX_OTHER_LEVELS
from slda_fast._statistics.rows import indicators
from slda_fast._tables.columns import read_categories, read_quantity


def encode_controls(
    columns: Sequence[pd.Series], n_rows: int
) -> tuple[np.ndarray, sparse.csr_matrix, list[str]]:
    """Return the `levels` and `controls` of `StudyRows`, and how each column was read.

    A missing category is a level of its own. A missing number is the mean, with an indicator.
    """
    factors, blocks, described = [], [sparse.csr_matrix((n_rows, 0))], []
    for column in columns:
        values = read_quantity(column)
        if values is None:
            codes = pd.factorize(read_categories(column), use_na_sentinel=False)[0]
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
