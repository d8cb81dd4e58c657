"""Two guards that every reader and writer shares: atomic writes, and a limit on decompression."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

StrPath = str | os.PathLike[str]

# Prose compresses about 4-fold and repetitive exports 30-fold; deflate's own ceiling is 1,032.
MAX_EXPANSION = 250
HARMLESS_BYTES = 10_000_000


def check_expansion(packed_bytes: int, unpacked_bytes: int) -> None:
    """Refuse compressed data that would fill memory out of all proportion to its size."""
    if unpacked_bytes > max(HARMLESS_BYTES, MAX_EXPANSION * packed_bytes):
        raise ValueError(
            f"{packed_bytes:,} compressed bytes expand to {unpacked_bytes:,}, "
            f"past the limit of {MAX_EXPANSION} times their size"
        )


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is written whole."""
    if Path(path).exists() and not Path(path).is_file():
        # A device or a pipe, such as /dev/stdout, must be written to and never replaced.
        with Path(path).open("wb") as stream:
            yield stream
        return

    target = Path(path).resolve()
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    except OSError as error:
        if error.filename == str(partial):
            error.filename = os.fspath(path)
        raise
    finally:
        partial.unlink(missing_ok=True)
