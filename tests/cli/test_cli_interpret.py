"""`topics`, `explain` and `report`, and `fit`'s options for them."""

import io
import json

import pytest
from numpy.testing import assert_allclose

from slda_fast import load
from slda_fast._cli import main
from slda_fast._report.formats import NO_GROUP
from tests.tickets import NEW, TRAINING, fitted

FIT = "fit train.csv --text text --label outcome --method ncf --topics 6 --jobs 1 -o fit.slda"
COLUMNS = "--text text --label outcome"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    TRAINING.to_csv("train.csv", index=False)
    NEW.assign(month=[str(12 - row % 12) for row in range(400)]).to_csv("new.csv", index=False)
    fitted().save("model.slda")
    fitted("SLDARegressor").save("hours.slda")

    def command(line, *more, status=0):
        assert main([*line.split(), *more]) == status
        return capsys.readouterr()

    return command


def test_topics_alone_lists_words_and_the_class_that_each_favours(run):
    printed = run("topics model.slda").out
    assert all(", ".join(words[:5]) in printed for words in fitted().top_words())
    for row in json.loads(run("topics model.slda --json").out)["topics"]:
        weight = fitted().coef_[0, row["topic"]]
        assert row["label"] == ("solved" if weight > 0 else "escalated")
        assert row["weight"] == pytest.approx(abs(weight))


def test_topics_with_data_is_the_summary(run):
    expected = fitted().summary(NEW.text, NEW.outcome).query("label == 'escalated'")
    result = run(f"topics model.slda new.csv {COLUMNS} --class ESCALATED --json")
    rows = json.loads(result.out)["drivers"]
    assert_allclose([row["effect"] for row in rows], expected.effect)
    assert "Warning" not in result.err

    printed = run(f"topics model.slda new.csv {COLUMNS} --class escalated").out
    assert f"{expected.low.iloc[0]:+.1f} to {expected.high.iloc[0]:+.1f}" in printed
    assert printed.count("shows no effect") == (~expected.shows_effect).sum() > 0
    assert "Drivers of solved" in run(f"topics model.slda new.csv {COLUMNS}").out
    assert "Drivers of hours" in run("topics hours.slda --text text new.csv").out


def test_too_few_rows_are_null_in_json(run):
    NEW[:3].to_csv("few.csv", index=False)
    result = run(f"topics model.slda few.csv {COLUMNS} --json")
    assert json.loads(result.out)["drivers"][0]["effect"] is None and "too few" in result.err


def test_groups_need_no_label_and_numbers_sort_as_numbers(run):
    result = json.loads(run("topics model.slda new.csv --text text --by MONTH --json").out)
    assert list(result["rows"]) == [str(month) for month in range(1, 13)]
    expected = fitted().transform(NEW.text[::12]).mean(axis=0)
    for row in result["topics"]:
        assert row["shares"]["12"] == pytest.approx(expected[row["topic"]])
    assert "billing" in run("topics model.slda new.csv --text text --by queue").out


def test_named_groups_come_in_the_order_that_analyze_gives_them(run):
    NEW.assign(region=["West", "", "East", "west "] * 100).to_csv("new.csv", index=False)
    result = json.loads(run("topics model.slda new.csv --text text --by region --json").out)
    assert list(result["rows"].items()) == [("East", 100), ("West", 200), (NO_GROUP, 100)]


def test_renaming_is_saved(run):
    assert "Late = lost" in run("topics model.slda --rename", "2=Late = lost").out
    assert load("model.slda").topic_names()[2] == "Late = lost"


def test_explain_favours_the_predicted_class(run, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("late parcel"))
    result = json.loads(run("explain model.slda - --json").out)
    assert result["prediction"] == result["label"] == "escalated"
    for parts in (result["topics"], result["words"]):
        total = result["intercept"] + sum(part["contribution"] for part in parts)
        assert total == pytest.approx(-fitted().decision_function(["late parcel"])[0], abs=1e-4)
    assert "value for solved" in run("explain model.slda parcel --class solved").out
    assert "(no known words)" in run("explain hours.slda", "").out


def test_fit_reports_on_its_held_out_rows_and_its_training_file_draws_a_warning(run, tmp_path):
    assert "Warning: The model" not in run(f"{FIT} --report fit.html --stability 1").err
    page = (tmp_path / "fit.html").read_text("utf-8")
    assert "80 labelled documents" in page and "TF-IDF" in page and "stability" in page
    assert "signal  stability" in run("topics fit.slda").out

    assert "trained on 320 of these 400 rows" in run("topics fit.slda train.csv").err
    assert "trained on 320 of these 400 rows" in run("report fit.slda train.csv -o old.html").err
    assert "Warning" not in run("report fit.slda new.csv -o new.html --title Tickets").err
    page = (tmp_path / "new.html").read_text("utf-8")
    assert "<h1>Tickets</h1>" in page and "On the 80 rows held out" in page


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("topics model.slda --class other", "The classes are ['escalated', 'solved']"),
        ("explain hours.slda parcel --class 1", "predicts a number"),
        ("topics model.slda --by queue", "--by needs DATA"),
        ("topics model.slda new.csv --text text --by nothing", "queue"),
        ("topics model.slda new.csv --text text --by hours", "limit for groups is 200"),
        ("topics model.slda --rename 6=Extra", "no topic 6"),
        (f"report model.slda new.csv {COLUMNS} -o new.csv", "would replace"),
        (f"{FIT} --report fit.slda", "would replace"),
        (f"{FIT} --holdout 0 --report fit.html", "needs held-out rows"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(run, tmp_path, line, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in run(line, status=1).err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_evaluate_refuses_training_rows(run):
    assert "was trained on" in run(f"evaluate model.slda train.csv {COLUMNS}", status=1).err
    assert "was trained on" not in run(f"evaluate model.slda new.csv {COLUMNS}").err


def test_explain_says_when_it_knows_no_word(run):
    assert "knows no word" in run("explain model.slda zebra").err
    assert run("explain model.slda parcel").err == ""


def test_no_command_shows_the_help(run):
    assert "  slda-fast fit reviews.csv" in run("", status=2).err
