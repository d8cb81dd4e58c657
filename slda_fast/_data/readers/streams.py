"""Open a text file, gzipped or not, with errors that name the file and the cause."""

from __future__ import annotations

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from slda_fast._files import StrPath
from slda_fast._limits import check_expansion

_PROBE_BYTES = 2**18  # more than gzip reads ahead


class _LimitedGzip(io.RawIOBase):
    """Decompresses, and stops as soon as the output outgrows the input by too much."""

    def __init__(self, path: Path, packed: io.BufferedReader) -> None:
        self._path = path
        self._packed = packed
        self._unpacked = gzip.GzipFile(fileobj=packed)
        # Parsing is far slower than unpacking, so try the start before any of it is parsed.
        while packed.tell() < _PROBE_BYTES and self.read(_PROBE_BYTES):
            pass
        self._unpacked.rewind()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with self._naming_faults():
            n_bytes = self._unpacked.readinto(buffer)
            check_expansion(self._packed.tell(), self._unpacked.tell())
        return n_bytes

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except EOFError:
            raise ValueError(f"{self._path} is truncated: its gzip data stops early.") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"{self._path} is not valid gzip: {error}.") from None
        except ValueError as error:
            raise ValueError(f"{self._path}: {error}. If you trust it, unzip it first.") from None


@contextmanager
def open_text(path: StrPath, encoding: str | None = None) -> Iterator[TextIO]:
    """Open `path` with its line ends untouched; a name that ends in .gz means gzip.

    `encoding` is what the user chose with --encoding, or None for a format that has no choice.
    """
    path = Path(path)
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise ValueError(f"--encoding {encoding} is unknown. Try cp1252 or utf-16.") from None
    codec = codecs.lookup(encoding or "utf-8").name
    with path.open("rb") as raw:
        data = io.BufferedReader(_LimitedGzip(path, raw)) if path.suffix.lower() == ".gz" else raw
        try:
            yield io.TextIOWrapper(data, "utf-8-sig" if codec == "utf-8" else codec, newline="")
        except UnicodeError as error:
            remedy = (
                "Name its encoding with --encoding: usually cp1252 for a CSV from Excel on "
                'Windows, and utf-16 for its "Unicode text".'
                if encoding
                else "Save it as UTF-8."
            )
            cause = getattr(error, "reason", error)
            raise ValueError(f"{path} is not {codec.upper()} text ({cause}). {remedy}") from None


def numbered_lines(path: StrPath, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers from 1."""
    with open_text(path, encoding) as stream:
        for number, line in enumerate(stream, 1):
            if stripped := line.strip():
                yield number, stripped


def quoted(text: str, width: int = 40) -> str:
    """A user's value, short enough for a message."""
    return repr(text if len(text) <= width else text[:width] + "…")
