"""A fitted model seen through a vocabulary."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.utils.validation import check_is_fitted

from slda_fast._contacts import masked
from slda_fast._interpret.inference import Inference
from slda_fast._interpret.words import (
    WORDS_TO_NAME_FROM,
    automatic_names,
    chosen_names,
    distinct_words,
    top_columns,
    word_list,
)
from slda_fast._targets import Target

if TYPE_CHECKING:
    import pandas as pd

COLUMNS_PER_WHOLE_WORD = 10  # the most that are looked at to find one


class FittedTopics(Protocol):
    """A fitted estimator."""

    target_: Target
    components_: np.ndarray
    topic_shares_: np.ndarray
    coef_: np.ndarray
    intercept_: Any
    objective_history_: Any

    def transform(self, X: Any) -> Any: ...

    def infer(self, X: Any, *, by_entry: bool = False) -> Inference: ...


@dataclass
class Topics:
    """The words, names and target of a fitted model."""

    model: FittedTopics
    vocabulary: Any = None
    # For scripts without spaces: the word to show for each column, or "" to show none.
    whole_words: list[str] | None = None
    # Skipped when a topic is named. A model of counts knows no language, and takes English.
    function_words: frozenset[str] = field(default=ENGLISH_STOP_WORDS, kw_only=True)
    # An earlier release's words, and a user's own tokens, can be addresses or phone numbers.
    is_masked: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        check_is_fitted(self.model)
        if self.vocabulary is None:
            self.vocabulary = getattr(self.model, "feature_names_in_", None)
        self.words = word_list(self.vocabulary, self.model.components_.shape[1])
        self.target = self.model.target_

    def __len__(self) -> int:
        return len(self.model.components_)

    def top_columns(self, n_words: int, ranking: str = "distinctive") -> np.ndarray:
        return top_columns(self.model.components_, self.model.topic_shares_, n_words, ranking)

    def shown_words(self, n_words: int, ranking: str = "distinctive") -> list[dict[int, Any]]:
        """Return each topic's best columns, with the word that a reader sees for each."""
        columns = self.top_columns(n_words, ranking).tolist()
        if self.whole_words is None:
            return [{c: self.words[c] for c in row} for row in columns]
        candidates = self.top_columns(COLUMNS_PER_WHOLE_WORD * n_words, ranking).tolist()
        return [distinct_words(row, self.whole_words, n_words) for row in candidates]

    def top_words(self, n_words: int, ranking: str = "distinctive") -> list[list[Any]]:
        return self._masked([list(words.values()) for words in self.shown_words(n_words, ranking)])

    def _masked(self, words: list[list[Any]]) -> list[list[Any]]:
        return [[masked(word) for word in row] for row in words] if self.is_masked else words

    @cached_property
    def names(self) -> list[str]:
        if self.vocabulary is None:
            automatic = [f"topic {topic}" for topic in range(len(self))]
        else:
            automatic = automatic_names(self.top_words(WORDS_TO_NAME_FROM), self.function_words)
        chosen = chosen_names(self.model)
        return [name or fallback for name, fallback in zip(chosen, automatic, strict=True)]

    def proportions(self, X: Any) -> np.ndarray:
        return np.asarray(self.model.transform(X), dtype=np.float64)

    def weights_table(
        self, n_words: int, ranking: str = "distinctive", label: Any = None
    ) -> "pd.DataFrame":
        """Return `table` with each topic's weight for `label`, or for the class that it favours."""
        coef, _ = self.target.by_outcome(self.model.coef_, self.model.intercept_)
        positions = coef.argmax(axis=0)
        if label is not None:
            positions[:] = self.target.position(label)
        weights = coef[positions, np.arange(len(self))]
        labels = self.target.names_at(positions)
        table = self.table(n_words, ranking).assign(label=labels, weight=weights)
        return table.iloc[np.lexsort((-weights, positions))]

    def table(self, n_words: int, ranking: str = "distinctive") -> "pd.DataFrame":
        """Return a row per topic with what the model alone knows about it."""
        import pandas as pd

        table = pd.DataFrame(
            {
                "topic": np.arange(len(self)),
                "name": self.names,
                "words": self.top_words(n_words, ranking),
                "share": self.model.topic_shares_,
            }
        )
        for column, attribute in (
            ("signal_probability", "signal_probability_"),
            ("stability", "topic_stability_"),
        ):
            if hasattr(self.model, attribute):
                table[column] = getattr(self.model, attribute)
        return table
