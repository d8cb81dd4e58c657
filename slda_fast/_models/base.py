"""What the models of raw text share: all but how they are trained."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from slda_fast._estimators.base import read_labels, score_labelled_rows
from slda_fast._estimators.parameters import resolve
from slda_fast._evaluation.seen_rows import SeenTexts, check_against_sketch
from slda_fast._execution.blockwise import is_dask_frame, label_name
from slda_fast._execution.pairing import together, together_with_options
from slda_fast._files import StrPath
from slda_fast._interpret.diagnostics import diagnostics_table, refitted_stability
from slda_fast._interpret.explanation import Explanations
from slda_fast._interpret.inference import Inference
from slda_fast._interpret.ldavis import to_pyldavis
from slda_fast._interpret.sample import RowChecks, TextSample
from slda_fast._interpret.topics import Topics
from slda_fast._model_file import SaveMixin
from slda_fast._models.labels import (
    column_names,
    labels_of,
    refuse_label_in_texts,
    refuse_label_named,
    row_names,
)
from slda_fast._models.partitions import by_partition
from slda_fast._models.sources import TextSource, dask_source, read_stored_part, table_source
from slda_fast._models.texts import TextPart, TextParts
from slda_fast._models.vectorizers import (
    AnyVectorizer,
    checked_words,
    function_words_of,
    restored_vectorizer,
    saved_vectorizer,
    stop_lists,
)
from slda_fast._tables.remarks import counted
from slda_fast._targets import Labels, check_sample_weight, target_kind, text_labels
from slda_fast._targets.missing import check_answers, without_missing
from slda_fast._text import languages
from slda_fast._text.characters import RULES
from slda_fast._text.copies import are_long, copies_of, ends_of, fingerprints
from slda_fast._text.detection import describe_languages, language_shares
from slda_fast._text.first_rules import FirstVectorizer
from slda_fast._text.inputs import as_strings, some_strings
from slda_fast._text.learnable import TINY_CORPUS
from slda_fast._text.tokens import Tokens
from slda_fast._text.vectorizer import Vectorizer, phrase_sizes

if TYPE_CHECKING:
    import pandas as pd

    from slda_fast._interpret.drivers import Labelled
    from slda_fast._report.result import Report
    from slda_fast._tables.labelled import LabelledTable

# A fit warns if more than this share of its texts have no word of the vocabulary.
_MOST_WORDLESS = 0.25
# `partial_fit` warns if more than this share of the words in a sample of its texts are unknown.
_MOST_UNKNOWN = 0.5
_TEXTS_TO_CHECK = 200
_QUOTES_TO_NAME = 8

# Fitted attributes that a model may lack, with the type of each.
_OPTIONAL_STATE = {
    "text_columns_": list,
    "label_column_": str,
    "label_separator_": str,
    "label_scale_": list,
    "holdout_scores_": dict,
    "training_sketch_": np.ndarray,  # only from a file of format 1 or 2
    "n_wordless_texts_": int,
    "changes_": dict,
}

Namer = Callable[[list[str], list[str]], str]
AnyModel = TypeVar("AnyModel", bound="BaseTextModel")


def from_estimator(attribute: str) -> Any:
    return property(
        lambda model: getattr(model.estimator_, attribute), doc=f"The estimator's `{attribute}`."
    )


def _has_classes(model: BaseTextModel) -> bool:
    is_fitted = hasattr(model, "estimator_")
    return model.target_.is_rate if is_fitted else model._fixed_task() != "regress"


class _WithOutputContainer(TransformerMixin):
    """scikit-learn wraps this method to obey `set_output`, and its wrapper calls the input X."""

    def transform(self: Any, X: Any) -> np.ndarray:
        return self.infer(X).proportions


class BaseTextModel(  # type: ignore[call-arg]
    SaveMixin,
    _WithOutputContainer,
    BaseEstimator,
    auto_wrap_output_keys=None,
):
    """A fit reads its texts into `TextParts`, and a subclass's `_train` learns from those."""

    language: str | list[str]
    stop_words: str | Iterable[str] | None
    extra_stop_words: Iterable[str] | None
    ngram_range: tuple[int, int]
    max_features: int | None
    min_df: str | float
    missing: Any

    _vectorizer_class: ClassVar[type[Vectorizer]] = Vectorizer
    _reads_punctuation: ClassVar[bool] = False
    _unnests_labels: ClassVar[bool] = False
    _needs_label: ClassVar[bool] = True
    # The numbers of texts from which the automatic min_df is 2, 3 and so on.
    _min_df_rises_at: ClassVar[tuple[int, ...]] = (TINY_CORPUS,)

    estimator_: Any
    vectorizer_: AnyVectorizer
    vocabulary_: np.ndarray
    remarks_: list[str]
    text_columns_: list[str]
    label_column_: str
    label_separator_: str
    label_scale_: list[str]
    holdout_scores_: dict[str, Any]
    _function_words: frozenset[str]  # which are skipped when a topic is named
    _seen_texts: SeenTexts
    _is_scale_reversed = False  # whether the table's words said that the label's low end is good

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

    @property
    def language_(self) -> str:
        """The ISO 639-1 code of the language that the fit took, or of the first of several."""
        return self.vectorizer_.language

    @property
    def languages_(self) -> list[str]:
        """The codes of all the languages that the fit took."""
        return list(self.vectorizer_.language_shares)

    def fit_transform(
        self, texts: Any = None, y: Any = None, *, X: Any = None, **options: Any
    ) -> np.ndarray:
        """Fit the model, and return the same texts' topic proportions.

        Parameters
        ----------
        texts, y, **options
            As for `fit`.
        X : optional
            scikit-learn's name for `texts`.

        Returns
        -------
        ndarray of shape (n_texts, n_components)
        """
        texts = texts if X is None else X
        if iter(texts) is texts:
            texts = list(texts)
        return self.fit(texts, y, **options).transform(texts)

    def fit_file(
        self: AnyModel,
        path: StrPath,
        text: str | Sequence[str],
        label: str | Sequence[str],
        *,
        task: str | None = None,
        missing: Any = None,
        checkpoint: StrPath | None = None,
        **options: Any,
    ) -> AnyModel:
        """Learn from every row of a file, in memory that does not grow with the rows.

        It is `slda-fast fit --stream --holdout 0`. Rows with no text are skipped, and rows with
        an empty label are unlabelled. Classes are strings, as the file spells them. On a scale such
        as "1 - Very good", a `ThemeModel`'s `good="auto"` means "low", and is saved as that.

        Parameters
        ----------
        path : str or path-like
            Any table that `read_table` reads.
        text : str or list of str
            The column of text, or several to join.
        label : str or list of str
            The column to predict, or several that hold numbers, or 0 and 1.
        task : {"classify", "regress"}, optional
            By default it follows the model's parameters or, if they leave it open, the labels.
        missing : number, str or list of them, optional
            Labels that mean no answer. If given, it replaces the model's parameter of that name.
        checkpoint : str or path-like, optional
            Progress is kept in this file, and a killed fit resumes from it.
        **options
            The reading options of `read_table`, such as `encoding` and `label_separator`.

        Returns
        -------
        self
            The fitted model. Its `remarks_` list what was read and skipped; they are not saved.
        """
        from slda_fast._tables.labelled import LabelledTable  # a fit to strings needs no pandas

        # A copy is fitted, so that a failure leaves an earlier fit as it was.
        model, fixed = clone(self), self._fixed_task()
        if task and fixed and task != fixed:
            raise ValueError(f"task={task!r} conflicts with the model, which is set to {fixed}.")
        model.missing = options["missing"] = self.missing if missing is None else missing
        table = LabelledTable(path, text, label, task=task or fixed, stream=True, **options)
        remarks = [*table.remarks, table.describe_task()]
        if table.has_numbers and not fixed:  # left to itself, it takes two values for classes
            model._set_to_regress()
        texts = model._read_source(table_source(table, model._n_jobs(afresh=True)))
        model.remarks_ = remarks + model._fit_table(table, texts, checkpoint)
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        parameters = model.get_params(deep=False)
        self.__dict__.update({k: v for k, v in vars(model).items() if k not in parameters})
        self.missing = model.missing
        return self

    # Predictions.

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
        labels = read_labels(self.estimator_, text_labels(self._answers(y)), len(scores))
        return score_labelled_rows(self.target_, scores, labels, sample_weight)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of `transform`'s columns."""
        check_is_fitted(self)
        return self.estimator_.get_feature_names_out()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.target_tags.required = self._needs_label
        if _has_classes(self):
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags

    # Interpretation: the estimators' methods of the same names, with the vocabulary filled in.

    def top_words(self, n_words: int = 10, *, ranking: str = "distinctive") -> list[list[str]]:
        """List the words that describe each topic.

        Parameters
        ----------
        n_words : int, default=10
            The number of words for each topic.
        ranking : {"distinctive", "probability"}, default="distinctive"
            Favour the words that are likelier in the topic than in the corpus, or list the topic's
            likeliest words.

        Returns
        -------
        list of lists of str
            The words of each topic, best first.
        """
        return self._topics().top_words(n_words, ranking)

    def topic_names(self) -> list[str]:
        """Name each topic.

        Returns
        -------
        list of str
            The name given to `rename_topics`, or else a few of the topic's words.
        """
        return self._topics().names

    def topic_table(
        self, n_words: int = 10, *, ranking: str = "distinctive", label: Any = None
    ) -> pd.DataFrame:
        """Return what the model alone knows of each topic, as `slda-fast topics` lists it.

        Parameters
        ----------
        n_words : int, default=10
            The words to list for each topic.
        ranking : {"distinctive", "probability"}, default="distinctive"
            How to choose them.
        label : class, optional
            The class whose weights to give. By default, the one that each topic favours.

        Returns
        -------
        pandas.DataFrame
            A row for each topic, by class and weight: `topic`, `name`, `words`, `share`, `label`
            and `weight`, which is the topic's coefficient.
        """
        return self._topics().weights_table(n_words, ranking, label)

    def rename_topics(
        self: AnyModel, names: Mapping[int, str] | Sequence[str] | Namer, texts: Any = None
    ) -> AnyModel:
        """Give topics names of your own. `save` keeps them, and a new `fit` drops them.

        Parameters
        ----------
        names : dict, list of str or function
            Names for some topics, by number, or for all. "" restores the automatic name. A
            function, such as one that asks a language model, is called as `names(words, quotes)`
            with two lists of str for each topic, and returns its name.
        texts : iterable of str, iterable of list of str, or DataFrame, default=None
            Where the function's quotes come from, with contact details masked. A model keeps no
            texts, so without them there are no quotes.

        Returns
        -------
        self
        """
        check_is_fitted(self)
        if callable(names):
            sample = None if texts is None else self._sample(texts)
            names = [
                names(words, list(sample.typical(k, _QUOTES_TO_NAME).values()) if sample else [])
                for k, words in enumerate(self.top_words())
            ]
        self._rename(names)
        return self

    def summary(
        self,
        texts: Any,
        y: Any,
        *,
        n_words: int = 10,
        ranking: str = "distinctive",
        n_quotes: int = 3,
        unmasked: bool = False,
    ) -> pd.DataFrame:
        """Measure each topic's effect on the label, in the drivers table.

        A `ThemeModel` measures a mention of each theme, as `analyze` does. Its `share` is that of
        the texts that mention the theme, and `n_strong` and `rate` are about those texts.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame
            Those that the model was trained on are left out of the measures, with a warning. If
            too few others remain, it raises ValueError.
        y : array-like
            The labels, in the form that `fit` took. None or NaN marks a text that has none.
        n_words : int, default=10
            The number of words for each topic.
        ranking : {"distinctive", "probability"}, default="distinctive"
            Favour the words that are likelier in the topic than in the corpus, or list the topic's
            likeliest words.
        n_quotes : int, default=3
            The number of typical passages in each row.
        unmasked : bool, default=False
            Whether to show e-mail addresses and phone, card and account numbers.

        Returns
        -------
        DataFrame
            A row for each topic and class, strongest first, with the columns of the estimators'
            `summary` and a list of `quotes`.
        """
        texts, y = together(texts, y)
        sample = replace(self._sample(texts), unmasked=unmasked)
        return sample.drivers(sample.labelled(y), n_words, ranking, n_quotes)

    def explain(self, texts: Any, *, label: Any = None) -> Explanations:
        """Take each text's decision value apart, by topic and by word.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame
            The texts.
        label : scalar, default=None
            The class whose decision value is explained. By default it is the predicted class or,
            with two classes, `classes_[1]`, as in `decision_function`.

        Returns
        -------
        list of Explanation
            One for each text. It prints as text, and a notebook shows its words in colour.
        """
        return self._explain(texts, label)

    def compare_topics(self, texts: Any, groups: Any) -> pd.DataFrame:
        """Compare the topics' shares between groups of texts.

        On the training texts the topics follow the labels, so groups that go with those would seem
        to differ even where the texts do not.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame
            Those that the model was trained on are left out of the measures, with a warning. If
            too few others remain, it raises ValueError.
        groups : array-like of shape (n_texts,)
            Each text's group.

        Returns
        -------
        DataFrame
            Each topic's mean share (rows) in each group (columns). For a `ThemeModel`, the share
            of the group's texts that mention each theme.
        """
        texts, groups = together(texts, groups)
        return self._sample(texts).compare(groups)

    def measure_stability(
        self: AnyModel, texts: Any, y: Any, n_seeds: int = 5, **fit_params: Any
    ) -> AnyModel:
        """Find out which topics recur under other seeds. The topics themselves do not change.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame
            The training texts.
        y : array-like
            The training labels.
        n_seeds : int, default=5
            The number of refits.
        **fit_params : dict
            Passed to the estimator's `fit`, such as `sample_weight`.

        Returns
        -------
        self
            Its tables now have a `stability` column, from 0 to 1.
        """
        texts, y, fit_params = together_with_options(texts, y, fit_params)
        check_is_fitted(self)
        counts, labels = self._counts(texts), text_labels(self._answers(y))
        self.estimator_.measure_stability(counts, labels, n_seeds, **fit_params)
        return self

    def diagnostics(
        self, texts: Any, y: Any = None, *, n_words: int = 10, n_seeds: int = 3
    ) -> pd.DataFrame:
        """Measure how sound each topic is. The model does not change.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame
            The training texts, or as many others.
        y : array-like, default=None
            The labels, for the refits. Without them, the model's predictions stand in.
        n_words : int, default=10
            The number of words by which each topic is judged.
        n_seeds : int, default=3
            The refits that measure stability, unless `measure_stability` has. 0 leaves it NaN.

        Returns
        -------
        DataFrame
            A row for each topic: `topic`, `name`, `words`, `share`, `coherence`, `exclusivity`,
            `stability`, `nearest`, `similarity`, `weak` and `reasons`, as the estimators give them.
        """
        texts, y = together(texts, y)
        sample = self._sample(texts)
        stability = refitted_stability(self, sample, y, n_seeds)
        return diagnostics_table(sample, n_words, stability)

    def to_pyldavis(self, texts: Any, **options: Any) -> Any:
        """Prepare the topics for pyLDAvis, in our order. Its topic 1 is our topic 0.

        Parameters
        ----------
        texts : iterable of str, iterable of list of str, or DataFrame
            The texts that give the topics' sizes and the words' frequencies.
        **options : dict
            Passed to `pyLDAvis.prepare`.

        Returns
        -------
        pyLDAvis.PreparedData
        """
        return to_pyldavis(self._topics(), self._counts(texts), **options)

    def save_report(
        self,
        path: StrPath,
        texts: Any,
        y: Any,
        *,
        title: str | None = None,
        baselines: Mapping[str, float] | None = None,
        unmasked: bool = False,
        with_texts: bool = True,
    ) -> None:
        """Write one offline HTML report of drivers, topics, quality and mistakes.

        Parameters
        ----------
        path : str or path
            The file to write.
        texts : iterable of str, iterable of list of str, or DataFrame
            Those that the model was trained on are left out of the measures, with a warning. If
            too few others remain, it raises ValueError.
        y : array-like
            The labels, in the form that `fit` took. None or NaN marks a text that has none.
        title : str, default=None
            The report's heading. By default it is made from the name of `y`.
        baselines : dict, default=None
            The accuracy, or R², of other models on the same texts, by their names.
        unmasked : bool, default=False
            Whether to show e-mail addresses and phone, card and account numbers.
        with_texts : bool, default=True
            Whether the report has the texts, or a random sample of many. Without, it quotes none.
        """
        from slda_fast._interpret.report import model_report
        from slda_fast._report.page import write_page

        texts, y = together(texts, y)
        sample = replace(self._sample(texts), unmasked=unmasked)
        labelled, holdout = sample.labelled(y), getattr(self, "holdout_scores_", None)
        report = model_report(sample, labelled, y, baselines, holdout)
        write_page(path, self._added_to_report(report, sample, labelled), title, with_texts)

    def _added_to_report(self, report: Report, sample: Any, labelled: Labelled) -> Report:
        """Add to the report what only this kind of model has."""
        return report

    def _topics(self) -> Topics:
        check_is_fitted(self)
        whole_words = self.vectorizer_.whole_words_
        return Topics(
            self.estimator_,
            self.vocabulary_,
            whole_words,
            function_words=self._function_words,
            is_masked=True,
        )

    def _sample(self, texts: Any) -> TextSample:
        topics, strings = self._topics(), self._strings(texts)
        tokens = self._tokens(strings)
        counts, spans = self._counts_of(strings, tokens), self.vectorizer_.spans
        return TextSample(topics, self._row_checks(strings, tokens), counts, strings, spans)

    def _explain(self, texts: Any, label: Any) -> Explanations:
        return self._sample(texts).explain(label)

    def _row_checks(self, strings: list[str], tokens: Tokens) -> RowChecks:
        seen, copies = partial(self._seen, strings, tokens), partial(copies_of, tokens)
        return RowChecks(seen, copies, self._answers)

    def _rename(self, names: Mapping[int, str] | Sequence[str]) -> None:
        self.estimator_.rename_topics(names)

    # What each kind of model provides.

    def _fit_corpus(
        self, texts: TextParts, checkpoint: StrPath | None = None, has_label: bool = True
    ) -> None:
        """Set `estimator_`, and `_remember` the texts."""
        raise NotImplementedError

    def _fixed_task(self) -> str | None:
        """The task that the model's parameters choose, if they do."""
        raise NotImplementedError

    def _set_to_regress(self) -> None:
        """Change parameters that leave the task open, so that any labels are numbers."""
        raise NotImplementedError

    def _n_jobs(self, afresh: bool = False) -> int | None:
        """The threads of the fitted model, or of a new fit."""
        raise NotImplementedError

    # Reading texts to learn from.

    def _read_corpus(self, texts: Any, y: Any, sample_weight: Any) -> TextParts:
        if not is_dask_frame(texts):
            return TextParts.in_memory(self._read(texts, y, sample_weight))
        refuse_label_named(texts, y)
        source = dask_source(texts, y, sample_weight, self._n_jobs(afresh=True))
        return self._read_source(source, label_name(y))

    def _read(self, texts: Any, y: Any, sample_weight: Any = None, afresh: bool = True) -> TextPart:
        """Texts in memory, for a new fit or for the fitted model, less the labels of no answer."""
        texts, y, sample_weight = together(texts, y, sample_weight)
        columns = None if afresh else getattr(self, "text_columns_", None)
        strings = as_strings(texts, columns)
        refuse_label_named(texts, y, columns)
        if y is None and not self._needs_label:
            y = np.full(len(strings), np.nan)
        labels = labels_of(strings, y, unnest=afresh and self._unnests_labels)
        labels = without_missing(labels, self.missing)
        kind = target_kind(labels, self._fixed_task() or "auto") if afresh else self.target_
        check_answers(labels, self.missing, not kind.is_rate, label_name(y), row_names(y))
        refuse_label_in_texts(texts, labels, columns)
        weights = check_sample_weight(sample_weight, len(labels))
        reading = self.language if afresh else self.language_, self._reads_punctuation
        n_jobs, rules = self._n_jobs(afresh), RULES if afresh else self.vectorizer_.scanner.rules
        return TextPart.read(strings, self._known(labels), weights, *reading, n_jobs, rules)

    def _known(self, labels: Labels) -> Labels:
        """The labels, less any that a subclass takes for missing."""
        return labels

    def _read_source(self, source: TextSource, name: Any = None) -> TextParts:
        """Texts that stay on disk or on a cluster. `name` is that of their labels."""
        task = self._fixed_task() or "auto"

        def read(language: Any) -> TextParts:
            settings = language, self._reads_punctuation, self.missing, task == "regress"
            return TextParts.stored(source(partial(read_stored_part, *settings)), task)

        if (texts := read(self.language)).differs_in_casing:
            texts = read(texts.languages)
        labels, counts = texts.tally
        if not target_kind(labels, task).is_rate:
            check_answers(labels, self.missing, True, name, counts=counts)
        return texts

    # Remembering what a fit has read.

    def _fit_table(
        self, table: LabelledTable, texts: TextParts, checkpoint: StrPath | None
    ) -> list[str]:
        """Fit to a table's training texts, and return remarks on their words."""
        self._fit_corpus(texts, checkpoint, bool(table.label_columns))
        table.record_columns(self)
        self._is_scale_reversed = table.is_reversed
        shares = self.vectorizer_.language_shares
        remarks = [describe_languages(shares, self.language == "auto", "--language")]
        if n_wordless := self.n_wordless_texts_:
            remarks.append(f"The topics know no word of {counted(n_wordless, 'training row')}.")
        return remarks

    def _remember(self, texts: TextParts, vectorizer: Vectorizer, n_wordless: int) -> None:
        """Take on what a fit has learnt about its texts, in place of an earlier fit's."""
        self._set_vectorizer(vectorizer)
        self._function_words = function_words_of(vectorizer)
        self._seen_texts = SeenTexts().with_more(*texts.fingerprints)
        self.n_wordless_texts_ = n_wordless
        if n_wordless > _MOST_WORDLESS * texts.n_texts:
            warnings.warn(
                f"{n_wordless:,} of the {texts.n_texts:,} texts have no word of the vocabulary, so "
                "the topics cannot tell them apart. They are empty, or only stop words and rare "
                "words.",
                stacklevel=4,
            )

    def _remember_columns(self: AnyModel, texts: Any, y: Any) -> AnyModel:
        columns = column_names(texts)
        if columns and all(isinstance(name, str) for name in columns):
            self.text_columns_ = columns
        if isinstance(label_name(y), str):
            self.label_column_ = y.name
        return self

    def _remember_batch(self, batch: TextPart, remedy: str | None = None) -> None:
        """The model has learnt from more texts, so its held-out scores no longer hold.

        A batch whose words it cannot take in comes with a `remedy`, for a warning.
        """
        self._seen_texts = self._seen_texts.with_more(*batch.fingerprints)
        self.__dict__.pop("holdout_scores_", None)
        sample = batch.texts[:: len(batch) // _TEXTS_TO_CHECK + 1]
        if remedy and (share := self.vectorizer_.unknown_share(sample)) > _MOST_UNKNOWN:
            warnings.warn(
                f"{share:.0%} of this batch's words are not in the topics' vocabulary, which the "
                f"first fit fixed, so the topics ignore them. {remedy}",
                stacklevel=3,
            )

    # Reading texts for the fitted model.

    def _answers(self, y: Any) -> Any:
        """Labels to compare with a fitted model's predictions, less those that mean no answer."""
        check_is_fitted(self)
        answers = without_missing(y, self.missing)
        if not self.estimator_.target_.is_rate:
            check_answers(text_labels(answers), self.missing, True, label_name(y), row_names(y))
        return answers

    def _strings(self, texts: Any) -> list[str]:
        return some_strings(texts, getattr(self, "text_columns_", None))

    def _check_fitted(self) -> None:
        """scikit-learn's own check would take a third as long as a tweet's prediction."""
        if "estimator_" not in vars(self):
            check_is_fitted(self)

    def _counts(self, texts: Any) -> sp.csr_matrix:
        self._check_fitted()
        return self.vectorizer_.count(self._strings(texts), self._n_jobs())

    def _tokens(self, texts: Any) -> Tokens:
        self._check_fitted()
        return self.vectorizer_.scanner.tokenize(self._strings(texts), self._n_jobs())

    def _counts_of(self, strings: list[str], tokens: Tokens) -> sp.csr_matrix:
        """The counts of texts whose tokens are at hand, which the first rules cannot use."""
        if isinstance(self.vectorizer_, FirstVectorizer):
            return self._counts(strings)
        return self.vectorizer_.count_tokens(tokens, np.float64)

    def _seen(self, strings: list[str], tokens: Tokens) -> np.ndarray:
        """Whether the model has learnt from each text's label."""
        is_long = are_long(tokens)
        if hasattr(self, "training_sketch_"):
            keys = self.vectorizer_.text_keys(list(compress(strings, is_long)))
            check_against_sketch(self.training_sketch_, keys)
        return self._seen_texts.among(fingerprints(tokens), ends_of(tokens), is_long)

    # The vocabulary.

    def _new_vectorizer(self, sizes: Counter[str], n_texts: int) -> Any:
        """An unfitted vectoriser for a corpus that has so many texts in each language."""
        shares = language_shares(sizes, are_guessed=self.language == "auto")
        stop_words, mix = stop_lists(
            shares, self.stop_words, self.extra_stop_words, self._listed_stop_words
        )
        return self._vectorizer_class(
            language=next(iter(shares)),
            mix=mix,
            stop_words=stop_words,
            ngram_range=phrase_sizes(self.ngram_range),
            **self._vocabulary_limits(n_texts),
        )

    def _vocabulary_limits(self, n_texts: int) -> dict[str, Any]:
        automatic = 1 + sum(n_texts >= size for size in self._min_df_rises_at)
        return {"min_df": resolve(self.min_df, automatic), "max_features": self.max_features}

    def _listed_stop_words(self, language: str) -> Iterable[str]:
        return languages.stop_words(language)

    def _set_vectorizer(self, vectorizer: AnyVectorizer) -> None:
        for name in (*_OPTIONAL_STATE, "remarks_", "_is_scale_reversed"):
            self.__dict__.pop(name, None)
        self.vocabulary_ = vectorizer.get_feature_names_out()
        # With its vocabulary as a parameter, a clone in a pipeline gives the same columns.
        self.vectorizer_ = vectorizer.set_params(vocabulary=self.vocabulary_)

    # Model files.

    def _text_state(self) -> dict[str, Any]:
        return {
            "vocabulary_": self.vocabulary_,
            **self._seen_texts.saved(),
            **saved_vectorizer(self.vectorizer_, self._function_words),
            **{name: getattr(self, name) for name in _OPTIONAL_STATE if hasattr(self, name)},
        }

    def _restore_text_state(self, state: dict[str, Any], **fitted: Any) -> None:
        """Undo `_text_state`. `fitted` are further attributes of the vectoriser."""
        self._set_vectorizer(restored_vectorizer(self._vectorizer_class, state, **fitted))
        self._function_words = frozenset(checked_words("function_words", state["function_words"]))
        self._seen_texts = SeenTexts.restored(state)
        for name, expected in _OPTIONAL_STATE.items():
            if name in state:
                if not isinstance(state[name], expected):
                    raise ValueError(f"{name} is not a {expected.__name__}")
                setattr(self, name, state[name])
