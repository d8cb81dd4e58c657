"""The first themes, and their number, from how words occur together. No label is used."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from slda_fast._interpret.diagnostics import correlations
from slda_fast._lda import WordGraph, topics_from
from slda_fast._themes.loadings import loadings_of, unit_columns
from slda_fast._themes.mentions import MENTION, ClauseCounts, Floats, Mentions
from slda_fast._themes.passages import Passages

# Words that share a clause are about one subject more surely than words that share a short text,
# which may touch on several. An article keeps to one, and its clauses give only set phrases. These
# are the clauses' shares of the graph, for texts with these mean numbers of distinct words.
_TEXT_LENGTHS, _CLAUSE_SHARES = (25, 70), (0.75, 0.02)
# Of K themes, √(this × K) are broad, so 8 of 32.
_BROAD_SQUARED_PER_THEME = 2
# A narrow theme whose cosine with a broad one is above this is the same theme.
_SAME_THEME_COSINE = 0.7

# The automatic number starts from this many times the cube root of the number of texts.
_THEMES_PER_CUBE_ROOT = 1.9
_FEWEST_THEMES, _MOST_THEMES = 2, 64
_LEAST_WORDS_PER_THEME = 4
_FEW_WORDS = 10  # up to this many words may each have a theme
# A theme that fewer texts mention, by number or by share, is tiny.
_LEAST_MENTIONS = 5
LEAST_MENTION_RATE = 0.005
_DUPLICATE_CORRELATION = 0.85  # of two themes' mentions


def first_themes(
    passages: Passages, clauses: ClauseCounts, n_themes: int | None, n_texts: int
) -> tuple[Floats, Mentions]:
    """Themes × words, the most mentioned first. With None, the corpus decides their number.

    `n_texts` counts the whole corpus, of which the passages may be a sample.
    """
    counts = passages.texts
    weights = _narrow_and_broad_themes(passages, n_themes or initial_number(counts, n_texts))
    topics = topics_from(weights, counts.getnnz(axis=0))
    has_words = weights.max(axis=0) > 0

    mentions = Mentions.unrelated(loadings_of(topics, counts))
    strengths = mentions.read(clauses).strengths
    order = np.argsort(-(strengths >= MENTION).sum(axis=0) * has_words, kind="stable")
    if not n_themes:
        order = order[_worth_keeping(strengths[:, order], has_words[order])]
    return topics[order], mentions[order]


def initial_number(counts: sparse.csr_matrix, n_texts: int) -> int:
    """The automatic number of themes, before any is left out."""
    n_original = n_texts * np.mean(np.diff(counts.indptr) > 0)
    wanted = round(_THEMES_PER_CUBE_ROOT * n_original ** (1 / 3))
    # A few words may each be an answer of its own, but many come in groups.
    affordable = max(counts.shape[1] // _LEAST_WORDS_PER_THEME, min(counts.shape[1], _FEW_WORDS))
    return max(_FEWEST_THEMES, min(wanted, affordable, _MOST_THEMES))


def _narrow_and_broad_themes(passages: Passages, n_themes: int) -> Floats:
    """Words × themes. Broad themes replace the narrow ones that repeat them, and then the smallest.

    Of two such themes the broad one has more of the subject's words, so it finds more mentions.
    """
    graph = _graph_of_passages(passages)
    factors, broad = graph.factorise(n_themes), _broad_themes(passages.texts, n_themes)
    cosines = unit_columns(broad * graph.scales).T @ unit_columns(factors)
    rows, matches = linear_sum_assignment(cosines, maximize=True)
    sizes = np.linalg.norm(factors, axis=0)
    sizes[matches[cosines[rows, matches] > _SAME_THEME_COSINE]] = -1
    weights = factors / graph.scales
    weights[:, np.argsort(sizes, kind="stable")[: broad.shape[1]]] = broad
    return weights


def _graph_of_passages(passages: Passages) -> WordGraph:
    length = passages.texts.nnz / max(np.count_nonzero(np.diff(passages.texts.indptr)), 1)
    share = float(np.interp(length, _TEXT_LENGTHS, _CLAUSE_SHARES))
    return WordGraph([passages.clauses, passages.texts], [share, 1 - share])


def _broad_themes(counts: sparse.csr_matrix, n_themes: int) -> Floats:
    """Factorises the graph of whole texts into a few themes, as words × themes.

    Many themes cut a large subject, such as food, into dishes. A few keep it together, and people
    mark both kinds.
    """
    n_broad = min(round(math.sqrt(_BROAD_SQUARED_PER_THEME * n_themes)), n_themes // 3)
    if n_broad < 2:
        return np.zeros((counts.shape[1], 0), np.float32)
    graph = WordGraph([counts], [1])
    return graph.factorise(n_broad) / graph.scales


def _worth_keeping(strengths: Floats, has_words: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Leaves out tiny themes, and those that repeat an earlier one."""
    least = max(_LEAST_MENTIONS, LEAST_MENTION_RATE * len(strengths))
    kept = has_words & ((strengths >= MENTION).sum(axis=0) >= least)
    are_alike = correlations(strengths, strengths) > _DUPLICATE_CORRELATION
    for theme in np.flatnonzero(kept):
        kept[theme] = not (are_alike[theme] & kept)[:theme].any()
    kept[np.flatnonzero(~kept)[: max(0, _FEWEST_THEMES - kept.sum())]] = True
    return kept
