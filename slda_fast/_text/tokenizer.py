"""From strings to tokens, on several threads. docs/text.md gives the rules."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np
import scipy

from slda_fast._execution.threads import Team
from slda_fast._kernels.tokenizer import (
    Scanner,
    Words,
    find_markup,
    renumber,
    text_lengths,
)
from slda_fast._markup import original_places, without_markup
from slda_fast._text.characters import RULES, TABLES, classify, fold
from slda_fast._text.tokens import Tokens, equal_ranges, in_threads, starts_of, threads_for

# A batch stays in the cache from the search for markup to the scan. Threads take batches in turn,
# so they finish together, and Ctrl-C works between two.
_CHARACTERS_AT_ONCE = 500_000
# Only the first size of the buffers depends on this guess.
_CHARACTERS_PER_TOKEN = 4
Result = TypeVar("Result")


@dataclass(frozen=True)
class Tokenizer:
    """Finds the words of any language."""

    language: str = "en"  # an ISO 639-1 code, which chooses only the casing
    punctuation: bool = False  # whether "!", "$" and ":)" are tokens too
    rules: int = RULES

    def tokenize(self, texts: Sequence[str], n_jobs: int | None = 1) -> Tokens:
        """Every token of every text, stop words included. `n_jobs` does not change the result."""
        size = sum(map(len, texts))
        if size > _CHARACTERS_AT_ONCE or threads_for(size, n_jobs) > 1:
            return self.by_thread(texts, n_jobs).joined()
        scanner = self._scanner()
        scanner.scan(self._prepared(texts))
        return _tokens_of(scanner, n_jobs)

    @property
    def has_dotless_i(self) -> bool:
        return self.language in ("tr", "az")

    def by_thread(self, texts: Sequence[str], n_jobs: int | None) -> ThreadTokens:
        """The tokens as the threads leave them, for a use that needs no common numbering."""
        offsets = starts_of(text_lengths(texts))
        n_characters = int(offsets[-1])
        n_threads = threads_for(n_characters, n_jobs)
        expected_tokens = n_characters // n_threads // _CHARACTERS_PER_TOKEN
        scanners = [self._scanner(expected_tokens) for _ in range(n_threads)]

        def scan_batch(start: int, stop: int, thread: int) -> Batch:
            scanner = scanners[thread]
            n_texts, n_words = scanner.n_texts, len(scanner.words)
            scanner.scan(self._prepared(texts[start:stop]))
            rows = range(n_texts, scanner.n_texts)
            return Batch(thread, rows, range(n_words, len(scanner.words)))

        n_batches = max(n_characters // _CHARACTERS_AT_ONCE, n_threads)
        with Team(n_threads) as team:
            batches = team.map(scan_batch, equal_ranges(offsets, n_batches))
        return ThreadTokens([_tokens_of(scanner) for scanner in scanners], batches, n_jobs)

    def locate(self, texts: Sequence[str]) -> tuple[Tokens, np.ndarray]:
        """The texts' tokens, and a row for each with its start and its end in its text."""
        scanner = self._scanner()
        places = scanner.scan(self._prepared(texts), True)
        tokens = _tokens_of(scanner)
        for row in find_markup(texts):
            if "&" in texts[row]:
                own = slice(tokens.starts[row], tokens.starts[row + 1])
                places[own] = original_places(texts[row], places[own])
        return tokens, places

    def spans(self, text: str) -> list[tuple[str, int, int]]:
        """Each token's word, start and end, in the order of `tokenize`."""
        tokens, places = self.locate([text])
        return list(zip(tokens.words.tolist(tokens.numbers), *places.T.tolist(), strict=True))

    def _scanner(self, expected_tokens: int = 0) -> Scanner:
        rules = self.rules
        return Scanner(TABLES[rules], classify, fold, self.punctuation, rules, expected_tokens)

    def _prepared(self, texts: Sequence[str]) -> list[str]:
        prepared = list(texts)
        for row in find_markup(prepared):
            prepared[row] = without_markup(prepared[row])
        if self.has_dotless_i:
            return [type(text)(text.replace("I", "ı")) for text in prepared]
        return prepared


tokenizer_of = cache(Tokenizer)  # which is quicker than making one for each text


def _tokens_of(scanner: Scanner, n_jobs: int | None = None) -> Tokens:
    return Tokens(*scanner.finish(), len(scanner.words), n_jobs, scanner.words)


class Batch(NamedTuple):
    """Some consecutive texts, which one thread took."""

    thread: int
    rows: range  # their numbers among that thread's texts
    new_words: range  # the numbers of the words that it met first in them


@dataclass(frozen=True)
class ThreadTokens:
    """Each thread's tokens, and the batches in the order of the texts."""

    tokens: list[Tokens]
    batches: list[Batch]
    n_jobs: int | None

    def map(self, work: Callable[[Tokens], Result]) -> list[Result]:
        """work(tokens) for each thread's tokens, side by side."""
        with Team(len(self.tokens)) as team:
            ranges = [(thread, thread + 1) for thread in range(team.size)]
            return team.map(lambda thread, *_: work(self.tokens[thread]), ranges)

    def count(
        self, count_share: Callable[[Tokens], scipy.sparse.csr_matrix]
    ) -> scipy.sparse.csr_matrix:
        """The rows that `count_share` gives for each thread's tokens, in the order of the texts."""
        parts = self.map(count_share)
        if len(parts) == 1:
            return parts[0]
        size = sum(part.nnz for part in parts)
        counts, indices = np.empty(size, parts[0].dtype), np.empty(size, np.int32)

        def copy(thread: int, source: slice, target: slice) -> None:
            counts[target] = parts[thread].data[source]
            indices[target] = parts[thread].indices[source]

        starts = self._reorder([part.indptr for part in parts], copy)
        matrix = scipy.sparse.csr_matrix(
            (counts, indices, starts), (len(starts) - 1, parts[0].shape[1])
        )
        matrix.has_canonical_format = True
        return matrix

    def joined(self) -> Tokens:
        """All the tokens in the order of the texts, with one numbering of their words."""
        if len(self.tokens) == 1:
            return replace(self.tokens[0], n_jobs=self.n_jobs)
        words, renumberings = Words(), [np.empty(part.n_terms, np.int32) for part in self.tokens]
        for thread, _, new in self.batches:
            own = self.tokens[thread].words.take(np.arange(new.start, new.stop))
            renumberings[thread][new.start : new.stop] = words.absorb(own)
        size = sum(len(part.numbers) for part in self.tokens)
        numbers, links = np.empty(size, np.int32), np.empty(size, np.uint8)

        def copy(thread: int, source: slice, target: slice) -> None:
            renumber(self.tokens[thread].numbers[source], renumberings[thread], numbers[target])
            links[target] = self.tokens[thread].links[source]

        starts = self._reorder([part.starts for part in self.tokens], copy)
        return Tokens(numbers, links, starts, len(words), self.n_jobs, words)

    def _reorder(
        self, row_starts: list[np.ndarray], copy: Callable[[int, slice, slice], None]
    ) -> np.ndarray:
        """Call copy(thread, from, to) for each batch's entries, and return where each row starts.

        `row_starts` says where they start in each thread's own arrays.
        """
        own = [row_starts[thread][rows.start : rows.stop + 1] for thread, rows, _ in self.batches]
        places = starts_of(np.array([starts[-1] - starts[0] for starts in own]))

        def copy_batches(first: int, end: int) -> None:
            for i in range(first, end):
                source, target = slice(own[i][0], own[i][-1]), slice(places[i], places[i + 1])
                copy(self.batches[i].thread, source, target)

        in_threads(copy_batches, places, self.n_jobs)
        return starts_of(np.concatenate([np.diff(starts) for starts in own]))
