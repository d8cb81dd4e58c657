"""Reads the y that users pass. Each entry point has its own rule for which labels are missing."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import column_or_1d


@dataclass(frozen=True)
class Labels:
    """The documents' labels in the user's own terms, and the mask of those that are known."""

    values: NDArray[Any]  # arbitrary where the label is missing
    known: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> "Labels":
        return Labels(self.values[rows], self.known[rows])

    @property
    def labelled(self) -> NDArray[np.bool_]:
        """Whether each document has a label."""
        return self.known

    def given(self) -> NDArray[Any]:
        """The known labels, as numbers unless they are text."""
        labels = self.values[self.known]
        if labels.dtype == object:
            are_text = {isinstance(label, str) for label in labels}
            if len(are_text) > 1:
                raise ValueError("y mixes text with other values; labels must be of one kind.")
            if are_text == {False}:
                labels = np.array(labels.tolist())
        return labels


class LabelTally(NamedTuple):
    """The labels of a corpus that is not in memory, each with its number of documents.

    It holds every class. Of numbers it may hold a sample, which includes both extremes.
    """

    labels: Labels
    counts: NDArray[np.float64]


def estimator_labels(y: Any, missing_label: Any, estimator_name: str = "The model") -> Labels:
    """The estimators' rule: a label is missing if it equals `missing_label`.

    NaN as `missing_label` covers None and NA too. Otherwise those are an error, unless y is
    already a `Labels` that marks them.
    """
    if y is None:
        raise ValueError(f"{estimator_name} requires y to be passed, but the target y is None.")
    if isinstance(y, Labels):
        if missing_label is None or _is_nan(missing_label):
            return y
        y = y.values if y.known.all() else np.where(y.known, y.values.astype(object), missing_label)
    elif isinstance(y, list | tuple) and len(set(map(type, y))) > 1:
        y = np.array(y, dtype=object)  # NumPy would turn ["a", -1] into two strings
    elif hasattr(y, "isna") and y.ndim == 1 and not isinstance(y.dtype, np.dtype):
        y = np.asarray(y.astype(object))  # pandas' nullable integers would become floats
    values = column_or_1d(y, warn=True)
    return Labels(values, _differs_from(values, missing_label))


def text_labels(y: Any) -> Labels:
    """The text models' rule: None, NaN, NA and "" are missing."""
    if y is None:
        raise ValueError("TextModel needs labels, but y is None.")
    if isinstance(y, Labels):
        return y
    values = column_or_1d(np.asarray(y), warn=True)
    lost_its_type = values.dtype.kind != getattr(getattr(y, "dtype", values.dtype), "kind", None)
    if values.dtype.kind not in "OU" and not lost_its_type:
        return Labels(values, ~_is_blank(values))
    # From y again: NumPy turns ["a", nan] into strings, and integers beside NA into floats.
    values = np.asarray(y, dtype=object).ravel()
    return Labels(values, _differs_from_all(values, [""]))


def summary_labels(y: Any, missing_label: Any, names: NDArray[Any] | None) -> Labels:
    """The rule of `summary` and the report, which serve both kinds of model.

    None, NaN, NA and `missing_label` are missing. So is "", unless it is one of the model's
    `names` for its outcomes.
    """
    if isinstance(y, Labels):
        return y
    values = column_or_1d(np.asarray(y, dtype=object))
    names_a_class = names is not None and "" in names.tolist()
    markers = [missing_label] if names_a_class else [missing_label, ""]
    return Labels(values, _differs_from_all(values, markers))


def _differs_from(values: NDArray[Any], missing_label: Any) -> NDArray[np.bool_]:
    blank = _is_blank(values)
    if missing_label is not None and _is_nan(missing_label):
        return ~blank
    if blank.any():
        raise ValueError(
            "y contains NaN or None. To train on those rows as unlabelled, "
            "set missing_label=np.nan."
        )
    if missing_label is None:
        return ~blank
    known = values != missing_label
    if values.dtype.kind in "UO" and known.all() and (values == str(missing_label)).any():
        raise ValueError(
            f"y holds the text '{missing_label}', which missing_label={missing_label!r} "
            f"does not match. To mark those rows, set missing_label='{missing_label}'."
        )
    return known


def _differs_from_all(values: NDArray[Any], markers: list[Any]) -> NDArray[np.bool_]:
    known = ~_is_blank(values)
    for marker in markers:
        if not _is_nan(marker):
            known[known] = values[known] != marker
    return known


def _is_nan(value: Any) -> bool:
    return value is None or bool(_is_blank(np.array([value]))[0])


def _is_blank(values: NDArray[Any]) -> NDArray[np.bool_]:
    if values.dtype != object:
        return values != values
    from pandas import isna

    return isna(values)
