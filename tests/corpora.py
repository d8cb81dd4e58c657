"""Synthetic corpora with known structure."""

from typing import NamedTuple

import numpy as np
from scipy import sparse


def draw_counts(rng, proportions, topics, lengths):
    probabilities = proportions @ topics
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    return sparse.csr_matrix(rng.multinomial(lengths, probabilities))


def small_corpus(n_documents=90, n_classes=3, n_words=40, length=30, seed=0):
    """Easy classes: each has a topic of its own, and all share two more."""
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(n_words, 0.1), n_classes + 2)
    y = np.arange(n_documents) % n_classes
    proportions = np.array([rng.dirichlet(0.2 + 8 * (np.arange(n_classes + 2) == c)) for c in y])
    return draw_counts(rng, proportions, topics, length), y


class Planted(NamedTuple):
    X: sparse.csr_matrix
    y: np.ndarray
    X_new: sparse.csr_matrix
    y_new: np.ndarray
    topics: np.ndarray  # the first 4 are signal


def planted(seed, n_new=1000):
    """4 classes, with 4 signal and 6 noise topics; signal is about 30% of a document."""
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(500, 0.05), 10)
    y = rng.integers(4, size=600 + n_new)
    share = rng.beta(3, 7, size=(len(y), 1))
    signal = np.array([rng.dirichlet(0.3 + 1.5 * (np.arange(4) == c)) for c in y])
    noise = rng.dirichlet(np.full(6, 0.3), len(y))
    X = draw_counts(rng, np.hstack([share * signal, (1 - share) * noise]), topics, 100)
    return Planted(X[:600], y[:600], X[600:], y[600:], topics)
