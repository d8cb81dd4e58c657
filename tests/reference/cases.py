"""States on which to compare the library with the reference."""

import numpy as np

from .document import Document
from .gaussian import Gaussian
from .model import Model
from .softmax import Softmax

KINDS = ("slda", "nuf", "ncf", "gaussian")


def draw_model(rng, kind, n_topics, n_classes, n_words, largest_weight, label_weight=1.0):
    def weights(*shape):
        return rng.uniform(-largest_weight, largest_weight, shape)

    penalty = 0.1 / largest_weight**2
    if kind == "gaussian":
        response = Gaussian(weights(n_topics), 0.3, 0.7, penalty)
    else:
        response = Softmax(
            weights(n_classes, n_topics),
            rng.normal(size=n_classes),
            rho=None if kind == "slda" else rng.uniform(-6, 6, n_topics),
            nu=weights(n_topics) if kind == "ncf" else None,
            signal_prior=0.3,
            l2_penalty=penalty,
            noise_penalty=3 * penalty,
        )
    eta = 0.25
    topics = eta + rng.gamma(0.5, 4, (n_topics, n_words))
    return Model(topics, rng.uniform(0.2, 1.5, n_topics), eta, response, label_weight)


def draw_document(rng, model, counts, labelled=True):
    """With these counts, rounded to float32, on random words."""
    row = np.zeros(model.topics.shape[1], np.float32)
    row[rng.choice(len(row), len(counts), replace=False)] = counts
    response = model.response
    label = rng.normal() if isinstance(response, Gaussian) else rng.integers(len(response.mu))
    return Document.from_counts(row, label if labelled else None, rng.uniform(0.3, 3))


def varied_documents(rng, model):
    """By name. The widest target's tile holds 64 entries."""
    counts = {
        "empty": [],
        "several tiles": rng.choice([1, 1, 1, 2], 131),
        "one token": [1],
        "one word, repeated": [3],
        "two tokens": [1, 1],
        "counts above 1": [4, 1, 2, 7, 1],
        "empty again": [],
        "fractional counts": [0.5, 2.25, 0.125, 1.5],
        "under one token": [0.25, 0.125],
        "whole vectors": np.ones(16),
        "short, yet two tiles": rng.uniform(0.01, 0.05, 70),
    }
    documents = {name: draw_document(rng, model, row) for name, row in counts.items()}
    documents["unlabelled"] = draw_document(rng, model, [2, 1, 1, 0.5], labelled=False)
    documents["after unlabelled"] = draw_document(rng, model, [1, 1, 1])
    return documents


def draw_gammas(rng, model, documents):
    flat = np.full(len(model.alpha), 2.0)
    return [model.alpha + document.mass.sum() * rng.dirichlet(flat) for document in documents]
