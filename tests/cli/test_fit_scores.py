"""The split, the baselines and the options for words, and that each piece of work is done once."""

import json
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from slda_fast import UnfoldedSLDAClassifier, load
from slda_fast._evaluation import tasks
from slda_fast._tables import labelled
from slda_fast._tables.readers import delimited
from slda_fast._text.tokenizer import Tokenizer
from tests.toy_text import reviews

FIT_THEMES = "fit train.csv --text text --label label --topics 4 --jobs 1 --quiet -o m.slda"
FIT = f"{FIT_THEMES} --method unfolded"


def noise(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    texts = [" ".join(f"w{word}" for word in rng.integers(400, size=8)) for _ in range(n_rows)]
    return pd.DataFrame({"text": texts, "label": rng.choice(["heads", "tails"], n_rows)})


@pytest.mark.parametrize("mode", ["", "--stream"])
def test_copies_of_a_text_cannot_inflate_the_score(run, monkeypatch, mode):
    monkeypatch.setattr(labelled, "SAMPLE_ROWS", 400)
    rows = noise(300)
    copies = [rows, rows.assign(text=rows.text.str.upper()), rows.assign(text=rows.text + "!")]
    pd.concat(copies).to_csv("train.csv", index=False)
    printed = run(f"{FIT} {mode} --json --save-holdout held.csv")
    result = json.loads(printed.out)
    n_held_out = pd.read_csv("held.csv").text.str.lower().str.strip("!").nunique()
    assert result["holdout"]["accuracy"] < 0.7
    assert result["training_rows"] == 900 - 3 * n_held_out
    assert load("m.slda").target_.totals.sum() == result["training_rows"]
    assert ("in a sample of 400" if mode else "Found 600 rows (at 302, 303,") in printed.err


def test_the_plain_baseline_is_a_users_own_pipeline(run):
    rows = noise(300)
    # Only stop words tell the classes apart, and a fifth of the labels are wrong.
    says_heads = (rows.label == "heads") ^ (rows.index % 5 == 0)
    rows["text"] += np.where(says_heads, " where", " when")
    rows = rows[(rows.label == "heads") | (rows.index % 2 == 0)]
    rows.to_csv("train.csv", index=False)
    options = "--class-weight balanced --save-holdout held.csv"
    scores = json.loads(run(f"{FIT} {options} --json").out)["holdout"]

    held_out = pd.read_csv("held.csv")
    training = rows[~rows.text.isin(held_out.text)]
    svm = LinearSVC(C=0.5, class_weight="balanced")
    own = make_pipeline(TfidfVectorizer(sublinear_tf=True), svm).fit(training.text, training.label)
    predicted = own.predict(held_out.text)
    expected = {
        "accuracy": metrics.accuracy_score(held_out.label, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(held_out.label, predicted),
        "auc": metrics.roc_auc_score(held_out.label, own.decision_function(held_out.text)),
    }
    assert scores["plain_tfidf"] == pytest.approx(expected)
    assert f"{expected['auc']:.3f}" in run(f"{FIT} {options}").out


def test_many_classes_leave_the_baseline_fewer_rows(run, monkeypatch):
    monkeypatch.setattr(tasks, "_MOST_BASELINE_CELLS", 1000)
    for n_classes in 2, 10:
        rows = noise(300).assign(label=[f"class {row % n_classes}" for row in range(300)])
        rows.to_csv("train.csv", index=False)
        scores = json.loads(run(f"{FIT} --json").out)["holdout"]
        assert (scores["plain_tfidf"] is None) == (n_classes == 10)


def test_class_weights_reach_the_estimator(run):
    run(f"{FIT} --class-weight Late=3 --class-weight happy=0.5")
    assert load("m.slda").estimator_.class_weight == {"late": 3, "happy": 0.5}
    for options, message in {
        "--class-weight slow=2": "names 'slow', but the classes are 'broken'",
        "--class-weight late": 'as in "late=3"',
        "--class-weight late=2 --class-weight balanced": "not both",
        "--class-weight balanced --label rating": "needs classes",
    }.items():
        assert message in run(f"{FIT} {options}", succeeds=False).err


def test_the_options_for_words_and_their_remarks(run):
    texts = ["Der Deckel ist kaputt und sie ist undicht", "Ein schönes Geschenk für uns", "und die"]
    rows = pd.DataFrame({"text": texts[:2] * 10 + texts[2:], "label": ["a", "b"] * 10 + ["a"]})
    rows.to_csv("train.csv", index=False)
    Path("more.txt").write_text("undicht\n")
    options = (
        "--holdout 0 --stop-words auto --extra-stop-words Deckel,x --extra-stop-words more.txt"
    )
    remarks = run(f"{FIT} {options}").err
    assert "German (detected)" in remarks and "no word of 1 training row" in remarks
    assert load("m.slda").vocabulary_.tolist() == ["geschenk", "kaputt", "schönes"]
    assert "Language: English." in run(f"{FIT} --holdout 0 --language en").err
    assert "und" in load("m.slda").vocabulary_
    assert "no file lost.txt" in run(f"{FIT} --extra-stop-words lost.txt", succeeds=False).err


def spying(owner, name):
    return patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))


@pytest.mark.parametrize("command", [FIT, FIT_THEMES, "evaluate m.slda train.csv"])
def test_a_command_parses_and_tokenises_its_rows_once(run, command):
    reviews(300).to_csv("train.csv", index=False)
    run(FIT)
    parsed = []

    def rows(lines, *layout, parse=delimited.delimited_rows):
        return parse((parsed.append(line) or line for line in lines), *layout)

    with spying(Tokenizer, "_prepared") as scan, patch.object(delimited, "delimited_rows", rows):
        run(f"{command} --language en" if command.startswith("fit") else command)
    last_text = reviews(300).text[299]
    assert sum(last_text in line for line in parsed) == 1
    assert sum(last_text in call.args[1] for call in scan.call_args_list) == 1


@pytest.mark.parametrize("command", ["predict m.slda new.csv", "explain m.slda cracked,refund"])
def test_one_pass_of_inference_serves_a_command(run, command):
    reviews().query("label != 'late'").to_csv("train.csv", index=False)
    run(FIT)
    with spying(UnfoldedSLDAClassifier, "_infer") as infer:
        printed = run(command).out
    assert infer.call_count == 1
    assert "predict" in command or "Decision value for broken: +" in printed


@pytest.mark.parametrize(("label", "score"), [("label", "accuracy"), ("rating", "r2")])
def test_every_command_serves_a_model_of_themes(run, label, score):
    printed = run(f"{FIT_THEMES} --label {label} --stability 1 --report fit.html --json")
    result, model = json.loads(printed.out), load("m.slda")
    assert "--method" not in printed.err
    assert (type(model).__name__, result["method"], result["topics"]) == ("ThemeModel", "themes", 4)
    assert min(result["holdout"][score], result["holdout"]["themes_alone"][score]) > 0.7

    new = pd.read_csv("new.csv")
    scores = json.loads(run("evaluate m.slda new.csv --json").out)
    assert scores[score] == pytest.approx(model.score(new, new[label]))
    assert scores["themes_alone"][score] == pytest.approx(model.score_themes(new, new[label]))
    assert "Its themes alone" in run("evaluate m.slda new.csv").out
    run("predict m.slda new.csv -o out.csv --topic-proportions")
    assert pd.read_csv("out.csv").prediction.tolist() == pytest.approx(model.predict(new).tolist())
    run("topics m.slda --rename 0=Mine")
    for command in ("topics m.slda", "topics m.slda new.csv", "topics m.slda new.csv --by label"):
        assert "Mine" in run(command).out and "Mine" in run(f"{command} --json").out
    assert "(wording)" in run("explain m.slda cracked,refund").out
    run("report m.slda new.csv -o out.html")
    assert "Mine" in Path("out.html").read_text("utf-8")
