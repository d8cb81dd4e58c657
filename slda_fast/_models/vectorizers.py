"""A model's vectoriser: its stop words, and its entries in a model file."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from slda_fast._text import languages
from slda_fast._text.characters import known_rules
from slda_fast._text.first_rules import FirstVectorizer
from slda_fast._text.mix import Mix
from slda_fast._text.vectorizer import Vectorizer, phrase_sizes

AnyVectorizer = Vectorizer | FirstVectorizer

# The parameters that chose the vocabulary. Format 1 did not save them.
_VOCABULARY_LIMITS = "min_df", "max_features"


def checked_words(name: str, words: Any) -> list[str]:
    is_list = isinstance(words, Iterable) and not isinstance(words, str | bytes)
    listed = list(words) if is_list else []
    if not is_list or not all(isinstance(word, str) for word in listed):
        raise ValueError(f"{name} must be a list of words or phrases, not {words!r}.")
    return [str(word) for word in listed]


def stop_lists(
    shares: Mapping[str, float],
    stop_words: Any,
    extra_stop_words: Any,
    list_of: Callable[[str], Iterable[str]],
) -> tuple[list[str] | None, Mix | None]:
    """The stop words of every text and, for several languages, a mix that has each one's own.

    `shares` are the corpus's languages, and `list_of` gives a language's default list.
    """
    is_automatic = isinstance(stop_words, str) and stop_words == "auto"
    words: set[str] = set()
    mix = None
    if len(shares) > 1:
        mix = Mix.of(shares, [sorted(list_of(code)) if is_automatic else [] for code in shares])
    if is_automatic:
        words.update(() if mix else list_of(next(iter(shares))))
    elif isinstance(stop_words, str):
        words.update(list_of(languages.language_code(stop_words, "stop_words")))
    elif stop_words is not None:
        words.update(checked_words("stop_words", stop_words))
    if extra_stop_words is not None:
        words.update(checked_words("extra_stop_words", extra_stop_words))
    return sorted(words) or None, mix


def function_words_of(vectorizer: Vectorizer) -> frozenset[str]:
    """The words that are skipped when a topic is named."""
    if (mix := vectorizer.mix) is None:
        return languages.function_words(vectorizer.language)
    # Where a language's stop word is counted, it is another's word: French car, "because".
    lists = zip(map(languages.function_words, mix.shares), mix.stop_words, strict=True)
    return frozenset().union(*(own.difference(stopped) for own, stopped in lists))


def saved_vectorizer(vectorizer: AnyVectorizer, function_words: Iterable[str]) -> dict[str, Any]:
    """As fitted: the model's parameters can be set anew, and a later stop list may differ."""
    return {
        "rules": vectorizer.rules,
        "language": vectorizer.language,
        "mix": vectorizer.mix and vectorizer.mix.saved(),
        "stop_words": vectorizer.stop_words,
        "function_words": sorted(function_words),
        "ngram_range": vectorizer.ngram_range,
        **{name: getattr(vectorizer, name) for name in _VOCABULARY_LIMITS},
        "whole_words": vectorizer.whole_words_,
    }


def restored_vectorizer(
    kind: type[Vectorizer], state: Mapping[str, Any], **fitted: Any
) -> AnyVectorizer:
    """The inverse of `saved_vectorizer`. `fitted` are further attributes to give it."""
    words, whole_words = state["vocabulary_"], state["whole_words"]
    for listed in (words, words if whole_words is None else whole_words):
        if len(listed) != len(words) or not all(isinstance(word, str) for word in listed):
            raise ValueError(f"the vocabulary is not a list of {len(words)} words")
    stop_words, rules = state["stop_words"], state["rules"]
    options = {
        "stop_words": None if stop_words is None else checked_words("stop_words", stop_words),
        "ngram_range": phrase_sizes(state["ngram_range"]),
        "vocabulary": words,
        **{name: state[name] for name in _VOCABULARY_LIMITS if name in state},
    }
    if rules == FirstVectorizer.rules and kind is Vectorizer:
        return FirstVectorizer.restored(**options).fit([])
    rules, language = known_rules(rules), languages.language_code(state["language"])
    mix = Mix.restored(state["mix"]) if state.get("mix") else None
    vectorizer = kind(language=language, mix=mix, rules=rules, **options)
    vectorizer.__dict__.update(fitted, whole_words_=whole_words)
    return vectorizer.fit([])
