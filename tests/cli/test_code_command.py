"""`slda-fast code`."""

import pandas as pd
import pytest

from slda_fast import ThemeModel
from tests.analysis.feedback import FEEDBACK, analysis


@pytest.fixture
def model(run):
    analysis().model.save("model.slda")
    return analysis().model


def test_the_file_has_the_table_of_code_across_chunks(run, model):
    rows = pd.concat([FEEDBACK[["text", "shop"]]] * 25, ignore_index=True)
    rows.loc[3, "text"] = ""
    rows.rename(columns={"text": "comment"}).to_csv("rows.csv", index=False)
    assert (
        "in 22,499 of 22,500 rows" in run("code model.slda rows.csv --text comment -o out.csv").err
    )
    found, expected = pd.read_csv("out.csv"), model.code(rows.text.tolist())
    pd.testing.assert_frame_equal(found[expected.columns], expected, atol=1e-4, check_dtype=False)
    last = found.iloc[-1]
    assert last.file_row == 22_501 and last.clause == rows.text.iloc[-1][last.start : last.end]


def test_a_file_with_no_mention_gives_a_header(run, model):
    pd.DataFrame({"text": ["zebra", "yak"]}).to_csv("rows.csv", index=False)
    assert run("code model.slda rows.csv").out.split() == [
        "row,topic,name,stance,strength,start,end,file_row,clause"
    ]


def test_mistakes_are_named(run, model):
    assert "would replace" in run("code model.slda new.csv -o new.csv", succeeds=False).err
    FEEDBACK.to_csv("rows.csv")
    run("fit rows.csv --text text --label verdict --method unfolded --topics 2 -o plain.slda")
    assert "--method themes" in run("code plain.slda rows.csv", succeeds=False).err


@pytest.mark.parametrize("more", ["--stability 1", "--stream"])
def test_a_model_that_was_fitted_with_no_label_codes_a_file(run, more):
    FEEDBACK[["text"]].to_csv("rows.csv", index=False)
    fit = "fit rows.csv --text text --topics 4 --jobs 1 -o model.slda"
    assert f"from {len(FEEDBACK)} rows" in run(f"{fit} {more}").out
    run("code model.slda rows.csv -o out.csv")
    expected = ThemeModel(4, random_state=0).fit(FEEDBACK.text).code(FEEDBACK.text.tolist())
    assert pd.read_csv("out.csv").name.tolist() == expected.name.tolist() != []
    assert "no label" in run("predict model.slda rows.csv", succeeds=False).err
    assert "weight" not in run("topics model.slda").out.split()
    for option in "--method slda", "--report page.html", "--good low":
        assert "needs --label" in run(f"{fit} {option}", succeeds=False).err
