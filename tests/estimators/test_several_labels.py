"""An indicator matrix, or a 2-D target, for the estimators of counts."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import accuracy_score, r2_score

from slda_fast import UnfoldedSLDAClassifier, UnfoldedSLDARegressor, load
from tests.all_estimators import CLASSIFIERS, VARIATIONAL, each
from tests.interruption import interrupt
from tests.several import as_ratings, several, with_gaps

TEXTS, TABLE = several(900)
COUNTS = CountVectorizer().fit_transform(TEXTS)
X, X_NEW = COUNTS[:600], COUNTS[600:]
Y, Y_NEW = np.split(TABLE.to_numpy(), [600])
R, R_NEW = np.split(as_ratings(TABLE).to_numpy(), [600])
SELDOM_MARKED = Y * (np.random.default_rng(1).random(Y.shape) < 0.4)
SETTINGS = {"n_components": 10, "max_iter": 12, "n_jobs": 1, "random_state": 0}
classifier = partial(UnfoldedSLDAClassifier, **SETTINGS)
regressor = partial(UnfoldedSLDARegressor, **SETTINGS)
both = pytest.mark.parametrize(
    "make, y, y_new", [(classifier, Y, Y_NEW), (regressor, R, R_NEW)], ids=["sets", "numbers"]
)


def gaps(y):
    return np.where(with_gaps(TABLE[:600]).isna().to_numpy()[:, : y.shape[1]], np.nan, y)


def test_a_label_is_predicted_above_its_threshold():
    assert classifier().fit(X, Y).score(X_NEW, Y_NEW) > 0.95
    model = classifier().fit(X, SELDOM_MARKED)
    predicted, scores = model.predict(X_NEW), model.decision_function(X_NEW)
    assert model.classes_.tolist() == [0, 1, 2, 3, 4]
    assert model.score(X_NEW, Y_NEW) == accuracy_score(Y_NEW, predicted)
    assert (model.thresholds_ < 0.45).all()
    assert_array_equal(predicted, scores > 0)
    assert_array_equal(predicted, model.predict_proba(X_NEW) > model.thresholds_)
    assert_allclose(scores, model.transform(X_NEW) @ model.coef_.T + model.intercept_, atol=1e-9)
    assert (classifier(calibrate=False).fit(X, Y).thresholds_ == 0.5).all()


def test_each_number_is_predicted_in_its_own_units():
    model = regressor().fit(X, R)
    predicted = model.predict(X_NEW)
    assert (r2_score(R_NEW, predicted, multioutput="raw_values") > 0.6).all()
    assert model.score(X_NEW, R_NEW) == pytest.approx(r2_score(R_NEW, predicted))
    assert_allclose(predicted, model.transform(X_NEW) @ model.coef_.T + model.intercept_)


@both
def test_a_missing_cell_teaches_nothing(make, y, y_new):
    model = make(missing_label=np.nan).fit(X, gaps(y))
    assert model.score(X_NEW, y_new) > 0.9 * make().fit(X, y).score(X_NEW, y_new)
    marked = make(missing_label=-7).fit(X, np.nan_to_num(gaps(y), nan=-7))
    assert_array_equal(marked.coef_, model.coef_)


@both
def test_a_few_labelled_documents_are_enough(make, y, y_new):
    few = np.where(np.arange(600)[:, None] < 100, y, np.nan)
    assert make(missing_label=np.nan, max_iter=30).fit(X, few).score(X_NEW, y_new) > 0.5


@both
def test_no_intercept_means_none(make, y, y_new):
    model = make(fit_intercept=False).fit(X, y)
    assert not model.intercept_.any()
    assert model.score(X_NEW, y_new) > 0.6


@both
def test_batches_teach_it_too(make, y, y_new):
    model = make()
    for _ in range(12):
        model.partial_fit(X, y)
    assert model.score(X_NEW, y_new) > 0.6
    with pytest.raises(ValueError, match="columns"):
        model.partial_fit(X, y[:, :2])


@both
def test_it_resumes_and_saves_to_the_same_bits(make, y, y_new, tmp_path):
    y = y * SELDOM_MARKED[:, : y.shape[1]]
    whole = make().fit(X, y)
    interrupt(make(), X, y, tmp_path / "fit", at=10)  # after the thresholds are chosen
    make().fit(X, y, checkpoint=tmp_path / "fit").save(tmp_path / "model")
    for name in "scores", "expected":
        resumed = getattr(load(tmp_path / "model").infer(X_NEW), name)
        assert_array_equal(resumed, getattr(whole.infer(X_NEW), name))


def test_class_weight_favours_a_label():
    plain = classifier(calibrate=False).fit(X, SELDOM_MARKED).predict(X_NEW).mean(axis=0)
    balanced = classifier(class_weight="balanced").fit(X, SELDOM_MARKED).predict(X_NEW).mean(axis=0)
    named = classifier(class_weight={0: 10}).fit(X, SELDOM_MARKED).predict(X_NEW).mean(axis=0)
    assert (balanced > plain + 0.05).all()
    assert named[0] > plain[0] + 0.2 > named[1]


@each(VARIATIONAL)
def test_the_variational_estimators_point_to_the_others(make):
    for method in make().fit, make().partial_fit:
        with pytest.raises(ValueError, match=r"UnfoldedSLDAClassifier.*UnfoldedSLDARegressor"):
            method(X, Y)


def many_classes():
    """Each of 120 classes has a word of its own."""
    classes = np.arange(360) % 120
    return 3 * np.eye(120)[classes], classes


@each(CLASSIFIERS)
def test_the_automatic_topics_stop_growing_with_the_classes(make):
    counts, classes = many_classes()
    model = make(n_jobs=1).partial_fit(np.tile(counts[:8], 20), classes[:8], classes=range(120))
    assert model.n_components_ == 256
