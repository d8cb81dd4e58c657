"""The apostrophe that keeps a spreadsheet from running a cell of a CSV file as a formula."""

import re
from typing import Any

# Apostrophes that are already there get one more, so that removing one always undoes it.
_FORMULA_START = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_SIGNED_NUMBER = re.compile(r"\s*[-+](?:\d[\d.,]*|\.\d+)(?:[eE][-+]?\d+)?%?\s*")


def _needs_guard(cell: str) -> bool:
    return bool(_FORMULA_START.match(cell)) and not _SIGNED_NUMBER.fullmatch(cell)


def as_inert(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _needs_guard(cell) else cell


def without_guard(cell: str) -> str:
    """The inverse of `as_inert`."""
    return cell[1:] if cell[:1] == "'" and _needs_guard(cell[1:]) else cell
