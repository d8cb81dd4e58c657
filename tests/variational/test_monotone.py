"""EM's objective never falls.

EM itself refuses an iteration that lowers the objective, so its history cannot show a broken
M-step. The first two tests judge the M-step without that safeguard, and the others the safeguard.

For a longer search, run `python -m tests.variational.test_monotone FIRST_SEED LAST_SEED`.
"""

import sys
import warnings
from dataclasses import replace

import numpy as np
import pytest

from bench.planted import draw_counts
from slda_fast._lda.plain import Sweeps
from slda_fast._variational import em
from tests.corpora import small_corpus
from tests.reference.bridge import ESTIMATORS, by_reference_name, run_e_step
from tests.reference.cases import KINDS, draw_document, draw_gammas, draw_model

kinds = pytest.mark.parametrize("kind", KINDS)


def assert_never_falls(history):
    assert np.all(np.diff(history) >= -1e-6 * np.abs(history[:-1]))


def reference_response(like, response):
    if hasattr(like, "variance"):
        mu, intercept, variance = response.weights[0], response.intercepts[0], response.variance[0]
        return replace(like, mu=mu, intercept=intercept, variance=variance)
    return replace(like, **by_reference_name(response.parameters()))


@kinds
def test_each_part_of_the_m_step_raises_the_references_objective(kind):
    """With φ and γ held, λ and α must reach their maxima, and the response must gain."""
    rng = np.random.default_rng(0)
    model = draw_model(rng, kind, n_topics=4, n_classes=3, n_words=30, largest_weight=2.0)
    documents = [draw_document(rng, model, rng.integers(1, 4, 8), n % 5 > 0) for n in range(30)]
    gammas = draw_gammas(rng, model, documents)
    for _ in range(4):
        step = run_e_step(model, documents, gammas, Sweeps(10, 1e-3))
        moved = em.maximise(step.corpus, step.model, step.state, step.statistics, learns_prior=True)
        parts = {
            "topics": moved.topics.parameters(),
            "alpha": moved.prior,
            "response": reference_response(model.response, moved.response),
        }
        before = model.objective(documents, step.phis, step.gammas)
        for name, value in parts.items():
            after = replace(model, **{name: value}).objective(documents, step.phis, step.gammas)
            assert after > before + 1e-6 * abs(before), name

        model, gammas = replace(model, **parts), step.gammas
        np.testing.assert_allclose(model.topics, model.next_topics(documents, step.phis), rtol=1e-4)
        np.testing.assert_allclose(model.alpha_gradient(documents, gammas), 0, atol=1e-2)


def ordinary_fit(kind):
    X, y = small_corpus(length=12)
    settings = {"learn_doc_topic_prior": True, "max_iter": 15, "tol": 0, "random_state": 0}
    return ESTIMATORS[kind](6, **settings).fit(X, y)


@kinds
def test_an_ordinary_fit_rises_without_the_safeguard(kind, monkeypatch):
    monkeypatch.setattr(em, "ROUNDING", np.inf)  # every first attempt is accepted
    history = ordinary_fit(kind).objective_history_
    assert len(history) == 15
    assert_never_falls(history)
    assert history[-1] > history[0] + 1e-4 * abs(history[0])


def spoil_the_m_step(monkeypatch, spoil):
    maximise = em.maximise
    monkeypatch.setattr(em, "maximise", lambda *arguments: spoil(maximise(*arguments)))


@kinds
def test_the_safeguard_shortens_a_step_that_overshoots(kind, monkeypatch):
    def overshoot(model):
        response = replace(model.response, weights=-3 * model.response.weights)
        return model._replace(response=response)

    spoil_the_m_step(monkeypatch, overshoot)
    history = ordinary_fit(kind).objective_history_
    assert len(history) == 15
    assert_never_falls(history)


@kinds
def test_the_safeguard_stops_and_warns_when_no_retry_gains(kind, monkeypatch):
    spoil_the_m_step(monkeypatch, lambda model: model._replace(prior=100 * model.prior))
    with pytest.warns(em.ObjectiveFellWarning, match="The objective fell"):
        history = ordinary_fit(kind).objective_history_
    assert len(history) < 15
    assert_never_falls(history)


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
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        history = model.fit(*arguments).objective_history_
    assert not [str(warning.message) for warning in caught]
    assert len(history) > 1
    assert_never_falls(history)
    assert np.isfinite(model.coef_).all()


# In the later ones, documents have several optima, or μ has no penalty and no maximum.
SEEDS = [*range(20), 31, 50, 52, 58, 138, 141, 209, 246, 271, 373, 456, 580]


@pytest.mark.parametrize("seed", SEEDS)
def test_some_retry_always_gains_on_random_corpora_and_settings(seed):
    check_fit(seed)


if __name__ == "__main__":
    failures = 0
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        try:
            check_fit(seed)
        except AssertionError as error:
            failures += 1
            print(f"seed {seed}: {error!r}", flush=True)
    sys.exit(bool(failures))
