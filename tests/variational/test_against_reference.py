"""The supervised kernels against the float64 reference, on every instruction set."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from slda_fast._lda.plain import Sweeps
from tests.reference.bridge import by_reference_name, run_e_step
from tests.reference.cases import KINDS, draw_document, draw_gammas, draw_model, varied_documents
from tests.reference.document import Document
from tests.reference.gaussian import Gaussian

pytestmark = pytest.mark.usefixtures("target")

TOLERANCE = 1e-4
START, ONE_SWEEP, CONVERGED = Sweeps(0, 0), Sweeps(1, 0), Sweeps(2000, 1e-8)
# Below this the kernels floor φ.
LEAST_PHI = np.exp(-58)

# DirichletTopics, classes, the largest |μ|, label_weight. In a short document, δ is rescaled once
# exp(μ / N) nears 0, and the float64 path takes over from |μ| / N = 20.
REGIMES = {
    "plain": (7, 3, 2.0, 1.0),
    "weighted": (19, 17, 2.0, 6.0),
    "whole vectors": (16, 16, 1.0, 1.0),
    "rescaled": (5, 6, 19.5, 1.0),
    "wide": (6, 5, 150.0, 0.5),
}
# The Gaussian response has no exponential, and so one regime.
CASES = [
    (kind, regime) for kind in KINDS for regime in REGIMES if (kind, regime) != ("gaussian", "wide")
]
cases = pytest.mark.parametrize(("kind", "regime"), CASES)


def draw_case(kind, regime, seed=0):
    rng = np.random.default_rng([seed, CASES.index((kind, regime))])
    n_topics, n_classes, largest_weight, label_weight = REGIMES[regime]
    model = draw_model(rng, kind, n_topics, n_classes, 140, largest_weight, label_weight)
    named = varied_documents(rng, model)
    documents = list(named.values())
    return model, list(named), documents, draw_gammas(rng, model, documents)


def assert_close(actual, expected, name):
    """To the tolerance, in units of the largest expected value where that is above 1."""
    scale = np.abs(expected).max(initial=1)
    assert_allclose(actual, expected, rtol=0, atol=TOLERANCE * scale, err_msg=name)


def assert_same_tilt(model, document, phi, gamma, next_phi, name, tokens=None):
    """The tilt is log φ less LDA's exponent, up to a constant in k."""
    tokens = np.arange(len(phi)) if tokens is None else tokens
    expected = model.label_weight * model.response.tilt(document, phi, tokens)
    actual = np.log(next_phi[tokens]) - model.plain_exponent(document, gamma)[tokens]
    for mine, theirs, row in zip(expected, actual, next_phi[tokens], strict=True):
        top, seen = row.argmax(), row > LEAST_PHI
        assert_close((theirs - theirs[top])[seen], (mine - mine[top])[seen], name)


def assert_consistent(model, documents, step):
    """γ, λ and the objective are those of the step's φ."""
    for document, phi, gamma in zip(documents, step.phis, step.gammas, strict=True):
        assert_allclose(gamma, model.next_gamma(document, phi), rtol=TOLERANCE)
    assert_allclose(step.topics, model.next_topics(documents, step.phis), rtol=TOLERANCE)
    expected = model.objective(documents, step.phis, step.gammas)
    assert step.objective == pytest.approx(expected, rel=1e-5)
    # Large terms that no document touches must not hide a fault in those that one does.
    in_documents = expected - model.topic_bound() - model.response.prior()
    assert step.statistics["bound"] == pytest.approx(in_documents, rel=1e-5)


def assert_right_m_step(model, documents, step):
    response = step.model.response
    if isinstance(model.response, Gaussian):
        # μ and b are the best for the old σ², and σ² is the best for them.
        best = response.maximised(step.corpus, step.state, step.statistics)
        moved = replace(model.response, mu=best.weights[0], intercept=best.intercepts[0])
        for name in ("mu", "intercept", "variance"):
            if name == "variance":
                moved.variance = best.variance[0]
            gradient = replace(model, response=moved).response_gradient(documents, step.phis)
            assert_close(gradient[name] / model.label_weight, 0, name)
        return
    surrogate = response.surrogate(step.corpus, step.state, step.statistics)
    actual = by_reference_name(surrogate.value_and_gradient(response)[1])
    expected = model.response_gradient(documents, step.phis)
    assert actual.keys() == expected.keys()
    for name in expected:
        assert_close(actual[name], expected[name], name)


@cases
def test_objective_and_gradients_at_a_given_state(kind, regime):
    model, _, documents, gammas = draw_case(kind, regime)
    step = run_e_step(model, documents, gammas, START)
    assert_consistent(model, documents, step)
    assert_right_m_step(model, documents, step)


@cases
def test_one_sweep_is_the_references_update(kind, regime):
    model, names, documents, gammas = draw_case(kind, regime)
    before = run_e_step(model, documents, gammas, START)
    after = run_e_step(model, documents, gammas, ONE_SWEEP)
    n_moved = 0
    for name, document, phi, gamma, next_phi in zip(
        names, documents, before.phis, before.gammas, after.phis, strict=True
    ):
        expected = model.next_phi(document, phi, gamma)
        bound = model.document_bound(document, phi, gamma)
        gain = (
            model.document_bound(document, expected, model.next_gamma(document, expected)) - bound
        )
        if gain < 1e-5 * abs(bound) and np.allclose(next_phi, phi, rtol=0, atol=1e-6):
            continue  # moving every token at once overshot, and the kernel took it back
        assert gain > -1e-5 * abs(bound), name
        assert_close(next_phi, expected, name)
        if document.label is not None:
            assert_same_tilt(model, document, phi, gamma, next_phi, name)
            n_moved += 1
    assert n_moved >= 3


def without_floor(step):
    return replace(step, phis=[np.where(phi > LEAST_PHI, phi, 0) for phi in step.phis])


@cases
def test_converged_state_is_a_fixed_point(kind, regime):
    model, names, documents, gammas = draw_case(kind, regime)
    step = without_floor(run_e_step(model, documents, gammas, CONVERGED))
    for name, document, phi, gamma in zip(names, documents, step.phis, step.gammas, strict=True):
        assert_close(phi, model.next_phi(document, phi, gamma), name)
    assert_consistent(model, documents, step)
    assert_right_m_step(model, documents, step)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("largest_weight", [2.0, 50.0])
def test_every_split_into_tiles_and_a_tail(kind, largest_weight):
    """The lengths repeat, as δ is shared, and the larger weights make the shortest ones wide."""
    rng = np.random.default_rng(0)
    model = draw_model(rng, kind, 33, 16, 90, largest_weight, 1.0)
    sizes = rng.permutation([*range(1, 19), 1, 2, 3, 3, 5, 26, 35, 67, 83])
    documents = [
        draw_document(rng, model, np.ones(size), labelled=i % 7 > 0) for i, size in enumerate(sizes)
    ]
    step = run_e_step(model, documents, draw_gammas(rng, model, documents), ONE_SWEEP)
    assert_consistent(model, documents, step)
    assert_right_m_step(model, documents, step)


def test_a_vocabulary_whose_rows_are_fetched_ahead():
    rng = np.random.default_rng(0)
    model = draw_model(rng, "slda", 7, 3, 70_000, 2.0, 1.0)
    documents = [
        Document(np.sort(rng.choice(70_000, n, replace=False)), np.ones(n), 1)
        for n in (40, 0, 2500, 3, 1900)
    ]
    gammas = draw_gammas(rng, model, documents)
    assert_consistent(model, documents, run_e_step(model, documents, gammas, ONE_SWEEP))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n_entries", [1, 1250, 100_000])
def test_a_hundred_thousand_tokens(kind, n_entries):
    rng = np.random.default_rng(n_entries)
    # The tilt shrinks as 1 / N, so it takes this label weight to be seen.
    model = draw_model(rng, kind, 3, 3, n_entries + 1, 5.0, label_weight=2000.0)
    label = draw_document(rng, model, []).label
    documents = [Document(np.arange(n_entries), np.full(n_entries, 1e5 / n_entries), label)]
    gammas = draw_gammas(rng, model, documents)
    before = run_e_step(model, documents, gammas, START)
    after = run_e_step(model, documents, gammas, ONE_SWEEP)
    assert_consistent(model, documents, after)
    tokens = np.array([0, n_entries // 2, n_entries - 1])
    state = (documents[0], before.phis[0], before.gammas[0])
    assert_same_tilt(model, *state, after.phis[0], "tilt", tokens)
    if n_entries < 100_000 and kind != "gaussian":  # the reference's gradient is quadratic in it
        assert_right_m_step(model, documents, after)


@pytest.mark.parametrize("length", [2, 3])
def test_a_hopeless_class_does_not_pull(length):
    """Its δ can be e^40, so even a probability of e^-30 would drive its topic out."""
    model = draw_model(np.random.default_rng(0), "slda", 2, 2, 3, 1.0, label_weight=0.25)
    model.response.mu = 19.0 * length * np.array([[1.0, 1.0], [-1.0, 1.0]])
    model.topics[:] = [[50.0] * 3, [0.3, 0.3, 50.0]]
    model.topics[1, :2] = model.eta = 0.05
    document = Document(np.zeros(length, int), np.ones(length), 0)
    step = run_e_step(model, [document], [model.alpha + length / 2], CONVERGED)
    assert_same_tilt(model, document, step.phis[0], step.gammas[0], step.phis[0], "tilt")
