import numpy as np
import pytest
from scipy import sparse

from slda_fast import FactorizedSLDAClassifier, SLDAClassifier, load
from tests.all_estimators import ALL, each
from tests.corpora import small_corpus
from tests.interruption import assert_same_bits
from tests.models import fitted, learn_batch

X, y = small_corpus()


@each(ALL)
def test_a_loaded_model_goes_on_like_the_one_that_was_saved(make, tmp_path):
    for model in fitted(make), learn_batch(make(n_components=6, random_state=0), X, y):
        model.save(tmp_path / "model")
        loaded, before = load(tmp_path / "model"), model.components_.copy()
        for batch in slice(0, 30), slice(30, None):
            model.partial_fit(X[batch], y[batch])
            loaded.partial_fit(X[batch], y[batch])
        assert not np.allclose(loaded.components_, before)
        assert_same_bits(loaded, model)


@pytest.mark.parametrize("make", [SLDAClassifier, FactorizedSLDAClassifier])
def test_no_topic_swallows_small_batches_of_a_large_vocabulary(make):
    rng, labels = np.random.default_rng(0), np.arange(2500) % 2
    words = rng.lognormal(sigma=0.3, size=(2, 5000)) / (np.arange(5000) + 20)
    counts = sparse.csr_matrix(rng.multinomial(60, (words / words.sum(1, keepdims=True))[labels]))
    model = make(n_components=20, random_state=0)
    for start in range(0, 2000, 200):
        model.partial_fit(counts[start : start + 200], labels[start : start + 200], [0, 1])
    assert model.score(counts[2000:], labels[2000:]) > 0.75
