import errno
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from bench.planted import planted
from slda_fast import SLDAClassifier, SLDARegressor
from slda_fast._execution import Rows, disk, open_corpus
from slda_fast._execution.scratch import ScratchFile
from slda_fast._targets import LabelTally, text_labels
from tests.all_estimators import ALL, VARIATIONAL, each
from tests.executions import Accumulator, assert_runs_tasks_like_memory, count_accumulators
from tests.interruption import assert_same_bits, interrupt

X, y, X_NEW, Y_NEW, _ = planted(seed=0)
SETTINGS = {"n_components": 10, "max_iter": 3, "tol": 0, "n_jobs": 1, "random_state": 0}


def spool(counts, rows, shard_size):
    batches = (
        (counts[row : row + 10], rows[row : row + 10]) for row in range(0, counts.shape[0], 10)
    )
    with patch.object(disk, "SHARD_DOCUMENTS", shard_size):
        return disk.Spool(batches, counts.shape[1], None, rows)


def spooled(model, counts, labels, shard_size, tally=None, checkpoint=None):
    """An X for the model's `fit`. By default the tally has every distinct label."""
    values, sizes = tally or np.unique(labels, return_counts=True)
    starts = range(0, len(labels), 10)
    batches = ((counts[row : row + 10], text_labels(labels[row : row + 10])) for row in starts)
    tally = LabelTally(text_labels(values), np.asarray(sizes, float))
    with patch.object(disk, "SHARD_DOCUMENTS", shard_size):
        return model._spool(batches, counts.shape[1], tally, checkpoint)


def fit_from_disk(model, *arguments):
    return model.fit(spooled(model, *arguments), None)


def test_tasks_run_as_in_memory():
    assert_runs_tasks_like_memory(
        lambda counts, rows: open_corpus(spool(counts, rows, 20), rows, 1)
    )


def test_accumulators_do_not_grow_with_the_shards():
    rows = Rows.unlabelled(len(y))
    with open_corpus(spool(X, rows, 10), rows, 1) as corpus:
        assert corpus.n_shards == 60
        assert corpus.update(count_accumulators)[0]["sum"].most_alive <= Accumulator.FEW


@each(ALL)
def test_a_fit_matches_the_one_in_memory(make):
    labels = np.where(np.arange(len(y)) % 5, y, np.nan)
    settings = SETTINGS | {"missing_label": np.nan, "learn_doc_topic_prior": True}
    model, local = fit_from_disk(make(**settings), X, labels, 250), make(**settings).fit(X, labels)
    if make in VARIATIONAL.values():
        assert_allclose(model.objective_history_, local.objective_history_, rtol=1e-4)
    assert model.score(X_NEW, Y_NEW) == pytest.approx(local.score(X_NEW, Y_NEW), abs=0.02)


def test_one_shard_gives_the_bits_of_memory():
    model = fit_from_disk(SLDAClassifier(**SETTINGS, class_weight="balanced"), X, y, 600)
    assert_same_bits(model, SLDAClassifier(**SETTINGS, class_weight="balanced").fit(X, y))


def spooled_targets(values, checkpoint=None):
    counts = spooled(SLDARegressor(), X, values, 250, ([-5, 1, 9], [1, 0, 1]), checkpoint)
    with open_corpus(counts, counts.tally, 1) as corpus:
        _, state = corpus.update(lambda shard, *_: ({}, {"targets": shard.targets[:, 0]}))
        return corpus.fetch(state)["targets"]


def test_numbers_that_the_tally_lacks_are_standardised_like_it():
    values = np.linspace(-5, 9, len(y))
    assert_array_equal(spooled_targets(values), (values - 2) / 7)


def test_a_version_1_checkpoint_gets_the_bits_that_its_digest_holds():
    values = np.linspace(-5, 9, len(y))
    old = Path(__file__).parents[1] / "saved_checkpoints/version-1/slda-regressor.checkpoint"
    assert_array_equal(spooled_targets(values, old), np.interp(values, [-5, 9], [-1, 1]))


@each(ALL)
def test_a_fit_from_disk_resumes_to_the_same_bits(make, tmp_path):
    counts = spooled(make(**SETTINGS), X, y, 250)
    interrupt(make(**SETTINGS), counts, None, tmp_path / "fit")
    resumed = make(**SETTINGS).fit(counts, None, checkpoint=tmp_path / "fit")
    assert_same_bits(resumed, make(**SETTINGS).fit(counts, None))


def test_a_shard_of_empty_documents_is_kept():
    counts = X.multiply((np.arange(len(y)) >= 100)[:, None]).tocsr()
    model = fit_from_disk(SLDAClassifier(**SETTINGS), counts, y, 100)
    local = SLDAClassifier(**SETTINGS).fit(counts, y)
    assert_allclose(model.objective_history_, local.objective_history_, rtol=1e-4)


def test_a_full_disk_is_named():
    scratch, full = ScratchFile(), OSError(errno.ENOSPC, "No space left on device")
    with patch.object(scratch, "_file") as file, pytest.raises(OSError, match=r"No space.*TMPDIR"):
        file.seek.return_value, file.write.side_effect = 0, full
        scratch.append({"values": np.ones(3)})
