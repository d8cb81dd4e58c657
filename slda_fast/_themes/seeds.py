"""Themes that grow from seed words. No label is used."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from slda_fast._lda import topics_from
from slda_fast._themes.mentions import Floats
from slda_fast._themes.passages import Passages

SURE_LOADING = 100  # makes a mention in a clause of any length

_ROUNDS = 3
_SEED_CERTAINTY = 0.95  # the chance that a passage with a seed is about the seed's theme
_MOST_GROWN = 0.9  # a seed has 1
_MOST_IN_A_TOPIC = 1.25  # of a loading, so that the seeds leave room for other words
_PRIOR_PASSAGES = 5  # with no lift, added to each word's


def grown_loadings(seeds: Floats, passages: Passages) -> Floats:
    """`seeds` is words × themes, with a 1 for each seed."""
    nearness = seeds
    for _ in range(_ROUNDS):
        lift = (_lift(passages.clauses, nearness) + _lift(passages.texts, nearness)) / 2
        nearness = np.maximum(seeds, lift.clip(0, _MOST_GROWN))
    # A word goes mostly to the theme that it is nearest to.
    nearness *= np.square(nearness / nearness.max(axis=1, keepdims=True).clip(1e-9))
    return np.maximum(nearness, SURE_LOADING * seeds)


def starting_topics(loadings: Floats, counts: sparse.csr_matrix) -> Floats:
    """Themes × words, for the network to start from. `counts` are the whole texts'."""
    frequencies = counts.getnnz(axis=0)
    weights = loadings.clip(0, _MOST_IN_A_TOPIC) * frequencies.clip(0.5)[:, None]
    return topics_from(weights, frequencies)


def _lift(passages: sparse.csr_matrix, loadings: Floats) -> Floats:
    """How far a word's passages are about each theme, going by their other words: 0 if no more
    than the usual passage is, and 1 if all of them are."""
    present = passages[np.diff(passages.indptr) > 1].sign()
    misses = 1 - _SEED_CERTAINTY * loadings
    n_passages = present.getnnz(axis=0).astype(np.float32)[:, None]
    hits = n_passages - present.T @ np.exp(present @ np.log(misses)) / misses
    rate = hits.sum(axis=0) / max(present.nnz, 1)
    return (hits - n_passages * rate) / (n_passages + _PRIOR_PASSAGES) / (1 - rate).clip(1e-3)
