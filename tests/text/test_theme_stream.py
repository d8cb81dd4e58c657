import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from slda_fast import ThemeModel, load
from slda_fast._execution import open_corpus, parts
from slda_fast._execution.parts import DiskParts, PartSize
from slda_fast._models import prepared
from slda_fast._targets import fit_target, text_labels
from slda_fast._targets.tallies import joined_tallies, tally_labels
from tests.interruption import assert_same_bits, interrupt
from tests.systems import KILL, KILLED
from tests.tickets import NEW, TRAINING


def model():
    return ThemeModel(5, n_jobs=1, random_state=0)


def in_parts(texts, y, n_rows=50, weights=None):
    def source(read):
        cuts = (slice(start, start + n_rows) for start in range(0, len(texts), n_rows))
        return DiskParts(
            read(texts[cut], y[cut], None if weights is None else weights[cut], 1) for cut in cuts
        )

    return source


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(parts, "SHARD_TOKENS", 3000)
    monkeypatch.setattr(parts, "_MOST_PARTS_IN_A_MIX", 5)


SETS = TRAINING.text.map(lambda text: [w for w in ("parcel", "refund") if w in text])
LABELS = {
    "classes": TRAINING.queue,
    "numbers": TRAINING.hours,
    "sets": SETS,
    "table": TRAINING[["hours"]].assign(length=TRAINING.text.str.len()),
    "some unlabelled": TRAINING.queue.where(TRAINING.index >= 120),
}


@pytest.mark.parametrize("y", LABELS.values(), ids=LABELS)
def test_parts_that_fill_one_shard_give_the_fit_in_memory(y):
    weights = np.where(np.arange(400) // 50 == 3, 0, 1.0 + np.arange(400) % 2)
    streamed = model()
    streamed._fit_corpus(streamed._read_source(in_parts(TRAINING.text, y, weights=weights)))
    whole = model().fit(TRAINING.text, y, weights)
    assert_allclose(streamed.components_, whole.components_, atol=1e-4)
    assert_allclose(streamed.infer(NEW.text).scores, whole.infer(NEW.text).scores, atol=0.02)
    assert_array_equal(streamed._seen_texts.keys, whole._seen_texts.keys)


def test_each_shard_of_a_sorted_corpus_has_its_mix_of_labels(small_shards):
    rows = TRAINING.sort_values("outcome")
    texts = model()._read_source(in_parts(rows.text, rows.outcome, 40))
    ready = model()._prepare(texts, fit_target(*texts.tally))
    seen = []
    for counts in ready.theme_counts, ready.wording[1]:
        with open_corpus(counts, counts.tally, 1) as corpus:
            seen.append(corpus.total(lambda shard, *_: {"y": [shard.targets[:, 0].tolist()]})["y"])
    assert seen[0] == seen[1]
    assert len(seen[0]) > 3 and sum(map(len, seen[0])) == 400
    assert_allclose([np.mean(y) for y in seen[0]], np.mean(rows.outcome == "solved"), atol=0.2)


def test_a_sorted_file_and_a_sampled_vocabulary_lose_little(small_shards, monkeypatch, tmp_path):
    monkeypatch.setattr(prepared, "_WORDING_SAMPLE", PartSize(1, 1))
    rows = pd.concat([TRAINING] * 3).sort_values("queue")
    rows["text"] += [f" order{i}" for i in range(1200)]
    rows.to_csv(tmp_path / "sorted.csv")
    streamed = model().fit_file(tmp_path / "sorted.csv", "text", "queue")
    whole = model().fit(rows.text, rows.queue)
    assert streamed.score(NEW.text, NEW.queue) > whole.score(NEW.text, NEW.queue) - 0.03
    assert (streamed.text_columns_, streamed.label_column_) == (["text"], "queue")


def test_one_casing_serves_every_part():
    texts = ["Bu bir ve ile için çok ama daha gibi KIRIK"] * 30 + ["It is a KIRIK of the and"] * 10
    read = model()._read_source(in_parts(texts, ["a", "b"] * 20, 10))
    assert read.language == "tr"
    assert all(read.parts.gather(lambda part: "kırık" in part.tokens.words.tolist()))


def test_a_tally_of_many_numbers_keeps_their_extremes_and_their_mean():
    values = np.random.default_rng(0).exponential(size=9000)
    values[::9] = np.nan
    tallies = [tally_labels(text_labels(y), np.ones(4500), "auto") for y in np.split(values, 2)]
    labels, counts = joined_tallies(tallies, 9000)
    given = labels.given()
    assert len(given) < 2010
    assert (given.min(), given.max()) == (np.nanmin(values), np.nanmax(values))
    assert np.average(given, weights=counts[:-1]) == pytest.approx(np.nanmean(values), rel=0.06)
    assert counts[-1] == pytest.approx(1000, abs=5)


@pytest.mark.parametrize("n_saves", [1, 5, 6, 8])
def test_a_fit_resumes_to_the_same_bits_in_either_part(tmp_path, n_saves):
    path = tmp_path / "checkpoint"
    interrupt(model(), TRAINING.text, SETS, path, at=n_saves)
    with pytest.raises(ValueError, match=r"other data \(documents"):
        model().fit(TRAINING.text + " the", SETS, checkpoint=path)
    resumed = model().fit(TRAINING.text, SETS, checkpoint=path)
    assert_same_bits(resumed, model().fit(TRAINING.text, SETS))
    assert not path.exists()


KILLED_AT_THE_EIGHTH_SAVE = f"""
import os, sys
from slda_fast import _cli
from slda_fast._execution import checkpoint
checkpoint.WORK_PER_SAVE, save, saves = 0, checkpoint.FileCheckpoint.save, []
def save_and_die(*arguments):
    saves.append(save(*arguments))
    if len(saves) == 8:
        os.kill(os.getpid(), {KILL:d})
checkpoint.FileCheckpoint.save = save_and_die
_cli.main(sys.argv[1:])
"""


def test_a_killed_command_resumes_to_the_same_bits(tmp_path, monkeypatch, capsys):
    from slda_fast._cli import main

    monkeypatch.chdir(tmp_path)
    TRAINING.to_csv("tickets.csv")
    command = "fit tickets.csv --text text --label queue --method themes --stream --jobs 1"
    fit = command.split()
    again = [*fit, "-o", "resumed.slda", "--checkpoint", "checkpoint"]
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_THE_EIGHTH_SAVE, *again], check=False)
    assert killed.returncode == KILLED
    assert main(again) == main([*fit, "-o", "whole.slda"]) == 0
    assert "Found progress" in capsys.readouterr().err
    assert_same_bits(load("resumed.slda"), load("whole.slda"))
