"""Tokenised texts, and the counts of their words, pairs of words and pieces of words."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
import scipy

from slda_fast._execution.threads import Team, usable_threads
from slda_fast._kernels import tokenizer as kernels
from slda_fast._kernels.tokenizer import Keys, Words

Result = TypeVar("Result")
AnyTerms = TypeVar("AnyTerms", bound="Terms")

# Starting a thread takes about as long as handling this many characters or tokens.
_LEAST_PER_THREAD = 50_000
TOKENS_AT_ONCE = 2**21  # in one call of a kernel that predicts, so that Ctrl-C works


class Kind(IntEnum):
    """The kinds of word, as `Words.kinds` gives them."""

    WORD = 0
    NUMBER = 1  # starts with a digit
    SYMBOL = 2  # an emoji, or an e-mail address's @domain
    CHARACTER = 3  # one character of a script without spaces
    RUN = 4  # two such characters, overlapping the runs before and after
    PUNCTUATION = 5  # only if the tokeniser was asked for it


class Frequencies(NamedTuple):
    """How many texts have each column, and how many tokens."""

    texts: np.ndarray
    tokens: np.ndarray


class Counts(NamedTuple):
    """Texts × columns, in a CSR matrix's arrays. Making a matrix takes longer than a prediction."""

    starts: np.ndarray  # int64
    words: np.ndarray  # int32, and sorted in each row
    counts: np.ndarray
    n_words: int

    @classmethod
    def of(cls, matrix: scipy.sparse.csr_matrix) -> Counts:
        starts, words = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False)
        return cls(starts, words, matrix.data, matrix.shape[1])

    def matrix(self) -> scipy.sparse.csr_matrix:
        shape = len(self.starts) - 1, self.n_words
        matrix = scipy.sparse.csr_matrix((self.counts, self.words, self.starts), shape)
        matrix.has_canonical_format = True
        return matrix


def equal_ranges(starts: np.ndarray, n_ranges: int) -> list[tuple[int, int]]:
    """Ranges of rows of about equal size, where row r runs from starts[r] to starts[r + 1]."""
    middles = (starts[:-1] + starts[1:]) / 2
    cuts = np.searchsorted(middles, np.linspace(starts[0], starts[-1], n_ranges + 1)[1:-1])
    return list(pairwise([0, *cuts.tolist(), len(starts) - 1]))


def threads_for(size: int, n_jobs: int | None) -> int:
    """The number of threads worth starting for so many characters or tokens."""
    return min(usable_threads(n_jobs), size // _LEAST_PER_THREAD) if size > _LEAST_PER_THREAD else 1


def in_threads(
    work: Callable[[int, int], Result], starts: np.ndarray, n_jobs: int | None, most: int = 2**62
) -> list[Result]:
    """work(first row, end row) for a range of rows on each thread, with the results in order.

    There are more ranges if one would have much more than `most` characters or tokens.
    """
    size = starts.item(-1)
    n_threads = threads_for(size, n_jobs)
    if n_threads == 1 and size <= most:
        return [work(0, len(starts) - 1)]
    ranges = equal_ranges(starts, -(-size // (most * n_threads)) * n_threads)
    with Team(n_threads) as team:
        return team.map(lambda start, stop, _: work(start, stop), ranges)


def count_layers(
    layers: list[tuple[np.ndarray, np.ndarray]], terms: Terms, n_columns: int, dtype: Any
) -> Counts:
    """Each layer has a number for each token of `terms`, and a column or -1 for each number."""
    starts = terms.starts
    parts = in_threads(
        lambda start, stop: kernels.count_rows(layers, starts, start, stop, n_columns, dtype),
        starts,
        terms.n_jobs,
    )
    if len(parts) == 1:
        return Counts(*parts[0], n_columns)
    row_starts, words, counts = zip(*parts, strict=True)
    lengths = np.concatenate([*map(np.diff, row_starts)])
    return Counts(starts_of(lengths), np.concatenate(words), np.concatenate(counts), n_columns)


def starts_of(lengths: np.ndarray) -> np.ndarray:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def joined_ranges(firsts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The numbers from each first on, as many as its length."""
    starts = starts_of(lengths)
    return np.repeat(firsts - starts[:-1], lengths) + np.arange(starts[-1])


def split_pairs(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the second column of each pair."""
    return (keys >> np.uint64(32)).astype(np.int32), keys.astype(np.int32)


def join_pairs(firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """The key of each pair of columns."""
    return firsts.astype(np.uint64) << np.uint64(32) | seconds.astype(np.uint64)


@dataclass(frozen=True)
class Terms:
    """Texts as sequences of numbered terms, such as words, columns or pairs.

    Where a method takes `columns`, term i counts in column columns[i], or is dropped if that is
    -1. Several terms may share a column.
    """

    numbers: np.ndarray  # int32: each token's term, or -1
    links: np.ndarray  # uint8: how many tokens back each token's neighbour is, or 0 for none
    starts: np.ndarray  # int64: text d has the tokens starts[d] to starts[d + 1]
    n_terms: int
    n_jobs: int | None

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self: AnyTerms, rows: Any) -> AnyTerms:
        """The texts that a slice, a mask or row numbers choose. Terms keep their numbers."""
        firsts, lengths = self.starts[:-1][rows], np.diff(self.starts)[rows]
        starts, places = starts_of(lengths), joined_ranges(firsts, lengths)
        return replace(self, numbers=self.numbers[places], links=self.links[places], starts=starts)

    def count(
        self, columns: Any = None, n_columns: int | None = None, dtype: Any = np.float32
    ) -> scipy.sparse.csr_matrix:
        """The matrix of texts × columns, with sorted indices, in float32 or float64."""
        columns, width = self._checked(columns, n_columns)
        return count_layers([(self.numbers, columns)], self, width, dtype).matrix()

    def frequencies(self) -> Frequencies:
        """Each term's document frequency and total count."""

        def count_range(start: int, stop: int) -> np.ndarray:
            return kernels.count_terms(self.numbers, self.starts[start : stop + 1], self.n_terms)

        first, *others = in_threads(count_range, self.starts, self.n_jobs)
        return Frequencies(*sum(others, first))

    def renumbered(self, columns: Any, n_columns: int | None = None) -> Terms:
        """The same tokens, with their columns as their terms."""
        columns, width = self._checked(columns, n_columns)
        return self._derived(
            lambda part, out: kernels.renumber(self.numbers[part], columns, out), width
        )

    def find_pairs(
        self, least_texts: int = 1, firsts: Terms | None = None
    ) -> tuple[np.ndarray, Frequencies]:
        """The sorted keys of the pairs of neighbours in at least so many texts, and their counts.

        `firsts` numbers the same tokens in another way, for the first of each pair. So the result
        of `pairs`, passed here, gives phrases of three.
        """
        before = self._same_tokens(firsts)

        def find_range(low: int, high: int) -> tuple[np.ndarray, ...]:
            tokens = before.numbers, self.numbers, self.links, self.starts
            return kernels.find_pairs(*tokens, low, high, self.n_terms, least_texts)

        if usable_threads(self.n_jobs) == 1:
            keys, *frequencies = find_range(0, before.n_terms)
        else:
            parts = in_threads(find_range, starts_of(before.frequencies().tokens), self.n_jobs)
            keys, *frequencies = map(np.concatenate, zip(*parts, strict=True))
        return keys, Frequencies(*frequencies)

    def pairs(self, known: Keys, firsts: Terms | None = None) -> Terms:
        """The same tokens, each with the number in `known` of the pair that it ends, or -1."""
        before = self._same_tokens(firsts)

        def number_part(part: slice, out: np.ndarray) -> None:
            tokens = before.numbers[part], self.numbers[part], self.links[part]
            kernels.number_pairs(*tokens, known, out)

        return self._derived(number_part, len(known))

    def _derived(self, write: Callable[[slice, np.ndarray], None], n_terms: int) -> Terms:
        numbers = np.empty_like(self.numbers)

        def write_range(start: int, stop: int) -> None:
            part = slice(self.starts[start], self.starts[stop])
            write(part, numbers[part])

        in_threads(write_range, self.starts, self.n_jobs)
        return Terms(numbers, self.links, self.starts, n_terms, self.n_jobs)

    def _same_tokens(self, other: Terms | None) -> Terms:
        if other is not None and len(other.numbers) != len(self.numbers):
            raise ValueError("The two must number the same tokens.")
        return self if other is None else other

    def _checked(self, columns: Any, n_columns: int | None) -> tuple[np.ndarray, int]:
        if columns is None:
            columns = np.arange(self.n_terms, dtype=np.int32)
        columns = np.ascontiguousarray(columns, np.int32)
        needed = int(columns.max(initial=-1)) + 1
        if columns.shape != (self.n_terms,) or (n_columns is not None and n_columns < needed):
            raise ValueError(f"Each of the {self.n_terms} terms needs a column that exists, or -1.")
        return columns, needed if n_columns is None else n_columns


@dataclass(frozen=True)
class Tokens(Terms):
    """Texts as sequences of words, which are numbered in the order of their first appearance."""

    words: Words

    @classmethod
    def joined(cls, parts: Sequence[Tokens]) -> Tokens:
        """All the parts' texts in order, with one numbering of their words."""
        words = Words()
        numbers = np.concatenate([words.absorb(part.words)[part.numbers] for part in parts])
        links = np.concatenate([part.links for part in parts])
        starts = starts_of(np.concatenate([np.diff(part.starts) for part in parts]))
        return cls(numbers, links, starts, len(words), parts[0].n_jobs, words)

    def with_numbers(self, numbers: np.ndarray, words: Words | None = None) -> Tokens:
        """The same places with other words. `replace` would take a tenth of a prediction."""
        words = self.words if words is None else words
        return Tokens(numbers, self.links, self.starts, len(words), self.n_jobs, words)

    def compacted(self) -> Tokens:
        """Without the words that none of these texts has."""
        is_used = self.frequencies().texts > 0
        words = self.words.take(np.flatnonzero(is_used))
        numbers = self.renumbered(np.cumsum(is_used) - 1).numbers
        return replace(self, numbers=numbers, n_terms=len(words), words=words)

    def runs_among(self, places: np.ndarray, is_character: np.ndarray) -> np.ndarray:
        """Which of these places hold a run: a pair of characters in a script without spaces.

        A run lies in one text, between two of the marked characters, and is linked to neither.

        A word's kind would not tell, since a token of the user's own can be spelled as a run is.
        """
        is_start = np.zeros(len(self.numbers) + 1, bool)
        is_start[self.starts] = True
        places = places[~is_start[places] & ~is_start[places + 1]]
        before, after = (is_character[self.numbers[places + step]] for step in (-1, 1))
        return places[before & after & (self.links[places] != 1) & (self.links[places + 1] == 0)]

    def text_keys(self) -> np.ndarray:
        """A uint64 for each text that its copies share, on any machine. It is 0 with no words."""
        keys = kernels.word_keys(self.words)
        keys[self.words.kinds() == Kind.PUNCTUATION] = 0
        return kernels.text_keys(self.numbers, self.starts, keys)


def pieces(
    words: Words, sizes: tuple[int, int], numbers: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """Where each word's pieces start, and their uint64 keys, which are the same on any machine.

    The pieces are the character n-grams of the word with a space at each end, with repeats.
    `numbers` chooses some of the words.
    """
    return kernels.piece_keys(words, np.arange(len(words)) if numbers is None else numbers, *sizes)
