"""The methods that scikit-learn expects of a classifier and of a regressor."""

from collections.abc import Set
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from slda_fast._estimators.base import TopicModel, read_labels
from slda_fast._execution.blockwise import blockwise
from slda_fast._execution.pairing import together_unless_blocks
from slda_fast._targets import Classes, Quantity, Target, named_target

AnyClassifier = TypeVar("AnyClassifier", bound="TopicClassifier")
AnyRegressor = TypeVar("AnyRegressor", bound="TopicRegressor")


class TopicClassifier(ClassifierMixin, TopicModel):
    _task = "classify"
    _target_kinds: ClassVar[tuple[type[Target], ...]] = (Classes,)

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, in the order of `predict_proba`'s columns."""
        return np.asarray(self.target_.names)

    def partial_fit(
        self: AnyClassifier, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> AnyClassifier:
        """Learn from one more batch of documents.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_words)
            The word counts.
        y : array-like of shape (n_documents,)
            The labels.
        classes : array-like of shape (n_classes,), default=None
            Every class that will ever occur. The first call needs it, unless y is a matrix.
        sample_weight : array-like of shape (n_documents,), default=None
            A document of weight 2 counts as two documents.

        Returns
        -------
        self
        """
        X, y, sample_weight = together_unless_blocks(X, y, sample_weight)
        labels, named = read_labels(self, y), None
        if classes is not None:
            classes = read_labels(self, list(classes) if isinstance(classes, Set) else classes)
        if not self.__sklearn_is_fitted__():
            named = named_target(labels, classes)
        elif classes is not None and set(classes.given().tolist()) != set(self.classes_.tolist()):
            raise ValueError(
                f"classes={classes.given()!r} differs from the model's, {self.classes_!r}."
            )
        return self._partial_fit(X, labels, sample_weight, named)

    @blockwise
    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Compute each class's score, `transform(X) @ coef_.T + intercept_`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_words)
            The word counts.

        Returns
        -------
        ndarray of shape (n_documents, n_classes) or (n_documents,)
            With two classes there is one score, the log odds of `classes_[1]`. For sets of labels
            a positive score means that the label is predicted.
        """
        scores = self.infer(X).scores  # this comes first, since it checks that there is a fit
        return self.target_.decision(scores)

    @blockwise
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Compute each class's probability.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_words)
            The word counts.

        Returns
        -------
        ndarray of shape (n_documents, n_classes)
            The columns are in the order of `classes_`. For sets of labels each is its label's own
            probability, so a row need not sum to 1.
        """
        return self.infer(X).expected

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # the checks' data are not counts
        return tags

    # ClassifierMixin comes first among the bases, and its `score` knows no missing labels.
    score = TopicModel.score


class TopicRegressor(RegressorMixin, TopicModel):
    _task = "regress"
    _target_kinds: ClassVar[tuple[type[Target], ...]] = (Quantity,)

    def partial_fit(self: AnyRegressor, X: Any, y: Any, sample_weight: Any = None) -> AnyRegressor:
        """Learn from one more batch of documents. The first batch sets the target's scale.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_words)
            The word counts.
        y : array-like of shape (n_documents,)
            The numbers to predict.
        sample_weight : array-like of shape (n_documents,), default=None
            A document of weight 2 counts as two documents.

        Returns
        -------
        self
        """
        X, y, sample_weight = together_unless_blocks(X, y, sample_weight)
        return self._partial_fit(X, y, sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # the checks' data are not counts
        return tags

    # RegressorMixin comes first among the bases, and its `score` knows no missing labels.
    score = TopicModel.score
