"""Topics' words, names and stability, and their export to pyLDAvis."""

import json
from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from slda_fast import SLDAClassifier, load
from slda_fast._interpret.diagnostics import matched_correlations
from slda_fast._interpret.words import automatic_names, top_columns
from tests.tickets import ESTIMATORS, NEW, TRAINING, fitted


def test_a_word_common_to_all_topics_leads_only_by_probability():
    components = np.column_stack([np.full(4, 5.0), 4 * np.eye(4)])
    shares = np.full(4, 0.25)
    assert top_columns(components, shares, 1).ravel().tolist() == [1, 2, 3, 4]
    assert top_columns(components, shares, 1, "probability").ravel().tolist() == [0, 0, 0, 0]


def test_a_vocabulary_may_be_a_list_a_mapping_or_absent():
    model = fitted()
    estimator, words = model.estimator_, list(model.vocabulary_)
    expected = [[words[column] for column in row] for row in estimator.top_words(n_words=3)]
    assert estimator.top_words(words, 3) == expected == model.top_words(3)
    assert estimator.top_words({word: words.index(word) for word in words[::-1]}, 3) == expected
    assert len(estimator.top_words(n_words=1000)[0]) == len(words)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vocabulary": ["a"]}, "has 1 words, but the model has 40"),
        ({"vocabulary": 5}, "n_words="),
        ({"n_words": 0}, "positive integer"),
        ({"ranking": "lift"}, "'distinctive' or 'probability'"),
    ],
)
def test_bad_word_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        fitted().estimator_.top_words(**options)


def test_names_skip_small_words_and_forms_of_one_word_and_never_repeat():
    words = ["not", "00", "work", "worked", "not working", "car", "cars", "card", "more"]
    names = automatic_names([words, words], {"not", "more"})
    assert names == ["work, car, card", "work, car, card (1)"]


def test_given_names_are_saved_and_a_refit_drops_them(tmp_path):
    model = deepcopy(fitted())
    automatic = model.topic_names()
    model.rename_topics({0: "Späte Lieferung", 1: "x"}).rename_topics({1: ""})
    model.save(tmp_path / "model.slda")
    loaded = load(tmp_path / "model.slda")
    assert loaded.topic_names() == ["Späte Lieferung", *automatic[1:]]
    assert "Späte Lieferung" in set(loaded.summary(NEW.text, NEW.outcome).name)
    assert loaded.estimator_.topic_names()[:2] == ["Späte Lieferung", "topic 1"]
    assert loaded.fit(TRAINING.text, TRAINING.outcome).topic_names() == automatic


@pytest.mark.parametrize(
    "names", [{0: "a", 6: "b"}, {-1: "a"}, {"0": "a"}, {0: 5}, ["a"], "abcdef"]
)
def test_a_bad_renaming_changes_nothing(names):
    model = deepcopy(fitted())
    with pytest.raises(ValueError, match=r"topic|name"):
        model.rename_topics(names)
    assert model.topic_names() == fitted().topic_names()


def test_topics_are_matched_one_to_one_in_any_order():
    rng = np.random.default_rng(0)
    proportions, unrelated = rng.dirichlet(np.ones(5), size=(2, 2000))
    others = np.column_stack([proportions[:, [2, 0, 1]], unrelated[:, :2]])
    assert_allclose(matched_correlations(proportions, others), [1, 1, 1, 0, 0], atol=0.08)


def test_real_themes_are_stable_and_topics_of_noise_are_not(tmp_path):
    model = deepcopy(fitted()).measure_stability(TRAINING.text, TRAINING.outcome, n_seeds=2)
    assert_array_equal(model.components_, fitted().components_)
    model.save(tmp_path / "model.slda")
    themes = load(tmp_path / "model.slda").summary(NEW.text, NEW.outcome).stability

    rng = np.random.default_rng(0)
    X, y = rng.poisson(0.3, size=(200, 100)), rng.integers(2, size=200)
    noise = SLDAClassifier(6, init="random", tol=0.01, n_jobs=1, random_state=0).fit(X, y)
    assert themes.median() > 0.8
    assert np.median(noise.measure_stability(X, y, 2).topic_stability_) < 0.5


@pytest.mark.parametrize("estimator", ESTIMATORS[2:4])
def test_pyldavis_keeps_our_order_from_1_even_for_identical_topics(estimator):
    pytest.importorskip("pyLDAvis")
    model = deepcopy(fitted(estimator))
    model.estimator_.components_[1] = model.estimator_.components_[0]
    prepared = model.to_pyldavis(["", *NEW.text[:50]], lambda_step=0.5)

    exported = json.loads(prepared.to_json(), parse_constant=pytest.fail)
    assert exported["topic.order"] == exported["mdsDat"]["topics"] == list(range(1, 7))
    assert exported["mdsDat"]["x"][0] == pytest.approx(exported["mdsDat"]["x"][1], abs=1e-6)
    likeliest = [prepared.sorted_terms(topic).Term.iloc[0] for topic in range(1, 7)]
    assert likeliest == [words[0] for words in model.top_words(ranking="probability")]
