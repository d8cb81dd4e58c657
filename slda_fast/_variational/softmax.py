"""The class response of sLDA, with NUF's gates and NCF's noise response as options."""

import weakref
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import entr, expit, log_expit

from slda_fast import _kernels
from slda_fast._execution import Corpus, Shard, ShardState, Statistics, Team
from slda_fast._kernels import pad_rows
from slda_fast._variational.response import Response, ResponseArrays

Array = NDArray[np.float64]

# EM needs each step only to gain, and the next one goes on from where it stopped.
_START_ITERATIONS = 40
_STEP_ITERATIONS = 10
# Separable classes with no penalty have no maximum, and one line search can go to 1e5.
_LONGEST_MOVE = 100.0
_MOST_BFGS_PARAMETERS = 5_000
# Past this logit a gate is 0 or 1 to float32.
_LARGEST_GATE_LOGIT = 16.0


@dataclass(frozen=True)
class SoftmaxResponse(Response):
    """`weights` has a row μ_c for each class and, for NCF, a last row ν."""

    gate_logits: Array  # ρ; empty where every gate is fixed at 1
    solver: str
    signal_prior: float = 0.5
    noise_penalty: float = 1.0

    @property
    def n_classes(self) -> int:
        return len(self.intercepts)

    @property
    def signal(self) -> Array:
        """Each topic's probability of being signal (f in the supplement)."""
        if not self.gate_logits.size:
            return np.ones(self.weights.shape[1])
        return expit(np.clip(self.gate_logits, -_LARGEST_GATE_LOGIT, _LARGEST_GATE_LOGIT))

    @property
    def gates(self) -> Array:
        """f in each class's row, and 1 − f in the noise's."""
        gates = np.tile(self.signal, (len(self.weights), 1))
        gates[self.n_classes :] = 1 - gates[self.n_classes :]
        return gates

    def with_free_gates(self, with_noise: bool) -> "SoftmaxResponse":
        """From a fitted sLDA: f = ½ with μ doubled, which predicts the same."""
        n_topics = self.weights.shape[1]
        weights = np.vstack([2 * self.weights, np.zeros((int(with_noise), n_topics))])
        return replace(self, weights=weights, gate_logits=np.zeros(n_topics))

    def with_gates_of(self, other: "SoftmaxResponse") -> "SoftmaxResponse":
        """With the other's f and ν. μ ⊙ f stays as it was where f ≥ ½, and elsewhere fades."""
        by_class = (self.weights * self.gates)[: self.n_classes] / np.maximum(other.signal, 0.5)
        weights = np.vstack([by_class, other.weights[self.n_classes :]])
        return replace(self, weights=weights, gate_logits=other.gate_logits)

    def arrays(self) -> ResponseArrays:
        return ResponseArrays.of(
            self.weights,
            self.gates,
            intercepts=np.append(self.intercepts, 0),
            n_classes=self.n_classes,
            variance=0,
            learns_gates=bool(self.gate_logits.size),
            statistics_rows=3 * len(self.weights),
        )

    def log_prior(self) -> float:
        value = -0.5 * float((self.penalties() * self.weights**2).sum())
        if self.gate_logits.size:
            f, rho, e = expit(self.gate_logits), self.gate_logits, self.signal_prior
            value += f @ (np.log(e) - log_expit(rho)) + (1 - f) @ (np.log1p(-e) - log_expit(-rho))
        return value

    def penalties(self) -> Array:
        is_class = np.arange(len(self.weights)) < self.n_classes
        return np.where(is_class, self.l2_penalty, self.noise_penalty)[:, None]

    def step_sizes(self) -> dict[str, Any]:
        """The solver's unit for each parameter."""
        return dict.fromkeys(self.parameters(), 1.0)

    def class_rates(self, corpus: Corpus) -> Array:
        """Each class's share of the labels' weight, smoothed so that none is 0."""
        totals = corpus.total(_class_totals, self.n_classes)["totals"]
        return (totals + 0.5) / (totals + 0.5).sum()

    def fitted_to_counts(self, corpus: Corpus, state: Any) -> "SoftmaxResponse":
        remainder = np.zeros((3, *self.weights.shape))
        return Surrogate(self, corpus, state, remainder, 1).maximum(_START_ITERATIONS)

    def unexplained(self, corpus: Corpus, state: Any) -> float:
        totals = corpus.total(_class_totals, self.n_classes)["totals"]
        entropy = totals.sum() * entr(totals / totals.sum()).sum()
        return float(-self.likelihood(corpus, state)["value"] / entropy) if entropy else 0.0

    def likelihood(self, corpus: Corpus, state: Any) -> Statistics:
        """The softmax regression on z̄, with the state's offsets: its value and gradients."""
        return corpus.total(
            _softmax_likelihood,
            pad_rows(self.weights * self.gates),
            np.append(self.intercepts, 0).astype(np.float32),
            self.weights.shape[1],
            self.n_classes,
            state=state,
        )

    def maximised(
        self, corpus: Corpus, state: Any, statistics: Statistics, scale: float = 1
    ) -> "SoftmaxResponse":
        return self.surrogate(corpus, state, statistics, scale).maximum(_STEP_ITERATIONS)

    def surrogate(
        self, corpus: Corpus, state: Any, statistics: Statistics, scale: float = 1
    ) -> "Surrogate":
        n_rows, n_topics = self.weights.shape
        remainder = statistics["response"][:, :n_topics].reshape(3, n_rows, n_topics)
        return Surrogate(self, corpus, state, remainder, scale)


@dataclass(frozen=True)
class Surrogate:
    """The objective in μ, ν, b and ρ with φ fixed, without the words or a D × C × K array.

    It is a softmax regression on z̄ with offsets, less a remainder that is linear in the gates
    and quadratic in the weights. At `origin` it has the objective's own gradient.
    """

    origin: SoftmaxResponse
    corpus: Corpus
    state: Any
    remainder: Array  # its value, slope and curvature at the origin, for each weight
    scale: float

    def value_and_gradient(self, point: SoftmaxResponse) -> tuple[float, dict[str, Array]]:
        n_classes, n_topics, gates = point.n_classes, point.weights.shape[1], point.gates
        likelihood = point.likelihood(self.corpus, self.state)
        w = self.scale * point.label_weight
        by_coefficient = w * likelihood["gradient"][:, :n_topics]
        level, slope, curvature = self.scale * self.remainder
        moved = point.weights - self.origin.weights
        remainder = level + moved * (slope + 0.5 * curvature * moved)

        value = w * likelihood["value"] - (gates * remainder).sum() + point.log_prior()
        gradient = {
            "weights": gates * (by_coefficient - slope - curvature * moved)
            - point.penalties() * point.weights,
            "intercepts": w * likelihood["intercept_gradient"][:n_classes] * point.fit_intercept,
            "gate_logits": point.gate_logits,
        }
        if point.gate_logits.size:
            by_gate = by_coefficient * point.weights - remainder
            by_signal = by_gate[:n_classes].sum(axis=0) - by_gate[n_classes:].sum(axis=0)
            by_signal += np.log(point.signal_prior / (1 - point.signal_prior)) - point.gate_logits
            gradient["gate_logits"] = point.signal * (1 - point.signal) * by_signal
        return float(value), gradient

    def stationary_gate_logits(self, point: SoftmaxResponse) -> Array:
        """logit e + ∂/∂f: where each ρ has no slope, if the slope in f stays as at `point`."""
        slope = self.value_and_gradient(point)[1]["gate_logits"]
        return point.gate_logits + slope / (point.signal * (1 - point.signal))

    def maximum(self, max_iterations: int) -> SoftmaxResponse:
        # Older SciPy keeps `loss` in a reference cycle, which must not hold the documents' state.
        surrogate, origin = weakref.proxy(self), self.origin
        start, sizes = origin.parameters(), origin.step_sizes()
        units = np.concatenate([np.broadcast_to(sizes[n], start[n].shape).ravel() for n in start])
        cuts = np.cumsum([values.size for values in start.values()])[:-1]
        size = sum(values.size for values in start.values())
        if origin.solver == "bfgs" and size > _MOST_BFGS_PARAMETERS:
            raise ValueError(
                f'solver="bfgs" keeps a square matrix, so its limit is {_MOST_BFGS_PARAMETERS:,} '
                f'coefficients, and this model has {size:,}. Use solver="lbfgs".'
            )

        def point(x: Array) -> SoftmaxResponse:
            moves = dict(zip(start, np.split(x, cuts), strict=True))
            return origin.with_parameters(
                {name: values + moves[name].reshape(values.shape) for name, values in start.items()}
            )

        def loss(x: Array) -> tuple[float, Array]:
            value, gradient = surrogate.value_and_gradient(point(x * units))
            return -value, -units * np.concatenate([gradient[name].ravel() for name in start])

        options: dict[str, float] = {"maxiter": max_iterations}
        if origin.solver == "lbfgs":
            options |= {"ftol": 1e-7, "maxls": 8}  # the likelihood is summed from float32
        method = "L-BFGS-B" if origin.solver == "lbfgs" else "BFGS"
        move = minimize(loss, np.zeros(size), jac=True, method=method, options=options).x * units
        return point(move / max(1, np.abs(move).max() / _LONGEST_MOVE))


def _class_totals(shard: Shard, _team: Team, _state: None, n_classes: int) -> Statistics:
    weights = shard.weights * shard.label_weights[:, 0]
    return {"totals": np.bincount(shard.targets[:, 0].astype(np.intp), weights, n_classes)}


def _softmax_likelihood(
    shard: Shard,
    team: Team,
    state: ShardState,
    coefficients: NDArray[np.float32],
    intercepts: NDArray[np.float32],
    n_topics: int,
    n_classes: int,
) -> Statistics:
    n_rows, offsets = len(coefficients), state.get("offsets")

    def work(start: int, stop: int, _rank: int) -> tuple[float, Array, Array]:
        gradient, intercept_gradient = np.zeros(coefficients.shape), np.zeros(n_rows)
        value = _kernels.active.softmax_likelihood(
            shard, start, stop, state["topic_counts"], offsets, coefficients, intercepts,
            n_topics, n_classes, gradient, intercept_gradient,
        )  # fmt: skip
        return value, gradient, intercept_gradient

    parts = team.map(work, shard.ranges(0, 4 * coefficients.size))
    totals = map(sum, zip(*parts, strict=True))
    return dict(zip(("value", "gradient", "intercept_gradient"), totals, strict=True))
