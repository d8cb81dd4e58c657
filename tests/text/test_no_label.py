"""A ThemeModel that is fitted to texts alone."""

import copy
from functools import cache

import dask.dataframe as dd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

from slda_fast import TextModel, ThemeModel, load
from tests.feedback import NEW, TRAINING, fitted


@cache
def unlabelled():
    return ThemeModel(n_jobs=1, random_state=0).fit(TRAINING.text)


def test_it_finds_the_same_mentions_names_and_kinds(tmp_path):
    unlabelled().save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert_frame_equal(model.code(NEW.text), fitted().code(NEW.text).assign(stance="neither"))
    assert_array_equal(model.topic_kinds_, fitted().topic_kinds_)
    assert_allclose(model.transform(NEW.text).sum(axis=1), 1)
    assert model.topic_table().name.tolist() == model.topic_names()


@pytest.mark.parametrize(
    "use",
    [
        lambda model: model.predict(NEW.text),
        lambda model: model.explain(NEW.text[:2]),
        lambda model: model.score(NEW.text, NEW.stars),
        lambda model: model.summary(NEW.text, NEW.stars),
        lambda model: model.update(NEW.text, NEW.stars),
    ],
)
def test_what_needs_a_label_says_so(use):
    with pytest.raises(ValueError, match="fitted with no label"):
        use(copy.deepcopy(unlabelled()))


def test_it_has_no_stances_whatever_good_is():
    with pytest.raises(ValueError, match="needs labels to learn them"):
        unlabelled().mentions(NEW.text, stance="praise")


def test_it_takes_later_texts_and_measures_its_stability():
    model = copy.deepcopy(unlabelled()).update(NEW.text).measure_stability(NEW.text, n_seeds=1)
    assert_array_equal(model.mentions(NEW.text), unlabelled().mentions(NEW.text))
    assert model.topic_stability_.max() > 0.9


def test_dask_texts_give_the_same_model_and_the_same_codes():
    texts = dd.from_pandas(TRAINING, npartitions=3).text
    model = ThemeModel(n_jobs=1, random_state=0).fit(texts)
    found = model.code(texts).compute().reset_index(drop=True)
    assert_frame_equal(found, unlabelled().code(TRAINING.text), check_dtype=False)
    with pytest.raises(ValueError, match="y has no label"):
        TextModel().fit(texts, None)


def test_labels_that_are_all_missing_are_still_a_mistake():
    with pytest.raises(ValueError, match="y has no label"):
        ThemeModel().fit(NEW.text, [None] * len(NEW))
