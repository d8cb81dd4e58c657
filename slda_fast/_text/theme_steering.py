"""The methods that change a fitted ThemeModel's themes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from sklearn.utils.validation import check_is_fitted

from slda_fast._text.theme_decision import Decision
from slda_fast._themes import Themes
from slda_fast._themes.regrouping import merged, without

Self = TypeVar("Self", bound="SteeringMixin")


class SteeringMixin:
    """Each method works in place, and an error leaves the model as it was."""

    estimator_: Themes
    _decision: Decision
    _phrases: list[tuple[int, int, str]]

    if TYPE_CHECKING:

        def _set_parts(self, decision: Decision, phrases: list[tuple[int, int, str]]) -> None: ...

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
        return self._show(merged(self.estimator_, topics, name))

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
        return self._show(without(self.estimator_, topics))

    def _show(self: Self, themes: Themes) -> Self:
        self._set_parts(replace(self._decision, themes=themes), self._phrases)
        scores: dict[str, Any] | None = getattr(self, "holdout_scores_", None)
        if scores and "themes_alone" in scores:
            self.holdout_scores_ = scores | {"themes_alone": None}
        return self
