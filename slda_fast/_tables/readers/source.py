"""What the readers of all formats share: the user's options, and their base class."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._files import StrPath

CHUNK_ROWS = 10_000

_CHOICES = {
    "decimal": ("point", "comma"),
    "quoting": ("standard", "none"),
    "format": ("csv", "json", "parquet", "excel", "spss", "stata", "fasttext"),
}


@dataclass(frozen=True)
class ReadOptions:
    """Each field is a keyword of `read_table`, which documents it, and an option of the shell."""

    encoding: str = "utf-8"
    sheet: str | None = None
    decimal: str | None = None
    exact_labels: bool = False
    label_separator: str | None = None
    missing: Any = None
    header: bool = True
    skip_rows: int = 0
    quoting: str | None = None
    format: str | None = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (*choices, None):
                raise ValueError(f"{name} must be one of {choices} or None, not {value!r}.")
        if self.label_separator == "" or not isinstance(self.label_separator, str | None):
            raise ValueError(f'label_separator must be such as "|", not {self.label_separator!r}.')
        if not isinstance(self.skip_rows, Integral) or self.skip_rows < 0:
            raise ValueError(f"skip_rows must be a whole number from 0, not {self.skip_rows!r}.")


class Source:
    """A file of one format. A subclass finds its `columns`, and gives its `frames`."""

    columns: list[str]
    remarks: Sequence[str] = ()  # what the last pass over the rows found doubtful
    separator = ","  # it hints at the decimal mark

    def frames(self, n_rows: int) -> Iterator[pd.DataFrame]:
        """The rows that are not blank, 1 to `n_rows` at a time. The index holds their numbers."""
        raise NotImplementedError

    def _frame(self, columns: Sequence[Any], numbers: Any) -> pd.DataFrame:
        cells = np.empty((len(columns), len(numbers)), object)
        for position, column in enumerate(columns):
            cells[position] = column
        return pd.DataFrame(cells.T, numbers, self.columns, object, False)


class HeldTable(Source):
    """A file that can only be read whole, and so is held in memory."""

    _cells: np.ndarray  # strings, as rows × columns
    _numbers: np.ndarray  # of the rows

    def frames(self, n_rows: int) -> Iterator[pd.DataFrame]:
        for start in range(0, len(self._cells), n_rows):
            rows = slice(start, start + n_rows)
            yield self._frame(list(self._cells[rows].T), self._numbers[rows])


@contextmanager
def reading(path: StrPath, form: str) -> Iterator[None]:
    """Turn a library's errors into a message that names the file."""
    try:
        yield
    except (MemoryError, PermissionError):
        raise
    # No library documents what it raises on a damaged file, and it is nearly anything.
    except Exception as error:
        raise ValueError(f"Cannot read {path} as {form}: {str(error).rstrip('.')}.") from error
