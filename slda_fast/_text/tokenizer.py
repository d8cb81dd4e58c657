"""From strings to tokens. docs/text.md gives the rules."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slda_fast._execution.threads import Team
from slda_fast._kernels.tokenizer import Scanner, Segmented, find_markup, text_lengths
from slda_fast._markup import original_places, without_markup
from slda_fast._text.characters import TABLE, classify, fold
from slda_fast._text.shares import Batch, Shares
from slda_fast._text.tokens import Clauses, Tokens, equal_ranges, starts_of, threads_for

# A batch stays in the cache from the search for markup to the scan. Threads take batches in turn,
# so they finish together, and Ctrl-C works between two.
_CHARACTERS_AT_ONCE = 500_000
# Only the first size of the buffers depends on this guess.
_CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class Tokenizer:
    """Finds the words of any language."""

    language: str = "en"  # an ISO 639-1 code, which chooses only the casing
    punctuation: bool = False  # whether "!", "$" and ":)" are tokens too

    def tokenize(self, texts: Sequence[str], n_jobs: int | None = 1) -> Tokens:
        """Every token of every text, stop words included. `n_jobs` does not change the result."""
        return self.shares(texts, n_jobs).joined()

    @property
    def has_dotless_i(self) -> bool:
        return self.language in ("tr", "az")

    def shares(self, texts: Sequence[str], n_jobs: int | None) -> Shares:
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
        return Shares([_tokens_of(scanner) for scanner in scanners], batches, n_jobs)

    def locate(self, text: str) -> tuple[Tokens, np.ndarray]:
        """One text's tokens, and a row for each with its start and its end."""
        scanner = self._scanner()
        places = scanner.scan(self._prepared([text]), True)
        if "&" in text and not isinstance(text, Segmented):
            places = original_places(text, places)
        return _tokens_of(scanner), places

    def locate_clauses(self, texts: Sequence[str], clauses: Clauses) -> np.ndarray:
        """A row for each of the texts' clauses, with its start and its end in its text."""
        places = np.concatenate([self.locate(text)[1] for text in texts])
        firsts = clauses.tokens.starts[:-1]
        return np.column_stack([places[firsts, 0], np.maximum.reduceat(places[:, 1], firsts)])

    def spans(self, text: str) -> list[tuple[str, int, int]]:
        """Each token's word, start and end, in the order of `tokenize`."""
        tokens, places = self.locate(text)
        return list(zip(tokens.words.tolist(tokens.numbers), *places.T.tolist(), strict=True))

    def _scanner(self, expected_tokens: int = 0) -> Scanner:
        return Scanner(TABLE, classify, fold, self.punctuation, expected_tokens)

    def _prepared(self, texts: Sequence[str]) -> list[str]:
        prepared = list(texts)
        for row in find_markup(prepared):
            prepared[row] = without_markup(prepared[row])
        if self.has_dotless_i:
            return [type(text)(text.replace("I", "ı")) for text in prepared]
        return prepared


def _tokens_of(scanner: Scanner) -> Tokens:
    numbers, links, lengths = scanner.finish()
    return Tokens(numbers, links, starts_of(lengths), len(scanner.words), None, scanner.words)
