"""Label-free inference, and the step for α, against the float64 reference."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import digamma, softmax

from slda_fast._lda.blocks import Blocks
from slda_fast._lda.doc_prior import learned_prior, newton_maximum
from slda_fast._lda.plain import Sweeps, document_bounds, infer, infer_entry_shares, plain_pass
from slda_fast._lda.topics import CorpusSize, DirichletTopics
from slda_fast._targets import Groups
from tests.reference.bridge import library_corpus, library_state
from tests.reference.cases import draw_gammas, draw_model, varied_documents
from tests.reference.document import Document

N_WORDS = 140
topic_numbers = pytest.mark.parametrize("n_topics", [1, 5, 16, 70])


def draw_case(n_topics):
    rng = np.random.default_rng(n_topics)
    model = draw_model(rng, "slda", n_topics, 2, N_WORDS, 1.0)
    documents = list(varied_documents(rng, model).values())
    gammas = draw_gammas(rng, model, documents)
    return replace(model, response=None), documents, gammas, library_corpus(documents, N_WORDS)


def sweep(model, document, n_sweeps, gamma=None):
    if gamma is None:
        gamma = model.alpha + document.mass.sum() / len(model.alpha)
    for _ in range(n_sweeps):
        phi = softmax(model.plain_exponent(document, gamma), axis=1)
        gamma = model.next_gamma(document, phi)
    return phi, gamma


@topic_numbers
@pytest.mark.parametrize("n_sweeps", [1, 2])  # momentum acts from the third
def test_plain_pass(target, n_topics, n_sweeps):
    model, documents, starts, corpus = draw_case(n_topics)
    topics = DirichletTopics.from_parameters(model.topics, model.eta)
    table, topic_bound = topics.table_and_bound(corpus.team, log_space=False)
    statistics, state = corpus.update(
        plain_pass, table, model.alpha, Sweeps(n_sweeps, 0), CorpusSize.of(corpus).rounder, None,
        state=library_state(model, starts),
    )  # fmt: skip
    results = [sweep(model, d, n_sweeps, start) for d, start in zip(documents, starts, strict=True)]
    phis, gammas = zip(*results, strict=True)

    assert_allclose(state["topic_counts"][:, :n_topics] + model.alpha, gammas, rtol=1e-4)
    next_topics = replace(topics, word_counts=statistics["word_counts"]).parameters()
    assert_allclose(next_topics, model.next_topics(documents, phis), rtol=1e-4)
    assert topic_bound == pytest.approx(model.topic_bound(), rel=1e-5)
    in_documents = model.objective(documents, phis, gammas) - model.topic_bound()
    assert statistics["bound"] == pytest.approx(in_documents, rel=1e-5)


@topic_numbers
def test_plain_inference_ends_at_a_fixed_point(target, n_topics):
    model, documents, _, corpus = draw_case(n_topics)
    table = DirichletTopics.from_parameters(model.topics, model.eta).factors(corpus.team)
    counts = infer(corpus.shard, corpus.team, table, model.alpha, Sweeps(1000, 0))
    for document, gamma in zip(documents, counts[:, :n_topics] + model.alpha, strict=True):
        assert_allclose(gamma, sweep(model, document, 1, gamma)[1], rtol=1e-4)


@topic_numbers
def test_entry_shares(target, n_topics):
    model, documents, _, corpus = draw_case(n_topics)
    table = DirichletTopics.from_parameters(model.topics, model.eta).factors(corpus.team)
    expected = []
    for document in documents:
        counts = document.mass[:, None] * sweep(model, document, 2)[0]
        for word in np.unique(document.words):
            expected.append(counts[document.words == word].sum(axis=0) / document.mass.sum())
    _, actual = infer_entry_shares(corpus.shard, corpus.team, table, model.alpha, Sweeps(2, 0))
    assert_allclose(actual, expected, rtol=1e-4)


@topic_numbers
def test_document_bounds(target, n_topics):
    model, documents, _, corpus = draw_case(n_topics)
    topics = model.topics / model.topics.sum(axis=1, keepdims=True)
    known = replace(model, topics=1e13 * topics)  # E log β is then log β
    expected = [known.document_bound(d, *sweep(known, d, 100)) for d in documents]
    actual = document_bounds(corpus.shard, corpus.team, topics, model.alpha)
    # It stops at a tolerance, a little short of the maximum.
    assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)


def test_plain_pass_over_a_hundred_thousand_tokens(target):
    model = replace(draw_model(np.random.default_rng(0), "slda", 5, 2, 10**5, 1.0), response=None)
    document = Document(np.arange(10**5), np.ones(10**5))
    corpus = library_corpus([document], 10**5)
    table = DirichletTopics.from_parameters(model.topics, model.eta).factors(corpus.team)
    statistics, state = corpus.update(plain_pass, table, model.alpha, Sweeps(2, 0), 0.0, None)
    phi, gamma = sweep(model, document, 2)
    assert_allclose(state["topic_counts"][0, :5] + model.alpha, gamma, rtol=1e-4)
    assert statistics["bound"] == pytest.approx(model.document_bound(document, phi, gamma), 1e-5)


@topic_numbers
def test_learned_prior_is_where_the_gradient_vanishes(n_topics):
    model, documents, gammas, corpus = draw_case(n_topics)
    alpha = learned_prior(corpus, library_state(model, gammas), model.alpha)
    assert_allclose(replace(model, alpha=alpha).alpha_gradient(documents, gammas), 0, atol=1e-4)


@pytest.mark.parametrize("start", [1e-3, 0.1, 1000.0])
@pytest.mark.parametrize("alpha", [[0.002, 0.01, 0.5], [1, 2, 3, 4], [0.05, 300, 20, 1, 1]])
def test_newtons_method_recovers_a_dirichlet_from_its_moments(start, alpha):
    moments = digamma(alpha) - digamma(np.sum(alpha))
    assert_allclose(newton_maximum(np.full(len(alpha), start), moments), alpha, rtol=1e-4)


def test_an_unused_topic_does_not_hold_the_others_back():
    model, documents, gammas, corpus = draw_case(5)
    model.alpha[0] = 1e-4  # as low as it is learned
    for gamma in gammas:
        gamma[0] = model.alpha[0]
    alpha = learned_prior(corpus, library_state(model, gammas), model.alpha)
    gradient = replace(model, alpha=alpha).alpha_gradient(documents, gammas)
    assert alpha[0] > 0
    assert_allclose(gradient[1:], 0, atol=1e-2)


@pytest.mark.parametrize("columns", [range(3), range(30, 35), range(67, 70), [20, 69]])
def test_a_blocked_pass_uses_only_the_allowed_topics(target, columns):
    model, documents, starts, corpus = draw_case(70)
    allowed = np.isin(np.arange(70), columns)
    corpus.shard = replace(corpus.shard, label_weights=np.ones((len(documents), 1)))
    statistics, state = corpus.update(
        plain_pass, DirichletTopics.from_parameters(model.topics, model.eta).factors(corpus.team),
        model.alpha, Sweeps(1, 0), CorpusSize.of(corpus).rounder,
        Blocks(allowed[None], Groups.between(np.zeros(0), corpus.shard.rows)),
        state=library_state(model, starts),
    )  # fmt: skip
    word_counts = np.zeros((N_WORDS, 70))
    for d, (document, start) in enumerate(zip(documents, starts, strict=True)):
        phi = softmax(np.where(allowed, model.plain_exponent(document, start), -np.inf), axis=1)
        expected = model.next_gamma(document, phi) - model.alpha
        assert_allclose(state["topic_counts"][d, :70], expected, rtol=1e-4, atol=1e-6)
        np.add.at(
            word_counts, document.words, corpus.shard.weights[d] * document.mass[:, None] * phi
        )
    assert_allclose(statistics["word_counts"][:, :70], word_counts, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("alpha", [15, 17, 2000, 1e6])
def test_a_large_prior_keeps_the_bounds_digits(target, alpha):
    """With one topic, θ is certain and the bound is the words' log-likelihood."""
    _, documents, _, corpus = draw_case(1)
    topic = np.full((1, N_WORDS), 1 / N_WORDS)
    bounds = document_bounds(corpus.shard, corpus.team, topic, np.array([alpha], float))
    expected = [-np.log(N_WORDS) * document.mass.sum() for document in documents]
    assert_allclose(bounds, expected, rtol=1e-5, atol=1e-4)
