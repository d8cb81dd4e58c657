"""The interpretation methods that every estimator has."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from slda_fast._files import StrPath
from slda_fast._interpret.drivers import shares_by_group
from slda_fast._interpret.explanation import Explanations
from slda_fast._interpret.ldavis import to_pyldavis
from slda_fast._interpret.names import chosen_names, renamed
from slda_fast._interpret.protocols import FittedTopics
from slda_fast._interpret.report import write_report
from slda_fast._interpret.sample import Sample
from slda_fast._interpret.stability import topic_stability
from slda_fast._interpret.topics import Topics

if TYPE_CHECKING:
    import pandas as pd

Self = TypeVar("Self", bound="InterpretationMixin")


class InterpretationMixin:
    """Methods that say what a fitted topic model has learned.

    `vocabulary` is the word of each column, as a sequence or as a vectoriser's mapping from word
    to column. Without one, words are the column names seen in `fit`, or else column numbers.
    """

    def _topics(self, vocabulary: Any = None) -> Topics:
        return Topics(cast(FittedTopics, self), vocabulary)

    def _sample(self, X: Any, vocabulary: Any = None) -> Sample:
        return Sample(self._topics(vocabulary), X)

    def top_words(
        self, vocabulary: Any = None, n_words: int = 10, *, ranking: str = "distinctive"
    ) -> list[list[Any]]:
        """Return a list of words for each topic, best first.

        `ranking="distinctive"` favours words that are likelier in the topic than in the corpus;
        `"probability"` lists the topic's likeliest words.
        """
        return self._topics(vocabulary).top_words(n_words, ranking)

    def topic_names(self, vocabulary: Any = None) -> list[str]:
        """Return each topic's name: the one given to `rename_topics`, or a few of its words."""
        return self._topics(vocabulary).names

    def rename_topics(self: Self, names: Mapping[int, str] | Sequence[str]) -> Self:
        """Name some topics (a dict by number) or all (a list); "" restores the automatic name.

        `save` keeps the names, and a new `fit` drops them.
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
        """Return the drivers table: a row per topic and class, strongest first.

        Pass documents that the model was not trained on: training rows inflate the effects.

        Returns
        -------
        DataFrame with the columns

        - `topic`, `name`, `words`, and `label` (the class; None for a regressor);
        - `share`: the topic's mean share of these documents, from 0 to 1;
        - `rate`: the class's rate (0 to 1), or the target's mean, in the `n_strong` documents where
          the topic's share is a standard deviation or more above its mean;
        - `base_rate`: the same over all labelled documents;
        - `effect`: the change, in percentage points or the target's units, when the topic's share
          rises by one standard deviation and the others shrink in proportion;
        - `low`, `high`: its 95% interval, and `shows_effect`: whether that excludes zero;
        - `signal_probability` and `stability`, where the model has them.
        """
        sample = self._sample(X, vocabulary)
        return sample.drivers(sample.labelled(y), n_words, ranking)

    def explain(self, X: Any, vocabulary: Any = None, *, label: Any = None) -> Explanations:
        """Return, for each document, its topics' and words' contributions to the decision value.

        The value explained is that of class `label`. By default it is the predicted class's, or,
        with two classes, the one value of `decision_function`, which favours `classes_[1]`.
        """
        return self._sample(X, vocabulary).explain(label)

    def compare_topics(self, X: Any, groups: Any, vocabulary: Any = None) -> "pd.DataFrame":
        """Return each topic's mean share (rows) in each group of documents (columns)."""
        topics = self._topics(vocabulary)
        return shares_by_group(topics, topics.proportions(X), groups)

    def measure_stability(self: Self, X: Any, y: Any, n_seeds: int = 5, **fit_params: Any) -> Self:
        """Refit copies with `n_seeds` other seeds on the training data; set `topic_stability_`.

        A topic's stability, from 0 to 1, is the mean correlation over documents between its share
        and that of its match in each refit. The model itself does not change.
        """
        self.topic_stability_ = topic_stability(self._topics(), X, y, n_seeds, **fit_params)
        return self

    def to_pyldavis(self, X: Any, vocabulary: Any = None, **options: Any) -> Any:
        """Return pyLDAvis's prepared data, with our topic numbers; `options` go to `prepare`."""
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
        """Write one offline HTML page of drivers, quality, topics and mistakes.

        Pass documents that the model was not trained on. `baselines` maps the names of other
        models to their accuracy, or R², on the same documents.
        """
        write_report(path, self._sample(X, vocabulary), y, title, baselines or {})
