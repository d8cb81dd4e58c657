"""TextModel: a vectoriser and an estimator as one object."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, TransformerMixin, clone, is_regressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from slda_fast._data.rows import Texts
from slda_fast._estimators.base import TopicModel
from slda_fast._estimators.unfolded import UnfoldedSLDAClassifier, UnfoldedSLDARegressor
from slda_fast._files import StrPath
from slda_fast._interpret import TextInterpretationMixin, sketch_texts
from slda_fast._model_file import SaveMixin, describe
from slda_fast._targets import Labels, target_kind, text_labels
from slda_fast._text.file_mixin import FitFileMixin
from slda_fast._text.inputs import as_strings
from slda_fast._text.vectorizer import learn_counts, make_vectorizer
from slda_fast._text.words import readable, stop_list

# With fewer documents than this, too many useful words occur only once to drop them.
SMALL_CORPUS = 1000

# Fitted attributes that a model may lack, with the type of each.
_OPTIONAL_STATE = {
    "text_columns_": list,
    "label_column_": str,
    "holdout_scores_": dict,
    "training_sketch_": np.ndarray,
}


def _estimator_has(method: str) -> Callable[[TextModel], bool]:
    def check(model: TextModel) -> bool:
        estimator = model._current_estimator()
        return estimator is None or hasattr(estimator, method)

    return check


def _from_estimator(attribute: str) -> property:
    return property(
        lambda model: getattr(model.estimator_, attribute), doc=f"The estimator's `{attribute}`."
    )


class TextModel(TextInterpretationMixin, FitFileMixin, SaveMixin, TransformerMixin, BaseEstimator):
    """A supervised topic model of raw text.

    Texts are a sequence of strings, or a DataFrame whose columns are joined. HTML tags and
    entities are removed, and words are lower-cased. A label of None, NaN or "" marks an
    unlabelled text, which still helps to shape the topics.

    Parameters
    ----------
    estimator : one of the five estimators, optional
        It is cloned before fitting. By default `UnfoldedSLDAClassifier`, or
        `UnfoldedSLDARegressor` when the labels are floats with more than two distinct values.
    stop_words : "english", list of str or None, default="english"
        Words to leave out. The English list keeps negations, such as "not" and "never".
    ngram_range : (int, int), default=(1, 1)
        The shortest and longest phrases to count, in words.
    max_features : int or None, default=30000
        The vocabulary's largest size. The most frequent words are kept.
    min_df : "auto", int or float, default="auto"
        The fewest texts (or the least share of them) that a word must occur in. "auto" is 2,
        or 1 with fewer than 1,000 texts.
    random_state : int or RandomState, optional
        If given, it replaces the estimator's.

    Attributes
    ----------
    estimator_ : the fitted estimator
    vectorizer_ : sklearn.feature_extraction.text.CountVectorizer
    vocabulary_ : ndarray of str
        The word of each column of `components_`.
    text_columns_ : list of str
        Only when fitted on a DataFrame.
    label_column_ : str
        Only when the labels had a name.
    holdout_scores_ : dict
        Only when fitted by the command line with held-out rows.
    """

    estimator_: Any
    text_columns_: list[str]
    label_column_: str
    holdout_scores_: dict[str, Any]

    target_ = _from_estimator("target_")
    classes_ = _from_estimator("classes_")
    components_ = _from_estimator("components_")
    n_components_ = _from_estimator("n_components_")
    coef_ = _from_estimator("coef_")
    intercept_ = _from_estimator("intercept_")
    doc_topic_prior_ = _from_estimator("doc_topic_prior_")
    n_iter_ = _from_estimator("n_iter_")
    objective_history_ = _from_estimator("objective_history_")
    topic_shares_ = _from_estimator("topic_shares_")
    topic_stability_ = _from_estimator("topic_stability_")
    topic_word_prior_ = _from_estimator("topic_word_prior_")
    signal_probability_ = _from_estimator("signal_probability_")
    noise_coef_ = _from_estimator("noise_coef_")
    word_weights_ = _from_estimator("word_weights_")

    def __init__(
        self,
        estimator: Any = None,
        *,
        stop_words: str | Iterable[str] | None = "english",
        ngram_range: tuple[int, int] = (1, 1),
        max_features: int | None = 30_000,
        min_df: str | float = "auto",
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.stop_words = stop_words
        self.ngram_range = ngram_range
        self.max_features = max_features
        self.min_df = min_df
        self.random_state = random_state

    def fit(
        self, texts: Any, y: Any, sample_weight: Any = None, *, checkpoint: StrPath | None = None
    ) -> TextModel:
        """Learn the vocabulary, the topics and their link to the labels."""
        return self._start("fit", texts, y, sample_weight=sample_weight, checkpoint=checkpoint)

    def partial_fit(
        self, texts: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> TextModel:
        """Learn from one more batch. The first fixes the vocabulary; a classifier's needs
        `classes`, every label to come."""
        options = {"sample_weight": sample_weight}
        if classes is not None:
            options["classes"] = classes
        if not hasattr(self, "estimator_"):
            return self._start("partial_fit", texts, y, **options)
        strings = self._strings(texts)
        self.estimator_.partial_fit(self._counts(strings), text_labels(y), **options)
        earlier = getattr(self, "training_sketch_", None)
        self.training_sketch_ = sketch_texts(self._readable(strings), earlier=earlier)
        self.__dict__.pop("holdout_scores_", None)
        return self

    def fit_transform(self, texts: Any, y: Any = None, **options: Any) -> np.ndarray:
        """`fit`, then `transform`."""
        if iter(texts) is texts:
            texts = list(texts)
        return self.fit(texts, y, **options).transform(texts)

    def predict(self, texts: Any) -> np.ndarray:
        """Each text's class, or its number."""
        return self._call("predict", texts)

    @available_if(_estimator_has("predict_proba"))
    def predict_proba(self, texts: Any) -> np.ndarray:
        """Each text's class probabilities, in the order of `classes_`."""
        return self._call("predict_proba", texts)

    @available_if(_estimator_has("decision_function"))
    def decision_function(self, texts: Any) -> np.ndarray:
        """`transform(texts) @ coef_.T + intercept_`, flattened for two classes."""
        return self._call("decision_function", texts)

    def transform(self, texts: Any) -> np.ndarray:
        """Each text's topic proportions, which sum to 1."""
        return self._call("transform", texts)

    def perplexity(self, texts: Any) -> float:
        """The perplexity of the texts' known words; lower is better."""
        return self._call("perplexity", texts)

    def score(self, texts: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy or R², over the texts that have a label."""
        counts = self._counts(texts)
        return self.estimator_.score(counts, text_labels(y), sample_weight)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of `transform`'s columns."""
        check_is_fitted(self)
        return self.estimator_.get_feature_names_out()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.target_tags.required = True
        estimator = self._current_estimator()
        if estimator is not None and is_regressor(estimator):
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        else:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags

    def _current_estimator(self) -> Any:
        return getattr(self, "estimator_", self.estimator)

    def _start(self, method: str, texts: Any, y: Any, **options: Any) -> TextModel:
        """Fit from nothing. A failure leaves an earlier fit as it was."""
        strings = as_strings(texts)
        labels = text_labels(y)
        if len(strings) != len(labels):
            raise ValueError(f"There are {len(strings)} texts but {len(labels)} labels.")
        estimator = self._new_estimator(labels)
        vectorizer = self._new_vectorizer(len(strings))
        counts = learn_counts(vectorizer, strings)
        getattr(estimator, method)(counts, labels, **options)

        for name in _OPTIONAL_STATE:
            self.__dict__.pop(name, None)
        self.estimator_ = estimator
        self._set_vocabulary(
            vectorizer.get_feature_names_out(), vectorizer.stop_words, vectorizer.ngram_range
        )
        if isinstance(strings, Texts):
            strings.keep_counts(self.vectorizer_, counts)
        self.training_sketch_ = sketch_texts(self._readable(strings))
        columns = list(getattr(texts, "columns", ()))
        if columns and all(isinstance(name, str) for name in columns):
            self.text_columns_ = columns
        if isinstance(getattr(y, "name", None), str):
            self.label_column_ = y.name
        return self

    def _new_estimator(self, labels: Labels) -> Any:
        estimator: Any
        if self.estimator is None:
            estimator = (
                UnfoldedSLDAClassifier() if target_kind(labels).is_rate else UnfoldedSLDARegressor()
            )
        elif isinstance(self.estimator, TopicModel):
            estimator = clone(self.estimator)
        else:
            raise ValueError(
                "estimator must be one of slda_fast's, such as UnfoldedSLDAClassifier(), "
                f"not {self.estimator!r}."
            )
        if estimator.missing_label is None:
            estimator.set_params(missing_label=np.nan)
        if self.random_state is not None:
            estimator.set_params(random_state=self.random_state)
        return estimator

    def _new_vectorizer(self, n_texts: int) -> CountVectorizer:
        automatic_min_df = 1 if n_texts < SMALL_CORPUS else 2
        return make_vectorizer(
            stop_list(self.stop_words),
            self.ngram_range,
            min_df=automatic_min_df if self.min_df == "auto" else self.min_df,
            max_features=self.max_features,
        )

    def _set_vocabulary(self, words: Any, stop_words: list[str] | None, ngram_range: Any) -> None:
        self.vocabulary_ = np.array(words, dtype=object)
        vectorizer = make_vectorizer(stop_words, ngram_range, vocabulary=self.vocabulary_)
        self.vectorizer_ = vectorizer.fit([])

    def _call(self, method: str, texts: Any) -> Any:
        counts = self._counts(texts)
        return getattr(self.estimator_, method)(counts)

    def _strings(self, texts: Any) -> list[str]:
        return as_strings(texts, getattr(self, "text_columns_", None))

    def _counts(self, texts: Any) -> sp.csr_matrix:
        check_is_fitted(self)
        if isinstance(texts, Texts):
            return texts.counts(self.vectorizer_)
        return self.vectorizer_.transform(self._strings(texts))

    def _readable(self, texts: Any) -> list[str]:
        return [readable(text) for text in self._strings(texts)]

    def _fitted_state(self) -> dict[str, Any]:
        return {
            "estimator_": {**describe(self.estimator_), "state": self.estimator_._fitted_state()},
            "vocabulary_": self.vocabulary_,
            # As fitted: the parameters can be set anew, and a later stop list may differ.
            "stop_words": self.vectorizer_.stop_words,
            "ngram_range": self.vectorizer_.ngram_range,
            **{name: getattr(self, name) for name in _OPTIONAL_STATE if hasattr(self, name)},
        }

    def _restore(self, state: dict[str, Any]) -> None:
        """Undo `_fitted_state`, given its estimator already rebuilt."""
        self.estimator_ = state["estimator_"]
        words = state["vocabulary_"]
        n_words = self.estimator_.n_features_in_
        if len(words) != n_words or not all(isinstance(word, str) for word in words):
            raise ValueError(f"the vocabulary is not a list of {n_words} words")
        self._set_vocabulary(words, state["stop_words"], state["ngram_range"])
        for name, expected in _OPTIONAL_STATE.items():
            if name in state:
                if not isinstance(state[name], expected):
                    raise ValueError(f"{name} is not a {expected.__name__}")
                setattr(self, name, state[name])
