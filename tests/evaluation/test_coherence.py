import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from slda_fast._evaluation.coherence import coherence, completion_perplexity, meetings

COUNTS = sparse.csr_matrix([[3, 1, 0, 1, 0], [1, 2, 0, 0, 0], [0, 0, 1, 1, 0], [0, 0, 1, 0, 0]])


def test_words_that_always_meet_are_independent_or_never_meet():
    never = np.log(1e-12 / 0.25) / -np.log(1e-12)
    found = coherence(COUNTS, [[0, 1], [0, 3], [0, 2], [0, 1, 3, 4], [0, 4]])
    assert_allclose(found, [1, 0, never, 1 / 3, np.nan], atol=1e-9)
    assert meetings(COUNTS, [[0, 1], [0, 2]]).tolist() == [[2, 0], [1, 1]]


def test_coherence_agrees_with_gensim():
    gensim = pytest.importorskip("gensim")
    counts = np.random.default_rng(0).poisson(np.linspace(0.05, 1, 12), (60, 12))
    counts[:, -1] += counts.sum(axis=1) == 0
    texts = [np.repeat(np.arange(12), row).astype(str).tolist() for row in counts]
    topics = np.arange(12).reshape(3, 4)
    theirs = gensim.models.CoherenceModel(
        topics=topics.astype(str).tolist(),
        texts=texts,
        dictionary=gensim.corpora.Dictionary(texts),
        coherence="c_npmi",
        window_size=100,
        processes=1,
    )
    assert_allclose(coherence(sparse.csr_matrix(counts), topics), theirs.get_coherence_per_topic())


def test_each_word_is_foretold_from_the_others_alone():
    counts, frequencies = sparse.csr_matrix([[1, 1, 0, 0], [0, 0, 1, 1]]), np.ones(4)
    pairs = np.kron(np.eye(2), [0.5, 0.5])
    by_pairs = completion_perplexity(counts, lambda seen: seen @ pairs.T * 2, pairs, frequencies)
    assert by_pairs == pytest.approx(1 / (0.9 * 0.5 + 0.1 / 4))
    by_copying = completion_perplexity(counts, lambda seen: seen.toarray(), np.eye(4), frequencies)
    assert by_copying == pytest.approx(1 / (0.1 / 4))
