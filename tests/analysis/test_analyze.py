"""From a frame to findings."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import ThreadpoolController

from slda_fast import TextModel, analyze
from slda_fast._analysis.folds import assign_folds
from slda_fast._analysis.themes import cross_fitted
from slda_fast._statistics.tables import drivers_table
from slda_fast._targets import text_labels
from slda_fast._text.copies import copies_of
from slda_fast._text.tokenizer import Tokenizer
from tests.analysis.feedback import FEEDBACK, about, analysis, feedback, small_model
from tests.tickets import THEMES


def test_it_finds_the_planted_effects_and_a_control_removes_the_false_one():
    drivers = analysis().drivers
    for subject, effect in ("delivery", -1), ("praise", 1), ("billing", 0):
        (row,) = about(drivers, subject).itertuples()
        assert row.difference == pytest.approx(effect, abs=0.15)
        assert row.shows_effect == bool(effect)
        assert any(word in row.quotes[0] for word in THEMES[subject])
    assert_allclose(drivers.impact, drivers.mentions * drivers.difference)
    raw = analyze(FEEDBACK, "text", "stars", model=small_model()).drivers
    assert about(raw, "billing").shows_effect.item()
    assert_allclose(about(raw, "billing").raw_difference, about(drivers, "billing").raw_difference)


def test_the_regressions_run_on_one_blas_thread(monkeypatch):
    blas, sizes = ThreadpoolController().select(user_api="blas"), []

    def watched(*arguments):
        sizes.append(max((library.num_threads for library in blas.lib_controllers), default=1))
        return drivers_table(*arguments)

    monkeypatch.setattr("slda_fast._analysis.analyze.drivers_table", watched)
    with blas.limit(limits=2):
        before = blas.info()
        analyze(FEEDBACK, "text", "stars", model=small_model())
        assert blas.info() == before
    assert set(sizes) == {1}


def test_groups_and_trends_flag_what_was_planted():
    found = analysis()
    assert about(found.groups, "billing").differs.all()
    assert not about(found.groups, "praise").differs.any()
    rising = found.trends[found.trends.rising]
    assert about(rising, "delivery").equals(rising)
    assert rising.period.astype(str).tolist() == ["2024-10", "2024-11", "2024-12"]
    assert "since October 2024" in found.findings[-1]


def test_two_classes_mirror_each_other_as_rates():
    found = analysis("verdict")
    bad, good = (rows for _, rows in about(found.drivers, "delivery").groupby("label"))
    assert 0.2 < bad.difference.item() == -good.difference.item() < 0.6
    assert 0.7 < found.score < 0.9 and "the rate of “bad”" in str(found)


def test_no_label_reaches_a_mention_or_its_own_folds_stances():
    texts = FEEDBACK.text[:600].tolist()
    groups = copies_of(Tokenizer().tokenize(texts)).groups
    folds = assign_folds(groups, None, np.random.RandomState(0))

    def codes(y):
        model, rng = small_model(random_state=0), np.random.RandomState(0)
        return cross_fitted(model, texts, text_labels(y), None, rng).codes

    y = FEEDBACK.verdict[:600]
    first, reversed_labels = codes(y), y[::-1].to_numpy()
    for fold in (0, 4):
        changed = codes(y.where(folds != fold, reversed_labels))
        assert_array_equal(first.strengths, changed.strengths)
        is_own, differs = folds[first.rows] == fold, first.stances != changed.stances
        assert differs.any() and not differs[is_own].any()
    assert not codes(reversed_labels).stances.any()


def test_mentions_keep_the_frames_rows_whatever_they_lack():
    frame = FEEDBACK[:300].assign(weight=1.0, stars=FEEDBACK.stars.round().astype("Int64"))
    frame = frame.set_axis(list("abc") * 100)
    for row, column in enumerate(["text", "stars", "shop", "date", "weight"]):
        frame.iloc[row, frame.columns.get_loc(column)] = None
    model = small_model()
    options = {"controls": "shop", "by": "shop", "time": "date", "weights": "weight"}
    found = analyze(frame, "text", "stars", model=model, **options)
    assert found.mentions.index.equals(frame.index) and not hasattr(model, "vocabulary_")
    assert found.mentions.columns.tolist() == found.model.topic_names()
    assert (found.mentions.max(axis=1) >= 0.3).tolist()[:5] == [False] + [True] * 4
    assert found.drivers.n_texts[0] == 298 and found.drivers.label.isna().all()
    assert sum("1 row " in remark and "copy" not in remark for remark in found.remarks) == 4
    assert found.groups.group.iloc[-1] == "(blank)"


def test_rows_saved_three_times_narrow_no_interval():
    model, frame = analysis().model, feedback(300, seed=1)
    once, thrice = (analyze(pd.concat([frame] * n), "text", "stars", model=model) for n in (1, 3))
    columns = ["difference", "low", "high"]
    assert_allclose(thrice.drivers[columns], once.drivers[columns], atol=0.02)


def test_a_fitted_model_is_used_as_it_is_and_refuses_its_own_rows(recwarn):
    model, fresh = analysis().model, feedback(300, seed=1)
    found = analyze(fresh, "text", "stars", model=model)
    assert found.model is model and not recwarn
    assert_allclose(found.mentions, model.mentions(fresh.text))
    assert found.score == pytest.approx(model.score(fresh.text, fresh.stars))
    with pytest.raises(ValueError, match="trained on 900 of these 900 rows"):
        analyze(FEEDBACK, "text", "stars", model=model)


def test_a_handful_of_rows_is_too_few_and_says_so():
    found = analyze(FEEDBACK[:8], "text", "stars", by="shop", time="date", model=small_model())
    assert found.drivers.difference.isna().all() and "too few" in found.findings[0]


def test_two_opposite_themes_are_said_to_be_inseparable_and_not_too_few():
    rng, is_late = np.random.default_rng(0), np.arange(120) % 2 == 0
    words = [rng.permutation(THEMES["delivery" if late else "praise"])[:5] for late in is_late]
    frame = {"text": list(map(" ".join, words)), "stars": np.where(is_late, 1.5, 4.5)}
    found = analyze(frame, "text", "stars", model=small_model(n_components=2))
    (sentence,) = found.findings
    assert "cannot be told apart from those of the other themes" in sentence
    assert "1.50 with" in sentence and "4.50 with" in sentence
    assert_allclose(found.drivers.raw_difference.abs(), 3)


def test_a_control_that_stands_in_for_a_theme_is_named():
    model, frame = analysis().model, feedback(300, seed=1)
    topic = about(analysis().drivers, "delivery").topic.item()
    frame["queue"] = model.mentions(frame.text)[:, topic] >= 0.5
    found = analyze(frame, "text", "stars", controls="queue", model=model)
    assert f"“{model.topic_names()[topic]}” cannot be told apart from those of queue" in str(found)


def test_groups_that_cannot_be_tested_are_not_said_to_be_alike():
    model, frame = analysis().model, feedback(300, seed=1)
    found = analyze(frame, "text", "stars", by="shop", cluster="shop", model=model)
    assert "too few texts, or clusters" in found.findings[0]
    assert found.findings[1].startswith("No two groups of shop have enough")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"controls": ["shops"]}, "no column called 'shops', which was given as controls"),
        ({"controls": FEEDBACK.shop}, "takes a column's name, as in controls='shop'"),
        ({"controls": ["stars"]}, "both the label and in controls"),
        ({"by": "text"}, "the limit for groups is 200"),
        ({"cluster": ["shop", "date"]}, "one column"),
        ({"time": "shop"}, "which is not a date"),
        ({"weights": "shop"}, "which is not a number"),
        ({"controls": "tags"}, "holds lists"),
        ({"label": "year"}, "nothing to explain"),
        ({"model": TextModel()}, "must be a ThemeModel"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        frame = FEEDBACK.assign(year=2024, tags=[[]] * len(FEEDBACK))
        analyze(frame, **{"text": "text", "label": "stars"} | options)


def test_several_numbers_and_label_sets_get_a_row_for_each_outcome():
    gaps = np.where(FEEDBACK.index % 3, 10 * FEEDBACK.stars, np.nan)
    tags = [
        ["late"] * ("parcel" in text) + ["low"] * (v == "bad")
        for text, v in FEEDBACK[["text", "verdict"]].values
    ]
    frame = FEEDBACK.assign(tenfold=gaps, tags=[None, *tags[1:]])
    numbers = analyze(frame, "text", ["stars", "tenfold"], controls="shop", model=small_model())
    delivery = about(numbers.drivers, "delivery").set_index("label").difference
    assert_allclose(delivery[["stars", "tenfold"]], [-1, -10], rtol=0.15)
    sets = analyze(frame, "text", "tags", model=small_model())
    delivery = about(sets.drivers, "delivery").set_index("label").difference
    assert delivery["late"] > 0.5 and 0.2 < delivery["low"] < 0.6
    assert "the mean “tenfold”" in str(numbers) and "the rate of “late”" in str(sets)
