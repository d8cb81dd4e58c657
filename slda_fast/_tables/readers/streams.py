"""Open a text file, compressed or not, with errors that name the file and the cause."""

from __future__ import annotations

import io
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path

from slda_fast._files import StrPath, naming_full_disk
from slda_fast._tables.readers.compression import unpacked

STANDARD_INPUT = "-"


class PipeCopy:
    """A temporary copy of a pipe, which can be read again. Messages show the pipe's name."""

    def __init__(self, path: StrPath) -> None:
        is_standard = str(path) == STANDARD_INPUT
        self._name = "standard input" if is_standard else str(path)
        folder = tempfile.TemporaryDirectory()
        weakref.finalize(self, folder.cleanup)
        self._copy = Path(folder.name, Path(path).name)
        with (
            nullcontext(sys.stdin.buffer) if is_standard else Path(path).open("rb") as pipe,
            naming_full_disk(tempfile.gettempdir()),
            self._copy.open("wb") as copy,
        ):
            shutil.copyfileobj(pipe, copy)

    def __fspath__(self) -> str:
        return str(self._copy)

    def __str__(self) -> str:
        return self._name


@contextmanager
def open_text(path: StrPath, encoding: str | None = None) -> Iterator[Iterator[str]]:
    """The lines of `path`, with their ends untouched, and without a byte-order mark.

    `encoding` is what the user chose with --encoding, or None for a format that has no choice.
    """
    with Path(path).open("rb") as raw:
        try:
            text = io.TextIOWrapper(unpacked(path, raw), encoding or "utf-8", newline="")
        except LookupError:
            raise ValueError(f"--encoding {encoding} is unknown. Try cp1252 or utf-16.") from None
        try:
            yield chain([text.readline().removeprefix("\ufeff")], text)
        except UnicodeError as error:
            remedy = (
                "Name its encoding with --encoding: usually cp1252 for a CSV from Excel on "
                'Windows, and utf-16 for its "Unicode text".'
                if encoding
                else "Save it as UTF-8."
            )
            cause = getattr(error, "reason", error)
            raise ValueError(
                f"{path} is not {text.encoding.upper()} text ({cause}). {remedy}"
            ) from None


def numbered_lines(path: StrPath, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers from 1."""
    with open_text(path, encoding) as lines:
        for number, line in enumerate(lines, 1):
            if stripped := line.strip():
                yield number, stripped


def quoted(text: str, width: int = 40) -> str:
    """A user's value, short enough for a message."""
    return repr(text if len(text) <= width else text[:width] + "…")
