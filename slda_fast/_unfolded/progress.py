"""The state of a network in training, which a checkpoint holds and a later batch resumes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._targets import Target, restore_target
from slda_fast._unfolded.model import Model


class Progress(NamedTuple):
    """All that training carries from one epoch to the next."""

    model: Model
    history: list[float]
    topic_tokens: NDArray[np.float64]  # of the last epoch
    scale: float  # of the scores: 1 / temperature
    shift: float  # of the word weights, toward common words
    converged: bool = False
    thresholded: Target | None = None  # the target with the thresholds that validation chose
    held_back_scores: NDArray[np.float64] | None = None  # for an owner that blends them

    @classmethod
    def at(cls, model: Model) -> "Progress":
        return cls(model, [], np.zeros(model.layers.n_topics), 1, 0)

    def saved(self) -> dict[str, Any]:
        """As a checkpoint holds it. Later releases must read these names."""
        return {
            "model": self.model.saved(),
            "history": self.history,
            "topic_tokens": self.topic_tokens,
            "scale": self.scale,
            "tilt": self.shift,
            "converged": self.converged,
            "thresholded": self.thresholded and self.thresholded.saved(),
            "held_back_scores": self.held_back_scores,
        }

    @classmethod
    def resumed(cls, saved: dict[str, Any]) -> "Progress":
        names = "history", "topic_tokens", "scale", "tilt", "converged"
        progress = cls(Model.restored(saved["model"]), *(saved[name] for name in names))
        thresholded = saved.get("thresholded")
        return progress._replace(
            thresholded=thresholded and restore_target(thresholded),
            held_back_scores=saved.get("held_back_scores"),
        )
