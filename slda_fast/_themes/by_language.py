"""The first themes of a corpus in several languages, found for each language as if it were alone.

In one graph, the language with the most words or the tightest phrases would take all the themes.
"""

from __future__ import annotations

from dataclasses import replace
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from slda_fast._text.languages import NAMES
from slda_fast._themes.first_themes import first_themes, initial_number
from slda_fast._themes.mentions import MENTION, ClauseCounts, Floats, Mentions
from slda_fast._themes.passages import Passages
from slda_fast._themes.vocabulary import ContentVectorizer

_LEAST_TEXTS_PER_THEME, _LEAST_SHARE_PER_THEME = 25, 0.004
_OTHER_LANGUAGES_SHARE = 1e-4  # of each topic, since no word may be impossible


def themes_by_language(
    languages: NDArray[np.intp],
    passages: Passages,
    clauses: ClauseCounts,
    tones: NDArray[np.intp],
    n_themes: int | None,
    n_texts: int,
) -> tuple[Floats, Mentions]:
    """As `first_themes`, given each word's language."""
    if not languages.any():
        return first_themes(passages, clauses, tones, n_themes, n_texts)
    present = np.unique(languages[clauses.counts.indices])
    columns = [np.flatnonzero(languages == language) for language in present]
    parts = [_texts_with_words(clauses.of_words(own)) for own in columns]
    own_passages = [Passages.without_copies(part) for part in parts]
    sizes, n_sampled = np.array([len(p.starts) - 1 for p in parts]), len(clauses.starts) - 1
    totals = (sizes * n_texts // n_sampled).tolist()

    # A small language gets few themes or none, since each would be tiny in the whole corpus.
    alone = np.array(
        [initial_number(p.texts, n) for p, n in zip(own_passages, totals, strict=True)]
    )
    texts_per_theme = max(_LEAST_TEXTS_PER_THEME, round(_LEAST_SHARE_PER_THEME * n_sampled))
    numbers = np.minimum(alone, sizes // texts_per_theme)
    numbers[sizes.argmax()] = alone[sizes.argmax()]
    if n_themes:
        numbers = _apportioned(n_themes, numbers)

    topics, mentions = [], []
    for k in np.flatnonzero(numbers).tolist():
        number = int(numbers[k]) if n_themes else None
        own_topics, own = first_themes(
            own_passages[k], parts[k], tones[columns[k]], number, totals[k]
        )
        own_topics, own = own_topics[: numbers[k]], own[: numbers[k]]  # the most mentioned
        topics.append(np.full((len(own), len(languages)), _OTHER_LANGUAGES_SHARE / len(languages)))
        topics[-1][:, columns[k]] = own_topics
        loadings = np.zeros((len(languages), len(own)), np.float32)
        loadings[columns[k]] = own.loadings
        mentions.append(replace(own, loadings=loadings))
    joined, stacked = reduce(Mentions.followed_by, mentions), np.vstack(topics)
    order = np.argsort(-(joined.read(clauses).strengths >= MENTION).sum(axis=0), kind="stable")
    return (stacked / stacked.sum(axis=1, keepdims=True))[order].astype(np.float32), joined[order]


def told_apart(
    names: NDArray[np.object_], loadings: Floats, vectorizer: ContentVectorizer
) -> NDArray[np.object_]:
    """Adds its language to a name that a theme of an earlier language has too."""
    languages = vectorizer.languages[loadings.argmax(axis=0)]
    is_taken = ((names[:, None] == names) & (languages[:, None] > languages)).any(axis=1)
    endings = np.array([f" ({NAMES[code]})" for code in vectorizer.codes], object)
    return np.where(is_taken & (names != ""), names + endings[languages], names)


def _texts_with_words(clauses: ClauseCounts) -> ClauseCounts:
    has_words, lengths = np.diff(clauses.counts.indptr[clauses.starts]) > 0, np.diff(clauses.starts)
    starts = np.append(0, lengths[has_words].cumsum())
    return ClauseCounts(clauses.counts[np.repeat(has_words, lengths)], starts)


def _apportioned(total: int, weights: NDArray[np.intp]) -> NDArray[np.intp]:
    """Whole numbers in proportion to the weights, by Sainte-Laguë's method."""
    quotients = weights[:, None] / (np.arange(total) + 0.5)
    winners = np.argsort(-quotients, axis=None, kind="stable")[:total] // total
    return np.bincount(winners, minlength=len(weights))
