"""Results go to standard output, and everything else to standard error."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from typing import Any

from slda_fast._cli.terminal import as_visible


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
    header, *rows = ([_on_one_line(cell) for cell in row] for row in (header, *rows))
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in (header, *rows)
    )


def _on_one_line(cell: str) -> str:
    return as_visible(cell).replace("\n", "\\n").replace("\t", "\\t")
