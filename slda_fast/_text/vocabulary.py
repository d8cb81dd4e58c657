"""Choosing the words and phrases to count, finding them among tokens, and showing them whole."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy

from slda_fast._kernels.tokenizer import (
    Keys,
    Words,
    alphabetical,
    merge_tallies,
    number_pairs,
    renumber,
    word_keys,
)
from slda_fast._text.learnable import copy_keys, later_copies
from slda_fast._text.tokens import (
    Counts,
    Kind,
    Tokens,
    count_layers,
    in_threads,
    join_pairs,
    split_pairs,
)

_TOKENS_TO_READ = 500_000
# The attachment of AB is count(AB) / √(count(A) count(B)). A word ends where it is under the first
# of these, or under the second times that of a run beside it. They were chosen by how many
# of the pieces of Chinese reviews a dictionary has.
_LEAST_ATTACHMENT = 0.03
_LEAST_RELATIVE_ATTACHMENT = 0.7
_LONGEST_WORD = 12  # characters


class Vocabulary:
    """A column for each term: a word, or up to `longest` neighbouring words with spaces between."""

    def __init__(self, terms: Words, longest: int) -> None:
        self.terms = terms
        self._words = terms
        # For each size from 2: the keys of (phrase one word shorter, last word), and their columns.
        self._phrases: list[tuple[Keys, np.ndarray]] = []
        self._columns = np.arange(len(terms), dtype=np.int32)  # of single words
        if longest > 1:
            self._index_phrases([term.split(" ") for term in terms.tolist()])

    def _index_phrases(self, terms: list[list[str]]) -> None:
        self._words = Words()
        sizes = np.array([len(term) for term in terms], np.int64)
        spelled = self._words.add([word for term in terms for word in term])
        firsts = np.cumsum(sizes) - sizes

        def columns_of(numbers: np.ndarray, n_numbers: int, size: int) -> np.ndarray:
            columns = np.full(n_numbers, -1, np.int32)
            columns[numbers[sizes == size]] = np.flatnonzero(sizes == size)
            return columns

        beginnings = spelled[firsts]
        self._columns = columns_of(beginnings, len(self._words), 1)
        for size in range(2, sizes.max(initial=1) + 1):
            pairs, longer = Keys(), sizes >= size
            last_words = spelled[firsts[longer] + size - 1]
            beginnings[longer] = pairs.add(join_pairs(beginnings[longer], last_words))
            self._phrases.append((pairs, columns_of(beginnings, len(pairs), size)))

    def __len__(self) -> int:
        return len(self.terms)

    def layers(self, tokens: Tokens) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each size from 1: the number of the phrase that each token ends, and each number's
        column. Either may be -1."""
        layers = [(tokens.numbers, self._find_words(tokens.words))]
        if not self._phrases:
            return layers
        of_words = self._words.find(tokens.words)
        found = np.empty((len(self._phrases) + 1, len(tokens.numbers)), np.int32)

        def find_range(start: int, stop: int) -> None:
            part = slice(tokens.starts.item(start), tokens.starts.item(stop))
            own, links = [*found[:, part]], tokens.links[part]
            renumber(tokens.numbers[part], of_words, own[0])
            for size, (pairs, _) in enumerate(self._phrases):
                number_pairs(own[size], own[0], links, pairs, own[size + 1])

        in_threads(find_range, tokens.starts, tokens.n_jobs)
        return layers + [(found[i], columns) for i, (_, columns) in enumerate(self._phrases, 1)]

    def find(self, tokens: Tokens) -> list[np.ndarray]:
        """For each size from 1: the column of the phrase that each token ends, or -1."""
        found = []
        for numbers, columns in self.layers(tokens):
            found.append(np.empty_like(numbers))
            renumber(numbers, columns, found[-1])
        return found

    def _find_words(self, words: Words) -> np.ndarray:
        return self._words.find(words, self._columns)

    def entries(self, tokens: Tokens, dtype: Any = np.float32) -> Counts:
        """Texts × terms."""
        return count_layers(self.layers(tokens), tokens, len(self.terms), dtype)

    def count(self, tokens: Tokens, dtype: Any) -> scipy.sparse.csr_matrix:
        return self.entries(tokens, dtype).matrix()


def _no_counts() -> np.ndarray:
    return np.zeros((2, 0), np.int64)


@dataclass
class Tally:
    """How often each term occurs, in texts that may come in any number of parts."""

    terms: Words = field(default_factory=Words)  # in alphabetical order
    counts: np.ndarray = field(default_factory=_no_counts)  # a row of texts, and one of tokens

    @classmethod
    def of(
        cls, tokens: Tokens, is_counted: np.ndarray, sizes: tuple[int, int], least_texts: int = 1
    ) -> Tally:
        """The words that `is_counted` marks, and their phrases, if enough texts have them."""
        counts = np.array(tokens.frequencies())
        kept = alphabetical(tokens.words, np.flatnonzero(is_counted & (counts[0] >= least_texts)))
        spellings = tokens.words.take(kept)
        tally = cls(spellings, counts.take(kept, axis=1)) if sizes[0] == 1 else cls()
        if sizes[1] > 1:
            # No phrase is in more texts than its parts are.
            columns = np.full(tokens.n_terms, -1)
            columns[kept] = np.arange(len(kept))
            phrases = words = tokens.renumbered(columns, len(kept))
            shorter = last_words = spellings
            for size in range(2, sizes[1] + 1):
                keys, frequencies = words.find_pairs(least_texts, firsts=phrases)
                shorter = shorter.joined(last_words, *split_pairs(keys))
                if size >= sizes[0]:
                    order = alphabetical(shorter, np.arange(len(shorter)))
                    tally.add(cls(shorter.take(order), np.take(frequencies, order, axis=1)))
                if size < sizes[1]:
                    phrases = words.pairs(Keys(keys), firsts=phrases)
        return tally

    @classmethod
    def total(cls, parts: Sequence[Tally]) -> Tally:
        """The sum of one or more tallies, which are used up."""
        if len(parts) == 1:
            return parts[0]
        total = cls.total(parts[::2])
        total.add(cls.total(parts[1::2]))
        return total

    def add(self, other: Tally) -> None:
        self.terms, self.counts = merge_tallies(self.terms, self.counts, other.terms, other.counts)

    def limit(self, capacity: int) -> None:
        """Misra and Gries's summary: with too many terms, every count of tokens falls by as much
        as leaves half of them.

        So a count is short by at most 2 × tokens / capacity, wherever in a stream its term occurs,
        and is exact while the distinct terms fit.
        """
        if len(self.terms) > capacity:
            self.counts[1] += np.partition(-self.counts[1], capacity // 2)[capacity // 2]
            kept = np.flatnonzero(self.counts[1] > 0)
            self.terms, self.counts = self.terms.take(kept), self.counts[:, kept]

    def commonest(self, least_texts: int, most_terms: int | None) -> Words:
        """The terms with most tokens, in alphabetical order, which also breaks ties."""
        chosen = np.flatnonzero(self.counts[0] >= least_texts)
        if most_terms is not None and len(chosen) > most_terms:
            ranking = np.argsort(-self.counts[1, chosen], kind="stable")
            chosen = chosen[np.sort(ranking[:most_terms])]
        return self.terms if len(chosen) == len(self.terms) else self.terms.take(chosen)


def whole_words(terms: Words, tokens: Tokens, least_texts: int) -> list[str] | None:
    """What to show for each term, or None if no script lacks spaces.

    It is "" for a run that mostly straddles two words. A longer word is shown only if
    `least_texts`, which is 1 or 2, have it.
    """
    run_words = tokens.words.take(np.flatnonzero(tokens.words.kinds() == Kind.RUN))
    if not len(run_words) or (terms.find(run_words) < 0).all():
        return None
    sample = tokens[:: len(tokens.numbers) // _TOKENS_TO_READ + 1]
    sample = sample[~later_copies(copy_keys(sample))]
    found = _commonest_pieces(sample, terms.find(tokens.words) >= 0, least_texts)
    runs = set(run_words.tolist())
    return [
        _merged(term.split(" "), runs) if " " in term else found.get(term, term)
        for term in terms.tolist()
    ]


def _merged(phrase: list[str], runs: set[str]) -> str:
    """The runs AB and BC as ABC."""
    if not runs.issuperset(phrase):
        return " ".join(phrase)
    merged = phrase[0]
    for run in phrase[1:]:
        shared = max(n for n in range(len(run)) if merged.endswith(run[:n]))
        merged += run[shared:]
    return merged


def _commonest_pieces(tokens: Tokens, is_wanted: np.ndarray, least_texts: int) -> dict[str, str]:
    kinds = tokens.words.kinds()
    is_character = kinds == Kind.CHARACTER
    runs = tokens.runs_among(np.flatnonzero(kinds[tokens.numbers] == Kind.RUN), is_character)
    is_unspaced = is_character[tokens.numbers]
    is_unspaced[runs] = True
    places = np.flatnonzero(is_unspaced)
    numbers = tokens.numbers[places]
    is_run = ~is_character[numbers]
    if not is_run.any():
        return {}
    counts = np.bincount(numbers)[numbers].astype(float)
    # A run lies between its two characters. One occurrence is no evidence of attachment.
    attachment = is_run * (counts - 1) / np.sqrt(np.roll(counts, 1) * np.roll(counts, -1))
    beside = np.maximum(np.roll(attachment, 2), np.roll(attachment, -2))
    is_cut = is_run & (
        attachment < np.maximum(_LEAST_ATTACHMENT, _LEAST_RELATIVE_ATTACHMENT * beside)
    )

    # A piece is a stretch of characters and the runs inside it, or else one cut run.
    is_inner = is_run & ~is_cut
    starts = np.flatnonzero(~is_inner & ~np.roll(is_inner, 1))
    lengths = np.diff(starts, append=len(numbers))
    own_keys = word_keys(tokens.words)[numbers]
    piece = np.repeat(np.arange(len(starts)), lengths)
    keys = np.add.reduceat(own_keys, starts)[piece] * np.uint64(3) + own_keys
    _, examples, alike, votes = np.unique(keys, True, True, True)
    if least_texts > 1:
        texts = np.searchsorted(tokens.starts, places, side="right")
        is_shared = np.bincount(alike, texts != texts[examples][alike]) > 0
        # A cut run and a lone character show nothing more than themselves.
        is_shared |= lengths[piece[examples]] == 1
        examples, votes = examples[is_shared], votes[is_shared]
    examples = examples[np.lexsort((examples, -votes))]
    examples = examples[np.unique(numbers[examples], return_index=True)[1]]
    examples = examples[is_wanted[numbers[examples]]]

    spelled, found = tokens.words.tolist(), {}
    for example in examples[lengths[piece[examples]] < 2 * _LONGEST_WORD].tolist():
        start, length = starts[piece[example]], lengths[piece[example]]
        characters = [] if is_cut[example] else numbers[start : start + length : 2].tolist()
        found[spelled[numbers[example]]] = "".join(spelled[number] for number in characters)
    return found
