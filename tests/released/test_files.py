"""The release's models predict as they did, and its checkpoints resume to its results."""

import shutil

import numpy as np
import pytest

from slda_fast import load
from tests.released import program
from tests.released.compare import assert_same_values, recorded

MODELS, FITS = recorded("models"), recorded("fits")


@pytest.mark.parametrize("name", program.MODELS)
def test_a_text_model_splits_predicts_and_explains_as_it_did(name):
    assert_same_values(program.saved_model_results(name, MODELS["texts"]), MODELS[name])


@pytest.mark.parametrize("name", program.MODELS)
def test_a_text_model_keeps_its_rules_when_saved_again(name, tmp_path):
    load(program.FOLDER / f"{name}.slda").save(tmp_path / "again.slda")
    outputs = program.outputs(load(tmp_path / "again.slda"), MODELS["texts"])
    assert_same_values(outputs, MODELS[name]["outputs"])


@pytest.mark.parametrize("name", program.FITS)
def test_a_checkpoint_resumes_to_what_the_release_gave(name, tmp_path, monkeypatch):
    if name == "text-ties" and program.words_kept_among_ties() != FITS["ties"]:
        pytest.skip("the release too would keep other words with this processor or NumPy")
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "checkpoint"
    shutil.copy(program.FOLDER / "checkpoints" / name, path)
    ours, theirs = program.fit_results(name, path), dict(FITS[name])
    assert not path.exists()

    # Rounding may move the iteration at which a fit stops.
    history, expected = ours["history"], theirs.pop("history")
    assert abs(len(history) - len(expected)) <= 1
    n_shared = min(len(history), len(expected))
    np.testing.assert_allclose(history[:n_shared], expected[:n_shared], rtol=2e-4)
    assert_same_values(ours, theirs, tolerance=5e-3)
