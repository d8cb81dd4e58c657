"""From strings to tokens. docs/text.md gives the rules."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from slda_fast._data.rows import Texts
from slda_fast._kernels.tokenizer import Scanner, Segmented, Words, find_markup, renumber
from slda_fast._markup import original_places, without_markup
from slda_fast._text.characters import TABLE, classify, fold
from slda_fast._text.tokens import Tokens, equal_ranges, in_threads, starts_of, text_offsets

# A thread returns to Python after this many characters, so that Ctrl-C works.
_CHARACTERS_AT_ONCE = 32_000_000


class _Batch(NamedTuple):
    numbers: np.ndarray
    links: np.ndarray
    lengths: np.ndarray


@dataclass(frozen=True)
class Tokenizer:
    """Finds the words of any language."""

    language: str = "en"  # an ISO 639-1 code, which chooses only the casing
    punctuation: bool = False  # whether "!", "$" and ":)" are tokens too

    def tokenize(self, texts: Sequence[str], n_jobs: int | None = 1) -> Tokens:
        """Every token of every text, stop words included. `n_jobs` does not change the result."""
        if not isinstance(texts, Texts):
            return self._scan(texts, n_jobs)
        settings = (self._has_dotless_i, self.punctuation)
        if settings not in texts.tokens:
            texts.tokens[settings] = self._scan(texts, n_jobs)
        return texts.tokens[settings]

    @property
    def _has_dotless_i(self) -> bool:
        return self.language in ("tr", "az")

    def _scan(self, texts: Sequence[str], n_jobs: int | None) -> Tokens:
        offsets = text_offsets(texts)

        def scan_range(start: int, stop: int) -> tuple[Words, list[_Batch]]:
            scanner, part = Scanner(TABLE, classify, fold, self.punctuation), texts[start:stop]
            n_batches = int(offsets[stop] - offsets[start]) // _CHARACTERS_AT_ONCE + 1
            ranges = equal_ranges(offsets[start : stop + 1], n_batches)
            scans = (scanner.scan(self._prepared(part[first:end])) for first, end in ranges)
            return scanner.words, [_Batch(*scan[:3]) for scan in scans]

        return _joined(in_threads(scan_range, offsets, n_jobs), n_jobs)

    def locate(self, text: str) -> tuple[Tokens, np.ndarray]:
        """One text's tokens, and a row for each with its start and its end."""
        scanner = Scanner(TABLE, classify, fold, self.punctuation)
        numbers, links, lengths, places = scanner.scan(self._prepared([text]), True)
        if "&" in text and not isinstance(text, Segmented):
            places = original_places(text, places)
        words = scanner.words
        return Tokens(numbers, links, starts_of(lengths), len(words), None, words), places

    def spans(self, text: str) -> list[tuple[str, int, int]]:
        """Each token's word, start and end, in the order of `tokenize`."""
        tokens, places = self.locate(text)
        return list(zip(tokens.words.tolist(tokens.numbers), *places.T.tolist(), strict=True))

    def _prepared(self, texts: Sequence[str]) -> list[str]:
        prepared = list(texts)
        for row in find_markup(prepared):
            prepared[row] = without_markup(prepared[row])
        if self._has_dotless_i:
            return [type(text)(text.replace("I", "ı")) for text in prepared]
        return prepared


def _joined(parts: list[tuple[Words, list[_Batch]]], n_jobs: int | None) -> Tokens:
    """Give the threads' words one numbering. Their texts are in order, so their new words are."""
    (words, batches), *later_parts = parts
    if len(batches) == 1 and not later_parts:
        numbers, links, lengths = batches[0]
        return Tokens(numbers, links, starts_of(lengths), len(words), n_jobs, words)
    renumberings = [np.arange(len(words), dtype=np.int32)] * len(batches)
    for own_words, own_batches in later_parts:
        batches += own_batches
        is_last = own_words is later_parts[-1][0]
        renumberings += [words.absorb(own_words, is_last)] * len(own_batches)
    places = starts_of(np.array([len(batch.numbers) for batch in batches]))
    numbers, links = np.empty(places[-1], np.int32), np.empty(places[-1], np.uint8)

    def copy_range(start: int, stop: int) -> None:
        for i in range(start, stop):
            renumber(batches[i].numbers, renumberings[i], numbers[places[i] : places[i + 1]])
            links[places[i] : places[i + 1]] = batches[i].links

    in_threads(copy_range, places, n_jobs)
    starts = starts_of(np.concatenate([batch.lengths for batch in batches]))
    return Tokens(numbers, links, starts, len(words), n_jobs, words)
