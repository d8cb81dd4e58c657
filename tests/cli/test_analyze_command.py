"""`slda-fast analyze`."""

import json

import pytest

from slda_fast import analyze, load
from slda_fast._cli import main
from tests.analysis.feedback import feedback, small_model

ROWS = feedback(300).assign(
    price=lambda rows: rows.index / 8, weight=lambda rows: 1 + rows.index % 3 / 2
)
COMMAND = "analyze rows.csv --text text --label stars -o report.html --topics 5 --jobs 1"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ROWS.to_csv("rows.csv", index=False)


def test_a_european_file_gives_the_results_of_python(capsys, tmp_path):
    dates = ROWS.date.str.replace(r"(\d+)-(\d+)-(\d+)", r"\3.\2.\1", regex=True)
    ROWS.assign(date=dates).to_csv("rows.csv", index=False, sep=";", decimal=",")
    options = "--control Shop price --by shop --time date --weight weight --json"
    assert main(f"{COMMAND} {options}".split()) == 0
    result = json.loads(capsys.readouterr().out)
    columns = {"controls": ["shop", "price"], "by": "shop", "time": "date", "weights": "weight"}
    expected = analyze(ROWS, "text", "stars", model=small_model(), **columns)
    assert result == expected.to_dict() and result["trends"][0]["period"] == "2024-01"
    assert "What drives “stars”" in (tmp_path / "report.html").read_text("utf-8")


def test_numbers_name_their_groups_in_order_even_as_a_control(capsys):
    doses = [0.5, 2, 10]
    ROWS.assign(dose=doses * 100).to_csv("rows.csv", index=False, sep=";", decimal=",")
    assert main(f"{COMMAND} --by dose --control dose --json".split()) == 0
    assert [row["group"] for row in json.loads(capsys.readouterr().out)["groups"][::5]] == doses


@pytest.mark.parametrize("mode", ["", "--stream"])
def test_columns_of_text_that_share_a_name_all_count(capsys, mode):
    halves = ROWS.text.str.partition(" ")[[0, 2]]
    results = []
    for names, more in (["text", "rest"], "--text rest"), (["text", "text"], ""):
        halves.set_axis(names, axis=1).assign(stars=ROWS.stars).to_csv("rows.csv", index=False)
        assert main(f"{COMMAND} {more} {mode} --json".split()) == 0
        results.append(json.loads(capsys.readouterr().out)["drivers"])
    assert results[0] == results[1] and any(row["shows_effect"] for row in results[0])


def test_the_saved_model_serves_again_and_the_workbook_numbers_the_files_rows(capsys):
    openpyxl = pytest.importorskip("openpyxl")
    assert main(f"{COMMAND} --tables tables.xlsx --save-model model.slda".split()) == 0
    assert "which lowers the mean “stars”" in capsys.readouterr().out
    header, first, *_ = openpyxl.load_workbook("tables.xlsx")["Rows"].values
    assert header[1 : ROWS.shape[1] + 1] == tuple(ROWS) and first[:6] == (2, *ROWS.iloc[0, :5])
    assert load("model.slda").n_components_ == 5
    assert main(["analyze", "rows.csv", "--model", "model.slda", "-o", "report.html"]) == 1
    assert "was trained on" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--tables tables.csv", "End its name in .xlsx"),
        ("--save-model rows.csv", "would replace"),
        ("--control regoin", "regoin"),
        ("--day-first", "need --time"),
        ("--time date", "Row 2 has '03/04/2024' in 'date', which is ambiguous"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(options, message, capsys, tmp_path):
    ROWS.assign(date="03/04/2024").to_csv("rows.csv", index=False)
    assert main(f"{COMMAND} {options}".split()) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["rows.csv"]


@pytest.mark.parametrize(
    ("option", "labels"),
    [("--labels stars price", {"stars", "price"}), ("--label tags --label-separator |", {*"abc"})],
)
def test_several_labels_are_analysed_together(option, labels, capsys):
    tags = ROWS.verdict.map({"bad": "a|b", "good": "b|c"})
    ROWS.assign(tags=tags, price=ROWS.price[::2], coin=ROWS.index % 2).to_csv("rows.csv")
    assert main(f"{COMMAND.replace('--label stars', option)} --by coin --json".split()) == 0
    result = json.loads(capsys.readouterr().out)
    assert {row["label"] for row in result["groups"]} == labels
    assert any(row["shows_effect"] for row in result["drivers"])
