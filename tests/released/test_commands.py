"""Every flag of the release's commands works, and their keys and columns keep their meaning."""

from pathlib import Path

import pandas as pd
import pytest

from slda_fast import TextModel, load
from tests.released import program
from tests.released.compare import assert_same_form, assert_same_values, recorded

COMMANDS = recorded("commands")


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program.copy_files()


@pytest.mark.parametrize("command", program.COMMANDS_ON_SAVED_MODELS)
def test_a_saved_model_gives_the_same_results(command):
    assert_same_values(program.command_results(command), COMMANDS[command])


@pytest.mark.parametrize("command", program.COMMANDS_THAT_FIT)
def test_a_new_fit_gives_the_same_keys_and_obeys_its_flags(command):
    ours, theirs = program.command_results(command), COMMANDS[command]
    for results in (ours, theirs):
        if "table" in results:  # the split may choose other rows
            results["table"] = list(results["table"][0])
    (theirs["json"].get("holdout") or {}).pop("tfidf_score", None)  # plain_tfidf replaces it
    assert_same_form(ours, theirs)
    assert ours.get("table") == theirs.get("table")
    if command.startswith("est"):
        assert load("out/final.model").n_components_ == 3
        return

    result, model = ours["json"], load("m.slda")
    for key in ("model", "method", "task", "topics", "unlabelled_rows", "skipped_rows"):
        assert result[key] == theirs["json"][key]
    assert type(model) is TextModel
    assert result["words"] == len(model.vocabulary_)
    assert result["training_rows"] == pytest.approx(theirs["json"]["training_rows"], abs=3)
    if "--save-holdout" in command:
        assert len(pd.read_csv("out.csv")) == result["holdout"]["rows"]
        scores = program.command_results("evaluate m.slda out.csv --json")["json"]
        assert scores["accuracy"] == result["holdout"]["accuracy"]
    if "--stability" in command:
        assert model.topic_stability_.shape == (3,)
        assert Path("out.html").stat().st_size
    if "--max-words" in command:
        assert result["words"] == 40
        assert model.vectorizer_.ngram_range == (1, 2)
    if "stop.txt" in command:
        assert {"parcel", "refund", "courier"} & set(model.vocabulary_) == {"courier"}


@pytest.mark.parametrize(("command", "phrase"), program.COMMANDS_FOR_PEOPLE.items())
def test_a_command_for_people_runs(command, phrase):
    printed = program.shell(command)
    assert phrase in (Path("out.html").read_text("utf-8") if "out.html" in command else printed)
