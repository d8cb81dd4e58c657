"""A text cut into pieces, each with its part in a prediction."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import count, pairwise

from slda_fast._markup import displayed

Segment = tuple[str, float]


def spread_over_tokens(values: Mapping[str, float]) -> dict[str, float]:
    """Divide each phrase's value among its words."""
    if " " not in "".join(values):
        return dict(values)
    spread: dict[str, float] = defaultdict(float)
    for term, value in values.items():
        tokens = term.split(" ")
        for token in tokens:
            spread[token] += value / len(tokens)
    return spread


def segments(
    text: str, contributions: Mapping[str, float], tokens: Iterable[tuple[str, int, int]]
) -> list[Segment]:
    """Cut the text into pieces, each with its contribution; repeats of a word share equally."""
    totals = spread_over_tokens(contributions)
    found = [place for place in tokens if place[0] in totals]
    words, starts, ends = zip(*found, strict=True) if found else ((), (), ())
    repeats, cuts = Counter(words), sorted({0, len(text), *starts, *ends})
    rank, values = dict(zip(cuts, count())), [0.0] * (len(cuts) - 1)
    for word, start, end in found:
        # Runs of characters overlap, so one token may cover several pieces.
        first, last = rank[start], rank[end]
        for i in range(first, last):
            values[i] += totals[word] / repeats[word] / (last - first)
    pieces = [text[start:end] for start, end in pairwise(cuts)]
    has_markup = "&" in text or "<" in text
    return list(zip(map(displayed, pieces) if has_markup else pieces, values, strict=True))
