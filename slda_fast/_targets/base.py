"""What the rest of the package asks of a kind of label."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Rows
from slda_fast._targets.groups import Groups
from slda_fast._targets.labels import Form, Labels

Array = NDArray[np.float64]

_LARGEST_SCORE = 1e29  # no bound in practice, and a model file can hold it


class Target(ABC):
    """A kind of label, fitted to the training labels. It never changes once it is made.

    It converts between four forms of a label:

    labels
        What users pass and get back.
    targets
        Documents × T numbers for training, such as a class's index or a standardised value.
    scores
        A fitted model's `z̄ · coef_ + intercept_`.
    outcomes
        A column for each thing that a topic can raise or lower: a class's 0 or 1, or a number
        in its own units. `names` names the columns.
    """

    kind: ClassVar[str]  # its name in a model file
    task: ClassVar[str]  # its name in the results of `evaluate`
    is_rate: ClassVar[bool]  # whether the outcomes are 0 or 1, so that their means are rates
    form: Form  # of the labels that it was fitted to

    @classmethod
    @abstractmethod
    def fit(cls, labels: Labels, weights: Array, class_weight: Any = None) -> "Target":
        """Learns the classes or the scale from labels of which some have a positive weight."""

    def updated(self, labels: Labels, weights: Array, class_weight: Any = None) -> "Target":
        """The target after one more batch of `partial_fit`."""
        return self

    def extended(self, labels: Labels) -> "Target":
        """The target with any classes or labels that are new in these, as yet with no weight."""
        return self

    @property
    @abstractmethod
    def names(self) -> NDArray[Any] | None:
        """The outcomes' names, or None if there is one outcome with no name."""

    @property
    def n_outputs(self) -> int:
        """The number of outcomes, and of the rows of coefficients in training."""
        return 1 if self.names is None else len(self.names)

    # Training.

    @abstractmethod
    def encode(self, labels: Labels, weights: Array | None = None) -> Rows:
        """The targets and their weights. `weights` are the documents', by default all 1."""

    @abstractmethod
    def groups(self, rows: Rows, n_topics: int) -> Groups:
        """Sorts the documents into the groups from which `n_topics` topics start."""

    def with_thresholds(self, scores: Array, targets: Array, weights: Array) -> "Target":
        """With thresholds chosen on held-back documents, if this kind of label has any.

        `scores` are documents × outputs, on training's scale. `weights` has the targets' shape.
        """
        return self

    @abstractmethod
    def coefficients(
        self, coef: NDArray[Any], intercept: NDArray[Any], fit_intercept: bool = True
    ) -> tuple[Array, Any]:
        """`coef_` and `intercept_`, from training's outputs × features and its intercepts."""

    @property
    @abstractmethod
    def score_shape(self) -> tuple[int, ...]:
        """The shape of one document's scores, and so of `intercept_`."""

    # Later batches. The defaults are those of standardised numbers.

    @property
    def output_means(self) -> Array:
        """Each output's mean target over the documents so far."""
        return np.zeros(self.n_outputs)

    @property
    def is_seen(self) -> NDArray[np.bool_]:
        """Whether any document so far has had each class or label."""
        return (self.output_means > 0) | (not self.is_rate)

    def batch_shares(self, sums: Array, sizes: Array, n_earlier: float) -> Array:
        """For each output, the largest share that a batch has of the documents with some value.

        `sums` are its targets' sums, over `sizes` known ones. By Cantelli's inequality, documents
        whose mean is d deviations out are at most 1 / (1 + d²) of all.
        """
        return np.minimum((sizes + sums**2 / sizes.clip(1e-30)) / (sizes + n_earlier), 1)

    def scale_moves(self, moves: NDArray[Any], pace: Array) -> NDArray[Any]:
        """The moves of some weights, by output in the last axis, with each output at its pace."""
        return moves * pace.astype(moves.dtype)

    def imitated(self, scores: Array, rng: np.random.Generator | None = None) -> Array:
        """The targets that training's scores predict. With `rng`, a class is drawn by lot."""
        return scores

    def restandardised(self, means: Array, scales: Array) -> "Target":
        """The target whose 0 and 1 are this one's `means` and `means + scales`."""
        return self

    # Prediction.

    @abstractmethod
    def decode(self, scores: Array) -> NDArray[Any]:
        """The predictions, as an array with a row for each document."""

    def as_given(self, predictions: NDArray[Any], index: Any = None) -> Any:
        """`decode`'s array as a list or a DataFrame, if the training labels were one.

        A DataFrame gets `index`, if that is a pandas index.
        """
        return predictions

    @abstractmethod
    def expected(self, scores: Array) -> Array:
        """Documents × outcomes: each one's probability, or its predicted value."""

    def score_range(self, rows: Rows) -> tuple[Array, Array]:
        """The least and the largest scores that make sense, given the training labels."""
        return np.full(self.score_shape, -_LARGEST_SCORE), np.full(self.score_shape, _LARGEST_SCORE)

    def decision(self, scores: Array) -> Array:
        """The scores as `decision_function` returns them."""
        return scores

    @abstractmethod
    def score(self, labels: Labels, scores: Array, weights: Array | None = None) -> float:
        """What the estimators' `score` returns. Every document must be labelled."""

    # Interpretation.

    @abstractmethod
    def outcomes(self, labels: Labels) -> Array:
        """Documents × outcomes, with NaN where the label is missing."""

    def by_outcome(self, coef: Array, intercept: Any) -> tuple[Array, Array]:
        """A row of `coef_`, and an intercept, for each outcome."""
        coef = np.atleast_2d(coef).astype(np.float64)
        return coef, np.full(len(coef), intercept, np.float64)

    def leading(self, scores: Array) -> NDArray[np.intp]:
        """For each document, the outcome that `explain` takes apart if it is not told which."""
        return np.zeros(len(scores), np.intp)

    def explained_predictions(
        self, scores: Array, positions: NDArray[np.intp]
    ) -> tuple[list[Any], list[Any]]:
        """The predictions that head the documents' explanations, and their probabilities (None
        for a number). `positions` has the outcome that each document's explanation is about."""
        predictions = self.expected(scores)[np.arange(len(scores)), positions]
        return predictions.tolist(), [None] * len(scores)

    @abstractmethod
    def errors(self, outcomes: Array, scores: Array) -> Array:
        """Documents × outcomes: how wrong each prediction is. A right or unknown one has 0."""

    def position(self, name: Any) -> int:
        """The column of the outcome that has this name."""
        return position_among(self.names, name)

    def names_at(self, positions: NDArray[np.intp]) -> NDArray[Any]:
        """The names of these outcomes, with None for one that has no name."""
        return np.full(len(positions), None) if self.names is None else self.names[positions]

    # Saving. docs/file-formats.md lists the names.

    @abstractmethod
    def saved(self) -> dict[str, Any]:
        """Its kind and its arrays."""

    @classmethod
    @abstractmethod
    def restored(cls, saved: Mapping[str, Any]) -> "Target":
        """The inverse of `saved`. Raises ValueError if the arrays are not sound."""


def position_among(names: NDArray[Any] | None, name: Any) -> int:
    if names is None:
        raise ValueError("This model predicts a number, so it has no classes to choose from.")
    known = names.tolist()
    if name not in known:
        raise ValueError(f"There is no class {name!r}. The classes are {known}.")
    return known.index(name)
