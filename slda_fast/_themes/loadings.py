"""How surely each word tells each theme, from the topics and some texts. No label is used."""

from __future__ import annotations

import numpy as np
import scipy
from numpy.typing import NDArray

from slda_fast._themes.mentions import Floats

# A theme's best word alone makes a mention in a clause of up to (this / 0.5)² content words.
TOP_LOADING = 1.75
# How much a word gains from the texts that it is in, beside a top word's loading of 1.
_CONTEXT_WEIGHT = 0.25
_CONTEXT_PRIOR = 5  # texts with no lift, added to each word's


def loadings_of(topics: NDArray[np.floating], counts: scipy.sparse.csr_matrix) -> Floats:
    """Words × themes, from themes × words and texts × words."""
    loadings = _add_context(_subtract_median_loading(own_loadings(topics)), counts)
    return (TOP_LOADING * loadings / loadings.max(axis=0).clip(1e-20)).astype(np.float32)


def own_loadings(topics: NDArray[np.floating]) -> Floats:
    """Words × themes: β over the square root of its mean over the themes, which discounts the
    words that every theme has."""
    return unit_columns((topics / np.sqrt(topics.mean(axis=0))).T)


def unit_rows(counts: scipy.sparse.csr_matrix, binary: bool = False) -> scipy.sparse.csr_matrix:
    """The counts as 1 + log c, or as 1, in rows of unit length."""
    n_entries = np.diff(counts.indptr)
    values = np.ones(counts.nnz, np.float32)
    if not binary:
        values += np.log(counts.data, dtype=np.float32)
    squares = np.add.reduceat(values * values, counts.indptr[:-1][n_entries > 0])
    values /= np.repeat(np.sqrt(squares), n_entries[n_entries > 0])
    return scipy.sparse.csr_matrix((values, counts.indices, counts.indptr), counts.shape)


def unit_columns(loadings: NDArray[np.floating]) -> Floats:
    return np.ascontiguousarray(loadings / np.linalg.norm(loadings, axis=0).clip(1e-20), np.float32)


def _subtract_median_loading(loadings: Floats) -> Floats:
    """Subtracts each word's median loading over the themes.

    Otherwise the small loadings of a long text's common words would add up to a mention.
    """
    middle = (loadings.shape[1] - 1) // 2
    median = np.partition(loadings, middle, axis=1)[:, middle, None]
    return unit_columns(np.maximum(loadings - median, 1e-3 * loadings))


def _add_context(loadings: Floats, counts: scipy.sparse.csr_matrix) -> Floats:
    """Raises each word's loading by how far its texts lean to the theme.

    A topic gives a rare word little weight, however surely it belongs: "risotto" is food.
    """
    rows = unit_rows(counts, binary=True)
    cosines = rows @ loadings
    cosines -= cosines.mean(axis=0)
    # A long text is near every theme, which says nothing of its words.
    general = cosines.mean(axis=1, keepdims=True)
    cosines -= general * (general.T @ cosines / (general.T @ general + 1e-12))
    spread = cosines.std(axis=0)
    present = scipy.sparse.csr_matrix(
        (np.ones_like(rows.data), rows.indices, rows.indptr), rows.shape
    )
    n_texts = np.bincount(rows.indices, minlength=len(loadings))[:, None]
    lift = present.T @ cosines / (n_texts + _CONTEXT_PRIOR)
    return loadings + _CONTEXT_WEIGHT * loadings.max(axis=0) * lift.clip(0) / spread.clip(1e-3)
