"""Version 1 of the rules for words, which the models of release 0.1.0 keep.

Nothing here may change what is counted.
"""

from __future__ import annotations

import html
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from hashlib import blake2b
from itertools import groupby
from types import MappingProxyType
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction.text import CountVectorizer

from slda_fast._markup import decode_entities, original_places
from slda_fast._text.characters import normal_form
from slda_fast._text.tokenizer import Tokenizer
from slda_fast._text.vectorizer import phrase_sizes

# A tag's name is followed by a space or its end, which spares <name@example.com> and "a <3 b".
_MARKUP = re.compile(
    r"<(script|style)\b[^<>]*>[^<]*</\1\s*>"
    r"|</?[a-z][a-z0-9]*(?::[a-z]+)?(?:\s[^<>]*)?/?>"
    r"|<!(?:--|doctype)[^<>]*>"
    r"|\x1b\[[0-9;]*m",  # a terminal's colours, in pasted logs
    re.IGNORECASE,
)


def readable(text: str) -> str:
    """The text without HTML tags and entities."""
    return _MARKUP.sub(" ", html.unescape(text))


def normalize(text: str) -> str:
    """The form in which words are counted: readable, in lower case and in Unicode's NFKC."""
    folded = normal_form(readable(text)).lower()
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


class FirstVectorizer(CountVectorizer):
    """scikit-learn's own counting, with the methods of `Vectorizer` that a fitted model uses."""

    rules = 1
    language = "en"
    mix, language_shares = None, MappingProxyType({"en": 1.0})
    scanner = Tokenizer(rules=2)  # by which an updated model knows the texts that it has seen
    whole_words_ = None
    vocabulary: Any

    @classmethod
    def restored(cls, stop_words: Any, ngram_range: Any, **options: Any) -> FirstVectorizer:
        """One whose stop words are spelled as tokens already."""
        return cls(
            preprocessor=normalize,
            token_pattern=token_pattern(),
            stop_words=stop_words,
            ngram_range=phrase_sizes(ngram_range),
            dtype=np.float64,
            **options,
        )

    def count(self, strings: Sequence[str], n_jobs: int | None) -> sp.csr_matrix:
        return self.transform(strings)

    def unknown_share(self, strings: Sequence[str]) -> float:
        words = [term for term in self.build_analyzer()("\n".join(strings)) if " " not in term]
        return sum(word not in self.vocabulary_ for word in words) / max(len(words), 1)

    def text_keys(self, strings: Sequence[str]) -> np.ndarray:
        encoded = (" ".join(readable(text).split()).encode(errors="replace") for text in strings)
        digests = b"".join(blake2b(text, digest_size=8).digest() for text in encoded if text)
        return np.frombuffer(digests, dtype="<i8")

    def spans(self, text: str) -> list[tuple[str, int, int]]:
        plain = _MARKUP.sub(lambda tag: " " * len(tag[0]), decode_entities(text))
        matches = list(re.finditer(token_pattern(), plain.replace("’", "'"), re.IGNORECASE))
        places = original_places(text, np.array([match.span() for match in matches], int))
        return [
            (normalize(match[0]), start, end)
            for match, (start, end) in zip(matches, places.tolist(), strict=True)
        ]
