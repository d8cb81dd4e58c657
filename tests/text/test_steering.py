import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from slda_fast import ThemeModel, load
from tests.tickets import NEW, THEMES, TRAINING


def fitted(texts=TRAINING.text, y=TRAINING.outcome, **settings):
    settings = {"n_components": 6, "n_jobs": 1, "random_state": 0} | settings
    return ThemeModel(**settings).fit(texts, y)


@pytest.fixture(scope="module")
def original():
    model = fitted().measure_stability(TRAINING.text, TRAINING.outcome, 1)
    return model.rename_topics({3: "Three", 4: "Four"})


@pytest.fixture
def model(original):
    return copy.deepcopy(original)


def assert_explanations_add_up(model, texts):
    explanations = model.explain(texts)
    for explanation, value in zip(explanations, model.decision_function(texts), strict=True):
        assert explanation.topic_names[:-1] == model.topic_names()
        for parts in explanation.topic_contributions, explanation.word_contributions.values():
            assert explanation.intercept + sum(parts) == pytest.approx(value, abs=1e-3)


def test_a_merged_theme_is_the_sum_of_its_parts(model, original):
    assert model.merge_topics([3, 1]) is model
    shares, mentions = original.transform(NEW.text), original.mentions(NEW.text)
    shares[:, 1] += shares[:, 3]
    mentions[:, 1] = mentions[:, [1, 3]].max(axis=1)
    assert_allclose(model.transform(NEW.text), np.delete(shares, 3, axis=1))
    assert_array_equal(model.mentions(NEW.text), np.delete(mentions, 3, axis=1))
    assert model.topic_shares_[1] == pytest.approx(original.topic_shares_[[1, 3]].sum())
    assert list(model.estimator_.topic_names_) == ["", "Three", "", "Four", ""]
    assert model.merge_topics([0, 4], "Both").topic_names()[0] == "Both"


def test_dropping_rescales_the_other_shares(model, original):
    kept = original.transform(NEW.text)[:, [1, 2, 4, 5]]
    model.drop_topics([0, 3])
    assert_allclose(model.transform(NEW.text), kept / kept.sum(axis=1, keepdims=True))
    assert_allclose(model.topic_stability_, original.topic_stability_[[1, 2, 4, 5]])
    assert model.topic_names()[2] == "Four"


def test_a_regrouped_model_predicts_as_before_and_is_saved_whole(model, original, tmp_path):
    model.drop_topics([0]).merge_topics([0, 4]).save(tmp_path / "model.slda")
    loaded = load(tmp_path / "model.slda")
    assert_array_equal(loaded.predict_proba(NEW.text), original.predict_proba(NEW.text))
    assert_allclose(loaded.transform(NEW.text), model.transform(NEW.text))
    assert loaded.topic_names() == model.topic_names()
    assert set(loaded.summary(NEW.text, NEW.outcome).topic) == set(range(4))
    assert_explanations_add_up(loaded, NEW.text[:5])


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("merge_topics", [[2, 2]], "two or more"),
        ("merge_topics", [[0, 6]], "no topic 6"),
        ("merge_topics", [[0, 1], 5], "must be a string"),
        ("drop_topics", [[-1]], "no topic -1"),
        ("drop_topics", [[False] * 5 + [True]], "not a mask"),
        ("drop_topics", [range(6)], "At least one"),
    ],
)
def test_a_bad_regrouping_changes_nothing(model, original, method, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(model, method)(*arguments)
    assert model.topic_names() == original.topic_names()


@pytest.mark.parametrize("n_components", ["auto", 5])
def test_seeded_themes_come_first_and_grow(n_components):
    subjects = list(THEMES.values())[3::-2]
    model = fitted(
        n_components=n_components, seed_words={"B": subjects[0][:1], "A": subjects[1][:2]}
    )
    assert model.topic_names()[:2] == ["B", "A"]
    assert n_components in ("auto", model.n_components_)
    for theme, words in enumerate(subjects):
        assert set(" ".join(model.top_words(4)[theme]).split()) <= set(words)
        unseeded = model.mentions([" ".join(words[2:])])[0]
        assert unseeded[theme] >= 0.5 > unseeded[1 - theme]


def test_a_seed_counts_if_it_is_rare_a_stop_word_a_phrase_or_another_form(tmp_path):
    extra = ["two zebras", "here again", "the red carpets", "red wine", "a carpet"]
    seeds = {"Zoo": ["Zebra"], "Repeat": ["again"], "Gala": ["red carpet"]}
    model = fitted([*TRAINING.text, *extra], [*TRAINING.outcome, *[None] * 5], seed_words=seeds)
    model.save(tmp_path / "model.slda")
    loaded = load(tmp_path / "model.slda")
    assert_array_equal(loaded.mentions(extra)[:, :3] >= 0.5, np.eye(5, 3))
    assert loaded.seed_words == seeds
    assert_explanations_add_up(loaded, extra)

    before = loaded.mentions(NEW.text)[:, :3]
    loaded.partial_fit(TRAINING.text, TRAINING.outcome)
    assert_array_equal(loaded.mentions(NEW.text)[:, :3], before)
    assert loaded.top_words(1)[0] == ["zebras"]


def test_a_seed_in_a_script_without_spaces():
    texts = ["送餐员态度很差", "味道很好吃", "分量太少了"] * 10
    model = fitted(texts, [0, 1, 0] * 10, n_components=3, seed_words={"配送": ["送餐员"]})
    assert (model.mentions(texts[:3])[:, 0] >= 0.5).tolist() == [True, False, False]


def test_unknown_seeds_get_near_words():
    seeds = {"Nothing": ["qqqq", "?"], "Parcels": ["parcle", "parcel"]}
    with pytest.warns(UserWarning, match=r"'parcle' \(near words: parcel.*no theme, for 'Nothing'"):
        model = fitted(seed_words=seeds)
    assert model.topic_names()[0] == "Parcels"


def test_themes_whose_seeds_no_text_has_take_no_room_in_a_refit():
    with pytest.warns(UserWarning, match="no theme"):
        model = fitted(n_components="auto", seed_words={str(n): ["qqqq"] for n in range(20)})
    assert model.measure_stability(TRAINING.text, TRAINING.outcome, 1).topic_stability_.max() > 0.8


@pytest.mark.parametrize(
    ("seeds", "message"),
    [
        (["parcel"], "must be a dict"),
        ({"A": "parcel"}, "list of words"),
        ({"A": []}, "list of words"),
        ({1: ["parcel"]}, "name must be"),
        ({"A": ["parcel " * 11]}, "comma missing"),
        ({"A": ["parcel"] * 10_001}, "past the limit"),
        ({name: ["parcel"] for name in "ABCDEFG"}, "only 6"),
    ],
)
def test_bad_seeds_are_refused(seeds, message):
    with pytest.raises(ValueError, match=message):
        fitted(seed_words=seeds)
