"""Short names for topics."""

from collections.abc import Container, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

WORDS_IN_NAME = 3
SHARED_STEM = 4  # letters that two words must begin with to count as forms of one word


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
