"""The interpretation methods that every estimator has."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .words import top_columns, word_list


class InterpretationMixin:
    """Methods that say what a fitted topic model has learned."""

    components_: np.ndarray
    topic_shares_: np.ndarray

    def top_words(
        self, vocabulary: Any = None, n_words: int = 10, *, ranking: str = "distinctive"
    ) -> list[list[Any]]:
        """Return a list of words for each topic, best first."""
        check_is_fitted(self)
        words = word_list(vocabulary, self.components_.shape[1])
        columns = top_columns(self.components_, self.topic_shares_, n_words, ranking)
        return [[words[column] for column in row] for row in columns]
