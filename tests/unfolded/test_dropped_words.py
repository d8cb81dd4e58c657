"""The loss on the dropped words, against finite differences of its float64 form."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from slda_fast._unfolded import batches
from slda_fast._unfolded.held_back import SeedUse
from tests.unfolded import reference
from tests.unfolded.cases import CASES, L2_PENALTY, Case
from tests.unfolded.test_kernels import changes

DROPOUT = 0.3


def is_kept(row, n_entries, n_documents):
    """The kernel's draws: SplitMix64 of the epoch's seed and the row, then congruential steps."""
    rng = np.random.default_rng([0, SeedUse.EPOCH, 0, 0])
    rng.permutation(n_documents)
    draw = int(rng.integers(2**63)) + row
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        draw = (draw ^ draw >> shift) * factor % 2**64
    kept = []
    for _ in range(n_entries):
        draw = (draw * 6364136223846793005 + 1) % 2**64
        kept.append(draw >> 32 >= DROPOUT * 2**32)
    return np.array(kept, bool)


def total_loss(case, parameters):
    total = 0
    for row, document in enumerate(case.documents()):
        kept = is_kept(row, len(document.words), len(case.lengths))
        dropped = ~kept
        kept, scale = (kept, 1 / (1 - DROPOUT)) if kept.any() else (~kept, 1)
        seen = replace(
            document, counts=document.counts * kept * scale, generative_counts=np.zeros(len(kept))
        )
        total += reference.loss(parameters, seen, case.n_layers, case.parameters)
        theta = reference.last_theta(parameters, seen, case.n_layers)
        likelihoods = theta @ parameters.beta[-1][:, document.words]
        total -= (document.generative_counts * dropped) @ np.log(likelihoods)
    return total


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_objective_and_its_gradient_match_the_reference(target, case):
    rate, start = 0.01, case.parameters
    totals = case.train(adam=False, rate=rate, dropout=DROPOUT, predicts_dropped=True)
    assert totals.objective == pytest.approx(-total_loss(case, start), rel=1e-5)

    def mean_loss(name, step):
        moved = replace(start, **{name: getattr(start, name) + step})
        return total_loss(case, moved) / len(case.lengths) + L2_PENALTY / 2 * np.sum(moved.eta**2)

    unnormalised = totals.model.layers.table[..., : case.n_topics].transpose(1, 2, 0)
    steps = changes(start, replace(case.parameters_of(totals.model), beta=unnormalised))
    for name, values in vars(steps).items():
        gradient = -values / rate
        direction = gradient * np.abs(getattr(start, name)) / np.abs(gradient).max()
        expected = (mean_loss(name, 1e-5 * direction) - mean_loss(name, -1e-5 * direction)) / 2e-5
        assert np.sum(gradient * direction) == pytest.approx(expected, rel=5e-3), name


def test_threads_do_not_change_the_bits(target, monkeypatch):
    case = Case(20, 5, n_layers=3, lengths=(0, 3, 30, 80) * 50)
    options = {"batch_size": 17, "dropout": DROPOUT, "predicts_dropped": True}
    alone = case.train(adam=True, rate=0.1, **options)
    monkeypatch.setattr(batches, "_LEAST_WORK_FOR_A_THREAD", 1)
    shared = case.train(adam=True, rate=0.1, n_threads=3, **options)
    case.parameters_of(shared.model).map(assert_array_equal, case.parameters_of(alone.model))
