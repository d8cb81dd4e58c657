"""Results go to standard output, and everything else to standard error."""

from __future__ import annotations

import json
import sys
import unicodedata
from collections.abc import Sequence
from typing import Any

from slda_fast._terminal import as_visible, on_one_line


def note(*messages: str) -> None:
    for message in messages:
        print(as_visible(message), file=sys.stderr)


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2, allow_nan=False, default=lambda value: value.tolist()))


def records(table: Any) -> list[dict[str, Any]]:
    """A DataFrame's rows as JSON's values, with null for NaN."""
    return json.loads(table.to_json(orient="records", double_precision=15))


def format_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Columns of text: the first to the left, and the others, numbers, to the right."""
    header, *rows = ([on_one_line(cell) for cell in row] for row in (header, *rows))
    widths = [max(map(_width, column)) for column in zip(header, *rows, strict=True)]
    lines = []
    for row in header, *rows:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join([row[0] + gaps[0], *map(str.__add__, gaps[1:], row[1:])]).rstrip())
    return "\n".join(lines)


def _width(text: str) -> int:
    """The columns of a terminal that the text takes. A Chinese character takes two."""
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)
