"""Praise and complaints, from a frame to the findings."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest

from slda_fast import ThemeModel, analyze, load
from slda_fast._cli import main
from slda_fast._report.description import Description, Outcome
from slda_fast._tables import labelled

NOUNS = {
    "food": ["soup", "pasta", "salad", "dessert", "bread", "sauce"],
    "staff": ["waiter", "host", "manager", "barman", "cashier", "chef"],
    "room": ["table", "chair", "lamp", "window", "carpet", "terrace"],
    "bill": ["price", "receipt", "discount", "tip", "voucher", "charge"],
}
# Function words belong to no theme, so only the wording can tell the sides apart.
ENDINGS = {1: "will do for us", -1: "will not do at all"}
WORTH = {"food": 1, "staff": 0.6, "room": 0.3, "bill": 0.3}


@cache
def meals(n_rows=1200):
    """Food is praised as often as it is blamed. Complaints about the staff rise in the north."""
    rng, rows = np.random.default_rng(0), []
    for row in range(n_rows):
        region, clauses, stars = ["north", "south"][row % 2], [], 3 + rng.normal() / 2
        for subject in rng.choice(list(NOUNS), rng.integers(1, 4), replace=False):
            blame = 0.5 + (subject == "staff") * (0.3 if region == "north" else -0.3)
            side = -1 if rng.random() < blame else 1
            clauses.append(f"The {' '.join(rng.permutation(NOUNS[subject])[:3])} {ENDINGS[side]}.")
            stars += side * WORTH[subject]
        rows.append((clauses[0], " ".join(clauses[1:]), " ".join(clauses), stars, region))
    frame = pd.DataFrame(rows, columns=["title", "body", "text", "stars", "region"])
    return frame.assign(mood=np.where(frame.stars > 3, "sunny", "grim"))


def run(frame=None, text="text", label="stars", **options):
    model = ThemeModel(4, n_jobs=1)
    return analyze(meals() if frame is None else frame, text, label, model=model, **options)


@cache
def found():
    return run(by="region")


def about(table, subject):
    return table[[words[0].split()[0] in NOUNS[subject] for words in table.words]]


def test_praise_and_complaints_that_cancel_each_show_their_effect():
    assert not about(found().drivers, "food").shows_effect.item()
    food = about(found().stances, "food").set_index("stance")
    assert food.shows_effect.all()
    assert food.difference[["praise", "complaint"]].tolist() == pytest.approx([1, -1], abs=0.2)
    first, second, third, *_ = found().findings
    name = food.name.iloc[0]
    assert first.startswith(f"Complaints about “{name}” cost most") and "lowers the mean" in first
    assert second.startswith(f"Praise of “{name}” earns most") and "cuts both ways" in third
    for stance, side in ("praise", 1), ("complaint", -1):
        assert len(food.quotes[stance]) == 3
        assert all(q.endswith(ENDINGS[side]) and q.count("The") == 1 for q in food.quotes[stance])


def test_a_control_does_not_explain_away_a_theme_whose_stances_have_effects():
    has_food = meals().text.str.contains("|".join(NOUNS["food"]))
    is_dear = has_food ^ (meals().index % 5 == 0)
    frame = meals().assign(stars=meals().stars + 1.5 * is_dear, dear=is_dear)
    name = about(found().drivers, "food").name.item()
    for good in None, "high":
        findings = run(frame, controls="dear", good=good).findings
        assert any(s.startswith(f"“{name}” has a raw") for s in findings) == (good is None)


def test_groups_can_differ_in_a_stance_and_not_in_the_theme():
    assert not found().groups.mentions_differ.any()
    differing = found().stance_groups.query("mentions_differ")
    assert len(differing) == 4 and about(differing, "staff").equals(differing)
    assert any("gap is in complaints about" in s and "north" in s for s in found().findings)


def test_the_tables_and_the_saved_model_agree_on_the_mentions():
    codes, themes = found().codes, found().themes.set_index("topic").sort_index()
    columns = ["row", "topic", "name", "start", "end"]
    pd.testing.assert_frame_equal(codes[columns], found().model.code(meals().text)[columns])
    assert codes.groupby("topic").row.nunique().tolist() == themes.n_mentions.tolist()
    complaints = codes.query("stance == 'complaint'").groupby("topic").row.nunique()
    assert (complaints / len(meals())).tolist() == pytest.approx(themes.complaints.tolist())
    assert found().themes.mentions.is_monotonic_decreasing


def test_a_code_is_a_span_of_its_own_cell():
    frame = meals()[:400].assign(weight=[0, 1, 1, 1] * 100).set_axis(range(400, 0, -1))
    frame.loc[[400, 399, 398], "title"] = None, "", " "
    frame.loc[397, ["title", "body"]] = None
    codes = run(frame, ["title", "body"], weights="weight").codes
    clauses = [frame.at[c.row, c.column][c.start : c.end] for c in codes.itertuples()]
    assert set(codes.column) == {"title", "body"} and codes.row.nunique() > 390
    assert all(c.startswith("The") and c.endswith(tuple(ENDINGS.values())) for c in clauses)
    is_right = codes.stance.eq("complaint") == ["not" in clause for clause in clauses]
    assert is_right.mean() > 0.9


def test_good_gives_the_direction_and_a_remark_says_when_there_is_none():
    frame = meals()[:500]
    unknown = run(frame, label="mood")
    assert unknown.stances is None and set(unknown.codes.stance) == {"neither"}
    assert any("good=" in remark for remark in unknown.remarks)
    for options in {"label": "mood", "good": "sunny"}, {"good": "low"}:
        turned = run(frame.assign(stars=-frame.stars), **options)
        assert not any("good=" in remark for remark in turned.remarks)
        complaints = about(turned.stances, "food").query("stance == 'complaint'")
        assert "not" in complaints.quotes.iloc[0][0]
        assert turned.findings[0].startswith(f"Complaints about “{complaints.name.iloc[0]}”")
    with pytest.raises(ValueError, match="good must be one of the classes"):
        run(frame, label="mood", good="rainy")


def test_a_scale_whose_words_put_the_good_end_first_is_read_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    answers = ["4 - Very poor", "3 - Poor", "2 - Good", "1 - Very good"]
    frame = meals()[:500].assign(q=pd.qcut(meals().stars, 4, answers).astype(str))
    frame.to_csv("meals.csv")
    models = [run(frame, label="q").model]
    for command in "fit -o m.slda", "analyze -o a.html --save-model m.slda":
        assert main(f"{command} meals.csv --text text --label q --topics 4".split()) == 0
        models.append(load("m.slda"))
    for model in models:
        assert set(model.code([f"The soup pasta salad {ENDINGS[-1]}."]).stance) == {"complaint"}


def test_a_label_that_the_words_do_not_predict_gives_no_stances():
    noise = run(meals().assign(stars=np.random.default_rng(1).normal(size=len(meals()))))
    assert noise.stances is None and "does not predict 'stars'" in noise.remarks[-1]


def test_a_quote_that_ends_within_a_number_is_masked():
    frame = meals()[:300]
    frame = frame.assign(text=frame.text.str.replace(".", " on 0161 – 496 0753."))
    quotes = run(frame).stances.quotes.sum()
    assert quotes and not any("0161" in quote for quote in quotes)


def test_the_command_takes_good_and_streams_the_stances(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(labelled, "SAMPLE_ROWS", 400)
    meals().to_csv("meals.csv")
    command = "analyze meals.csv --text title --text body --label mood --topics 4 -o a.html"
    command += " --good sunny"
    assert main([*command.split(), "--stream", "--json", "--by", "region"]) == 0
    printed = json.loads(capsys.readouterr().out)
    food = about(pd.DataFrame(printed["stances"]), "food").query("label == 'sunny'")
    assert dict(zip(food.stance, food.difference > 0, strict=True)) == {
        "praise": True,
        "complaint": False,
    }
    assert (food.n_texts == 1200).all() and (food.mentions > 0.2).all()
    assert len(printed["themes"]) == 4 and printed["stance_groups"] and not printed["stance_trends"]
    assert main(command.split()) == 0
    assert "Complaints that cost most" in capsys.readouterr().out


def test_narrow_drivers_follow_their_parent_and_tone_stands_apart():
    stances = pd.DataFrame(
        {
            "topic": range(7),
            "impact": [-0.3, -0.1, -0.2, -0.25, -0.9, -0.15, -0.28],
            "parent": pd.array([None, 0, 0, None, None, 6, None], "Int64"),
            "kind": ["subject"] * 4 + ["tone"] + ["subject"] * 2,
            "shows_effect": [True] * 6 + [False],
            "stance": "complaint",
        }
    )
    outcome = Outcome(False, 1.0, 1, None, "stars", 3.0, good=1)
    rows = Description("stars", [outcome], False, 100, 1.0, []).leading(stances, "complaint")
    assert rows.topic.tolist() == [0, 2, 1, 3, 5, 6]
    assert rows.is_nested.tolist() == [False, True, True, False, False, False]
