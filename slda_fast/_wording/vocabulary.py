"""The words, pairs of words and pieces of words that the wording has weights for."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from slda_fast import _kernels
from slda_fast._kernels.tokenizer import Keys, WordingScorer, Words, word_keys
from slda_fast._text.learnable import learnable
from slda_fast._text.tokens import (
    Terms,
    Tokens,
    in_threads,
    join_pairs,
    pieces,
    split_pairs,
    starts_of,
)
from slda_fast._wording.model import ROWS_READ_AHEAD, Features, Floats
from slda_fast._wording.word_vectors import NO_VECTORS, WordVectors

KeyArray = NDArray[np.uint64]

# Pieces of other lengths add time and no accuracy.
_PIECE_SIZE = 4
# Features × √outputs is at most this, so that neither a large corpus nor many classes make a
# table that is too large to train quickly or to save.
_FEATURE_BUDGET = 1_400_000
# Features are ranked by the texts that have them, and a word's texts count this many times.
_WORD_PREFERENCE = 2.5


def most_features(n_outputs: int) -> int:
    return int(_FEATURE_BUDGET / math.sqrt(max(n_outputs, 2)))


@dataclass(frozen=True)
class WordingVocabulary:
    """The keys of the table's rows.

    A word's or a piece's key is a hash of its spelling, and a pair's is the rows of its two words.
    """

    words: KeyArray
    pairs: KeyArray
    pieces: KeyArray
    vectors: WordVectors = NO_VECTORS  # whose dimensions have the table's last rows

    @classmethod
    def learn(cls, tokens: Tokens, n_outputs: int, least_texts: int = 2) -> WordingVocabulary:
        """The commonest features of these texts.

        Anyone can test a guess against a key, so by default a feature needs two texts.
        """
        tokens = learnable(tokens)
        # Where the tokens far outnumber the rows, pairs that come once would lose anyway.
        is_crowded = len(tokens.numbers) > 4 * most_features(n_outputs)
        pairs, pair_frequencies = tokens.find_pairs(2 if is_crowded else least_texts)
        words, frequencies = tokens.words, tokens.frequencies().texts
        seen = np.flatnonzero(frequencies)
        starts, keys = pieces(words, (_PIECE_SIZE, _PIECE_SIZE), seen)
        distinct = Keys()
        numbers, owners = distinct.add(keys), np.repeat(seen, np.diff(starts))
        piece_frequencies = np.bincount(numbers, frequencies[owners], len(distinct))
        # A piece of one text would spell out that text's word, and adds nothing to it.
        piece_frequencies *= _in_two_texts(numbers, _only_texts(tokens, frequencies)[owners])
        word_ranks = _WORD_PREFERENCE * frequencies * (frequencies >= least_texts)
        ranks = word_ranks, pair_frequencies.texts, piece_frequencies
        least = _least_rank(np.concatenate(ranks), most_features(n_outputs))
        has_row, pair_has_row, piece_has_row = (rank >= least for rank in ranks)

        # A pair is no commoner than its words, so they have rows too.
        rows = np.cumsum(has_row) - 1
        firsts, seconds = split_pairs(pairs[pair_has_row])
        return cls(
            word_keys(words)[has_row],
            join_pairs(rows[firsts], rows[seconds]),
            distinct.toarray()[piece_has_row],
        )

    def __len__(self) -> int:
        return len(self.words) + len(self.pairs) + len(self.pieces)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lookups"}

    @cached_property
    def _lookups(self) -> tuple[Keys, Keys, Keys]:
        return Keys(self.words), Keys(self.pairs), Keys(self.pieces)

    def has_repeats(self) -> bool:
        return sum(map(len, self._lookups)) < len(self)

    def scorer(self, table: Floats, norms: Floats, vector_weights: Floats) -> WordingScorer:
        """For a table in which a word's row includes its pieces'."""
        keys, vectors = (*self._lookups, Keys(self.vectors.keys)), self.vectors.values
        return WordingScorer(keys, table, norms, vectors, vector_weights, _PIECE_SIZE)

    def features(self, words: Words) -> Features:
        """Describes the columns of a matrix over these words."""
        own_rows = self._lookups[0].find(word_keys(words))
        piece_starts, keys = pieces(words, (_PIECE_SIZE, _PIECE_SIZE))
        found = self._lookups[2].find(keys)
        piece_rows = np.where(found < 0, found, found + len(self.words) + len(self.pairs))
        rows = np.insert(piece_rows, piece_starts[:-1], own_rows)
        is_known = rows >= 0
        return Features(
            own_rows,
            starts_of(is_known)[piece_starts + np.arange(len(words) + 1)],
            np.append(rows[is_known], np.zeros(ROWS_READ_AHEAD, np.int32)),
            len(self.words),
            len(self.pairs),
            len(self),
            self.vectors.of(words),
        )

    def count(self, terms: Terms, features: Features) -> scipy.sparse.csr_matrix:
        """Texts × columns, holding 1 + log(count). `terms` must be numbered by the words that
        `features` was made from."""
        if terms.n_terms != features.n_words:
            raise ValueError("The features describe other words than the texts have.")
        pairs = terms.renumbered(features.own_rows, len(self.words)).pairs(self._lookups[1]).numbers

        def count_range(start: int, stop: int) -> scipy.sparse.csr_matrix:
            starts = terms.starts[start : stop + 1]
            arrays = _kernels.active.count_wording(terms.numbers, pairs, starts, features)
            shape = stop - start, features.n_words + features.n_pairs
            return scipy.sparse.csr_matrix(arrays[::-1], shape)

        return scipy.sparse.vstack(
            in_threads(count_range, terms.starts, terms.n_jobs), format="csr"
        )


def _only_texts(tokens: Tokens, frequencies: NDArray[np.int64]) -> NDArray[np.intp]:
    """For each word, the one text that has it, or else -1."""
    places = np.flatnonzero(tokens.renumbered(np.where(frequencies == 1, 0, -1), 1).numbers == 0)
    texts = np.full(tokens.n_terms, -1)
    texts[tokens.numbers[places]] = np.searchsorted(tokens.starts, places, side="right") - 1
    return texts


def _in_two_texts(numbers: NDArray[np.int32], texts: NDArray[np.intp]) -> NDArray[np.bool_]:
    """For each piece, given the text of each of its uses, which is -1 for several."""
    one_of_them = np.empty(numbers.max(initial=-1) + 1, np.intp)
    one_of_them[numbers] = texts
    return np.bincount(numbers, (texts < 0) | (texts != one_of_them[numbers])) > 0


def _least_rank(ranks: NDArray[np.floating], n_places: int) -> float:
    """The least positive rank that gets a place. Features that tie get places together or not at
    all, so that the order of the texts does not matter, unless that would leave none."""
    ranks = ranks[ranks > 0]
    if len(ranks) <= n_places:
        return np.finfo(float).tiny
    first_out = np.partition(ranks, -n_places - 1)[-n_places - 1]
    return float(min(np.nextafter(first_out, np.inf), ranks.max()))
