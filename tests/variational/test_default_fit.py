"""The default fit: seeded topics, and gates and probabilities judged on held-back documents."""

import pickle
from functools import cache

import numpy as np
import pytest
from scipy import sparse

from bench.measures import calibration_error
from slda_fast import FactorizedSLDAClassifier, SLDAClassifier, SLDARegressor
from slda_fast._execution import MemoryCorpus, Rows, Shard, Team
from slda_fast._execution.counts import canonical_counts
from slda_fast._variational.held_back import HeldBackDocuments

N_TRAIN, N_WORDS = 2400, 4000
DRIVER, IDLE = slice(0, 10), slice(10, 20)
each_noise = pytest.mark.parametrize("noise", ["constrained", "unconstrained"])


@cache
def reviews(n_documents=4400):
    """Mostly rare words, which blocks can memorise. Of two subjects, one goes with y."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n_documents)
    X = np.zeros((n_documents, N_WORDS), np.float32)
    words = (25 * (N_WORDS / 25) ** rng.random((n_documents, 25))).astype(int)
    np.add.at(X, (np.arange(n_documents)[:, None], words), 1)
    for subject, share in (DRIVER, np.where(y, 0.5, 0.05)), (IDLE, 0.2):
        has_subject = rng.random(n_documents) < share
        X[:, subject] = rng.poisson(0.8 * has_subject[:, None], (n_documents, 10))
    return sparse.csr_matrix(X), y


def fitted(make, X, y, **options):
    return make(6, n_jobs=1, random_state=0, **options).fit(X[:N_TRAIN], y[:N_TRAIN])


def gate_of(model, subject):
    return model.signal_probability_[model.components_[:, subject].sum(axis=1).argmax()]


@each_noise
def test_the_driver_is_signal_and_the_idle_subject_is_noise(noise):
    model = fitted(FactorizedSLDAClassifier, *reviews(), noise=noise)
    assert gate_of(model, DRIVER) > 0.9
    assert gate_of(model, IDLE) < 0.1


@each_noise
def test_shuffled_labels_open_no_gate(noise):
    X, y = reviews()
    shuffled = np.random.default_rng(1).permutation(y)
    model = fitted(FactorizedSLDAClassifier, X, shuffled, noise=noise)
    assert model.signal_probability_.max() < 0.5


def test_short_documents_of_many_classes_open_no_gate_by_chance():
    rng = np.random.default_rng(0)
    words = (1000 ** rng.random(4 * 3000)).astype(int)
    X = sparse.csr_matrix((np.ones(len(words)), (np.arange(len(words)) // 4, words)))
    model = FactorizedSLDAClassifier(30, noise="unconstrained", n_jobs=1, random_state=0)
    assert model.fit(X, rng.integers(15, size=3000)).signal_probability_.max() < 0.5


def test_copies_of_a_document_cannot_vouch_for_it():
    X, _ = reviews()
    rows = np.tile(np.arange(800), 3)
    coin_flips = np.random.default_rng(1).integers(2, size=800)
    assert (
        fitted(FactorizedSLDAClassifier, X[rows], coin_flips[rows]).signal_probability_.max() < 0.9
    )


def test_a_given_prior_and_penalty_govern_the_gates():
    likely = fitted(FactorizedSLDAClassifier, *reviews(), noise="unconstrained", signal_prior=0.6)
    assert 0.6 <= gate_of(likely, IDLE) < 0.9
    automatic, loose = (
        fitted(FactorizedSLDAClassifier, *reviews(), noise_penalty=p) for p in ("auto", 1.0)
    )
    assert loose.noise_coef_.max() > 10 * automatic.noise_coef_.max() > 0


def test_probabilities_suit_new_documents():
    X, y = reviews()
    default, plain = (
        calibration_error(model.predict_proba(X[N_TRAIN:]), y[N_TRAIN:], model.classes_)
        for model in (fitted(SLDAClassifier, X, y, init=init) for init in ("auto", "blocks"))
    )
    assert default < 0.05 < 0.15 < plain


def test_every_documents_words_reach_the_topics():
    X, y = reviews()
    model = fitted(SLDAClassifier, X, y)
    by_word = (model.components_ - model.topic_word_prior_).sum(axis=0)
    np.testing.assert_allclose(by_word, X[:N_TRAIN].toarray().sum(axis=0), rtol=1e-4, atol=1e-4)


def test_given_priors_and_penalties_are_kept():
    options = {"doc_topic_prior": 0.3, "topic_word_prior": 0.02, "fit_intercept": False}
    model = fitted(SLDAClassifier, *reviews(), l2_penalty=1e6, **options)
    assert (model.doc_topic_prior_.tolist(), model.topic_word_prior_) == ([0.3] * 6, 0.02)
    assert not model.intercept_.any()
    assert np.abs(model.coef_).max() < 1e-3


def test_words_that_every_class_uses_lead_only_the_shared_topics():
    rng = np.random.default_rng(0)
    y = rng.integers(6, size=900)
    rates = np.hstack([np.full((6, 5), 3), np.repeat(np.eye(6), 30, axis=1)])
    model = SLDAClassifier(20, n_jobs=1, random_state=0).fit(rng.poisson(rates[y]), y)
    assert (model.components_.argmax(axis=1) < 5).sum() == 2


@pytest.mark.parametrize("make", [SLDAClassifier, SLDARegressor])
def test_a_giant_document_takes_no_topic_for_itself(make):
    X, y = reviews()
    giant = sparse.csr_matrix(np.random.default_rng(0).poisson(250, (1, N_WORDS)))
    model = fitted(make, sparse.vstack([giant, X]).tocsr(), np.append(1, y))
    assert (model.components_ - model.topic_word_prior_).sum() < 1.1 * X[:N_TRAIN].sum()
    alone = fitted(make, X, y).score(X[N_TRAIN:], y[N_TRAIN:])
    assert model.score(X[N_TRAIN:], y[N_TRAIN:]) > alone - 0.03


def test_the_choice_of_held_back_documents_spares_small_classes_and_ignores_order():
    X, _ = reviews()
    y = np.minimum(np.arange(X.shape[0]), 200)  # 200 classes of one document, and a large one
    rows = Rows(y[:, None] * 1.0, np.ones((len(y), 1)), np.ones(len(y)))
    shard = Shard.from_matrix(canonical_counts(X), rows)
    with Team(1) as team:
        documents = HeldBackDocuments.choose(MemoryCorpus(shard, team), 201, seed=0)
    marks = documents.marks(shard)
    assert not marks[:200].any()
    assert marks[200:].mean() == pytest.approx(0.25, abs=0.02)
    backward = np.arange(len(y))[::-1].copy()
    np.testing.assert_array_equal(documents.marks(shard.subset(backward)), marks[backward])


def test_hiding_documents_sends_a_worker_nothing_as_large_as_the_vocabulary():
    X, y = reviews()
    rows = Rows(y[:, None] * 1.0, np.ones((len(y), 1)), np.ones(len(y)))
    corpus = MemoryCorpus(Shard.from_matrix(canonical_counts(X), rows), Team(1))
    documents = HeldBackDocuments.choose(corpus, 2, seed=0)
    assert len(pickle.dumps(documents.hide)) < N_WORDS
