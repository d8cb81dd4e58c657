"""What the held-back labels decide: the say of rare words, and the scale of the scores."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from slda_fast._execution import Corpus, Shard, Statistics, Team
from slda_fast._unfolded.documents import HeldBack
from slda_fast._unfolded.model import Floats, Layers, Model

# A prior on the scale, which keeps it finite when no held-back row is wrong.
_PULL_TO_ONE = 5.0


class Verdict(NamedTuple):
    loss: float
    scale: float  # of the scores: 1 / temperature


def judge(
    corpus: Corpus, model: Model, held_back: HeldBack, candidates: list[Floats]
) -> list[Verdict]:
    """The held-back loss under each candidate's word weights, at its best scale."""
    layers = [replace(model.layers, word_weights=weights) for weights in candidates]
    parts = corpus.total(_held_back_scores, layers, model.coef, model.intercept, held_back)
    scores = np.concatenate(parts["scores"], axis=1)
    targets, weights = np.concatenate(parts["targets"]), np.concatenate(parts["weights"])
    if not weights.any():
        return [Verdict(0, 1) for _ in candidates]
    return [_verdict(one, targets, weights / weights.mean()) for one in scores]


def _verdict(
    scores: NDArray[np.float64], targets: NDArray[np.float64], weights: NDArray[np.float64]
) -> Verdict:
    if scores.shape[1] == 1:
        return _real_verdict(scores[:, 0], targets, weights)
    margins = scores - scores.max(axis=1, keepdims=True)
    true_margin = weights @ margins[np.arange(len(targets)), targets.astype(np.intp)]

    def loss(log_scale: float) -> float:
        scale = np.exp(log_scale)
        normalisers = np.log(np.exp(scale * margins).sum(axis=1))
        return weights @ normalisers - scale * true_margin + _PULL_TO_ONE * log_scale**2

    best = minimize_scalar(loss, bounds=(-3, 3), method="bounded", options={"xatol": 1e-2})
    return Verdict(float(best.fun), float(np.exp(best.x)))


def _real_verdict(
    scores: NDArray[np.float64], targets: NDArray[np.float64], weights: NDArray[np.float64]
) -> Verdict:
    """Training on parts of documents leaves the scores of whole new ones too near the mean."""
    slope = (weights @ (scores * targets) + _PULL_TO_ONE) / (weights @ scores**2 + _PULL_TO_ONE)
    scale = float(np.clip(slope, 0.05, 20))
    return Verdict(float(weights @ (scale * scores - targets) ** 2), scale)


def _held_back_scores(
    shard: Shard,
    team: Team,
    _state: None,
    candidates: list[Layers],
    coef: Floats,
    intercept: Floats,
    held_back: HeldBack,
) -> Statistics:
    """Lists, so that the sum joins the shards' rows."""
    part = shard.subset(held_back.rows(shard))
    proportions = np.stack([layers.infer(part, team) for layers in candidates]).astype(np.float64)
    return {
        "scores": [proportions @ coef[:, : proportions.shape[2]].T + intercept[: len(coef)]],
        "targets": [part.targets],
        "weights": [part.weights * part.label_weights],
    }
