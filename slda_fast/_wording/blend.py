"""How much of the decision the themes get, and how much the wording."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Rows
from slda_fast._unfolded.losses import Loss

# The themes' possible shares of the blend. The least keeps them a part of every decision.
_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5)
# The mean and the standard deviation of a prior on their share.
_USUAL_SHARE = 0.2
_SHARE_DEVIATION = 0.1


class Validation(NamedTuple):
    """The held-back documents, in order, with the scores of a model that never saw them."""

    scores: NDArray[np.float64]  # documents × outputs
    rows: Rows


class Blend(NamedTuple):
    """The factors of the two parts' scores, intercepts included."""

    themes: float
    wording: float


def fit_blend(
    loss: Loss, validation: Validation, theme_scores: NDArray[np.floating] | None = None
) -> Blend:
    """The blend with the least loss on the held-back documents, after calibration.

    `theme_scores` are the themes' scores of the same documents, from before they saw those labels.
    """
    scores, rows = validation
    weights = rows.weights[:, None] * rows.label_weights
    if not weights.any():
        return Blend(_USUAL_SHARE, 1 - _USUAL_SHARE)
    weights = weights / weights[weights > 0].mean()
    if theme_scores is None:
        scale = loss.calibrate(scores, rows.targets, weights).scale
        return Blend(_USUAL_SHARE, (1 - _USUAL_SHARE) * scale)
    if theme_scores.shape != scores.shape:
        raise ValueError("The themes and the wording must hold back the same documents.")

    def cost_and_blend(share: float) -> tuple[float, Blend]:
        blended = share * theme_scores + (1 - share) * scores
        calibration = loss.calibrate(blended, rows.targets, weights)
        cost = calibration.loss + ((share - _USUAL_SHARE) / _SHARE_DEVIATION) ** 2 / 2
        return cost, Blend(share * calibration.scale, (1 - share) * calibration.scale)

    return min(map(cost_and_blend, _SHARES))[1]
