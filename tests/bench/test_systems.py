import numpy as np
import pytest
from scipy import sparse

from bench.corpora import Corpus
from bench.systems import SYSTEMS
from bench.systems.base import Unsupervised, token_lists


def separable(labels):
    """Label i owns words 4i to 4i + 3. Rows come in falling order, and two of them are empty."""
    rng = np.random.default_rng(0)
    owners = np.arange(90)[::-1] % len(labels)
    counts = np.zeros((90, 4 * len(labels) + 1), dtype=int)
    for row, owner in zip(counts, owners, strict=True):
        row[4 * owner : 4 * owner + 4] = rng.multinomial(15, np.full(4, 0.25))
    counts[[1, 61]] = 0
    counts[70, -1] = 1  # A word that training never saw.
    X, y = sparse.csr_matrix(counts), np.array(labels)[owners]
    return Corpus("separable", X[:60], y[:60], X[60:], y[60:], list("abcdefghijklm"[: X.shape[1]]))


CORPORA = {
    "two-classes": separable(["no", "yes"]),
    "three-classes": separable(["10", "9", "x"]),
    "real-target": separable([100.5, 103.0, 110.0]),
}


@pytest.mark.parametrize(
    ("system", "corpus"),
    [
        pytest.param(system, corpus, id=f"{system.name}-{name}")
        for system in SYSTEMS
        for name, corpus in CORPORA.items()
        if (system.real_target if corpus.is_regression else system.classes)
    ],
)
def test_an_adapter_keeps_rows_labels_and_words_in_order(system, corpus):
    pytest.importorskip(system.library)
    adapter = system.load()(corpus, 6)
    adapter.fit(adapter.training_data())
    if isinstance(adapter, Unsupervised):
        adapter.fit_predictor()
    assert adapter.details()["settings"]

    has_words = corpus.X_test.getnnz(axis=1) > 0
    predicted, truth = adapter.predict(adapter.test_data())[has_words], corpus.y_test[has_words]
    right = np.abs(predicted - truth) < 1.5 if corpus.is_regression else predicted == truth
    assert right.mean() > 0.75

    if adapter.has_topics:
        topics = adapter.topics() / adapter.topics().sum(axis=1, keepdims=True)
        proportions = adapter.transform(adapter.test_data())
        np.testing.assert_allclose(proportions.sum(axis=1), 1, rtol=1e-4)
        likeliest = (proportions @ topics).argmax(axis=1)
        owned = corpus.X_test.toarray().argmax(axis=1)
        assert np.mean((likeliest // 4 == owned // 4)[has_words]) > 0.75


def test_tokens_repeat_by_count():
    assert token_lists(sparse.csr_matrix([[0, 2.0, 1], [0, 0, 0]])) == [["1", "1", "2"], []]
    with pytest.raises(ValueError, match="whole numbers"):
        token_lists(sparse.csr_matrix([[0.5]]))
