"""Sets of labels and several numbers, from a file to each command's output."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import f1_score, r2_score

from slda_fast import TextModel, load, read_table
from slda_fast._tables import labelled
from tests.several import as_lists, as_ratings, several, with_gaps

TEXTS, TABLE = several(200)
LISTS, RATINGS = as_lists(TABLE), with_gaps(as_ratings(TABLE))
FIT = "fit a.csv --text text -o m.slda --method unfolded --topics 8 --jobs 1 --quiet --json"
COLUMNS = "--labels " + " ".join(TABLE)


def write(**columns):
    pd.DataFrame({"text": TEXTS, **columns}).to_csv("a.csv", index=False)


def write_other_texts():
    """The same subjects and labels, in rows that no model was trained on."""
    table = pd.read_csv("a.csv")
    table.assign(text="one more " + table.text + " too").to_csv("a.csv", index=False)


def write_sets(form):
    """Returns the options that read them."""
    if form == "columns":
        write(**TABLE.astype(bool))
        return COLUMNS
    spell = {"json": json.dumps, "pandas": repr, "bars": lambda row: " | ".join(row) or "[]"}[form]
    write(tags=list(map(spell, LISTS)))
    return "--label tags" + " --label-separator |" * (form == "bars")


@pytest.mark.parametrize("form", ["json", "pandas", "bars", "columns"])
def test_sets_are_fitted_scored_and_predicted(run, form):
    result = json.loads(run(f"{FIT} {write_sets(form)} --report a.html").out)
    assert (result["task"], result["unlabelled_rows"]) == ("label-sets", 0)
    assert result["holdout"]["micro_f1"] > 0.9 < result["holdout"]["plain_tfidf"]["micro_f1"]
    assert "Macro-F1" in Path("a.html").read_text(encoding="utf-8")
    assert load("m.slda").classes_.tolist() == list(TABLE)

    run("predict m.slda a.csv -o out.csv")
    written = pd.read_csv("out.csv", keep_default_na=False)
    predicted = written.filter(like="probability_").to_numpy() > load("m.slda").thresholds_
    if form == "columns":
        assert (written.filter(like="prediction_").to_numpy() == predicted).all()
    else:
        spell = "|".join if form == "bars" else json.dumps
        assert written["prediction"].tolist() == [spell(list(TABLE.columns[r])) for r in predicted]
    scores = json.loads(run("evaluate m.slda a.csv --json").out)
    for average in "micro", "macro":
        assert scores[f"{average}_f1"] == pytest.approx(f1_score(TABLE, predicted, average=average))


def test_a_model_from_analyze_remembers_the_separator(run):
    options = f"{write_sets('bars')} --topics 8 --jobs 1 --save-model m.slda"
    run(f"analyze a.csv --text text -o a.html {options}")
    write_other_texts()
    scores = json.loads(run("evaluate m.slda a.csv --json").out)
    assert [row["label"] for row in scores["classes"]] == list(TABLE)
    assert scores["micro_f1"] > 0.9


@pytest.mark.parametrize("method", ["unfolded", "themes"])
def test_several_numbers_go_through_every_command(run, method):
    write(**RATINGS)
    run(f"{FIT} --labels wifi food bill --method {method} --report a.html")
    assert "“<bdi>wifi</bdi>”" in Path("a.html").read_text(encoding="utf-8")
    write_other_texts()
    run("predict m.slda a.csv -o out.csv")
    written = pd.read_csv("out.csv")
    scores = json.loads(run("evaluate m.slda a.csv --json").out)
    for column in scores["columns"]:
        rows = written.dropna(subset=column["label"])
        expected = r2_score(rows[column["label"]], rows[f"prediction_{column['label']}"])
        assert (column["rows"], column["r2"]) == (len(rows), pytest.approx(expected))
    assert scores["r2"] == pytest.approx(np.mean([c["r2"] for c in scores["columns"]]))
    assert f"Mean R²: {scores['r2']:.3f}" in run("evaluate m.slda a.csv").out

    drivers = run("topics m.slda a.csv --class wifi --quotes 0").out.splitlines()
    assert drivers[0] == "Drivers of wifi"
    assert "router" in drivers[3]
    assert "-0.00" in drivers[2]  # in its own units, with the digits that they need
    assert "Prediction of food" in run("explain m.slda soup --class food").out


@pytest.mark.parametrize("form", ["bars", "columns", "numbers"])
def test_a_streamed_fit_learns_what_one_in_memory_does(run, form, monkeypatch):
    write(**RATINGS)
    options = "--labels bill food wifi" if form == "numbers" else write_sets(form)
    run(f"{FIT} {options} --holdout 0")
    expected = load("m.slda").infer(TEXTS).expected
    run(f"{FIT} {options} --holdout 0 --stream")
    assert_allclose(load("m.slda").infer(TEXTS).expected, expected, rtol=0.02, atol=1e-3)

    monkeypatch.setattr(labelled, "SAMPLE_ROWS", 10)
    run(f"{FIT} {options} --stream")
    streamed = load("m.slda").infer(TEXTS).expected
    assert r2_score(expected, streamed) > 0.7


def test_analyze_finds_the_driver_of_each_label(run):
    found = json.loads(run(f"analyze a.csv --text text {write_sets('bars')} -o a.html --json").out)
    measured = pd.DataFrame(found["drivers"]).dropna(subset="difference")
    drivers = measured.sort_values("difference").groupby("label").last()
    assert "router" in drivers["words"]["wifi"]
    assert "soup" in drivers["words"]["food"]


def test_fasttext_lines_with_several_labels_are_sets(run):
    lines = [
        " ".join([*(f"__label__{n}" for n in r), t]) for r, t in zip(LISTS, TEXTS, strict=True) if r
    ]
    Path("a.txt").write_text("\n".join(lines), encoding="utf-8")
    model = TextModel(random_state=0).fit_file("a.txt", "text", "label")
    assert model.predict(["soup salad bread parcel courier depot"]) == [["food", "post"]]


@pytest.mark.filterwarnings("ignore:Read ")
@pytest.mark.parametrize(
    "cells, separator, expected",
    [
        (["a|b", " A |", "", "[]", "a"], "|", [("a", "b"), ("a",), None, (), ("a",)]),
        (['["a", 1]', "b", "[null]"], None, [("a", "1"), ("b",), ()]),
        (["[0, 5]", "(5, 9]"], None, ["[0, 5]", "(5, 9]"]),
        (["[deleted]", "b"], None, ["[deleted]", "b"]),
    ],
)
def test_cells_as_sets(run, cells, separator, expected):
    pd.DataFrame({"text": "x", "y": cells}).to_csv("a.csv", index=False)
    assert read_table("a.csv", label="y", label_separator=separator)["y"].tolist() == expected


def test_the_spellings_of_0_and_1(run):
    cells = {"a": ["1.0", "0e0", "１", "NA"], "b": ["Yes", "no", "TRUE", "False"]}
    pd.DataFrame({"text": "x", **cells}).to_csv("a.csv", index=False)
    table = labelled.LabelledTable("a.csv", "text", ["a", "b"])
    assert table.task == "label-sets"
    assert_allclose(table.rows.labels, [[1, 1], [0, 0], [1, 1], [np.nan, 0]])


def test_a_label_that_the_model_never_saw_is_a_miss(run):
    run(f"{FIT} {write_sets('json')}")
    write(tags=[json.dumps([*row, "new"]) for row in LISTS])
    printed = run("evaluate m.slda a.csv --json")
    assert "never saw the labels 'new'" in printed.err
    assert json.loads(printed.out)["classes"][-1]["recall"] == 0


@pytest.mark.parametrize(
    "columns, options, message",
    [
        (TABLE, f"{COLUMNS} --method slda", "Pass --method themes or unfolded"),
        (TABLE.mask(TABLE == 0), COLUMNS, "Write 0 where a label does not apply"),
        (TABLE.assign(food=np.nan), COLUMNS, "No row has a label in 'food'"),
        (TABLE.assign(food="soup"), COLUMNS, "'soup' in 'food', which is not a number"),
        (TABLE.assign(food=2), f"{COLUMNS} --task classify", "'2' in 'food', which is not 0 or 1"),
        (TABLE, f"{COLUMNS} --label-separator |", "splits one column"),
        (TABLE, "--labels food food", "each column of labels once"),
        (TABLE, "--labels food text", "both text and the label"),
        ({"tags": "[]"}, "--label tags", "Every list in 'tags' is empty"),
    ],
)
def test_what_cannot_be_fitted_is_named(run, columns, options, message):
    write(**columns)
    assert message in run(f"{FIT} {options}", succeeds=False).err
