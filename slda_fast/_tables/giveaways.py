"""A column of text that is the label itself, from which a model would read its answers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._targets import Labels

# With fewer rows for each class, a column may sort them as the label does by chance.
_ROWS_A_CLASS = 10
# These first rows clear most tables, at no cost to a fit.
_HEAD_ROWS = 200


def refuse_giveaway(columns: Sequence[tuple[Any, Any]], labels: Labels) -> None:
    """`columns` are the names and cells of a table's texts. A lone one is all that there is."""
    if len(columns) < 2 or not len(labels):
        return
    values, known = (part.reshape(len(labels), -1).T for part in (labels.values, labels.known))
    heads = [np.asarray(getattr(c, "iloc", c)[:_HEAD_ROWS], dtype=object) for _, c in columns]
    if not any(
        np.array_equal(_codes(head[is_known]), _codes(answers[is_known]))
        for answers, is_known in zip(values[:, :_HEAD_ROWS], known[:, :_HEAD_ROWS], strict=True)
        for head in heads
    ):
        return
    texts = [(name, np.asarray(cells, dtype=object)) for name, cells in columns]
    for answers, is_known in zip(values, known, strict=True):
        answers = answers[is_known]
        classes = _codes(answers)
        if (n_classes := classes.max(initial=0) + 1) < 2:
            continue
        codes = [_codes(cells[is_known]) for _, cells in texts]
        # Classes may have been renamed or numbered. That shows only beside texts that vary more.
        may_be_recoded = len(answers) >= _ROWS_A_CLASS * n_classes and np.max(codes) >= n_classes
        for (name, cells), own in zip(texts, codes, strict=True):
            if np.array_equal(own, classes) and (
                may_be_recoded or _spelled(cells[is_known]) == _spelled(answers)
            ):
                raise ValueError(
                    f"The text column {name!r} gives the label of every row, so a model would read "
                    "its answers there. Leave it out of the texts."
                )


def _codes(cells: NDArray[Any]) -> NDArray[np.intp]:
    """Number the values in order of appearance, so that equal partitions get equal numbers."""
    import pandas as pd

    try:
        return np.asarray(pd.factorize(cells, use_na_sentinel=False)[0])
    except TypeError:  # lists of tokens or of labels
        return _codes(np.array(list(map(str, cells)), dtype=object))


def _spelled(cells: NDArray[Any]) -> list[str]:
    return [str(cell).strip().removesuffix(".0") for cell in cells.tolist()]
