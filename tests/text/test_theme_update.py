import copy
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from slda_fast import TextModel, ThemeModel, load
from tests.tickets import NEW, TRAINING

DRONES = ["drone", "propeller", "battery", "rotor", "gimbal", "firmware"]
RNG = np.random.default_rng(0)
ABOUT_DRONES = [" ".join(RNG.choice(DRONES, 8)) for _ in range(60)]


def fitted(y=TRAINING.queue, **settings):
    return ThemeModel(5, n_jobs=1, random_state=0, **settings).fit(TRAINING.text, y)


def test_a_new_class_alone_is_learnt_and_the_old_ones_are_kept(tmp_path):
    model = fitted(seed_words={"Post": ["parcel"]}).merge_topics([1, 2]).drop_topics([3])
    names, mentions = model.topic_names(), model.mentions(NEW.text)
    score = model.score(NEW.text, NEW.queue)
    assert model.update(ABOUT_DRONES[:50], ["aerial"] * 50) is model
    model.save(tmp_path / "model.slda")
    loaded = load(tmp_path / "model.slda")

    assert set(loaded.predict(ABOUT_DRONES[50:])) == {"aerial"}
    assert loaded.score(NEW.text, NEW.queue) > score - 0.04
    assert_allclose(loaded.predict_proba(NEW.text), model.predict_proba(NEW.text), atol=1e-5)
    assert loaded.topic_names()[:3] == names
    assert_array_equal(loaded.mentions(NEW.text)[:, :3], mentions)
    assert set(loaded.top_words(3)[3][0].split()) <= set(DRONES)
    assert (loaded.mentions(ABOUT_DRONES[50:])[:, 3] >= 0.5).all()
    assert (loaded.mentions(NEW.text)[:, 3] < 0.5).all()

    changes = loaded.changes_
    assert changes == model.changes_
    assert (changes["texts"], changes["new_classes"]) == (50, ["aerial"])
    assert sorted(changes["new_words"]) == sorted(DRONES)
    assert changes["new_themes"] == {3: loaded.topic_names()[3]}
    assert not hasattr(loaded.fit(NEW.text, NEW.queue), "changes_")


@pytest.mark.parametrize("label", ["outcome", "hours"])
def test_more_of_the_same_adds_nothing(label):
    model = fitted(TRAINING[label])
    score = model.score(NEW.text[200:], NEW[label][200:])
    changes = model.update(NEW.text[:200], NEW[label][:200]).changes_
    assert not (changes["new_words"] or changes["new_classes"] or changes["new_themes"])
    assert model.score(NEW.text[200:], NEW[label][200:]) > score - 0.03


def test_unlabelled_texts_bring_a_new_subject_and_new_forms():
    model = fitted()
    texts = [*NEW.text, *ABOUT_DRONES[:20], *["parcels"] * 3]
    assert list(model.update(texts, [None] * len(texts)).changes_["new_themes"]) == [5]
    assert_array_equal(model.mentions(["parcels"]), model.mentions(["parcel"]))
    assert not model.update(texts, [None] * len(texts)).changes_["new_themes"]


def test_a_loaded_model_takes_no_word_that_is_rare_or_was_passed_over(tmp_path):
    fitted(max_features=30).save(tmp_path / "model.slda")
    model = load(tmp_path / "model.slda")
    model.update([*NEW.text, "zebra", *["drone"] * 5], [*NEW.queue, *[None] * 6])
    assert model.changes_["new_words"] == ["drone"]
    assert not model.changes_["new_themes"]


def test_two_classes_become_three():
    model = fitted((TRAINING.outcome == "solved") * 2)
    model.update(ABOUT_DRONES, [1] * 60)
    assert model.classes_.tolist() == [0, 1, 2]
    assert model.predict(["late parcel lost", "drone rotor", "lovely thanks"]).tolist() == [0, 1, 2]
    explanation = model.explain(["drone rotor"])[0]
    assert explanation.decision_value == pytest.approx(
        model.decision_function(["drone rotor"])[0, 1], abs=1e-3
    )


def test_sets_of_labels_gain_one():
    model = fitted([[queue] for queue in TRAINING.queue])
    model.update(ABOUT_DRONES, [["aerial"]] * 60)
    texts = [ABOUT_DRONES[0], "parcel courier late depot lost"]
    assert model.predict(texts) == [["aerial"], ["delivery"]]


def test_several_numbers_keep_their_columns():
    model = fitted(pd.DataFrame({"a": TRAINING.hours, "b": -TRAINING.hours}))
    later = pd.DataFrame({"b": -NEW.hours, "a": NEW.hours})
    assert model.update(NEW.text, later).score(NEW.text, later) > 0.7


@pytest.mark.parametrize(
    ("texts", "y", "message"),
    [(["drone"], [7], "text"), (["drone"], ["a", "b"], "1 texts but 2"), ([], [], "no texts")],
)
def test_a_bad_update_changes_nothing(texts, y, message):
    model = fitted()
    before = copy.deepcopy(model)
    with pytest.raises(ValueError, match=message):
        model.update(texts, y)
    assert_array_equal(model.predict_proba(NEW.text), before.predict_proba(NEW.text))


def test_a_bad_vocabulary_limit_is_not_taken_for_a_lack_of_new_words():
    with pytest.raises(ValueError, match="min_df"):
        fitted().set_params(min_df=-1).update(ABOUT_DRONES, ["aerial"] * 60)


@pytest.mark.parametrize("kind", [ThemeModel, TextModel])
def test_a_loaded_vectorizer_has_the_fitted_parameters(tmp_path, kind):
    model = kind(min_df=4, max_features=30, random_state=0).fit(NEW.text, NEW.outcome)
    model.save(tmp_path / "model.slda")
    loaded = load(tmp_path / "model.slda").vectorizer_
    assert (loaded.min_df, loaded.max_features) == (4, 30)
    np.testing.assert_equal(loaded.get_params(), model.vectorizer_.get_params())


def test_copies_of_a_steered_model_go_on_alike(tmp_path):
    model = fitted(seed_words={"Post": ["parcel"]}).merge_topics([1, 2]).drop_topics([3])
    model.update(ABOUT_DRONES, ["aerial"] * 60).save(tmp_path / "model.slda")
    copies = load(tmp_path / "model.slda"), pickle.loads(pickle.dumps(model))
    model.update(NEW.text, NEW.queue)
    for other in copies:
        other.update(NEW.text, NEW.queue)
        assert other.changes_ == model.changes_
        assert_array_equal(other.predict_proba(NEW.text), model.predict_proba(NEW.text))
        assert clone(other).get_params() == model.get_params()


@pytest.mark.parametrize("text", ["", "the", "drone"])
def test_one_text_is_enough(text):
    model = fitted().update([text], ["aerial"])
    assert model.score(NEW.text, NEW.queue) > 0.8


@pytest.mark.parametrize("kind", [ThemeModel, TextModel])
def test_partial_fit_warns_of_mostly_unknown_words(kind):
    model = kind(random_state=0).fit(TRAINING.text[:100], TRAINING.outcome[:100])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model.partial_fit(NEW.text[:60], NEW.outcome[:60])
    with pytest.warns(UserWarning, match="80% of this batch's words"):
        model.partial_fit([f"the {t} parcel late" for t in ABOUT_DRONES], NEW.outcome[:60])
