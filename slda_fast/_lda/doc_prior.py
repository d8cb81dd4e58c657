"""The step for an asymmetric α, by Newton's method (Blei, Ng and Jordan 2003, appendix A)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, gammaln, polygamma

from slda_fast._execution import Corpus, Shard, ShardState, Statistics, Team
from slda_fast._limits import MAX_PRIOR

Array = NDArray[np.float64]

# An unused topic's α would fall for ever, and it could then never be used again.
_LEAST_LEARNED_PRIOR = 1e-4
_ROWS_AT_ONCE = 2**12


def learned_prior(corpus: Corpus, state: Any, prior: Array) -> Array:
    sums = corpus.total(_log_proportions, prior, state=state)
    return newton_maximum(prior, sums["log_proportions"] / sums["weight"])


def _log_proportions(shard: Shard, team: Team, state: ShardState, prior: Array) -> Statistics:
    """Σ_d weight_d E log θ_d."""

    def work(start: int, stop: int, _rank: int) -> Array:
        gamma = state["topic_counts"][start:stop, : len(prior)] + prior
        return shard.weights[start:stop] @ (digamma(gamma) - digamma(gamma.sum(axis=1))[:, None])

    starts = range(0, shard.n_documents, _ROWS_AT_ONCE)
    parts = team.map(work, [(start, start + _ROWS_AT_ONCE) for start in starts])
    return {"log_proportions": sum(parts), "weight": shard.weights.sum()}


def newton_maximum(prior: Array, mean_log_proportions: Array) -> Array:
    """Maximises log Γ(Σα) − Σ log Γ(α_k) + α · mean E log θ, whose Hessian is a diagonal plus
    a constant. Steps halve until they gain."""

    def objective(alpha: Array) -> float:
        return gammaln(alpha.sum()) - gammaln(alpha).sum() + alpha @ mean_log_proportions

    if len(prior) == 1:
        return prior
    least = np.minimum(prior, _LEAST_LEARNED_PRIOR)
    for _ in range(50):
        gradient = digamma(prior.sum()) - digamma(prior) + mean_log_proportions
        diagonal = polygamma(1, prior)
        shared = (gradient / diagonal).sum() / (
            1 / polygamma(1, prior.sum()) - (1 / diagonal).sum()
        )
        step = (gradient + shared) / diagonal
        for _ in range(30):
            trial = np.clip(prior + step, np.maximum(prior / 10, least), MAX_PRIOR)
            if objective(trial) >= objective(prior):
                break
            step /= 2
        else:
            return prior
        if np.allclose(trial, prior, rtol=1e-6, atol=0):
            return trial
        prior = trial
    return prior
