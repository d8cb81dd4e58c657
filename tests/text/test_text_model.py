import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from slda_fast import SLDAClassifier, SLDARegressor, TextModel
from tests.toy_text import THEMES, reviews

TRAIN, NEW = reviews(), reviews(30, seed=1)


def quick(kind=SLDAClassifier, **options):
    return TextModel(kind(n_components=4, max_iter=5, tol=0, n_jobs=1), random_state=0, **options)


@pytest.fixture(scope="module")
def model():
    return quick().fit(TRAIN.text, TRAIN.label)


def test_the_vocabulary_has_a_largest_size():
    assert len(quick(max_features=7).fit(TRAIN.text, TRAIN.label).vocabulary_) == 7


def test_only_a_tiny_corpus_keeps_words_seen_once():
    for n_rows, is_kept in ((19, True), (20, False)):
        rows = reviews(n_rows)
        rows.loc[0, "text"] = "aardvark"
        assert ("aardvark" in quick().fit(rows.text, rows.label).vocabulary_) == is_kept


def test_the_default_estimator_follows_the_labels():
    classifier = TextModel(random_state=0).fit(TRAIN.text, TRAIN.label)
    regressor = TextModel(random_state=0).fit(TRAIN.text, TRAIN.rating)
    assert is_classifier(classifier) and classifier.score(NEW.text, NEW.label) > 0.95
    assert is_regressor(regressor) and regressor.score(NEW.text, NEW.rating) > 0.8
    assert not hasattr(regressor, "predict_proba") and not hasattr(regressor, "classes_")


def test_methods_are_the_estimators_on_the_counts(model):
    counts = model.vectorizer_.transform(NEW.text)
    for method in ("predict", "predict_proba", "decision_function", "transform", "perplexity"):
        expected = getattr(model.estimator_, method)(counts)
        np.testing.assert_array_equal(getattr(model, method)(NEW.text), expected)
    assert model.components_.shape == (4, len(model.vocabulary_))
    fresh = quick().fit_transform(iter(TRAIN.text), TRAIN.label)
    np.testing.assert_array_equal(fresh, model.transform(TRAIN.text))


def test_texts_with_no_known_word_keep_their_rows(model):
    proportions = model.transform(["", None, np.nan, pd.NA, 1984, "zzz"])
    np.testing.assert_allclose(proportions, np.full((6, 4), 0.25))


@pytest.mark.parametrize("blank", [None, np.nan, "", pd.NA])
def test_blank_labels_mean_unlabelled(blank):
    labels = [blank if row % 4 == 0 else label for row, label in enumerate(TRAIN.label)]
    model = quick().fit(TRAIN.text, labels)
    assert model.classes_.tolist() == sorted(THEMES)
    assert model.score(TRAIN.text, labels) > 0.95


def test_labels_keep_their_type_beside_blanks():
    labels = [None, *(row % 3 - 1 for row in range(1, len(TRAIN)))]
    for y in (labels, pd.Series(labels, dtype="Int64")):
        classes = quick().fit(TRAIN.text, y).classes_
        assert classes.tolist() == [-1, 0, 1] and classes.dtype.kind == "i"
    ratings = TRAIN.rating.where(TRAIN.index % 4 > 0)
    assert quick(SLDARegressor).fit(TRAIN.text, ratings).score(NEW.text, NEW.rating) > 0.8


def test_a_table_is_joined_and_its_columns_remembered():
    model = quick().fit(TRAIN[["title", "text"]], TRAIN.label)
    assert (model.text_columns_, model.label_column_) == (["title", "text"], "label")
    np.testing.assert_array_equal(model.transform(NEW), model.transform(NEW.title + " " + NEW.text))
    with pytest.raises(ValueError, match=r"lacks the text columns \['title'\]"):
        model.predict(NEW[["text"]])
    assert not hasattr(model.fit(list(TRAIN.text), list(TRAIN.label)), "text_columns_")


def test_partial_fit_keeps_the_first_vocabulary():
    model = quick().partial_fit(TRAIN.text, TRAIN.label, classes=list(THEMES))
    before = model.components_.copy()
    model.partial_fit(NEW.text + " aardvark", NEW.label)
    assert model.components_.shape == before.shape and (model.components_ != before).any()


def test_partial_fit_takes_classes_in_scikit_learns_place():
    model = TextModel().partial_fit(["late parcel", "lovely gift"], ["a", "b"], ["c", "b", "a"])
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.topic_shares_ is model.estimator_.topic_shares_
    assert not hasattr(model, "signal_probability_")


def test_it_fits_the_ecosystem(model):
    search = GridSearchCV(quick(), {"estimator__n_components": [1, 3]}, cv=2)
    assert search.fit(TRAIN.text, TRAIN.label).best_params_ == {"estimator__n_components": 3}
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.predict_proba(NEW.text), model.predict_proba(NEW.text))
    assert not hasattr(model.estimator, "components_")
    with pytest.raises(NotFittedError):
        clone(model).predict(["text"])


@pytest.mark.parametrize(
    "options, texts, labels, message",
    [
        ({}, "one text", ["a"], r"pass \[text\]"),
        ({}, np.ones((2, 3)), ["a", "b"], "matrix of counts"),
        ({}, ["good", "bad"], ["a"], "2 texts but 1 labels"),
        ({}, ["good", "bad"], None, "needs labels"),
        ({}, ["the", ""], ["a", "b"], "no words"),
        ({}, ["good", "bad"], ["a", "a"], "only one class"),
        ({"stop_words": "elvish"}, ["good", "bad"], ["a", "b"], "stop_words must be"),
        ({"stop_words": [1]}, ["good", "bad"], ["a", "b"], "stop_words must be"),
        ({"extra_stop_words": "pan"}, ["good", "bad"], ["a", "b"], "extra_stop_words must be"),
        ({"language": "elvish"}, ["good", "bad"], ["a", "b"], "language must be"),
        ({"min_df": -1}, ["good", "bad"], ["a", "b"], "min_df"),
        ({"max_features": 0}, ["good", "bad"], ["a", "b"], "max_features"),
        ({}, [["a title", "a long text " * 5]] * 2, ["a", "b"], "one text's tokens"),
        ({"ngram_range": 2}, ["good", "bad"], ["a", "b"], "ngram_range must be"),
        ({"estimator": LogisticRegression()}, ["good", "bad"], ["a", "b"], "estimator must be"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(model, options, texts, labels, message):
    refitted = pickle.loads(pickle.dumps(model)).set_params(**options)
    with pytest.raises(ValueError, match=message):
        refitted.fit(texts, labels)
    np.testing.assert_array_equal(refitted.transform(NEW.text), model.transform(NEW.text))
