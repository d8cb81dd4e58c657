"""What a user can say about how to read a table."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import Any

_DECIMAL_MARKS = {"point": ".", "comma": ",", None: None}
_CHOICES = {
    "decimal": ("point", "comma"),
    "quoting": ("standard", "none"),
    "format": ("csv", "json", "parquet", "excel", "fasttext"),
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

    @property
    def decimal_mark(self) -> str | None:
        return _DECIMAL_MARKS[self.decimal]
