"""Whether the intervals of an estimator's drivers table cover, on planted data.

python -m bench.drivers [--estimator NAME]
"""

from typing import Literal

import numpy as np
from scipy import sparse
from sklearn.base import is_regressor

import slda_fast
from bench import commands

ESTIMATORS = tuple(name for name in slda_fast.__all__ if name.endswith(("Classifier", "Regressor")))


def planted_documents(
    rng: np.random.Generator, topics: np.ndarray, n_documents: int, rating: bool
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Draw 100 tokens a document from four topics that go with the label and six that do not."""
    classes = rng.integers(4, size=n_documents)
    signal = rng.gamma(0.3 + 1.5 * np.eye(4)[classes])
    signal *= rng.beta(3, 7, size=(n_documents, 1)) / signal.sum(axis=1, keepdims=True)
    noise = rng.dirichlet(np.full(6, 0.3), n_documents) * (1 - signal.sum(axis=1, keepdims=True))
    counts = sparse.csr_matrix(rng.multinomial(100, np.hstack([signal, noise]) @ topics))
    return counts, classes + rng.normal(scale=0.5, size=n_documents) if rating else classes


def coverage(
    *,
    estimator: Literal[ESTIMATORS] = "UnfoldedSLDAClassifier",
    data_sets: int = 200,
    jobs: int = -1,
) -> None:
    covered, shown = [], []
    for seed in range(data_sets):
        rng = np.random.default_rng(seed)
        topics = rng.dirichlet(np.full(500, 0.05), 10)
        model = getattr(slda_fast, estimator)(10, n_jobs=jobs, random_state=seed)
        rating = is_regressor(model)
        model.fit(*planted_documents(rng, topics, 600, rating))

        X, y = planted_documents(rng, topics, 20_000, rating)
        targets = y[:, None] if rating else 100 * np.eye(4)[y]
        a = np.linalg.lstsq(model.transform(X), targets, rcond=None)[0]

        X, y = planted_documents(rng, topics, 400, rating)
        proportions = model.transform(X)
        mean, deviation = proportions.mean(axis=0), proportions.std(axis=0)
        truth = ((deviation / (1 - mean))[:, None] * (a - mean @ a)).ravel()
        drivers = model.summary(X, y).sort_values(["topic", "label"])
        covered.append(np.mean((drivers["low"] <= truth) & (truth <= drivers["high"])))
        shown.append(model.summary(X, rng.permutation(y))["shows_effect"].any())
    print(
        f"{estimator}, {data_sets} data sets: {np.mean(covered):.1%} of intervals cover; "
        f"with shuffled labels {np.mean(shown):.1%} show any effect."
    )


if __name__ == "__main__":
    commands.run(__doc__, coverage)
