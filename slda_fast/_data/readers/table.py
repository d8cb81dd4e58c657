"""One way to read every kind of table: all cells as text, in chunks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from slda_fast._data.readers.delimited import DelimitedFile, open_delimited
from slda_fast._data.readers.excel import ExcelFile
from slda_fast._data.readers.header import find_column
from slda_fast._data.readers.json_lines import JsonFile
from slda_fast._data.readers.options import ReadOptions
from slda_fast._data.readers.parquet import ParquetFile
from slda_fast._files import StrPath

if TYPE_CHECKING:
    import pandas as pd

CHUNK_ROWS = 10_000


class _Source(Protocol):
    @property
    def columns(self) -> list[str]: ...

    def chunks(self, n_rows: int) -> Iterator[pd.DataFrame]: ...


@dataclass(frozen=True)
class Table:
    """A table that can be read any number of times.

    Every cell is a string, and an empty one is "". A frame's index is the row's number in the
    file, for messages. Blank rows, and rows above the header, are left out.
    """

    path: Path
    options: ReadOptions
    _source: _Source

    @property
    def columns(self) -> list[str]:
        return self._source.columns

    def column(self, name: str) -> str:
        """The file's own spelling of a column's name."""
        return find_column(self.path, self.columns, name)

    def columns_named(self, names: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(map(self.column, names)))

    def chunks(self, n_rows: int = CHUNK_ROWS) -> Iterator[pd.DataFrame]:
        """Frames of at most `n_rows` rows, and at least one."""
        has_rows = False
        for chunk in self._source.chunks(n_rows):
            if len(chunk):
                has_rows = True
                yield chunk
        if not has_rows:
            raise ValueError(f"{self.path} has a header but no rows.")

    def read(self) -> pd.DataFrame:
        import pandas as pd

        return pd.concat(self.chunks())

    @property
    def may_use_decimal_comma(self) -> bool:
        """Spreadsheets separate with semicolons where the comma is the decimal mark."""
        return isinstance(self._source, DelimitedFile) and self._source.separator == ";"


def format_suffix(path: Path) -> str:
    """The ending that names a table's format: ".csv" for Reviews.CSV.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_table(path: StrPath, columns: Sequence[str], **read_options: Any) -> Table:
    """Open a table that must have `columns`. Its name gives its format."""
    path, options = Path(path), ReadOptions(**read_options)
    path.stat()  # an absent file gets the system's own error
    if not path.is_file():
        raise ValueError(f"{path} is a folder or a pipe. Give a file.")
    suffix = format_suffix(path)

    source: _Source
    if suffix in (".jsonl", ".ndjson", ".json"):
        source = JsonFile(path, options.encoding)
    elif suffix in (".parquet", ".pq"):
        source = ParquetFile(path)
    elif suffix in (".xlsx", ".xlsm"):
        source = ExcelFile(path, columns, options.sheet)
    elif suffix in (".xls", ".xlsb", ".ods", ".numbers", ".zip", ".bz2", ".xz", ".zst"):
        raise ValueError(f"{path}: {suffix} files are not read. Save the table as .xlsx or .csv.")
    else:
        source = open_delimited(path, columns, options.encoding)

    for name in columns:
        find_column(path, source.columns, name)
    return Table(path, options, source)
