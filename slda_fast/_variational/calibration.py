"""Corrects the trained coefficients on held-back documents, so that they suit new ones.

    coefficients = (τ₁ f + τ₀ (1 − f)) ⊙ μ + Δ

Each has a Gaussian prior: τ₁ about 1, and τ₀ and Δ about 0. The scale τ₁ undoes training's
overconfidence, which is most of the error, and Δ mends single topics as far as the documents can
tell. τ₀ keeps the accuracy where many topics help a little, and none enough to open its gate.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from slda_fast._execution import Corpus
from slda_fast._variational.softmax import SoftmaxResponse

Array = NDArray[np.float64]

# The priors' standard deviations.
_SCALE_SPREAD = 0.5
_INTERCEPT_SPREAD = 1.0
_COEFFICIENT_SPREAD = 2.0
_SOLVER_OPTIONS = {"maxiter": 30, "ftol": 1e-6, "maxls": 8}


def calibrated(
    trained: SoftmaxResponse, signal: Array, held_back: Corpus, state: Any, share: float
) -> SoftmaxResponse:
    """Returns the response with its coefficients corrected. `signal` is f, `state` is the held-back
    documents' label-free inference, and `share` is their share of all the labels."""
    n_classes, n_topics = trained.weights.shape
    # The intercepts scale about the base rates, which are right for scales of 0.
    base = np.log(trained.class_rates(held_back)) * trained.fit_intercept
    start = np.column_stack([trained.weights * signal, trained.intercepts])
    offsets = trained.intercepts - base
    signal_part = np.column_stack([trained.weights * signal, offsets])
    noise_part = np.column_stack([trained.weights * (1 - signal), np.zeros(n_classes)])
    parts = np.stack([signal_part.ravel(), noise_part.ravel()])

    penalty = np.append(np.full(n_topics, share * trained.l2_penalty / trained.label_weight), 0)
    spreads = np.append(np.full(n_topics, _COEFFICIENT_SPREAD), _INTERCEPT_SPREAD)
    precisions = np.append(np.full(2, _SCALE_SPREAD**-2), np.tile(spreads**-2, n_classes))
    # The solver's units make the curvature alike in every direction.
    units = (spreads**-2 + penalty) ** -0.5
    units[-1] = trained.fit_intercept * n_topics**-0.5
    scale_units = 1 / (1 + np.linalg.norm(parts, axis=1) / _COEFFICIENT_SPREAD)
    units = np.append(scale_units, np.tile(units, n_classes))

    def response_at(moves: Array) -> tuple[SoftmaxResponse, Array]:
        values = start + (moves[:2] @ parts + moves[2:]).reshape(start.shape)
        return replace(trained, weights=values[:, :-1], intercepts=values[:, -1]), values

    def loss(x: Array) -> tuple[float, Array]:
        moves = x * units
        response, values = response_at(moves)
        likelihood = response.likelihood(held_back, state)
        slopes = [likelihood["gradient"][:, :n_topics], likelihood["intercept_gradient"]]
        slope = (penalty * values - np.column_stack(slopes)).ravel()
        value = ((penalty * values**2).sum() + precisions @ moves**2) / 2 - likelihood["value"]
        return value, units * (np.append(parts @ slope, slope) + precisions * moves)

    best = minimize(
        loss, np.zeros(len(units)), jac=True, method="L-BFGS-B", options=_SOLVER_OPTIONS
    )
    return response_at(best.x * units)[0]
