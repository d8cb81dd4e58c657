"""The two kinds of label: how each becomes targets, and how scores become predictions."""

from collections.abc import Mapping, Set
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags

from slda_fast._estimators.base import TopicModel
from slda_fast._estimators.labels import (
    check_sample_weight,
    distinct_classes,
    find_labelled,
    is_text,
    label_column,
    real_targets,
    usable_weights,
)
from slda_fast._estimators.state import Shapes
from slda_fast._execution.blockwise import blockwise, computed
from slda_fast._limits import MAX_CLASSES, MAX_DEVIATIONS, MAX_TOPICS

AnyClassifier = TypeVar("AnyClassifier", bound="TopicClassifier")
AnyRegressor = TypeVar("AnyRegressor", bound="TopicRegressor")


def _labelled_part(
    model: TopicModel, predictions: NDArray[Any], y: Any, sample_weight: Any
) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.float64]]:
    """The labels, predictions and weights of the rows that have a label."""
    predictions, y, sample_weight = map(computed, (predictions, y, sample_weight))
    y = label_column(y, len(predictions), type(model).__name__)
    labelled, labels = find_labelled(y, model.missing_label)
    weights = check_sample_weight(sample_weight, len(y))
    if not weights[labelled].any():
        raise ValueError("y has no label to score: every row is missing_label or has zero weight.")
    return labels, predictions[labelled], weights[labelled]


class TopicClassifier(ClassifierMixin, TopicModel):
    classes_: NDArray[Any]

    def partial_fit(
        self: AnyClassifier, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> AnyClassifier:
        """Learns from one more batch. The first call needs `classes`, every label to come."""
        if classes is not None:
            classes = list(classes) if isinstance(classes, Set) else classes
            classes = label_column(classes, len(classes), type(self).__name__)
            classes = distinct_classes(find_labelled(classes, self.missing_label)[1])
        if not self.__sklearn_is_fitted__():
            if classes is None:
                raise ValueError("classes must be passed on the first call to partial_fit.")
        elif classes is not None and not np.array_equal(classes, self.classes_):
            raise ValueError(f"classes={classes!r} differs from the model's, {self.classes_!r}.")
        return self._partial_fit(X, y, sample_weight, classes)

    @blockwise
    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """`transform(X) @ coef_.T + intercept_`; for two classes, the second's log odds."""
        scores = self._scores(X)
        return scores.ravel() if len(self.classes_) == 2 else scores

    @blockwise
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each of `classes_`."""
        return softmax(self._logits(X), axis=1)

    @blockwise
    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class."""
        likeliest = self._logits(X).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on the rows that have a label."""
        labels, predictions, weights = _labelled_part(self, self.predict(X), y, sample_weight)
        if is_text(labels) != is_text(self.classes_):
            raise ValueError(
                f"y holds {labels.item(0)!r} and the classes hold {self.classes_.item(0)!r}; "
                "only one of them is text."
            )
        return float(np.average(labels == predictions, weights=weights))

    def _logits(self, X: Any) -> NDArray[np.float64]:
        scores = self._scores(X)
        return np.hstack([np.zeros_like(scores), scores]) if len(self.classes_) == 2 else scores

    def _set_coefficients(self, by_class: NDArray[Any], intercepts: NDArray[Any]) -> None:
        """From a softmax's row for each class. Two classes keep only the difference."""
        by_class, intercepts = by_class.astype(np.float64), intercepts.astype(np.float64)
        if len(by_class) == 2:
            by_class, intercepts = np.diff(by_class, axis=0), np.diff(intercepts)
        self.coef_, self.intercept_ = by_class, intercepts

    def _learn_labels(self, labels: NDArray[Any], weights: NDArray[np.float64]) -> None:
        self.classes_ = distinct_classes(labels)
        counted = labels[weights > 0]
        if (counted == counted[:1]).all():
            raise ValueError("y has only one class; a classifier needs at least two.")
        if len(self.classes_) > MAX_CLASSES:
            raise ValueError(
                f"y has {len(self.classes_):,} classes, past the limit of {MAX_CLASSES:,}."
            )
        self._class_totals_ = np.zeros(len(self.classes_))

    def _encode_labels(
        self, labels: NDArray[Any], weights: NDArray[np.float64]
    ) -> tuple[NDArray[Any], NDArray[np.float64]]:
        if unknown := set(distinct_classes(labels)) - set(self.classes_):
            raise ValueError(f"y holds '{min(unknown)}', which is not among the classes.")
        targets = np.searchsorted(self.classes_, labels)
        self._class_totals_ = self._class_totals_ + np.bincount(
            targets, weights, len(self.classes_)
        )
        return targets, self._class_weights()[targets]

    def _class_weights(self) -> NDArray[np.float64]:
        """ "balanced" goes by all the rows seen so far, so it serves partial_fit too."""
        if self.class_weight == "balanced":
            totals = self._class_totals_
            seen = totals > 0
            return np.divide(totals.sum(), seen.sum() * totals, np.ones(len(totals)), where=seen)
        given: Mapping[Any, float] = self.class_weight or {}
        classes = self.classes_.tolist()
        # A fold may lack a class, so a spare key is a mistake only beside a class with none.
        if (spare := set(given) - set(classes)) and set(classes) - set(given):
            raise ValueError(f"class_weight names {spare}, but the classes are {classes}.")
        weights = np.array([given.get(label, 1) for label in classes], dtype=np.float64)
        return usable_weights(weights, "class_weight")

    def _default_n_components(self) -> int:
        return min(max(20, 3 * len(self.classes_)), MAX_TOPICS)

    def _state_shapes(self) -> Shapes:
        return super()._state_shapes() | {
            "classes_": ("C",),
            "_class_totals_": ("C",),
            "coef_": ("rows", "K"),
            "intercept_": ("rows",),
        }

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # the checks' data are not counts
        return tags


class TopicRegressor(RegressorMixin, TopicModel):
    """Trains on the standardised target, so that its units and offset do not matter."""

    def partial_fit(self: AnyRegressor, X: Any, y: Any, sample_weight: Any = None) -> AnyRegressor:
        """Learns from one more batch. The first batch sets the target's scale."""
        return self._partial_fit(X, y, sample_weight)

    @blockwise
    def predict(self, X: Any) -> NDArray[np.float64]:
        """`transform(X) @ coef_ + intercept_`."""
        return self._scores(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² on the rows that have a label."""
        labels, predictions, weights = _labelled_part(self, self.predict(X), y, sample_weight)
        return r2_score(real_targets(labels), predictions, sample_weight=weights)

    def _set_coefficients(self, coefficients: NDArray[Any], intercept: Any) -> None:
        """From one row, and its intercept, on the standardised scale."""
        self.coef_ = self._target_scale_ * coefficients.astype(np.float64).ravel()
        self.intercept_ = self._target_scale_ * float(np.ravel(intercept)[0]) + self._target_mean_
        if not self.fit_intercept:  # z̄ sums to 1, so the coefficients can carry the mean
            self.coef_, self.intercept_ = self.coef_ + self.intercept_, 0.0

    def _learn_labels(self, labels: NDArray[Any], weights: NDArray[np.float64]) -> None:
        values, weights = real_targets(labels)[weights > 0], weights[weights > 0]
        self._target_mean_, self._target_scale_ = float(values[0]), 1.0
        if span := float(np.ptp(values)):
            # In units of the span, so that the squares of tiny values do not underflow.
            relative = (values - values.min()) / span
            mean = np.average(relative, weights=weights)
            spread = np.sqrt(np.average((relative - mean) ** 2, weights=weights))
            self._target_mean_ = float(values.min() + span * mean)
            self._target_scale_ = span * max(float(spread), 2 / MAX_DEVIATIONS) or span

    def _encode_labels(
        self, labels: NDArray[Any], weights: NDArray[np.float64]
    ) -> tuple[NDArray[Any], NDArray[np.float64]]:
        values = real_targets(labels)
        deviations = np.where(weights > 0, values - self._target_mean_, 0)
        if (far := np.abs(deviations) > MAX_DEVIATIONS * self._target_scale_).any():
            raise ValueError(
                f"y holds {values[far][0]:g}, past the limit of {MAX_DEVIATIONS:g} standard "
                f"deviations ({self._target_scale_:g}) from the mean ({self._target_mean_:g}) "
                "of the first batch."
            )
        return deviations / self._target_scale_, np.ones(len(labels))

    def _state_shapes(self) -> Shapes:
        return super()._state_shapes() | {
            "_target_mean_": float,
            "_target_scale_": float,
            "coef_": ("K",),
            "intercept_": float,
        }

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # the checks' data are not counts
        return tags
