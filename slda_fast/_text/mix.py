"""Several languages in one corpus: which one each token is in, and each one's own words.

A word outside the first language can be tagged with its language, as in air@id. It is then another
word than the English air.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._kernels.tokenizer import (
    Words,
    alphabetical,
    choose_languages,
    tag_words,
    weigh_words,
)
from slda_fast._model_file.fields import checked_array
from slda_fast._text.detection import clues_of, script_of
from slda_fast._text.languages import SCRIPTS, StopList, language_code
from slda_fast._text.learnable import learnable
from slda_fast._text.tokenizer import Tokenizer
from slda_fast._text.tokens import Kind, Tokens

_TAG = re.compile(r"(?<=[^ ])@[a-z]{2}(?= |$)")

# Evidence is in nats, and whole ones, so that its sums do not depend on their order.
_EVIDENCE_OF_SCRIPT = _EVIDENCE_OF_FUNCTION_WORD = 3
# A stretch between two stops needs this lead, of about two words, to leave its text's language.
_LEAD_TO_SWITCH = 12
_CLEAR_LEAD = 2 * _EVIDENCE_OF_FUNCTION_WORD
_MOST_WORDS_LEARNT = 3000  # for each language
_RATE_OF_UNSEEN_WORD = 1e-5


@dataclass(frozen=True, eq=False)
class Mix:
    shares: dict[str, float]  # of the texts, by each language's code
    stop_words: list[list[str]]  # each language's own
    clues: list[str]
    evidence: NDArray[np.float32]  # clues × languages
    has_learnt: bool = False  # whether the clues include a corpus's own words

    @classmethod
    def of(cls, shares: Mapping[str, float], stop_words: list[list[str]]) -> Mix:
        """One that goes by scripts and function words alone."""
        words = Words()
        numbers = [words.add(clues_of(code)) for code in shares]
        evidence = np.zeros((len(words), len(shares)), np.float32)
        for language, own in enumerate(numbers):
            evidence[own, language] = _EVIDENCE_OF_FUNCTION_WORD
        return cls(dict(shares), stop_words, words.tolist(), evidence)

    @cached_property
    def tags(self) -> list[str]:
        return ["", *(f"@{code}" for code in list(self.shares)[1:])]

    def learnt(self, tokens: Tokens, is_allowed: NDArray[np.bool_], least_texts: int) -> Mix:
        """One that also goes by the common words of the texts whose language is clear, as naive
        Bayes does. It can then tell that "Excelente servicio" is Spanish.

        A model spells out those words, so they are `learnable`, and marked by `is_allowed`.
        """
        by_word, n_languages = self._evidence_of(tokens.words), len(self.shares)
        first, second = -np.sort(-(tokens.count() @ by_word), axis=1)[:, :2].T
        is_clear = np.repeat(first - second >= _CLEAR_LEAD, np.diff(tokens.starts))
        languages, numbers = self.of_tokens(tokens), learnable(tokens).numbers
        is_lettered = is_allowed & np.isin(tokens.words.kinds(), (Kind.WORD, Kind.CHARACTER))
        rates = np.zeros((tokens.n_terms, n_languages))
        for language in range(n_languages):
            own = np.where(is_clear & (languages == language), numbers, -1)
            n_texts, n_tokens = replace(tokens, numbers=own).frequencies()
            n_tokens = n_tokens * is_lettered
            rates[:, language] = n_tokens / max(n_tokens.sum(), 1) * (n_texts >= least_texts)
        commonest = np.argsort(-rates, axis=0, kind="stable")[:_MOST_WORDS_LEARNT]
        chosen = np.unique(commonest[np.take_along_axis(rates, commonest, 0) > 0])

        words = Words(self.clues)
        places = words.absorb(tokens.words.take(chosen))
        evidence = np.pad(self.evidence, ((0, len(words) - len(self.clues)), (0, 0)))
        evidence[places] += np.log1p(rates[chosen] / _RATE_OF_UNSEEN_WORD).round()
        # In the order of the texts, the words would spell out the first of them.
        order = alphabetical(words, np.arange(len(words)))
        mix = Mix(self.shares, self.stop_words, words.tolist(order), evidence[order], True)
        sizes = np.bincount(mix.of_texts(tokens), minlength=n_languages).clip(1)
        return replace(
            mix, shares=dict(zip(self.shares, (sizes / sizes.sum()).tolist(), strict=True))
        )

    def of_texts(self, tokens: Tokens) -> NDArray[np.intp]:
        """The number of each text's language."""
        return self._chosen(tokens)[0].astype(np.intp)

    def of_tokens(self, tokens: Tokens) -> NDArray[np.uint8]:
        """Each token's language, which is its text's unless its stretch clearly has another."""
        return self._chosen(tokens)[1]

    def without_stops(self, tokens: Tokens, languages: np.ndarray, words_too: bool) -> Tokens:
        """The tokens, with -1 for those of their own language's stop phrases, and maybe words."""
        numbers = tokens.numbers
        for language, stops in enumerate(self._stop_lists):
            if (kept := stops.without_phrases(tokens)) is not tokens:
                numbers = np.where(languages == language, kept.numbers, numbers)
        if words_too:
            is_stop = np.pad([own.has(tokens.words) for own in self._stop_lists], ((0, 0), (0, 1)))
            numbers = np.where(is_stop[languages, numbers], -1, numbers)
        return tokens.with_numbers(numbers)

    def tagged(self, tokens: Tokens, languages: np.ndarray) -> Tokens:
        """The same tokens, whose words have their languages' tags."""
        return tokens.with_numbers(*tag_words(tokens, languages, self.tags))

    def _chosen(self, tokens: Tokens) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        evidence = self._evidence_of(tokens.words)
        return choose_languages(tokens, evidence, self._priors, _LEAD_TO_SWITCH)

    def _evidence_of(self, words: Words) -> NDArray[np.float32]:
        of_initial = partial(_evidence_of_script, tuple(self.shares))
        return weigh_words(words, self._clues, self.evidence, of_initial)

    @cached_property
    def _priors(self) -> NDArray[np.float64]:
        """One function word is weak evidence, which a small share would always outweigh."""
        return np.log([*self.shares.values()]) * self.has_learnt

    @cached_property
    def _clues(self) -> Words:
        return Words(self.clues)

    @cached_property
    def _stop_lists(self) -> list[StopList]:
        # Where Turkish sets the casing, the English "It" is read as "ıt".
        tokenizer = Tokenizer(next(iter(self.shares)))
        return [
            StopList([*words, *(f"I{w[1:]}" for w in words if w[:1] == "i")], tokenizer)
            for words in self.stop_words
        ]

    def saved(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> Mix:
        shares = {language_code(code): float(share) for code, share in saved["shares"].items()}
        *stop_words, clues = (
            [*map(str, words)] for words in (*saved["stop_words"], saved["clues"])
        )
        if not (len(stop_words) == len(shares) > 1 and min(shares.values()) > 0):
            raise ValueError("each of its languages needs a share and a list of stop words")
        evidence = checked_array("evidence", saved["evidence"], (len(set(clues)), len(shares)))
        return cls(
            shares, stop_words, clues, evidence.astype(np.float32, "C"), bool(saved["has_learnt"])
        )


@cache
def _evidence_of_script(codes: tuple[str, ...], letter: int) -> bytes:
    return bytes(_EVIDENCE_OF_SCRIPT * (script_of(letter) in SCRIPTS[code]) for code in codes)


def tag_of(term: str) -> str:
    """The tag of a word or a phrase, or "" in the first language."""
    return match[0] if (match := _TAG.search(term)) else ""


def with_tag(term: str, tag: str) -> str:
    """A phrase has the tag on each of its words."""
    return term.replace(" ", f"{tag} ") + tag


def untagged(terms: Iterable[str]) -> list[str]:
    return [_TAG.sub("", term) if "@" in term else term for term in terms]
