"""The languages, their stop words, and leaving those out."""

from __future__ import annotations

from collections.abc import Iterable
from configparser import ConfigParser
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import cast

import numpy as np

from slda_fast._kernels.tokenizer import Words, drop_phrases
from slda_fast._text.characters import fold
from slda_fast._text.tokenizer import Tokenizer
from slda_fast._text.tokens import Kind, Tokens
from slda_fast._text.vocabulary import Vocabulary

# A section for each language, by its ISO 639-1 code. Each file's head states its rule.
_TABLE = ConfigParser()
for _name in ("function_words.ini", "general_words.ini"):
    _TABLE.read_string(files(__package__).joinpath(_name).read_text("utf-8"))
NAMES = {code: _TABLE[code]["name"] for code in _TABLE.sections()}
SCRIPTS = {code: _TABLE[code].get("scripts", "LATIN").split() for code in NAMES}

_ENDINGS = "'s 'm 'd 'll 've 're"  # which are tokens of their own
# Letters that writers often replace, in Russian, Romanian, Arabic and Persian.
_VARIANTS = str.maketrans("ёșțأإآیک", "еşţااايك")


def language_code(language: str, parameter: str = "language") -> str:
    """The ISO 639-1 code, from itself or the language's English name."""
    for code, name in NAMES.items():
        if isinstance(language, str) and language.strip().lower() in (code, name.lower()):
            return code
    raise ValueError(
        f"{parameter} must be 'auto', or a language's English name or code, not {language!r}. "
        f"The codes are {' '.join(NAMES)}. For another language, pass a list as stop_words."
    )


def language_codes(names: str | Iterable[str]) -> list[str]:
    """From one name or code, several with commas between, or a list."""
    several = names.split(",") if isinstance(names, str) else names
    if not (isinstance(several, list | tuple) and several):
        return [language_code(cast(str, names))]
    return list(dict.fromkeys(map(language_code, several)))


def _listed(language: str, *classes: str) -> frozenset[str]:
    """The words of these classes, spelled as tokens are."""
    listed = " ".join(_TABLE[language].get(name, "") for name in classes)
    return frozenset(map(fold, {*listed.split(), *listed.translate(_VARIANTS).split()}))


@cache
def stop_words(language: str) -> frozenset[str]:
    """The function words but for negations and words of degree, which often decide a label."""
    return _listed(language, "grammar").union(_ENDINGS.split())


@cache
def function_words(language: str) -> frozenset[str]:
    """The words that name no subject, in the language with this code."""
    return stop_words(language) | _listed(language, "negations", "degrees")


def filler(language: str) -> frozenset[str]:
    """Words such as "just" and "want", which go with any subject."""
    return _listed(language, "filler")


def degree_words(language: str) -> frozenset[str]:
    return _listed(language, "degrees")


def tone_words(language: str, side: str) -> frozenset[str]:
    """Words such as "great" for the side "praise", and "awful" for "complaint"."""
    return _listed(language, side)


class StopList:
    """Words to leave out everywhere, and phrases whose words are left out only there."""

    def __init__(self, entries: Iterable[str], tokenizer: Tokenizer) -> None:
        entries = list(entries)
        # As they stand, for endings such as 's and for lists of tokens.
        words = [fold("_".join(entry.split()), tokenizer.rules) for entry in entries]
        phrases, characters = [], []
        tokens = tokenizer.tokenize([entry for entry in entries if entry[:1] != "'"])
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
        if not len(self._phrases.terms):
            return tokens
        numbers = drop_phrases(tokens, self._phrases.layers(tokens), self._characters)
        return tokens if numbers is None else tokens.with_numbers(numbers)
