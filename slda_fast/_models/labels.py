"""The labels that come with some texts, and the checks that they can be learnt from."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution.blockwise import computed, label_name
from slda_fast._tables.giveaways import refuse_giveaway
from slda_fast._targets import Labels, Target, fit_target, named_target, text_labels

# Past this many, classes that seldom repeat suggest that y is the wrong column.
_MANY_CLASSES = 100


def column_names(table: Any) -> list[Any]:
    """A table's names, or none for a single column. Arrow's `columns` are the data themselves."""
    is_arrow = type(table).__module__.startswith("pyarrow")
    names = getattr(table, "column_names" if is_arrow else "columns", None)
    return [] if names is None else list(names)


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


def warn_of_single_rows(target: Target, n_labelled: int) -> None:
    n_classes = 0 if target.names is None else len(target.names)
    if target.task == "classify" and n_classes > max(_MANY_CLASSES, 0.9 * n_labelled):
        warnings.warn(
            f"The {n_labelled:,} labels have {n_classes:,} different values, and a "
            "class must repeat to be learnt. Are they texts, identifiers or numbers?",
            stacklevel=3,
        )


def batch_target(
    earlier: Target | None,
    labels: Labels,
    weights: NDArray[np.float64],
    classes: Any,
    task: str,
    class_weight: Any,
) -> Target:
    """The Target after a batch of `partial_fit`, which is the first if there is no `earlier`."""
    if classes is None and earlier is None:
        return fit_target(labels, weights, task, class_weight)
    if classes is not None:
        if not (earlier.is_rate if earlier else task != "regress"):
            raise ValueError("A model of numbers takes no classes.")
        named = named_target(labels, text_labels(list(classes)))
        if earlier and not np.array_equal(np.asarray(named.names), np.asarray(earlier.names)):
            raise ValueError(
                f"classes={named.names!r} differs from the model's, {earlier.names!r}."
            )
    return (earlier or named).updated(labels, weights, class_weight)
