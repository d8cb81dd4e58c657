"""Finding the codebook's words, phrases and prefixes among the texts' own spellings."""

from __future__ import annotations

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from slda_fast._kernels.tokenizer import Words
from slda_fast._limits import MAX_NGRAM
from slda_fast._tables.codebook import Entry
from slda_fast._text.learnable import learnable
from slda_fast._text.mix import tag_of, untagged, with_tag
from slda_fast._text.tokens import Kind, Tokens
from slda_fast._text.vocabulary import Vocabulary
from slda_fast._themes.terms import ANY_ENDING

if TYPE_CHECKING:
    from slda_fast._themes.vocabulary import ContentVectorizer

_MOST_SPELLINGS_OF_A_PHRASE = 200
_MOST_WORDS_WARNED_OF = 10
_MOST_WORDS_TO_SUGGEST_FROM = 20_000


class Listed(NamedTuple):
    """An entry of the codebook as a model keeps it."""

    topic: int
    entry: Entry
    is_excluded: bool
    columns: list[int]
    forms: list[str]  # the spellings that the texts had, the commonest first

    def saved(self) -> list[Any]:
        return [self.topic, *self.entry, *self[2:]]

    @classmethod
    def restored(cls, saved: Sequence[Any], n_topics: int, n_words: int) -> Listed:
        topic, text, is_exact, weight, is_excluded, columns, forms = saved
        if topic not in range(n_topics) or not all(c in range(n_words) for c in columns):
            raise ValueError("A word of the model's codebook has no topic or no column.")
        entry = Entry(str(text), bool(is_exact), None if weight is None else float(weight))
        return cls(int(topic), entry, bool(is_excluded), [*map(int, columns)], [*map(str, forms)])


class Match(NamedTuple):
    columns: list[int]
    forms: list[str]


class _Pattern(NamedTuple):
    """An entry in one language."""

    parts: list[str]  # its words or, in a script without spaces, its overlapping runs
    prefixes: set[int]  # the places of the parts that end in *
    is_unspaced: bool
    tag: str


def add_entries(
    vectorizer: ContentVectorizer,
    entries: Iterable[Entry],
    tokens: Tokens,
    earlier: Mapping[Entry, list[str]] | None = None,
) -> dict[Entry, Match]:
    """Give each entry columns that count its spellings and no others. New columns go last.

    An entry counts however rare it is, even if it is a stop word, and even if only later texts
    have it. But one with a weight is passed over unless these texts have it. `earlier` are
    the spellings that some entries already have.
    """
    known = dict(zip(written_terms(vectorizer), vectorizer.forms_of_columns(), strict=True))
    spellings: dict[Entry, list[str]] = {}
    patterns: dict[Entry, list[_Pattern]] = {}
    for entry in dict.fromkeys(entries):
        if entry.weight is not None and not entry.is_exact and entry.text in known:
            spellings[entry] = known[entry.text]
        else:
            patterns[entry] = _patterns(vectorizer, entry)
    kept = vectorizer.without_stop_phrases(tokens)
    candidates = _candidates(vectorizer, patterns, kept, known)
    distinct = sorted({form for lists in candidates.values() for own in lists for form in own})
    longest = max((form.count(" ") + 1 for form in distinct), default=1)
    counts = Vocabulary(Words(distinct), longest).count(kept, np.float32)
    n_texts = dict(zip(distinct, counts.getnnz(axis=0).tolist(), strict=True))

    terms = []
    for entry, own_patterns in patterns.items():
        spellings[entry] = [*(earlier or {}).get(entry, ())]
        for pattern, forms in zip(own_patterns, candidates[entry], strict=True):
            typed = with_tag(" ".join(pattern.parts), pattern.tag)
            is_counted = (f for f in forms if n_texts[f] or f in vectorizer.forms)
            used = sorted(is_counted, key=lambda form: -n_texts[form])
            if used or entry.weight is None:
                used += [typed] * (typed not in used)
                if pattern.prefixes and len(pattern.parts) == 1:
                    used.append(pattern.parts[0] + ANY_ENDING)
                shown = untagged([entry.text])[0].rstrip("*") + pattern.tag
                terms.append((shown if pattern.is_unspaced else used[0], used))
                spellings[entry] += used
    vectorizer.add_terms(terms)
    vectorizer.split_terms(spellings[entry] for entry in patterns)

    def seen(forms: list[str]) -> list[str]:
        return [*dict.fromkeys(vectorizer.shown(f for f in forms if n_texts.get(f, 0)))]

    return {
        entry: Match(sorted({vectorizer.forms[form] for form in forms}), seen(forms))
        for entry, forms in spellings.items()
    }


def with_new_forms(
    listed: Sequence[Listed], old: ContentVectorizer, new: ContentVectorizer, tokens: Tokens
) -> list[Listed]:
    """The same words, with their forms in some later texts, which `new` gains columns for."""
    if not listed:
        return []
    of_column = old.forms_of_columns()
    earlier = {word.entry: [f for c in word.columns for f in of_column[c]] for word in listed}
    matches = add_entries(new, earlier, tokens, earlier)
    return [
        word._replace(
            columns=matches[word.entry].columns,
            forms=[*dict.fromkeys(word.forms + matches[word.entry].forms)],
        )
        for word in listed
    ]


def written_terms(vectorizer: ContentVectorizer) -> list[str]:
    """Each column's term as a codebook has it: with its tag, which the first language needs
    only where another has the same word."""
    shown, first = vectorizer.shown(vectorizer.vocabulary), f"@{vectorizer.language}"
    n_languages = Counter(shown)
    return [
        with_tag(word, first) if word == term and n_languages[word] > 1 else term
        for word, term in zip(shown, vectorizer.vocabulary, strict=True)
    ]


def describe_unseen(entries: Sequence[Entry], tokens: Tokens) -> str:
    n_texts = learnable(tokens).frequencies().texts
    commonest = np.argsort(-n_texts, kind="stable")[: np.count_nonzero(n_texts)]
    words = tokens.words.tolist(commonest[:_MOST_WORDS_TO_SUGGEST_FROM])
    described = []
    for text, *_ in entries[:_MOST_WORDS_WARNED_OF]:
        near = difflib.get_close_matches(text.casefold(), words, cutoff=0.7)
        described.append(f"{text!r} (near words: {', '.join(near)})" if near else repr(text))
    if (n_more := len(entries) - len(described)) > 0:
        described.append(f"and {n_more:,} more")
    return f"No text has these seed words: {'; '.join(described)}."


def _patterns(vectorizer: ContentVectorizer, entry: Entry) -> list[_Pattern]:
    """One for each language of the texts, or for the one that its tag names."""
    text, language = untagged([entry.text])[0], tag_of(entry.text)[1:]
    tokens, places = vectorizer.scanner.locate([text])
    kinds = tokens.words.kinds()[tokens.numbers]
    is_run = kinds == Kind.RUN
    is_unspaced = bool(is_run.any()) and (kinds != Kind.PUNCTUATION).sum() == 2 * is_run.sum() + 1
    is_kept = is_run if is_unspaced else ~is_run & (kinds != Kind.PUNCTUATION)
    if is_kept.sum() > MAX_NGRAM:
        raise ValueError(
            f"The seed {text[:60]!r} is past the limit of {MAX_NGRAM} words. "
            "Is a comma missing between seeds?"
        )
    stars = {match.start() for match in re.finditer(r"\*(?!\S)", text) if not is_unspaced}
    prefixes = {k for k, end in enumerate(places[is_kept, 1].tolist()) if end in stars}
    parts = tokens.words.tolist(tokens.numbers[is_kept])
    codes = [language] if language else vectorizer.languages_meant(" ".join(parts))
    return [
        _Pattern(parts, prefixes, is_unspaced, tag)
        for code, tag in zip(vectorizer.language_shares, vectorizer.tags, strict=True)
        if parts and code in codes
    ]


def _candidates(
    vectorizer: ContentVectorizer,
    patterns: dict[Entry, list[_Pattern]],
    tokens: Tokens,
    known: dict[str, list[str]],
) -> dict[Entry, list[list[str]]]:
    """For each pattern, the spellings that it could have, made of the texts' words."""
    n_texts = tokens.frequencies().texts
    order = np.argsort(-n_texts, kind="stable")[: np.count_nonzero(n_texts)]
    words = [*dict.fromkeys([*tokens.words.tolist(order), *vectorizer.forms])]
    # A prefix finds the rarest words as they are read, so that the model need not hold them.
    is_shared = learnable(tokens).frequencies().texts >= vectorizer.least_sharing
    shared = [*dict.fromkeys([*tokens.words.tolist(order[is_shared[order]]), *vectorizer.forms])]
    typed = {part + p.tag for own in patterns.values() for p in own for part in p.parts}
    asked = [*words, *sorted(typed.difference(words))]
    stem_of = dict(zip(asked, vectorizer.stems(asked), strict=True))
    forms_of_stem = defaultdict(list)
    for word in words:
        forms_of_stem[stem_of[word]].append(word)

    def spellings(entry: Entry, pattern: _Pattern) -> list[str]:
        choices, tag = [], pattern.tag
        for place, part in enumerate(pattern.parts):
            if place in pattern.prefixes:
                longer = (word for word in shared if word.startswith(part) and " " not in word)
                choices.append([word for word in longer if vectorizer.tag_of(word) == tag])
            else:
                choices.append(
                    [part + tag] if entry.is_exact else forms_of_stem[stem_of[part + tag]]
                )
        most = _MOST_SPELLINGS_OF_A_PHRASE if len(choices) > 1 else None
        forms = [*map(" ".join, islice(product(*choices), most))]
        if pattern.is_unspaced and not entry.is_exact:  # its runs are the forms of a whole word
            forms += known.get(entry.text, [])
        return [*dict.fromkeys([*forms, with_tag(" ".join(pattern.parts), tag)])]

    return {entry: [spellings(entry, p) for p in own] for entry, own in patterns.items()}
