"""The loss of each kind of label, with the defaults and the calibration that suit it.

The gradients are in responses.pxi.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import logit

from slda_fast._execution import Rows
from slda_fast._targets import Classes, Groups, LabelSets, NoLabel, Quantities, Quantity, Target

Array = NDArray[np.float64]
Floats = NDArray[np.float32]

# The strength of a prior that the scores' scale is 1. It keeps the scale finite when no held-back
# document is predicted wrongly.
_PULL_TO_ONE = 5.0
_LEAST_RATE = 1e-6  # keeps the first intercept of a class with no document finite


class Calibration(NamedTuple):
    """What the held-back documents say of some scores."""

    loss: float  # after calibration
    scale: float  # multiplies the scores: 1 / temperature


class Descent(NamedTuple):
    """How a linear model of the words descends a loss."""

    total_rate: float  # the first rate times the number of epochs
    curvature: float  # a typical second derivative of the loss
    first_intercept: Array
    margin: float = 0  # by which the true class's score should lead


@dataclass(frozen=True)
class Loss(ABC):
    """All that training knows of a kind of label. The defaults are those for Adam."""

    target: Target

    kernel_number: ClassVar[int]  # its place in the enum of training.pxi
    prior: ClassVar[float]  # the first α
    learning_rate: ClassVar[float]
    coefficient_size: ClassVar[float]  # of the first η
    least_epochs: ClassVar[int] = 10
    # The usual share of the log base rates that a blend takes off its intercept; 0 for never any.
    base_rate_discount: ClassVar[float] = 0

    @property
    def n_outputs(self) -> int:
        return self.target.n_outputs

    @property
    @abstractmethod
    def coefficient_rate(self) -> float:
        """η's learning rate, as a multiple of the topics'."""

    @property
    @abstractmethod
    def generative_share(self) -> float:
        """Multiplies the default weight of the words' likelihood against this loss."""

    @abstractmethod
    def automatic_n_topics(self, n_words: int) -> int: ...

    @abstractmethod
    def first_coefficients(self, groups: Groups, owned: Array, rng: np.random.Generator) -> Array:
        """Outputs × topics, from groups × topics, which is positive where a group owns a topic."""

    def first_intercepts(self) -> Array:
        return np.zeros(self.n_outputs)

    def class_totals(self, rows: Rows) -> Array | None:
        """The weight of each class in the loss, if each document has one class."""
        return None

    @abstractmethod
    def calibrate(self, scores: Array, targets: Array, weights: Array) -> Calibration:
        """The scale with the least loss. `weights` has the targets' shape, and a mean of 1."""

    @abstractmethod
    def descent(self, means: Array) -> Descent:
        """The wording's settings, given each output's mean target."""

    def pseudo_labels(self, posterior: Floats, groups: Groups) -> NDArray[np.floating]:
        """Documents × outputs: the expected targets, given the probability of each group."""
        return posterior @ groups.means

    def hard_targets(self, pseudo_labels: Floats) -> NDArray[np.number]:
        """The targets that the pseudo-labels come nearest to."""
        return pseudo_labels

    def kernel_targets(self, pseudo_labels: Floats) -> NDArray[np.number]:
        """The targets by which the kernel trains on the pseudo-labels."""
        return pseudo_labels

    def target_sums(self, rows: Rows) -> tuple[Array, float]:
        """The sum of the documents' target vectors, and the sum of their squared lengths."""
        return rows.targets.sum(axis=0), float(np.vdot(rows.targets, rows.targets))

    def output_sums(self, targets: Array, weights: Array) -> Array:
        """2 × outputs: each one's weighted sum of targets, and its sum of weights."""
        return np.stack([(weights * targets).sum(axis=0), weights.sum(axis=0)])

    def projected_deviations(self, rows: Rows, means: Array, directions: Array) -> Array:
        """Each document's target vector less `means`, times outputs × directions."""
        return ((rows.targets - means) * (rows.label_weights > 0)) @ directions


class SoftmaxLoss(Loss):
    """The cross-entropy of one class for each document."""

    kernel_number = 0
    base_rate_discount = 0.3
    prior = 0.7
    learning_rate = 0.04
    coefficient_size = 6.0
    least_epochs = 8

    @property
    def coefficient_rate(self) -> float:
        """Between a few classes, a fast η lets every topic fill with words that restate the label.
        So the rate grows with the classes, up to 20 of them."""
        return 0.28 * math.log2(min(self.n_outputs, 20)) ** 2

    @property
    def generative_share(self) -> float:
        """The fewer the classes, the less their labels keep the topics apart, and the more the
        words must."""
        return 1 / math.log2(self.n_outputs)

    def automatic_n_topics(self, n_words: int) -> int:
        """Three for each class, and enough to part a few classes into themes. A small vocabulary
        gets fewer, since topics that share too few words would repeat each other."""
        affordable = max(n_words // 8, 2 * self.n_outputs, 20)
        return min(max(3 * self.n_outputs, 32), affordable)

    def first_coefficients(self, groups: Groups, owned: Array, rng: np.random.Generator) -> Array:
        """Block-diagonal. With fewer topics than classes the blocks overlap, and noise parts the
        classes that they would tie."""
        if len(owned) <= owned.shape[1]:
            return owned
        unit_rows = owned / np.linalg.norm(owned, axis=1, keepdims=True).clip(1)
        return unit_rows + rng.normal(scale=0.7, size=owned.shape)

    def calibrate(self, scores: Array, targets: Array, weights: Array) -> Calibration:
        classes, weights = targets[:, 0].astype(np.intp), weights[:, 0]
        margins = np.array(scores.T, order="C")  # NumPy sums long rows faster than short ones
        margins -= margins.max(axis=0)
        true_margin = weights @ margins[classes, np.arange(len(classes))]

        def loss(scale: float) -> float:
            normalisers = np.log(np.exp(scale * margins).sum(axis=0))
            return weights @ normalisers - scale * true_margin

        return _best_scale(loss)

    def descent(self, means: Array) -> Descent:
        """The more classes there are, the wider the margin that a confident choice needs."""
        priors = np.log(means.clip(_LEAST_RATE, 1 - _LEAST_RATE))
        margin = math.log(max(self.n_outputs - 1, 1))
        return Descent(8 * math.log2(self.n_outputs), 0.3, priors - priors.mean(), margin)

    def class_totals(self, rows: Rows) -> Array:
        weights = rows.weights * rows.label_weights[:, 0]
        totals = np.bincount(rows.targets[:, 0].astype(np.intp), weights, self.n_outputs)
        return totals.astype(np.float64)

    def pseudo_labels(self, posterior: Floats, groups: Groups) -> Floats:
        return posterior

    def hard_targets(self, pseudo_labels: Floats) -> NDArray[np.intp]:
        return pseudo_labels.argmax(axis=1)[:, None]

    def kernel_targets(self, pseudo_labels: Floats) -> Array:
        """A class of −1 tells the kernel to read the document's probabilities."""
        return np.full((len(pseudo_labels), 1), -1.0)

    def target_sums(self, rows: Rows) -> tuple[Array, float]:
        sizes = np.bincount(rows.targets[:, 0].astype(np.intp), minlength=self.n_outputs)
        return sizes.astype(np.float64), float(len(rows.targets))

    def output_sums(self, targets: Array, weights: Array) -> Array:
        sizes = np.bincount(targets[:, 0].astype(np.intp), weights[:, 0], self.n_outputs)
        return np.stack([sizes, np.full(len(sizes), sizes.sum())])

    def projected_deviations(self, rows: Rows, means: Array, directions: Array) -> Array:
        return directions[rows.targets[:, 0].astype(np.intp)] - means @ directions


class SquaredLoss(Loss):
    """Half the squared error of each standardised number."""

    kernel_number = 1
    prior = 3.0
    learning_rate = 0.03
    coefficient_size = 1.7

    @property
    def coefficient_rate(self) -> float:
        return 2.5

    @property
    def generative_share(self) -> float:
        return 0.4

    def automatic_n_topics(self, n_words: int) -> int:
        return 20

    def first_coefficients(self, groups: Groups, owned: Array, rng: np.random.Generator) -> Array:
        """Each topic starts at the mean target of its group."""
        return groups.means.T @ owned

    def calibrate(self, scores: Array, targets: Array, weights: Array) -> Calibration:
        """Training on parts of documents leaves the scores of whole new ones too near the mean."""
        scores, targets, weights = scores.ravel(), targets.ravel(), weights.ravel()
        slope = (weights @ (scores * targets) + _PULL_TO_ONE) / (weights @ scores**2 + _PULL_TO_ONE)
        scale = float(np.clip(slope, 0.05, 20))
        return Calibration(float(weights @ (scale * scores - targets) ** 2), scale)

    def descent(self, means: Array) -> Descent:
        return Descent(1.5, 1, means)


@dataclass(frozen=True)
class LogisticLoss(Loss):
    """The sum of each label's own cross-entropy."""

    target: LabelSets

    kernel_number = 2
    prior = 0.7
    learning_rate = 0.04
    coefficient_size = 15.0

    @property
    def coefficient_rate(self) -> float:
        """As for classes, it grows with the labels. Each score must also climb from its label's
        low intercept, so it is larger."""
        return math.log2(min(self.n_outputs + 1, 20)) ** 2

    @property
    def generative_share(self) -> float:
        return 1 / math.log2(self.n_outputs + 1)

    def automatic_n_topics(self, n_words: int) -> int:
        return SoftmaxLoss(self.target).automatic_n_topics(n_words)

    def first_coefficients(self, groups: Groups, owned: Array, rng: np.random.Generator) -> Array:
        """A topic raises each label by that label's share of the topic's group."""
        return groups.means.T @ owned

    def first_intercepts(self) -> Array:
        return logit(self.target.rates)

    def calibrate(self, scores: Array, targets: Array, weights: Array) -> Calibration:
        margins, weights = (scores * (1 - 2 * targets)).ravel(), weights.ravel()
        return _best_scale(lambda scale: float(weights @ np.logaddexp(0, scale * margins)))

    def descent(self, means: Array) -> Descent:
        return Descent(64, 0.25, logit(means.clip(_LEAST_RATE, 1 - _LEAST_RATE)))


def _best_scale(loss: Callable[[float], float]) -> Calibration:
    def with_prior(log_scale: float) -> float:
        return loss(np.exp(log_scale)) + _PULL_TO_ONE * log_scale**2

    best = minimize_scalar(with_prior, bounds=(-3, 3), method="bounded", options={"xatol": 1e-2})
    return Calibration(float(best.fun), float(np.exp(best.x)))


_LOSSES: dict[type[Target], type[Loss]] = {
    Classes: SoftmaxLoss,
    Quantity: SquaredLoss,
    NoLabel: SquaredLoss,
    Quantities: SquaredLoss,
    LabelSets: LogisticLoss,
}


def loss_for(target: Target) -> Loss:
    return _LOSSES[type(target)](target)
