"""The texts that users pass, as a list of strings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any

import numpy as np

from slda_fast._execution.blockwise import computed
from slda_fast._kernels.tokenizer import Segmented
from slda_fast._tables.cells import comments_text

_MOST_WORDS_IN_TOKEN = 8


def _is_missing(value: Any) -> bool:
    import pandas as pd

    return pd.isna(value) is True


def _as_token(token: str) -> str:
    words = token.split()
    if len(words) > _MOST_WORDS_IN_TOKEN:
        raise ValueError(
            f"A list stands for one text's tokens, but {token[:40]!r}… is a text. "
            "Pass one string for each text, or a DataFrame whose columns are to be joined."
        )
    return "_".join(words)


def _joined(cells: Iterable[Any]) -> str:
    parts = [part for part in map(_as_string, cells) if part]
    if parts and all(isinstance(part, Segmented) for part in parts):
        return Segmented(" \n ".join(parts))
    return "\n".join(parts)


def _as_string(value: Any) -> str:
    if isinstance(value, str):
        return value
    if _is_missing(value):
        return ""
    # A column of text read by pandas may hold a cell such as 1984.
    if isinstance(value, Number):
        return str(value)
    if isinstance(value, list | tuple | np.ndarray) and all(isinstance(v, str) for v in value):
        return Segmented(" ".join(map(_as_token, value)))
    if (text := comments_text(value)) is not None:
        return text
    raise ValueError(
        f"Each text must be a string or a list of tokens, not {type(value).__name__}. "
        "For a matrix of counts, use an estimator such as UnfoldedSLDAClassifier directly."
    )


def as_strings(texts: Any, columns: list[str] | None = None) -> list[str]:
    """One string per document. A table's `columns`, or else all of them, are joined by lines."""
    if type(texts) is list:
        return [text if type(text) is str else _as_string(text) for text in texts]
    texts = computed(texts)
    if type(texts).__module__.startswith("pyarrow") and hasattr(texts, "to_pandas"):
        texts = texts.to_pandas()
    if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
        raise ValueError(
            f"Expected a list of texts, not one {type(texts).__name__}. For one text, pass [text]."
        )
    if isinstance(texts, np.ndarray) and texts.ndim == 2 and texts.dtype.kind in "OU":
        return [_joined(row) for row in texts]
    if not hasattr(texts, "columns"):
        return as_strings(list(texts))
    if absent := [name for name in columns or () if name not in texts.columns]:
        raise ValueError(
            f"The table lacks the text columns {absent}; it has {list(texts.columns)}."
        )
    table: Any = texts
    rows = np.asarray(table[columns] if columns else table, dtype=object)
    return [_joined(row) for row in rows]


def some_strings(texts: Any, columns: list[str] | None) -> list[str]:
    if not (strings := as_strings(texts, columns)):
        raise ValueError("There are no texts.")
    return strings
