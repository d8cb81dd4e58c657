"""What the tests that run over every estimator do alike."""

import copy
from functools import cache

import numpy as np
from sklearn.base import is_classifier

from tests.corpora import small_corpus


@cache
def _fitted_once(make):
    return make(n_components=6, random_state=0).fit(*small_corpus())


def fitted(make):
    """A model of `small_corpus()`, for the caller to change."""
    return copy.deepcopy(_fitted_once(make))


def learn_batch(model, X, y, classes=(0, 1, 2), **options):
    return model.partial_fit(
        X, y, **({"classes": classes} if is_classifier(model) else {}), **options
    )


def scores(model, X):
    return model.decision_function(X) if is_classifier(model) else model.predict(X)


def assert_same_model(model, expected, X):
    np.testing.assert_array_equal(model.components_, expected.components_)
    np.testing.assert_array_equal(model.objective_history_, expected.objective_history_)
    np.testing.assert_array_equal(model.transform(X), expected.transform(X))
    np.testing.assert_array_equal(scores(model, X), scores(expected, X))


def assert_finite(model, X):
    for name in ("components_", "coef_", "intercept_", "objective_history_", "topic_shares_"):
        assert np.isfinite(getattr(model, name)).all(), name
    proportions = model.transform(X)
    assert proportions.shape == (X.shape[0], model.n_components_)
    assert proportions.min() >= 0
    np.testing.assert_allclose(proportions.sum(axis=1), 1, rtol=1e-5)
    assert np.isfinite(scores(model, X)).all()
