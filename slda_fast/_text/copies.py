"""The hashes by which a text's copies are found, and by which a model knows its training texts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._evaluation.copies import Copies
from slda_fast._kernels import tokenizer as kernels
from slda_fast._text.tokens import Kind, Tokens, in_threads

# Two people seldom write the same text of this many words, so its copies have one writer.
_LONG_TEXT = 6
# The size of each Kind of token in half words. A script without spaces has a run per character.
_HALF_WORDS = np.array([2, 2, 2, 0, 1, 0], np.int8)
_DIGITS_OF_A_REFERENCE = 3
_SKETCH_SIZE = 32
# One guess in 256 at any word gives the same fingerprint, so none can be read from a saved model.
_SAVED_BITS_PER_WORD = 8
# A text's ends are easier to guess than the whole, so they say less of each word.
_WORDS_IN_AN_END, _BITS_PER_WORD_IN_AN_END = 8, 4


def copies_of(tokens: Tokens) -> Copies:
    keys = kernels.word_keys(tokens.words) * (_HALF_WORDS[tokens.words.kinds()] > 0)
    sketches = _by_text(kernels.sketch_texts, tokens, keys, _SKETCH_SIZE)
    return Copies(exact_keys(tokens), are_long(tokens), sketches)


def exact_keys(tokens: Tokens) -> NDArray[np.uint64]:
    """A key that a text shares with its copies, whatever their reference numbers."""
    return _hashes(tokens, 64)


def fingerprints(tokens: Tokens) -> NDArray[np.uint64]:
    """What a model keeps of each training text. Saved models hold them, so they must not change."""
    return _hashes(tokens, _SAVED_BITS_PER_WORD)


def ends_of(tokens: Tokens) -> NDArray[np.uint32]:
    """Hashes of each text's first and last words, one of which outlasts most edits. Also saved."""
    keys = kernels.word_keys(tokens.words) >> np.uint64(64 - _BITS_PER_WORD_IN_AN_END)
    sizes = _HALF_WORDS[tokens.words.kinds()] * (tokens.words.n_digits() < _DIGITS_OF_A_REFERENCE)
    return _by_text(kernels.end_keys, tokens, keys, sizes, 2 * _WORDS_IN_AN_END)


def are_long(tokens: Tokens) -> NDArray[np.bool_]:
    return _sums(tokens, _HALF_WORDS[tokens.words.kinds()]) >= 2 * _LONG_TEXT


def _hashes(tokens: Tokens, bits_per_word: int) -> NDArray[np.uint64]:
    """A hash of each text's words, or 0 if it has none.

    It passes over punctuation, and over reference numbers unless they are most of the text.
    """
    kinds = tokens.words.kinds()
    sizes, keys = _HALF_WORDS[kinds], kernels.word_keys(tokens.words)
    keys = np.maximum(keys >> np.uint64(64 - bits_per_word), np.uint64(1))
    keys[kinds == Kind.PUNCTUATION] = 0
    is_reference = tokens.words.n_digits() >= _DIGITS_OF_A_REFERENCE
    hashes = _by_text(kernels.text_keys, tokens, keys * ~is_reference)
    are_numbers = _sums(tokens, np.where(is_reference, sizes, -sizes)) > 0
    if are_numbers.any():
        hashes[are_numbers] = _by_text(kernels.text_keys, tokens[are_numbers], keys)
    return hashes


def _sums(tokens: Tokens, values: NDArray[np.int8]) -> NDArray[np.int64]:
    return _by_text(kernels.text_sums, tokens, values)


def _by_text(kernel: Callable[..., np.ndarray], tokens: Tokens, *arguments: Any) -> np.ndarray:
    """The kernel's row for each text, on the tokens' threads."""

    def of_range(first: int, end: int) -> np.ndarray:
        return kernel(tokens.numbers, tokens.starts[first : end + 1], *arguments)

    parts = in_threads(of_range, tokens.starts, tokens.n_jobs)
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
