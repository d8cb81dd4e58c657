"""A weight is a repeated row, and a class weight multiplies the response alone."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import OptimizeResult

from slda_fast._lda.plain import Sweeps
from slda_fast._lda.topics import CorpusSize
from slda_fast._variational import em, softmax
from tests.corpora import small_corpus
from tests.reference.bridge import ESTIMATORS, library_corpus, library_model, library_state
from tests.reference.cases import KINDS, draw_gammas, draw_model, varied_documents

kinds = pytest.mark.parametrize("kind", KINDS)
starts = pytest.mark.parametrize("init", ["blocks", "random"])


def weighted_and_repeated_fits(kind, init):
    rng = np.random.default_rng(0)
    X, y = small_corpus(n_documents=60, length=8)
    y = y + (kind == "gaussian") * rng.normal(size=len(y))
    y[rng.random(len(y)) < 0.2] = np.nan
    repeats = rng.integers(4, size=len(y))

    def fit(rows, weights):
        model = ESTIMATORS[kind](
            6, init=init, learn_doc_topic_prior=True, missing_label=np.nan, l2_penalty=1.0,
            max_iter=5, tol=0, n_jobs=1, random_state=0,
        )  # fmt: skip
        return model.fit(X[rows], y[rows], weights)

    return fit(np.arange(len(y)), repeats), fit(np.repeat(np.arange(len(y)), repeats), None)


def gradient_descent(loss, start, **_options):
    """Fixed steps, which do not magnify the rounding of float32 sums as a line search does."""
    for _ in range(30):
        start = start - 0.02 * loss(start)[1]
    return OptimizeResult(x=start)


@kinds
@starts
def test_an_integer_weight_equals_repeating_the_row_in_every_element(kind, init, monkeypatch):
    monkeypatch.setattr(softmax, "minimize", gradient_descent)
    weighted, repeated = weighted_and_repeated_fits(kind, init)
    assert np.abs(repeated.coef_).max() > 0.3
    names = ["objective_history_", "components_", "doc_topic_prior_", "coef_", "intercept_"]
    for name in names + ["signal_probability_", "noise_coef_"] * (kind in ("nuf", "ncf")):
        actual, expected = getattr(weighted, name), getattr(repeated, name)
        assert_allclose(actual, expected, rtol=1e-4, atol=1e-5, err_msg=name)


@kinds
@starts
def test_an_integer_weight_gives_nearly_the_same_fit_with_the_real_solver(kind, init):
    weighted, repeated = weighted_and_repeated_fits(kind, init)
    assert_allclose(weighted.objective_history_, repeated.objective_history_, rtol=1e-4)
    assert_allclose(weighted.components_, repeated.components_, rtol=1e-2, atol=1e-3)
    assert_allclose(weighted.doc_topic_prior_, repeated.doc_topic_prior_, rtol=1e-3)
    # L-BFGS-B stops short of its maximum, at a point that depends on the rounding.
    for name in ("coef_", "intercept_"):
        actual, expected = getattr(weighted, name), getattr(repeated, name)
        assert_allclose(actual, expected, rtol=0, atol=0.03 * np.abs(expected).max(), err_msg=name)


@kinds
def test_a_rows_label_weight_multiplies_the_models(target, kind):
    rng = np.random.default_rng(0)
    model = draw_model(rng, kind, 5, 3, 140, 2.0)
    documents = list(varied_documents(rng, model).values())
    start = library_state(model, draw_gammas(rng, model, documents))

    def iteration(of_model, of_rows):
        corpus = library_corpus(documents, 140, of_rows)
        theirs = library_model(replace(model, label_weight=of_model))
        value, statistics, state = em.expect(
            corpus, theirs, start, Sweeps(3, 0), CorpusSize.of(corpus)
        )
        moved = theirs.response.maximised(corpus, state, statistics)
        return value, statistics["word_counts"], *moved.parameters().values()

    for actual, expected in zip(iteration(0.5, 8.0), iteration(4.0, 1.0), strict=True):
        assert_allclose(actual, expected, rtol=1e-4)
