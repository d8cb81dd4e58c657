"""Compressed text files, known by their names' endings."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

from slda_fast._files import StrPath
from slda_fast._limits import check_expansion

_PROBE_BYTES = 2**18  # more than any of the libraries reads ahead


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


def unpacked(path: StrPath, file: io.BufferedReader) -> io.BufferedReader:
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
