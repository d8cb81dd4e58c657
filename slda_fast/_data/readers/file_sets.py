"""Several files read as one table: those of a folder, or those that match a pattern."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

if TYPE_CHECKING:
    import pandas as pd

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class FileSet:
    """It has the first file's columns, and its rows are numbered on from file to file.

    A folder named COLUMN=VALUE, as Spark and pyarrow write them, gives its files that column.
    """

    def __init__(
        self, paths: Sequence[Path], open_file: Callable[[Path, list[str]], Any], offset: int = 0
    ) -> None:
        """`open_file` takes a path, and the columns that the file itself need not have."""
        self._paths, self._open_file, self._offset = paths, open_file, offset
        given = _folder_columns(paths[0])
        first = open_file(paths[0], list(given))
        self.columns = [*first.columns, *(name for name in given if name not in first.columns)]
        self.separator = getattr(first, "separator", ",")
        self.remarks: list[str] = []
        self._filled: dict[Path, int] = {}  # the offset of each file that had rows

    def chunks(self, n_rows: int) -> Iterator[pd.DataFrame]:
        remarks, last_row = [], self._offset
        spellings = {_folded(name): name for name in self.columns}
        for path in self._paths:
            given, offset = _folder_columns(path), last_row
            source = self._open_file(path, list(given))
            for chunk in filter(len, source.chunks(n_rows)):
                for name in given.keys() - set(chunk.columns):
                    chunk[name] = given[name]
                if list(chunk.columns) != self.columns:
                    # A column is found in any case, and one that is not found is not needed.
                    chunk = chunk.rename(columns=lambda name: spellings.get(_folded(name), name))
                    chunk = chunk.loc[:, ~chunk.columns.duplicated()]
                    chunk = chunk.reindex(columns=self.columns, fill_value="")
                chunk.index += offset
                self._filled[path], last_row = offset, chunk.index[-1]
                yield chunk.astype(object)
            remarks += source.remarks
        self.remarks = remarks

    def split(self) -> list[FileSet]:
        """After a pass: each file that has rows, as a set that another process can read."""
        parts = [copy.copy(self) for _ in self._filled]
        for part, (path, offset) in zip(parts, self._filled.items(), strict=True):
            part._paths, part._offset, part._filled = [path.absolute()], offset, {}
        return parts


def _folded(name: str) -> str:
    return name.strip().casefold()


def _folder_columns(path: Path) -> dict[str, str]:
    pairs = (unquote(folder).partition("=") for folder in path.parts[:-1] if "=" in folder)
    return {name: "" if value == _HIVE_NULL else value for name, _, value in pairs}
