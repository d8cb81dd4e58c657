"""Errors from the libraries that read Parquet and Excel, as messages that name the file."""

from collections.abc import Iterator
from contextlib import contextmanager

from slda_fast._files import StrPath


@contextmanager
def reading(path: StrPath, form: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, PermissionError):
        raise
    # Neither library documents what it raises on a damaged file, and it is nearly anything.
    except Exception as error:
        raise ValueError(f"Cannot read {path} as {form}: {str(error).rstrip('.')}.") from error
