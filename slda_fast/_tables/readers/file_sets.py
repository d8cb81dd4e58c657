"""Several files read as one table: those of a folder, or those that match a pattern."""

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from slda_fast._files import StrPath
from slda_fast._tables.readers.header import name_key
from slda_fast._tables.readers.source import Source
from slda_fast._tables.text_files import content_suffix

# Takes one file's columns and chunks, and gives the rows to keep.
RowFilter = Callable[[list[str], Iterator[pd.DataFrame]], Iterator[pd.DataFrame]]

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"

# These formats keep the files of every past version. For each: what marks a table's top folder,
# and a call that reads its current rows.
_LAKES = {
    "Delta Lake": ("_delta_log", "deltalake.DeltaTable(folder).to_pandas()"),
    "Iceberg": ("metadata/*.metadata.json*", "PyIceberg's table.scan().to_pandas()"),
    "Hudi": (".hoodie", 'spark.read.format("hudi").load(folder)'),
}


class FileSet:
    """It has the columns of all its files, and its rows are numbered on from file to file.

    A folder named COLUMN=VALUE, as Spark and pyarrow write them, gives its files that column.
    """

    def __init__(
        self, paths: Sequence[Path], open_file: Callable[[Path, list[str]], Source]
    ) -> None:
        """`open_file` takes a path, and the columns that the file itself need not have."""
        self._open_file, self._offset = open_file, 0
        self._files: dict[Path, dict[str, str]] = {}  # the cells that each one's folders give it
        self._offsets: dict[Path, int] = {}  # of the files that had rows
        self._names: dict[tuple[str, int], str] = {}
        self.separator = ","
        keys = {}
        for path in paths:
            given = _folder_columns(path)
            source = open_file(path, list(given))
            keys[path] = set(map(name_key, source.columns))
            self._files[path] = {k: v for k, v in given.items() if name_key(k) not in keys[path]}
            keys[path].update(map(name_key, given))
            columns = [*source.columns, *self._files[path]]
            for identity, name in zip(_identities(columns), columns, strict=True):
                self._names.setdefault(identity, name)
            if self.separator == ",":
                self.separator = source.separator
        self.columns = list(self._names.values())
        gaps = (
            f"{path} has no column {name!r}, so its rows are empty there."
            for (key, _), name in self._names.items()
            for path in paths
            if key and key not in keys[path]
        )
        self._gap_remarks = list(islice(gaps, 1))
        self.remarks: list[str] = []

    def chunks(self, n_rows: int, keep: RowFilter) -> Iterator[pd.DataFrame]:
        remarks, last_row = list(self._gap_remarks), self._offset

        def numbered_on(source: Source, offset: int) -> Iterator[pd.DataFrame]:
            nonlocal last_row
            for chunk in source.frames(n_rows):
                chunk.index += offset
                last_row = chunk.index[-1]
                yield chunk

        for path, given in self._files.items():
            source, offset = self._open_file(path, list(given)), last_row
            for chunk in keep(source.columns, numbered_on(source, offset)):
                self._offsets[path] = offset
                yield self._with_all_columns(chunk.assign(**given)).astype(object)
            remarks += source.remarks
        self.remarks = remarks

    def _with_all_columns(self, chunk: pd.DataFrame) -> pd.DataFrame:
        places = {identity: place for place, identity in enumerate(self._names)}
        chunk = chunk.set_axis([places[found] for found in _identities(chunk.columns)], axis=1)
        return chunk.reindex(columns=range(len(places)), fill_value="").set_axis(
            self.columns, axis=1
        )

    def split(self) -> list["FileSet"]:
        """After a pass: each file that has rows, as a set that another process can read."""
        parts = [copy.copy(self) for _ in self._offsets]
        for part, (path, offset) in zip(parts, self._offsets.items(), strict=True):
            part._files = {path.absolute(): self._files[path]}
            part._offset, part._offsets = offset, {}
        return parts


def _identities(columns: Iterable[str]) -> Iterator[tuple[str, int]]:
    """Identify each column by its name in any spelling, and its rank among those of that name."""
    seen: Counter[str] = Counter()
    for key in map(name_key, columns):
        seen[key] += 1
        yield key, seen[key]


def _folder_columns(path: Path) -> dict[str, str]:
    pairs = (unquote(folder).partition("=") for folder in path.parts[:-1] if "=" in folder)
    return {name: "" if value == _HIVE_NULL else value for name, _, value in pairs}


def refuse_lake_files(path: StrPath, files: Sequence[Path]) -> None:
    """Only such a table's log says which rows are current, so its files cannot be joined."""
    own = (file for file in files if content_suffix(file) in (".parquet", ".json"))
    holders = {file.parent for file in own}
    folders = {folder for holder in holders for folder in (holder.resolve() / "_").parents}
    for folder in sorted(folders):
        for name, (marker, call) in _LAKES.items():
            if any(folder.glob(marker)):
                raise ValueError(
                    f"{path} has files of the {name} table {folder}, which may hold rows that "
                    f"were deleted or replaced. Read the table with its own library, as in {call}, "
                    "and pass that frame, or save it as Parquet in another folder."
                )
