"""Parquet and Excel, which need the `tables` extra."""

from __future__ import annotations

import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from slda_fast._files import check_expansion
from slda_fast._readers.cells import frame_as_text
from slda_fast._readers.header import HEADER_SEARCH_ROWS, find_header, n_matches

if TYPE_CHECKING:
    import pandas as pd

# pandas fills in the whole rectangle that a sheet spans, however few of its cells are used.
MAX_SHEET_CELLS = 100_000_000


@contextmanager
def _reading(path: Path, form: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ValueError(
            f"Reading {form} files needs an extra: pip install 'slda-fast[tables]' ({error})"
        ) from error
    except (MemoryError, PermissionError):
        raise
    # Neither library documents what it raises on a damaged file, and it is nearly anything.
    except Exception as error:
        raise ValueError(f"Cannot read {path} as {form}: {str(error).rstrip('.')}.") from error


class ParquetFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        with _reading(path, "Parquet"):
            import pyarrow.parquet as pq

            with pq.ParquetFile(path) as file:
                groups = map(file.metadata.row_group, range(file.num_row_groups))
                check_expansion(path.stat().st_size, sum(group.total_byte_size for group in groups))
                # pandas stores an unnamed index as a column of this name.
                self.columns = [
                    name
                    for name in file.schema_arrow.names
                    if not name.startswith("__index_level_")
                ]

    def chunks(self, n_rows: int) -> Iterator[pd.DataFrame]:
        import pyarrow.parquet as pq

        # pandas.read_parquet can only load a file whole.
        with _reading(self._path, "Parquet"), pq.ParquetFile(self._path) as file:
            first_row = 1
            for batch in file.iter_batches(n_rows, columns=self.columns):
                chunk = batch.to_pandas(integer_object_nulls=True, ignore_metadata=True)
                chunk.index += first_row
                first_row += len(chunk)
                yield frame_as_text(chunk)


class ExcelFile:
    """The sheet called `sheet`, or else the one that has the columns. It is held in memory."""

    def __init__(self, path: Path, names: Sequence[str], sheet: str | None) -> None:
        import pandas as pd

        with _reading(path, "Excel"), warnings.catch_warnings():
            # openpyxl warns of each style and extension that it drops.
            warnings.filterwarnings("ignore", module="openpyxl")
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            check_expansion(path.stat().st_size, unpacked)
            with pd.ExcelFile(path, engine="openpyxl") as book:
                cells = _cells(book, _choose_sheet(book, names, sheet))
        if cells.empty:
            raise ValueError(f"{path} is empty.")
        index = find_header(cells.head(HEADER_SEARCH_ROWS).to_numpy().tolist(), names)
        self.columns = cells.iloc[index].tolist()
        self._rows = cells.iloc[index + 1 :].set_axis(self.columns, axis=1)

    def chunks(self, n_rows: int) -> Iterator[pd.DataFrame]:
        for start in range(0, len(self._rows), n_rows):
            yield self._rows.iloc[start : start + n_rows]


def _cells(book: pd.ExcelFile, sheet: str, n_rows: int | None = None) -> pd.DataFrame:
    """A sheet without its blank rows and columns, indexed by Excel's row numbers."""
    import pandas as pd

    span = book.book[sheet]
    if (span.max_row or 0) * (span.max_column or 0) > MAX_SHEET_CELLS:
        raise ValueError(
            f"the sheet {sheet!r} spans {span.max_row:,} rows by {span.max_column:,} columns, "
            f"past the limit of {MAX_SHEET_CELLS:,} cells. Save it as CSV"
        )
    cells = frame_as_text(
        pd.read_excel(book, sheet, header=None, dtype=object, na_filter=False, nrows=n_rows)
    )
    cells.index += 1
    filled = cells.map(str.strip) != ""
    return cells.loc[filled.any(axis=1), filled.any(axis=0)]


def _choose_sheet(book: pd.ExcelFile, names: Sequence[str], wanted: str | None) -> str:
    sheets = [str(sheet) for sheet in book.sheet_names]
    if wanted is not None:
        for sheet in sheets:
            if sheet.casefold() == wanted.casefold():
                return sheet
        raise ValueError(f"it has no sheet {wanted!r}. Its sheets are: {', '.join(sheets)}")

    heads = {sheet: _cells(book, sheet, HEADER_SEARCH_ROWS) for sheet in sheets}
    n_named = {
        sheet: max((n_matches(row, names) for row in head.to_numpy().tolist()), default=0)
        for sheet, head in heads.items()
    }
    complete = [sheet for sheet in sheets if n_named[sheet] == len(names)]
    if len(complete) > 1:
        raise ValueError(
            f"the sheets {', '.join(complete)} all have the columns. Pick with --sheet"
        )
    return max(sheets, key=lambda sheet: (n_named[sheet], heads[sheet].size))
