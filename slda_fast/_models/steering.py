"""The methods that change a fitted ThemeModel's themes."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from dataclasses import replace
from itertools import zip_longest
from typing import Any, TypeVar

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from slda_fast._execution.pairing import together
from slda_fast._models.base import BaseTextModel
from slda_fast._models.decision import Decision
from slda_fast._models.update import updated
from slda_fast._targets import Labels, check_sample_weight
from slda_fast._targets.coding import check_coding, check_range, judged_rows
from slda_fast._text.tokens import Tokens
from slda_fast._themes import Themes
from slda_fast._themes.mentions import MENTION
from slda_fast._themes.regrouping import merged, without
from slda_fast._themes.vocabulary import ContentVectorizer

Self = TypeVar("Self", bound="SteeringMixin")

_MOST_ROWS_JUDGED = 1000
_LEAST_ROWS_FOR_A_RANGE = 50  # fewer may not have reached the ends of their scale


def draw_seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


class SteeringMixin(BaseTextModel):
    """Each method works in place, and an error leaves the model as it was."""

    estimator_: Themes
    vectorizer_: ContentVectorizer
    changes_: dict[str, Any]
    class_weight: Any
    random_state: Any
    _decision: Decision
    _phrases: list[tuple[int, int, str]]

    def merge_topics(self: Self, topics: Iterable[int], name: str | None = None) -> Self:
        """Make several themes one. Predictions do not change.

        The merged theme takes the lowest of the numbers, and later themes move down. Its share is
        the sum of its parts', and a text mentions it as strongly as its strongest part.

        Parameters
        ----------
        topics : list of int
            Two or more themes' numbers.
        name : str, default=None
            By default it is the first name that you gave to any of the parts, or else its words.

        Returns
        -------
        self : ThemeModel
        """
        check_is_fitted(self)
        return self._set_themes(merged(self.estimator_, topics, name))

    def drop_topics(self: Self, topics: Iterable[int]) -> Self:
        """Take some themes out of every table. Predictions do not change.

        Later themes move down, and the other shares are rescaled to sum to 1. What a dropped theme
        said about the label moves to the wording's row of an explanation.

        Parameters
        ----------
        topics : list of int
            The themes' numbers.

        Returns
        -------
        self : ThemeModel
        """
        check_is_fitted(self)
        return self._set_themes(without(self.estimator_, topics))

    def update(self: Self, texts: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from later texts, without the earlier ones, and keep the themes.

        It takes in new words and new classes. Each theme keeps its number, its name and the scale
        of its mentions, and a new subject becomes a theme after the last. The texts count by their
        share of all that the model has seen. Labels in another coding raise ValueError.

        Parameters
        ----------
        texts, y, sample_weight
            As for `fit`.

        Returns
        -------
        self : ThemeModel
            Its `changes_` is a dict: `texts`, their number; `new_words` and `new_classes`, which
            are lists; `new_themes`, from each one's number to its name; and `themes`, a list with
            each theme's `topic`, `name`, `mentions` (the share of these texts), and the `gained`
            and `lost` among its ten top words.
        """
        texts, y, sample_weight = together(texts, y, sample_weight)
        check_is_fitted(self)
        strings = self._strings(texts)
        labels = self._training_labels(texts, strings, y, afresh=False)
        old, tokens = self.estimator_, self._tokens(strings)
        weights = check_sample_weight(sample_weight, len(labels))
        self._check_coding(tokens, labels, weights, may_be_sorted=False)
        target = old.target_.extended(labels).updated(labels, weights, self.class_weight)
        seed = draw_seed(self.random_state)
        n_texts = len(strings) + int(old.network_._kept_statistics().documents)
        vectorizer = copy.copy(self.vectorizer_).set_params(**self._vocabulary_limits(n_texts))
        new = updated(self._decision, vectorizer, target, strings, tokens, labels, weights, seed)

        names, words, n_words = self.topic_names(), self.top_words(), len(self.vocabulary_)
        themes = new.decision.themes.rename_topics(dict(enumerate(names)))
        if hasattr(old, "topic_stability_") and themes.n_components_ == len(names):
            themes.topic_stability_ = old.topic_stability_
        self._phrases = self._phrases + [phrase for phrase in new.phrases if phrase[0] >= n_words]
        self._set_decision(new.decision)
        self.vectorizer_, self.vocabulary_ = new.vectorizer, new.vectorizer.vocabulary
        self._note_texts(tokens, labels.labelled & (weights > 0))
        self.changes_ = {
            "texts": len(strings),
            "new_words": self.vocabulary_[n_words:].tolist(),
            "new_classes": new.new_outcomes,
            "new_themes": dict(list(enumerate(self.topic_names()))[len(names) :]),
            "themes": self._theme_changes(words, tokens),
        }
        return self

    def _check_coding(
        self, tokens: Tokens, labels: Labels, weights: np.ndarray, may_be_sorted: bool = True
    ) -> None:
        """Refuses labels that are coded otherwise than the earlier ones."""
        if self._decision.wording.n_texts >= _LEAST_ROWS_FOR_A_RANGE:
            check_range(self.target_, labels, weights, self._decision.score_range, may_be_sorted)
        if len(rows := judged_rows(labels, weights, _MOST_ROWS_JUDGED)):
            judged = tokens[rows]
            inference = self._decision.infer(judged, self.vectorizer_.count_tokens(judged))
            check_coding(self.target_, labels, weights, rows, inference.expected)

    def _theme_changes(self, old_words: list[list[str]], tokens: Tokens) -> list[dict[str, Any]]:
        strengths = self.estimator_.mentions(self.vectorizer_.count_tokens(tokens))
        rates, names = (strengths >= MENTION).mean(axis=0).tolist(), self.topic_names()
        both = zip_longest(old_words, self.top_words(), fillvalue=())
        return [
            {
                "topic": topic,
                "name": names[topic],
                "mentions": rates[topic],
                "gained": [word for word in after if word not in before],
                "lost": [word for word in before if word not in after],
            }
            for topic, (before, after) in enumerate(both)
        ]

    def _set_decision(self, decision: Decision) -> None:
        self._decision, self.estimator_ = decision, decision.themes

    def _set_themes(self: Self, themes: Themes) -> Self:
        """Regrouping leaves every held-out score as it was but that of the themes alone."""
        self._set_decision(replace(self._decision, themes=themes))
        scores: dict[str, Any] | None = getattr(self, "holdout_scores_", None)
        if scores and "themes_alone" in scores:
            self.holdout_scores_ = scores | {"themes_alone": None}
        return self
