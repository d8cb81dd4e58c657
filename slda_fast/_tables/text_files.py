"""Open a text file, compressed or not, with errors that name the file and the cause."""

import bz2
import gzip
import io
import lzma
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path, PurePath
from typing import Any

from slda_fast._files import StrPath, naming_full_disk
from slda_fast._limits import check_expansion

STANDARD_INPUT = "-"

_PROBE_BYTES = 2**18  # more than any of the libraries reads ahead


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
            text = io.TextIOWrapper(_unpacked(path, raw), encoding or "utf-8", newline="")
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


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [
        member
        for member in archive.infolist()
        # macOS adds hidden files of its own to an archive.
        if not member.is_dir() and not PurePath(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        raise ValueError(f"it holds {len(members)} files, and only a single one can be read")
    # zipfile would unpack the other methods with no bound on the size of one piece.
    if members[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is packed by a method other than the usual deflate")
    return members[0]


def _open_zip(packed: Any) -> Any:
    archive = zipfile.ZipFile(packed)
    return archive.open(_only_member(archive))


# Each ending's method, as messages name it, and the function that opens it.
_METHODS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    ".gz": ("gzip", gzip.open),
    ".bz2": ("bzip2", bz2.open),
    ".xz": ("xz", lzma.open),
    ".zip": ("zip", _open_zip),
}


def is_compressed(path: StrPath) -> bool:
    return Path(path).suffix.lower() in _METHODS


def format_suffix(path: StrPath) -> str:
    """The ending that names a table's format: ".csv" for Reviews.CSV.gz."""
    return PurePath(Path(path).stem if is_compressed(path) else path).suffix.lower()


def content_suffix(path: StrPath) -> str:
    """Like `format_suffix`, for a file that exists. A zip file knows its member's name."""
    if Path(path).suffix.lower() != ".zip":
        return format_suffix(path)
    with _naming_faults(path, "zip"), zipfile.ZipFile(path) as archive:
        return PurePath(_only_member(archive).filename).suffix.lower()


def _unpacked(path: StrPath, file: io.BufferedReader) -> io.BufferedReader:
    """The bytes of an open file, decompressed if its name says so."""
    return io.BufferedReader(_Limited(path, file)) if is_compressed(path) else file


@contextmanager
def _naming_faults(path: StrPath, method: str) -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise ValueError(f"{path} is truncated: its {method} data stops early.") from None
    except (OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        if isinstance(error, PermissionError):
            raise
        raise ValueError(f"{path} is not valid {method}: {error}.") from None
    except RuntimeError:
        raise ValueError(f"{path} needs a password or a newer unzip. Unzip it first.") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}. If you trust it, unzip it first.") from None


class _Limited(io.RawIOBase):
    """Decompresses, and stops as soon as the output outgrows the input by too much."""

    def __init__(self, path: StrPath, packed: io.BufferedReader) -> None:
        self._path, self._packed = path, packed
        self._method, open_packed = _METHODS[Path(path).suffix.lower()]
        with _naming_faults(path, self._method):
            self._unpacked = open_packed(packed)
        # Parsing is far slower than unpacking, so try the start before any of it is parsed.
        while packed.tell() < _PROBE_BYTES and self.read(_PROBE_BYTES):
            pass
        self._unpacked.seek(0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _naming_faults(self._path, self._method):
            n_bytes = self._unpacked.readinto(buffer)
            check_expansion(self._packed.tell(), self._unpacked.tell())
        return n_bytes
