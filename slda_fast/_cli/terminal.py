"""Standard output that shows users' text as text, and that notices a failed write."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, cast

from slda_fast._files import naming_full_disk
from slda_fast._terminal import as_visible

NAME = "standard output"


class _Output:
    """Escapes what is printed. Tables that are data go to `buffer`, unchanged."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        with naming_full_disk(NAME):
            self.stream.write(as_visible(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@contextmanager
def guarded_output() -> Iterator[None]:
    """Within it, whatever is printed is escaped, and is written whole or raises an OSError."""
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
            with naming_full_disk(NAME):
                stream.flush()
        except OSError:
            # Python flushes standard output again at exit, and would complain a second time.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            raise
