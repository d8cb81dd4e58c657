"""The labels that a fit holds back, their scores for validation, and the uses of its seed."""

from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Corpus, Shard, Statistics, Team
from slda_fast._unfolded.losses import Calibration, Loss
from slda_fast._unfolded.model import Floats, Layers, Model

LEAST_LABELS_TO_HOLD_BACK = 500


class SeedUse(IntEnum):
    """Each use has a stream of random numbers of its own."""

    HELD_BACK = 0
    SAMPLE = 1
    START = 2
    SHARD_ORDER = 3
    EPOCH = 4
    WORDING = 5


class HeldBack(NamedTuple):
    """A random share of the labels, which training does not see before validation.

    The copies of a document stay on one side, or validation would reward memory.
    """

    seed: int
    share: float

    def rows(self, shard: Shard) -> NDArray[np.bool_]:
        if not self.share:
            return np.zeros(shard.n_documents, bool)
        rng = np.random.default_rng([self.seed, SeedUse.HELD_BACK, shard.first_row])
        return (shard.draws(self.seed, rng.random(shard.n_documents)) < self.share) & shard.labelled

    def hide(self, shard: Shard) -> Shard:
        if not self.share:
            return shard
        label_weights = np.where(self.rows(shard)[:, None], 0, shard.label_weights)
        return replace(shard, label_weights=label_weights)


NOTHING_HELD_BACK = HeldBack(0, 0)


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
