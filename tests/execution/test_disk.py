import errno
from unittest.mock import patch

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bench.planted import planted
from slda_fast import SLDAClassifier
from slda_fast._estimators.base import read_labels, target_for
from slda_fast._execution import Rows, Shard, open_corpus
from slda_fast._execution.counts import canonical_counts
from slda_fast._execution.disk import ScratchFile, ShardFile
from tests.all_estimators import ALL, VARIATIONAL, each
from tests.executions import Accumulator, assert_runs_tasks_like_memory, count_accumulators
from tests.interruption import assert_same_bits, interrupt

X, y, X_NEW, Y_NEW, _ = planted(seed=0)
SETTINGS = {"n_components": 10, "max_iter": 3, "tol": 0, "n_jobs": 1, "random_state": 0}


def spool(counts, rows, shard_size):
    cuts = (slice(row, row + shard_size) for row in range(0, counts.shape[0], shard_size))
    shards = (Shard.from_matrix(canonical_counts(counts[cut]), rows[cut]) for cut in cuts)
    return ShardFile(shards, counts.shape[1])


def spooled(model, counts, labels, shard_size):
    """An X for the model's `fit`, with a tally of the distinct labels."""
    values, sizes = np.unique(labels, return_counts=True)
    tally = read_labels(model, values), sizes.astype(float)
    target = target_for(model, *tally)
    on_disk = spool(counts, target.encode(read_labels(model, labels)), shard_size)
    on_disk.target, on_disk.tally = target, target.encode(*tally)
    return on_disk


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
