"""How strongly a text mentions each theme. The themes do not compete, as their shares do."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._model_file.fields import checked_array

Floats = NDArray[np.float32]

MENTION = 0.5  # the least strength that counts as a mention

# How much a word gains from the texts that it is in, beside a top word's loading of 1.
_CONTEXT_WEIGHT = 0.25
_CONTEXT_PRIOR = 5  # texts with no lift, added to each word's
_SPLIT_BINS = 256  # of the histogram of a theme's cosines
# At least this share of the texts that mention a theme have one of its top words.
_LEAST_NAMED_SHARE = 0.6
_NAME_WORDS = 6
_LEAST_SEEDED_SHARE = 0.98  # of the texts that have a seed count as mentions


@dataclass(frozen=True)
class Mentions:
    """A strength is a text's cosine with the theme's loadings, on the theme's own scale."""

    loadings: Floats  # words × themes, with columns of unit length
    thresholds: Floats  # the cosine whose strength is 0.5
    ceilings: Floats  # the cosine whose strength is 1

    @classmethod
    def fit(cls, topics: NDArray[np.floating], counts: sparse.csr_matrix) -> Mentions:
        """Learns the loadings and scales from topics × words and some texts. No label is used."""
        own = own_loadings(topics)
        loadings = _add_context(_subtract_median_loading(own), counts)
        return cls.scaled(loadings, is_top_word(own, _NAME_WORDS), counts)

    @classmethod
    def scaled(
        cls, loadings: Floats, is_top: np.ndarray, counts: sparse.csr_matrix, seeded: bool = False
    ) -> Mentions:
        """Learns the scales. `is_top` is words × themes, and marks the top words or the seeds."""
        loadings = unit_columns(loadings)
        cosines = unit_rows(counts) @ loadings
        has_top_word = (counts @ sparse.csr_matrix(is_top)).toarray() > 0
        return cls(loadings, *_thresholds_and_ceilings(cosines, has_top_word, seeded))

    def strengths(self, counts: sparse.csr_matrix) -> Floats:
        """Texts × themes, from 0 to 1. They are linear in the cosine on each side of 0.5."""
        cosines = unit_rows(counts) @ self.loadings
        below = np.minimum(cosines / self.thresholds, 1)
        above = np.clip((cosines - self.thresholds) / (self.ceilings - self.thresholds), 0, 1)
        return (below + above) / 2

    def toward(self, other: Mentions, share: float) -> Mentions:
        """Moves this share of the way to the same themes' mentions in other texts."""
        loadings, thresholds, ceilings = (
            own + np.float32(share) * (getattr(other, name) - own)
            for name, own in vars(self).items()
        )
        return Mentions(unit_columns(loadings), thresholds, ceilings)

    def __getitem__(self, themes: slice) -> Mentions:
        return Mentions(*(values[..., themes] for values in vars(self).values()))

    def followed_by(self, other: Mentions) -> Mentions:
        """Appends the other's themes to these."""
        return Mentions(
            *map(np.hstack, zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def with_first(self, first: Mentions) -> Mentions:
        """Replaces the first few themes with those of `first`."""
        return first.followed_by(self[len(first.thresholds) :])

    def saved(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def restored(cls, saved: Mapping[str, Any], n_words: int, n_themes: int) -> Mentions:
        loadings = checked_array("loadings", saved["loadings"], (n_words, n_themes))
        low, high = (checked_array(k, saved[k], (n_themes,)) for k in ("thresholds", "ceilings"))
        if loadings.min() < 0 or not ((low > 0) & (low < high)).all():
            raise ValueError("The model's mentions are not on a scale from 0 to 1.")
        return cls(loadings, low, high)


def own_loadings(topics: NDArray[np.floating]) -> Floats:
    """Words × themes: β over the square root of its mean over the themes, which discounts the
    words that every theme has."""
    return unit_columns((topics / np.sqrt(topics.mean(axis=0))).T)


def is_top_word(loadings: NDArray[np.floating], n_words: int) -> NDArray[np.bool_]:
    """Words × themes: whether the word is among the theme's largest loadings, ties included."""
    place = -min(n_words, len(loadings))
    return loadings >= np.partition(loadings, place, axis=0)[place]


def unit_rows(counts: sparse.csr_matrix, binary: bool = False) -> sparse.csr_matrix:
    """The counts as 1 + log c, or as 1, in rows of unit length."""
    n_entries = np.diff(counts.indptr)
    values = np.ones(counts.nnz, np.float32)
    if not binary:
        values += np.log(counts.data, dtype=np.float32)
    squares = np.add.reduceat(values * values, counts.indptr[:-1][n_entries > 0])
    values /= np.repeat(np.sqrt(squares), n_entries[n_entries > 0])
    return sparse.csr_matrix((values, counts.indices, counts.indptr), counts.shape)


def unit_columns(loadings: NDArray[np.floating]) -> Floats:
    return np.ascontiguousarray(loadings / np.linalg.norm(loadings, axis=0).clip(1e-20), np.float32)


def _subtract_median_loading(loadings: Floats) -> Floats:
    """Subtracts each word's median loading over the themes.

    Otherwise the small loadings of a long text's common words would add up to a mention.
    """
    middle = (loadings.shape[1] - 1) // 2
    median = np.partition(loadings, middle, axis=1)[:, middle, None]
    return unit_columns(np.maximum(loadings - median, 1e-3 * loadings))


def _add_context(loadings: Floats, counts: sparse.csr_matrix) -> Floats:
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
    present = sparse.csr_matrix((np.ones_like(rows.data), rows.indices, rows.indptr), rows.shape)
    n_texts = np.bincount(rows.indices, minlength=len(loadings))[:, None]
    lift = present.T @ cosines / (n_texts + _CONTEXT_PRIOR)
    return loadings + _CONTEXT_WEIGHT * loadings.max(axis=0) * lift.clip(0) / spread.clip(1e-3)


def _thresholds_and_ceilings(
    cosines: Floats, has_top_word: NDArray[np.bool_], seeded: bool
) -> tuple[Floats, Floats]:
    """Each theme's threshold, and a ceiling at its largest cosine.

    Otsu's method finds the cut with most variance between its two sides. That of a diffuse theme
    lies among texts that only brush it, so it rises until most mentions have one of the top words.
    Seeds are top words that the user is sure of, so the cut first falls to let their texts count.
    """
    n_texts, n_themes = cosines.shape
    largest = cosines.max(axis=0).clip(1e-3)
    bins = (cosines / largest * (_SPLIT_BINS - 1)).astype(np.intp)
    bins += np.arange(n_themes) * _SPLIT_BINS
    sizes, named = (
        np.bincount(chosen, minlength=n_themes * _SPLIT_BINS).reshape(n_themes, -1)
        for chosen in (bins.ravel(), bins[has_top_word])
    )
    n_below, sums = sizes.cumsum(axis=1), (sizes * np.arange(_SPLIT_BINS)).cumsum(axis=1)
    between = (sums[:, -1:] * (n_below / n_texts) - sums) ** 2
    between /= np.maximum(n_below * (n_texts - n_below), 1)
    # Every cut through an empty stretch is as good, so take the middle one.
    is_best = (between >= between.max(axis=1, keepdims=True) * (1 - 1e-9))[:, :-2]
    cuts = (is_best @ np.arange(_SPLIT_BINS - 2)) / is_best.sum(axis=1).clip(1)

    n_named_above = named.sum(axis=1, keepdims=True) - named.cumsum(axis=1)
    if seeded:
        keeps_seeded = n_named_above >= _LEAST_SEEDED_SHARE * named.sum(axis=1, keepdims=True)
        cuts = np.minimum(cuts, keeps_seeded.sum(axis=1) - 1)
    is_named_enough = n_named_above >= _LEAST_NAMED_SHARE * (n_texts - n_below)
    cuts = np.maximum(cuts, is_named_enough[:, :-2].argmax(axis=1))
    thresholds = largest * (cuts + 1) / (_SPLIT_BINS - 1)
    return thresholds.astype(np.float32), largest
