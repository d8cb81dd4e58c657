import numpy as np
import pytest
from sklearn import metrics

from slda_fast import TextModel, UnfoldedSLDAClassifier, UnfoldedSLDARegressor, evaluate
from tests.toy_text import reviews

TRAINING, NEW = reviews(), reviews(30, seed=1)
SMALL = {"n_components": 3, "n_jobs": 1, "random_state": 0}


def test_classes_agree_with_scikit_learn_on_the_labelled_rows():
    model = TextModel(UnfoldedSLDAClassifier(**SMALL)).fit(TRAINING.text, TRAINING.label)
    y = ["happy"] * 8 + NEW.label[8:28].tolist()
    scores, predicted = (
        evaluate(model, iter(NEW.text), [*y, None, ""]),
        model.predict(NEW.text[:28]),
    )
    assert scores["rows"] == 28
    assert scores["accuracy"] == metrics.accuracy_score(y, predicted) < 1
    assert scores["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(y, predicted)
    )
    with pytest.raises(ValueError, match="was trained on"):
        evaluate(model, TRAINING[["text"]], TRAINING.label)
    with pytest.raises(ValueError, match="30 documents but 28 labels"):
        evaluate(model, NEW.text, y)
    with pytest.raises(ValueError, match="No document has a label"):
        evaluate(model, NEW.text, [None] * 30)


def test_an_estimator_is_scored_on_counts():
    X, y = np.eye(3)[np.arange(30) % 3] * 9, np.arange(30) % 3 * 2.0
    model = UnfoldedSLDARegressor(**SMALL, missing_label=-1).fit(2 * X, y)
    scores = evaluate(model, X, [*y[:29], -1])
    assert scores["rows"] == 29
    assert scores["r2"] == pytest.approx(metrics.r2_score(y[:29], model.predict(X[:29])))


def test_numbers_match_the_classes_of_a_model_fitted_from_a_file():
    codes = {"broken": 0, "late": 1, "happy": 2}
    model = TextModel(UnfoldedSLDAClassifier(**SMALL))
    model.fit(TRAINING.text, TRAINING.label.map(codes).astype(str))
    assert evaluate(model, NEW.text, NEW.label.map(codes))["accuracy"] == 1
