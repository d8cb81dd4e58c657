"""Keeping the rows that have given values."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._tables.columns import as_cells, class_names
from slda_fast._tables.remarks import listed, quoted


class RowFilter:
    """Marks the rows, of one frame or of many in turn, that have a wanted value in each column.

    Values are spelled as loosely as labels may be, so 5 is "5.0". None and "" stand for a blank.
    """

    def __init__(self, where: Mapping[Any, Any] | None) -> None:
        if not isinstance(where, Mapping | None):
            raise ValueError('where must be a dict of columns and values, such as {"shop": "A"}.')
        self.wanted: dict[Hashable, list[str]] = {}
        for name, values in (where or {}).items():
            values = list(values) if pd.api.types.is_list_like(values) else [values]
            self.wanted[name] = as_cells(pd.Series(values, dtype=object, name=name)).tolist()
        self._met: dict[Hashable, dict[str, None]] = {name: {} for name in self.wanted}
        self._unmet = {name: set(values) for name, values in self.wanted.items()}
        self._is_any_kept = not self.wanted

    def __call__(self, frame: pd.DataFrame) -> np.ndarray:
        is_kept = np.ones(len(frame), bool)
        for name, wanted in self.wanted.items():
            cells = as_cells(frame.iloc[:, list(frame.columns).index(name)])
            distinct = cells.unique().tolist()
            names = class_names([*wanted, *distinct])
            spellings = {names[value] for value in wanted}
            is_kept &= cells.isin(
                [cell for cell in distinct if names[cell] in spellings]
            ).to_numpy()
            present = {names[cell] for cell in distinct}
            self._unmet[name] -= {value for value in wanted if names[value] in present}
            self._met[name] |= dict.fromkeys(distinct[:10])
        self._is_any_kept |= bool(is_kept.any())
        return is_kept

    def check(self) -> None:
        """Refuse a value that no row had, which is likely to be a slip."""
        for name, unmet in self._unmet.items():
            if unmet:
                raise ValueError(
                    f"No row has {quoted(min(unmet))} in {name!r}, whose values include "
                    f"{listed(list(map(quoted, self._met[name])), 8)}."
                )
        if not self._is_any_kept:
            raise ValueError(f"No row is one where {self}.")

    def __str__(self) -> str:
        return " and ".join(
            f"{name} is {' or '.join(value or 'blank' for value in values)}"
            for name, values in self.wanted.items()
        )
