"""The two kinds of label: how each becomes targets, and how scores become predictions."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags, check_array
from sklearn.utils.multiclass import check_classification_targets

from slda_fast._estimators.base import TopicModel
from slda_fast._estimators.labels import (
    check_sample_weight,
    check_weights,
    find_labelled,
    label_column,
)
from slda_fast._estimators.state import Shapes
from slda_fast._execution.blockwise import blockwise, computed
from slda_fast._limits import MAX_CLASSES, MAX_TARGET, MAX_TOPICS

AnyClassifier = TypeVar("AnyClassifier", bound="TopicClassifier")
AnyRegressor = TypeVar("AnyRegressor", bound="TopicRegressor")


def _labelled_part(
    model: TopicModel, predictions: NDArray[Any], y: Any, sample_weight: Any
) -> dict[str, Any]:
    """A metric's arguments, without the rows that have no label."""
    predictions, y, sample_weight = map(computed, (predictions, y, sample_weight))
    y = label_column(y, len(predictions), type(model).__name__)
    labelled, labels = find_labelled(y, model.missing_label)
    weights = check_sample_weight(sample_weight, len(y))
    return {"y_true": labels, "y_pred": predictions[labelled], "sample_weight": weights[labelled]}


class TopicClassifier(ClassifierMixin, TopicModel):
    classes_: NDArray[Any]

    def partial_fit(
        self: AnyClassifier, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> AnyClassifier:
        """Learns from one more batch. The first call needs `classes`, every label to come."""
        if classes is not None:
            classes = np.unique(find_labelled(np.asarray(classes), self.missing_label)[1])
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
        return accuracy_score(**_labelled_part(self, self.predict(X), y, sample_weight))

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
        if labels.dtype.kind == "f" and np.isinf(labels).any():
            raise ValueError("y contains infinity, which is no class.")
        if labels.dtype.kind in "fcO":
            check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(np.unique(labels[weights > 0])) < 2:
            raise ValueError("y has only one class; a classifier needs at least two.")
        if len(self.classes_) > MAX_CLASSES:
            raise ValueError(
                f"y has {len(self.classes_):,} classes, past the limit of {MAX_CLASSES:,}."
            )
        self._class_totals_ = np.zeros(len(self.classes_))

    def _encode_labels(
        self, labels: NDArray[Any], weights: NDArray[np.float64]
    ) -> tuple[NDArray[Any], NDArray[np.float64]]:
        if not (known := np.isin(labels, self.classes_)).all():
            raise ValueError(f"y holds {labels[~known][0]!r}, which is not among the classes.")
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
        check_weights(weights, "class_weight")
        if not weights.any():
            raise ValueError("Every class_weight is zero.")
        return weights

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
        return r2_score(**_labelled_part(self, self.predict(X), y, sample_weight))

    def _set_coefficients(self, coefficients: NDArray[Any], intercept: Any) -> None:
        """From one row, and its intercept, on the standardised scale."""
        self.coef_ = self._target_scale_ * coefficients.astype(np.float64).ravel()
        self.intercept_ = self._target_scale_ * float(np.ravel(intercept)[0]) + self._target_mean_
        if not self.fit_intercept:  # z̄ sums to 1, so the coefficients can carry the mean
            self.coef_, self.intercept_ = self.coef_ + self.intercept_, 0.0

    def _learn_labels(self, labels: NDArray[Any], weights: NDArray[np.float64]) -> None:
        values = _as_numbers(labels)
        self._target_mean_ = float(np.average(values, weights=weights))
        spread = np.sqrt(np.average((values - self._target_mean_) ** 2, weights=weights))
        is_constant = spread == 0 or np.ptp(values[weights > 0]) == 0
        self._target_scale_ = 1.0 if is_constant else float(spread)

    def _encode_labels(
        self, labels: NDArray[Any], weights: NDArray[np.float64]
    ) -> tuple[NDArray[Any], NDArray[np.float64]]:
        targets = (_as_numbers(labels) - self._target_mean_) / self._target_scale_
        return targets, np.ones(len(labels))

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


def _as_numbers(labels: NDArray[Any]) -> NDArray[np.float64]:
    values = check_array(labels, ensure_2d=False, dtype=np.float64, input_name="y")
    if np.abs(values).max() > MAX_TARGET:
        raise ValueError(f"y holds {np.abs(values).max():g}, past the limit of {MAX_TARGET:g}.")
    return values
