"""The words that stand for a topic, and its name."""

from collections.abc import Container, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

# Weight of a word's log probability against its log lift, in Sievert and Shirley's relevance.
PROBABILITY_WEIGHT = {"distinctive": 0.5, "probability": 1.0}

WORDS_IN_NAME, WORDS_TO_NAME_FROM = 3, 10
SHARED_STEM = 4  # letters that two words must begin with to count as forms of one word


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


def automatic_names(
    top_words: Sequence[Sequence[str]], function_words: Container[str]
) -> list[str]:
    """Name each topic by its first few unlike words; no two names are equal."""
    names: list[str] = []
    for topic, words in enumerate(top_words):
        chosen: list[str] = []
        for word in sorted(words, key=lambda term: _says_little(term, function_words)):
            if len(chosen) < WORDS_IN_NAME and not any(_alike(word, other) for other in chosen):
                chosen.append(word)
        name = ", ".join(chosen)
        names.append(f"{name} ({topic})" if name in names else name)
    return names


def _says_little(term: str, function_words: Container[str]) -> bool:
    """Numbers, single letters and words such as "not" may predict a label, but make poor names."""
    return all(
        word in function_words or word.endswith("n't") or word[0] in "@0123456789" or len(word) == 1
        for word in term.split()
    )


def _alike(term: str, other: str) -> bool:
    """Say whether two words or phrases share a word, allowing for endings such as -s and -ed."""
    return any(_same_stem(a, b) for a in term.split() for b in other.split())


def _same_stem(a: str, b: str) -> bool:
    shorter, longer = sorted((a, b), key=len)
    stem = shorter[: max(SHARED_STEM, len(shorter) - 2)]
    if len(stem) < SHARED_STEM or not longer.isalpha():
        return longer in (shorter, shorter + "s")
    return longer.startswith(stem)


def chosen_names(model: Any) -> list[str]:
    """Return the names that the user gave, with "" for the other topics."""
    return list(getattr(model, "topic_names_", [""] * len(model.components_)))


def check_topic(topic: Any, n_topics: int) -> None:
    if not isinstance(topic, Integral) or topic not in range(n_topics):
        raise ValueError(f"There is no topic {topic!r}: they are 0 to {n_topics - 1}.")


def renamed(current: Sequence[str], names: Mapping[int, str] | Sequence[str]) -> np.ndarray:
    """Return `current` with the given names in place."""
    if not isinstance(names, Mapping):
        if isinstance(names, str) or len(names) != len(current):
            raise ValueError(f"Give a list of {len(current)} names, or a dict from topic to name.")
        names = dict(enumerate(names))
    result = np.array(current, dtype=object)
    for topic, name in names.items():
        check_topic(topic, len(current))
        if not isinstance(name, str):
            raise ValueError(f"A topic's name must be a string, not {name!r}.")
        result[topic] = " ".join(name.split())
    return result
