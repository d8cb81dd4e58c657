"""Finding a user's seed words among a corpus's words, and giving them columns."""

from __future__ import annotations

import difflib
import warnings
from collections.abc import Iterable, Mapping
from itertools import islice, product
from typing import Any

import numpy as np

from slda_fast._kernels.tokenizer import Words
from slda_fast._limits import MAX_NGRAM, MAX_SEED_WORDS
from slda_fast._tables.remarks import listed
from slda_fast._text.tokens import Kind, Tokens
from slda_fast._text.vocabulary import Vocabulary
from slda_fast._themes.mentions import Floats
from slda_fast._themes.vocabulary import ContentVectorizer, stems_of

_MOST_SPELLINGS_OF_A_PHRASE = 200
_MOST_SEEDS_WARNED_OF = 10
_MOST_WORDS_TO_SUGGEST_FROM = 20_000


class SeedWarning(UserWarning):
    """Some seed words are in no text."""


def checked_seeds(seed_words: Any) -> dict[str, list[str]]:
    """Each theme's name, with its seeds."""
    if seed_words is None:
        return {}
    example = 'as in {"Luggage": ["bag", "lost bag"]}'
    if not isinstance(seed_words, Mapping):
        raise ValueError(f"seed_words must be a dict from names to lists of words, {example}.")
    seeds = {}
    for name, words in seed_words.items():
        if not (isinstance(name, str) and name.strip()):
            raise ValueError(f"A seeded theme's name must be some text, not {name!r}.")
        is_list = isinstance(words, Iterable) and not isinstance(words, str | bytes)
        seeds[name] = list(words) if is_list else []
        if not (seeds[name] and all(isinstance(word, str) for word in seeds[name])):
            raise ValueError(f"The seeds of {name!r} must be a list of words, {example}.")
    if (n_seeds := sum(map(len, seeds.values()))) > MAX_SEED_WORDS:
        raise ValueError(f"There are {n_seeds:,} seed words, past the limit of {MAX_SEED_WORDS:,}.")
    return seeds


def add_seeds(
    vectorizer: ContentVectorizer, seeds: dict[str, list[str]], tokens: Tokens
) -> tuple[list[str], Floats]:
    """Adds to the vocabulary each seed that the texts have, however rare it is, and even if it is
    a stop word. Returns the themes that have such a seed, and words × themes with a 1 for each."""
    if not seeds:
        return [], np.zeros((len(vectorizer.vocabulary), 0), np.float32)
    spellings = _spellings(vectorizer, [seed for words in seeds.values() for seed in words], tokens)
    vectorizer.add_terms(spellings.values())
    columns = {seed: [vectorizer.forms[f] for f in forms] for seed, (_, forms) in spellings.items()}
    names = [name for name, words in seeds.items() if any(seed in columns for seed in words)]
    matrix = np.zeros((len(vectorizer.vocabulary), len(names)), np.float32)
    for theme, name in enumerate(names):
        matrix[[c for seed in seeds[name] for c in columns.get(seed, ())], theme] = 1

    unknown = [seed for words in seeds.values() for seed in words if seed not in columns]
    if unknown:
        message = _unknown_seeds(list(dict.fromkeys(unknown)), tokens)
        if empty := [repr(name) for name in seeds if name not in names]:
            message += f" That leaves no seed, and so no theme, for {listed(empty)}."
        warnings.warn(message, SeedWarning, stacklevel=2)
    return names, matrix


def _spellings(
    vectorizer: ContentVectorizer, seeds: list[str], tokens: Tokens
) -> dict[str, tuple[str, list[str]]]:
    """For each seed that the texts have in some form: the term to show, and those forms."""
    words, language = tokens.words.tolist(), vectorizer.language
    forms_of_stem: dict[str, list[str]] = {}
    for word, stem in zip(words, stems_of(words, language), strict=True):
        forms_of_stem.setdefault(stem, []).append(word)

    candidates, are_unspaced = {}, {}
    for seed in seeds:
        parts, are_unspaced[seed] = _parts(vectorizer, seed)
        choices = product(*(forms_of_stem.get(stem, ()) for stem in stems_of(parts, language)))
        candidates[seed] = [*map(" ".join, islice(choices, _MOST_SPELLINGS_OF_A_PHRASE))]
    distinct = sorted({form for forms in candidates.values() for form in forms if form})
    longest = max((form.count(" ") + 1 for form in distinct), default=1)
    kept = vectorizer.without_stop_phrases(tokens)
    counts = Vocabulary(Words(distinct), longest).count(kept, np.float32)
    n_texts = dict(zip(distinct, counts.getnnz(axis=0).tolist(), strict=True))

    found = {}
    for seed, forms in candidates.items():
        if used := sorted((f for f in forms if n_texts.get(f)), key=lambda f: -n_texts[f]):
            found[seed] = seed.strip() if are_unspaced[seed] else used[0], used
    return found


def _parts(vectorizer: ContentVectorizer, seed: str) -> tuple[list[str], bool]:
    """The seed's words or, in a script without spaces, its overlapping runs; and which it is."""
    tokens = vectorizer.tokenize([seed])
    kinds = tokens.words.kinds()[tokens.numbers]
    is_run = kinds == Kind.RUN
    is_unspaced = is_run.any() and len(kinds) == 2 * is_run.sum() + 1
    is_kept = is_run if is_unspaced else ~is_run & (kinds != Kind.PUNCTUATION)
    if is_kept.sum() > MAX_NGRAM:
        raise ValueError(
            f"The seed {seed[:60]!r} is past the limit of {MAX_NGRAM} words. "
            "Is a comma missing between seeds?"
        )
    return tokens.words.tolist(tokens.numbers[is_kept]), bool(is_unspaced)


def _unknown_seeds(seeds: list[str], tokens: Tokens) -> str:
    n_texts = tokens.frequencies().texts
    commonest = np.argsort(-n_texts, kind="stable")[: np.count_nonzero(n_texts)]
    words = tokens.words.tolist(commonest[:_MOST_WORDS_TO_SUGGEST_FROM])
    described = []
    for seed in seeds[:_MOST_SEEDS_WARNED_OF]:
        near = difflib.get_close_matches(seed.casefold(), words, cutoff=0.7)
        described.append(f"{seed!r} (near words: {', '.join(near)})" if near else repr(seed))
    if (n_more := len(seeds) - len(described)) > 0:
        described.append(f"and {n_more:,} more")
    return f"No text has these seed words: {'; '.join(described)}."
