"""The subjects of some later texts that a fitted model has no theme for. No label is used."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.stats import poisson

from slda_fast._interpret.diagnostics import correlations
from slda_fast._themes.estimator import Themes
from slda_fast._themes.mentions import MENTION, Floats
from slda_fast._themes.passages import Passages
from slda_fast._themes.seeded import SAME_THEME, SeededThemes
from slda_fast._themes.start import LEAST_MENTION_RATE

# A word surges if a Poisson test finds its rate above this multiple of its earlier one.
_SURGE = 3
_SURGE_CHANCE = 0.01  # the level of that test
_MOST_SURGING_WORDS = 500
_LEAST_TEXTS = 5  # of a surging word
_LEAST_WORDS = 3  # that surge, in a subject
_LEAST_COSINE = 0.1  # the mean overlap of those words' texts
_MOST_SUBJECTS = 10


def new_subjects(
    themes: Themes, passages: Passages, counts: sparse.csr_matrix, unknown_rates: Floats
) -> SeededThemes | None:
    """Words that surge together are the seeds of a new theme, unless an old one already tracks it.

    `counts` has the old words' columns, and then the new ones'. `unknown_rates` are the shares of
    the earlier texts that had each new one.
    """
    seeds = _together(passages.texts, _surging(themes, passages.texts, unknown_rates))
    if not seeds.size:
        return None
    strengths = _grown(seeds, passages, counts).mentions.strengths(counts)
    n_mentions = (strengths >= MENTION).sum(axis=0)
    # Dropped themes count too, so that they do not come back.
    known = themes.mentions_.strengths(counts[:, : themes.n_features_in_])
    kept: list[int] = []
    for subject in np.argsort(-n_mentions, kind="stable"):
        own = strengths[:, [subject]]
        is_new = correlations(own, known).max() <= SAME_THEME
        if is_new and n_mentions[subject] >= LEAST_MENTION_RATE * len(own):
            known, kept = np.hstack([known, own]), [*kept, subject]
    return _grown(seeds[:, kept[:_MOST_SUBJECTS]], passages, counts) if kept else None


def _grown(seeds: Floats, passages: Passages, counts: sparse.csr_matrix) -> SeededThemes:
    return SeededThemes.grow([""] * seeds.shape[1], seeds, passages, counts)


def _surging(themes: Themes, texts: sparse.csr_matrix, unknown_rates: Floats) -> NDArray[np.intp]:
    rates = np.append(themes.network_.word_rates(), unknown_rates)
    n_texts = texts.getnnz(axis=0)
    chances = poisson.sf(n_texts - 1, _SURGE * rates * texts.shape[0])
    columns = np.flatnonzero((chances < _SURGE_CHANCE) & (n_texts >= _LEAST_TEXTS))
    return columns[np.argsort(chances[columns], kind="stable")[:_MOST_SURGING_WORDS]]


def _together(texts: sparse.csr_matrix, columns: NDArray[np.intp]) -> Floats:
    """Words × groups, with a 1 for each member, by average linkage."""
    if len(columns) < _LEAST_WORDS:
        return np.zeros((texts.shape[1], 0), np.float32)
    present = texts[:, columns].sign().astype(np.float64)
    shared = (present.T @ present).toarray()
    distances = 1 - shared / np.sqrt(np.outer(shared.diagonal(), shared.diagonal()))
    tree = linkage(squareform(distances.clip(0), checks=False), "average")
    groups = fcluster(tree, 1 - _LEAST_COSINE, "distance")
    large = np.flatnonzero(np.bincount(groups) >= _LEAST_WORDS)
    seeds = np.zeros((texts.shape[1], len(large)), np.float32)
    seeds[columns] = groups[:, None] == large
    return seeds
