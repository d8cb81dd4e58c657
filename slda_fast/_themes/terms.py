"""Finding the themes' terms among tokens, which is all that a fitted model asks of a vectoriser."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from slda_fast._kernels.tokenizer import Words
from slda_fast._text.characters import known_rules
from slda_fast._text.clauses import Clauses
from slda_fast._text.languages import StopList, language_code
from slda_fast._text.mix import Mix, untagged
from slda_fast._text.tokenizer import Tokenizer, tokenizer_of
from slda_fast._text.tokens import Counts, Tokens
from slda_fast._text.vocabulary import Vocabulary
from slda_fast._themes.mentions import ClauseCounts

ANY_ENDING = "\t"  # ends a spelling that stands for every unknown word which starts as it does


class MergedVocabulary(Vocabulary):
    """Several spellings share each column."""

    def __init__(self, terms: Sequence[str], forms: Mapping[str, int]) -> None:
        if not set(forms.values()) <= set(range(len(terms))):
            raise ValueError("A spelling has a column that the vocabulary lacks.")
        # A seed may be a phrase, whatever the ngram_range.
        super().__init__(Words(forms), 1 + max(form.count(" ") for form in forms))
        self.forms, self.terms = self.terms, Words(terms)
        if len(self.terms) != len(terms):
            raise ValueError("The vocabulary has a term twice.")
        self.column_of_form = columns = np.array([*forms.values(), -1], np.int32)
        self._columns = columns[self._columns]
        self._phrases = [(pairs, columns[numbers]) for pairs, numbers in self._phrases]
        prefixes = sorted((f for f in forms if f.endswith(ANY_ENDING)), key=len, reverse=True)
        self._prefixes = {prefix[:-1]: forms[prefix] for prefix in prefixes}

    def _find_words(self, words: Words) -> np.ndarray:
        columns = self._words.find(words, self._columns)
        if prefixes := tuple(self._prefixes):
            unknown = np.flatnonzero(columns < 0)
            for number, word in zip(unknown, words.tolist(unknown), strict=True):
                if word.startswith(prefixes):
                    columns[number] = self._prefixes[next(filter(word.startswith, prefixes))]
        return columns


class ContentTerms:
    """Its tokens include punctuation, which only the wording uses."""

    language: str
    mix: Mix | None
    rules: int
    vocabulary: Any
    _terms: Any  # a MergedVocabulary
    _stop_list: StopList

    @property
    def scanner(self) -> Tokenizer:
        return tokenizer_of(self.language, True, self.rules)

    def shown(self, terms: Iterable[str]) -> list[str]:
        """The terms or spellings without their tags."""
        return untagged(terms) if self.mix else list(terms)

    def entries(self, tokens: Tokens) -> Counts:
        return self._terms.entries(self._kept(tokens))

    def clause_entries(self, tokens: Tokens) -> tuple[Clauses, Counts]:
        languages = self.mix.of_tokens(tokens) if self.mix else None
        clauses = self.clauses(tokens, languages)
        return clauses, self._terms.entries(self._kept(clauses.tokens, languages))

    def count_clauses(self, tokens: Tokens) -> tuple[Clauses, ClauseCounts]:
        clauses, counts = self.clause_entries(tokens)
        return clauses, ClauseCounts(counts.matrix(), clauses.starts)

    def clauses(self, tokens: Tokens, languages: np.ndarray | None = None) -> Clauses:
        """`languages` are those of a mix's tokens, if the caller has them."""
        if self.mix is None:
            return Clauses.of(tokens, self.language)
        languages = self.mix.of_tokens(tokens) if languages is None else languages
        cut = Clauses.of(self.mix.tagged(tokens, languages), self.language, self.mix)
        return cut._replace(tokens=cut.tokens.with_numbers(tokens.numbers, tokens.words))

    def without_stop_phrases(self, tokens: Tokens) -> Tokens:
        """The tokens as they are counted, so with their tags."""
        return self._kept(tokens)

    def find_terms(self, tokens: Tokens) -> list[np.ndarray]:
        """For each size of phrase from 1: the column of the term that each token ends, or -1."""
        return self._terms.find(self._kept(tokens))

    def _kept(self, tokens: Tokens, languages: np.ndarray | None = None) -> Tokens:
        """Stop words stay, since a seed may be one."""
        kept = self._stop_list.without_phrases(tokens)
        if self.mix is None:
            return kept
        languages = self.mix.of_tokens(tokens) if languages is None else languages
        return self.mix.tagged(self.mix.without_stops(kept, languages, False), languages)


class SavedTerms(ContentTerms):
    """The terms of a model's file. Raises ValueError if they are not sound."""

    def __init__(self, state: Mapping[str, Any]) -> None:
        self.rules, self.vocabulary = known_rules(state["rules"]), state["vocabulary_"]
        self.language = language_code(state["language"])
        self.mix = Mix.restored(state["mix"]) if state.get("mix") else None
        self._terms = MergedVocabulary(self.vocabulary, saved_forms(state))
        words = tokenizer_of(self.language, False, self.rules)
        self._stop_list = StopList(state["stop_words"] or (), words)


def saved_forms(state: Mapping[str, Any]) -> dict[str, int]:
    return dict(zip(map(str, state["forms"]), map(int, state["form_columns"]), strict=True))
