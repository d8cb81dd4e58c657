"""The texts that users pass, as a list of strings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any

import numpy as np

from slda_fast._data.rows import Texts


def _is_missing(value: Any) -> bool:
    import pandas as pd

    return pd.isna(value) is True


def _as_string(value: Any) -> str:
    if isinstance(value, str):
        return value
    if _is_missing(value):
        return ""
    # A column of text read by pandas may hold a cell such as 1984.
    if isinstance(value, Number):
        return str(value)
    raise ValueError(
        f"Each text must be a string, not {type(value).__name__}. "
        "For a matrix of counts, use an estimator such as UnfoldedSLDAClassifier directly."
    )


def as_strings(texts: Any, columns: list[str] | None = None) -> list[str]:
    """One string per document. A table's `columns`, or else all of them, are joined by lines."""
    if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
        raise ValueError(
            f"Expected a list of texts, not one {type(texts).__name__}. For one text, pass [text]."
        )
    if isinstance(texts, Texts):
        return texts
    if not hasattr(texts, "columns"):
        return [_as_string(text) for text in texts]
    if absent := [name for name in columns or () if name not in texts.columns]:
        raise ValueError(
            f"The table lacks the text columns {absent}; it has {list(texts.columns)}."
        )
    table: Any = texts
    rows = np.asarray(table[columns] if columns else table, dtype=object)
    return ["\n".join(filter(None, map(_as_string, row))) for row in rows]
