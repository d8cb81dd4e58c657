"""What the EM loop asks of a response."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Corpus, Statistics
from slda_fast._kernels import pad_rows

AnyResponse = TypeVar("AnyResponse", bound="Response")


class ResponseArrays(NamedTuple):
    """A response as the kernels read it; see document.pxi."""

    weights: NDArray[np.float32]
    gates: NDArray[np.float32]
    closed: NDArray[np.float32]
    intercepts: NDArray[np.float64]
    n_topics: int
    n_classes: int  # 0 for a real target
    largest_weight: float
    variance: float
    learns_gates: bool
    statistics_rows: int

    @classmethod
    def of(
        cls, weights: NDArray[np.float64], gates: NDArray[np.float64], **rest: Any
    ) -> "ResponseArrays":
        return cls(
            pad_rows(weights),
            pad_rows(gates),
            pad_rows(1 - gates, fill=1),
            n_topics=weights.shape[1],
            largest_weight=float(np.abs(weights).max()),
            **rest,
        )


@dataclass(frozen=True)
class Response(ABC):
    """Its array fields are its parameters, and the others its settings."""

    label_weight: float
    l2_penalty: float
    fit_intercept: bool
    weights: NDArray[np.float64]  # rows × topics
    intercepts: NDArray[np.float64]

    @abstractmethod
    def arrays(self) -> ResponseArrays: ...

    @abstractmethod
    def log_prior(self) -> float:
        """The terms of the objective that belong to no document."""

    @abstractmethod
    def fitted_to_counts(self: AnyResponse, corpus: Corpus, state: Any) -> AnyResponse:
        """A start: the regression of the labels on the z̄ of a plain pass."""

    @abstractmethod
    def unexplained(self, corpus: Corpus, state: Any) -> float:
        """After `fitted_to_counts` on this state, its loss as a share of the best constant's."""

    @abstractmethod
    def maximised(
        self: AnyResponse, corpus: Corpus, state: Any, statistics: Statistics, scale: float = 1
    ) -> AnyResponse:
        """The M-step after a supervised E-step, with each document counted `scale` times."""

    def largest_term(self) -> float:
        """The size of the terms that cancel in a document's response."""
        return self.label_weight * float(np.abs(self.weights).max())

    def parameters(self) -> dict[str, NDArray[np.float64]]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    def with_parameters(self: AnyResponse, parameters: dict[str, Any]) -> AnyResponse:
        return replace(self, **parameters)

    def toward(self: AnyResponse, goal: "Response", step: float) -> AnyResponse:
        ends = goal.parameters()
        return self.with_parameters(
            {name: value + step * (ends[name] - value) for name, value in self.parameters().items()}
        )
