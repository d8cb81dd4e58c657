"""The words' graph against its dense float64 form, and the topics that come from it."""

import numpy as np
import pytest
from scipy import sparse

from slda_fast._lda.starts.graph import WordGraph, topics_from


def passages(n_passages, n_subjects, seed, length=4):
    """Each draws from one subject's ten words, with one word from anywhere."""
    rng = np.random.default_rng(seed)
    present = np.zeros((n_passages, 10 * n_subjects))
    for row in present:
        row[10 * rng.integers(n_subjects) + rng.integers(10, size=rng.integers(length + 1))] = 1
        row[rng.integers(len(row))] = 1
    return present


def dense_graph(matrices, shares):
    graph, is_alone = 0, matrices[-1].sum(axis=1) == 1
    for present, share in zip(matrices, shares, strict=True):
        present = present[present.sum(axis=1) > (0 if present is matrices[-1] else 1)]
        graph = graph + share / present.sum() * (present.T / present.sum(axis=1)) @ present
    np.fill_diagonal(graph, shares[-1] / matrices[-1].sum() * matrices[-1][is_alone].sum(axis=0))
    degrees = graph.sum(axis=1)
    scales = (degrees + 3 * degrees.mean()) ** -0.5
    return scales[:, None] * graph * scales


@pytest.mark.parametrize("width", [1, 16, 37])
def test_products_match_the_dense_graph(target, width):
    matrices, shares = [passages(300, 3, 0), passages(90, 3, 1, length=20)], [0.75, 0.25]
    graph = WordGraph([sparse.csr_matrix(3 * matrix) for matrix in matrices], shares)
    factors = np.random.default_rng(0).normal(size=(30, width)).astype(np.float32)
    expected = dense_graph(matrices, shares) @ factors
    np.testing.assert_allclose(graph.times(factors), expected, atol=1e-6)


def test_each_subject_becomes_one_topic():
    present = passages(2000, 6, 0)
    graph = WordGraph([sparse.csr_matrix(present)], [1])
    topics = topics_from(graph.factorise(6) / graph.scales, present.sum(axis=0))
    by_subject = topics.reshape(6, 6, 10).sum(axis=2)
    assert sorted(by_subject.argmax(axis=1)) == list(range(6))
    # A passage has about 1.8 words of its subject, and one that is of it by a chance of 1 in 6.
    np.testing.assert_allclose(by_subject.max(axis=1), (1.8 + 1 / 6) / 2.8, atol=0.05)


@pytest.mark.parametrize("present", [np.eye(3), np.ones((4, 2)), np.zeros((2, 1))])
def test_a_graph_with_too_few_directions_still_gives_distributions(present):
    graph = WordGraph([sparse.csr_matrix(present)], [1])
    topics = topics_from(graph.factorise(5) / graph.scales, present.sum(axis=0))
    assert topics.shape == (5, present.shape[1])
    assert topics.min() > 0
    np.testing.assert_allclose(topics.sum(axis=1), 1, rtol=1e-6)
