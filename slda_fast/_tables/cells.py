"""How values are written in a cell: typed values, lists, and text that looks like a formula."""

import ast
import json
import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np

# Apostrophes that are already there get one more, so that removing one always undoes it.
_FORMULA_START = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_SIGNED_NUMBER = re.compile(r"\s*[-+](?:\d[\d.,]*|\.\d+)(?:[eE][-+]?\d+)?%?\s*")

# A list as pandas writes it to a CSV file, with single quotes.
_QUOTED = r"""(?:'[^'\\\n]*'|"[^"\\\n]*")"""
_PYTHON_LIST = re.compile(rf"\[{_QUOTED}(?:, ?{_QUOTED})*\]")

_MAY_HOLD_COMMENTS = re.compile(r"""\[\s*(?:\{\s*["']|\]$)|\{\s*["']""")
# Where helpdesks and chat logs keep a comment's text, the plainest form first.
_TEXT_KEYS = (
    "plainbody", "bodytext", "body", "text", "content", "comment", "commentbody", "message",
    "htmlbody",
)  # fmt: skip
_DEEPEST_COMMENT = 24


def as_text(cell: Any) -> str:
    """A typed value as the text that a CSV file would hold."""
    if isinstance(cell, str):
        # JSON can hold half of an emoji, which no encoding can write.
        return cell if cell.isascii() else cell.encode(errors="replace").decode()
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, bytes):
        return cell.decode("utf-8", "backslashreplace")
    if isinstance(cell, list | dict | np.ndarray):
        return as_text(json.dumps(cell, ensure_ascii=False, default=_plain))
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)


def as_texts(values: list[Any]) -> list[str]:
    """`as_text` of a column's values."""
    kinds = set(map(type, values))
    if kinds <= {int, bool} or (kinds == {float} and not any(map(math.isnan, values))):
        return list(map(str, values))
    if kinds == {bytes}:
        return [value.decode("utf-8", "backslashreplace") for value in values]
    return [v if type(v) is str and v.isascii() else as_text(v) for v in values]


def are_blank(cells: np.ndarray) -> np.ndarray:
    """Which rows of a table of strings have nothing but spaces."""
    is_blank = np.ones(len(cells), bool)
    for column in cells.T:
        is_blank[is_blank] = [not cell.strip() for cell in column[is_blank].tolist()]
    return is_blank


def folded(cell: str) -> str:
    """Equal for cells that differ only in case, spacing or the width of their characters."""
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().replace("−", "-").split())


def unaccented(cell: str) -> str:
    """`folded`, and with no accents or curly apostrophes."""
    bare = re.sub("[\u0300-\u036f\ufe0f]", "", unicodedata.normalize("NFD", folded(cell)))
    return unicodedata.normalize("NFC", bare).replace("’", "'")


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _needs_guard(cell: str) -> bool:
    return bool(_FORMULA_START.match(cell)) and not _SIGNED_NUMBER.fullmatch(cell)


def as_inert(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _needs_guard(cell) else cell


def without_guard(cell: str) -> str:
    """The inverse of `as_inert`."""
    return cell[1:] if cell[:1] == "'" and _needs_guard(cell[1:]) else cell


def comments_text(value: Any) -> str | None:
    """The texts of a list of comments such as {"id": 7, "body": "Late"}, or None for all else."""
    if isinstance(value, str):
        if not _MAY_HOLD_COMMENTS.match(value):
            return None
        try:
            value = ast.literal_eval(value) if "'" in value[:4] else json.loads(value, strict=False)
        except (ValueError, TypeError, SyntaxError, RecursionError):
            return None
    texts = _comments(value)
    return None if texts is None else as_text("\n".join(filter(None, texts)))


def _comments(value: Any, is_listed: bool = False, depth: int = 0) -> list[str] | None:
    """A comment is an object in a list. Its text may be a list again, as it is in Jira."""
    if depth > _DEEPEST_COMMENT:
        return None
    if isinstance(value, dict):
        fields = {str(key).lower().replace("_", ""): field for key, field in value.items()}
        own = [fields[key] for key in _TEXT_KEYS if key in fields] if is_listed else []
        if texts := [field for field in own if isinstance(field, str)]:
            return texts[:1]
        parts = [_comments(part, bool(own), depth + 1) for part in own or value.values()]
        parts += [[]] * bool(own)
    elif isinstance(value, list | tuple | np.ndarray):
        parts = [_comments(part, True, depth + 1) for part in value] or [[]] * (depth == 0)
    else:
        return None
    found = [part for part in parts if part is not None]
    return [text for part in found for text in part] if found else None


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


def likely_separator(cells: Iterable[str]) -> str | None:
    """What seems to separate the choices of a question that allows several, as in "Price;Speed;".

    Unlike a level of "Billing;Refund", a choice is first in some cells and later in others.
    """
    given = {cell.strip() for cell in cells} - {""}
    for mark in ";|,":
        parts = [[part.strip() for part in cell.rstrip(mark).split(mark)] for cell in given]
        firsts = {first for first, *_ in parts if mark != "," or not first[-1:].isdecimal()}
        recur = [not firsts.isdisjoint(later) for _, *later in parts if later]
        is_ended = mark == ";" and all(cell.endswith(mark) for cell in given)
        if recur and (is_ended or 2 * sum(recur) > len(recur)):
            return mark
    return None


def split_labels(cell: str, separator: str | None) -> list[str]:
    """A cell's labels. One that is no list, and has no separator, is a label by itself."""
    if (listed := as_list(cell)) is not None:
        return listed
    return without_guard(cell).split(separator) if separator else [cell]
