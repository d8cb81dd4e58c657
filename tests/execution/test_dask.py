import os
import threading
import time
from unittest.mock import patch

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from bench.planted import planted
from slda_fast import SLDAClassifier, ThemeModel
from slda_fast._execution import Rows, open_corpus
from slda_fast._lda.starts import staged
from slda_fast._variational import softmax
from tests.all_estimators import ALL, CLASSIFIERS, VARIATIONAL, VARIATIONAL_CLASSIFIERS, each
from tests.corpora import small_corpus
from tests.executions import (
    Accumulator,
    assert_runs_tasks_like_memory,
    count_accumulators,
    count_passes,
)
from tests.interruption import assert_same_bits, interrupt
from tests.systems import KILL
from tests.tickets import TRAINING

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")
cluster = pytest.importorskip("slda_fast._execution.cluster")

X, y, X_NEW, Y_NEW, _ = planted(seed=0)
SETTINGS = {"n_components": 10, "max_iter": 3, "tol": 0, "random_state": 0}


@pytest.fixture(scope="module")
def client():
    with (
        # Dask would call a killed worker for 30 seconds.
        dask.config.set({"distributed.comm.timeouts.connect": "5s"}),
        # It would also give up on a replacement that a busy machine takes 15 seconds to start.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "5m"}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as local,
        distributed.Client(local) as client,
    ):
        yield client


def blocks(matrix, n_rows=300, n_columns=-1):
    return da.from_array(matrix, chunks=(n_rows, n_columns), asarray=False)


def from_blocks(parts, n_words):
    meta = sparse.csr_matrix((0, 0))
    return da.concatenate(
        [da.from_delayed(dask.delayed(part), (np.nan, n_words), meta=meta) for part in parts]
    )


def open_blocks(matrix, rows, n_rows):
    return open_corpus(cluster.DaskCounts(blocks(matrix, n_rows), 1), rows, 1)


def kill_a_worker(client, index=0):
    client.wait_for_workers(2, timeout=300)
    os.kill(sorted(client.run(os.getpid).items())[index][1], KILL)


def assert_matches_the_local_fit(model, make):
    local = make(**SETTINGS).fit(X, y)
    if make in VARIATIONAL.values():
        assert_allclose(model.objective_history_, local.objective_history_, rtol=1e-4)
    slack = 0.01 if make in VARIATIONAL.values() else 0.02  # the mini-batches differ
    assert model.score(X_NEW, Y_NEW) == pytest.approx(local.score(X_NEW, Y_NEW), abs=slack)


def test_fit_needs_a_client():
    with pytest.raises(ValueError, match=r"no distributed\.Client"):
        SLDAClassifier().fit(blocks(X), y)


@each(ALL)
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_predictions_are_lazy_and_equal_the_local_ones(make, dtype):
    counts, labels = small_corpus()
    counts = counts.astype(dtype)
    labels = np.array(["a", "bb"])[labels % 2] if make in CLASSIFIERS.values() else labels
    model = make(**SETTINGS).fit(counts, labels)
    names = ["transform", "predict", "predict_proba", "decision_function"]
    methods = [getattr(model, name) for name in names if hasattr(model, name)]
    expected = [method(counts) for method in methods]
    uneven = from_blocks([counts[:7], counts[:0], counts[7:]], counts.shape[1]).astype(dtype)
    lazy = [(method(blocks(counts, 40, 25)), method(uneven)) for method in methods]
    model.fit(counts, labels[::-1])
    for results, values in zip(lazy, expected, strict=True):
        for result in results:
            assert result.dtype == values.dtype
            assert_array_equal(result.compute(scheduler="sync"), values, strict=True)


def test_the_wrong_width_is_refused_before_anything_is_computed():
    with pytest.raises(ValueError, match="499 features"):
        SLDAClassifier(**SETTINGS).fit(X, y).predict(blocks(X[:, :499]))


def test_tasks_run_as_in_memory(client):
    assert_runs_tasks_like_memory(lambda counts, rows: open_blocks(counts, rows, 20))


@each({name: ALL[name] for name in ALL if name not in VARIATIONAL_CLASSIFIERS})
def test_a_fit_matches_the_local_one(client, make):
    model = make(**SETTINGS).fit(blocks(X), da.from_array(y, 170))
    assert_matches_the_local_fit(model, make)
    assert model.perplexity(blocks(X)) == pytest.approx(model.perplexity(X))
    assert model.score(blocks(X), da.from_array(y)) == model.score(X, y)


def test_partial_fit_takes_blocks_of_unknown_size_and_weights(client):
    weights, uneven = 1.0 + y, from_blocks([X[:0], X[:7], X[7:]], X.shape[1])
    model = SLDAClassifier(**SETTINGS).partial_fit(uneven, y, range(4), da.from_array(weights))
    local = SLDAClassifier(**SETTINGS).partial_fit(X, y, range(4), weights)
    assert_allclose(model.components_, local.components_, rtol=1e-4)
    assert_allclose(
        model.partial_fit(uneven, y).components_, local.partial_fit(X, y).components_, rtol=1e-3
    )


@pytest.mark.parametrize(
    ("counts", "labels", "cause"),
    [
        (lambda: blocks(-X), y, "Negative values"),
        (lambda: blocks(X), y[1:], "600 documents, but y has 599"),
        (lambda: from_blocks([X[:9], X[9:, :499]], 500), y, "500 columns, but a block .* 499"),
        (lambda: from_blocks([X[:0]], 500), [], "no documents"),
        (lambda: da.ones(600), y, "1-D"),
    ],
)
def test_bad_input_is_named(client, counts, labels, cause):
    with pytest.raises(ValueError, match=cause):
        SLDAClassifier().fit(counts(), labels)


def test_accumulators_do_not_grow_with_the_shards(client):
    with open_blocks(X, Rows.unlabelled(600), 15) as corpus:
        assert corpus.n_shards == 40
        assert corpus.update(count_accumulators)[0]["sum"].most_alive <= Accumulator.FEW


def test_shards_and_states_stay_on_their_workers_and_go_with_the_corpus(client):
    with open_blocks(X, Rows.unlabelled(600), 100) as corpus:
        state = None
        for _ in range(3):
            _, state = corpus.update(count_passes, state=state)
        homes = client.who_has(corpus.shards + state.futures)
        shard_homes = [homes[future.key] for future in corpus.shards]
        assert shard_homes == [homes[future.key] for future in state.futures]
        assert [len(home) for home in shard_homes] == [1] * 6
        assert len({home[0] for home in shard_homes}) == 2
    del state
    for _ in range(600):
        if not any(client.has_what().values()):
            break
        time.sleep(0.05)
    assert not any(client.has_what().values())


def test_a_resumed_fit_that_loses_a_worker_gives_the_same_bits(client, tmp_path, monkeypatch):
    # Each pass is a round trip, and a full fit makes over a hundred.
    monkeypatch.setattr(staged, "_WELL_EXPLAINED", np.inf)
    monkeypatch.setattr(softmax, "_START_ITERATIONS", 3)
    monkeypatch.setattr(softmax, "_STEP_ITERATIONS", 1)
    alone = SLDAClassifier(**SETTINGS).fit(blocks(X), y)
    assert_matches_the_local_fit(alone, SLDAClassifier)
    interrupt(SLDAClassifier(**SETTINGS), blocks(X), y, tmp_path / "fit", at=2)
    update, passes = cluster.DaskCorpus.update, []

    def update_and_kill(*arguments, **options):
        passes.append(update(*arguments, **options))
        if len(passes) == 1:
            kill_a_worker(client)
        return passes[-1]

    with patch.object(cluster.DaskCorpus, "update", update_and_kill):
        resumed = SLDAClassifier(**SETTINGS).fit(blocks(X), y, checkpoint=tmp_path / "fit")
    assert len(passes) == 2
    assert_same_bits(resumed, alone)


def slow_sum(shard, _team, state, carried):
    time.sleep(0.1)
    return carried + state["passes"].sum()


def test_a_relay_survives_a_worker_killed_while_it_runs(client):
    client.wait_for_workers(2, timeout=300)
    with open_blocks(X, Rows.unlabelled(600), 100) as corpus:
        state = None
        for _ in range(3):
            _, state = corpus.update(count_passes, state=state)
        killer = threading.Timer(0.2, kill_a_worker, [client, 1])
        killer.start()
        assert corpus.relay(slow_sum, 0, state=state) == 3 * 600
        killer.join()


def test_themes_from_text_have_the_same_bits_after_a_worker_is_killed(client):
    frame = pytest.importorskip("dask.dataframe").from_pandas(TRAINING, 4)
    client.wait_for_workers(2, timeout=300)
    model = ThemeModel(5, n_jobs=1, random_state=0)
    alone = clone(model).fit(frame.text, frame.outcome)
    in_rounds, epochs = cluster.DaskCorpus.in_rounds, []

    def train_and_kill(*arguments, **options):
        epochs.append(in_rounds(*arguments, **options))
        if len(epochs) == 2:
            kill_a_worker(client)
        return epochs[-1]

    with patch.object(cluster.DaskCorpus, "in_rounds", train_and_kill):
        model.fit(frame.text, frame.outcome)
    assert len(epochs) > 2
    assert_same_bits(model, alone)
