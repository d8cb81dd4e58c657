"""What the variational models learn, on corpora whose structure is known."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import recall_score

from bench.corpora import load_corpus
from bench.planted import learned_prior_ratios, planted, separates_noise, supervision_scores
from slda_fast import FactorizedSLDAClassifier, SLDAClassifier, SLDARegressor
from slda_fast._lda.blocks import block_topics
from slda_fast._targets.groups import quantile_edges
from slda_fast._variational.softmax import SoftmaxResponse
from tests.all_estimators import REGRESSORS, VARIATIONAL, VARIATIONAL_CLASSIFIERS, each
from tests.corpora import small_corpus


def test_supervision_beats_the_same_start_without_it():
    supervised, plain = np.mean([supervision_scores(seed) for seed in range(10)], axis=0)
    assert supervised >= plain + 0.015


def test_ncf_tells_signal_from_noise():
    assert sum(map(separates_noise, range(10))) >= 8


def test_the_learned_prior_is_near_the_true_one():
    np.testing.assert_allclose(learned_prior_ratios(0), 1, atol=0.25)


def test_nuf_has_no_noise_response_and_keeps_signal_topics():
    data = planted(0, n_new=0)
    model = FactorizedSLDAClassifier(10, noise="unconstrained", random_state=0).fit(data.X, data.y)
    assert not model.noise_coef_.any()
    assert model.signal_probability_[model.coef_.argmax(axis=1)].min() > 0.9


@each(VARIATIONAL_CLASSIFIERS)
def test_balanced_weights_raise_the_recall_of_a_rare_class(make):
    data = planted(0, n_new=4000)
    X, y = data.X_new, (data.y_new == 0) & (np.arange(4000) % 16 == 0)
    keep = y | (data.y_new != 0)
    assert 0.015 < y[keep].mean() < 0.025
    plain, balanced = (
        recall_score(
            data.y == 0,
            make(10, class_weight=weight, random_state=0).fit(X[keep], y[keep]).predict(data.X),
        )
        for weight in (None, "balanced")
    )
    assert balanced > plain + 0.05


@each(REGRESSORS)
def test_a_targets_units_and_offset_do_not_matter(make):
    X, y = small_corpus()
    plain = make(6, random_state=0).fit(X, y).predict(X)
    rescaled = make(6, random_state=0).fit(X, 1e6 * y + 1e9).predict(X)
    assert np.corrcoef(plain, y)[0, 1] > 0.9
    np.testing.assert_allclose((rescaled - 1e9) / 1e6, plain, atol=1e-3)


def test_full_bfgs_reaches_the_same_objective():
    X, y = small_corpus()
    quasi, full = (
        FactorizedSLDAClassifier(6, solver=solver, random_state=0).fit(X, y).objective_history_[-1]
        for solver in ("lbfgs", "bfgs")
    )
    assert full == pytest.approx(quasi, rel=1e-3)
    with pytest.raises(ValueError, match='Use solver="lbfgs"'):
        SLDAClassifier(2000, solver="bfgs").fit(X, y)


def test_more_starts_keep_the_likeliest():
    data = planted(3, n_new=0)
    one, four = (
        SLDAClassifier(8, init="random", n_init=n, random_state=1).fit(data.X, data.y)
        for n in (1, 4)
    )
    assert four.objective_history_[-1] > one.objective_history_[-1]


@each(VARIATIONAL)
def test_stopping(make):
    X, y = small_corpus()
    assert make(6, tol=1.0, random_state=0).fit(X, y).n_iter_ == 5
    assert make(6, max_iter=0).fit(X, y).objective_history_.shape == (0,)
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        assert make(6, max_iter=2, tol=1e-4).fit(X, y).n_iter_ == 2


def test_verbose_shows_progress_on_standard_error(capsys):
    SLDAClassifier(6, verbose=1).fit(*small_corpus())
    output = capsys.readouterr()
    assert "EM" in output.err
    assert not output.out


@each(VARIATIONAL)
def test_partial_fit_nears_fit(make):
    X, y = small_corpus(1200)
    options = {} if make is SLDARegressor else {"classes": [0, 1, 2]}
    online = make(6, random_state=0)
    for start in list(range(0, 1000, 100)) * 3:
        online.partial_fit(X[start : start + 100], y[start : start + 100], **options)
    batch = make(6, random_state=0).fit(X[:1000], y[:1000])
    assert online.score(X[1000:], y[1000:]) > batch.score(X[1000:], y[1000:]) - 0.03


def test_a_small_batch_barely_moves_a_fitted_model():
    X, y = small_corpus(900)
    model = SLDAClassifier(6, random_state=0).fit(X, y)
    before = model.predict_proba(X)
    assert 0 < np.abs(model.partial_fit(X[:2], y[:2]).predict_proba(X) - before).mean() < 0.01


@pytest.mark.parametrize(
    ("n_groups", "n_topics", "share", "n_shared"),
    [(20, 60, 1 / 3, 20), (20, 60, 0.1, 0), (2, 20, 0.1, 2), (3, 20, 0, 0), (8, 20, 0.1, 4)],
)
def test_blocks_share_the_stated_part(n_groups, n_topics, share, n_shared):
    users = block_topics(n_groups, n_topics, share).sum(axis=0)
    assert (users == n_groups).sum() == n_shared
    assert (users == 1).sum() == n_topics - n_shared


def test_a_target_that_is_mostly_its_maximum_still_gets_two_groups():
    targets = np.array([1.0] + [5.0] * 19)
    assert quantile_edges(targets, np.ones(20), 5).tolist() == [1.0]


@pytest.mark.parametrize("is_rival_better", [False, True])
def test_a_large_corpus_judges_its_start_on_a_sample(monkeypatch, is_rival_better):
    data = planted(0, n_new=3000)
    sizes = []

    def unexplained(_response, corpus, _state):
        sizes.append(corpus.n_documents)
        return 0.4 if len(sizes) == 1 else 0.2 if is_rival_better else 0.8

    monkeypatch.setattr(SoftmaxResponse, "unexplained", unexplained)
    whole = SLDAClassifier(10, random_state=0).fit(data.X_new, data.y_new)
    assert sizes == [3000, 3000]
    sizes.clear()
    monkeypatch.setattr("slda_fast._lda.starts.staged._SAMPLE_DOCUMENTS", 1000)
    monkeypatch.setattr("slda_fast._lda.starts.staged._SAMPLE_DOCUMENTS_FOR_A_TOPIC", 1)
    sampled = SLDAClassifier(10, random_state=0).fit(data.X_new, data.y_new)
    assert sizes == [1000, 1000]
    assert sampled.components_.sum() == pytest.approx(whole.components_.sum())
    assert sampled.score(data.X, data.y) > whole.score(data.X, data.y) - 0.04


def test_a_first_batch_of_one_row_does_not_drown_the_next():
    X, y = small_corpus(600, n_words=400)
    model = SLDAClassifier(6, random_state=0).partial_fit(X[:1], y[:1], classes=[0, 1, 2])
    for _ in range(2):
        model.partial_fit(X, y)
    assert model.components_.sum() < 2 * X.sum()
    assert model.score(X, y) > 0.9


@pytest.mark.parametrize(("n_topics", "least"), [(20, 0.70), (40, 0.73)])
def test_image_codewords_get_the_start_that_suits_them(shared_data, n_topics, least):
    corpus = load_corpus(shared_data / "counts" / "labelme")
    model = SLDAClassifier(n_topics, random_state=0).fit(corpus.X_train, corpus.y_train)
    assert model.score(corpus.X_test, corpus.y_test) > least
