"""The tuned defaults stay accurate and readable, on a made-up corpus that behaves like text.

Each floor lies a little under today's mean of three seeds. They guard the defaults and must not
tune them: choose new defaults on real corpora.
"""

from functools import cache

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from bench.measures import calibration_error, diversity, npmi
from slda_fast import (
    FactorizedSLDAClassifier,
    SLDAClassifier,
    SLDARegressor,
    UnfoldedSLDAClassifier,
    UnfoldedSLDARegressor,
)

TRAIN, TEST = slice(0, 3000), slice(3000, 5000)


@cache
def text_like_corpus(n_documents=5000, n_words=2000, n_topics=24, n_classes=6):
    """Counts, classes and numbers. Unlike LDA's corpora, it has common words that are in every
    document, words that tell of the label whatever the topic, and words that come in bursts."""
    rng = np.random.default_rng(0)
    zipf = 1 / (np.arange(n_words) + 5)
    topics = zipf * rng.gamma(0.08, size=(n_topics, n_words))
    topics /= topics.sum(axis=1, keepdims=True)
    classes, numbers = rng.integers(n_classes, size=n_documents), rng.normal(size=n_documents)
    shares = rng.gamma(0.05 + 0.15 * (np.arange(n_topics) // 2 == classes[:, None]))
    shares /= shares.sum(axis=1, keepdims=True)
    rates = 0.6 * shares @ topics + 0.4 * zipf**1.5 / (zipf**1.5).sum()

    is_telling = (rng.random(n_words) < 0.15) & (np.arange(n_words) > 50)
    by_class = rng.normal(0, 1.3, (n_classes, n_words))[classes]
    rates *= np.exp(is_telling * (by_class + np.outer(numbers, rng.normal(0, 0.8, n_words))))
    rates /= rates.sum(axis=1, keepdims=True)
    X = sparse.csr_matrix(rng.poisson(rng.lognormal(np.log(40), 0.6, (n_documents, 1)) * rates))
    X.data *= rng.zipf(2.5, X.nnz).clip(max=20)
    return X, classes, numbers


def measured(make):
    """Means over three seeds, with the score as a share of a linear model's on TF-IDF."""
    X, classes, numbers = text_like_corpus()
    classifies = is_classifier(make())
    y, linear = (classes, LinearSVC(C=0.5, random_state=0)) if classifies else (numbers, Ridge())
    baseline = make_pipeline(TfidfTransformer(sublinear_tf=True), linear).fit(X[TRAIN], y[TRAIN])
    models = [make(random_state=seed, n_jobs=1).fit(X[TRAIN], y[TRAIN]) for seed in range(3)]
    measures = {
        "score": lambda model: model.score(X[TEST], y[TEST]) / baseline.score(X[TEST], y[TEST]),
        "npmi": lambda model: npmi(model.components_, X[TRAIN]),
        "diversity": lambda model: diversity(model.components_),
    }
    if classifies:
        measures["calibration"] = lambda model: (
            1 - calibration_error(model.predict_proba(X[TEST]), y[TEST], model.classes_)
        )
    return {name: np.mean(list(map(measure, models))) for name, measure in measures.items()}


VARIATIONAL = {"score": 0.755, "npmi": 0.088, "diversity": 0.47, "calibration": 0.875}
FLOORS = {
    UnfoldedSLDAClassifier: {"score": 0.978, "npmi": 0.1, "diversity": 0.58, "calibration": 0.955},
    UnfoldedSLDARegressor: {"score": 0.98, "npmi": 0.095, "diversity": 0.77},
    SLDAClassifier: VARIATIONAL,
    FactorizedSLDAClassifier: VARIATIONAL,
    SLDARegressor: {"score": 0.585, "npmi": 0.07, "diversity": 0.21},
}


@pytest.mark.parametrize("make", FLOORS)
def test_the_defaults_keep_their_quality(make):
    figures = measured(make)
    assert {name: figures[name] for name in figures if figures[name] < FLOORS[make][name]} == {}
