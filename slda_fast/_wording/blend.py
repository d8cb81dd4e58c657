"""How much of the decision the themes get, and how much the wording."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Rows
from slda_fast._unfolded.losses import Calibration, Loss

# The themes' possible shares of the blend. The least keeps them a part of every decision.
_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5)
# The mean and the standard deviation of a prior on their share.
_USUAL_SHARE = 0.2
_SHARE_DEVIATION = 0.1
# Training fits a rare class's documents by their rare features, which new documents lack, so new
# ones lean too far to the common classes. One of these shares of the log base rates is taken off.
_DISCOUNTS = (-0.15, 0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8)
_DISCOUNT_DEVIATION = 0.2


class Validation(NamedTuple):
    """The held-back documents, in order, with the scores of a model that never saw them."""

    scores: NDArray[np.float64]  # documents × outputs
    rows: Rows


class Blend(NamedTuple):
    """The factors of the two parts' scores, intercepts included."""

    themes: float
    wording: float
    offset: NDArray[np.float64]  # to add to the wording's scores, before their factor


def fit_blend(
    loss: Loss,
    validation: Validation,
    base_scores: NDArray[np.float64],
    theme_scores: NDArray[np.floating] | None = None,
) -> Blend:
    """The blend with the least loss on the held-back documents, after calibration.

    `base_scores` predict the labels' base rates. `theme_scores` are the themes' scores of the
    held-back documents, from before they saw those labels.
    """
    scores, rows = validation
    weights = rows.weights[:, None] * rows.label_weights
    usual_discount = loss.base_rate_discount

    def blend_of(share: float, discount: float, scale: float) -> Blend:
        return Blend(share * scale, (1 - share) * scale, -discount * base_scores / (1 - share))

    if not weights.any():
        return blend_of(_USUAL_SHARE, usual_discount, 1)
    weights = weights / weights[weights > 0].mean()
    themes = scores if theme_scores is None else theme_scores
    if themes.shape != scores.shape:
        raise ValueError("The themes and the wording must hold back the same documents.")

    @cache
    def calibrated(share: float, discount: float) -> Calibration:
        blended = share * themes + (1 - share) * scores - discount * base_scores
        return loss.calibrate(blended, rows.targets, weights)

    def cost(share: float, discount: float) -> float:
        """The loss, and the negative log of the two Gaussian priors."""
        squares = ((share - _USUAL_SHARE) / _SHARE_DEVIATION) ** 2
        squares += ((discount - usual_discount) / _DISCOUNT_DEVIATION) ** 2
        return calibrated(share, discount).loss + squares / 2

    share = min(_SHARES, key=lambda share: cost(share, usual_discount))
    discount = min(_DISCOUNTS, key=partial(cost, share)) if usual_discount else 0
    return blend_of(share, discount, calibrated(share, discount).scale)
