"""One way to read every kind of table: all cells as text, in chunks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from slda_fast._files import StrPath, table_files
from slda_fast._tables.readers.compression import content_suffix, is_compressed
from slda_fast._tables.readers.dialects import open_delimited
from slda_fast._tables.readers.excel import ExcelFile
from slda_fast._tables.readers.fasttext import FastTextFile, is_fasttext
from slda_fast._tables.readers.file_sets import FileSet, RowFilter
from slda_fast._tables.readers.header import find_column, n_matches, positions
from slda_fast._tables.readers.json_files import JsonFile
from slda_fast._tables.readers.labels import read_numbers
from slda_fast._tables.readers.lakes import refuse_lake_files
from slda_fast._tables.readers.options import ReadOptions
from slda_fast._tables.readers.parquet import ParquetFile
from slda_fast._tables.readers.streams import STANDARD_INPUT, PipeCopy

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

CHUNK_ROWS = 10_000

# A file with any other ending is delimited text, or in fastText's format.
FORMATS = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm"), "excel"),
}
NOT_READ = (".xls", ".xlsb", ".ods", ".numbers", ".zst", ".7z", ".rar", ".tar", ".tgz")


class _Source(Protocol):
    @property
    def columns(self) -> list[str]: ...

    @property
    def remarks(self) -> list[str]: ...

    def chunks(self, n_rows: int) -> Iterator[pd.DataFrame]: ...


@dataclass(frozen=True)
class Table:
    """A table that can be read any number of times.

    Every cell is a string, and an empty one is "". A frame's index is the row's number in the
    file, for messages. Blank rows, and rows above the header, are left out.
    """

    path: StrPath
    options: ReadOptions
    _source: _Source | FileSet

    @property
    def columns(self) -> list[str]:
        return self._source.columns

    def column(self, name: str) -> str:
        """The file's own spelling of a column's name."""
        return find_column(self.path, self.columns, name)

    def columns_named(self, names: Sequence[str]) -> list[str]:
        """The spellings of columns of text, each of which may stand for several columns."""
        found = (find_column(self.path, self.columns, name, may_repeat=True) for name in names)
        return list(dict.fromkeys(found))

    @property
    def has_header(self) -> bool:
        return self.columns != positions(len(self.columns))

    @property
    def remarks(self) -> list[str]:
        """What the last pass over the rows found doubtful."""
        return self._source.remarks

    def describe_columns(self, text_columns: Sequence[str]) -> list[str]:
        """Remarks on how the columns were found, where a user might not expect it."""
        remarks = [
            f"Joined the {self.columns.count(name)} columns called {name!r}."
            for name in text_columns
            if self.columns.count(name) > 1
        ]
        if not self.has_header and self.options.header and not self.options.skip_rows:
            remarks.append(
                "The columns are given by number, so the first row is read as data. If it is a "
                "header, give their names, or pass --skip-rows 1."
            )
        return remarks

    def chunks(
        self, n_rows: int = CHUNK_ROWS, *, keep: RowFilter = lambda _, chunks: chunks
    ) -> Iterator[pd.DataFrame]:
        """Frames of at most `n_rows` rows, and at least one. `keep` sees each file on its own."""
        if isinstance(self._source, FileSet):
            chunks = self._source.chunks(n_rows, keep)
        else:
            chunks = keep(self.columns, filter(len, self._source.chunks(n_rows)))
        has_rows = False
        for chunk in chunks:
            has_rows = True
            yield chunk
        if not has_rows:
            raise ValueError(f"{self.path} has a header but no rows.")

    def by_file(self) -> list[Table]:
        """After a pass over the rows: a table for each file, which another process can read."""
        if isinstance(self.path, PipeCopy):
            raise ValueError(f"Other processes cannot read {self.path}. Give a file or a folder.")
        if isinstance(self._source, FileSet):
            return [replace(self, _source=source) for source in self._source.split()]
        return [_open_file(Path(self.path).absolute(), self.columns, self.options)]

    def read(self) -> pd.DataFrame:
        import pandas as pd

        return pd.concat(self.chunks())

    def numbers(self, cells: pd.Series) -> np.ndarray:
        """The values of some of its cells, with NaN for a missing one."""
        # Where the comma is the decimal mark, spreadsheets separate with semicolons. Tabs are used
        # everywhere, so there 4.321 is in doubt only beside whole numbers.
        separator = getattr(self._source, "separator", ",")
        may_use_comma = separator == ";" or (
            separator != "," and any(cell.strip(" +-").isdecimal() for cell in cells.unique())
        )
        return read_numbers(cells, self.options.decimal_mark, may_use_comma)


def open_table(path: StrPath, columns: Sequence[str], **read_options: Any) -> Table:
    """Open a table that must have `columns`. Its name gives its format; "-" is standard input.

    The files of a folder, or those that match a pattern, are read as one table.
    """
    options = ReadOptions(**read_options)
    files = table_files(path)
    if files is None:
        return _open_file(path, columns, options)
    if not files and Path(path).is_dir():
        raise ValueError(f"{path} is a folder with no CSV, JSON, Parquet or Excel file in it.")
    if not files:
        raise ValueError(f"No file matches {path}.")
    refuse_lake_files(path, files)
    if len(kinds := set(map(content_suffix, files))) > 1 and Path(path).is_dir():
        raise ValueError(
            f"{path} is a folder with files of several kinds ({', '.join(sorted(kinds))}). Give a "
            f'pattern, such as "{Path(path, "*" + files[0].suffix)}".'
        )
    # Spark leaves an empty file for a partition that has no rows.
    files = [file for file in files if file.stat().st_size] or files
    return Table(path, options, FileSet(files, partial(_open_member, columns, options)))


def _open_member(columns: Sequence[str], options: ReadOptions, path: Path, given: list[str]) -> Any:
    own = [name for name in columns if not n_matches(given, [name])]
    return _open_file(path, own, options)._source


def _open_file(path: StrPath, columns: Sequence[str], options: ReadOptions) -> Table:
    if str(path) == STANDARD_INPUT or not Path(path).is_file():
        path = PipeCopy(path)  # an absent file gets the system's own error

    source: _Source
    form = options.format or _format_of(path, options.encoding)
    if form in ("parquet", "excel") and is_compressed(path):
        raise ValueError(f"{path} holds a file that is already compressed. Unzip it first.")
    if form == "json":
        source = JsonFile(path, columns, options.encoding)
    elif form == "parquet":
        source = ParquetFile(path)
    elif form == "excel":
        source = ExcelFile(path, columns, options)
    elif form == "fasttext":
        source = FastTextFile(path, columns, options.encoding)
    else:
        source = open_delimited(path, columns, options)

    table = Table(path, options, source)
    try:
        table.columns_named(columns)
    except ValueError as error:
        if form == "csv" and table.columns[0].startswith(("{", "[")):
            raise ValueError(f"{error} If it is JSON, pass --format json.") from None
        raise
    return table


def _format_of(path: StrPath, encoding: str) -> str:
    suffix = content_suffix(path)
    if suffix in NOT_READ:
        raise ValueError(f"{path}: {suffix} files are not read. Save the table as .xlsx or .csv.")
    return FORMATS.get(suffix) or ("fasttext" if is_fasttext(path, encoding) else "csv")
