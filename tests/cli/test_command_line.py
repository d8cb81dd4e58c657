import csv
import json
import re
import sys
from pathlib import Path
from subprocess import PIPE, Popen

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import slda_fast
from slda_fast import load
from slda_fast._cli.output import format_table
from slda_fast._tables.cells import as_inert
from tests.toy_text import reviews

FIT = "fit train.csv --text title --text text --method slda --topics 4 --jobs 1 --quiet"


@pytest.fixture
def fitted(run):
    run(f"{FIT} --label label -o m.slda")
    return load("m.slda")


def rows_of(path):
    with path.open(newline="", encoding="utf-8-sig") as stream:
        return list(csv.reader(stream))


def test_fit_says_what_it_read_and_saves_the_model_that_it_scored(run):
    rows = reviews(100)
    rows.loc[:9, "label"] = ""
    rows.loc[10:12, ["title", "text"]] = " "
    rows.loc[20:40, "label"] = "late"
    rows.loc[100] = ["Total", "", "3", 283]
    rows.to_csv("train.csv", index=False)
    printed = run(f"{FIT} --label label -o m.slda --json --save-holdout held.csv")
    for said in ("Read 101 rows", "Skipped 3 rows (at 12, 13, 14)", "10 rows (at 2,", "classify"):
        assert said in printed.err
    result = json.loads(printed.out)
    assert (result["skipped_rows"], result["unlabelled_rows"]) == (4, 10)
    assert result["training_rows"] + result["holdout"]["rows"] == 97
    scores = json.loads(run("evaluate m.slda held.csv --json").out)
    assert scores | {"plain_tfidf": result["holdout"]["plain_tfidf"]} == result["holdout"]


def test_held_out_rows_are_not_trained_on(run):
    rows = reviews()
    rows["title"] = [f"word{row}" for row in rows.index]
    rows.to_csv("train.csv", index=False)
    run(f"{FIT} --label label -o m.slda --min-df 1 --save-holdout held.csv")
    assert set(rows.title) - set(load("m.slda").vocabulary_) == set(pd.read_csv("held.csv").title)
    assert "held-out" not in run(f"{FIT} --label label -o m.slda --min-df 1 --holdout 0").out
    assert set(rows.title) <= set(load("m.slda").vocabulary_)


@pytest.mark.parametrize(
    "method, label, kind",
    [
        ("unfolded", "label", "UnfoldedSLDAClassifier"),
        ("unfolded", "rating", "UnfoldedSLDARegressor"),
        ("slda", "rating", "SLDARegressor"),
        ("nuf", "label", "FactorizedSLDAClassifier"),
        ("ncf", "label", "FactorizedSLDAClassifier"),
    ],
)
def test_each_method_learns(run, method, label, kind):
    assert "18 held-out rows" in run(f"{FIT} --label {label} --method {method} -o m.slda").out
    assert type(load("m.slda").estimator_).__name__ == kind
    scores = json.loads(run("evaluate m.slda new.csv --json").out)
    assert scores["r2" if label == "rating" else "accuracy"] > 0.8
    assert "prediction" in run("predict m.slda new.csv").out


def test_a_file_as_people_save_it_gives_the_clean_files_model(run, tmp_path):
    rows = reviews().replace({"label": {"broken": "NA", "late": "007"}})
    rows.to_csv("train.csv", index=False)
    run(f"{FIT} --label label -o clean.slda")
    rows["text"] = rows.text.str.replace(" ", "\r\n", n=1)
    rows.loc[2, "label"] = "Happy "
    body = rows.rename(columns=str.upper).to_csv(index=False, sep=";", lineterminator="\r\n")
    (tmp_path / "train.csv").write_text(f"Export\r\n;;;\r\n{body};;;\r\n", "utf-8-sig", newline="")
    assert "Read 'Happy ' as 'happy'" in run(f"{FIT} --label label -o saved.slda").err
    clean, saved = load("clean.slda"), load("saved.slda")
    assert saved.classes_.tolist() == ["007", "NA", "happy"]
    np.testing.assert_array_equal(saved.components_, clean.components_)
    run("evaluate saved.slda new.csv")


def test_predict_keeps_every_row_and_column(run, fitted, tmp_path):
    rows = [
        ["id", "Text", "title", "", "id"],
        ["007", 'refund,\r"warranty"', "", "x", "1.50"],
        ["008", "", "", "", "NA"],
        ["-9", "courier\nzzz", "parcel", "", "é"],
    ]
    with (tmp_path / "new.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(rows)
    run("predict m.slda new.csv -o out.csv --topic-proportions")
    assert [row[:5] for row in rows_of(tmp_path / "out.csv")] == rows

    added = pd.read_csv("out.csv").iloc[:, 5:]
    texts = ["refund warranty", "", "parcel courier"]
    assert added.prediction.tolist() == fitted.predict(texts).tolist()
    assert added.known_words.tolist() == [2, 0, 2]
    probabilities = added[[f"probability_{label}" for label in fitted.classes_]]
    np.testing.assert_allclose(probabilities, fitted.predict_proba(texts))
    proportions = fitted.transform(texts)
    np.testing.assert_allclose(added.filter(regex=r"^topic_\d"), proportions)
    top = proportions.argmax(axis=1)
    np.testing.assert_array_equal(added.top_topic, [top[0], np.nan, top[2]])

    run("predict m.slda out.csv -o again.tsv.gz")
    again = pd.read_csv("again.tsv.gz", sep="\t")
    assert again.prediction_2.tolist() == again.prediction.tolist()


def test_formulas_stay_text(run, tmp_path):
    rows = reviews().replace({"label": {"late": "=LATE()"}})
    rows.to_csv("train.csv", index=False)
    run(f"{FIT} --label label -o m.slda")
    rows["@note"] = "=HYPERLINK(1)"
    rows.to_csv("new.csv", index=False)
    run("predict m.slda new.csv -o out.csv")
    header, _, late, *_ = rows_of(tmp_path / "out.csv")
    assert (header[4], late[4], late[5]) == ("'@note", "'=HYPERLINK(1)", "'=LATE()")
    for formula in ("+SUM(1)", "-2+3", " =1", "\t1", "\r1", "＝1"):
        assert as_inert(formula) == f"'{formula}"
    for harmless in ("-3.5", "+1", "-1,5", "-1e-3", "a=b", -2.0):
        assert as_inert(harmless) == harmless


def test_evaluate_agrees_with_scikit_learn(run, fitted):
    rows = reviews(30, seed=1)
    rows.loc[:7, "label"] = "happy"
    rows.to_csv("new.csv", index=False)
    scores = json.loads(run("evaluate m.slda new.csv --json").out)
    predicted = fitted.predict(rows)
    precision, recall, _, n = metrics.precision_recall_fscore_support(rows.label, predicted)
    by_class = pd.DataFrame(scores["classes"])
    np.testing.assert_allclose(by_class[["precision", "recall", "rows"]].T, [precision, recall, n])
    auc = metrics.roc_auc_score(rows.label, fitted.predict_proba(rows), multi_class="ovr")
    assert scores["auc"] == pytest.approx(auc)
    assert scores["accuracy"] == pytest.approx((predicted == rows.label).mean())
    assert scores["baseline_accuracy"] == pytest.approx(16 / 30)
    assert "'happy': 0.533" in run("evaluate m.slda new.csv").out


def test_evaluate_on_one_row_of_a_new_label(run, fitted):
    reviews(1).assign(label="other").to_csv("new.csv", index=False)
    printed = run("evaluate m.slda new.csv --json")
    assert "never saw the labels 'other'" in printed.err
    assert (json.loads(printed.out)["accuracy"], json.loads(printed.out)["auc"]) == (0, None)


def test_an_ambiguous_rating_names_the_option_that_settles_it(run):
    reviews().astype(str).replace({"rating": {"5.0": "1,000"}}).to_csv("train.csv", index=False)
    assert "Row 4 has '1,000'" in run(f"{FIT} --label rating -o m", succeeds=False).err
    assert "from 1 to 1000." in run(f"{FIT} --label rating -o m --decimal point").err
    assert "from 1 to 2.5." in run(f"{FIT} --label rating -o m --decimal comma").err


@pytest.mark.parametrize(
    "command, message",
    [
        ("", "required"),
        (f"{FIT} --label stars -o x", "columns are: 'title', 'text', 'label', 'rating'"),
        (f"{FIT} --label text -o x", "both text and the label"),
        ("fit train.csv --text title --label text -o x", "Classes must repeat"),
        (f"{FIT} --label label --task regress -o x", "'broken' in 'label', which is not a number"),
        (f"{FIT} --label rating --method ncf -o x", "predicts classes only"),
        (f"{FIT} --label label --holdout 20 -o x", "such as 0.2"),
        (f"{FIT} --label label --topics 0 -o x", "from 1 to 10,000"),
        (f"{FIT} --label label --encoding hex -o x", "--encoding hex is unknown"),
        (f"{FIT} --label label --stop-words german -o x", "there is no file german"),
        (f"{FIT} --label label -o train.csv", "would replace"),
        (f"{FIT} --label label -o absent/x", "no folder absent"),
        ("fit absent.csv --text a --label b -o x", "absent.csv: No such file"),
        ("fit . --text a --label b -o x", "new.csv has no column 'a'"),
        ("predict new.csv m.slda -o x", "new.csv is not a slda-fast model file"),
        ("predict m.slda new.csv -o m.slda", "would replace"),
        ("predict m.slda new.csv -o x.xlsx", "would hold CSV"),
        ("predict m.slda new.csv --text body -o x", "no column 'body'"),
        ("predict counts.slda new.csv -o x", "has no vocabulary"),
    ],
)
def test_mistakes_get_a_message_and_change_no_file(run, fitted, tmp_path, command, message):
    fitted.estimator_.save("counts.slda")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    printed = run(command, succeeds=False)
    assert message in printed.err and not printed.out
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_closed_pipe_is_quiet(run, fitted, tmp_path):
    files = [tmp_path / "m.slda", tmp_path / "train.csv"]
    command = [sys.executable, "-m", "slda_fast", "predict", *files]
    with Popen(command, stdout=PIPE, stderr=PIPE, cwd=Path(slda_fast.__file__).parents[1]) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 141)


def test_messages_name_the_cause_of_a_slip(run):
    rows = pd.read_csv("train.csv")
    rows.assign(label=rows.index % 2).to_csv("train.csv", index=False)
    rows.rename(columns={"text": "body"}).to_csv("renamed.csv", index=False)
    fitting = run("fit train.csv --text text --label label --topics 3 -o m.slda").err
    assert re.search(r"rows: '0' \d+, '1' \d+", fitting)
    for command, advice in [
        ("predict m.slda renamed.csv", "fitted with 'text'. If this file has another name"),
        ("evaluate m.slda renamed.csv", "with --text or --label"),
        ("predict m.slda renamed.csv --text bodi", "Did you mean 'body'?"),
        ("predict m.slda new.csv --text title,text", "Give each column on its own"),
    ]:
        assert advice in run(command, succeeds=False).err
    assert "and not the file" in run("explain m.slda new.csv").err


def test_a_table_lines_up_beside_wide_characters():
    assert format_table(["class", "rows"], [["好评", "7"]]) == "class  rows\n好评      7"
