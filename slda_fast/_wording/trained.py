"""From the wording's trained weights to its finished term."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._targets import Target
from slda_fast._unfolded.losses import Loss
from slda_fast._wording.blend import fit_blend
from slda_fast._wording.term import Wording, in_half_precision
from slda_fast._wording.training import Trained
from slda_fast._wording.vocabulary import WordingVocabulary


class TrainedWording(NamedTuple):
    """The wording before it is blended with the themes."""

    vocabulary: WordingVocabulary
    loss: Loss
    trained: Trained

    def blend(self, theme_scores: NDArray[np.floating] | None = None) -> tuple[Wording, float]:
        """The finished wording, and the factor of the themes' coefficients and intercept.

        `theme_scores` are held-back documents × outputs, from before the themes saw those labels.
        """
        weights, word_norms, intercept, frequencies, n_documents, validation, base = self.trained
        blend = fit_blend(self.loss, validation, base, theme_scores)
        wording = Wording(
            self.vocabulary,
            in_half_precision(weights),
            word_norms,
            (intercept + blend.offset).astype(np.float32),
            blend.wording,
            frequencies,
            n_documents,
        )
        return wording, blend.themes

    def thresholded(
        self, theme_scores: NDArray[np.floating] | None, wording: Wording, theme_factor: float
    ) -> Target:
        """The target, with any thresholds chosen for the blend that `blend` returned."""
        if theme_scores is None:
            return self.loss.target
        scores, rows = self.trained.validation
        blended = theme_factor * theme_scores + wording.scale * scores
        weights = rows.weights[:, None] * rows.label_weights
        return self.loss.target.with_thresholds(blended, rows.targets, weights)
