"""The release's models predict as they did, and its checkpoints resume or are set aside."""

from functools import partial

import numpy as np
import pytest

from slda_fast import load
from slda_fast._report.scores import holdout_note
from tests.interruption import resumed_or_set_aside
from tests.released import program
from tests.released.compare import assert_same_form, assert_same_values, recorded

MODELS, FITS = recorded("models"), recorded("fits")


@pytest.mark.parametrize("name", program.MODELS)
def test_a_text_model_splits_predicts_and_explains_as_it_did(name):
    assert_same_values(program.saved_model_results(name, MODELS["texts"]), MODELS[name])


@pytest.mark.parametrize("name", program.MODELS)
def test_a_text_model_keeps_its_rules_when_saved_again(name, tmp_path):
    load(program.FOLDER / f"{name}.slda").save(tmp_path / "again.slda")
    outputs = program.outputs(load(tmp_path / "again.slda"), MODELS["texts"])
    assert_same_values(outputs, MODELS[name]["outputs"])


def test_a_report_shows_the_baseline_that_the_release_scored(tmp_path):
    model, new = load(program.FOLDER / "stars.slda"), program.table("new.csv")
    assert "plain_tfidf" not in model.holdout_scores_
    model.save_report(tmp_path / "page.html", new[["title", "review"]], new["stars"])
    note = holdout_note(model.holdout_scores_)
    assert float(note["linear"]) == pytest.approx(model.holdout_scores_["tfidf_score"], abs=0.005)
    assert note["linear_model"] in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize("name", program.FITS)
def test_a_checkpoint_resumes_to_what_the_release_gave_or_is_set_aside(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved, fit = program.FOLDER / "checkpoints" / name, partial(program.fit_results, name)
    ours, has_resumed = resumed_or_set_aside(fit, saved, tmp_path / "checkpoint")
    theirs = dict(FITS[name])
    if "holdout" in theirs:  # a new fit has no tfidf_score
        theirs["holdout"] = {"rows": theirs["holdout"]["rows"]}
    if not has_resumed:
        assert_same_form(ours, theirs)
        assert np.shape(ours["outputs"]) == np.shape(theirs["outputs"])
        return

    # Rounding may move the iteration at which a fit stops.
    history, expected = ours["history"], theirs.pop("history")
    assert abs(len(history) - len(expected)) <= 1
    n_shared = min(len(history), len(expected))
    np.testing.assert_allclose(history[:n_shared], expected[:n_shared], rtol=2e-4)
    assert_same_values(ours, theirs, tolerance=5e-3)
