"""The tokens that may give a model its words, and the texts that count toward `min_df`.

A model is passed on to people who may not read the texts, so it should hold nobody's details.
docs/privacy.md states the rules.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from slda_fast._text.copies import exact_keys
from slda_fast._text.tokens import Kind, Tokens, joined_ranges, starts_of

# With fewer texts, too few words recur to make a model of them.
TINY_CORPUS = 20
# A number is long with this many digits in one word, or with one more in neighbouring words.
_LONG_NUMBER = 5
# Different people write the same short text, such as "Very good", and the same stock phrase.
_LEAST_TOKENS_IN_A_COPY = 4
_MOST_COPIES = 20
# Where fewer different texts make up a corpus by repeating, there is nothing else to learn from.
_LEAST_ORIGINALS = 50


def learnable(tokens: Tokens, is_copy: NDArray[np.bool_] | None = None) -> Tokens:
    """The tokens, with -1 for those of long numbers and of later copies of a text.

    `is_copy` marks those texts, if the tokens are only a part of the corpus.
    """
    kept = _without_long_numbers(tokens)
    copies = np.flatnonzero(later_copies(copy_keys(tokens)) if is_copy is None else is_copy)
    firsts = tokens.starts[copies]
    kept.numbers[joined_ranges(firsts, tokens.starts[copies + 1] - firsts)] = -1
    return kept


def copy_keys(tokens: Tokens, keys: NDArray[np.uint64] | None = None) -> NDArray[np.uint64]:
    """A key that a text shares with its copies, or 0 if it is short. `keys` are `exact_keys`."""
    keys = exact_keys(tokens) if keys is None else keys
    return keys * (np.diff(tokens.starts) >= _LEAST_TOKENS_IN_A_COPY)


def later_copies(keys: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Whether each text repeats an earlier one, as after a join, given all the `copy_keys`."""
    _, firsts, places, sizes = np.unique(keys, True, True, True)
    is_copy = (keys != 0) & (sizes[places] <= _MOST_COPIES)
    is_copy[firsts] = False
    return is_copy & (len(firsts) >= _LEAST_ORIGINALS or 2 * len(firsts) > len(keys))


def _without_long_numbers(tokens: Tokens) -> Tokens:
    """The result has its own array of numbers."""
    n_digits, kinds = tokens.words.n_digits(), tokens.words.kinds()
    places = np.flatnonzero(tokens.renumbered(np.where(n_digits, 0, -1), 1).numbers == 0)
    numbers = tokens.numbers.copy()
    words = numbers[places]

    # A number's groups are neighbours, or have only marks between them, as in (555) - 0142. A
    # group that starts with a letter reaches over one word, as in GB82 WEST 1234, but two such are
    # a list of names, as in "ps4 rtx4090".
    before, gaps = places[:-1], np.diff(places)
    is_mark = kinds == Kind.PUNCTUATION
    only_marks = (gaps <= 3) & is_mark[numbers[before + 1]] & is_mark[numbers[places[1:] - 1]]
    is_name = kinds[words] != Kind.NUMBER
    is_joined = (gaps == 1) | only_marks | ((gaps == 2) & is_name[:-1])
    is_joined &= ~(is_name[:-1] & is_name[1:])
    is_joined &= np.diff(np.searchsorted(tokens.starts, places, side="right")) == 0
    groups = starts_of(~is_joined)[: len(places)]
    digits = n_digits[words]
    is_long = (digits >= _LONG_NUMBER) | (np.bincount(groups, digits)[groups] > _LONG_NUMBER)
    numbers[places[is_long]] = -1
    return replace(tokens, numbers=numbers)
