"""Whether a clause is praise or a complaint, from the wording's scores for that clause."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._model_file.fields import checked_array

Array = NDArray[np.float64]

# A clause within this many standard deviations of the usual one takes neither side.
_NEUTRAL = 0.15
# Where most clauses are praise, one that is a little below the mean is praise too.
# So the middle moves toward the long tail, by this many standard deviations times the skewness.
_SKEW_SHIFT = 0.5
TEXTS_FOR_A_SCALE = 100


class StanceScale(NamedTuple):
    """The middle and the standard deviation of each output, over clauses that mention a theme."""

    middles: Array
    deviations: Array

    @classmethod
    def fit(cls, scores: Array) -> StanceScale:
        """`scores` are clauses × outputs."""
        scores = scores if len(scores) else np.zeros((1, scores.shape[1]))
        means, deviations = scores.mean(axis=0), scores.std(axis=0)
        standard = (scores - means) / deviations.clip(1e-30)
        skews = (standard * standard * standard).mean(axis=0).clip(-1, 1)
        return cls(means + _SKEW_SHIFT * skews * deviations, deviations)

    def stances(self, scores: Array, goodness: Array) -> NDArray[np.int8]:
        """`goodness` weighs the outputs into one that is higher for better."""
        leanings, margin = (scores - self.middles) @ goodness, self.deviations @ np.abs(goodness)
        return (np.sign(leanings) * (np.abs(leanings) > _NEUTRAL * margin)).astype(np.int8)

    def moved(
        self, before: StanceScale, after: StanceScale, n_texts: int, n_earlier: float
    ) -> StanceScale:
        """The scale of a wording that has learnt from a batch of `n_texts`.

        The batch's clauses had the scale `before`, and now have `after`. A batch of complaints
        must not make them look usual, so it counts only by its share. The wording learns a few
        texts by heart, so their move is believed only in part.
        """
        share, belief = n_texts / (n_texts + n_earlier), n_texts / (n_texts + TEXTS_FOR_A_SCALE)
        before = StanceScale(*(belief * np.array(before) + (1 - belief) * np.array(after)))
        stretch = np.divide(
            after.deviations,
            before.deviations,
            np.ones_like(self.middles),
            where=before.deviations > 0,
        )
        offset = (1 - share) * stretch * (self.middles - before.middles)
        deviations = (1 - share) * stretch * self.deviations + share * after.deviations
        return StanceScale(after.middles + offset, deviations)

    @classmethod
    def restored(cls, saved: Mapping[str, Any], n_outputs: int) -> StanceScale:
        return cls(*(checked_array(f"stance {k}", saved[k], (n_outputs,)) for k in cls._fields))
