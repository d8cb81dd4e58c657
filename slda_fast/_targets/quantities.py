"""A number for each document, or several."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Rows
from slda_fast._limits import MAX_CLASSES, MAX_DEVIATIONS, MAX_TARGET, check_label_cells
from slda_fast._model_file.fields import checked_number
from slda_fast._targets.base import Array, Target
from slda_fast._targets.groups import Groups, quantile_edges
from slda_fast._targets.labels import Form, Labels, as_frame, restored_columns

_N_QUANTILES = 5


@dataclass(frozen=True, eq=False)
class Quantity(Target):
    """The target is the standardised number, so that its units and offset do not matter."""

    kind = "quantity"
    task = "regress"
    is_rate = False
    form = "column"

    mean: float
    scale: float

    @classmethod
    def fit(cls, labels: Labels, weights: Array, class_weight: Any = None) -> "Quantity":
        weights = weights[labels.known]
        values, weights = _real_values(labels.given())[weights > 0], weights[weights > 0]
        if not (span := float(np.ptp(values))):
            return cls(float(values[0]), 1.0)
        # In units of the span, so that the squares of tiny values do not underflow.
        relative = (values - values.min()) / span
        mean = np.average(relative, weights=weights)
        spread = np.sqrt(np.average((relative - mean) ** 2, weights=weights))
        scale = span * max(float(spread), 2 / MAX_DEVIATIONS) or span
        return cls(float(values.min() + span * mean), scale)

    def restandardised(self, means: Array, scales: Array) -> "Quantity":
        return Quantity(self.mean + self.scale * means.item(), self.scale * scales.item())

    @property
    def names(self) -> None:
        return None

    def encode(self, labels: Labels, weights: Array | None = None) -> Rows:
        labels, rows = labels.as_column(), Rows.unlabelled(len(labels), weights=weights)
        values = _real_values(labels.given())
        deviations = np.where(rows.weights[labels.known] > 0, values - self.mean, 0)
        if (far := np.abs(deviations) > MAX_DEVIATIONS * self.scale).any():
            raise ValueError(
                f"y holds {values[far][0]:g}, past the limit of {MAX_DEVIATIONS:g} standard "
                f"deviations ({self.scale:g}) from the mean ({self.mean:g}) of the first batch."
            )
        rows.targets[labels.known, 0] = deviations / self.scale
        rows.label_weights[labels.known, 0] = 1
        return rows

    def groups(self, rows: Rows, n_topics: int) -> Groups:
        weights = rows.weights * rows.labelled
        edges = quantile_edges(rows.targets[:, 0], weights, min(_N_QUANTILES, n_topics))
        return Groups.between(edges, rows)

    def coefficients(
        self, coef: NDArray[Any], intercept: NDArray[Any], fit_intercept: bool = True
    ) -> tuple[Array, float]:
        slopes = self.scale * coef.astype(np.float64).ravel()
        offset = self.scale * float(intercept[0]) + self.mean
        # z̄ sums to 1, so the coefficients can carry the mean.
        return (slopes, offset) if fit_intercept else (slopes + offset, 0.0)

    @property
    def score_shape(self) -> tuple[int, ...]:
        return ()

    def score_range(self, rows: Rows) -> tuple[Array, Array]:
        values = self.mean + self.scale * rows.targets[rows.labelled & (rows.weights > 0), 0]
        # The last digits are the rounding of standardising, which would turn 5 into 5.000…1.
        low, high = (np.array(float(f"{value:.14g}")) for value in (values.min(), values.max()))
        return low, high

    def decode(self, scores: Array) -> Array:
        return scores

    def expected(self, scores: Array) -> Array:
        return scores[:, None]

    def score(self, labels: Labels, scores: Array, weights: Array | None = None) -> float:
        """R²."""
        from sklearn.metrics import r2_score

        return r2_score(_real_values(labels.as_column().given()), scores, sample_weight=weights)

    def outcomes(self, labels: Labels) -> Array:
        return _numbers_or_nan(labels)

    def errors(self, outcomes: Array, scores: Array) -> Array:
        return np.abs(scores[:, None] - outcomes)

    def saved(self) -> dict[str, Any]:
        return {"kind": self.kind, "mean": self.mean, "scale": self.scale}

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> "Quantity":
        mean, scale = (checked_number(f"target {key}", saved[key]) for key in ("mean", "scale"))
        if scale <= 0:
            raise ValueError("The model's target has a scale that is not positive.")
        return cls(mean, scale)


def _numbers_or_nan(labels: Labels) -> Array:
    """The labels as one column of numbers, with NaN where one is missing."""
    labels, values = labels.as_column(), np.full((len(labels), 1), np.nan)
    values[labels.known, 0] = _real_values(labels.values[labels.known])
    return values


def _real_values(labels: NDArray[Any]) -> Array:
    if labels.dtype.kind in "mM":
        raise ValueError(f"y must hold numbers, not {labels.dtype}.")
    try:
        values = labels.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"y must hold numbers: {error}") from None
    if not np.isfinite(values).all():
        raise ValueError("y contains NaN or infinity.")
    if (largest := np.abs(values).max(initial=0)) > MAX_TARGET:
        raise ValueError(f"y holds {largest:g}, past the limit of {MAX_TARGET:g}.")
    return values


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
        edges = quantile_edges(means, rows.weights * rows.labelled, min(_N_QUANTILES, n_topics))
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
        return np.hstack([_numbers_or_nan(column) for column in _columns(labels, names)])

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
