"""The codebook of fitted themes, whose words and weights give the same mentions again."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from slda_fast._contacts import masked
from slda_fast._tables.cells import folded
from slda_fast._tables.codebook import MOST_WEIGHT, Entry, Theme
from slda_fast._themes.listed import Listed, written_terms
from slda_fast._themes.mentions import Floats
from slda_fast._themes.seeds import SURE_LOADING
from slda_fast._themes.themes import Themes
from slda_fast._themes.vocabulary import ContentVectorizer

if TYPE_CHECKING:
    import pandas as pd

# A theme is written with the words that make up this share of Σ texts × loading².
_SHARE_WRITTEN = 0.97
_MOST_WORDS_WRITTEN, _LEAST_WEIGHT = 500, 0.02
_N_SUGGESTED, _LEAST_TO_SUGGEST = 10, 0.1


def written_themes(
    themes: Themes, vectorizer: ContentVectorizer, names: Sequence[str]
) -> list[Theme]:
    terms, n_texts, rows = written_terms(vectorizer), _n_texts(themes), []
    names = _distinct(names)
    for k, (loadings, own) in enumerate(_by_theme(themes)):
        words, exclude = [], []
        for word in own:
            weight = float(loadings[word.columns].max())  # which coded rows may have set
            if word.is_excluded:
                exclude += [word.entry] * (weight <= -SURE_LOADING)
            elif weight > -SURE_LOADING:
                shown = None if weight >= SURE_LOADING else min(weight, MOST_WEIGHT)
                words.append(word.entry._replace(weight=shown))
        others = _unlisted(loadings, own)
        parts = n_texts * others**2
        order = np.argsort(-parts, kind="stable")
        n_needed = np.searchsorted(parts[order].cumsum(), _SHARE_WRITTEN * parts.sum()) + 1
        chosen = order[: min(n_needed, _MOST_WORDS_WRITTEN)]
        for column in chosen[np.abs(others[chosen]) >= _LEAST_WEIGHT].tolist():
            entry = Entry(terms[column], weight=float(others[column]))
            words += [entry] * (entry.is_writable and masked(entry.text) == entry.text)
        parent = names[themes.parents[k]] if themes.parents[k] >= 0 else ""
        words, exclude = [*dict.fromkeys(words)], [*dict.fromkeys(exclude)]
        if not words and k not in themes.parents:
            words = [Entry(terms[loadings.argmax()], weight=0)]
        place, kind = f"Theme {k}", str(themes.kinds[k])
        rows.append(Theme(names[k], place, words, exclude, parent, kind))
    return rows


def words_table(
    themes: Themes, vectorizer: ContentVectorizer, names: Sequence[str]
) -> pd.DataFrame:
    """A row for each word that a codebook listed or excluded, and for some that it could gain."""
    import pandas as pd

    terms, n_texts, rows = vectorizer.shown(vectorizer.vocabulary), _n_texts(themes), []
    forms = vectorizer.forms_of_columns()
    for k, (loadings, own) in enumerate(_by_theme(themes)):
        found = [
            (
                "excluded" if word.is_excluded else "listed",
                str(word.entry),
                word.forms,
                word.columns,
            )
            for word in own
        ]
        others = _unlisted(loadings, own) * bool(own)
        best = np.argsort(-others, kind="stable")[:_N_SUGGESTED]
        for column in best[others[best] >= _LEAST_TO_SUGGEST].tolist():
            found.append(("suggested", terms[column], vectorizer.shown(forms[column]), [column]))
        rows += [(k, names[k], *row, round(n_texts[columns].sum())) for *row, columns in found]
    return pd.DataFrame(rows, columns=["topic", "name", "role", "word", "forms", "n_texts"])


def _by_theme(themes: Themes) -> Iterator[tuple[Floats, list[Listed]]]:
    """The largest loadings of each theme's topics, and their listed words.

    A child that was dropped, or merged with another theme, still counts for its parent.
    """
    of_topic = themes.theme_of_topic
    above = np.append(of_topic, -1)[themes.mentions.parents]
    is_apart = np.append(themes.parents, -1)[of_topic] != above
    for k in range(len(themes)):
        is_own = (of_topic == k) | (is_apart & (above == k))
        own = [word for word in themes.listed if is_own[word.topic] and word.columns]
        yield themes.mentions.loadings[:, is_own].max(axis=1), own


def _unlisted(loadings: Floats, own: list[Listed]) -> Floats:
    others = loadings.clip(-MOST_WEIGHT, MOST_WEIGHT)
    others[[column for word in own if not word.is_excluded for column in word.columns]] = 0
    return np.where(loadings <= -SURE_LOADING, 0, others)


def _n_texts(themes: Themes) -> np.ndarray:
    seen = themes.network.statistics
    return seen.frequencies / seen.mean_weight


def _distinct(names: Sequence[str]) -> list[str]:
    """Two rows of one name would be read as one theme."""
    taken: dict[str, str] = {}
    for topic, name in enumerate(names):
        while folded(name) in taken:
            name = f"{name} ({topic})"
        taken[folded(name)] = name
    return list(taken.values())
