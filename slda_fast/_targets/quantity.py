"""A number for each document."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import r2_score

from slda_fast._execution import Rows
from slda_fast._limits import MAX_DEVIATIONS, MAX_TARGET
from slda_fast._model_file.fields import checked_number
from slda_fast._targets.base import Array, Target
from slda_fast._targets.groups import Groups, quantile_edges
from slda_fast._targets.labels import Labels

N_QUANTILES = 5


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
        values, weights = real_values(labels.given())[weights > 0], weights[weights > 0]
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
        values = real_values(labels.given())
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
        edges = quantile_edges(rows.targets[:, 0], weights, min(N_QUANTILES, n_topics))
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
        return r2_score(real_values(labels.as_column().given()), scores, sample_weight=weights)

    def outcomes(self, labels: Labels) -> Array:
        return numbers_or_nan(labels)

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


def numbers_or_nan(labels: Labels) -> Array:
    """The labels as one column of numbers, with NaN where one is missing."""
    labels, values = labels.as_column(), np.full((len(labels), 1), np.nan)
    values[labels.known, 0] = real_values(labels.values[labels.known])
    return values


def real_values(labels: NDArray[Any]) -> Array:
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
