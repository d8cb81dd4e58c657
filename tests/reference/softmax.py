"""The class response of sLDA, NUF-SLDA and NCF-SLDA, and NCF-SLDA's noise response."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, logit

logsumexp = np.logaddexp.reduce


def _log_token_sums(phi, log_factors):
    """log Σ_k φ_nk factor_k for each token n."""
    with np.errstate(divide="ignore"):
        return logsumexp(np.log(phi) + log_factors, axis=1)


def _log_product(document, log_sums, without=None):
    """log Π_n of the token sums, one factor of token `without` left out."""
    powers = document.mass.copy()
    if without is not None:
        powers[without] -= 1
    return log_sums @ powers


@dataclass
class Softmax:
    """sLDA has no `rho`, NUF-SLDA has it, and NCF-SLDA has `nu` as well."""

    mu: np.ndarray
    intercept: np.ndarray
    rho: np.ndarray | None = None
    nu: np.ndarray | None = None
    signal_prior: float = 0.5
    l2_penalty: float = 0.0
    noise_penalty: float = 0.0

    @property
    def log_gates(self):
        """log f and log(1 − f)."""
        rho = np.full(self.mu.shape[1], np.inf) if self.rho is None else self.rho
        return log_expit(rho), log_expit(-rho)

    def _class_terms(self, document, phi):
        """log(f_k exp(μ_ck / N) + 1 − f_k) as (C, K), and its token sums as (C, tokens)."""
        log_on, log_off = self.log_gates
        factors = np.logaddexp(log_on + self.mu / document.length, log_off)
        return factors, np.array([_log_token_sums(phi, row) for row in factors])

    def _noise_terms(self, document, phi):
        """log((1 − f_k) exp(ν_k / N) + f_k), and its token sums."""
        log_on, log_off = self.log_gates
        factors = np.logaddexp(log_off + self.nu / document.length, log_on)
        return factors, _log_token_sums(phi, factors)

    def bound(self, document, phi):
        """(S 12) and (S 18)."""
        on, off = np.exp(self.log_gates)
        y, mean = document.label, document.mean(phi)
        _, sums = self._class_terms(document, phi)
        total = self.intercept[y] + self.mu[y] @ (mean * on)
        total -= logsumexp(self.intercept + _log_product(document, sums))
        if self.nu is not None:
            _, sums = self._noise_terms(document, phi)
            total += self.nu @ (mean * off) - np.logaddexp(_log_product(document, sums), 0)
        return total

    def tilt(self, document, phi, tokens):
        """What (S 26) and (S 27) add to LDA's exponent, a row for each of `tokens`."""
        on, off = np.exp(self.log_gates)
        rows = np.tile(self.mu[document.label] * on / document.length, (len(tokens), 1))

        factors, sums = self._class_terms(document, phi)
        for row, n in zip(rows, tokens, strict=True):
            others = self.intercept + _log_product(document, sums, without=n)
            log_h = logsumexp(others[:, None] + factors, axis=0)
            row -= np.exp(log_h - _log_token_sums(phi[[n]], log_h))

        if self.nu is not None:
            rows += self.nu * off / document.length
            factors, sums = self._noise_terms(document, phi)
            for row, n in zip(rows, tokens, strict=True):
                log_g = _log_product(document, sums, without=n) + factors
                row -= np.exp(log_g - np.logaddexp(_log_token_sums(phi[[n]], log_g), 0))
        return rows

    def gradient(self, document, phi):
        """(S 32), (S 36), (S 38) and (S 40), each in its form with leave-one-out products."""
        log_on, log_off = self.log_gates
        on, off = np.exp(self.log_gates)
        y, length, mean = document.label, document.length, document.mean(phi)
        with np.errstate(divide="ignore"):
            log_counts = np.log(document.mass[:, None] * phi)

        _, sums = self._class_terms(document, phi)
        log_products = self.intercept + _log_product(document, sums)
        log_total = logsumexp(log_products)
        is_label = np.arange(len(self.mu)) == y
        d_intercept = is_label - np.exp(log_products - log_total)
        d_mu = np.outer(is_label, mean * on)
        d_gate = self.mu[y] * mean
        for n, log_count in enumerate(log_counts):
            others = self.intercept + _log_product(document, sums, without=n)
            log_share = others[:, None] - log_total + log_count
            d_mu -= np.exp(log_share + log_on + self.mu / length) / length
            if self.rho is not None:
                d_gate -= (np.exp(log_share + self.mu / length) - np.exp(log_share)).sum(axis=0)
        result = {"mu": d_mu, "intercept": d_intercept}

        if self.nu is not None:
            _, sums = self._noise_terms(document, phi)
            log_total = np.logaddexp(_log_product(document, sums), 0)
            result["nu"] = mean * off
            d_gate -= self.nu * mean
            for n, log_count in enumerate(log_counts):
                log_share = _log_product(document, sums, without=n) - log_total + log_count
                result["nu"] -= np.exp(log_share + log_off + self.nu / length) / length
                d_gate -= np.exp(log_share) - np.exp(log_share + self.nu / length)
        if self.rho is not None:
            result["rho"] = on * off * d_gate
        return result

    def prior(self):
        """The penalties, (S 9) and (S 16)."""
        total = -self.l2_penalty / 2 * np.sum(self.mu**2)
        if self.nu is not None:
            total -= self.noise_penalty / 2 * np.sum(self.nu**2)
        if self.rho is not None:
            log_on, log_off = self.log_gates
            total += np.exp(log_on) @ (np.log(self.signal_prior) - log_on)
            total += np.exp(log_off) @ (np.log1p(-self.signal_prior) - log_off)
        return total

    def prior_gradient(self):
        result = {"mu": -self.l2_penalty * self.mu, "intercept": np.zeros(len(self.mu))}
        if self.nu is not None:
            result["nu"] = -self.noise_penalty * self.nu
        if self.rho is not None:
            slope = expit(self.rho) * expit(-self.rho)
            result["rho"] = slope * (logit(self.signal_prior) - self.rho)
        return result
