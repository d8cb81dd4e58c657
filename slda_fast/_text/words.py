"""From raw text to words: markup out, any script that uses spaces in."""

from __future__ import annotations

import html
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import chain, groupby

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

# A tag's name is followed by a space or its end, which spares <name@example.com> and "a <3 b".
_MARKUP = re.compile(
    r"<(script|style)\b[^<>]*>[^<]*</\1\s*>"
    r"|</?[a-z][a-z0-9]*(?::[a-z]+)?(?:\s[^<>]*)?/?>"
    r"|<!(?:--|doctype)[^<>]*>"
    r"|\x1b\[[0-9;]*m",  # a terminal's colours, in pasted logs
    re.IGNORECASE,
)

# scikit-learn's stop list holds words that often decide a label.
_NEGATIONS = (
    "no not nor never none nothing nobody noone nowhere neither cannot cant couldnt hasnt without"
)
_JUDGEMENTS = "against always but enough few however least less off only too very well"
_CONTENT_WORDS = (
    "amount back bill bottom call cry detail empty fill fire front full interest mill "
    "move name part serious side sincere system thick thin top"
)
# What "we've", "we'll" and "we're" leave behind ("re" is listed), and forms that the list omits.
_MORE_STOP_WORDS = "ve ll did does doing having"
ENGLISH = ENGLISH_STOP_WORDS.union(_MORE_STOP_WORDS.split()).difference(
    f"{_NEGATIONS} {_JUDGEMENTS} {_CONTENT_WORDS}".split()
)


def readable(text: str) -> str:
    """The text without HTML tags and entities."""
    return _MARKUP.sub(" ", html.unescape(text))


def normalize(text: str) -> str:
    """The form in which words are counted: readable, in lower case and in Unicode's NFKC."""
    folded = unicodedata.normalize("NFKC", readable(text)).lower()
    # Lower-casing the Turkish İ leaves a combining dot behind.
    return folded.replace("’", "'").replace("i\u0307", "i")


@cache
def token_pattern() -> str:
    """Two or more letters or digits, with their combining marks; "don't" is one word.

    Python's \\w leaves out combining marks, and so would cut Hindi or vowelled Arabic words apart.
    A single Han character or Hangul syllable is a word too.
    """
    marks = [c for c in range(0x300, 0x20000) if unicodedata.category(chr(c)) in ("Mn", "Mc")]
    runs = [[c for _, c in run] for _, run in groupby(enumerate(marks), lambda p: p[1] - p[0])]
    ranges = "".join(f"{chr(run[0])}-{chr(run[-1])}" for run in runs)
    # Persian and the Indic scripts have zero-width joiners inside words.
    return rf"\w[\w{ranges}\u200c\u200d]+(?:'t\b)?|[\u4e00-\u9fff\uac00-\ud7a3]"


def stop_list(stop_words: str | Iterable[str] | None) -> list[str] | None:
    """The stop words, spelled as the tokens that they must match."""
    if stop_words is None:
        return None
    if isinstance(stop_words, str):
        if stop_words != "english":
            raise ValueError(
                f"stop_words must be 'english', None or a list of words, not {stop_words!r}."
            )
        return sorted(ENGLISH)
    find_words = re.compile(token_pattern()).findall
    return sorted(set(chain.from_iterable(find_words(normalize(word)) for word in stop_words)))
