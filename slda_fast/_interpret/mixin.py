"""The interpretation methods that every estimator has."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from slda_fast._evaluation.copies import Copies
from slda_fast._execution.pairing import together, together_with_options
from slda_fast._files import StrPath
from slda_fast._interpret.diagnostics import diagnostics_table, refitted_stability, topic_stability
from slda_fast._interpret.explanation import Explanations
from slda_fast._interpret.ldavis import to_pyldavis
from slda_fast._interpret.sample import RowChecks, Sample
from slda_fast._interpret.topics import FittedTopics, Topics
from slda_fast._interpret.words import chosen_names, renamed

if TYPE_CHECKING:
    import pandas as pd

Self = TypeVar("Self", bound="InterpretationMixin")


class InterpretationMixin:
    """Methods that say what a fitted topic model has learned."""

    def _seen(self, X: Any) -> np.ndarray:
        """Whether the model has learnt from each document's label."""
        raise NotImplementedError

    def _copies(self, X: Any) -> Copies:
        """What tells which of the documents are copies of one another."""
        raise NotImplementedError

    def _topics(self, vocabulary: Any = None) -> Topics:
        return Topics(cast(FittedTopics, self), vocabulary)

    def _sample(self, X: Any, vocabulary: Any = None) -> Sample:
        return Sample(
            self._topics(vocabulary), RowChecks(partial(self._seen, X), partial(self._copies, X)), X
        )

    def top_words(
        self, vocabulary: Any = None, n_words: int = 10, *, ranking: str = "distinctive"
    ) -> list[list[Any]]:
        """List the words that describe each topic.

        Parameters
        ----------
        vocabulary : sequence of str or dict, default=None
            The word of each column, or a vectoriser's `vocabulary_`. Without it, words are the
            column names seen in `fit`, or else column numbers.
        n_words : int, default=10
            The number of words for each topic.
        ranking : {"distinctive", "probability"}, default="distinctive"
            Favour the words that are likelier in the topic than in the corpus, or list the topic's
            likeliest words.

        Returns
        -------
        list of lists
            The words of each topic, best first.
        """
        return self._topics(vocabulary).top_words(n_words, ranking)

    def topic_names(self, vocabulary: Any = None) -> list[str]:
        """Name each topic.

        Parameters
        ----------
        vocabulary : sequence of str or dict, default=None
            The word of each column, or a vectoriser's `vocabulary_`. Without it, words are the
            column names seen in `fit`, or else column numbers.

        Returns
        -------
        list of str
            The name given to `rename_topics`, or else a few of the topic's words.
        """
        return self._topics(vocabulary).names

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
        self.topic_names_ = renamed(chosen_names(self._topics().model), names)
        return self

    def summary(
        self,
        X: Any,
        y: Any,
        vocabulary: Any = None,
        *,
        n_words: int = 10,
        ranking: str = "distinctive",
    ) -> "pd.DataFrame":
        """Measure each topic's effect on the label, in the drivers table.

        Documents that the model was trained on count only toward `share`, since they would inflate
        the effects. If too few others remain, it raises ValueError. Copies count once.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_words)
            The word counts.
        y : array-like of shape (n_documents,)
            The labels. None, NaN and `missing_label` mark a document that has none.
        vocabulary : sequence of str or dict, default=None
            The word of each column, or a vectoriser's `vocabulary_`. Without it, words are the
            column names seen in `fit`, or else column numbers.
        n_words : int, default=10
            The number of words for each topic.
        ranking : {"distinctive", "probability"}, default="distinctive"
            Favour the words that are likelier in the topic than in the corpus, or list the topic's
            likeliest words.

        Returns
        -------
        DataFrame
            A row for each topic and class, strongest first, with these columns.

            - `topic`, `name`, `words`, and `label` (the class; None for one number).
            - `share`: the topic's mean share of these documents, from 0 to 1.
            - `rate`: the class's rate (0 to 1), or the target's mean, in the `n_strong` documents
              where the topic's share is a standard deviation or more above its mean.
            - `base_rate`: the same over all labelled documents.
            - `effect`: the change, in percentage points or the target's units, when the topic's
              share rises by one standard deviation and the others shrink in proportion.
            - `low`, `high`: its 95% interval; `p_value` and `q_value`, as in `analyze`; and
              `shows_effect`: whether it is found at a false discovery rate of 5% in the table.
            - `signal_probability` and `stability`, where the model has them.
        """
        X, y = together(X, y)
        sample = self._sample(X, vocabulary)
        return sample.drivers(sample.labelled(y), n_words, ranking)

    def explain(self, X: Any, vocabulary: Any = None, *, label: Any = None) -> Explanations:
        """Take each document's decision value apart, by topic and by word.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_words)
            The word counts.
        vocabulary : sequence of str or dict, default=None
            The word of each column, or a vectoriser's `vocabulary_`. Without it, words are the
            column names seen in `fit`, or else column numbers.
        label : scalar, default=None
            The class whose decision value is explained. By default it is the predicted class or,
            with two classes, `classes_[1]`, as in `decision_function`.

        Returns
        -------
        list of Explanation
            One for each document. It prints as text, and a notebook shows it in colour.
        """
        return self._sample(X, vocabulary).explain(label)

    def compare_topics(self, X: Any, groups: Any, vocabulary: Any = None) -> "pd.DataFrame":
        """Compare the topics' shares between groups of documents that the model has not seen.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_words)
            The word counts.
        groups : array-like of shape (n_documents,)
            Each document's group.
        vocabulary : sequence of str or dict, default=None
            The word of each column, or a vectoriser's `vocabulary_`. Without it, words are the
            column names seen in `fit`, or else column numbers.

        Returns
        -------
        DataFrame
            Each topic's mean share (rows) in each group (columns).
        """
        X, groups = together(X, groups)
        return self._sample(X, vocabulary).compare(groups)

    def measure_stability(self: Self, X: Any, y: Any, n_seeds: int = 5, **fit_params: Any) -> Self:
        """Find out which topics recur under other seeds, and set `topic_stability_`.

        A topic's stability, from 0 to 1, is the mean correlation over documents between its share
        and that of its match in each refit. The topics themselves do not change.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_words)
            The training documents' word counts.
        y : array-like of shape (n_documents,)
            The training labels.
        n_seeds : int, default=5
            The number of refits.
        **fit_params : dict
            Passed to `fit`, such as `sample_weight`.

        Returns
        -------
        self
        """
        X, y, fit_params = together_with_options(X, y, fit_params)
        self.topic_stability_ = topic_stability(self._topics(), X, y, n_seeds, **fit_params)
        return self

    def diagnostics(
        self, X: Any, y: Any = None, vocabulary: Any = None, *, n_words: int = 10, n_seeds: int = 3
    ) -> "pd.DataFrame":
        """Measure how sound each topic is. The model does not change.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_words)
            The word counts, of the training documents or of as many others.
        y : array-like of shape (n_documents,), default=None
            The labels, for the refits. Without them, the model's predictions stand in.
        vocabulary : sequence of str or dict, default=None
            The word of each column, or a vectoriser's `vocabulary_`. Without it, words are the
            column names seen in `fit`, or else column numbers.
        n_words : int, default=10
            The number of words by which each topic is judged.
        n_seeds : int, default=3
            The refits that measure stability, unless `measure_stability` has. 0 leaves it NaN.

        Returns
        -------
        DataFrame
            A row for each topic, with these columns.

            - `topic`, `name`, `words`, and `share`: its mean share of these documents.
            - `coherence`: the mean NPMI of its words' pairs, from −1 to 1.
            - `exclusivity`: its mean part of those words' probability in all topics, from 0 to 1.
            - `stability`: as `measure_stability` defines it.
            - `nearest`: the topic whose words are most alike, and their `similarity`, from 0 to 1.
            - `weak`, and its `reasons`: any of "tiny", "incoherent", "unstable" and "duplicate".
        """
        X, y = together(X, y)
        sample = self._sample(X, vocabulary)
        return diagnostics_table(sample, n_words, refitted_stability(self, sample, y, n_seeds))

    def to_pyldavis(self, X: Any, vocabulary: Any = None, **options: Any) -> Any:
        """Prepare the topics for pyLDAvis, in our order. Its topic 1 is our topic 0.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_words)
            The word counts.
        vocabulary : sequence of str or dict, default=None
            The word of each column, or a vectoriser's `vocabulary_`. Without it, words are the
            column names seen in `fit`, or else column numbers.
        **options : dict
            Passed to `pyLDAvis.prepare`.

        Returns
        -------
        pyLDAvis.PreparedData
        """
        return to_pyldavis(self._topics(vocabulary), X, **options)

    def save_report(
        self,
        path: StrPath,
        X: Any,
        y: Any,
        vocabulary: Any = None,
        *,
        title: str | None = None,
        baselines: Mapping[str, float] | None = None,
    ) -> None:
        """Write one offline HTML report of drivers, quality, topics and mistakes.

        Its effects and scores leave out the documents that the model was trained on.

        Parameters
        ----------
        path : str or path
            The file to write.
        X : {array-like, sparse matrix} of shape (n_documents, n_words)
            The word counts.
        y : array-like of shape (n_documents,)
            The labels. None, NaN and `missing_label` mark a document that has none.
        vocabulary : sequence of str or dict, default=None
            The word of each column, or a vectoriser's `vocabulary_`. Without it, words are the
            column names seen in `fit`, or else column numbers.
        title : str, default=None
            The report's heading. By default it is made from the name of `y`.
        baselines : dict, default=None
            The accuracy, or R², of other models on the same documents, by their names.
        """
        from slda_fast._interpret.report import model_report
        from slda_fast._report.page import write_page

        X, y = together(X, y)
        sample = self._sample(X, vocabulary)
        write_page(path, model_report(sample, sample.labelled(y), y, baselines), title)
