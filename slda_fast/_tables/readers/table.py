"""One way to read every kind of table: all cells as text, in chunks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._files import StrPath, table_files
from slda_fast._tables.cells import as_texts
from slda_fast._tables.columns import read_numbers
from slda_fast._tables.readers.delimited import open_delimited
from slda_fast._tables.readers.fasttext import FastTextFile, is_fasttext
from slda_fast._tables.readers.file_sets import FileSet, RowFilter, refuse_lake_files
from slda_fast._tables.readers.header import find_column, n_further_rows, n_matches, positions
from slda_fast._tables.readers.json_files import JsonFile
from slda_fast._tables.readers.parquet import ParquetFile
from slda_fast._tables.readers.source import CHUNK_ROWS, ReadOptions, Source
from slda_fast._tables.readers.spreadsheets import Workbook
from slda_fast._tables.readers.statistics_files import StatisticsFile
from slda_fast._tables.remarks import RowList
from slda_fast._tables.text_files import STANDARD_INPUT, PipeCopy, content_suffix, is_compressed

_DECIMAL_MARKS = {"point": ".", "comma": ",", None: None}

# A file with any other ending is delimited text, or in fastText's format.
FORMATS = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "excel"),
    **dict.fromkeys((".sav", ".zsav"), "spss"),
    ".dta": "stata",
}
NOT_READ = (
    *(".numbers", ".por", ".sas7bdat", ".xpt", ".rds", ".rdata", ".rda", ".feather", ".pkl"),
    *(".zst", ".7z", ".rar", ".tar", ".tgz"),
)

_TOTALS = ("total", "totals", "grand total")

Row = tuple[str, ...]


@dataclass(frozen=True)
class Table:
    """A table that can be read any number of times.

    Every cell is a string, and an empty one is "". A frame's index is the row's number in the
    file, for messages. Blank rows, and rows above the header, are left out.
    """

    path: StrPath
    options: ReadOptions
    _source: Source | FileSet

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
    def remarks(self) -> Sequence[str]:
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
            chunks = keep(self.columns, self._source.frames(n_rows))
        has_rows = False
        for chunk in chunks:
            has_rows = True
            yield chunk
        if not has_rows:
            raise ValueError(f"{self.path} has a header but no rows.")

    def by_file(self) -> list["Table"]:
        """After a pass over the rows: a table for each file, which another process can read."""
        if isinstance(self.path, PipeCopy):
            raise ValueError(f"Other processes cannot read {self.path}. Give a file or a folder.")
        if isinstance(self._source, FileSet):
            return [replace(self, _source=source) for source in self._source.split()]
        path = Path(self.path).absolute()
        return [Table(path, self.options, _open_source(path, self.columns, self.options))]

    @property
    def may_use_comma(self) -> bool:
        """Whether 1.000 can be a thousand, in a column with no comma."""
        return self._source.separator != "," or self.options.decimal == "comma"

    def numbers(self, cells: pd.Series) -> np.ndarray:
        """The values of some of its cells, with NaN for a missing one."""
        # Where the comma is the decimal mark, spreadsheets separate with semicolons. Tabs are used
        # everywhere, so there 4.321 is in doubt only beside whole numbers.
        separator = self._source.separator
        may_use_comma = separator == ";" or (
            separator != "," and any(cell.strip(" +-").isdecimal() for cell in cells.unique())
        )
        return read_numbers(cells, _DECIMAL_MARKS[self.options.decimal], may_use_comma)


def open_table(
    path: StrPath,
    columns: Sequence[str],
    whole: bool = False,
    typed: bool = False,
    **read_options: Any,
) -> Table:
    """Open a table that must have `columns`. Its name gives its format; "-" is standard input.

    The files of a folder, or those that match a pattern, are read as one table. `whole` says
    that all the rows will be held in memory, so a reader may as well keep what it has parsed.
    With `typed`, chunks may be longer, and hold numbers in place of text that is read as them.
    """
    options = ReadOptions(**read_options)
    files = table_files(path)
    if files is None:
        if str(path) == STANDARD_INPUT or not Path(path).is_file():
            path = PipeCopy(path)  # an absent file gets the system's own error
        return Table(path, options, _open_source(path, columns, options, whole, typed))
    if not files and Path(path).is_dir():
        raise ValueError(
            f"{path} is a folder with no CSV, JSON, Parquet, Excel or other table in it."
        )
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


def _open_member(
    columns: Sequence[str], options: ReadOptions, path: Path, given: list[str]
) -> Source:
    own = [name for name in columns if not n_matches(given, [name])]
    return _open_source(path, own, options)


def _open_source(
    path: StrPath,
    columns: Sequence[str],
    options: ReadOptions,
    whole: bool = False,
    typed: bool = False,
) -> Source:
    source: Source
    form = options.format or _format_of(path, options.encoding)
    if form in ("parquet", "excel", "spss", "stata") and is_compressed(path):
        raise ValueError(f"{path} holds a file that is not text. Unzip it first.")
    if form == "json":
        source = JsonFile(path, columns, options.encoding, whole)
    elif form == "parquet":
        source = ParquetFile(path, typed and options.decimal != "comma")
    elif form == "excel":
        source = Workbook(path, columns, options)
    elif form in ("spss", "stata"):
        source = StatisticsFile(path, form, options.encoding)
    elif form == "fasttext":
        source = FastTextFile(path, columns, options.encoding)
    else:
        source = open_delimited(path, columns, options)

    try:
        Table(path, options, source).columns_named(columns)
    except ValueError as error:
        if form == "csv" and source.columns[0].startswith(("{", "[")):
            raise ValueError(f"{error} If it is JSON, pass --format json.") from None
        raise
    return source


def _format_of(path: StrPath, encoding: str) -> str:
    suffix = content_suffix(path)
    if suffix in NOT_READ:
        raise ValueError(f"{path}: {suffix} files are not read. Save the table as .xlsx or .csv.")
    return FORMATS.get(suffix) or ("fasttext" if is_fasttext(path, encoding) else "csv")


class DataRows:
    """One pass over a table, in chunks, without further rows of its header or a row of totals.

    Afterwards, `remarks` says what was left out.
    """

    def __init__(self, table: Table, keep_totals: bool = False) -> None:
        self._table, self._keep_totals = table, keep_totals
        self.n_read = 0
        self.remarks: list[str] = []
        self._headers, self._totals = RowList(), RowList()

    def __iter__(self) -> Iterator[pd.DataFrame]:
        yield from self._table.chunks(keep=self._of_file)
        self.remarks += self._table.remarks
        if self._headers.count:
            self.remarks.append(
                f"Skipped {self._headers} as part of the header, or a repeat of it."
            )
        if self._totals.count == 1:
            self.remarks.append(f"Skipped row {self._totals.first[0]}, which holds totals.")
        elif self._totals.count:
            self.remarks.append(f"Skipped {self._totals}, which hold totals.")

    def _of_file(
        self, columns: list[str], chunks: Iterator[pd.DataFrame]
    ) -> Iterator[pd.DataFrame]:
        header = {_tidied(columns)} if self._table.has_header else set()
        # A table that was copied from Markdown ends with its code fence.
        fence = ("```", *[""] * (len(columns) - 1))
        n_before = 0
        for chunk, following in pairwise(chain(chunks, [None])):
            assert chunk is not None
            n_leading = max(self._table.options.skip_rows - n_before, 0)
            if not n_before:
                n_leading = max(n_leading, n_further_rows(columns, _rows(chunk.iloc[:2])))
            n_before += len(chunk)
            self.n_read += len(chunk)
            header.update(_rows(chunk.iloc[:n_leading]) if n_leading else [])
            is_header = _is_among(chunk, header)
            is_header[:n_leading] = True
            if is_header.any():
                self._headers = self._headers.plus(chunk.index[is_header])
                chunk = chunk[~is_header]
            if following is None and _rows(chunk.iloc[-1:]) == [fence]:
                chunk, self.n_read = chunk.iloc[:-1], self.n_read - 1
            is_last = following is None and len(chunk) and not self._keep_totals
            if is_last and str(chunk.iloc[-1, 0]).strip(" :").casefold() in _TOTALS:
                chunk, self._totals = chunk.iloc[:-1], self._totals.plus(chunk.index[-1:])
            if len(chunk):
                yield chunk


def _tidied(cells: list[Any]) -> Row:
    # A file that was appended to another leaves its byte-order mark before its first quote.
    return tuple(cell.strip('\ufeff" ').casefold() for cell in as_texts(cells))


def _rows(frame: pd.DataFrame) -> list[Row]:
    return list(map(_tidied, frame.to_numpy(object).tolist()))


def _is_among(chunk: pd.DataFrame, rows: set[Row]) -> np.ndarray:
    """Which rows equal one of `rows`. In a single column, an answer may do so by chance."""
    found = np.zeros(len(chunk), dtype=bool)
    if chunk.shape[1] > 1:
        # Short cells are the quickest to compare.
        probe = int(np.argmin(list(map(len, _rows(chunk.iloc[-1:])[0]))))
        codes, cells = pd.factorize(chunk.iloc[:, probe].to_numpy(), use_na_sentinel=False)
        wanted = {row[probe] for row in rows}
        found = np.array([cell in wanted for cell in _tidied(cells.tolist())])[codes]
        if found.any():
            found[found] = [row in rows for row in _rows(chunk[found])]
    return found
