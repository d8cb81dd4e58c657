"""The texts that users pass, as a list of strings, and their labels."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from numbers import Number
from typing import Any

import numpy as np

from slda_fast._execution.blockwise import computed, label_name
from slda_fast._kernels.tokenizer import Segmented
from slda_fast._tables.giveaways import refuse_giveaway
from slda_fast._tables.rows import Texts
from slda_fast._targets import Labels, text_labels
from slda_fast._targets.missing import check_answers, without_missing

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
    raise ValueError(
        f"Each text must be a string or a list of tokens, not {type(value).__name__}. "
        "For a matrix of counts, use an estimator such as UnfoldedSLDAClassifier directly."
    )


def column_names(table: Any) -> list[Any]:
    """A table's names, or none for a single column. Arrow's `columns` are the data themselves."""
    is_arrow = type(table).__module__.startswith("pyarrow")
    return list(getattr(table, "column_names" if is_arrow else "columns", ()))


def labels_of(strings: list[str], y: Any, *, unnest: bool = False) -> Labels:
    """`text_labels`, with a check that there is one for each text."""
    if not strings:
        raise ValueError("There are no texts.")
    labels = text_labels(y, unnest=unnest)
    if len(strings) != len(labels):
        raise ValueError(f"There are {len(strings)} texts but {len(labels)} labels.")
    return labels


def refuse_label_named(texts: Any, y: Any, columns: list[str] | None = None) -> None:
    """Refuse a table of texts that has the labels' own column. `columns` are those to be read."""
    names = columns if columns and column_names(texts) else column_names(texts)
    labels = [name for name in (label_name(y), *column_names(y)) if isinstance(name, str)]
    if both := [name for name in labels if name in names]:
        raise ValueError(
            f"The column {both[0]!r} cannot be both text and the label. Every column of a table is "
            "read as text, so pass only those that are. If y only shares its name, rename y."
        )


def refuse_label_in_texts(texts: Any, labels: Labels, columns: list[str] | None = None) -> None:
    """The same for a column that holds the labels under another name, or under none."""
    if isinstance(texts, np.ndarray) and texts.ndim == 2:
        refuse_giveaway(list(enumerate(texts.T)), labels)
    elif names := column_names(texts):
        table = computed(texts)
        cells = table.items() if hasattr(table, "iloc") else ((n, table[n]) for n in names)
        refuse_giveaway([pair for pair in cells if not columns or pair[0] in columns], labels)


def row_names(y: Any) -> Any:
    """The index of pandas labels, for messages."""
    return y.index if type(y).__module__.startswith("pandas") and hasattr(y, "iloc") else None


def read_checked(
    read: Callable[..., Any], missing: Any, are_numbers: bool, texts: Any, y: Any, *rest: Any
) -> Any:
    """Read one part of a corpus. Codes for no answer are looked for later, in all the parts."""
    if len(y) and len(y) == len(texts):
        labels = without_missing(text_labels(y), missing)
        check_answers(labels, [], are_numbers, label_name(y), row_names(y))
        refuse_label_in_texts(texts, labels)
        y = labels
    return read(texts, y, *rest)


def as_strings(texts: Any, columns: list[str] | None = None) -> list[str]:
    """One string per document. A table's `columns`, or else all of them, are joined by lines."""
    texts = computed(texts)
    if type(texts).__module__.startswith("pyarrow") and hasattr(texts, "to_pandas"):
        texts = texts.to_pandas()
    if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
        raise ValueError(
            f"Expected a list of texts, not one {type(texts).__name__}. For one text, pass [text]."
        )
    if isinstance(texts, Texts):
        return texts
    if isinstance(texts, np.ndarray) and texts.ndim == 2 and texts.dtype.kind in "OU":
        return [_joined(row) for row in texts]
    if not hasattr(texts, "columns"):
        return [text if type(text) is str else _as_string(text) for text in texts]
    if absent := [name for name in columns or () if name not in texts.columns]:
        raise ValueError(
            f"The table lacks the text columns {absent}; it has {list(texts.columns)}."
        )
    table: Any = texts
    rows = np.asarray(table[columns] if columns else table, dtype=object)
    return [_joined(row) for row in rows]
