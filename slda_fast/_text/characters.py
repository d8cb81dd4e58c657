"""What each character is to the tokeniser, and the normal form of a word."""

import re
import unicodedata
from collections.abc import Iterable
from enum import IntEnum
from itertools import groupby
from typing import Any

import numpy as np

RULES = 3  # the version of the rules for words that a new fit takes


class Class(IntEnum):
    """The classes of character, as `_kernels/text/scanner.pxi` numbers them."""

    LETTER = 1
    DIGIT = 2
    MARK = 3  # continues a word, but starts none
    UNSPACED = 4  # a letter of a script that puts no spaces between words
    EMOJI = 5
    APOSTROPHE = 6
    SIGN = 7  # punctuation that parts two words, and leaves them neighbours
    STOP_SIGN = 8  # punctuation that ends a clause
    SPACE = 9
    STOP = 10  # a line break


_APOSTROPHES = "'`´ʼ‘’′＇"
_LINE_BREAKS = "\n\r\v\f\x85\u2028\u2029"
_STOP_SIGNS = ".,;:!?()[]{}<>|–—"
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai and Lao, Burmese, Khmer
    "\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\uff66-\uff9f"  # Japanese
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"  # Han
)
# Letters that only follow another: Thai and Lao vowels, and half-width Japanese voicing marks.
_TRAILING = "\u0e30\u0e32\u0e33\u0eb0\u0eb2\u0eb3\uff9e\uff9f"
_EMOJI = re.compile("[\u231a-\u23ff\u25a0-\u2767\u2795-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff]")
_IGNORED = re.compile(
    "[\xad\u034f\u061c\u180b-\u180f\u200b\u200d-\u200f\u202a-\u202e\u2060-\u206f\ufeff"  # unseen
    "\u115f\u1160\u3164\uffa0"  # Korean fillers
    "\ufe00-\ufe0f\u20e3\U0001f3fb-\U0001f3ff\U000e0000-\U000e01ef]"  # variants and skin tones
    "|[\u0640\u064b-\u065f\u0670]"  # Arabic's tatweel and optional vowels
    "|[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7]"  # Hebrew's optional points
    "|(?<![\u0600-\u06ff])\u200c|\u200c(?![\u0621-\u06ff])"  # a non-joiner, unless inside Persian
    r"|\s"  # which the normal forms of a few ligatures hold
)
_TO_APOSTROPHE = re.compile(f"[{_APOSTROPHES}]")


# Version 3 adds these: blanks that version 2 took for marks, and one spelling for each inner sign.
_UNSEEN_SPACES = "\u200b\u2063\u3164\uffa0"
_HEBREW = "[\u05d0-\u05ea]"
_RESPELLINGS = {
    "'": re.compile(f"(?<={_HEBREW})\u05f3"),
    "\u05f4": re.compile(f'(?<={_HEBREW})["”](?={_HEBREW})'),
    "·": re.compile("(?<=l)[•‧](?=l)"),
    "": re.compile("(?<=[\u0561-\u0586])[\u055b\u055c\u055e]"),  # Armenian's marks of stress
    "\u200d": re.compile(f"(?<={_EMOJI.pattern})(?![🇦-🇿])(?={_EMOJI.pattern})"),
}
_RESPELLED_SIGNS = '\u05f3"”•‧\u055b\u055c\u055e'
_HAS_RESPELLING = re.compile(f"[{_RESPELLED_SIGNS}]|{_EMOJI.pattern}")
_MANY_MARKS = re.compile(r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){32,}")


def known_rules(rules: Any) -> int:
    """The version that a model's file names, if the tokeniser has it."""
    if rules not in (2, RULES):
        raise ValueError(f"its words follow rules {rules!r}, which a newer slda-fast may know")
    return int(rules)


def normal_form(text: str) -> str:
    """Unicode's NFKC form. Python sorts marks in quadratic time, so long runs are sorted first."""
    if len(text) >= 32:
        text = _MANY_MARKS.sub(_sorted_marks, text)
    return unicodedata.normalize("NFKC", text)


def _sorted_marks(match: re.Match[str]) -> str:
    decomposed = "".join(unicodedata.normalize("NFKD", character) for character in match[0])
    runs = groupby(decomposed, lambda character: unicodedata.combining(character) > 0)
    return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)


def fold(word: str, rules: int = RULES) -> str:
    """The word in Unicode's NFKC form, case-folded, and without marks that change no meaning."""
    if word.isascii() and word.isalnum():
        return word.lower()
    word = normal_form(_TO_APOSTROPHE.sub("'", word)).casefold()
    # Folding the Turkish İ leaves a combining dot behind.
    word = normal_form(_IGNORED.sub("", word).replace("i\u0307", "i"))
    if rules >= 3 and _HAS_RESPELLING.search(word):
        for spelling, others in _RESPELLINGS.items():
            word = others.sub(spelling, word)
    # Folding also misspells the end of a Greek word.
    return word[:-1] + "ς" if word.endswith("σ") else word


def class_of(character: str, rules: int = RULES) -> Class:
    category = unicodedata.category(character)
    if character in _APOSTROPHES:
        return Class.APOSTROPHE
    if character.isspace() or (rules >= 3 and character in _UNSEEN_SPACES):
        return Class.STOP if character in _LINE_BREAKS else Class.SPACE
    if category[0] == "M" or character in _TRAILING or not fold(character):
        return Class.MARK
    if _EMOJI.match(character):
        return Class.EMOJI
    if category == "Nd":
        return Class.DIGIT
    if category[0] in "LN":
        return Class.UNSPACED if _UNSPACED.match(character) else Class.LETTER
    if character in _STOP_SIGNS or (category in ("Po", "Ps", "Pe") and not character.isascii()):
        return Class.STOP_SIGN
    is_sign = category[0] == "P" or category in ("Sc", "Sm") or character == "^"
    return Class.SIGN if is_sign else Class.SPACE


def _folds_alone(character: str, folded: str) -> bool:
    """Whether the character becomes this one other, whatever stands beside it."""
    return (
        len(folded) == 1
        and folded != "ς"
        and folded <= "\uffff"
        and not "\u1100" <= folded <= "\u11ff"  # Korean letters, which join into syllables
        and unicodedata.category(character)[0] != "M"
        and unicodedata.category(folded)[0] != "M"
    )


def classify(codes: Iterable[int]) -> None:
    """Fill in these code points' entries of `TABLES`."""
    for code in codes:
        character = chr(code)
        folded = fold(character)
        simple_form = ord(folded) if _folds_alone(character, folded) else 0
        TABLES[2][code] = simple_form << 8 | class_of(character, 2)
        simple_form *= character not in _RESPELLED_SIGNS
        TABLES[3][code] = simple_form << 8 | class_of(character, 3)


# Filled in as characters turn up, since all of Unicode would take seconds.
TABLES = {rules: np.zeros(0x110000, np.uint32) for rules in (2, 3)}
classify(range(256))
