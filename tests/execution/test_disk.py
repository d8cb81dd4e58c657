import errno
from unittest.mock import patch

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bench.planted import planted
from slda_fast import SLDAClassifier, SLDARegressor
from slda_fast._execution import Rows, disk, open_corpus
from slda_fast._execution.scratch import ScratchFile
from tests.all_estimators import ALL, VARIATIONAL, each
from tests.executions import Accumulator, assert_runs_tasks_like_memory, count_accumulators
from tests.interruption import assert_same_bits, interrupt

X, y, X_NEW, Y_NEW, _ = planted(seed=0)
SETTINGS = {"n_components": 10, "max_iter": 3, "tol": 0, "n_jobs": 1, "random_state": 0}


def spool(counts, labels, shard_size, keys):
    starts = range(0, len(labels), 10)
    batches = ((counts[row : row + 10], labels[row : row + 10].astype(float)) for row in starts)
    with patch.object(disk, "SHARD_DOCUMENTS", shard_size):
        return disk.Spool(batches, counts.shape[1], np.asarray(keys, dtype=float))


def spooled(counts, labels, shard_size):
    """The arguments of `fit`, with a weighted row of y for each distinct label."""
    values, sizes = np.unique(labels, return_counts=True)
    return spool(counts, labels, shard_size, values), values, sizes


def test_tasks_run_as_in_memory():
    def open_spool(counts, rows):
        return open_corpus(spool(counts, rows.targets, 20, rows.targets), rows, 1)

    assert_runs_tasks_like_memory(open_spool)


def test_accumulators_do_not_grow_with_the_shards():
    with open_corpus(spool(X, y, 10, [0, 3]), Rows.unlabelled(2), 1) as corpus:
        assert corpus.n_shards == 60
        assert corpus.update(count_accumulators)[0]["sum"].most_alive <= Accumulator.FEW


@each(ALL)
def test_a_fit_matches_the_one_in_memory(make):
    labels = np.where(np.arange(len(y)) % 5, y, np.nan)
    settings = SETTINGS | {"missing_label": np.nan, "learn_doc_topic_prior": True}
    model, local = make(**settings).fit(*spooled(X, labels, 250)), make(**settings).fit(X, labels)
    if make in VARIATIONAL.values():
        assert_allclose(model.objective_history_, local.objective_history_, rtol=1e-4)
    assert model.score(X_NEW, Y_NEW) == pytest.approx(local.score(X_NEW, Y_NEW), abs=0.02)


def test_one_shard_gives_the_bits_of_memory():
    model = SLDAClassifier(**SETTINGS, class_weight="balanced").fit(*spooled(X, y, 600))
    assert_same_bits(model, SLDAClassifier(**SETTINGS, class_weight="balanced").fit(X, y))


def test_numbers_that_the_summary_lacks_are_standardised_like_it():
    model, values = SLDARegressor(), np.linspace(-5, 9, len(y))
    summary = [-5, 1, 9]
    with model._training(spool(X, values, 250, summary), summary, [1, 0, 1], True) as opened:
        _, state = opened[0].update(lambda shard, *_: ({}, {"targets": shard.targets}))
        assert_allclose(opened[0].fetch(state)["targets"], (values - 2) / 7, atol=1e-12)
        model._prepare_inference = lambda: None


@each(ALL)
def test_a_fit_from_disk_resumes_to_the_same_bits(make, tmp_path):
    counts, values, sizes = spooled(X, y, 250)
    interrupt(make(**SETTINGS), counts, values, tmp_path / "fit", sample_weight=sizes)
    resumed = make(**SETTINGS).fit(counts, values, sizes, checkpoint=tmp_path / "fit")
    assert_same_bits(resumed, make(**SETTINGS).fit(counts, values, sizes))


def test_a_shard_of_empty_documents_is_kept():
    counts = X.multiply((np.arange(len(y)) >= 100)[:, None]).tocsr()
    model = SLDAClassifier(**SETTINGS).fit(*spooled(counts, y, 100))
    local = SLDAClassifier(**SETTINGS).fit(counts, y)
    assert_allclose(model.objective_history_, local.objective_history_, rtol=1e-4)


def test_a_full_disk_is_named():
    scratch, full = ScratchFile(), OSError(errno.ENOSPC, "No space left on device")
    with patch.object(scratch, "_file") as file, pytest.raises(OSError, match=r"No space.*TMPDIR"):
        file.seek.return_value, file.write.side_effect = 0, full
        scratch.append({"values": np.ones(3)})
