from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from slda_fast._execution import Team
from slda_fast._kernels import aligned_zeros, padded
from slda_fast._unfolded import batches
from slda_fast._unfolded.held_back import SeedUse
from tests.unfolded import reference
from tests.unfolded.cases import CASES, L2_PENALTY, Case

each_case = pytest.mark.parametrize("case", CASES, ids=str)


def assert_close(actual, expected, share_of_largest):
    for name, values in vars(expected).items():
        tolerance = share_of_largest * np.abs(values).max()
        assert_allclose(getattr(actual, name), values, rtol=0, atol=tolerance, err_msg=name)


def changes(before, after):
    """In log β and log α, and in η and b."""
    logs = {
        name: np.log(getattr(after, name) / getattr(before, name)) for name in ("beta", "alpha")
    }
    return replace(after.map(np.subtract, before), **logs)


def slope_along(case, name, direction):
    """By central differences of the reference's loss."""
    start = case.parameters

    def loss(step):
        moved = replace(start, **{name: getattr(start, name) + step * direction})
        return reference.mean_loss(moved, case.documents(), case.n_layers, L2_PENALTY, start)

    return (loss(1e-5) - loss(-1e-5)) / 2e-5


@each_case
def test_the_reference_gradient_matches_finite_differences(case):
    rng = np.random.default_rng(0)
    gradient = reference.mean_gradient(case.parameters, case.documents(), case.n_layers, L2_PENALTY)
    for name, values in vars(case.parameters).items():
        direction = values * rng.normal(size=values.shape)
        expected = slope_along(case, name, direction)
        assert np.sum(getattr(gradient, name) * direction) == pytest.approx(expected, rel=1e-5)


@each_case
def test_the_kernel_gradient_matches_finite_differences(target, case):
    """The exponentiated gradient's step is the gradient times the rate."""
    rate, start = 0.01, case.parameters
    totals = case.train(adam=False, rate=rate)
    layers = totals.model.layers
    unnormalised = layers.table[..., : case.n_topics].transpose(1, 2, 0)
    step = changes(start, replace(case.parameters_of(totals.model), beta=unnormalised))
    for name, values in vars(step).items():
        gradient = -values / rate
        direction = gradient * np.abs(getattr(start, name))
        direction /= np.abs(gradient).max()
        expected = slope_along(case, name, direction)
        assert np.sum(gradient * direction) == pytest.approx(expected, rel=5e-3), name


@each_case
def test_proportions_and_entry_shares_match_the_reference(target, case):
    shares = aligned_zeros((case.counts.nnz, padded(case.n_topics)))
    with Team(1) as team:
        proportions = case.model().layers.infer(case.shard, team, shares)
    for d, document in enumerate(case.documents()):
        expected = reference.proportions(case.parameters, document, case.n_layers)
        assert_allclose(proportions[d], expected, rtol=2e-5)
        *_, (_, _, phi) = reference.layers(case.parameters, document, case.n_layers)
        entries = shares[case.counts.indptr[d] : case.counts.indptr[d + 1], : case.n_topics]
        assert_allclose(entries, phi * document.counts[:, None] / document.counts.sum(), rtol=5e-5)


@each_case
def test_the_objective_is_the_negative_loss(target, case):
    start = case.parameters
    losses = [
        reference.loss(start, document, case.n_layers, start) for document in case.documents()
    ]
    assert case.train(adam=True, rate=0.1).objective == pytest.approx(-sum(losses), rel=1e-5)


@each_case
@pytest.mark.parametrize("adam", [False, True], ids=["eg", "adam"])
def test_an_epoch_of_steps_matches_the_reference(target, case, adam):
    rate, parameters, optimiser = 0.05, case.parameters, reference.Adam(case.parameters)
    order = np.random.default_rng([0, SeedUse.EPOCH, 0, 0]).permutation(9).reshape(3, 3)
    for number, batch in enumerate(order):
        documents = [case.document(d) for d in batch]
        slope = reference.mean_gradient(parameters, documents, case.n_layers, L2_PENALTY)
        if adam:
            moving = (case.counts[batch].getnnz(axis=0) > 0) | (number == 2)
            parameters = optimiser.step(parameters, slope, rate, moving)
        else:
            parameters = reference.exponentiated_gradient_step(parameters, slope, rate)
    trained = case.parameters_of(case.train(adam, rate, batch_size=3).model)
    # Adam divides by the gradient's size, and so magnifies the rounding of one near 0.
    tolerance = 2e-2 if adam else 1e-3
    assert_close(changes(case.parameters, trained), changes(case.parameters, parameters), tolerance)


@pytest.mark.parametrize("adam", [False, True], ids=["eg", "adam"])
def test_the_running_totals_stay_true_under_huge_steps(target, adam):
    case = Case(6, 3, n_layers=3, lengths=(20,) * 300)
    layers = case.train(adam, rate=1e3, batch_size=2).model.layers
    assert_allclose(layers.totals, layers.table.sum(axis=0), rtol=1e-3)
    assert not layers.table[..., 6:].any()


@pytest.mark.parametrize("tied", [True, False])
def test_threads_and_calls_do_not_change_the_bits(target, monkeypatch, tied):
    case = Case(20, 5, n_layers=3, tied=tied, lengths=(0, 3, 30, 80) * 50)
    alone = case.train(adam=True, rate=0.1, batch_size=17, dropout=0.4)
    monkeypatch.setattr(batches, "_LEAST_WORK_FOR_A_THREAD", 1)
    monkeypatch.setattr(batches, "_MOST_WORK_IN_A_CALL", 2**18)
    for n_threads in 2, 7:
        shared = case.train(adam=True, rate=0.1, batch_size=17, dropout=0.4, n_threads=n_threads)
        assert shared.objective == alone.objective
        assert_array_equal(shared.topic_tokens, alone.topic_tokens)
        case.parameters_of(shared.model).map(assert_array_equal, case.parameters_of(alone.model))


def test_threads_that_never_come_leave_their_share_to_the_rest(monkeypatch):
    case = Case(20, 5, n_layers=3, lengths=(30,) * 50)
    alone = case.train(adam=True, rate=0.1, batch_size=10)
    monkeypatch.setattr(batches, "_LEAST_WORK_FOR_A_THREAD", 1)
    monkeypatch.setattr(Team, "map", lambda _team, work, ranges: [work(*ranges[0], 2)])
    shared = case.train(adam=True, rate=0.1, batch_size=10, n_threads=4)
    assert_array_equal(shared.model.layers.table, alone.model.layers.table)


def test_dropout_leaves_out_its_share_of_the_words(target):
    case = Case(4, 2, n_layers=2, lengths=(4000,), n_words=4000)
    after = case.train(adam=False, rate=1, dropout=0.3).model.layers.table
    untouched = (after == case.model().layers.table).all(axis=(1, 2))
    assert untouched.mean() == pytest.approx(0.3, abs=0.03)


def test_a_document_never_loses_all_its_words(target):
    case = Case(4, 2, n_layers=2, lengths=(1,))
    dropped, whole = case.train(False, rate=1, dropout=0.99), case.train(False, rate=1)
    assert_array_equal(dropped.model.layers.table, whole.model.layers.table)
