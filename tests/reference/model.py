"""LDA's bound and updates, with any response added."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, gammaln, softmax, xlogy

from .gaussian import Gaussian
from .softmax import Softmax


def expected_log(dirichlet):
    return digamma(dirichlet) - digamma(dirichlet.sum(axis=-1, keepdims=True))


def _expected_log_density(dirichlet, expected_logs):
    return gammaln(dirichlet.sum()) - gammaln(dirichlet).sum() + (dirichlet - 1) @ expected_logs


def _prior_and_entropy(prior, posterior):
    logs = expected_log(posterior)
    return _expected_log_density(prior, logs) - _expected_log_density(posterior, logs)


@dataclass
class Model:
    """`topics` is λ, as K × V. A document whose label is None has no response."""

    topics: np.ndarray
    alpha: np.ndarray
    eta: float
    response: Softmax | Gaussian | None = None
    label_weight: float = 1.0

    def _responds(self, document):
        return self.response is not None and document.label is not None

    def document_bound(self, document, phi, gamma):
        counts = document.mass[:, None] * phi
        total = np.sum(counts * expected_log(self.topics).T[document.words])  # (S 5)
        total += np.sum(counts * expected_log(gamma))  # (S 6)
        total += _prior_and_entropy(self.alpha, gamma)  # (S 7), (S 15)
        total -= np.sum(xlogy(counts, phi))  # (S 14)
        if self._responds(document):
            total += self.label_weight * self.response.bound(document, phi)
        return total

    def topic_bound(self):
        """(S 8) and (S 13)."""
        prior = np.full(self.topics.shape[1], self.eta)
        return sum(_prior_and_entropy(prior, topic) for topic in self.topics)

    def objective(self, documents, phis, gammas):
        total = self.topic_bound() + (self.response.prior() if self.response else 0.0)
        for document, phi, gamma in zip(documents, phis, gammas, strict=True):
            total += document.weight * self.document_bound(document, phi, gamma)
        return total

    def plain_exponent(self, document, gamma):
        return expected_log(self.topics).T[document.words] + expected_log(gamma)

    def next_phi(self, document, phi, gamma, tokens=None):
        """(S 26) and (S 27) for each of `tokens` (all of them by default), the others held."""
        tokens = np.arange(len(phi)) if tokens is None else np.asarray(tokens)
        exponent = self.plain_exponent(document, gamma)[tokens]
        if self._responds(document):
            exponent += self.label_weight * self.response.tilt(document, phi, tokens)
        return softmax(exponent, axis=1)

    def next_gamma(self, document, phi):
        """(S 30)."""
        return self.alpha + document.mass @ phi

    def next_topics(self, documents, phis):
        """(S 21)."""
        topics = np.full(self.topics.shape, self.eta)
        for document, phi in zip(documents, phis, strict=True):
            for word, mass, row in zip(document.words, document.mass, phi, strict=True):
                topics[:, word] += document.weight * mass * row
        return topics

    def response_gradient(self, documents, phis):
        """The objective's gradient in each of the response's parameters, by name."""
        result = self.response.prior_gradient()
        for document, phi in zip(documents, phis, strict=True):
            if self._responds(document):
                for name, part in self.response.gradient(document, phi).items():
                    result[name] = result[name] + document.weight * self.label_weight * part
        return result

    def alpha_gradient(self, documents, gammas):
        """The derivative of (S 7), with an α for each topic."""
        return sum(
            document.weight * (expected_log(gamma) - expected_log(self.alpha))
            for document, gamma in zip(documents, gammas, strict=True)
        )
