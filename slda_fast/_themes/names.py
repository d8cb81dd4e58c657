"""Each theme's name: the words and phrases that its mentions really have, the subject first."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._kernels.tokenizer import Words, word_keys
from slda_fast._text.clauses import Clauses
from slda_fast._text.languages import degree_words, function_words
from slda_fast._text.tokens import Kind, Tokens
from slda_fast._themes.codes import Codes
from slda_fast._themes.loadings import TOP_LOADING
from slda_fast._themes.mentions import Floats
from slda_fast._themes.vocabulary import ContentVectorizer

_MENTIONS_READ = 800  # of each theme
_LEAST_SHARE = 0.17  # of those must have a word or a phrase, with or without an ending
_LEAST_FORM_SHARE = 0.03
_LEAST_TEXTS_OF_PHRASE = 4
_LEAST_LOADING = 0.2  # of the theme's largest
_MOST_WORDS = 3  # of the theme's own, in a name
_MOST_TOKENS = 5  # in a phrase, with the hyphens and function words inside it
_PHRASE_WORTH = 2.5  # times as much for each further word
# A word that follows "very" or "too" this often describes the subject, and comes after it.
_SHARE_AFTER_DEGREE, _ADJECTIVE_WORTH = 0.05, 0.4
_JOINERS = {"-", "'"}
_SPACE_AT_JOINER = re.compile(r" ?([-']) ?")


class _Term(NamedTuple):
    worth: float
    share: float
    text: str
    columns: set[int]


def names_of(
    vectorizer: ContentVectorizer, clauses: Clauses, codes: Codes, loadings: Floats
) -> NDArray[np.object_]:
    """A theme with no mention gets ""."""
    mentions, sizes = np.argsort(codes.themes, kind="stable"), np.bincount(codes.themes)
    steps = np.ceil(sizes / _MENTIONS_READ).astype(np.intp)[codes.themes[mentions]]
    mentions = mentions[np.arange(len(mentions)) % steps == 0]
    tokens, themes = clauses.tokens[codes.clauses[mentions]], codes.themes[mentions]
    terms = _terms(vectorizer, tokens, themes, codes.rows[mentions], loadings)
    return np.array([*map(_name, terms)], object)


def _name(terms: list[_Term]) -> str:
    terms = [term if term.share >= _LEAST_SHARE else _with_endings(term, terms) for term in terms]
    usual = [term for term in terms if term.share >= _LEAST_SHARE]
    parts, used = list[str](), set[int]()
    for term in sorted(usual, key=lambda term: -term.worth) or terms[:1]:
        is_new = not (used & term.columns or any(term.text in p or p in term.text for p in parts))
        if is_new and len(used | term.columns) <= _MOST_WORDS:
            parts.append(term.text)
            used |= term.columns
    return ", ".join(parts)


def _with_endings(term: _Term, terms: list[_Term]) -> _Term:
    """The word "crash" stands for "crashes" and "crashing" too."""
    forms = [t for t in terms if t.columns == term.columns and t.text.startswith(term.text)]
    return term._replace(share=sum(form.share for form in forms))


def _terms(
    vectorizer: ContentVectorizer,
    tokens: Tokens,
    themes: NDArray[np.int32],
    owners: NDArray[np.intp],
    loadings: Floats,
) -> list[list[_Term]]:
    """For each theme, the commonest terms of its clauses. `owners` are the clauses' texts."""
    columns, kinds = vectorizer.find_terms(tokens)[0], tokens.words.kinds()
    rows = np.repeat(np.arange(len(tokens)), np.diff(tokens.starts))
    relative = np.minimum(loadings / loadings.max(axis=0).clip(1e-9, TOP_LOADING), 1)
    weights, known = np.zeros(len(rows), np.float32), np.flatnonzero(columns >= 0)
    weights[known] = relative[columns[known], themes[rows[known]]]
    firsts, lasts, n_words = _stretches(tokens, rows, vectorizer.codes, weights >= _LEAST_LOADING)

    # The runs of one unspaced word share its column.
    of_words = word_keys(tokens.words) * (kinds == Kind.WORD)
    keys = 2 * of_words[tokens.numbers[firsts]] + columns[firsts].astype(np.uint64)
    for step in range(1, _MOST_TOKENS):
        longer = np.flatnonzero(firsts + step <= lasts)
        keys[longer] += of_words[tokens.numbers[firsts[longer] + step]]
    keys = keys * np.uint64(loadings.shape[1] | 1) + themes[rows[firsts]].astype(np.uint64)
    _, examples, numbers = np.unique(keys, return_index=True, return_inverse=True)
    n_clauses, n_texts = (_n_distinct(numbers, of) for of in (rows[firsts], owners[rows[firsts]]))
    is_degree = Words(set().union(*map(degree_words, vectorizer.codes))).find(tokens.words) >= 0
    follows_degree = is_degree[tokens.numbers[firsts - 1]] & (tokens.links[firsts] == 1)
    is_adjective = np.bincount(numbers, follows_degree) > _SHARE_AFTER_DEGREE * n_clauses

    firsts, lasts, n_words = firsts[examples], lasts[examples], n_words[examples]
    shares = n_clauses / np.bincount(themes)[themes[rows[firsts]]]
    worths = np.maximum(weights[firsts], weights[lasts]) ** 2 * _PHRASE_WORTH ** (n_words - 1)
    # The forms of a word count together, and the commonest of them comes first.
    _, words = np.unique(
        columns[firsts] * loadings.shape[1] + themes[rows[firsts]], return_inverse=True
    )
    all_forms = np.where(n_words == 1, np.bincount(words, shares * (n_words == 1))[words], shares)
    worths *= all_forms
    worths[is_adjective & (n_words == 1)] *= _ADJECTIVE_WORTH
    order = np.argsort(-shares, kind="stable")
    order = order[((n_words == 1) | (n_texts >= _LEAST_TEXTS_OF_PHRASE))[order]]
    is_wanted = ((shares >= _LEAST_FORM_SHARE) & (all_forms >= _LEAST_SHARE))[order]
    is_wanted[np.unique(themes[rows[firsts[order]]], return_index=True)[1]] = True

    terms: list[list[_Term]] = [[] for _ in loadings.T]
    for k in order[is_wanted].tolist():
        own = slice(firsts[k], lasts[k] + 1)
        text = _SPACE_AT_JOINER.sub(r"\1", " ".join(tokens.words.tolist(tokens.numbers[own])))
        if kinds[tokens.numbers[firsts[k]]] != Kind.WORD:
            (text,) = vectorizer.shown([vectorizer.vocabulary[columns[firsts[k]]]])
        term = _Term(worths[k], shares[k], text, set(columns[own].tolist()) - {-1})
        terms[themes[rows[firsts[k]]]].append(term)
    return terms


def _n_distinct(groups: NDArray[np.intp], values: NDArray[np.intp]) -> NDArray[np.intp]:
    """The number of different values in each group."""
    pairs = np.sort(groups << 32 | values)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] >> 32)


def _stretches(
    tokens: Tokens, rows: np.ndarray, languages: list[str], is_own: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The first and last token, and the number of words, of each run of the theme's own words.

    Function words, hyphens and apostrophes may stand between them, as in "value for money".
    """
    is_word = (tokens.words.kinds() == Kind.WORD)[tokens.numbers]
    inner = Words(_JOINERS.union(*map(function_words, languages)))
    is_inner = (inner.find(tokens.words) >= 0)[tokens.numbers] & ~is_own
    places = np.flatnonzero(~is_inner)
    is_joined = is_own[places] & is_word[places]
    is_joined = is_joined[:-1] & is_joined[1:] & (np.diff(rows[places]) == 0)
    found, is_start = [], is_own[places]
    for n_more in range(_MOST_WORDS):
        starts = np.flatnonzero(is_start)
        firsts, lasts = places[starts], places[starts + n_more]
        found.append(
            np.c_[firsts, lasts, np.full(len(starts), n_more + 1)][lasts - firsts < _MOST_TOKENS]
        )
        is_start = is_start[:-1] & is_joined[n_more:]
    return tuple(np.vstack(found).T)
