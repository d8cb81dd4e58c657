"""The clause kernels in plain Python and float64."""

import numpy as np

from slda_fast._text.clauses import MOST_WORDS
from slda_fast._text.tokens import Kind


def cut(words, kinds, links, contrasts):
    """One text's clauses, as lists of its tokens' places."""
    sizes = {Kind.WORD: 1, Kind.NUMBER: 1, Kind.SYMBOL: 1, Kind.CHARACTER: 0.5}
    clauses = []

    def size():
        return sum(sizes.get(kinds[place], 0) for place in clauses[-1])

    for place, (word, kind, link) in enumerate(zip(words, kinds, links, strict=True)):
        pair = kinds[place - 1] if place else None, kind
        follows_stop = link == 0 and Kind.RUN not in pair
        follows_space = link == 1 and pair == (Kind.CHARACTER, Kind.CHARACTER)
        is_full = clauses and kind in sizes and size() >= MOST_WORDS
        if not clauses or (
            size() and (follows_stop or follows_space or is_full or word in contrasts)
        ):
            clauses.append([])
        clauses[-1].append(place)
    if len(clauses) > 1 and not size():
        last = clauses.pop()
        clauses[-1] += last
    return clauses


def strengths(counts, loadings, parents, theme_of_topic):
    """Clauses × themes."""
    present = (counts.toarray() > 0).astype(np.float64)
    by_topic = present @ loadings / np.sqrt(present.sum(axis=1, keepdims=True).clip(1))
    result = np.zeros((len(present), max(theme_of_topic) + 1))
    for topic, parent in enumerate(parents):
        for theme in theme_of_topic[[topic, topic if parent < 0 else parent]]:
            if theme >= 0:
                result[:, theme] = np.maximum(result[:, theme], by_topic[:, topic].clip(0, 1))
    return result
