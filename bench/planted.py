"""Corpora drawn from known topics, and what the variational models recover of them."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from bench import commands
from slda_fast import FactorizedSLDAClassifier, SLDAClassifier

N_SIGNAL = 4
TRUE_PRIOR = np.array([0.1, 0.2, 0.3, 0.5, 0.8, 1.2])


class Planted(NamedTuple):
    X: sparse.csr_matrix
    y: np.ndarray
    X_new: sparse.csr_matrix
    y_new: np.ndarray
    topics: np.ndarray  # the signal topics come first


def draw_counts(
    rng: np.random.Generator, proportions: np.ndarray, topics: np.ndarray, lengths: np.ndarray | int
) -> sparse.csr_matrix:
    probabilities = proportions @ topics
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    return sparse.csr_matrix(rng.multinomial(lengths, probabilities))


def planted(seed: int, n_new: int = 1000) -> Planted:
    """4 classes, with 4 signal and 6 noise topics; signal is about 30% of a document."""
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(500, 0.05), 10)
    y = rng.integers(N_SIGNAL, size=600 + n_new)
    share = rng.beta(3, 7, size=(len(y), 1))
    signal = np.array([rng.dirichlet(0.3 + 1.5 * (np.arange(N_SIGNAL) == c)) for c in y])
    noise = rng.dirichlet(np.full(6, 0.3), len(y))
    X = draw_counts(rng, np.hstack([share * signal, (1 - share) * noise]), topics, 100)
    return Planted(X[:600], y[:600], X[600:], y[600:], topics)


def match_topics(true_topics: np.ndarray, components: np.ndarray) -> np.ndarray:
    """The fitted topic for each true one, by Hellinger affinity."""
    fitted = components / components.sum(axis=1, keepdims=True)
    return linear_sum_assignment(np.sqrt(true_topics) @ np.sqrt(fitted).T, maximize=True)[1]


def supervision_scores(seed: int) -> tuple[float, float]:
    """With two topics too few: the accuracy of sLDA at label_weight 50, and of the same start
    with no tilt to speak of, followed by logistic regression."""
    data = planted(seed)
    supervised, plain = (
        SLDAClassifier(8, init="random", label_weight=weight, random_state=seed).fit(data.X, data.y)
        for weight in (50, 1e-6)
    )
    regression = GridSearchCV(LogisticRegression(max_iter=500), {"C": [1, 10, 100]}, cv=3)
    regression.fit(plain.transform(data.X), data.y)
    return (
        supervised.score(data.X_new, data.y_new),
        regression.score(plain.transform(data.X_new), data.y_new),
    )


def separates_noise(seed: int) -> bool:
    """Whether NCF gives every signal topic f > 0.9 and every noise topic f < 0.1."""
    data = planted(seed, n_new=0)
    model = FactorizedSLDAClassifier(10, init="random", n_init=4, random_state=seed)
    model.fit(data.X, data.y)
    signal = model.signal_probability_[match_topics(data.topics, model.components_)]
    return bool(signal[:N_SIGNAL].min() > 0.9 and signal[N_SIGNAL:].max() < 0.1)


def learned_prior_ratios(seed: int) -> np.ndarray:
    """The learned α over the true one, from 5,000 documents with θ ~ Dirichlet(α)."""
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(400, 0.05), len(TRUE_PRIOR))
    proportions = rng.dirichlet(TRUE_PRIOR, 5000)
    y = rng.multinomial(1, softmax(4 * proportions[:, 3:], axis=1)).argmax(axis=1)
    model = SLDAClassifier(len(TRUE_PRIOR), learn_doc_topic_prior=True, n_init=4, random_state=seed)
    model.fit(draw_counts(rng, proportions, topics, 150), y)
    return model.doc_topic_prior_[match_topics(topics, model.components_)] / TRUE_PRIOR


def main() -> None:
    seeds = range(10)
    supervised, plain = np.mean([supervision_scores(seed) for seed in seeds], axis=0)
    print(f"sLDA {supervised:.3f}; the same start with no tilt {plain:.3f} (10 seeds)")
    print(f"NCF separates signal from noise for {sum(map(separates_noise, seeds))} seeds of 10")
    error = max(np.abs(learned_prior_ratios(seed) - 1).max() for seed in seeds)
    print(f"The learned α is within {error:.0%} of the true one (every component, 10 seeds)")


if __name__ == "__main__":
    commands.run(__doc__, main)
