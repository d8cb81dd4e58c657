import numpy as np
from scipy.special import expit, logit
from sklearn.metrics import f1_score

from slda_fast._targets.label_sets import best_cuts


def calibrated_scores(n_documents, seed):
    rng = np.random.default_rng(seed)
    scores = logit(np.geomspace(0.2, 0.002, 30)) + rng.normal(scale=2, size=(n_documents, 30))
    return scores, rng.random(scores.shape) < expit(scores)


def test_the_cuts_raise_f1_on_new_documents():
    scores, present = calibrated_scores(1000, 0)
    cuts = best_cuts(scores, present, np.ones(scores.shape), present.mean(axis=0) + 1e-3)
    scores, present = calibrated_scores(10_000, 1)
    for average, gain in ("micro", 0.03), ("macro", 0.08):
        at_a_half = f1_score(present, scores > 0, average=average)
        assert f1_score(present, scores > cuts, average=average) > at_a_half + gain


def test_missing_cells_do_not_count():
    scores, present = calibrated_scores(500, 0)
    known, rates = np.random.default_rng(0).random(scores.shape) < 0.5, present.mean(axis=0) + 1e-3
    cuts = best_cuts(scores, present, known * 1.0, rates)
    assert cuts.any()
    np.testing.assert_array_equal(cuts, best_cuts(scores, present | ~known, known * 1.0, rates))
    assert not best_cuts(scores, present, np.zeros(scores.shape), rates).any()
