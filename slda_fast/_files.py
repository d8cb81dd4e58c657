"""Writing a file so that it appears whole or not at all, and replaces nothing by mistake."""

from __future__ import annotations

import errno
import glob
import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

StrPath = str | os.PathLike[str]

_NUMBER = re.compile(r"\d+")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_OPEN_ELSEWHERE = "Another program has the file open. Close it there, or choose another name"
# What a file holds, by its name's ending.
_CONTENTS = {
    suffix: holds
    for holds, suffixes in {
        "model": ".slda",
        "report": ".html .htm",
        "table": ".csv .tsv .txt .json .jsonl .ndjson .parquet .pq .xlsx .xlsm .xlsb .xls .ods "
        ".sav .zsav .dta",
    }.items()
    for suffix in suffixes.split()
}


@contextmanager
def naming_full_disk(name: StrPath) -> Iterator[None]:
    """The system's error for a full disk names no file, so give it `name`."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM and error.filename is None:
            error.filename = os.fspath(name)
        raise


@contextmanager
def writing_standard_output() -> Iterator[None]:
    try:
        with naming_full_disk("standard output"):
            yield
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None:
            raise BrokenPipeError from error  # which Windows reports as an invalid argument
        raise


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is written whole."""
    if Path(path).exists() and not Path(path).is_file():
        # A device or a pipe, such as /dev/stdout, must be written to and never replaced.
        with naming_full_disk(path), Path(path).open("wb") as stream:
            yield stream
        return

    _check_not_protected(Path(path))
    target = Path(path).resolve()
    partial = _partial_beside(target)
    try:
        with naming_full_disk(path), partial.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        move_over(partial, target)
    except OSError as error:
        if error.filename == str(partial):
            error.filename = os.fspath(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def _partial_beside(target: Path) -> Path:
    return target.with_name(f".{secrets.token_hex(8)}.partial")


def move_over(source: Path, target: Path) -> None:
    """Rename. Windows refuses while either file is open, as a virus scanner keeps a new one."""
    for _ in range(20 if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.1)
    _check_not_protected(target)
    source.replace(target)


@contextmanager
def backed_up(path: Path) -> Iterator[Path | None]:
    """Copy a file that is about to be replaced to NAME.backup-N.SUFFIX, with a new and highest N.

    The copy is beside the file itself, if `path` is a link. It goes again if the block fails and
    the file is still the same.
    """
    if not path.is_file() or not path.stat().st_size:
        yield None
        return
    file = path.resolve() if path.is_symlink() else path
    pattern = re.compile(rf"{re.escape(file.stem)}\.backup-(\d+){re.escape(file.suffix)}")
    taken = filter(None, (pattern.fullmatch(other.name) for other in file.parent.iterdir()))
    number = max((int(match[1]) for match in taken), default=0) + 1
    backup, before = file.with_name(f"{file.stem}.backup-{number}{file.suffix}"), file.stat()
    # This fails if another process has just taken the name.
    backup.touch(0o600, exist_ok=False)
    try:
        with replacing(backup) as stream, file.open("rb") as source:
            shutil.copyfileobj(source, stream)
        shutil.copystat(file, backup)
        yield backup
    except BaseException:
        if os.path.samestat(before, file.stat()):
            backup.unlink()
        raise


def table_files(path: StrPath) -> list[Path] | None:
    """The tables in a folder and its subfolders, or the files that match a pattern, in order.

    It is None for any other path. Hidden files, and markers such as _SUCCESS, are left out.
    """
    path = Path(path)
    if path.is_dir():
        found = [
            file
            for file in path.rglob("*")
            if _named_contents(file) == "table"
            and not any(part.startswith((".", "_", "~$")) for part in file.relative_to(path).parts)
        ]
    elif not path.exists() and set("*?[") & set(str(path)):
        found = list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    else:
        return None
    # By their numbers, so that part 10 follows part 9.
    files = filter(Path.is_file, found)
    return sorted(files, key=lambda file: _NUMBER.sub(_padded, file.as_posix()))


def _padded(number: re.Match[str]) -> str:
    return number[0].zfill(20)


def check_output(path: Path, *others: Path | None, holds: str | None = None) -> None:
    """Refuse, before any slow work, an output that cannot be written or would replace `others`.

    `holds` is "model", "report" or "table". Then a file of another of these kinds is kept too.
    """
    target = path.resolve()
    in_use = (file for other in filter(None, others) for file in table_files(other) or [other])
    if any(target == file.resolve() for file in in_use):
        raise ValueError(f"Writing {path} would replace a file in use. Choose another name.")
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Give a file name.")
    if path.exists() and not path.is_file():
        return
    if not target.parent.is_dir():
        raise ValueError(f"Cannot write {path}: there is no folder {path.parent}.")
    try:
        with suppress(FileNotFoundError):
            path.stat()  # Windows allows no ? or " in a name
        # Only a trial shows whether a folder on Windows may be written to.
        (trial := _partial_beside(target)).touch(exist_ok=False)
        trial.unlink()
    except OSError as error:
        error.filename = str(path)
        raise
    _check_not_protected(path)
    if holds and path.exists() and (found := _contents(path)) not in (holds, None):
        raise ValueError(
            f"Writing {path} would replace a {found} with a {holds}. "
            "Choose another name, or delete that file first."
        )


def _check_not_protected(path: Path) -> None:
    """Renaming over a file ignores its permissions, which are the user's way to protect it."""
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise PermissionError(errno.EACCES, "The file is write-protected", str(path))
    if sys.platform == "win32" and path.exists():
        try:
            path.open("r+b").close()
        except PermissionError:  # Excel locks the file that it shows
            raise PermissionError(errno.EACCES, _OPEN_ELSEWHERE, str(path)) from None


def _contents(path: Path) -> str | None:
    with path.open("rb") as stream:
        start = stream.read(64)
    if not start:
        return None
    # The name of a model file's first member shows what it is, whatever the file is called.
    if start.startswith(b"PK") and b"slda-fast.json" in start:
        return "model"
    if start.lower().startswith(b"<!doctype html"):
        return "report"
    return _named_contents(path)


def _named_contents(path: Path) -> str | None:
    known = [_CONTENTS[suffix] for suffix in map(str.lower, path.suffixes) if suffix in _CONTENTS]
    return known[-1] if known else None
