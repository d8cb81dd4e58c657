import json
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from slda_fast import load
from slda_fast._cli import main, new_model
from slda_fast._execution import parts
from slda_fast._models.table_fit import TableFit
from slda_fast._tables import label_columns, labelled
from slda_fast._tables.readers.table import Table
from tests.interruption import Interrupted, assert_same_bits, interrupted_at
from tests.toy_text import reviews
from tests.watch import peak_bytes

FIT = "fit in.csv --text title --text text --method slda --topics 4 --jobs 1 --quiet --json"


@pytest.fixture
def fit(tmp_path, monkeypatch, capsys):
    """Fits a table that is read 25 rows at a time; returns the JSON result and the notes."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Table.chunks, "__defaults__", (25,))

    def fit(table, options, status=0):
        table.to_csv("in.csv", index=False)
        Path("m.slda").unlink(missing_ok=True)  # or the notes would name its backup
        found = main(f"{FIT} -o m.slda {options}".split())
        printed = capsys.readouterr()
        assert found == status, printed.err
        return json.loads(printed.out or "null"), printed.err

    return fit


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(labelled, "SAMPLE_ROWS", 50)
    monkeypatch.setattr(parts, "SHARD_TARGETS", 100)


def untidy(n_rows=120):
    """A chunk with no text, missing labels, other spellings, and a row of totals."""
    table = reviews(n_rows).astype(str)
    table.loc[24:51, ["title", "text"]] = ""
    table.loc[::11, ["label", "rating"]] = ""
    table.loc[1:12:3, "label"] = "Late "
    table.loc[n_rows] = ["Total", "", "", "340"]
    return table


def test_a_file_of_one_shard_gives_the_model_and_notes_of_memory(fit):
    options = "--label label --ngrams 2 --save-holdout held.csv"
    whole, model, held_out = fit(untidy(), options), load("m.slda"), Path("held.csv").read_text()
    assert fit(untidy(), f"{options} --stream") == whole
    assert_same_bits(load("m.slda"), model)
    assert Path("held.csv").read_text() == held_out


def test_numbers_give_the_model_and_notes_of_memory(fit):
    (whole, notes), model = fit(untidy(), "--label rating"), load("m.slda")
    streamed, streamed_notes = fit(untidy(), "--label rating --stream")
    assert streamed_notes == notes
    assert streamed.pop("holdout")["r2"] == pytest.approx(whole.pop("holdout")["r2"], rel=1e-3)
    assert streamed == whole
    np.testing.assert_allclose(load("m.slda").coef_, model.coef_, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(("label", "score"), [("label", "accuracy"), ("rating", "r2")])
def test_a_sorted_file_larger_than_the_sample(fit, small_limits, label, score):
    table = reviews(400).sort_values("label")
    table["text"] += [f" id{row} id{row}" for row in table.index]
    result, notes = fit(table, f"--label {label} --stream --min-df 1 --save-holdout held.csv")
    held_out = pd.read_csv("held.csv")
    assert result["training_rows"] == 400 - len(held_out)
    assert result["holdout"]["rows"] == len(held_out) == pytest.approx(10, abs=1)
    assert result["holdout"][score] > 0.8
    assert result["holdout"]["plain_tfidf"] is None
    assert held_out.label.nunique() == 3
    assert ("broken 134" if label == "label" else "from 1 to 5") in notes
    known = {word for word in load("m.slda").vocabulary_ if word.startswith("id")}
    assert known == {text.split()[-1] for text in set(table.text) - set(held_out.text)}


def test_rare_labels_outside_the_sample_count(fit, small_limits):
    table = reviews(400)
    table.loc[399, ["label", "rating"]] = ["odd", 9.0]
    assert "from 1 to 9" in fit(table, "--label rating --stream")[1]
    fit(table, "--label label --stream")
    assert "odd" in load("m.slda").classes_


def test_the_sample_prefers_labelled_rows(fit, small_limits):
    table = reviews(400)
    table.loc[30:, "label"] = ""
    result, _ = fit(table, "--label label --stream")
    assert (result["holdout"]["rows"], result["unlabelled_rows"]) == (6, 370)


def test_a_late_cell_settles_the_decimal_mark_of_early_ones(fit, small_limits):
    table = reviews(200).assign(rating=["1,000", "2,000"] * 100)
    assert "ambiguous" in fit(table, "--label rating --task regress --stream", 1)[1]
    table.loc[199, "rating"] = "2,5"
    assert "from 1 to 2.5" in fit(table, "--label rating --task regress --stream")[1]


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({"label": ""}, "--label label", "No row has a label"),
        ({"rating": "NA"}, "--label rating --task regress", "No row has a label"),
        ({"label": "same"}, "--label label", "nothing to learn"),
        ({"title": "", "text": " "}, "--label label", "No row has any text"),
        ({"title": "", "text": "the"}, "--label label", "no words"),
        ({"rating": [1.5, 2, 3, 4] * 22 + [1] + ["many"]}, "--label rating", "Row 91 has 'many'"),
        ({"label": [f"id{n}" for n in range(90)]}, "--label label", "more than 40 different"),
        ({}, "--label label --stability 2", "cannot go with --stream"),
        ({}, "--label label --checkpoint in.csv", "file in use"),
        ({}, "--label label --checkpoint m.slda", "file in use"),
    ],
)
def test_bad_input_is_named(fit, monkeypatch, change, options, cause):
    monkeypatch.setattr(label_columns, "MOST_SPELLINGS", 40)
    assert cause in fit(reviews().assign(**change), f"{options} --stream", 1)[1]
    assert not Path("m.slda").exists()


@pytest.mark.parametrize("mode", ["", "--stream"])
def test_the_same_command_resumes_from_its_checkpoint(fit, small_limits, mode):
    table, options = reviews(250), f"--label label {mode} --checkpoint saved"
    with interrupted_at(2), pytest.raises(Interrupted):
        fit(table, options)
    assert "other settings (n_components)" in fit(table, f"{options} --topics 5", 1)[1]
    assert "will resume" in fit(table, options)[1]
    resumed = load("m.slda")
    assert not Path("saved").exists()
    fit(table, f"--label label {mode}")
    assert_same_bits(resumed, load("m.slda"))


def test_a_file_that_is_no_checkpoint_is_refused_before_the_data_is_read(fit):
    Path("notes").write_text("my notes")
    _, notes = fit(reviews(), "--label label --stream --checkpoint notes", 1)
    assert notes == "slda-fast: error: notes is not a slda-fast checkpoint file.\n"
    assert Path("notes").read_text() == "my notes"


def test_a_kill_after_the_checkpoint_has_gone_loses_no_fit(fit):
    with (
        patch.object(TableFit, "score", side_effect=Interrupted),
        pytest.raises(Interrupted),
    ):
        fit(reviews(), "--label label --checkpoint saved")
    assert load("m.slda").score(reviews(), reviews().label) > 0.9


@pytest.mark.parametrize("method", ["unfolded", "ncf", "nuf"])
def test_every_method_learns_from_a_sorted_file(fit, small_limits, method):
    options = f"--label label --stream --method {method} --topics 6"
    assert fit(reviews(300).sort_values("label"), options)[0]["holdout"]["accuracy"] > 0.8


def test_memory_does_not_grow_with_the_rows(fit, small_limits, monkeypatch):
    monkeypatch.setattr(Table.chunks, "__defaults__", (200,))
    monkeypatch.setattr(parts, "SHARD_TARGETS", 200)
    monkeypatch.setitem(new_model.ESTIMATORS["unfolded", "classify"][1], "max_iter", 1)
    command = f"{FIT} -o m.slda --label label --method unfolded --topics 3"

    def run(options):
        assert main(f"{command} {options}".split()) == 0

    def peak(n_copies, options):
        pd.concat([reviews(200)] * n_copies).to_csv("in.csv", index=False)
        return peak_bytes(lambda: run(options))

    peak(1, "--stream")  # imports
    small = peak(3, "--stream")
    assert peak(12, "--stream") < 1.3 * small
    assert peak(12, "") > 1.5 * small
