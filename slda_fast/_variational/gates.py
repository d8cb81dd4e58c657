"""The gates of NUF and NCF, fitted by EM on held-back documents while the topics stay fixed.

The objective and the update are the supplement's. At their fixed point

    logit f_k = logit e + Σ_c μ_ck² (penalty_ck / f_k + a term of order 1 / N) − the same in ν

so what a gate measures depends on the penalties, and on the point from which μ is measured.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from slda_fast._execution import MemoryCorpus
from slda_fast._lda import CorpusSize, Sweeps
from slda_fast._variational.em import EMModel, expect
from slda_fast._variational.softmax import SoftmaxResponse

Array = NDArray[np.float64]

_ITERATIONS = 5
_SOLVER_ITERATIONS = 12
# The gates are fitted to label-free proportions. In a short document the tilt could move enough of
# the words to fit any label. The E-step's statistics are in proportion to this weight.
_FAINT_LABEL_WEIGHT = 1e-6
# By chance alone, each further class adds a little to a gate's logit. The default prior takes that
# back.
_PRIOR_LOGIT = -3.6
_PRIOR_LOGIT_FOR_A_CLASS = -0.2
_LEAST_PRIOR_LOGIT = -600.0
# NCF's noise response pays a topic for being noise, by the square of its size. The default penalty
# holds that to this much of the logit, for a topic of mean size.
_NOISE_PULL = 0.5


class GateSettings(NamedTuple):
    with_noise: bool
    signal_prior: float | None  # None is automatic
    noise_penalty: float | None


@dataclass(frozen=True)
class _StandardisedResponse(SoftmaxResponse):
    """Penalises each μ_ck by the information that the documents hold on it (Zellner's g-prior).

    The penalty's term in a gate's logit is then a squared t statistic, whatever the topic's size.
    """

    information: Any = None  # classes × topics

    def parameters(self) -> dict[str, Array]:
        parameters = super().parameters()
        del parameters["information"]
        return parameters

    def penalties(self) -> Array:
        penalties = np.broadcast_to(super().penalties(), self.weights.shape).copy()
        penalties[: self.n_classes] += self.information
        return penalties

    def step_sizes(self) -> dict[str, Any]:
        """The solver leaves ρ alone. Its slope vanishes at both ends, where a gate would stick."""
        return {"weights": (self.penalties() + 0.01) ** -0.5, "intercepts": 0, "gate_logits": 0}


def fit_gates(
    held_back: MemoryCorpus, state: Any, model: EMModel, settings: GateSettings, sweeps: Sweeps
) -> SoftmaxResponse:
    """The gated response of these documents alone. `state` is their label-free inference."""
    trained, shard = model.response, held_back.shard
    assert isinstance(trained, SoftmaxResponse)
    n_classes, n_topics = trained.weights.shape
    # A label is one piece of evidence, whatever weight training gave it.
    shard = replace(shard, label_weights=np.ones_like(shard.label_weights))
    corpus, n_documents = MemoryCorpus(shard, held_back.team), shard.weights.sum()

    rates = trained.class_rates(corpus)
    proportions = state["topic_counts"][:, :n_topics] / np.maximum(shard.lengths, 1)[:, None]
    information = shard.weights @ (proportions - shard.weights @ proportions / n_documents) ** 2
    prior_logit = max(_PRIOR_LOGIT + _PRIOR_LOGIT_FOR_A_CLASS * n_classes, _LEAST_PRIOR_LOGIT)
    noise_penalty = (n_documents / n_topics) ** 2 / (4 * _NOISE_PULL)
    response: SoftmaxResponse = _StandardisedResponse(
        label_weight=1,
        l2_penalty=trained.l2_penalty,
        # z̄ sums to 1, so a free intercept could shift every μ. At the base rates, μ = 0 is a topic
        # whose documents are like all the others.
        fit_intercept=False,
        intercepts=np.log(rates) * trained.fit_intercept,
        weights=np.zeros((n_classes, n_topics)),
        gate_logits=np.zeros(0),
        solver=trained.solver,
        signal_prior=settings.signal_prior or expit(prior_logit),
        noise_penalty=noise_penalty if settings.noise_penalty is None else settings.noise_penalty,
        information=np.outer(rates, information),
    )
    response = response.fitted_to_counts(corpus, state).with_free_gates(settings.with_noise)
    size = CorpusSize.of(corpus)
    for _ in range(_ITERATIONS):
        untilted = model._replace(response=replace(response, label_weight=_FAINT_LABEL_WEIGHT))
        _, statistics, state = expect(corpus, untilted, state, sweeps, size)
        statistics["response"] /= _FAINT_LABEL_WEIGHT
        surrogate = response.surrogate(corpus, state, statistics)
        response = surrogate.maximum(_SOLVER_ITERATIONS)
        response = replace(response, gate_logits=surrogate.stationary_gate_logits(response))
    return response
