"""The words that stand for a topic."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

# Weight of a word's log probability against its log lift, in Sievert and Shirley's relevance.
PROBABILITY_WEIGHT = {"distinctive": 0.5, "probability": 1.0}


def word_probabilities(components: np.ndarray) -> np.ndarray:
    """Return the K×V matrix whose rows are the topics' distributions over words."""
    weights = np.asarray(components, dtype=np.float64)
    return weights / weights.sum(axis=1, keepdims=True)


def word_list(vocabulary: Any, n_columns: int) -> list[Any]:
    """Return the word of each column, from a sequence or a mapping in either direction."""
    if vocabulary is None:
        return list(range(n_columns))
    if isinstance(vocabulary, Integral):
        raise ValueError(f"The first argument is the vocabulary. Pass n_words={vocabulary}.")
    if len(vocabulary) != n_columns:
        raise ValueError(
            f"The vocabulary has {len(vocabulary)} words, but the model has {n_columns}."
        )
    if isinstance(vocabulary, Mapping):
        columns = set(range(n_columns))
        if set(vocabulary.values()) == columns:
            vocabulary = sorted(vocabulary, key=vocabulary.__getitem__)
        elif set(vocabulary) == columns:  # such as gensim's Dictionary
            vocabulary = [vocabulary[column] for column in range(n_columns)]
        else:
            raise ValueError(
                "A vocabulary given as a mapping must go from words to columns, or the reverse."
            )
    return [str(word) for word in vocabulary]


def top_columns(
    components: np.ndarray, topic_shares: np.ndarray, n_words: int, ranking: str = "distinctive"
) -> np.ndarray:
    """Return the columns of each topic's best words, best first."""
    if ranking not in PROBABILITY_WEIGHT:
        raise ValueError(f"ranking must be 'distinctive' or 'probability', not {ranking!r}.")
    if not isinstance(n_words, Integral) or n_words < 1:
        raise ValueError(f"n_words must be a positive integer, not {n_words!r}.")
    topics = word_probabilities(components)
    corpus = np.maximum(topic_shares @ topics, np.finfo(np.float64).tiny)
    # Relevance is log β − (1 − weight) log p; its exponential ranks alike and allows β = 0.
    topics /= corpus ** (1 - PROBABILITY_WEIGHT[ranking])
    # The copy frees each row's full ordering.
    return np.array([np.argsort(-row, kind="stable")[:n_words].copy() for row in topics])


def distinct_words(columns: list[int], whole_words: list[str], n_words: int) -> dict[int, str]:
    """Return the first columns whose whole words differ, with those words."""
    first_column: dict[str, int] = {}
    for column in columns:
        if whole_words[column] and len(first_column) < n_words:
            first_column.setdefault(whole_words[column], column)
    return {column: word for word, column in first_column.items()}
