"""Blei and McAuliffe's real-valued response, whose step is closed-form."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Corpus, Shard, ShardState, Statistics, Team
from slda_fast._variational.response import Response, ResponseArrays

# Of the standardised target. A perfect fit would otherwise have an infinite density.
_LEAST_VARIANCE = 1e-4
_ROWS_AT_ONCE = 2**14


@dataclass(frozen=True)
class GaussianResponse(Response):
    variance: NDArray[np.float64]  # σ², as one element

    def arrays(self) -> ResponseArrays:
        return ResponseArrays.of(
            self.weights,
            np.ones_like(self.weights),
            intercepts=self.intercepts,
            n_classes=0,
            variance=float(self.variance[0]),
            learns_gates=False,
            statistics_rows=self.weights.shape[1] + 2,
        )

    def log_prior(self) -> float:
        return -0.5 * self.l2_penalty * float((self.weights**2).sum())

    def fitted_to_counts(self, corpus: Corpus, state: Any) -> "GaussianResponse":
        n_topics = self.weights.shape[1]
        statistics = corpus.total(_moments_of_means, n_topics, self.label_weight, state=state)
        return self.maximised(corpus, state, statistics)

    def largest_term(self) -> float:
        return self.label_weight * float((self.weights**2).max() / self.variance[0])

    def unexplained(self, corpus: Corpus, state: Any) -> float:
        return float(self.variance[0])  # the target's own is 1

    def maximised(
        self, corpus: Corpus, state: Any, statistics: Statistics, scale: float = 1
    ) -> "GaussianResponse":
        """Ridge regression on E[z̄ z̄ᵀ] for μ and b, then σ² from their residuals."""
        n_topics = self.weights.shape[1]
        sums = corpus.total(_target_sums)
        if sums["weight"] == 0:
            return self
        moments = statistics["response"][:, :n_topics] / self.label_weight
        gram = np.block([[moments[:n_topics], moments[n_topics, :, None]],
                         [moments[n_topics], sums["weight"]]])  # fmt: skip
        with_target = np.append(moments[n_topics + 1], sums["target"])

        ridge = self.l2_penalty * self.variance[0] / (scale * self.label_weight)
        # z̄ sums to 1, so without a penalty b is redundant; the moments' rounding sets the cut.
        free = n_topics + self.fit_intercept
        system = (gram + np.diag([ridge] * n_topics + [0]))[:free, :free]
        solution = np.zeros(n_topics + 1)
        solution[:free] = np.linalg.lstsq(system, with_target[:free], rcond=1e-7)[0]
        squared_error = sums["square"] - 2 * solution @ with_target + solution @ gram @ solution
        return replace(
            self,
            weights=solution[None, :n_topics],
            intercepts=solution[n_topics:],
            variance=np.array([max(squared_error / sums["weight"], _LEAST_VARIANCE)]),
        )


def _target_sums(shard: Shard, _team: Team, _state: None) -> Statistics:
    weights, targets = shard.weights * shard.label_weights[:, 0], shard.targets[:, 0]
    return {
        "weight": weights.sum(),
        "target": weights @ targets,
        "square": weights @ targets**2,
    }


def _moments_of_means(
    shard: Shard, _team: Team, state: ShardState, n_topics: int, label_weight: float
) -> Statistics:
    """The E-step's statistics, were z̄ known exactly."""
    moments = np.zeros((n_topics + 2, n_topics))
    weights = label_weight * shard.weights * shard.label_weights[:, 0]
    for start in range(0, shard.n_documents, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        means = state["topic_counts"][rows, :n_topics] / np.maximum(shard.lengths[rows, None], 1)
        left = np.column_stack([means, np.ones(len(means)), shard.targets[rows]])
        moments += (left.T * weights[rows]) @ means
    return {"response": moments}
