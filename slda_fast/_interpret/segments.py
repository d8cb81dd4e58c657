"""A text cut into pieces, each with its part in a prediction."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import count, pairwise

import numpy as np

from slda_fast._contacts import contacts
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


def masked_segments(pieces: list[Segment]) -> list[Segment]:
    """The pieces of the masked text. A mask takes the contributions of what it hides."""
    text = "".join(piece for piece, _ in pieces)
    if not (found := contacts(text)):
        return pieces
    # Each character has the number of its piece, or else that of its mask.
    owners = np.repeat(np.arange(len(pieces)), [len(piece) for piece, _ in pieces])
    shares = np.array([value / max(len(piece), 1) for piece, value in pieces])[owners]
    masks = {-1 - i: mask for i, (_, _, mask) in enumerate(found)}
    for owner, (start, end, _) in zip(masks, found, strict=True):
        owners[start:end] = owner
    cuts = [0, *(np.flatnonzero(np.diff(owners)) + 1).tolist(), len(text)]
    return [
        (masks.get(owners[start], text[start:end]), float(shares[start:end].sum()))
        for start, end in pairwise(cuts)
    ]
