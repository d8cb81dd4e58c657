"""Cells that hold several labels."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress

from slda_fast._tables.readers.formulas import without_guard

# A list as pandas writes it to a CSV file, with single quotes.
_QUOTED = r"""(?:'[^'\\\n]*'|"[^"\\\n]*")"""
_PYTHON_LIST = re.compile(rf"\[{_QUOTED}(?:, ?{_QUOTED})*\]")


def as_list(cell: str) -> list[str] | None:
    """The labels in a JSON or Python list of names or numbers, or None if the cell is not one."""
    cell = cell.strip()
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    with suppress(ValueError, SyntaxError, RecursionError):
        items = ast.literal_eval(cell) if _PYTHON_LIST.fullmatch(cell) else json.loads(cell)
        if not any(isinstance(item, list | dict) for item in items):
            return [str(item) for item in items if item is not None]
    return None


def hold_lists(cells: Iterable[str]) -> bool:
    """Whether some cells are lists. Intervals, such as [0, 5] beside (5, 10], are not."""
    bracketed = [cell for cell in cells if cell.lstrip().startswith(("[", "("))]
    return bool(bracketed) and all(as_list(cell) is not None for cell in bracketed)


def split_labels(cell: str, separator: str | None) -> list[str]:
    """A cell's labels. One that is no list, and has no separator, is a label by itself."""
    if (listed := as_list(cell)) is not None:
        return listed
    return without_guard(cell).split(separator) if separator else [cell]
