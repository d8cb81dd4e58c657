"""Finding a model's words in the text that they came from."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
from sklearn.utils import check_scalar

from slda_fast._interpret.drivers import Labelled
from slda_fast._interpret.effects import strong_rows
from slda_fast._interpret.topics import Topics

if TYPE_CHECKING:
    import pandas as pd

QUOTE_LENGTH = 200  # characters
QUOTE_LEAD = 40  # characters before the first of the topic's words
WORDS_TO_QUOTE = 40
SPARE_CANDIDATES = 8  # documents read beyond the number of quotes wanted
# A document of this many tokens counts half: a share of very few tokens says little.
SHORT_DOCUMENT = 10

# Tags that only lay text out. Any other, such as <script>, may be what the writer is talking about.
_LAYOUT_TAG = re.compile(
    r"</?(?:a|b|blockquote|body|br|center|div|em|font|h[1-6]|hr|html|i|img|li|ol|p|span|strong"
    r"|table|tbody|td|th|tr|u|ul)(?:\s[^<>]*)?/?>",
    re.IGNORECASE,
)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")  # these would act on a terminal
# A short first line with no full stop, such as a title column, above a new sentence.
_TITLE = re.compile(r"\A([^\n]{0,80}\w)[ \r]*\n(?=\s*[^\sa-z])")

Segment = tuple[str, float]


@dataclass
class Tokenizer:
    """Splits text as the vectoriser does, but keeps each token's place."""

    pattern: re.Pattern[str]
    normalise: Callable[[str], str]

    def __call__(self, text: str) -> Iterator[tuple[str, int, int]]:
        for match in self.pattern.finditer(text):
            yield self.normalise(match.group()), match.start(), match.end()


def _displayed(text: str) -> str:
    return _LAYOUT_TAG.sub(" ", html.unescape(text))


def _spread_over_tokens(values: Mapping[str, float]) -> dict[str, float]:
    """Divide each phrase's value among its words."""
    spread: dict[str, float] = defaultdict(float)
    for term, value in values.items():
        tokens = term.split(" ")
        for token in tokens:
            spread[token] += value / len(tokens)
    return spread


def segments(text: str, contributions: Mapping[str, float], tokenize: Tokenizer) -> list[Segment]:
    """Cut the text into pieces, each with its contribution; repeats of a word share equally."""
    text = _displayed(text)
    totals = _spread_over_tokens(contributions)
    found = [place for place in tokenize(text) if place[0] in totals]
    repeats = Counter(token for token, _, _ in found)
    pieces: list[Segment] = []
    position = 0
    for token, start, end in found:
        pieces += [(text[position:start], 0.0), (text[start:end], totals[token] / repeats[token])]
        position = end
    pieces.append((text[position:], 0.0))
    return [piece for piece in pieces if piece[0]]


def _weight_of(tokens: Iterable[str], weights: Mapping[str, float]) -> float:
    return sum(weights.get(token, 0.0) for token in dict.fromkeys(tokens))


def excerpt(text: str, weights: Mapping[str, float], tokenize: Tokenizer, length: int) -> str:
    """Return the stretch of about `length` characters whose distinct words weigh most."""
    text = " ".join(_CONTROL.sub(" ", _TITLE.sub(r"\1 · ", _displayed(text))).split())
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
        start += lead.rfind(". ") + 2 if ". " in lead else lead.find(" ") + 1
    quote = text[start:end]
    if end < len(text):
        quote = quote.rsplit(" ", 1)[0] + " …"
    return "… " + quote if start else quote


class Quoter:
    """Picks the documents that are typical of a topic, and their most telling passage."""

    def __init__(
        self,
        topics: Topics,
        texts: list[str],
        lengths: np.ndarray,
        proportions: np.ndarray,
        tokenize: Tokenizer,
    ) -> None:
        self._texts = texts
        self._tokenize = tokenize
        self._typicality = proportions * (lengths / (lengths + SHORT_DOCUMENT))[:, None]
        self._typicality *= strong_rows(proportions)
        self._weights = [
            _spread_over_tokens({word: 1 / (5 + rank) for rank, word in enumerate(words)})
            for words in topics.top_words(WORDS_TO_QUOTE)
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
            excerpt(text, weights, self._tokenize, QUOTE_LENGTH): row
            for text, row in candidates.items()
        }

        def merit(quote: str) -> float:
            tokens = (token for token, _, _ in self._tokenize(quote))
            return typicality[quotes[quote]] * _weight_of(tokens, weights)

        return {
            quotes[quote]: quote for quote in sorted(quotes, key=merit, reverse=True)[:n_quotes]
        }

    def for_drivers(
        self, table: "pd.DataFrame", labelled: Labelled, n_quotes: int
    ) -> list[list[str]]:
        """Return quotes for each row of the table, from the side that its topic drives."""
        check_scalar(n_quotes, "n_quotes", Integral, min_val=0)

        @cache
        def of_topic(topic: int) -> dict[int, str]:
            return self.typical(topic, n_quotes)

        target = labelled.target
        names = target.names_at(np.arange(target.n_outputs)).tolist()
        columns = {name: column for column, name in enumerate(names)}
        quotes = []
        for row in table.itertuples():
            found = {}
            # What lowers a class's rate has no documents of that class to quote.
            if row.shows_effect and (row.effect > 0 or not target.is_rate):
                outcome = labelled.outcomes[:, columns[row.label]]
                driven = (outcome - row.base_rate) * row.effect > 0
                found = self.typical(row.topic, n_quotes, labelled.rows[driven])
            quotes.append(list((found or of_topic(row.topic)).values()))
        return quotes
