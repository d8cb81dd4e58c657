"""The topics' side of the model: λ, the table of E log β, and the statistics that update them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, gammaln

from slda_fast import _kernels
from slda_fast._execution import Corpus, Shard, Statistics, Team
from slda_fast._kernels import aligned_zeros, pad_rows

_CELLS_PER_RANGE = 2**16
_ACCUMULATOR_BYTES = 2**30


class WordTable(NamedTuple):
    """E log β (or its exp), words × padded topics, less each word's largest value."""

    values: NDArray[np.float32]
    shift: NDArray[np.float32]


@dataclass(frozen=True)
class DirichletTopics:
    word_counts: NDArray[np.float64]  # λ − η, words × padded topics
    word_prior: float  # η
    n_topics: int

    @classmethod
    def from_parameters(
        cls, parameters: NDArray[np.float64], word_prior: float
    ) -> "DirichletTopics":
        """From λ, topics × words."""
        counts = pad_rows(np.maximum(parameters.T - word_prior, 0), dtype=np.float64)
        return cls(counts, word_prior, len(parameters))

    def parameters(self) -> NDArray[np.float64]:
        """λ, topics × words."""
        return np.add(self.word_counts[:, : self.n_topics].T, self.word_prior, order="C")

    def factors(self, team: Team) -> WordTable:
        """exp E log β, for plain sweeps."""
        return self._expect(team, log_space=False, with_bound=False)[0]

    def table_and_bound(self, team: Team, log_space: bool) -> tuple[WordTable, float]:
        """The table, and E log p(β | η) − E log q(β | λ)."""
        return self._expect(team, log_space, with_bound=True)

    def _expect(self, team: Team, log_space: bool, with_bound: bool) -> tuple[WordTable, float]:
        n_words, width = self.word_counts.shape
        totals = self.word_counts.sum(axis=0)[: self.n_topics] + n_words * self.word_prior
        digamma_totals = pad_rows(digamma(totals), fill=1e30)
        table = WordTable(aligned_zeros((n_words, width)), aligned_zeros((n_words,)))

        def expect(start: int, stop: int, _rank: int) -> float:
            return _kernels.active.expect_topics(
                start, stop, self.word_counts, self.word_prior, digamma_totals, *table,
                log_space, with_bound,
            )  # fmt: skip

        step = max(1, _CELLS_PER_RANGE // width)
        ranges = [(start, min(start + step, n_words)) for start in range(0, n_words, step)]
        bound = sum(team.map(expect, ranges))
        return table, bound + float((gammaln(n_words * self.word_prior) - gammaln(totals)).sum())


def shard_size(shard: Shard, *_: object) -> Statistics:
    """The fields of `CorpusSize`, for one shard."""
    return {
        "tokens": shard.lengths @ shard.weights,
        "documents": shard.weights.sum(),
        "entries": len(shard.words),
    }


class CorpusSize(NamedTuple):
    """Weighted totals."""

    tokens: float
    documents: float
    entries: int  # not weighted

    @classmethod
    def of(cls, corpus: Corpus) -> "CorpusSize":
        return cls(**corpus.total(shard_size))

    @property
    def rounder(self) -> float:
        """A number that rounds a count to a grid when it is added and taken away again.

        The grid is so coarse that any sum of such counts is exact, in any order.
        """
        return math.ldexp(1.5, math.frexp(2 * self.tokens)[1])


class WordCounter:
    """A words × topics accumulator for each thread. The kernels add on a grid, so the total
    does not depend on which thread took which document."""

    def __init__(self, shard: Shard, team: Team, width: int) -> None:
        # A thread must add more rows than it zeroes and merges.
        worthwhile = len(shard.words) // (4 * shard.n_words)
        affordable = _ACCUMULATOR_BYTES // (8 * shard.n_words * width)
        self.n_threads = max(1, min(team.size, max(worthwhile, 2), affordable))
        self._shape = (shard.n_words, width)
        self._team = team
        self._counts: dict[int, NDArray[np.float64]] = {}

    def of_thread(self, rank: int) -> NDArray[np.float64]:
        if rank not in self._counts:
            self._counts[rank] = aligned_zeros(self._shape, np.float64)
        return self._counts[rank]

    def total(self) -> NDArray[np.float64]:
        total, *others = self._counts.values()
        for other in others:
            total += other
        return total
