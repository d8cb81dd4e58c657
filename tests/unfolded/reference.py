"""The unfolded network in float64, with φ in full and the chain rule through each softmax.

It shares no algebra with the kernels, which never form φ.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import digamma, expit, log_softmax, polygamma, softmax

# Each output's loss, and its prediction, from the scores s and the targets y.
LOSSES = {
    "softmax": lambda s, y: -y * log_softmax(s),
    "squared": lambda s, y: (s - y) ** 2 / 2,
    "logistic": lambda s, y: -y * np.log(expit(s)) - (1 - y) * np.log(expit(-s)),
}
MEANS = {"softmax": softmax, "squared": lambda s: s, "logistic": expit}


@dataclass(frozen=True)
class Parameters:
    beta: np.ndarray  # tables × topics × words
    alpha: np.ndarray  # tables × topics
    eta: np.ndarray  # outputs × topics
    b: np.ndarray

    def map(self, function, *others):
        return Parameters(*map(function, vars(self).values(), *(vars(o).values() for o in others)))


@dataclass(frozen=True)
class Document:
    words: np.ndarray
    counts: np.ndarray  # as the layers see them
    generative_counts: np.ndarray  # times the generative weight and the document's
    target: np.ndarray  # the classes' probabilities, or a value for each output
    label_weight: np.ndarray  # one, or one for each output
    loss: str


def layers(parameters, document, n_layers):
    """Each layer's table, γ and φ."""
    n_tables, n_topics = parameters.alpha.shape
    phi = np.full((len(document.words), n_topics), 1 / n_topics)
    for layer in range(n_layers):
        table = layer % n_tables
        gamma = parameters.alpha[table] + document.counts @ phi
        phi = softmax(np.log(parameters.beta[table][:, document.words].T) + digamma(gamma), axis=1)
        yield table, gamma, phi


def proportions(parameters, document, n_layers):
    if not len(document.words):
        return parameters.alpha[-1] / parameters.alpha[-1].sum()
    *_, (_, _, phi) = layers(parameters, document, n_layers)
    return document.counts @ phi / document.counts.sum()


def last_theta(parameters, document, n_layers):
    *_, (_, gamma, _) = layers(parameters, document, n_layers)
    return softmax(digamma(gamma))


def loss(parameters, document, n_layers, held):
    """What is held constant comes from `held`: the generative term's θ, and an empty
    document's z̄."""
    z = proportions(parameters if len(document.words) else held, document, n_layers)
    scores = parameters.eta @ z + parameters.b
    of_label = np.sum(document.label_weight * LOSSES[document.loss](scores, document.target))
    of_words = last_theta(held, document, n_layers) @ parameters.beta[-1][:, document.words]
    return of_label - document.generative_counts @ np.log(of_words)


def gradient(parameters, document, n_layers):
    z, words = proportions(parameters, document, n_layers), document.words
    scores = parameters.eta @ z + parameters.b
    prediction = MEANS[document.loss](scores)
    residual = document.label_weight * (prediction - document.target)
    result = replace(parameters.map(np.zeros_like), eta=np.outer(residual, z), b=residual)
    if not len(words):
        return result
    in_phi = np.outer(document.counts / document.counts.sum(), parameters.eta.T @ residual)
    for table, gamma, phi in reversed(list(layers(parameters, document, n_layers))):
        in_logits = phi * (in_phi - (phi * in_phi).sum(axis=1, keepdims=True))
        result.beta[table][:, words] += in_logits.T / parameters.beta[table][:, words]
        in_gamma = in_logits.sum(axis=0) * polygamma(1, gamma)
        result.alpha[table] += in_gamma
        in_phi = np.outer(document.counts, in_gamma)
    theta = last_theta(parameters, document, n_layers)
    pulls = document.generative_counts / (theta @ parameters.beta[-1][:, words])
    result.beta[-1][:, words] -= np.outer(theta, pulls)
    return result


def mean_loss(parameters, documents, n_layers, l2_penalty, held):
    losses = [loss(parameters, document, n_layers, held) for document in documents]
    return np.mean(losses) + l2_penalty / 2 * np.sum(parameters.eta**2)


def mean_gradient(parameters, documents, n_layers, l2_penalty):
    first, *rest = (gradient(parameters, document, n_layers) for document in documents)
    mean = first.map(lambda *parts: np.mean(parts, axis=0), *rest)
    return replace(mean, eta=mean.eta + l2_penalty * parameters.eta)


def normalised(beta):
    return beta / beta.sum(axis=2, keepdims=True)


def exponentiated_gradient_step(parameters, slope, rate):
    return Parameters(
        normalised(parameters.beta * np.exp(np.clip(-rate * slope.beta, -2, 2))),
        parameters.alpha * np.exp(np.clip(-rate * slope.alpha, -2, 2)),
        parameters.eta - rate * slope.eta,
        parameters.b - rate * slope.b,
    )


class Adam:
    """On log β, log α, η and b. A word's row has no momentum, and moves only when a batch holds
    the word or is the last; it then takes the sum of the normaliser's terms that it has missed."""

    def __init__(self, parameters):
        self.first, self.second = parameters.map(np.zeros_like), parameters.map(np.zeros_like)
        self.missed, self.n_steps = np.zeros_like(parameters.beta), 0

    def step(self, parameters, slope, rate, moving):
        self.n_steps += 1
        self.missed += (parameters.beta * slope.beta).sum(axis=2, keepdims=True)
        in_log_beta = moving * parameters.beta * (slope.beta - self.missed)
        self.missed *= ~moving
        slope = replace(slope, beta=in_log_beta, alpha=parameters.alpha * slope.alpha)
        self.first = self.first.map(lambda mean, new: 0.9 * mean + 0.1 * new, slope)
        self.second = self.second.map(lambda mean, new: 0.999 * mean + 0.001 * new**2, slope)
        first = replace(self.first.map(lambda m: m / (1 - 0.9**self.n_steps)), beta=in_log_beta)
        correction = np.sqrt(1 - 0.999**self.n_steps)
        step = first.map(lambda m, v: -rate * correction * m / (np.sqrt(v) + 1e-12), self.second)
        return Parameters(
            normalised(parameters.beta * np.exp(step.beta)),
            parameters.alpha * np.exp(step.alpha),
            parameters.eta + step.eta,
            parameters.b + step.b,
        )
