"""Which spellings are forms of one word: by Snowball's stemmers, or by a language's affixes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from configparser import ConfigParser
from functools import cache
from importlib.resources import files

import Stemmer

_LONGEST_PREFIXES, _LONGEST_SUFFIXES = 5, 14  # characters
_STRAY_SHARE = 0.15  # of a word's forms may be misspelt, or have affixes that are not listed


def stems_of(words: Sequence[str], language: str) -> list[str]:
    """A key for each word that its other forms share.

    Keys can be compared only within one call, since the words show where each other's affixes are.
    """
    stems, algorithm = list(words), language
    if language in _table():
        affixes = _affixes(language)
        stems, algorithm = affixes.bases(stems), affixes.stemmer
    try:
        return Stemmer.Stemmer(algorithm, 0).stemWords(stems)
    except KeyError:  # Snowball has none
        return stems


@cache
def _table() -> ConfigParser:
    table = ConfigParser()
    table.read_string(files(__package__).joinpath("word_forms.ini").read_text("utf-8"))
    return table


@cache
def _affixes(language: str) -> _Affixes:
    return _Affixes(**_table()[language])


class _Affixes:
    """A section of word_forms.ini, whose head explains the parameters."""

    def __init__(
        self,
        prefixes: str = "",
        suffixes: str = "",
        shortest: str = "3",
        alike: str = "",
        changed_by_suffix: str = "",
        stemmer: str = "",
    ) -> None:
        self._prefixes = re.compile(prefixes, re.VERBOSE) if prefixes else None
        self._suffixes = re.compile(suffixes, re.VERBOSE)
        self._suffix_letters = "".join(set(suffixes)) + "\u200c"  # which is written as an escape
        self._alike = str.maketrans({pair[0]: pair[1] for pair in alike.split()})
        self._changed_by_suffix = {pair[0]: pair[1] for pair in changed_by_suffix.split()}
        self._shortest, self.stemmer = int(shortest), stemmer

    def bases(self, words: list[str]) -> list[str]:
        """Each word less its affixes, where other words show that they are affixes.

        An ending may only look like a suffix. Turkish kalem, "pen", could be kale, "castle", with
        -m, but kalemler and kalemde could not. So a word joins a shorter base only if its own
        forms are that base's too.
        """
        if self._alike:
            words = [word.translate(self._alike) for word in words]
        remainders = {word: own for word in words if (own := self._remainders(word))}
        forms = defaultdict(set)
        for word, own in remainders.items():
            for remainder in own:
                forms[remainder].add(word)
        for word in forms.keys() & words:
            forms[word].add(word)
        bases: dict[str, str] = {}
        for word in sorted(remainders, key=len):
            base, ours = word, forms.get(word) or {word}
            for other in remainders[word]:
                theirs = forms[other]
                if len(ours) < len(theirs) and len(ours - theirs) <= _STRAY_SHARE * len(ours):
                    base, ours = other, theirs
            bases[word] = bases.get(base, base)
        return [bases.get(word, word) for word in words]

    def _remainders(self, word: str) -> list[str]:
        """What each choice of affixes would leave of the word, the longest first."""
        found, least, is_suffix = [word], self._shortest, self._suffixes.fullmatch
        first = max(least, len(word.rstrip(self._suffix_letters)), len(word) - _LONGEST_SUFFIXES)
        for end in range(len(word) - 1, first - 1, -1):
            if is_suffix(word, end):
                found.append(word[:end])
                if changed := self._changed_by_suffix.get(word[end - 1]):
                    found.append(word[: end - 1] + changed)
        if self._prefixes:
            starts = [
                k for k in range(_LONGEST_PREFIXES) if self._prefixes.fullmatch(word, 0, k + 1)
            ]
            found += [left[k + 1 :] for left in found for k in starts if len(left) - k > least]
            found.sort(key=len, reverse=True)
        return found[1:]
