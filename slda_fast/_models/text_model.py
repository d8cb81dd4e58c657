"""TextModel: a vectoriser and an estimator as one object."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import clone, is_regressor

from slda_fast._estimators.base import TopicModel, read_labels
from slda_fast._estimators.unfolded import UnfoldedSLDAClassifier, UnfoldedSLDARegressor
from slda_fast._files import StrPath
from slda_fast._model_file import saved_model
from slda_fast._models.base import BaseTextModel, from_estimator
from slda_fast._models.term_counts import count_terms, learn_vocabulary
from slda_fast._models.texts import TextParts, count_wordless
from slda_fast._targets import Labels, target_kind


class DefaultEstimator(UnfoldedSLDAClassifier):
    """Holds the parameters that were set for `estimator=None`. The labels still choose its kind."""

    def for_labels(self, labels: Labels) -> UnfoldedSLDAClassifier | UnfoldedSLDARegressor:
        if target_kind(labels).is_rate:
            return UnfoldedSLDAClassifier(**self.get_params())
        return self.as_regressor()

    def as_regressor(self) -> UnfoldedSLDARegressor:
        defaults = UnfoldedSLDAClassifier().get_params()
        changed = {k: v for k, v in self.get_params().items() if repr(v) != repr(defaults[k])}
        return UnfoldedSLDARegressor().set_params(**changed)


class TextModel(BaseTextModel):
    """A supervised topic model of raw text, in any language.

    Texts are a sequence of strings, a DataFrame whose columns are joined, or a sequence of lists
    of tokens from a segmenter of your own. Markup, links and e-mail addresses are removed, and
    case is folded. A label of None, NaN or "" marks an unlabelled text, which still helps to
    shape the topics.

    Parameters
    ----------
    estimator : one of the five estimators, default=None
        It is cloned before fitting, and its `n_jobs` is the tokeniser's too. None means
        `UnfoldedSLDAClassifier`, or `UnfoldedSLDARegressor` when the labels are floats with a
        fraction or more than two distinct values.
    language : str or list of str, default="auto"
        An ISO 639-1 code or an English name, such as "de" or "german", or several. It chooses the
        casing and each text's default stop words. "auto" tells them from the texts.
    stop_words : str, list of str or None, default="auto"
        Words and phrases to leave out. "auto" is the list of `language`, and a name such as
        "english" is that language's. The English list keeps negations, such as "not" and "never".
    extra_stop_words : list of str, default=None
        Words and phrases to leave out besides.
    ngram_range : (int, int), default=(1, 1)
        The shortest and longest phrases to count, in neighbouring words.
    max_features : int or None, default=30000
        The vocabulary's largest size. The most frequent words are kept.
    min_df : "auto", int or float, default="auto"
        The fewest texts (or the least share of them) that a word must occur in. "auto" is 2,
        or 1 with fewer than 20 texts. With 1, the model holds words that one text alone had.
    missing : number, str or list of them, default=None
        Labels that mean no answer, such as 99 or "Don't know". By default a number that looks like
        such a code is an error; `[]` says that every value is real.
    random_state : int or RandomState, default=None
        If given, it replaces the estimator's.

    Attributes
    ----------
    estimator_ : estimator
        The fitted estimator. Its fitted attributes, such as `classes_`, `components_` and `coef_`,
        can be read from this model too.
    vectorizer_ : sklearn.feature_extraction.text.CountVectorizer
        Its `transform` gives the counts that `estimator_` takes.
    vocabulary_ : ndarray of str, of shape (n_words,)
        The word of each column of `components_`.
    language_ : str
        The code of the language that the fit took, or of the first of several.
    languages_ : list of str
        The codes of all of them.
    n_wordless_texts_ : int
        The training texts that have no word of the vocabulary.
    text_columns_ : list of str
        Only when fitted on a DataFrame.
    label_column_ : str
        Only when the labels had a name.
    label_scale_ : list of str
        After a fit to a table: the answers of a scale in words, from the lowest up.
    label_separator_ : str
        Only when a file's labels were split at one.
    holdout_scores_ : dict
        Only when fitted by the command line with held-out rows.

    Examples
    --------
    >>> from slda_fast import TextModel
    >>> texts = ["Der Deckel ist kaputt und sie ist undicht", "Ein schönes Geschenk für uns"] * 20
    >>> model = TextModel(random_state=0).fit(texts, ["bad", "good"] * 20)
    >>> model.language_
    'de'
    >>> model.vocabulary_.tolist()
    ['deckel', 'geschenk', 'kaputt', 'schönes', 'undicht']
    >>> model.predict(["Schon wieder KAPUTT!"]).tolist()
    ['bad']
    """

    _unnests_labels = True

    topic_word_prior_ = from_estimator("topic_word_prior_")
    signal_probability_ = from_estimator("signal_probability_")
    noise_coef_ = from_estimator("noise_coef_")

    def __init__(
        self,
        estimator: TopicModel | None = None,
        *,
        language: str | list[str] = "auto",
        stop_words: str | Iterable[str] | None = "auto",
        extra_stop_words: Iterable[str] | None = None,
        ngram_range: tuple[int, int] = (1, 1),
        max_features: int | None = 30_000,
        min_df: str | float = "auto",
        missing: Any = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.language = language
        self.stop_words = stop_words
        self.extra_stop_words = extra_stop_words
        self.ngram_range = ngram_range
        self.max_features = max_features
        self.min_df = min_df
        self.missing = missing
        self.random_state = random_state

    def fit(
        self, texts: Any, y: Any, sample_weight: Any = None, *, checkpoint: StrPath | None = None
    ) -> TextModel:
        """Learn the vocabulary, the topics and their link to the labels.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame
            A Dask Series or DataFrame is fitted on the active cluster.
        y : array-like of shape (n_texts,) or (n_texts, n_labels)
            A class, a number, or a list or set of labels for each text; or a table of numbers or
            of 0 and 1. None, NaN or "" marks a text, or a cell, with no label.
        sample_weight : array-like of shape (n_texts,), default=None
        checkpoint : str or path, default=None
            A file in which to save progress. The same call resumes from it.

        Returns
        -------
        self : TextModel
        """
        self._fit_corpus(self._read_corpus(texts, y, sample_weight), checkpoint)
        return self._remember_columns(texts, y)

    def partial_fit(
        self, texts: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> TextModel:
        """Learn from one more batch. The first fixes the language and the vocabulary.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame
        y : array-like of shape (n_texts,) or (n_texts, n_labels)
            A class, a number, or a list or set of labels for each text; or a table of numbers or
            of 0 and 1. None, NaN or "" marks a text, or a cell, with no label.
        classes : array-like, default=None
            Every label to come. A classifier's first batch needs it.
        sample_weight : array-like of shape (n_texts,), default=None

        Returns
        -------
        self : TextModel
        """
        is_first = not hasattr(self, "estimator_")
        batch = self._read(texts, y, sample_weight, afresh=is_first)
        options = {"sample_weight": batch.weights} | (
            {} if classes is None else {"classes": classes}
        )
        if not is_first:
            self.estimator_.partial_fit(
                self._counts_of(batch.texts, batch.tokens), batch.labels, **options
            )
            self._remember_batch(batch, "Fit a new model, with a larger first batch.")
            return self
        vectorizer = self._new_vectorizer(batch.languages, len(batch))
        vectorizer.learn_tokens(batch.tokens)
        counts, estimator = vectorizer.count_tokens(batch.tokens), self._new_estimator(batch.labels)
        self.estimator_ = estimator.partial_fit(counts, batch.labels, **options)
        n_wordless = int(np.count_nonzero(counts.getnnz(axis=1) == 0))
        self._remember(TextParts.in_memory(batch), vectorizer, n_wordless)
        return self._remember_columns(texts, y)

    def set_params(self, **params: Any) -> TextModel:
        """Set parameters, as scikit-learn does. `estimator__…` also serves the default one."""
        is_default = params.get("estimator", self.estimator) is None
        if is_default and any(name.startswith("estimator__") for name in params):
            params["estimator"] = DefaultEstimator()
        return super().set_params(**params)

    def _fit_corpus(
        self, texts: TextParts, checkpoint: StrPath | None = None, has_label: bool = True
    ) -> None:
        estimator = self._new_estimator(texts.tally.labels)
        vectorizer = learn_vocabulary(texts, self._new_vectorizer(texts.languages, texts.n_used))
        counts = count_terms(texts, vectorizer, estimator)
        self.estimator_ = estimator.fit(counts, None, checkpoint=checkpoint)
        self._remember(texts, vectorizer.result(), count_wordless(counts))

    def _fixed_task(self) -> str | None:
        if self.estimator is None or isinstance(self.estimator, DefaultEstimator):
            return None
        return "regress" if is_regressor(self.estimator) else "classify"

    def _set_to_regress(self) -> None:
        self.estimator = (self.estimator or DefaultEstimator()).as_regressor()

    def _n_jobs(self, afresh: bool = False) -> int | None:
        return getattr(self.estimator if afresh else self.estimator_, "n_jobs", -1)

    def _known(self, labels: Labels) -> Labels:
        return read_labels(self._new_estimator(labels), labels)

    def _new_estimator(self, labels: Labels) -> TopicModel:
        estimator = DefaultEstimator() if self.estimator is None else self.estimator
        if isinstance(estimator, DefaultEstimator):
            estimator = clone(estimator).for_labels(labels)
        elif isinstance(estimator, TopicModel):
            estimator = clone(estimator)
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

    def _fitted_state(self) -> dict[str, Any]:
        return {"estimator_": saved_model(self.estimator_), **self._text_state()}

    def _restore(self, state: dict[str, Any]) -> None:
        """Undo `_fitted_state`, given its estimator already rebuilt."""
        self.estimator_ = state["estimator_"]
        self._restore_text_state(state)
        if len(self.vocabulary_) != (n_words := self.estimator_.n_features_in_):
            raise ValueError(f"the vocabulary is not a list of {n_words} words")
