"""The judge is judged: by finite differences, and by sums over every topic assignment."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logsumexp, softmax
from scipy.stats import norm

from .document import Document
from .gaussian import Gaussian
from .model import Model
from .softmax import Softmax

K, V, C = 3, 5, 4
ROWS = [[1, 0, 3, 0, 1], [0, 1, 0, 0, 0], [0.5, 2.25, 0, 0, 1], [0, 0.1, 0, 0.2, 0], [0] * V]
kinds = pytest.mark.parametrize("kind", ["slda", "nuf", "ncf", "gaussian"])


def make_state(kind, scale=2.0):
    rng = np.random.default_rng(0)
    if kind == "gaussian":
        response = Gaussian(scale * rng.normal(size=K), 0.3, 0.7, l2_penalty=0.2)
        labels = rng.normal(size=len(ROWS))
    else:
        rho = rng.normal(size=K) if kind != "slda" else None
        nu = scale * rng.normal(size=K) if kind == "ncf" else None
        mu = scale * rng.normal(size=(C, K))
        response = Softmax(mu, rng.normal(size=C), rho, nu, 0.3, 0.2, 0.6)
        labels = rng.integers(C, size=len(ROWS))
    documents = [
        Document.from_counts(np.array(row), label, rng.uniform(0.5, 2))
        for row, label in zip([*ROWS, ROWS[0]], [*labels, None], strict=True)
    ]
    model = Model(rng.gamma(1, 3, (K, V)) + 0.2, rng.uniform(0.2, 2, K), 0.2, response, 1.7)
    phis = [rng.dirichlet(np.full(K, 2.0), len(document.words)) for document in documents]
    return model, documents, phis, [rng.uniform(0.5, 3, K) for _ in documents]


def slope(function, point, step=1e-5):
    point = np.asarray(point, dtype=float)
    moves = step * np.eye(point.size).reshape(point.size, *point.shape)
    rises = [function(point + move) - function(point - move) for move in moves]
    return np.reshape(rises, point.shape) / (2 * step)


@kinds
@pytest.mark.parametrize("scale", [2.0, 1000.0])
def test_response_gradients_agree_with_finite_differences(kind, scale):
    model, documents, phis, gammas = make_state(kind, scale)
    model.response.l2_penalty /= scale**2
    model.response.noise_penalty = 1 / scale**2
    for name, gradient in model.response_gradient(documents, phis).items():

        def objective(value, name=name):
            moved = replace(model, response=replace(model.response, **{name: value}))
            return moved.objective(documents, phis, gammas)

        expected = slope(objective, getattr(model.response, name))
        assert_allclose(gradient, expected, rtol=1e-6, atol=1e-7 * scale, err_msg=name)


def test_alpha_gradient_agrees_with_finite_differences():
    model, documents, phis, gammas = make_state("slda")
    expected = slope(
        lambda alpha: replace(model, alpha=alpha).objective(documents, phis, gammas), model.alpha
    )
    assert_allclose(model.alpha_gradient(documents, gammas), expected, rtol=1e-7)


@kinds
@pytest.mark.parametrize("row", range(4))
def test_tilt_is_the_slope_of_the_response_in_phi(kind, row):
    model, documents, phis, _ = make_state(kind)
    document, phi = documents[row], phis[row]
    expected = slope(lambda phi: model.response.bound(document, phi), phi, 1e-6)
    tilt = model.response.tilt(document, phi, np.arange(len(phi)))
    assert_allclose(document.mass[:, None] * tilt, expected, atol=1e-7)


@kinds
def test_token_updates_climb_to_a_stationary_point(kind):
    model, (document, *_), (phi, *_), (gamma, *_) = make_state(kind)
    bounds = []
    for _ in range(25):
        for n in range(len(phi)):
            phi[n] = model.next_phi(document, phi, gamma, [n])
            bounds.append(model.document_bound(document, phi, gamma))
    assert np.diff(bounds).min() > -1e-12
    at_end = slope(lambda x: model.document_bound(document, softmax(x, axis=1), gamma), np.log(phi))
    assert_allclose(at_end, 0, atol=1e-6)


def test_gamma_and_lambda_updates_are_stationary_points():
    model, documents, phis, gammas = make_state("ncf")
    gamma = model.next_gamma(documents[2], phis[2])
    in_gamma = slope(lambda x: model.document_bound(documents[2], phis[2], x), gamma)
    assert_allclose(in_gamma, 0, atol=1e-7)
    topics = model.next_topics(documents, phis)
    in_topics = slope(lambda x: replace(model, topics=x).objective(documents, phis, gammas), topics)
    assert_allclose(in_topics, 0, atol=1e-6)


def every_draw(chances):
    """Each way of drawing one column from every row, with its probability."""
    for columns in itertools.product(range(chances.shape[1]), repeat=len(chances)):
        yield np.array(columns), chances[np.arange(len(chances)), columns].prod()


def test_gaussian_bound_is_the_expected_log_density():
    model, (document, *_), (phi, *_), _ = make_state("gaussian")
    response = model.response
    chances, means = zip(*((p, response.mu[z].mean()) for z, p in every_draw(phi)), strict=True)
    densities = norm.logpdf(document.label - response.intercept, means, response.variance**0.5)
    assert response.bound(document, phi) == pytest.approx(densities @ chances, rel=1e-12)


def test_softmax_bound_is_jensens_with_a_gate_drawn_for_each_token():
    model, _, (phi, *_), _ = make_state("ncf")
    response, phi, y = model.response, phi[:3], 1
    gate = expit(response.rho)
    # Columns below K draw a topic as signal, and the others as noise.
    class_scores = np.hstack([response.mu, np.zeros((C, K))])
    noise_scores = np.concatenate([np.zeros(K), response.nu])
    draws, chances = zip(*every_draw(np.hstack([phi * gate, phi * (1 - gate)])), strict=True)
    logits = class_scores[:, draws].mean(axis=2) + response.intercept[:, None]
    noise_logits = noise_scores[np.array(draws)].mean(axis=1)
    expected = (logits[y] + noise_logits) @ chances - logsumexp(logits, b=chances)
    expected -= np.log1p(np.exp(noise_logits) @ chances)
    document = Document(np.arange(3), np.ones(3), y)
    assert response.bound(document, phi) == pytest.approx(expected, rel=1e-12)
