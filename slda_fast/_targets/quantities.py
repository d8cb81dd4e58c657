"""Several numbers for each document."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Rows
from slda_fast._limits import MAX_CLASSES, check_label_cells
from slda_fast._targets.base import Array, Target
from slda_fast._targets.forms import as_frame, restored_columns
from slda_fast._targets.groups import Groups, quantile_edges
from slda_fast._targets.labels import Form, Labels
from slda_fast._targets.quantity import N_QUANTILES, Quantity, numbers_or_nan


@dataclass(frozen=True, eq=False)
class Quantities(Target):
    """Each column is a `Quantity`, with its own mean and scale."""

    kind = "quantities"
    task = "several-numbers"
    is_rate = False

    columns: NDArray[Any]
    form: Form  # of the training labels, and so of the predictions
    parts: tuple[Quantity, ...]

    @classmethod
    def fit(cls, labels: Labels, weights: Array, class_weight: Any = None) -> "Quantities":
        if not labels.is_table:
            raise ValueError(
                "y holds a set of labels for each document, which a regressor cannot predict. "
                "Give several numbers as a 2-D array or a DataFrame."
            )
        names, parts = labels.column_names(), []
        if len(names) > MAX_CLASSES:
            raise ValueError(f"y has {len(names):,} columns, past the limit of {MAX_CLASSES:,}.")
        for name, column in zip(names.tolist(), _columns(labels, names), strict=True):
            with _naming(name):
                if not weights[column.known].any():
                    raise ValueError("y has no number.")
                parts.append(Quantity.fit(column, weights))
        return cls(names, labels.form, tuple(parts))

    def restandardised(self, means: Array, scales: Array) -> "Quantities":
        parts = (part.restandardised(means[[i]], scales[[i]]) for i, part in enumerate(self.parts))
        return Quantities(self.columns, self.form, tuple(parts))

    @property
    def names(self) -> NDArray[Any]:
        return self.columns

    def encode(self, labels: Labels, weights: Array | None = None) -> Rows:
        check_label_cells(len(labels), len(self.parts))
        rows = Rows.unlabelled(len(labels), len(self.parts), weights)
        for place, column in enumerate(_columns(labels, self.columns)):
            with _naming(self.columns.item(place)):
                one = self.parts[place].encode(column, weights)
            rows.targets[:, [place]] = one.targets
            rows.label_weights[:, [place]] = one.label_weights
        return rows

    def groups(self, rows: Rows, n_topics: int) -> Groups:
        """The quantiles of the mean of a document's known targets."""
        means = _mean_target(rows.targets, rows.label_weights > 0)
        edges = quantile_edges(means, rows.weights * rows.labelled, min(N_QUANTILES, n_topics))
        return Groups.between(edges, rows, _mean_target)

    def coefficients(
        self, coef: NDArray[Any], intercept: NDArray[Any], fit_intercept: bool = True
    ) -> tuple[Array, Array]:
        pairs = [
            part.coefficients(coef[[place]], intercept[[place]], fit_intercept)
            for place, part in enumerate(self.parts)
        ]
        return np.array([slopes for slopes, _ in pairs]), np.array([offset for _, offset in pairs])

    @property
    def score_shape(self) -> tuple[int, ...]:
        return (len(self.parts),)

    def score_range(self, rows: Rows) -> tuple[Array, Array]:
        ranges = [
            part.score_range(Rows(rows.targets[:, [i]], rows.label_weights[:, [i]], rows.weights))
            for i, part in enumerate(self.parts)
        ]
        low, high = np.array(ranges).T
        return low, high

    def decode(self, scores: Array) -> Array:
        return scores

    def as_given(self, predictions: NDArray[Any], index: Any = None) -> Any:
        return as_frame(predictions, self.columns, index) if self.form == "frame" else predictions

    def expected(self, scores: Array) -> Array:
        return scores

    def score(self, labels: Labels, scores: Array, weights: Array | None = None) -> float:
        """The mean R² of the columns, each over its known cells. It leaves out a column that has
        fewer than two."""
        weights = np.ones(len(labels)) if weights is None else weights
        by_column = [
            self.parts[place].score(column[rows], scores[rows, place], weights[rows])
            for place, column in enumerate(_columns(labels, self.columns))
            if (rows := column.known & (weights > 0)).sum() >= 2
        ]
        return float(np.mean(by_column)) if by_column else np.nan

    def outcomes(self, labels: Labels) -> Array:
        return self.values_of(labels, self.columns)

    @staticmethod
    def values_of(labels: Labels, names: NDArray[Any]) -> Array:
        """The named columns, with NaN where a cell is missing."""
        return np.hstack([numbers_or_nan(column) for column in _columns(labels, names)])

    def errors(self, outcomes: Array, scores: Array) -> Array:
        """In each column's standard deviations."""
        return np.nan_to_num(np.abs(scores - outcomes) / [part.scale for part in self.parts])

    def saved(self) -> dict[str, Any]:
        parts = [part.saved() for part in self.parts]
        return {"kind": self.kind, "names": self.columns, "form": self.form, "parts": parts}

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> "Quantities":
        names, form = restored_columns(saved, ("array", "frame"))
        if len(saved["parts"]) != len(names):
            raise ValueError("The model's target does not have a scale for each column.")
        return cls(names, form, tuple(map(Quantity.restored, saved["parts"])))


def _columns(labels: Labels, names: NDArray[Any]) -> list[Labels]:
    table = labels.in_order_of(names)
    return [Labels(*pair) for pair in zip(table.values.T, table.known.T, strict=True)]


@contextmanager
def _naming(column: Any) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In the column {column!r}, {error}") from None


def _mean_target(targets: Array, known: NDArray[np.bool_]) -> Array:
    return (targets * known).sum(axis=1) / np.maximum(known.sum(axis=1), 1)
