"""A batch moves a ThemeModel by its share of all the rows, whatever its labels."""

import copy
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from slda_fast import ThemeModel, load
from tests.ratings import labels_as, ratings
from tests.toy_text import reviews

TRAINING, LATER, TEST = ratings(3000, 0), ratings(1500, 1), ratings(1500, 2)
KINDS = ["number", "numbers", "words", "sets"]


def new_model(kind):
    task = "regress" if kind.startswith("number") else "classify"
    return ThemeModel(5, task=task, n_jobs=1, random_state=0)


@cache
def fitted(kind):
    return new_model(kind).fit(TRAINING.text, labels_as(kind, TRAINING))


def score(model, kind):
    return model.score(TEST.text, labels_as(kind, TEST))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("stars", [(1, 2), (5,)])
@pytest.mark.parametrize("sizes", [[60], [1] * 5, [15] * 4])
def test_lopsided_updates_keep_the_score(kind, stars, sizes):
    model, rows = copy.deepcopy(fitted(kind)), LATER[LATER.stars.isin(stars)]
    for size in sizes:
        batch, rows = rows[:size], rows[size:]
        if size == 60:
            batch = pd.concat([batch, LATER[-6:]])
        model.update(batch.text, labels_as(kind, batch))
    assert score(model, kind) > score(fitted(kind), kind) - 0.02


def test_a_year_of_lopsided_updates_keeps_the_themes_own_score():
    model, rows = copy.deepcopy(fitted("number")), LATER[LATER.stars < 3][:72]
    before = model.score_themes(TEST.text, TEST.stars)
    for month in range(12):
        model.update(rows.text[month::12], rows.stars[month::12])
    assert model.score_themes(TEST.text, TEST.stars) > before - 0.03


@pytest.mark.parametrize(("name", "label"), [("classes", "label"), ("number", "rating")])
def test_a_released_model_takes_a_lopsided_update(name, label):
    model = load(Path(__file__).parents[1] / f"saved_models/format-2/ThemeModel-{name}.slda")
    rows = reviews(200, seed=1)
    before, batch = model.score(rows.text, rows[label]), rows.sort_values(label)[:12]
    assert model.update(batch.text, batch[label]).score(rows.text, rows[label]) > before - 0.02


def test_an_update_counts_only_its_own_rows():
    model, batch = copy.deepcopy(fitted("words")), LATER[LATER.stars == 1]
    model.update(batch.text, labels_as("words", batch))
    assert model._predictor.wording.n_texts == len(TRAINING) + len(batch)
    assert model._predictor.themes.network.statistics.documents == len(TRAINING) + len(batch)


def test_negative_numbers_are_learnt_as_positive_ones_are():
    batch, predictions = LATER[LATER.stars == 1], []
    for offset in 0, -40:
        model = new_model("number").fit(TRAINING.text, TRAINING.stars + float(offset))
        model.update(batch.text, batch.stars + offset)
        predictions.append(model.predict(TEST.text) - offset)
    assert_allclose(*predictions, atol=0.02)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("ascending", [True, False])
def test_sorted_batches_come_close_to_shuffled_ones(kind, ascending):
    classes = {"words": ["negative", "neutral", "positive"], "sets": ["bad", "good", "top"]}

    def learnt(rows):
        model = new_model(kind)
        for start in range(0, len(rows), 500):
            batch = rows[start : start + 500]
            model.partial_fit(batch.text, labels_as(kind, batch), classes=classes.get(kind))
        return score(model, kind)

    in_order = TRAINING.sort_values("stars", ascending=ascending, kind="stable")
    assert learnt(in_order) > learnt(TRAINING) - 0.08


def test_numbers_are_standardised_by_all_the_rows():
    model, low = new_model("number"), TRAINING.stars < 3
    model.partial_fit(TRAINING.text[~low], TRAINING.stars[~low])
    model.partial_fit(TRAINING.text[low], TRAINING.stars[low])
    assert model.target_.mean == pytest.approx(TRAINING.stars.mean())
    assert model.target_.scale == pytest.approx(np.std(TRAINING.stars.to_numpy()))
