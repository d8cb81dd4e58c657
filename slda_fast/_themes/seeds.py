"""Themes that grow from a user's seed words. No label is used. docs/steering.md has the method."""

from __future__ import annotations

import difflib
import warnings
from collections.abc import Iterable, Mapping
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from slda_fast._interpret.diagnostics import correlations
from slda_fast._kernels.tokenizer import Words
from slda_fast._lda import topics_from
from slda_fast._limits import MAX_NGRAM, MAX_SEED_WORDS
from slda_fast._tables.remarks import listed
from slda_fast._text.clauses import MOST_WORDS
from slda_fast._text.tokens import Kind, Tokens
from slda_fast._text.vocabulary import Vocabulary
from slda_fast._text.word_forms import stems_of
from slda_fast._themes.loadings import TOP_LOADING
from slda_fast._themes.mentions import MENTION, ClauseCounts, Floats, Mentions
from slda_fast._themes.passages import Passages
from slda_fast._themes.vocabulary import ContentVectorizer

_MOST_SPELLINGS_OF_A_PHRASE = 200
_MOST_SEEDS_WARNED_OF = 10
_MOST_WORDS_TO_SUGGEST_FROM = 20_000
_ROUNDS = 3
# The chance that a passage with a seed is about the seed's theme.
_SEED_CERTAINTY = 0.95
_MOST_GROWN_LOADING = 0.9  # a seed's is 1
SURE_LOADING = MENTION * (MOST_WORDS + 1) ** 0.5  # makes a mention in a clause of any length
_PRIOR_PASSAGES = 5  # with no lift, added to each word's
# A found theme gives way to a seeded or an earlier one if their mentions correlate above this.
SAME_THEME = 0.6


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


class SeededThemes(NamedTuple):
    names: list[str]
    topics: Floats  # themes × words
    mentions: Mentions

    @classmethod
    def grow(
        cls, names: list[str], seeds: Floats, passages: Passages, counts: sparse.csr_matrix
    ) -> SeededThemes:
        """`seeds` is words × themes, with a 1 for each seed. `counts` are the whole texts'."""
        loadings = seeds
        for _ in range(_ROUNDS):
            lift = (_lift(passages.clauses, loadings) + _lift(passages.texts, loadings)) / 2
            loadings = np.maximum(seeds, lift.clip(0, _MOST_GROWN_LOADING))
        # A word goes mostly to the theme that it is nearest to.
        loadings *= np.square(loadings / loadings.max(axis=1, keepdims=True).clip(1e-9))

        frequencies = counts.getnnz(axis=0)
        topics = topics_from(loadings * frequencies[:, None], frequencies)
        return cls(
            names,
            topics,
            Mentions.unrelated(np.maximum(TOP_LOADING * loadings, SURE_LOADING * seeds)),
        )

    def prepend_to(
        self, found: Floats, mentions: Mentions, clauses: ClauseCounts, keeps_number: bool
    ) -> tuple[Floats, Mentions]:
        """These topics, and then the found ones that do not repeat them.

        With `keeps_number`, one found topic is left out for each seeded one: first those that
        repeat one, and then the last.
        """
        others, own = (each.read(clauses).strengths for each in (mentions, self.mentions))
        likeness = correlations(others, own).max(axis=1)
        is_double = likeness > SAME_THEME
        if keeps_number:
            ranks = np.lexsort((np.arange(len(found)), likeness * is_double))[::-1]
            is_double = np.isin(np.arange(len(found)), ranks[: len(self.names)])
        topics = np.vstack([self.topics, found[~is_double]])
        return topics, self.mentions.followed_by(mentions[~is_double])


def _lift(passages: sparse.csr_matrix, loadings: Floats) -> Floats:
    """How far a word's passages are about each theme, going by their other words: 0 if no more
    than the usual passage is, and 1 if all of them are."""
    present = passages[np.diff(passages.indptr) > 1].sign()
    misses = 1 - _SEED_CERTAINTY * loadings
    n_passages = present.getnnz(axis=0).astype(np.float32)[:, None]
    hits = n_passages - present.T @ np.exp(present @ np.log(misses)) / misses
    rate = hits.sum(axis=0) / max(present.nnz, 1)
    return (hits - n_passages * rate) / (n_passages + _PRIOR_PASSAGES) / (1 - rate).clip(1e-3)
