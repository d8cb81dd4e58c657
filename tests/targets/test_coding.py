"""A later batch in another coding is refused, and so is a sorted one where it would mislead."""

import copy
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_regressor
from sklearn.feature_extraction.text import CountVectorizer

import slda_fast
from slda_fast import TextModel, ThemeModel
from tests.interruption import assert_same_bits
from tests.ratings import labels_as, ratings
from tests.tickets import ESTIMATORS

TRAINING, LATER = ratings(3000, 0), ratings(1500, 1)[:300]
COUNTS = CountVectorizer().fit_transform(TRAINING.text)


@cache
def fitted(kind, model=ThemeModel):
    return model(random_state=0).fit(TRAINING.text, labels_as(kind, TRAINING))


def renamed(**names):
    return lambda y: y.replace(names)


def renamed_in_sets(**names):
    return lambda y: [[names.get(name, name) for name in one] for one in y]


NUMBERS = [
    ("number", lambda y: 2 * y, "another scale"),
    ("number", lambda y: 20 * y, "another scale"),
    ("number", lambda y: y / 5, "another scale"),
    ("number", lambda y: y - 1, "another scale"),
    ("number", lambda y: 6 - y, "reversed"),
    ("numbers", lambda y: y.assign(anger=10 * y.anger), "'anger' seem to be on another scale"),
]
SWAPS = [
    ("answers", renamed(yes="no", no="yes"), "swapped"),
    ("words", renamed(positive="neutral", neutral="negative", negative="positive"), "swapped"),
    ("stars", lambda y: 6 - y, "reversed"),
    ("sets", renamed_in_sets(good="bad", bad="good"), "swapped"),
]
NAMES = [
    ("answers", renamed(yes="TRUE", no="FALSE"), "another spelling"),
    ("answers", lambda y: y == "yes", "another spelling"),
    ("answers", lambda y: 1 * (y == "yes"), "another spelling"),
    ("answers", renamed(yes="oui", no="non"), "another name"),
    ("words", lambda y: y.str.title() + " ", "another spelling"),
    ("words", renamed(negative="angry"), "another name"),
    ("stars", lambda y: y.astype(str), "another spelling"),
    ("stars", lambda y: 2 * y, "another scale"),
    ("stars", lambda y: 20 * y, "another scale"),
    ("stars", lambda y: y - 1, "another scale"),
    ("sets", renamed_in_sets(good="Good"), "another spelling"),
    ("sets", renamed_in_sets(good="fine"), "another name"),
]


@pytest.mark.parametrize("method", ["update", "partial_fit"])
@pytest.mark.parametrize(("kind", "recode", "cause"), NUMBERS + SWAPS + NAMES)
def test_another_coding_is_refused_and_changes_nothing(method, kind, recode, cause):
    model = copy.deepcopy(fitted(kind))
    with pytest.raises(ValueError, match=cause):
        getattr(model, method)(LATER.text, recode(labels_as(kind, LATER)))
    assert_same_bits(model, fitted(kind))


@pytest.mark.parametrize(("kind", "recode", "cause"), NUMBERS + SWAPS)
def test_the_estimators_refuse_it_too(kind, recode, cause):
    model = copy.deepcopy(fitted(kind, TextModel))
    with pytest.raises(ValueError, match=cause):
        model.partial_fit(LATER.text, recode(labels_as(kind, LATER)))
    assert_same_bits(model, fitted(kind, TextModel))


def test_one_rating_off_the_scale_is_refused():
    with pytest.raises(ValueError, match="hold 9, and the model's run from 1 to 5"):
        copy.deepcopy(fitted("number")).update(LATER.text[:1], [9])


@pytest.mark.parametrize("method", ["update", "partial_fit"])
@pytest.mark.parametrize("y", [[80, 100, 60], [4, 8, 6]])
def test_a_few_rows_on_another_scale_are_refused(method, y):
    with pytest.raises(ValueError, match="another scale"):
        getattr(copy.deepcopy(fitted("number")), method)(LATER.text[:3], y)


def test_a_few_numbers_in_other_units_are_refused():
    y = pd.DataFrame({"stars": [1, 2, 3], "anger": [-300, -600, -900]})
    with pytest.raises(ValueError, match="'anger' seem to be on another scale"):
        copy.deepcopy(fitted("numbers")).update(LATER.text[:3], y)


def test_one_odd_row_does_not_make_another_scale():
    model = copy.deepcopy(fitted("number"))
    texts = LATER.text.iloc[np.argsort(model.predict(LATER.text))].tolist()
    assert model.update([texts[0], *texts[-25:]], [4] + [5] * 25).changes_["texts"] == 26


@pytest.mark.parametrize(("kind", "names"), [("answers", ["air", "sea"]), ("stars", [6, 7])])
@pytest.mark.parametrize("n_old", [0, 200])
def test_really_new_classes_are_taken_in(kind, names, n_old):
    texts = ["drone rotor gimbal", "kayak paddle canoe"]
    y = pd.concat([labels_as(kind, LATER[:n_old]), pd.Series(names * 30)])
    model = copy.deepcopy(fitted(kind)).update([*LATER.text[:n_old], *texts * 30], y)
    assert model.predict(texts).tolist() == names


def learn(name, order, size, drift=0):
    model = getattr(slda_fast, name)(n_components=5, n_jobs=1, random_state=0)
    y, options = labels_as("answers", TRAINING).to_numpy(), {"classes": ["no", "yes"]}
    if is_regressor(model):
        y, options = TRAINING.stars.to_numpy() + drift * np.arange(3000) / 3000, {}
    for start in range(0, len(order), size):
        rows, before = order[start : start + size], copy.deepcopy(model)
        try:
            model.partial_fit(COUNTS[rows], y[rows], **options)
        except ValueError:
            assert_same_bits(model, before)
            raise
    return model.score(COUNTS, y)


@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize(("step", "size"), [(1, 300), (-1, 300), (10, 4)])
def test_the_estimators_refuse_sorted_batches(name, step, size):
    with pytest.raises(ValueError, match="sorted by label"):
        learn(name, np.argsort(TRAINING.stars.to_numpy(), kind="stable")[::step], size)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_drift_and_small_batches_are_not_refused(name):
    rng = np.random.default_rng(0)
    drifting = np.argsort(TRAINING.stars.to_numpy() + rng.normal(0, 4, 3000))
    assert learn(name, drifting, 300) > 0
    assert np.isfinite(learn(name, np.arange(3000), 300, drift=2))
    assert np.isfinite(learn(name, np.arange(100), 1))
