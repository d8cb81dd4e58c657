"""A vocabulary from texts that pass by once, in bounded memory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain

import numpy as np

# The words tracked, for each word wanted and at the least.
_TRACKED_PER_WORD = 5
_LEAST_TRACKED = 100_000
_TEXTS_AT_ONCE = 1000


class WordTally:
    """Misra and Gries's summary: when it holds too many words, every count falls by as much
    as leaves half of them. So a count is short by at most 2 × tokens / capacity, wherever in the
    stream its word occurs, and is exact while the distinct words fit."""

    def __init__(self, analyzer: Callable[[str], list[str]], n_wanted: int) -> None:
        self._analyzer, self._n_wanted = analyzer, n_wanted
        self.capacity = max(_TRACKED_PER_WORD * n_wanted, _LEAST_TRACKED)
        self.tokens: Counter[str] = Counter()
        self._texts: Counter[str] = Counter()

    def add(self, texts: list[str]) -> None:
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            documents = list(map(self._analyzer, texts[start : start + _TEXTS_AT_ONCE]))
            self.tokens.update(chain.from_iterable(documents))
            self._texts.update(chain.from_iterable(map(set, documents)))
            if len(self.tokens) > self.capacity:
                self._forget_the_rarest()

    def _forget_the_rarest(self) -> None:
        counts = np.fromiter(self.tokens.values(), np.int64)
        fall = int(-np.partition(-counts, self.capacity // 2)[self.capacity // 2])
        self.tokens = Counter({word: n - fall for word, n in self.tokens.items() if n > fall})
        self._texts = Counter({word: self._texts[word] for word in self.tokens})

    def commonest(self, least_texts: float) -> list[str]:
        """In alphabetical order, which also breaks ties."""
        words: Iterable[str] = sorted(word for word, n in self._texts.items() if n >= least_texts)
        return sorted(sorted(words, key=self.tokens.__getitem__, reverse=True)[: self._n_wanted])
