"""Results go to standard output, and everything else to standard error."""

from __future__ import annotations

import argparse
import errno
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def note(message: str) -> None:
    print(message, file=sys.stderr)


def counted(n: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{n:,} {noun}{'' if n == 1 else plural}"


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2, allow_nan=False, default=lambda value: value.tolist()))


def format_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Columns of text: the first to the left, and the others, numbers, to the right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in (header, *rows)
    )


def check_output(path: Path, *others: Path | None) -> None:
    """Refuse, before any slow work, an output that cannot be written or would replace `others`."""
    target = path.resolve()
    if any(other is not None and target == other.resolve() for other in others):
        raise ValueError(f"Writing {path} would replace a file in use. Choose another name.")
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Give a file name.")
    if path.exists() and not path.is_file():
        return
    if not target.parent.is_dir():
        raise ValueError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
