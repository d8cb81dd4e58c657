"""Write tables that are safe to open in a spreadsheet."""

import bz2
import codecs
import gzip
import lzma
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from slda_fast._files import check_output, replacing, writing_standard_output
from slda_fast._kernels.tokenizer import csv_lines, rows_starting_oddly
from slda_fast._tables.cells import as_inert
from slda_fast._tables.readers.table import FORMATS, NOT_READ
from slda_fast._tables.text_files import format_suffix

STANDARD_OUTPUT = Path("-")

_COMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".gz": lambda stream: gzip.GzipFile("", "wb", fileobj=stream),
    ".bz2": partial(bz2.BZ2File, mode="wb"),
    ".xz": partial(lzma.LZMAFile, mode="wb"),
}


def check_csv_output(path: Path, *others: Path | None) -> None:
    if format_suffix(path) in (*FORMATS, *NOT_READ) or path.suffix.lower() == ".zip":
        raise ValueError(f"{path} would hold CSV. End its name in .csv or .tsv.")
    if path != STANDARD_OUTPUT:
        check_output(path, *others, holds="table")


def write_csv(path: Path, chunks: Iterable[pd.DataFrame]) -> None:
    """Write frames as one UTF-8 table. A file appears only once it is whole.

    Excel reads a file as UTF-8 only if it starts with a byte-order mark. Pipes and compressed
    files are for other programs, and get none.
    """
    texts = _as_csv(chunks, "\t" if format_suffix(path) == ".tsv" else ",")
    if path == STANDARD_OUTPUT and sys.stdout.isatty():
        for text in texts:  # as text, which the command line keeps from acting on the terminal
            sys.stdout.write(text.decode().replace("\r\n", "\n"))
        return
    with ExitStack() as stack:
        stream: Any
        if path == STANDARD_OUTPUT:
            stack.enter_context(writing_standard_output())
            stream = sys.stdout.buffer
        else:
            stream = stack.enter_context(replacing(path))
        if compress := _COMPRESSORS.get(path.suffix.lower()):
            stream = stack.enter_context(compress(stream))
        if path.suffix.lower() in (".csv", ".tsv", ".txt"):
            stream.write(codecs.BOM_UTF8)
        for text in texts:
            stream.write(text)


def _as_csv(chunks: Iterable[pd.DataFrame], separator: str) -> Iterator[bytes]:
    """The text that `to_csv` gives, several times as fast, since it goes by column."""
    for position, chunk in enumerate(chunks):
        if position == 0:
            yield csv_lines([[name] for name in _cells(chunk.columns.to_series())], ord(separator))
        yield csv_lines([_cells(column) for _, column in chunk.items()], ord(separator))


def _cells(column: pd.Series) -> list[str]:
    if column.dtype.kind in "biufmM":  # each value is spelled once, and a missing one is last
        places, values = pd.factorize(column)
        spelled = map(str, (values.astype(str) if values.dtype.kind in "mM" else values).tolist())
        return np.array([*spelled, ""], object)[places].tolist()
    cells = column.tolist()
    if infer_dtype(cells, skipna=False) != "string":
        both = zip(cells, column.isna().tolist(), strict=True)
        return ["" if is_missing else str(as_inert(cell)) for cell, is_missing in both]
    for row in rows_starting_oddly(cells):
        cells[row] = as_inert(cells[row])
    return cells
