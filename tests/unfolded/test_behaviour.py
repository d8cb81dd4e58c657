"""What the unfolded models learn, on corpora whose structure is known."""

from unittest import mock

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import r2_score, recall_score, roc_auc_score

from bench.corpora import load_corpus
from bench.figure3 import PAPERS_RECIPE
from bench.measures import calibration_error, diversity, npmi
from bench.planted import planted
from slda_fast import UnfoldedSLDAClassifier, UnfoldedSLDARegressor
from slda_fast._unfolded.training import Trainer
from tests.corpora import small_corpus


def test_depth_helps_the_papers_recipe():
    X, y = small_corpus(900, n_classes=10, n_words=300, length=12)
    shallow, deep = (
        UnfoldedSLDAClassifier(
            20, **PAPERS_RECIPE | {"n_layers": n, "max_iter": 10}, random_state=0
        )
        .fit(X, y)
        .objective_history_[-1]
        for n in (1, 5)
    )
    assert deep > shallow + 0.05 * abs(shallow)


def test_the_temperature_makes_probabilities_truer():
    X, y = small_corpus(6000, n_classes=5, n_words=2000, length=6)
    raw, calibrated = (
        calibration_error(model.predict_proba(X[2000:]), y[2000:], model.classes_)
        for calibrate in (False, True)
        for model in [
            UnfoldedSLDAClassifier(
                word_dropout=0, max_iter=50, learning_rate=0.2, calibrate=calibrate, random_state=0
            ).fit(X[:2000], y[:2000])
        ]
    )
    assert calibrated < raw / 2


def test_the_regressors_predictions_have_the_right_spread():
    X, y = small_corpus(4000, n_classes=5, n_words=300, length=20)
    model = UnfoldedSLDARegressor(word_dropout=0.8, random_state=0).fit(X[:2000], y[:2000])
    predictions = model.predict(X[2000:])
    assert r2_score(y[2000:], predictions) > 0.8
    assert np.polyfit(predictions, y[2000:], 1)[0] == pytest.approx(1, abs=0.05)


def test_balanced_weights_raise_the_recall_of_a_rare_class():
    data = planted(0, n_new=4000)
    X, y = data.X_new, (data.y_new == 0) & (np.arange(4000) % 16 == 0)
    keep = y | (data.y_new != 0)
    assert 0.015 < y[keep].mean() < 0.025
    plain, balanced = (
        recall_score(data.y == 0, model.fit(X[keep], y[keep]).predict(data.X))
        for weight in (None, "balanced")
        for model in [UnfoldedSLDAClassifier(10, class_weight=weight, random_state=0)]
    )
    assert balanced > plain + 0.05


def test_the_defaults_are_accurate_and_readable_on_newsgroups(shared_data):
    corpus = load_corpus(shared_data / "counts" / "20ng-paper")
    model = UnfoldedSLDAClassifier(60, random_state=0).fit(corpus.X_train, corpus.y_train)
    assert model.score(corpus.X_test, corpus.y_test) > 0.88
    assert npmi(model.components_, corpus.X_train) > 0.17
    assert diversity(model.components_) > 0.55


def _noise_words(rng, n_documents, n_words=3000):
    words = (n_words ** rng.random(9 * n_documents)).astype(int)
    rows = np.arange(len(words)) // 9
    return sparse.csr_matrix((np.ones(len(words)), (rows, words)), (n_documents, n_words))


def test_a_keyword_that_decides_the_label_is_not_drowned_by_rare_words():
    rng = np.random.default_rng(0)
    has_keyword = rng.random(4000) < 0.5
    keywords = np.eye(3)[rng.integers(3, size=4000)] * has_keyword[:, None]
    X = sparse.hstack([keywords, _noise_words(rng, 4000)], format="csr")
    y = has_keyword ^ (rng.random(4000) < 0.05)
    model = UnfoldedSLDAClassifier(n_jobs=1, random_state=0).fit(X[:2000], y[:2000])
    assert model.score(X[2000:], has_keyword[2000:]) > 0.99


def test_a_class_of_one_in_a_hundred_is_ranked_well_and_keeps_its_rate():
    rng = np.random.default_rng(0)
    y = rng.random(12_000) < 0.01
    cues = rng.random((12_000, 4)) < np.where(y, 0.3, 0.02)[:, None]
    X = sparse.hstack([cues, _noise_words(rng, 12_000)], format="csr")
    model = UnfoldedSLDAClassifier(n_jobs=1, random_state=0).fit(X[:5000], y[:5000])
    probabilities = model.predict_proba(X[5000:])[:, 1]
    best = roc_auc_score(y[5000:], cues[5000:].sum(axis=1))
    assert roc_auc_score(y[5000:], probabilities) > best - 0.04
    assert 0.005 < probabilities.mean() < 0.02


def test_a_large_vocabulary_catches_up_a_share_of_its_rows_on_any_number_of_threads():
    rng = np.random.default_rng(0)
    X = sparse.hstack([_noise_words(rng, 3000), sparse.csr_matrix((3000, 67_000))], format="csr")
    options = {"init": "random", "batch_size": 1500, "random_state": 0}
    y = rng.integers(2, size=3000)
    start, one, two = (
        UnfoldedSLDAClassifier(16, max_iter=n, n_jobs=n_jobs, **options).fit(X, y).components_
        for n, n_jobs in ((0, 1), (1, 1), (1, 2))
    )
    np.testing.assert_array_equal(one, two)
    change = np.log(one / start)[:, 3000:]  # of the words that never occur
    has_moved = np.abs(change - np.median(change, axis=1, keepdims=True)).max(axis=0) > 1e-4
    assert has_moved.mean() == 1 / 4  # 70,000 words hold 16,384 rows four times


@pytest.mark.parametrize(
    ("n_documents", "n_classes", "given", "epochs", "rate", "boost"),
    [
        (6000, 3, {}, 8, 0.04, 1),
        (1250, 3, {}, 32, 0.02, 2),
        (1250, 3, {"learning_rate": 0.04}, 32, 0.04, 1),
        (1250, 3, {"max_iter": 32}, 32, 0.04, 1),
        (400, 3, {}, 50, 0.04, 1),
        (6000, 60, {}, 20, 0.04, 1.868),
    ],
)
def test_the_pace_follows_the_documents_and_the_classes(
    n_documents, n_classes, given, epochs, rate, boost
):
    X, y = small_corpus(n_documents, n_classes=n_classes, n_words=120, length=4)
    model = UnfoldedSLDAClassifier(3, n_layers=1, n_jobs=1, random_state=0, **given)
    with mock.patch("slda_fast._estimators.unfolded.Trainer", wraps=Trainer) as trainer:
        model.fit(X, y)
    recipe = trainer.call_args.args[2]
    assert model.n_iter_ == epochs
    assert (recipe.learning_rate, recipe.coefficient_boost) == pytest.approx((rate, boost), 1e-3)
