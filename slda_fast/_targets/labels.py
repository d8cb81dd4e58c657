"""Labels as users give them, with the one mask of those that are missing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

# One label for each document; a row of an array or of a DataFrame; or a list or a set of labels.
Form = Literal["column", "array", "frame", "lists", "sets"]


@dataclass(frozen=True)
class Labels:
    """The documents' labels in the user's own terms, and the mask of those that are known.

    Both arrays are documents × columns for an array or a DataFrame. Otherwise they have one
    element for each document, which for a list or a set is a tuple of its labels.
    """

    values: NDArray[Any]  # arbitrary where the label is missing
    known: NDArray[np.bool_]
    form: Form = "column"
    columns: NDArray[Any] | None = None  # a DataFrame's

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> "Labels":
        return replace(self, values=self.values[rows], known=self.known[rows])

    @property
    def is_table(self) -> bool:
        return self.form in ("array", "frame")

    @property
    def is_sets(self) -> bool:
        return self.form in ("lists", "sets")

    @property
    def labelled(self) -> NDArray[np.bool_]:
        """Whether each document has any label."""
        return np.asarray(self.known.any(axis=1)) if self.is_table else self.known

    def given(self) -> NDArray[Any]:
        """The known values in one dimension, as numbers unless they are text."""
        return narrowed(self.values[self.known])

    @cached_property
    def without_repeats(self) -> tuple[NDArray[Any], Any]:
        """`given`, with each text once since sorting them is slow, and the index that undoes it."""
        if (given := self.given()).dtype != object:
            return given, slice(None)
        numbers = {label: place for place, label in enumerate(dict.fromkeys(given))}
        repeats = np.fromiter(map(numbers.__getitem__, given), np.intp, len(given))
        return np.fromiter(numbers, object, len(numbers)), repeats

    def as_column(self) -> "Labels":
        """Returns one label for each document. Lists that all hold one label are unwrapped."""
        if self.form == "column":
            return self
        if self.is_sets and all(len(labels) == 1 for labels in self.values[self.known]):
            firsts = (labels[0] if labels else None for labels in self.values)
            return Labels(np.fromiter(firsts, object, len(self)), self.known)
        raise ValueError("This model predicts one label for each document, but y has several.")

    def in_order_of(self, names: NDArray[Any]) -> "Labels":
        """A table's columns as a model has them: by name from a DataFrame, or else by place."""
        if not self.is_table:
            raise ValueError(
                f"This model predicts {len(names)} columns, so y must be a 2-D array or a "
                "DataFrame of them."
            )
        places = {} if self.columns is None else {n: i for i, n in enumerate(self.columns.tolist())}
        absent = [name for name in names.tolist() if name not in places]
        if not absent:
            order = [places[name] for name in names.tolist()]
            return Labels(self.values[:, order], self.known[:, order], "frame", names)
        if places and names.dtype.kind not in "iu":
            raise ValueError(f"y lacks the columns {absent}; it has {list(places)}.")
        if self.values.shape[1] != len(names):
            raise ValueError(f"y has {self.values.shape[1]} columns; the model has {len(names)}.")
        return self

    def column_names(self) -> NDArray[Any]:
        """A DataFrame's column names, or the numbers of an array's columns."""
        return np.arange(self.values.shape[1]) if self.columns is None else self.columns


class LabelTally(NamedTuple):
    """The labels of a corpus that is not in memory, each with its number of documents.

    It holds every class, or every set of labels. Of numbers it may hold a sample.
    """

    labels: Labels
    counts: NDArray[np.float64]


def narrowed(labels: NDArray[Any]) -> NDArray[Any]:
    """Converts an array of objects to NumPy's own type for them, unless they are text."""
    if labels.dtype != object:
        return labels
    are_text = {issubclass(kind, str) for kind in set(map(type, labels))}
    if len(are_text) > 1:
        raise ValueError("y mixes text with other values; labels must be of one kind.")
    return np.array(labels.tolist()) if are_text == {False} else labels


def as_frame(values: NDArray[Any], columns: NDArray[Any], index: Any) -> Any:
    import pandas as pd

    index = index if isinstance(index, pd.Index) else None
    return pd.DataFrame(values, index=index, columns=columns.tolist())


def restored_columns(saved: Mapping[str, Any], forms: Sequence[Form]) -> tuple[NDArray[Any], Form]:
    """The checked names and form of a saved target."""
    names = np.asarray(saved["names"])
    if names.ndim != 1 or not 0 < len(set(names.tolist())) == len(names):
        raise ValueError("The model's labels are not a list of distinct names.")
    if saved["form"] not in forms:
        raise ValueError(f"The model's labels have the unknown form {saved['form']!r}.")
    return names, saved["form"]
