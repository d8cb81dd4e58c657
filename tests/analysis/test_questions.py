"""No label, an NPS, filters, text columns and what changed, through `analyze` and the command."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from slda_fast import analyze
from slda_fast._cli import main
from slda_fast._tables import labelled
from tests.analysis.feedback import FEEDBACK, about, analysis, feedback, small_model

IS_LATE = FEEDBACK.date >= "2024-10"


def survey():
    """Those who write nothing are happier. Two rows in three have no text, or none to speak of."""
    rng = np.random.default_rng(0)
    rows = FEEDBACK.assign(nps=(2 * FEEDBACK.stars).round().clip(0, 10).astype(int))
    silent = pd.concat([rows] * 2).assign(nps=rng.integers(7, 11, 2 * len(rows)))
    silent["text"] = rng.choice(["", "N/A", "No comment", "Not Provided"], len(silent))
    rows = pd.concat([rows, silent], ignore_index=True).sample(frac=1, random_state=0)
    rows.loc[rows.index[:30], "nps"] = 99
    return rows.assign(weight=rng.integers(4, size=len(rows)), app=np.arange(len(rows)) % 3)


def found_in(rows, label="stars", text="text", **options):
    return analyze(rows, text, label, **{"model": small_model()} | options)


def topic_of(found, subject):
    return about(found.themes, subject).topic.item()


@pytest.mark.parametrize("weights", [None, "weight"])
def test_the_nps_counts_every_row_that_has_a_score(weights):
    rows = survey()
    found = found_in(rows, "nps", metric="nps", missing=99, by="shop", weights=weights)
    rows = rows.assign(weight=rows.weight if weights else 1).query("nps != 99 and weight > 0")
    rows["points"] = 100 * (rows.nps >= 9) - 100 * (rows.nps <= 6)
    parts = [rows, *(part for _, part in rows.groupby("shop"))]
    for part, row in zip(parts, found.outcomes.itertuples(), strict=True):
        nps, shares = np.average(part.points, weights=part.weight), part.weight / part.weight.sum()
        margin = 1.96 * np.linalg.norm(shares * (part.points - nps))
        writers = part[part.text.str.len() > 15]
        assert row.outcome == pytest.approx(nps) and row.n_outcomes == len(part)
        assert_allclose(
            [row.outcome_low, row.outcome_high], [nps - margin, nps + margin], atol=0.02
        )
        assert row.outcome_of_texts == pytest.approx(
            np.average(writers.points, None, writers.weight)
        )
    assert -75 < about(found.drivers, "delivery").difference.item() < -35
    assert any(f"The NPS is {found.outcomes.outcome[0]:+.1f} over all" in s for s in found.findings)
    assert "for no answer: " in found.remarks[0]
    assert not {"comment", "provided"} & set(found.model.vocabulary_)


@cache
def crash():
    """Complaints about delivery rise in October, and something else costs 0.3 stars besides."""
    rows = feedback(2000)
    rows["stars"] -= 0.3 * (rows.date >= "2024-10")
    return rows.assign(version=np.where(rows.date >= "2024-10", "1.10.0", "1.9.2"))


@pytest.mark.parametrize(
    ("options", "moment"),
    [
        ({"time": "date"}, "2024, from"),
        ({"time": "date", "change_at": "2024-10-01"}, "on 1 October 2024"),
        ({"time": "version", "change_at": "1.10"}, "at version 1.10"),
    ],
)
def test_a_fall_is_named_and_split_into_its_causes(options, moment):
    found, rows = found_in(crash(), **options), crash()
    means = rows.stars.groupby(rows.date >= "2024-10").mean()
    tolerance = 1e-9 if "change_at" in options else 0.03
    assert found.changes.contribution.sum() == pytest.approx(means.diff()[True], abs=tolerance)
    first, rest = found.changes.iloc[0], found.changes.iloc[-1]
    assert (first.topic, first.stance) == (topic_of(found, "delivery"), "complaint")
    assert first.low < -0.3 < first.high and rest["name"] == "The rest"
    assert rest.contribution == pytest.approx(-0.3, abs=0.12) and not found.changes.is_new.any()
    sentences = " ".join(found.findings)
    assert "“stars” fell" in sentences and moment in sentences
    assert f"leading cause is more complaints about “{first['name']}”" in sentences


def test_random_dates_show_no_change():
    rows = FEEDBACK.assign(date=FEEDBACK.date.sample(frac=1, random_state=0).to_numpy())
    assert found_in(rows, time="date").changes is None
    found = found_in(rows, time="date", change_at="2024-07-01")
    assert not found.changes.shows_change.any() and "no clear change" in " ".join(found.findings)


@pytest.mark.parametrize("change_at", [None, "2024-12-01", "2024-01-15"])
def test_a_small_subject_that_arrives_late_is_a_theme_and_new(change_at):
    rows, rng = feedback(3000), np.random.default_rng(0)
    has_it = (rows.date >= "2024-12") & (rng.random(len(rows)) < 0.15)
    words = ["voucher", "coupon", "expired", "redeem"]
    rows.loc[has_it, "text"] += [
        ". " + " ".join(rng.permutation(words)[:3]) for _ in rows[has_it].index
    ]
    found = found_in(rows, time="date", change_at=change_at, model=small_model(n_components=6))
    (name,) = found.themes.name[[own[0].split()[0] in words for own in found.themes.words]]
    assert found.model.seed_words is None and "arrival" not in name
    if change_at != "2024-01-15":
        assert set(found.changes.name[found.changes.is_new]) == {name}
    assert f"“{name}” is new" in " ".join(found.findings)


def test_where_keeps_rows_and_by_takes_several_columns():
    rows = FEEDBACK.assign(size=np.arange(900) % 3, is_late=IS_LATE)
    found = found_in(rows, where={"size": ["0", 2.0]}, by=["shop", "is_late"])
    kept = rows[rows["size"] != 1]
    assert found.mentions.index.equals(kept.index) and "size is 0 or 2" in found.remarks[0]
    assert found.outcomes[["by", "group", "n_rows"]][1:].values.tolist() == [
        [by, group, n] for by in ("shop", "is_late") for group, n in kept.groupby(by).size().items()
    ]
    differing = found.groups[found.groups.mentions_differ]
    assert ("shop", topic_of(found, "billing")) in set(
        zip(differing.by, differing.topic, strict=True)
    )
    assert any(s.startswith("By is_late") for s in found.findings)


def two_columns():
    parts = FEEDBACK.text.str.partition(". ")
    return FEEDBACK.assign(pros=parts[0], cons=parts[2].replace("", "None"))


@pytest.mark.parametrize("label", ["stars", "shop", None])
def test_a_columns_stance_is_taken_as_given(label):
    rows = two_columns()
    stance_of = {"pros": "praise", "cons": "complaint"}
    found = found_in(rows, label, ["pros", "cons"], stance_of=stance_of, time="date")
    assert (found.codes.stance == found.codes.column.map(stance_of)).all()
    for code in found.codes[::50].itertuples():
        assert rows.loc[code.row, code.column][code.start : code.end].count(" ") == 4
    assert found.themes.complaints.max() > 0.1 and set(found.stances.stance) == {
        *stance_of.values()
    }
    assert str(found) and found._repr_html_()


def test_a_dated_line_makes_no_theme_and_a_giveaway_is_named():
    stay = pd.to_datetime(FEEDBACK.date).dt.strftime(". Stayed in %B %Y")
    found = found_in(FEEDBACK.assign(text=FEEDBACK.text + stay))
    assert not {"stayed", "october"} & set(found.model.vocabulary_)
    assert "900 dated lines" in found.remarks[0]
    status = FEEDBACK.verdict.map({"good": ". Status: closed", "bad": ". Status: open"})
    found = found_in(FEEDBACK.assign(text=FEEDBACK.text + status), "verdict", controls="stars")
    assert found.findings[0].startswith("The words “closed” and “open” all but decide “verdict”")
    assert found.findings[1].startswith("The control stars all but decides")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": {"shop": "mian"}}, "No row has 'mian' in 'shop', whose values include"),
        ({"where": {"store": "main"}}, "no column called 'store'"),
        ({"where": "shop == 'main'"}, "where must be a dict"),
        ({"metric": "median"}, "metric must be"),
        ({"metric": "nps"}, "whole scores from 0 to 10"),
        ({"metric": "nps", "label": None}, "An NPS needs one label"),
        ({"change_at": "2024-06-01"}, "change_at needs time"),
        ({"time": "date", "change_at": "2030-01-01"}, "no rows on one side"),
        ({"stance_of": {"cons": "complaint"}}, "stance_of names 'cons'"),
        ({"stance_of": {"text": "bad"}}, "'praise' or 'complaint'"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        found_in(FEEDBACK, **options)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(options):
        assert main(f"analyze rows.csv -o page.html --json --jobs 1 {options}".split()) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize("mode", ["", "--stream"])
def test_the_command_gives_the_results_of_python(command, mode):
    rows = survey().assign(extra=lambda rows: rows.text.shift(fill_value="").str[:20])
    rows.to_csv("rows.csv", index=False)
    found = command(
        "--text text --text extra --stance-of Extra=complaint --label nps --metric nps --topics 5 "
        "--missing 99 --where app=0 --where App=1 --by shop --by app --time date "
        f"--change-at 2024-10-01 --weight weight {mode}"
    )
    options = {"metric": "nps", "missing": 99, "where": {"app": [0, 1]}, "by": ["shop", "app"]}
    options |= {"time": "date", "change_at": "2024-10-01", "stance_of": {"extra": "complaint"}}
    expected = found_in(rows, "nps", ["text", "extra"], weights="weight", **options).to_dict()
    assert found["findings"] == expected["findings"] and found["changes"] == expected["changes"]
    assert [row["outcome"] for row in found["outcomes"]] == [
        row["outcome"] for row in expected["outcomes"]
    ]


def test_with_no_label_the_subjects_are_ranked_and_their_shares_compared(tmp_path):
    found = found_in(FEEDBACK, None, by="shop", time="date")
    assert found.drivers.empty and found.stances is None and np.isnan(found.score)
    assert found.findings[0].startswith(f"People write most about “{found.themes.name[0]}”")
    assert about(found.groups, "billing").differs.all()
    assert f"“{about(found.themes, 'delivery').name.item()}” is rising" in " ".join(found.findings)
    assert found.outcomes.n_rows[0] == 900 and found.outcomes.outcome.isna().all()
    first = found.changes.iloc[0]
    assert first.topic == topic_of(found, "delivery") and found.changes.topic.notna().all()
    assert (
        first.contribution == pytest.approx(first.after - first.before)
        and first.low < 0.3 < first.high
    )
    found.save_report(tmp_path / "page.html")
    assert json.dumps(found.to_dict()) and found.themes.name[0] in str(found)


def test_a_fitted_model_serves_with_or_without_a_label():
    rows = feedback(600, seed=1)
    found = found_in(rows, None, model=analysis().model)
    assert about(found.themes, "delivery").complaints.item() > 0.15
    found = found_in(rows, model=found_in(FEEDBACK, None).model)
    assert about(found.drivers, "delivery").difference.item() == pytest.approx(-1, abs=0.25)
    assert "Fit it again with labels" in found.remarks[-1]


def test_a_model_with_a_class_for_each_score_gives_an_nps():
    old, new = (
        rows.assign(nps=(2 * rows.stars).round().clip(4, 10).astype(int))
        for rows in (FEEDBACK, feedback(600, seed=1))
    )
    model = small_model(random_state=0).fit(old.text, old.nps)
    found = found_in(new, "nps", model=model, metric="nps")
    assert found.outcomes.outcome[0] == pytest.approx(
        100 * np.mean((new.nps > 8) * 1 - (new.nps < 7))
    )
    assert found.findings[0].startswith("Complaints") and "lowers the NPS" in found.findings[0]


def test_a_stream_needs_no_label_and_its_model_serves_again(command, monkeypatch, capsys):
    monkeypatch.setattr(labelled, "SAMPLE_ROWS", 400)
    survey().to_csv("rows.csv", index=False)
    found = command("--text text --topics 5 --time date --stream --save-model model.slda")
    assert (found["rows"], found["outcomes"][0]["n_rows"]) == (900, 2700)
    assert found["changes"][0]["contribution"] == pytest.approx(0.3, abs=0.08)
    again = command("--model model.slda --time date")
    assert again["changes"] == found["changes"] and again["drivers"] == []
    assert command("--model model.slda --label stars")["drivers"]
    assert main(["update", "model.slda", "rows.csv"]) == 0
    for name in "predict", "evaluate":
        assert main([name, "model.slda", "rows.csv"]) == 1
        assert "fitted with no label" in capsys.readouterr().err
    analysis().model.save("rated.slda")
    assert command("--model rated.slda --no-label")["stances"]
