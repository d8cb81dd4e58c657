"""Typed cells as the text that a CSV of the same table would hold."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


def as_text(cell: Any) -> str:
    if isinstance(cell, str):
        # JSON can hold half of an emoji, which no encoding can write.
        return cell if cell.isascii() else cell.encode(errors="replace").decode()
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, bytes):
        return cell.decode("utf-8", "backslashreplace")
    if isinstance(cell, list | dict | np.ndarray):
        return as_text(json.dumps(cell, ensure_ascii=False, default=_plain))
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def frame_as_text(frame: pd.DataFrame) -> pd.DataFrame:
    cells = frame.astype(object)
    return cells.where(cells.notna(), "").map(as_text).astype(object)


def in_frames(
    rows: Iterator[tuple[int, list[str]]], columns: list[str], n_rows: int
) -> Iterator[pd.DataFrame]:
    """Numbered rows of text, in frames of at most `n_rows`."""
    import pandas as pd

    while batch := dict(islice(rows, n_rows)):
        yield pd.DataFrame(list(batch.values()), list(batch), columns, object)
