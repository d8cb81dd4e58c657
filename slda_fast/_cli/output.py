"""Results go to standard output, and everything else to standard error. Users' text stays text."""

from __future__ import annotations

import io
import json
import os
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any, cast

from slda_fast._files import writing_standard_output
from slda_fast._terminal import as_visible, on_one_line

if TYPE_CHECKING:
    import pandas as pd


def note(*messages: str) -> None:
    for message in messages:
        print(as_visible(message), file=sys.stderr)


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2, allow_nan=False, default=lambda value: value.tolist()))


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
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


class _Output:
    """Escapes what is printed. Tables that are data go to `buffer`, unchanged."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        with writing_standard_output():
            self.stream.write(as_visible(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def _prepare_windows_streams() -> None:
    # A console takes any character, but a pipe or a file would get the region's code page.
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper) and "PYTHONIOENCODING" not in os.environ:
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # At exit its colorama writes an escape to the stream that it found, which must not be ours.
    import tqdm  # noqa: F401


@contextmanager
def guarded_output() -> Iterator[None]:
    """Within it, whatever is printed is escaped, and is written whole or raises an OSError."""
    if sys.platform == "win32":
        _prepare_windows_streams()
    stream = sys.stdout
    if isinstance(getattr(stream, "buffer", None), io.RawIOBase):
        # With PYTHONUNBUFFERED, nothing would look at how much of a write succeeded.
        stream = open(stream.fileno(), "w", encoding=stream.encoding, closefd=False)  # noqa: SIM115
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    try:
        with redirect_stdout(cast(Any, _Output(stream))):
            yield
    finally:
        try:
            with writing_standard_output():
                stream.flush()
        except OSError:
            # Python flushes standard output again at exit, and would complain a second time.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            raise
