"""Write tables that are safe to open in a spreadsheet."""

from __future__ import annotations

import gzip
import re
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slda_fast._data.readers.table import format_suffix
from slda_fast._files import check_output, replacing

if TYPE_CHECKING:
    import pandas as pd

STANDARD_OUTPUT = Path("-")

_FORMULA_START = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"\s*[-+](?:\d[\d.,]*|\.\d+)(?:[eE][-+]?\d+)?%?\s*")


def as_inert(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and _FORMULA_START.match(cell) and not _SIGNED_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def check_csv_output(path: Path, *others: Path | None) -> None:
    if format_suffix(path) in (".xlsx", ".xls", ".parquet", ".json", ".jsonl"):
        raise ValueError(f"{path} would hold CSV. End its name in .csv or .tsv.")
    if path != STANDARD_OUTPUT:
        check_output(path, *others)


def write_csv(path: Path, chunks: Iterable[pd.DataFrame]) -> None:
    """Write frames as one UTF-8 table. A file appears only once it is whole."""
    with ExitStack() as stack:
        stream: Any = (
            sys.stdout.buffer if path == STANDARD_OUTPUT else stack.enter_context(replacing(path))
        )
        if path.suffix.lower() == ".gz":
            stream = stack.enter_context(gzip.GzipFile("", "wb", fileobj=stream))
        for position, chunk in enumerate(chunks):
            text = chunk.map(as_inert).to_csv(
                sep="\t" if format_suffix(path) == ".tsv" else ",",
                header=position == 0 and [as_inert(name) for name in chunk.columns],
                index=False,
                # Before Python 3.13, a cell is quoted only for the line-end characters in use.
                lineterminator="\r\n",
            )
            stream.write(text.encode("utf-8", "backslashreplace"))
