"""Blei and McAuliffe's response, y ~ Normal(μ · z̄ + b, σ²)."""

from dataclasses import dataclass

import numpy as np


def _second_moment(document, phi):
    """E[z̄ z̄ᵀ]: different tokens are independent, and a token's z zᵀ is diag z."""
    total = document.mass @ phi
    moment = np.zeros((phi.shape[1],) * 2)
    for mass, row in zip(document.mass, phi, strict=True):
        moment += mass * (np.outer(row, total - row) + np.diag(row))
    return moment / document.length**2


@dataclass
class Gaussian:
    mu: np.ndarray
    intercept: float
    variance: float
    l2_penalty: float = 0.0

    def _expected_square(self, document, phi):
        offset = document.label - self.intercept
        square = self.mu @ _second_moment(document, phi) @ self.mu
        return offset**2 - 2 * offset * (self.mu @ document.mean(phi)) + square

    def bound(self, document, phi):
        square = self._expected_square(document, phi)
        return -np.log(2 * np.pi * self.variance) / 2 - square / (2 * self.variance)

    def tilt(self, document, phi, tokens):
        """The bound is linear in one token's φ, and this is its slope."""
        step = self.mu / document.length
        others = (document.mass @ phi - phi[tokens]) @ step
        residual = document.label - self.intercept - others
        return (np.outer(residual, step) - step**2 / 2) / self.variance

    def gradient(self, document, phi):
        offset, mean = document.label - self.intercept, document.mean(phi)
        square = self._expected_square(document, phi)
        return {
            "mu": (offset * mean - _second_moment(document, phi) @ self.mu) / self.variance,
            "intercept": (offset - self.mu @ mean) / self.variance,
            "variance": (square / self.variance - 1) / (2 * self.variance),
        }

    def prior(self):
        return -self.l2_penalty / 2 * self.mu @ self.mu

    def prior_gradient(self):
        return {"mu": -self.l2_penalty * self.mu, "intercept": 0.0, "variance": 0.0}
