"""Read and write the archive that holds a model or a checkpoint."""

from __future__ import annotations

import json
import math
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from slda_fast._files import StrPath, replacing
from slda_fast._limits import check_expansion
from slda_fast._model_file.values import RAW_DTYPE_KINDS, decode, encode
from slda_fast._version import __version__

FORMAT_VERSION = 3
HEADER = "slda-fast.json"

_ZIP_MAGIC = b"PK\x03\x04"
_ZIP_END_MAGIC = b"PK\x05\x06"
_ZIP_END_BYTES = 22
_FIRST_NAME_OFFSET = 30

# What zipfile, json and NumPy raise on damaged bytes. RuntimeError covers a flipped
# "encrypted" bit and runaway nesting; OSError, a seek to a negative offset.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    tokenize.TokenError,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


class ModelFileError(ValueError):
    """A file is truncated, corrupt, foreign, too large or from a newer release."""


class ForeignFileError(ModelFileError):
    """A file is not one of our archives at all."""


def write_archive(
    path: StrPath,
    content: Mapping[str, Any],
    holds: str = "model",
    more_arrays: Iterable[tuple[str, np.ndarray]] = (),
) -> None:
    """Atomically write `content`: nested dicts and lists of scalars and arrays.

    `holds` says what the file is for, so that a checkpoint is not taken for a model.
    `more_arrays` need not fit in memory together; `read_array` returns each by its name.
    Equal content gives equal bytes.
    """
    arrays: dict[str, np.ndarray] = {}
    header = {
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "holds": holds,
        "content": encode(content, holds, arrays),
    }
    with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo(HEADER), json.dumps(header, allow_nan=False))
        for name, array in chain(arrays.items(), more_arrays):
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)


def read_archive(path: StrPath, holds: str = "model") -> dict[str, Any]:
    """Return what `write_archive` was given, or raise a `ModelFileError` that says why not."""
    return read_with_format(path, holds)[0]


def read_with_format(path: StrPath, holds: str = "model") -> tuple[dict[str, Any], int]:
    """Like `read_archive`, with the version of the format that the file is in."""
    with _open(Path(path), holds) as archive:
        _check_sizes(path, archive)
        with blaming_damage(path):
            header = _read_header(archive)
            if header["format_version"] > FORMAT_VERSION:
                raise ModelFileError(
                    f"{path} is from a newer slda-fast ({header.get('written_by')}): it has format "
                    f"{header['format_version']} and this release reads up to {FORMAT_VERSION}. "
                    "Upgrade slda-fast."
                )
            if header["holds"] != holds:
                raise ModelFileError(f"{path} holds a {header['holds']}, not a {holds}.")
            # Each member is read once, so that a header cannot multiply the memory needed.
            unread = {member.filename: member for member in archive.infolist()}
            content = decode(header["content"], lambda name: _read_array(archive, unread.pop(name)))
            return dict(content), header["format_version"]


def read_array(path: StrPath, name: str, holds: str) -> np.ndarray:
    """One of the `more_arrays` of an archive that `read_archive` has accepted."""
    with _open(Path(path), holds) as archive, blaming_damage(path):
        return _read_array(archive, archive.getinfo(name))


@contextmanager
def blaming_damage(path: StrPath) -> Iterator[None]:
    """Turns any error that the file's content causes into a `ModelFileError`."""
    try:
        yield
    except ModelFileError:
        raise
    except _DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ModelFileError(f"{path} is corrupt: {cause}.") from error


def _open(path: Path, holds: str) -> zipfile.ZipFile:
    with path.open("rb") as stream:
        start = stream.read(_FIRST_NAME_OFFSET + len(HEADER))
        stream.seek(max(0, path.stat().st_size - _ZIP_END_BYTES))
        has_end = stream.read(len(_ZIP_END_MAGIC)) == _ZIP_END_MAGIC
    # The header is the first member, so its name marks even a file that has lost its end.
    name = start[_FIRST_NAME_OFFSET:]
    starts_as_ours = _ZIP_MAGIC.startswith(start[:4]) and HEADER.encode().startswith(name)
    foreign = ForeignFileError(f"{path} is not a slda-fast {holds} file.")

    try:
        archive = zipfile.ZipFile(path)
    except _DAMAGE as error:
        if not starts_as_ours:
            raise foreign from None
        if has_end:
            raise ModelFileError(f"{path} is corrupt: {error}.") from error
        raise ModelFileError(
            f"{path} is truncated: it stops after {path.stat().st_size:,} bytes. Copy it again."
        ) from None
    if not starts_as_ours and HEADER not in archive.namelist():
        archive.close()
        raise foreign
    return archive


def _check_sizes(path: StrPath, archive: zipfile.ZipFile) -> None:
    members = archive.infolist()
    # zipfile unpacks the other methods without regard to a member's declared size.
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise ModelFileError(f"{path} is corrupt: a member is neither stored nor deflated.")
    try:
        check_expansion(Path(path).stat().st_size, sum(member.file_size for member in members))
    except ValueError as error:
        raise ModelFileError(f"{path} is corrupt or too large: {error}.") from None


def _read_header(archive: zipfile.ZipFile) -> Any:
    with archive.open(HEADER) as stream:
        # An unbounded read would unpack everything before it noticed a false size.
        return json.loads(stream.read(archive.getinfo(HEADER).file_size))


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    with archive.open(member) as stream:
        # NumPy allocates the declared shape before it reads, so check that first.
        if npy.read_magic(stream) != (1, 0):
            raise ValueError(f"{member.filename} is not a version 1.0 .npy file")
        shape, _, dtype = npy.read_array_header_1_0(stream)
        if dtype.kind not in RAW_DTYPE_KINDS or dtype.itemsize == 0:
            raise ValueError(f"{member.filename} has the unsupported type {dtype}")
        n_bytes = member.file_size - stream.tell()
        if math.prod(shape) * dtype.itemsize != n_bytes:
            raise ValueError(
                f"{member.filename} declares the shape {shape}, and its limit is "
                f"the {n_bytes:,} bytes that it holds"
            )
        stream.seek(0)
        array = npy.read_array(stream, allow_pickle=False)
    return array.astype(dtype.newbyteorder("="), copy=False)
