"""The words and the names that a reader sees for the themes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from slda_fast._contacts import masked
from slda_fast._interpret.words import WORDS_TO_NAME_FROM, automatic_names, top_columns
from slda_fast._themes.themes import Themes

_LEAST_TO_NAME = 0.03  # of the probability of the theme's likeliest word


@dataclass(frozen=True)
class ShownThemes:
    """Shows a word in its usual phrase, where the other word belongs to the theme too."""

    themes: Themes
    words: list[str]
    phrases: dict[int, tuple[int, str]]  # by column: its partner's, and their text
    function_words: frozenset[str]  # which are skipped in a name

    def top_columns(self, n_words: int, ranking: str = "distinctive") -> np.ndarray:
        """The label moves the topics' words, and the mentions' stay where they are."""
        ranks, telling = self.themes.word_probabilities, self.themes.telling_words
        if telling is not None and ranking == "distinctive":
            ranks, ranking = telling + 1e-9 * ranks, "probability"
        return top_columns(ranks, self.themes.shares, n_words, ranking)

    def shown_words(self, n_words: int, ranking: str = "distinctive") -> list[dict[int, str]]:
        self.top_columns(n_words, ranking)  # checks the arguments as they were given
        candidates = self.top_columns(2 * max(n_words, 10), ranking).tolist()
        return [dict(list(self._in_phrases(columns).items())[:n_words]) for columns in candidates]

    @cached_property
    def names(self) -> tuple[str, ...]:
        words = [[*map(masked, row)] for row in self._words_to_name_from()]
        chosen = self.themes.chosen_names
        # People's codes name a theme in any letter case, so a user's name is no other theme's.
        taken = {name.casefold() for name in chosen}
        return tuple(
            chosen[k] or (f"{name} ({k})" if name.casefold() in taken else name)
            for k, name in enumerate(automatic_names(words, self.function_words))
        )

    def _words_to_name_from(self) -> list[list[str]]:
        """A theme of one or two words is not named by what merely comes next."""
        found = [[name] * bool(name) for name in self.themes.automatic_names]
        if all(found):
            return found
        shown = self.shown_words(WORDS_TO_NAME_FROM)
        for k, (theme, words) in enumerate(zip(self.themes.word_probabilities, shown, strict=True)):
            likely = [w for c, w in words.items() if theme[c] >= _LEAST_TO_NAME * theme.max()]
            found[k] = found[k] or likely or list(words.values())
        return found

    def _in_phrases(self, columns: list[int]) -> dict[int, str]:
        shown: dict[int, str] = {}
        used: set[int] = set()
        for column in columns:
            partner, phrase = self.phrases.get(column, (-1, ""))
            if column in used:
                continue
            if partner in columns and partner not in used:
                shown[column] = phrase
                used.add(partner)
            else:
                shown[column] = self.words[column]
            used.add(column)
        return shown
