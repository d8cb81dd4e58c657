"""Texts that several threads have tokenised, each with its own numbering of words."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np
import scipy.sparse as sp

from slda_fast._execution.threads import Team
from slda_fast._kernels.tokenizer import Words, renumber
from slda_fast._text.tokens import Tokens, in_threads, starts_of

Result = TypeVar("Result")


class Batch(NamedTuple):
    """Some consecutive texts, which one thread took."""

    thread: int
    rows: range  # their numbers among that thread's texts
    new_words: range  # the numbers of the words that it met first in them


@dataclass(frozen=True)
class Shares:
    """Each thread's tokens, and the batches in the order of the texts."""

    tokens: list[Tokens]
    batches: list[Batch]
    n_jobs: int | None

    def map(self, work: Callable[[Tokens], Result]) -> list[Result]:
        """work(tokens) for each thread's tokens, side by side."""
        with Team(len(self.tokens)) as team:
            ranges = [(thread, thread + 1) for thread in range(team.size)]
            return team.map(lambda thread, *_: work(self.tokens[thread]), ranges)

    def count(self, count_share: Callable[[Tokens], sp.csr_matrix]) -> sp.csr_matrix:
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
        matrix = sp.csr_matrix((counts, indices, starts), (len(starts) - 1, parts[0].shape[1]))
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
