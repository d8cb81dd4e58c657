"""A small corpus with known structure."""

import numpy as np

from bench.planted import draw_counts


def small_corpus(n_documents=90, n_classes=3, n_words=40, length=30, seed=0):
    """Easy classes: each has a topic of its own, and all share two more."""
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(n_words, 0.1), n_classes + 2)
    y = np.arange(n_documents) % n_classes
    proportions = np.array([rng.dirichlet(0.2 + 8 * (np.arange(n_classes + 2) == c)) for c in y])
    return draw_counts(rng, proportions, topics, length), y
