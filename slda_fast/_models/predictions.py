"""The predictions of a model of text, and the fitted attributes that its estimator holds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from slda_fast._execution.pairing import together
from slda_fast._interpret.inference import Inference
from slda_fast._models.dask_texts import by_partition
from slda_fast._targets import text_labels


def from_estimator(attribute: str) -> Any:
    return property(
        lambda model: getattr(model.estimator_, attribute), doc=f"The estimator's `{attribute}`."
    )


def _has_classes(model: Any) -> bool:
    return model.target_.is_rate if hasattr(model, "estimator_") else not model._expects_numbers()


class _WithOutputContainer(TransformerMixin):
    """scikit-learn wraps this method to obey `set_output`, and its wrapper calls the input X."""

    def transform(self: Any, X: Any) -> np.ndarray:
        counts = self._counts(X)
        return self.estimator_.infer(counts).proportions


class PredictionMixin(_WithOutputContainer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Everything that follows from `infer`."""

    estimator_: Any

    target_ = from_estimator("target_")
    classes_ = from_estimator("classes_")
    thresholds_ = property(
        lambda model: model.target_.thresholds,
        doc="For sets of labels, the probability above which each label is predicted.",
    )
    components_ = from_estimator("components_")
    n_components_ = from_estimator("n_components_")
    coef_ = from_estimator("coef_")
    intercept_ = from_estimator("intercept_")
    doc_topic_prior_ = from_estimator("doc_topic_prior_")
    n_iter_ = from_estimator("n_iter_")
    objective_history_ = from_estimator("objective_history_")
    topic_shares_ = from_estimator("topic_shares_")
    topic_stability_ = from_estimator("topic_stability_")
    word_weights_ = from_estimator("word_weights_")

    if TYPE_CHECKING:

        def _counts(self, texts: Any) -> Any: ...

        def _answers(self, y: Any) -> Any: ...

    def _expects_numbers(self) -> bool:
        """Whether the parameters alone say that the labels are numbers."""
        raise NotImplementedError

    def infer(self, texts: Any) -> Inference:
        """Read the texts once, for a caller that wants several results from them.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame

        Returns
        -------
        Inference
            Its `proportions` and `predictions` are those of `transform` and `predict`. Its
            `expected` has a column for each class's probability, or for each predicted number.
        """
        counts = self._counts(texts)
        return self.estimator_.infer(counts)

    @by_partition
    def predict(self, texts: Any) -> Any:
        """Predict each text's labels, in the form that they had in `fit`.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame

        Returns
        -------
        ndarray, list or DataFrame
            An array of classes or numbers; a list with a list or a set of labels for each text; or
            a 2-D array or a DataFrame with the training labels' columns.
        """
        inference = self.infer(texts)
        return inference.target.as_given(inference.predictions, getattr(texts, "index", None))

    @available_if(_has_classes)
    @by_partition
    def predict_proba(self, texts: Any) -> np.ndarray:
        """Predict each text's class probabilities, in the order of `classes_`.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame

        Returns
        -------
        ndarray of shape (n_texts, n_classes)
        """
        return self.infer(texts).expected

    @available_if(_has_classes)
    @by_partition
    def decision_function(self, texts: Any) -> np.ndarray:
        """Return `transform(texts) @ coef_.T + intercept_`, plus a `ThemeModel`'s wording.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame

        Returns
        -------
        ndarray of shape (n_texts, n_classes), or (n_texts,) for two classes
        """
        inference = self.infer(texts)
        return inference.target.decision(inference.scores)

    def transform(self, texts: Any = None, *, X: Any = None) -> np.ndarray:  # type: ignore[override]
        """Infer each text's topic proportions, which sum to 1.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame
        X : optional
            scikit-learn's name for `texts`.

        Returns
        -------
        ndarray of shape (n_texts, n_components)
        """
        return self._transform(texts if X is None else X)

    @by_partition
    def _transform(self, texts: Any) -> np.ndarray:
        return super().transform(texts)

    def perplexity(self, texts: Any) -> float:
        """Return the perplexity of the texts' known words; lower is better.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame

        Returns
        -------
        float
        """
        counts = self._counts(texts)
        return self.estimator_.perplexity(counts)

    def score(self, texts: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy or R², over the texts that have a label.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame
        y : array-like of shape (n_texts,) or (n_texts, n_labels)
            A class, a number, or a list or set of labels for each text; or a table of numbers or
            of 0 and 1. None, NaN or "" marks a text, or a cell, with no label.
        sample_weight : array-like of shape (n_texts,), default=None

        Returns
        -------
        float
        """
        texts, y, sample_weight = together(texts, y, sample_weight)
        scores = self.infer(texts).scores
        return self.estimator_._score(scores, text_labels(self._answers(y)), sample_weight)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of `transform`'s columns."""
        check_is_fitted(self)
        return self.estimator_.get_feature_names_out()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if _has_classes(self):
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags
