"""Parquet, through pyarrow: `pandas.read_parquet` can only load a file whole."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._extras import import_extra
from slda_fast._files import StrPath
from slda_fast._limits import HARMLESS_CELL_BYTES, check_expansion
from slda_fast._tables.cells import as_texts
from slda_fast._tables.readers.source import Source, reading

_ROWS_MEASURED_AT_ONCE = 4_000
_TYPED_ROWS = 250_000  # in a frame; joining frames of strings touches each string again
_LEAST_IDENTIFIER = 1e15  # a number of more digits than a float holds
_CELLS_SAMPLED = 100


class ParquetFile(Source):
    def __init__(self, path: StrPath, typed: bool = False) -> None:
        self._path, self._typed = path, typed
        self._open = import_extra("pyarrow.parquet", "tables").ParquetFile
        with reading(path, "Parquet"), self._open(path) as file:
            self._check_size(file.metadata)
            # pandas stores an unnamed index as a column of this name.
            self._stored = [
                name for name in file.schema_arrow.names if not name.startswith("__index_level_")
            ]
            self._ranges = _named_ranges(file)
        self.columns = [*self._stored, *self._ranges]

    def frames(self, n_rows: int) -> Iterator[pd.DataFrame]:
        opened = partial(
            self._open,
            self._path,
            # Left to itself, pyarrow would hold the whole file's compressed bytes.
            pre_buffer=False,
            buffer_size=2**20,
            # In nanoseconds, Spark's dates past 2262 would wrap around.
            coerce_int96_timestamp_unit="us",
        )
        with reading(self._path, "Parquet"), opened() as file:
            n_read, n_rows = 0, _TYPED_ROWS if self._typed else n_rows
            for batch in file.iter_batches(n_rows, columns=self._stored):
                rows = slice(n_read, n_read := n_read + len(batch))
                ranges = [as_texts(list(values[rows])) for values in self._ranges.values()]
                if len(batch):
                    index = pd.RangeIndex(rows.start + 1, rows.stop + 1)
                    columns = [self._column(column, index) for column in batch.columns]
                    columns += [pd.Series(cells, index, object) for cells in ranges]
                    frame = pd.DataFrame(dict(enumerate(columns)), index, copy=False)
                    frame.columns = self.columns
                    yield frame

    def _column(self, column: Any, index: pd.Index) -> pd.Series:
        if self._typed and (numbers := _plain_numbers(column)) is not None:
            return pd.Series(numbers, index, copy=False)
        return pd.Series(_as_cells(column), index, object, copy=False)

    def _check_size(self, metadata: Any) -> None:
        """The declared sizes are those before runs and dictionaries are spelled out."""
        size = Path(self._path).stat().st_size
        groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
        check_expansion(size, sum(group.total_byte_size for group in groups))
        columns = list(metadata.schema)
        # As in a CSV, each cell takes a byte beside its text.
        n_bytes = sum(group.column(i).num_values for group in groups for i in range(len(columns)))
        check_expansion(size, n_bytes, HARMLESS_CELL_BYTES)

        texts = [c.path for c in columns if c.physical_type == "BYTE_ARRAY"]
        with self._open(
            self._path, read_dictionary=texts, pre_buffer=False, buffer_size=2**16
        ) as file:
            for number in range(len(groups)):
                for name in texts:
                    n_bytes += _dictionary_bytes(file, number, name)
                    check_expansion(size, n_bytes, HARMLESS_CELL_BYTES)


def _named_ranges(file: Any) -> dict[str, range]:
    """pandas stores an index of evenly spaced integers in the metadata alone."""
    ranges = {
        index["name"]: range(index["start"], index["stop"], index["step"])
        for index in (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        if isinstance(index, dict) and isinstance(index.get("name"), str)
    }
    # A tool that filters the rows may leave the metadata as it was.
    return {
        name: values
        for name, values in ranges.items()
        if len(values) == file.metadata.num_rows and name not in file.schema_arrow.names
    }


def _plain_numbers(column: Any) -> np.ndarray | None:
    """The column's numbers, if its cells as text would be read as just these."""
    import pyarrow as pa

    is_whole = pa.types.is_integer(column.type) and not column.null_count
    if not (is_whole or pa.types.is_float64(column.type)):
        return None
    numbers = column.to_numpy(zero_copy_only=False)
    if not np.fmax.reduce(np.abs(numbers, dtype=np.float64)) < _LEAST_IDENTIFIER:
        return None
    return numbers.astype(np.int64) if is_whole else numbers


def _as_cells(column: Any) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = column.type
    if pa.types.is_timestamp(kind) and kind.tz is None:
        with suppress(pa.ArrowInvalid):  # fractions of a second
            column = column.cast(pa.timestamp("s")).cast(pa.string())
            column = pc.replace_substring(column, " 00:00:00", "")
    elif pa.types.is_integer(kind):
        column = column.cast(pa.string())
    if column.type in (pa.string(), pa.large_string()):
        column = column.fill_null("")
        if 2 * len(column[:_CELLS_SAMPLED].unique()) < _CELLS_SAMPLED:
            column = column.dictionary_encode()  # so that each text is made once
        return column.to_numpy(zero_copy_only=False)
    values = column.to_pandas(integer_object_nulls=True)
    if values.dtype.kind == "f":
        # Single precision is widened by its digits, so that 4.1 is not 4.099999904632568.
        distinct, codes = np.unique(values.to_numpy(), return_inverse=True)
        texts = distinct.astype(str).astype(float) if distinct.itemsize < 8 else distinct
        return np.array(as_texts(texts.tolist()), object)[codes]
    return as_texts(values.astype(object).where(values.notna(), "").tolist())


def _dictionary_bytes(file: Any, group: int, name: str) -> int:
    """The length of a row group's texts that are numbers into a dictionary."""
    import pyarrow as pa
    import pyarrow.compute as pc

    n_bytes, n_entries = 0, None
    for batch in file.iter_batches(_ROWS_MEASURED_AT_ONCE, [group], [name]):
        cells = batch.column(0)
        while cells.type.num_fields:  # a list, map or struct, cut down to the one named field
            cells = cells.field(0) if pa.types.is_struct(cells.type) else cells.flatten()
        if not pa.types.is_dictionary(cells.type):
            break
        n_bytes += pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
        # It grows only once the writer has given it up, and stores each text in full.
        if n_entries not in (None, len(cells.dictionary)):
            break
        n_entries = len(cells.dictionary)
    return n_bytes
