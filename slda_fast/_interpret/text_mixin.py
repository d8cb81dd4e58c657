"""The interpretation methods of a model that reads text and keeps its vocabulary."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from slda_fast._evaluation.copies import Copies
from slda_fast._execution.pairing import together, together_with_options
from slda_fast._files import StrPath
from slda_fast._interpret.diagnostics import diagnostics_table, refitted_stability
from slda_fast._interpret.explanation import Explanations
from slda_fast._interpret.ldavis import to_pyldavis
from slda_fast._interpret.report import write_report
from slda_fast._interpret.sample import RowChecks, TextSample
from slda_fast._interpret.topics import Topics
from slda_fast._targets import text_labels

if TYPE_CHECKING:
    import pandas as pd

Self = TypeVar("Self", bound="TextInterpretationMixin")


class TextInterpretationMixin:
    """The estimators' methods of the same names, for strings and with the vocabulary filled in."""

    estimator_: Any
    vectorizer_: Any
    vocabulary_: Any
    _function_words: frozenset[str]

    if TYPE_CHECKING:

        def _strings(self, texts: Any) -> list[str]: ...

        def _counts(self, texts: Any) -> Any: ...

        def _answers(self, y: Any) -> Any: ...

        def _seen(self, texts: Any) -> np.ndarray: ...

        def _copies(self, texts: Any) -> Copies: ...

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
        topics = self._topics()
        strings = self._strings(texts)
        counts = self._counts(strings)
        return TextSample(topics, self._row_checks(), counts, strings, self.vectorizer_.spans)

    def _row_checks(self) -> RowChecks:
        return RowChecks(self._seen, self._copies, self._answers)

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
    ) -> "pd.DataFrame":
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

    def rename_topics(self: Self, names: Mapping[int, str] | Sequence[str]) -> Self:
        """Give topics names of your own. `save` keeps them, and a new `fit` drops them.

        Parameters
        ----------
        names : dict or list of str
            Names for some topics, by number, or for all. "" restores the automatic name.

        Returns
        -------
        self
        """
        check_is_fitted(self)
        self.estimator_.rename_topics(names)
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
    ) -> "pd.DataFrame":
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
        return self._sample(texts).explain(label)

    def compare_topics(self, texts: Any, groups: Any) -> "pd.DataFrame":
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
        self: Self, texts: Any, y: Any, n_seeds: int = 5, **fit_params: Any
    ) -> Self:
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
    ) -> "pd.DataFrame":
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
    ) -> None:
        """Write one offline HTML page of drivers, quality, topics and mistakes.

        Parameters
        ----------
        path : str or path
            The file to write. It quotes the texts.
        texts : iterable of str, iterable of list of str, or DataFrame
            Those that the model was trained on are left out of the measures, with a warning. If
            too few others remain, it raises ValueError.
        y : array-like
            The labels, in the form that `fit` took. None or NaN marks a text that has none.
        title : str, default=None
            The page's heading. By default it is made from the name of `y`.
        baselines : dict, default=None
            The accuracy, or R², of other models on the same texts, by their names.
        unmasked : bool, default=False
            Whether to show e-mail addresses and phone, card and account numbers.
        """
        texts, y = together(texts, y)
        sample = replace(self._sample(texts), unmasked=unmasked)
        write_report(path, sample, y, title, baselines, getattr(self, "holdout_scores_", None))
