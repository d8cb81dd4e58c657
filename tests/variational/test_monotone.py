"""EM's objective never falls, on corpora and settings drawn at random.

For a longer search, run `python -m tests.variational.test_monotone FIRST_SEED LAST_SEED`.
"""

import sys
import warnings

import numpy as np
import pytest

from bench.planted import draw_counts
from tests.reference.bridge import ESTIMATORS
from tests.reference.cases import KINDS


def draw_fit(seed):
    """An estimator, and the arguments of its fit."""
    rng = np.random.default_rng(seed)

    def pick(*options):
        return options[rng.integers(len(options))]

    kind = KINDS[seed % len(KINDS)]
    n_documents, n_classes, length = pick(12, 40, 150), pick(2, 3, 7), pick(1, 2, 5, 20, 200)
    y = (np.arange(n_documents) % n_classes).astype(float)
    shares = rng.gamma(0.3 + pick(0, 1, 10) * (np.arange(n_classes + 2) == y[:, None]))
    topics = rng.dirichlet(np.full(pick(8, 40, 200), pick(0.05, 1)), n_classes + 2)
    X = draw_counts(rng, shares, topics, rng.poisson(length, n_documents)).astype(float)
    if rng.random() < 0.2:
        X.data *= rng.random(X.nnz)
    if kind == "gaussian":
        y += pick(0, 0.3) * rng.normal(size=n_documents)
    y[n_classes:][rng.random(n_documents - n_classes) < pick(0, 0, 0.5)] = np.nan
    model = ESTIMATORS[kind](
        pick(2, 5, 10, 21),
        doc_topic_prior=pick(0.01, 0.1, 0.1, 1, 10),
        topic_word_prior=pick(0.01, 0.01, 0.1, 1),
        learn_doc_topic_prior=pick(False, True),
        label_weight=pick(1, 1, 10, 100),
        l2_penalty=pick(0, 0.01, 0.01, 1),
        fit_intercept=pick(True, True, False),
        init=pick("blocks", "random"),
        missing_label=np.nan,
        tol=0,
        max_iter=25,
        n_jobs=1,
        random_state=seed,
    )
    return model, (X, y, pick(None, None, rng.gamma(2, size=n_documents)))


def check_fit(seed):
    model, arguments = draw_fit(seed)
    history = model.fit(*arguments).objective_history_
    assert np.all(np.diff(history) >= -1e-6 * np.abs(history[:-1]))
    assert np.isfinite(model.coef_).all()
    return history


# In the later ones, documents have several optima, or μ has no penalty and no maximum.
SEEDS = [*range(20), 31, 50, 52, 58, 138, 141, 209, 246, 271, 373, 456, 580]


@pytest.mark.parametrize("seed", SEEDS)
def test_objective_never_falls(seed):
    assert len(check_fit(seed)) > 1


if __name__ == "__main__":
    warnings.simplefilter("error")
    failures = 0
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        try:
            check_fit(seed)
        except (AssertionError, Warning) as error:
            failures += 1
            print(f"seed {seed}: {error!r}", flush=True)
    sys.exit(bool(failures))
