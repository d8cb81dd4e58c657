"""Scores the held-back documents, to choose the word weights and the temperature."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Corpus, Shard, Statistics, Team
from slda_fast._unfolded.held_back import HeldBack
from slda_fast._unfolded.losses import Calibration, Loss
from slda_fast._unfolded.model import Floats, Layers, Model


class HeldBackScores(NamedTuple):
    scores: NDArray[np.float64]  # candidates × documents × outputs
    targets: NDArray[np.float64]
    weights: NDArray[np.float64]

    def calibrations(self, loss: Loss) -> list[Calibration]:
        if not self.weights.any():
            return [Calibration(0, 1) for _ in self.scores]
        weights = self.weights / self.weights.mean()
        return [loss.calibrate(scores, self.targets, weights) for scores in self.scores]


def score_held_back(
    corpus: Corpus, model: Model, held_back: HeldBack, candidates: list[Floats]
) -> HeldBackScores:
    """Scores the documents under each candidate's word weights."""
    layers = [replace(model.layers, word_weights=weights) for weights in candidates]
    parts = corpus.total(_held_back_scores, layers, model.coef, model.intercept, held_back)
    targets, weights = np.concatenate(parts["targets"]), np.concatenate(parts["weights"])
    return HeldBackScores(np.concatenate(parts["scores"], axis=1), targets, weights)


def _held_back_scores(
    shard: Shard,
    team: Team,
    _state: None,
    candidates: list[Layers],
    coef: Floats,
    intercept: Floats,
    held_back: HeldBack,
) -> Statistics:
    """Each statistic is a list, so that the sum over the shards joins their rows."""
    part = shard.subset(held_back.rows(shard))
    proportions = np.stack([layers.infer(part, team) for layers in candidates]).astype(np.float64)
    return {
        "scores": [proportions @ coef[:, : proportions.shape[2]].T + intercept[: len(coef)]],
        "targets": [part.targets],
        "weights": [part.weights[:, None] * part.label_weights],
    }
