"""Quotes for a model that has no mentions: the passages in which a topic's words weigh most."""

import re
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from slda_fast._contacts import masked
from slda_fast._interpret.segments import spread_over_tokens
from slda_fast._interpret.topics import Topics
from slda_fast._markup import displayed
from slda_fast._statistics.share_effects import strong_rows
from slda_fast._terminal import CONTROLS

QUOTE_LENGTH = 200  # characters
QUOTE_LEAD = 40  # characters before the first of the topic's words
WORDS_TO_QUOTE = 40
SPARE_CANDIDATES = 8  # documents read beyond the number of quotes wanted
# A document of this many tokens counts half: a share of very few tokens says little.
SHORT_DOCUMENT = 10

_SENTENCE_END = re.compile(r"\. |[。！？]")
# A short first line with no full stop, such as a title column, above a new sentence.
_TITLE = re.compile(r"\A([^\n]{0,80}\w)[ \r]*\n(?=\s*[^\sa-z])")

# Gives each token's word, start and end, as the model splits a text.
FindTokens = Callable[[str], list[tuple[str, int, int]]]


def _weight_of(tokens: Iterable[str], weights: Mapping[str, float]) -> float:
    return sum(weights.get(token, 0.0) for token in dict.fromkeys(tokens))


def excerpt(
    text: str,
    weights: Mapping[str, float],
    tokenize: FindTokens,
    length: int,
    unmasked: bool = False,
) -> str:
    """Return the stretch of about `length` characters whose distinct words weigh most."""
    text = " ".join(CONTROLS.sub(" ", _TITLE.sub(r"\1 · ", displayed(text))).split())
    # A cut could leave half an address, which no pattern would find.
    text = text if unmasked else masked(text)
    if len(text) <= length:
        return text
    found = [place for place in tokenize(text) if place[0] in weights]
    starts = np.array([start for _, start, _ in found])
    ends = np.searchsorted(starts, starts + length - 2 * QUOTE_LEAD)
    tokens = [token for token, _, _ in found]
    scores = [_weight_of(tokens[first:end], weights) for first, end in enumerate(ends)]
    anchor = int(starts[np.argmax(scores)]) if found else 0
    start = max(0, min(anchor - QUOTE_LEAD, len(text) - length))
    end = start + length
    if start:
        # Begin at a sentence where one starts nearby, and otherwise at a word.
        lead = text[start:anchor]
        sentences = [found.end() for found in _SENTENCE_END.finditer(lead)]
        start += sentences[-1] if sentences else lead.find(" ") + 1
    quote = text[start:end]
    if end < len(text):
        # In a script without spaces, the last one may be far back.
        last_space = quote.rfind(" ", -QUOTE_LEAD)
        quote = (quote[:last_space] if last_space > 0 else quote) + " …"
    return "… " + quote if start else quote


class Quoter:
    """Picks the documents that are typical of a topic, and their most telling passage."""

    def __init__(
        self,
        topics: Topics,
        texts: list[str],
        lengths: np.ndarray,
        proportions: np.ndarray,
        tokenize: FindTokens,
        unmasked: bool = False,
    ) -> None:
        self._unmasked = unmasked
        self._texts = texts
        self._tokenize = tokenize
        self._typicality = proportions * (lengths / (lengths + SHORT_DOCUMENT))[:, None]
        self._typicality *= strong_rows(proportions)
        self._weights = [
            spread_over_tokens({topics.words[c]: 1 / (5 + rank) for rank, c in enumerate(columns)})
            for columns in topics.top_columns(WORDS_TO_QUOTE)
        ]

    def typical(self, topic: int, n_quotes: int, among: np.ndarray | None = None) -> dict[int, str]:
        """Return quotes by row, none twice, from rows (of `among`) where the topic is strong."""
        typicality = self._typicality[:, topic]
        rows = np.flatnonzero(typicality) if among is None else among[typicality[among] > 0]
        weights = self._weights[topic]
        candidates: dict[str, int] = {}
        for row in rows[np.argsort(-typicality[rows], kind="stable")].tolist():
            if len(candidates) >= n_quotes + SPARE_CANDIDATES or not n_quotes:
                break
            candidates.setdefault(self._texts[row], row)
        quotes = {
            excerpt(text, weights, self._tokenize, QUOTE_LENGTH, self._unmasked): row
            for text, row in candidates.items()
        }

        def merit(quote: str) -> float:
            tokens = (token for token, _, _ in self._tokenize(quote))
            return typicality[quotes[quote]] * _weight_of(tokens, weights)

        return {
            quotes[quote]: quote for quote in sorted(quotes, key=merit, reverse=True)[:n_quotes]
        }
