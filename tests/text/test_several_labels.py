"""Sets of labels and tables of numbers, for both models of text."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from slda_fast import TextModel, ThemeModel, UnfoldedSLDAClassifier, evaluate, load, plot
from tests.several import SUBJECTS, as_lists, as_ratings, several, with_gaps

TEXTS, TABLE = several(300)
NEW_TEXTS, NEW_TABLE = several(300, seed=1)
FORMS = {
    "lists": lambda table: [None, *as_lists(table)[1:]],
    "sets": lambda table: list(map(set, as_lists(table))),
    "indicators": with_gaps,
    "ratings": lambda table: with_gaps(as_ratings(table)),
    "array": lambda table: as_ratings(table).to_numpy(),
}
each_model = pytest.mark.parametrize("kind", [TextModel, ThemeModel])
each_kind_of_label = pytest.mark.parametrize("form", ["lists", "indicators", "ratings"])


@cache
def fitted(kind, form):
    return kind(random_state=0).fit(TEXTS, FORMS[form](TABLE))


@each_model
def test_predictions_have_the_form_of_the_labels(kind):
    texts = pd.Series(["soup salad router signal", "morning visit place week"], index=[7, 3])
    assert fitted(kind, "lists").predict(texts) == [["food", "wifi"], []]
    assert fitted(kind, "sets").predict(texts) == [{"food", "wifi"}, set()]
    expected = pd.DataFrame([[0, 1, 0, 0, 1], [0] * 5], [7, 3], list(TABLE))
    pd.testing.assert_frame_equal(fitted(kind, "indicators").predict(texts), expected)
    ratings = fitted(kind, "ratings").predict(texts)
    assert (ratings.index.tolist(), list(ratings)) == ([7, 3], ["bill", "food", "wifi"])
    assert ratings["food"][7] < 150 < ratings["food"][3]
    assert fitted(kind, "array").predict(texts).shape == (2, 3)
    assert not hasattr(fitted(kind, "array"), "predict_proba")


@each_model
@each_kind_of_label
def test_each_outcome_is_driven_by_its_own_subject(kind, form):
    model, y = fitted(kind, form), FORMS[form](NEW_TABLE)
    table = model.summary(NEW_TEXTS, y)
    for label, rows in table.groupby("label"):
        leading = rows.iloc[0]
        assert leading["low"] * leading["high"] > 0
        assert (leading["effect"] > 0) == (form != "ratings")
        assert leading["words"][0].split()[0] in SUBJECTS[label]
        if form != "lists":
            assert leading["base_rate"] == pytest.approx(y[label].mean())
    assert model.score(NEW_TEXTS, y) > 0.6
    assert evaluate(model, NEW_TEXTS, y)["r2" if form == "ratings" else "micro_f1"] > 0.6


@each_model
@each_kind_of_label
def test_explanations_add_up_for_each_outcome(kind, form):
    model = fitted(kind, form)
    inference = model.infer(NEW_TEXTS[:5])
    values = getattr(inference, "decision", inference.scores)
    for label, expected in zip(model.target_.names, values.T, strict=True):
        explanations = model.explain(NEW_TEXTS[:5], label=label)
        by_word = [one.intercept + sum(one.word_contributions.values()) for one in explanations]
        assert_allclose(by_word, expected, rtol=1e-4, atol=1e-4)
        assert label in repr(explanations[0]).splitlines()[0]


@each_model
@each_kind_of_label
def test_a_saved_model_predicts_the_same(kind, form, tmp_path):
    fitted(kind, form).save(tmp_path / "model")
    opened = load(tmp_path / "model")
    assert_array_equal(
        opened.infer(NEW_TEXTS).expected, fitted(kind, form).infer(NEW_TEXTS).expected
    )
    assert str(opened.predict(NEW_TEXTS)) == str(fitted(kind, form).predict(NEW_TEXTS))


def test_each_number_stays_within_its_own_range():
    ratings = as_ratings(TABLE).round(1).assign(wifi=np.sign(TABLE["wifi"] - 0.5))
    predicted = ThemeModel(random_state=0).fit(TEXTS, ratings).predict([SUBJECTS["wifi"], *TEXTS])
    assert (predicted.min() >= ratings.min()).all()
    assert (predicted.max() <= ratings.max()).all()
    assert predicted["wifi"][0] == 1


def test_the_themes_and_the_wording_share_thresholds():
    seldom_marked = TABLE * (np.random.default_rng(1).random(TABLE.shape) < 0.4)
    model = ThemeModel(random_state=0).fit(TEXTS, as_lists(seldom_marked))
    assert (model.thresholds_ < 0.45).all()
    is_above = model.predict_proba(NEW_TEXTS) > model.thresholds_
    assert model.predict(NEW_TEXTS) == [model.classes_[row].tolist() for row in is_above]


@each_model
def test_batches_of_sets(kind):
    model, y = kind(random_state=0), as_lists(TABLE)
    for _ in range(8):
        model.partial_fit(TEXTS, y, classes=list(TABLE))
    assert evaluate(model, NEW_TEXTS, as_lists(NEW_TABLE))["micro_f1"] > 0.8


def test_a_list_of_one_label_for_each_text_is_still_a_column_to_text_model():
    y = [["bill" if bill else "other"] for bill in TABLE["bill"]]
    with pytest.warns(UserWarning, match="column-vector"):
        model = TextModel(UnfoldedSLDAClassifier(4, random_state=0)).fit(TEXTS, y)
    assert model.predict(["invoice refund"]).tolist() == ["bill"]
    assert model.score(TEXTS, y) > 0.9


def test_plots_say_what_they_cannot_draw():
    model, y = fitted(TextModel, "ratings"), as_ratings(NEW_TABLE)
    table = model.summary(NEW_TEXTS, y)
    assert plot.drivers(table, "food").get_xlabel() == "Effect on the mean of food"
    with pytest.raises(ValueError, match="its own units"):
        plot.drivers(table)
    with pytest.raises(ValueError, match="one class for each document"):
        plot.confusion_matrix(fitted(TextModel, "lists"), NEW_TEXTS, as_lists(NEW_TABLE))
