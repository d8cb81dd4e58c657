"""Themes that grow from a user's seed words. No label is used. docs/steering.md has the method."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._interpret.diagnostics import correlations
from slda_fast._lda import topics_from
from slda_fast._themes.mentions import Floats, Mentions, unit_columns, unit_rows
from slda_fast._themes.passages import Passages

_ROUNDS = 3
# The chance that a passage with a seed is about the seed's theme.
_SEED_CERTAINTY = 0.95
_MOST_GROWN_LOADING = 0.9  # a seed's is 1
_PRIOR_PASSAGES = 5  # with no lift, added to each word's
_THRESHOLD_QUANTILE = 0.02  # the share of the texts with a seed that fall short of a mention
_CEILING_QUANTILE = 0.9  # and the share that fall short of full strength
_MOST_MENTIONS_PER_SEEDED_TEXT = 2
# A found theme whose mentions correlate with a seeded one's above this is the same theme.
SAME_THEME = 0.6


class SeededThemes(NamedTuple):
    names: list[str]
    topics: Floats  # themes × words
    mentions: Mentions

    @classmethod
    def grow(
        cls, names: list[str], seeds: Floats, passages: Passages, counts: sparse.csr_matrix
    ) -> SeededThemes:
        """`seeds` is words × themes, with a 1 for each seed. `counts` are the whole texts'."""
        loadings = seeds
        for _ in range(_ROUNDS):
            lift = (_lift(passages.clauses, loadings) + _lift(passages.texts, loadings)) / 2
            loadings = np.maximum(seeds, lift.clip(0, _MOST_GROWN_LOADING))
        # A word goes mostly to the theme that it is nearest to.
        loadings *= np.square(loadings / loadings.max(axis=1, keepdims=True).clip(1e-9))

        frequencies = counts.getnnz(axis=0)
        topics = topics_from(loadings * frequencies[:, None], frequencies)
        return cls(names, topics, _scaled(loadings, counts, counts @ seeds > 0))

    def before(self, found: Floats, counts: sparse.csr_matrix, keeps_number: bool) -> Floats:
        """These topics, and then the found ones that do not repeat them.

        With `keeps_number`, one found topic is left out for each seeded one: first those that
        repeat one, and then the last.
        """
        others = Mentions.fit(found, counts).strengths(counts)
        likeness = correlations(others, self.mentions.strengths(counts)).max(axis=1)
        is_double = likeness > SAME_THEME
        if keeps_number:
            ranks = np.lexsort((np.arange(len(found)), likeness * is_double))[::-1]
            is_double = np.isin(np.arange(len(found)), ranks[: len(self.names)])
        return np.vstack([self.topics, found[~is_double]])


def _lift(passages: sparse.csr_matrix, loadings: Floats) -> Floats:
    """How far a word's passages are about each theme, going by their other words: 0 if no more
    than the usual passage is, and 1 if all of them are."""
    present = passages[np.diff(passages.indptr) > 1].sign()
    misses = 1 - _SEED_CERTAINTY * loadings
    n_passages = present.getnnz(axis=0).astype(np.float32)[:, None]
    hits = n_passages - present.T @ np.exp(present @ np.log(misses)) / misses
    rate = hits.sum(axis=0) / max(present.nnz, 1)
    return (hits - n_passages * rate) / (n_passages + _PRIOR_PASSAGES) / (1 - rate).clip(1e-3)


def _scaled(loadings: Floats, counts: sparse.csr_matrix, has_seed: NDArray[np.bool_]) -> Mentions:
    """The texts that have a seed show what a mention looks like."""
    loadings = unit_columns(loadings)
    scales = []
    for cosines, is_seeded in zip((unit_rows(counts) @ loadings).T, has_seed.T, strict=True):
        low, high = np.quantile(cosines[is_seeded], [_THRESHOLD_QUANTILE, _CEILING_QUANTILE])
        most_share = min(_MOST_MENTIONS_PER_SEEDED_TEXT * is_seeded.mean(), 1)
        # Just below, so that rounding cannot part texts that are alike.
        low = 0.99 * max(low, np.quantile(cosines, 1 - most_share))
        scales.append((low, max(high, 1.1 * low)))
    return Mentions(loadings, *np.array(scales, np.float32).T.copy())
