import json
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import slda_fast
from slda_fast import FactorizedSLDAClassifier, SLDAClassifier, ThemeModel, UnfoldedSLDAClassifier
from slda_fast._execution import checkpoint as checkpoints
from slda_fast._model_file import read_archive, write_archive
from tests.all_estimators import ALL, each
from tests.corpora import small_corpus
from tests.interruption import (
    Interrupted,
    assert_same_bits,
    interrupt,
    interrupted_at,
    resumed_or_set_aside,
)
from tests.saved_checkpoints.write import COUNT_FITS, TEXT_FITS, fit_texts
from tests.saved_models.write import LetterCounts
from tests.systems import not_on_windows
from tests.toy_text import reviews

X, y = small_corpus()
SETTINGS = {"n_components": 5, "max_iter": 4, "tol": 0, "n_jobs": 1, "random_state": 0}
SAVED = Path(__file__).parents[1] / "saved_checkpoints"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fit.checkpoint"


def resume_after_every_save(model, path):
    """Returns how many runs the fit took."""
    for runs in range(1, 200):
        try:
            with interrupted_at(1):
                model.fit(X, y, checkpoint=path)
            return runs
        except Interrupted:
            assert not hasattr(model, "components_")
    pytest.fail("the fit makes no progress")


@each(ALL)
def test_a_fit_resumes_to_the_same_bits_from_every_save(make, path):
    model = make(**SETTINGS, learn_doc_topic_prior=True)
    assert resume_after_every_save(model, path) > SETTINGS["max_iter"]
    assert_same_bits(model, make(**SETTINGS, learn_doc_topic_prior=True).fit(X, y))
    assert not list(path.parent.iterdir())


@pytest.mark.parametrize("seed", range(3))
def test_several_starts_resume_with_the_best_so_far(path, seed):
    settings = SETTINGS | {"n_init": 3, "init": "random", "max_iter": 2, "random_state": seed}
    model = FactorizedSLDAClassifier(**settings)
    # Each start is saved, and each iteration before and after the gates are freed.
    assert resume_after_every_save(model, path) == 3 * (1 + 2 + 2) + 1
    assert_same_bits(model, FactorizedSLDAClassifier(**settings).fit(X, y))


def test_a_fit_without_a_random_state_keeps_its_seed(path, tmp_path):
    settings = SETTINGS | {"random_state": None, "n_init": 4, "init": "random"}
    interrupt(SLDAClassifier(**settings), X, y, path, at=1)
    twin = tmp_path / "twin"
    twin.write_bytes(path.read_bytes())
    assert_same_bits(*(SLDAClassifier(**settings).fit(X, y, checkpoint=p) for p in (path, twin)))


KILLED_FIT = """
import os, signal, sys
from slda_fast._execution import checkpoint
from tests.execution.test_checkpoint import ALL, SETTINGS, X, y

# The process dies in the middle of its third save of progress.
checkpoint.WORK_PER_SAVE, syncs = 0, iter(range(3))
os.fsync = lambda _: next(syncs, None) is None and os.kill(os.getpid(), signal.SIGKILL)
for name, make in ALL.items():
    if (child := os.fork()) == 0:
        make(**SETTINGS).fit(X, y, checkpoint=os.path.join(sys.argv[1], name))
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


@not_on_windows("fork")
def test_a_fit_killed_while_it_saves_resumes_to_the_same_bits(tmp_path):
    command = [sys.executable, "-c", KILLED_FIT, tmp_path]
    endings = subprocess.check_output(command, cwd=Path(__file__).parents[2]).split()
    assert list(map(int, endings)) == [-signal.SIGKILL] * len(ALL)
    for name, make in ALL.items():
        assert read_archive(tmp_path / name, "checkpoint")["progress"]
        resumed = make(**SETTINGS).fit(X, y, checkpoint=tmp_path / name)
        assert_same_bits(resumed, make(**SETTINGS).fit(X, y))
    assert not list(tmp_path.iterdir())


def one_more_token():
    changed = X.copy()
    changed.data[-1] += 1
    return changed


@pytest.mark.parametrize(
    ("model", "data", "cause"),
    [
        (SLDAClassifier(**SETTINGS), (one_more_token(), y), r"other data \(documents\)"),
        (SLDAClassifier(**SETTINGS), (X, y[::-1]), r"other data \(labels\)"),
        (SLDAClassifier(**SETTINGS), (X, y, 2.0), r"other data \(weights\)"),
        (SLDAClassifier(**SETTINGS), (X, y + 1), r"other settings \(classes\)"),
        (SLDAClassifier(**SETTINGS, class_weight={0: 2}), (X, y), r"\(class_weight\)"),
        (SLDAClassifier(**SETTINGS, doc_topic_prior=np.ones(5)), (X, y), r"\(doc_topic_prior\)"),
        (SLDAClassifier(**SETTINGS | {"random_state": 1}), (X, y), r"\(random_state\)"),
        (FactorizedSLDAClassifier(**SETTINGS), (X, y), r"other settings \(estimator\)"),
    ],
)
def test_another_fits_checkpoint_is_refused_and_kept(path, model, data, cause):
    interrupt(SLDAClassifier(**SETTINGS), X, y, path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=cause):
        model.fit(*data, checkpoint=path)
    assert path.read_bytes() == before


def test_what_cannot_change_the_result_may_differ(path):
    first = SLDAClassifier(**SETTINGS, doc_topic_prior=[1] * 5, class_weight={0: 2, 1: 1})
    interrupt(first, X, y, path)
    second = SLDAClassifier(
        **SETTINGS | {"n_jobs": 2, "verbose": 1},
        doc_topic_prior=np.ones(5),
        class_weight={1: 1.0, 0: 2.0},
    )
    assert_same_bits(second.fit(X.toarray(), list(y), checkpoint=str(path)), first.fit(X, y))


def test_a_set_of_words_is_known_by_its_members_in_any_process(path):
    rows, words = reviews(30), ["the", "was", "and", "blue", "lamp", "chair"]
    interrupt(ThemeModel(3, stop_words=set(words), n_jobs=1), rows.text, rows.label, path)
    settings = read_archive(path, "checkpoint")["fingerprint"]["settings"]
    assert json.loads(settings["stop_words"]) == sorted(words)


@pytest.mark.parametrize(
    "change",
    [{"seed_words": {"Broken": ["refund"], "Late": ["parcel"]}}, {"word_vectors": LetterCounts()}],
)
def test_themes_do_not_resume_with_reordered_seeds_or_other_vectors(path, change):
    rows = reviews(30)
    model = ThemeModel(3, seed_words={"Late": ["parcel"], "Broken": ["refund"]}, n_jobs=1)
    interrupt(model, rows.text, rows.label, path)
    with pytest.raises(ValueError, match=f"other settings .* of {next(iter(change))}"):
        model.set_params(**change).fit(rows.text, rows.label, checkpoint=path)


def interrupt_under(version, model, counts, labels, path):
    """Returns the file's bytes."""
    interrupt(model, counts, labels, path, at=1)
    write_archive(path, read_archive(path, "checkpoint") | {"version": version}, "checkpoint")
    return path.read_bytes()


def test_an_earlier_releases_other_fit_is_set_aside_over_no_file(path):
    taken = path.with_name("fit.checkpoint.version-2")
    taken.write_text("my notes")
    other = UnfoldedSLDAClassifier(**SETTINGS | {"random_state": 1})
    before, model = interrupt_under(2, other, X, y, path), UnfoldedSLDAClassifier(**SETTINGS)
    with pytest.warns(UserWarning, match=r"\(random_state\).* as fit.checkpoint.version-2-2,"):
        interrupt(model, X, y, path)
    assert_same_bits(model.fit(X, y, checkpoint=path), clone(model).fit(X, y))
    kept = {file.name: file.read_bytes() for file in path.parent.iterdir()}
    assert kept == {taken.name: b"my notes", f"{taken.name}-2": before}


@pytest.mark.parametrize(
    ("counts", "labels", "settings"),
    [
        (np.tile(3 * np.eye(120), (3, 20)), np.arange(360) % 120, {"n_components": "auto"}),
        (X, np.arange(len(y)) < 2, {}),
    ],
    ids=["the topics are limited", "the labels are skewed"],
)
def test_version_1_does_not_resume_where_auto_has_another_meaning(path, counts, labels, settings):
    model = UnfoldedSLDAClassifier(**SETTINGS | settings, init="random")
    before = interrupt_under(1, model, counts, labels, path)
    with pytest.warns(UserWarning, match="other defaults"):
        model.fit(counts, labels, checkpoint=path)
    assert path.with_name("fit.checkpoint.version-1").read_bytes() == before
    assert_same_bits(model, clone(model).fit(counts, labels))


def test_themes_do_not_resume_with_as_many_other_words(path, monkeypatch):
    rows, model = reviews(30), ThemeModel(3, n_jobs=1)
    monkeypatch.setattr(ThemeModel, "_listed_stop_words", lambda *_: ["refund"])
    interrupt(model, rows.text, rows.label, path)
    monkeypatch.setattr(ThemeModel, "_listed_stop_words", lambda *_: ["parcel"])
    with pytest.raises(ValueError, match=r"other settings \(theme words\)"):
        model.fit(rows.text, rows.label, checkpoint=path)


def write_newer(path):
    interrupt(SLDAClassifier(**SETTINGS), X, y, path)
    write_archive(path, read_archive(path, "checkpoint") | {"version": 99}, "checkpoint")


def write_damaged_state(path):
    interrupt(SLDAClassifier(**SETTINGS), X, y, path)
    content = bytearray(path.read_bytes())
    content[content.index(b"state/0/topic_counts.npy") + 1000] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: path.write_text("my notes"), "not a slda-fast checkpoint"),
        (lambda path: SLDAClassifier(**SETTINGS).fit(X, y).save(path), "holds a model"),
        (write_newer, "newer slda-fast"),
        (write_damaged_state, "corrupt"),
    ],
)
def test_a_file_that_cannot_be_resumed_is_kept(path, write, cause):
    write(path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=cause):
        SLDAClassifier(**SETTINGS).fit(X, y, checkpoint=path)
    assert path.read_bytes() == before


def test_an_empty_file_is_a_new_checkpoint(path):
    path.touch()
    SLDAClassifier(**SETTINGS).fit(X, y, checkpoint=path)
    assert not path.exists()


@not_on_windows("pipes among its files")
def test_a_pipe_is_refused(path):
    os.mkfifo(path)
    with pytest.raises(ValueError, match="must be a file"):
        SLDAClassifier(**SETTINGS).fit(X, y, checkpoint=path)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"no folder .*absent"):
        SLDAClassifier(**SETTINGS).fit(X, y, checkpoint=tmp_path / "absent" / "fit")


def test_saves_take_a_small_share_of_a_simulated_clock(path, monkeypatch):
    clock = {"working": 0, "saving": 0}
    save = checkpoints.FileCheckpoint.save

    def work_and_save(*arguments):
        clock["working"] += 10
        save(*arguments)

    monkeypatch.setattr(checkpoints, "monotonic", lambda: sum(clock.values()))
    monkeypatch.setattr(checkpoints.FileCheckpoint, "save", work_and_save)
    monkeypatch.setattr(
        checkpoints.FileCheckpoint, "_write", lambda *_: clock.update(saving=clock["saving"] + 5)
    )
    SLDAClassifier(**SETTINGS | {"max_iter": 50}).fit(X, y, checkpoint=path)
    assert 0.04 < clock["saving"] / clock["working"] < 0.08


@pytest.mark.parametrize(
    "saved",
    [SAVED / "version-1" / f"{name}.checkpoint" for name in ALL]
    + [SAVED / f"version-{n}" / f"{name}.checkpoint" for n in (2, 3) for name in COUNT_FITS],
    ids=lambda saved: f"{saved.parent.name}-{saved.stem}",
)
def test_a_released_checkpoint_of_the_same_counts_and_settings_resumes(saved, path):
    content = json.loads(saved.with_name("fits.json").read_text())
    fit, data = content["fits"][saved.stem], (content["X"], content["y"])
    model = getattr(slda_fast, fit["kind"])(**fit["parameters"])
    assert resumed_or_set_aside(lambda path: model.fit(*data, checkpoint=path), saved, path)[1]
    assert model.objective_history_[:2].tolist() == fit["history"]
    assert model.score(*data) == pytest.approx(fit["score"], abs=0.1)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("name", TEXT_FITS)
def test_a_released_checkpoint_of_texts_resumes_or_is_set_aside(name, version, path):
    folder = SAVED / f"version-{version}"
    fit = json.loads((folder / "text-fits.json").read_text())[name]
    saved = folder / f"{name}.checkpoint"
    outputs, has_resumed = resumed_or_set_aside(partial(fit_texts, folder, fit), saved, path)
    if has_resumed:
        np.testing.assert_allclose(outputs, fit["outputs"], rtol=0.02, atol=0.02)
    else:  # with another seed
        assert np.corrcoef(np.ravel(outputs), np.ravel(fit["outputs"]))[0, 1] > 0.8
