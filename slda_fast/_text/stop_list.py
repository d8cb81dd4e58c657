"""Leaving stop words and stop phrases out."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from slda_fast._kernels.tokenizer import Words
from slda_fast._text.characters import fold
from slda_fast._text.tokenizer import Tokenizer
from slda_fast._text.tokens import Kind, Tokens
from slda_fast._text.vocabulary import Vocabulary


class StopList:
    """Words to leave out everywhere, and phrases whose words are left out only there."""

    def __init__(self, entries: Iterable[str], language: str) -> None:
        entries = list(entries)
        # As they stand, for endings such as 's and for lists of tokens.
        words = [fold("_".join(entry.split())) for entry in entries]
        phrases, characters = [], []
        tokens = Tokenizer(language).tokenize([entry for entry in entries if entry[:1] != "'"])
        spelled, kinds = tokens.words.tolist(tokens.numbers), tokens.words.kinds()[tokens.numbers]
        for start, stop in pairwise(tokens.starts.tolist()):
            if stop == start + 1:
                words.append(spelled[start])
            elif stop > start:
                runs = [spelled[t] for t in range(start, stop) if kinds[t] == Kind.RUN]
                is_unspaced = stop - start == 2 * len(runs) + 1
                phrases.append(runs if is_unspaced else spelled[start:stop])
                characters += [spelled[t] for t in range(start, stop) if kinds[t] == Kind.CHARACTER]
        self._words, self._characters = Words(words), Words(characters)
        longest = max(map(len, phrases), default=0)
        self._phrases = Vocabulary(Words(map(" ".join, phrases)), longest)

    def has(self, words: Words) -> np.ndarray:
        """Whether each of the words is a stop word."""
        return self._words.find(words) >= 0

    def without_phrases(self, tokens: Tokens) -> Tokens:
        """The tokens, with -1 for those of each stop phrase."""
        if not len(self._phrases):
            return tokens
        dropped = []
        for size, (phrases, columns) in enumerate(self._phrases.find(tokens), 1):
            if (columns >= 0).any():
                places = np.flatnonzero(phrases.renumbered(columns).numbers >= 0)
                for _ in range(size):
                    dropped.append(places)
                    places = places - tokens.links[places]
        if not dropped:
            return tokens
        places, numbers = np.concatenate(dropped), tokens.numbers.copy()
        numbers[places] = -1
        # A run goes with its two characters, and with the runs that share them.
        runs = tokens.runs_among(places, self._characters.find(tokens.words) >= 0)
        numbers[runs - 1] = numbers[runs + 1] = -1
        numbers[runs[tokens.links[runs] == 2] - 2] = -1
        later = runs[runs + 2 < len(numbers)] + 2
        numbers[later[tokens.links[later] == 2]] = -1
        return replace(tokens, numbers=numbers)
