import numpy as np

from slda_fast import load
from tests.corpora import small_corpus
from tests.estimators import ALL, each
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
