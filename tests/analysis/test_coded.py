import copy
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from slda_fast import ThemeModel, analyze
from slda_fast._cli import main
from slda_fast._contacts import masked
from tests.analysis.feedback import FEEDBACK, analysis, feedback
from tests.tickets import THEMES

FRAME = FEEDBACK.set_axis(np.arange(len(FEEDBACK)) * 2 + 1000)
BOOK = pd.DataFrame({"name": ["Post", "Money"], "words": ["parcel (2)", "invoice (2), fee (2)"]})
IS_POST = FRAME.text.str.contains("|".join(THEMES["delivery"]))
HAS_PARCEL = FRAME.text.str.contains("parcel")


def with_codes(rows, marks=IS_POST):
    return FRAME.assign(codes=marks[rows].map({True: ["Post"], False: []}))


def analysed(frame=FRAME, **options):
    return analyze(frame, "text", "stars", **{"model": ThemeModel(n_jobs=1)} | options)


@pytest.fixture(scope="module")
def plain():
    """With a model that was fitted to other rows."""
    return analysed(model=analysed(feedback(seed=1), codebook=BOOK).model)


def test_an_edited_codebook_keeps_every_row_in_the_tests():
    book = analysis().model.to_codebook()
    found = analysed(codebook=book.assign(name=["A", "A", "B", "C", "D"], parent=""))
    assert list(found.mentions) == ["A", "B", "C", "D"]
    assert found.drivers.shows_effect.any()
    assert not [remark for remark in found.remarks if "trained on" in remark]


def test_a_fitted_model_takes_no_codebook(plain):
    with pytest.raises(ValueError, match="cannot take a codebook"):
        analysed(model=plain.model, codebook=BOOK)


def test_the_forms_that_words_took_in_are_remarked():
    found = analysed(codebook=pd.DataFrame({"name": ["Money"], "words": ["charge, fee"]}))
    assert "Your words also found these forms: charge (charged)." in " ".join(found.remarks)


def test_a_sample_is_random_masked_and_under_the_frames_index(plain):
    sample = plain.sample(200)
    assert sample.index.is_unique
    assert_array_equal(sample.row, sample.index)
    assert_array_equal(sample.text, FRAME.text[sample.index])
    assert_array_equal(sample.found.str.contains("Post"), HAS_PARCEL[sample.index])
    assert abs(sample.row.mean() - FRAME.index.to_numpy().mean()) < 100
    assert len(plain.sample(5000)) == len(FRAME)
    private = analysed(FRAME.assign(text=FRAME.text + " ann@example.org"), model=plain.model)
    assert "ann@" not in private.sample(1).text.item()


def test_a_fitted_model_is_measured_and_its_share_corrected(plain):
    rows = plain.sample(200).index
    found = analysed(with_codes(rows), model=plain.model, coded="codes")
    (post,) = found.accuracy.itertuples()
    assert (post.name, post.n_coded, post.n_marked) == ("Post", 200, IS_POST[rows].sum())
    assert post.precision == 1
    assert post.recall == pytest.approx(HAS_PARCEL[rows].sum() / IS_POST[rows].sum())
    assert post.mentions == pytest.approx(HAS_PARCEL.mean())
    assert post.mentions < post.corrected_low < IS_POST.mean() < post.corrected_high
    assert post.corrected_high - post.corrected_low < 0.1
    assert not set(found.sample(700).index) & set(rows)


@pytest.mark.parametrize("label", ["stars", None])
def test_a_persons_code_stands_for_its_row_and_cannot_flatter_the_accuracy(label):
    noise = pd.Series(np.random.default_rng(7).random(len(FRAME)) < 0.5, FRAME.index)
    rows, book = FRAME.index[::4], BOOK.assign(parent=["Money", ""])
    frame = with_codes(rows, noise)
    found = analyze(frame, "text", label, codebook=book, coded="codes", model=ThemeModel(n_jobs=1))
    assert_array_equal(found.mentions.Post[rows] >= 0.5, noise[rows])
    post, money = (set(found.codes.row[found.codes.name == name]) for name in book.name)
    assert set(found.mentions.index[found.mentions.Post >= 0.5]) == post <= money
    assert found.accuracy.precision_low.item() < 0.5 < found.accuracy.precision_high.item()


def test_rows_that_taught_a_model_do_not_measure_it():
    taught = analysed(with_codes(FRAME.index[:100])[:150], codebook=BOOK, coded="codes")
    assert taught.accuracy.recall.item() > 0.95
    found = analysed(with_codes(FRAME.index[:250]), model=taught.model, coded="codes")
    assert 145 <= found.accuracy.n_coded.item() <= 150


def test_chosen_rows_correct_no_share(plain):
    rows = FRAME.index[HAS_PARCEL][:80].union(FRAME.index[:20])
    found = analysed(with_codes(rows), model=plain.model, coded="codes")
    assert found.accuracy.corrected.isna().all()
    assert "No share is corrected" in " ".join(found.remarks)


def test_verdicts_give_only_precision_and_say_nothing_of_other_themes(plain):
    rows = FRAME.index[HAS_PARCEL][:20]
    verdicts = pd.DataFrame({"row": rows, "name": "post", "correct": [1] * 15 + [0] * 5})
    found = analysed(model=plain.model, coded=verdicts)
    assert found.accuracy[["precision", "recall"]].fillna(-1).to_numpy().tolist() == [[0.75, -1]]
    assert_array_equal(found.mentions.Post[rows] >= 0.5, verdicts.correct)
    assert_array_equal(found.mentions.Money, plain.mentions.Money)
    taught = analysed(codebook=BOOK, coded=verdicts).mentions.Post >= 0.5
    assert not taught[~IS_POST].any()
    with pytest.raises(ValueError, match="which the codebook lacks"):
        analysed(coded=verdicts)


def test_coded_rows_that_are_not_analysed_are_counted(plain):
    sample = plain.sample(50).assign(codes="Post")
    found = analysed(model=plain.model, coded=sample, where={"shop": "main"})
    n_left = (FRAME.shop[sample.index] != "main").sum()
    assert f"Passed over {n_left} coded rows" in " ".join(found.remarks)
    assert found.accuracy.n_coded.item() == 50 - n_left


def test_a_table_about_other_rows_is_refused(plain):
    sample = plain.sample(50).assign(codes="Post")
    with pytest.raises(ValueError, match="another order or numbering"):
        analysed(model=plain.model, coded=sample.assign(row=sample.row + 2))
    with pytest.raises(ValueError, match="No coded row"):
        analysed(model=plain.model, coded=sample.assign(row=sample.row + 1))
    with pytest.raises(ValueError, match="no column called 'code'"):
        analysed(model=plain.model, coded="code")


def test_a_few_coded_rows_that_have_moved_are_refused_though_all_texts_begin_alike(plain):
    frame = FRAME.assign(text="Dear customer service team, " + FRAME.text)
    coded = pd.DataFrame({"row": frame.index[:20], "text": frame.text[:20], "codes": "Post"})
    coded.loc[coded.index[-2:], "row"] += 2
    with pytest.raises(ValueError, match=r"2 rows \(at 1,?038"):
        analysed(frame, model=plain.model, coded=coded)


def test_a_quote_may_be_masked_and_rid_of_markup(plain):
    frame = FRAME.assign(text="<p>ann@example.org &amp; <b>I</b> say</p>" + FRAME.text)
    quotes = masked(" ann@example.org &  I  say ") + FRAME.text[:20]
    coded = pd.DataFrame({"row": frame.index[:20], "text": quotes, "codes": "Post"})
    assert analysed(frame, model=plain.model, coded=coded).accuracy.n_coded.item() == 20


def test_a_users_name_is_not_also_an_automatic_one():
    model = copy.deepcopy(analysis().model)
    name = model.topic_names()[-1]
    model.rename_topics({0: name.upper()})
    coded = pd.DataFrame({"row": FRAME.index[:20], "codes": name.upper()})
    found = analysed(feedback(seed=1).set_axis(FRAME.index), model=model, coded=coded)
    assert found.accuracy.topic.tolist() == [0]
    assert model.to_codebook().name.tolist() == model.topic_names()


@pytest.mark.parametrize("more", [[], ["--stream"]])
def test_the_round_of_corrections_on_the_command_line(tmp_path, monkeypatch, capsys, more):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("slda_fast._tables.labelled.SAMPLE_ROWS", 300)
    FRAME.to_csv("rows.csv", index=False)
    command = [
        "analyze",
        "rows.csv",
        "--text",
        "text",
        "--label",
        "stars",
        "-o",
        "page.html",
        "--jobs",
        "1",
        "--json",
    ]

    def run(*words):
        assert not main([*words])
        return capsys.readouterr().out

    run(*command, "--topics", "5", "--save-model", "model.slda", "--sample", "sample.csv")
    run("topics", "model.slda", "--codebook", "book.csv")
    book, sample = pd.read_csv("book.csv"), pd.read_csv("sample.csv")
    book.loc[book.words.str.split().str[0].isin(THEMES["delivery"]), "name"] = "Post"
    book.loc[len(book)] = "Money", "charge", None, None, None
    book.assign(parent="").to_csv("book.csv", sep=";", index=False)
    is_post = IS_POST.to_numpy()[sample.row - 2]
    codes = np.where(is_post, "post", "None")
    sample.assign(row=sample.row * 1.0, codes=codes).to_csv("sample.csv", index=False)
    column = pd.Series(np.where(is_post, "Post", "none"), sample.row - 2)
    FEEDBACK.assign(Checked=column).to_csv("rows.csv", index=False)

    again = *command, *more, "--codebook", "book.csv", "--save-model", "taught.slda", "--coded"
    first, second = (json.loads(run(*again, c))["accuracy"] for c in ("sample.csv", "checked"))
    assert first == second
    assert (first[0]["name"], first[0]["n_coded"], first[0]["precision"]) == ("Post", 200, 1)
    assert "texts: charged)" in run("topics", "taught.slda", "--forms")
