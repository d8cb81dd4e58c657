"""What a user can say about how to read a table."""

from __future__ import annotations

from dataclasses import dataclass

_DECIMAL_MARKS = {"point": ".", "comma": ",", None: None}


@dataclass(frozen=True)
class ReadOptions:
    """Each field is a keyword of `read_table`, which documents it, and an option of the shell."""

    encoding: str = "utf-8"
    sheet: str | None = None
    decimal: str | None = None
    exact_labels: bool = False

    def __post_init__(self) -> None:
        if self.decimal not in _DECIMAL_MARKS:
            raise ValueError(f"decimal must be 'point' or 'comma', not {self.decimal!r}.")

    @property
    def decimal_mark(self) -> str | None:
        return _DECIMAL_MARKS[self.decimal]
