"""Where each clause lies in a frame whose text is one column, or several joined."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from slda_fast._models.code_table import code_table
from slda_fast._themes.codes import Codes


class Places(NamedTuple):
    """An entry for each clause."""

    spans: np.ndarray  # its start and its end in the joined text
    column: np.ndarray  # its position among the text columns
    cell_start: np.ndarray  # in the joined text

    @classmethod
    def of(
        cls, spans: np.ndarray, n_clauses: np.ndarray, texts: list[str], columns: list[list[str]]
    ) -> "Places":
        """`columns` have the cells that were joined to make `texts`."""
        rows = np.repeat(np.arange(len(texts)), n_clauses)
        sizes = np.array([list(map(len, column)) for column in columns], np.int64).T
        # Something parts the filled cells, and nothing the empty ones.
        n_gaps = np.maximum(np.count_nonzero(sizes, axis=1) - 1, 1)
        gaps = (np.array(list(map(len, texts))) - sizes.sum(axis=1)) // n_gaps
        steps = sizes + gaps[:, None] * (sizes > 0)
        ends = np.cumsum(steps, axis=1)
        column = (ends[rows, :-1] <= spans[:, :1]).sum(axis=1).astype(np.int32)
        return cls(spans, column, (ends - steps)[rows, column])

    @classmethod
    def joined(cls, parts: Sequence["Places"]) -> "Places":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def codes_table(
    codes: Codes, places: Places, names: Sequence[str], index: pd.Index, columns: Sequence[Hashable]
) -> pd.DataFrame:
    """Return a row for each mention, whose `start` and `end` count within its cell."""
    table = code_table(codes, places.spans - places.cell_start[:, None], names, index)
    table.insert(1, "column", pd.Index(columns, tupleize_cols=False)[places.column[codes.clauses]])
    return table
