import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from tests.all_estimators import ALL, CLASSIFIERS, each
from tests.corpora import small_corpus

# By check, what its error must say.
EXPECTED_FAILURES = {
    # These feed negative values.
    "check_decision_proba_consistency": "Negative values",
    "check_class_weight_classifiers": "Negative values",
    # These want a weight to equal repeated rows to 1e-7, past float32 and shuffled mini-batches.
    "check_sample_weight_equivalence_on_dense_data": "Not equal to tolerance",
    "check_sample_weight_equivalence_on_sparse_data": "Not equal to tolerance",
}


@each(ALL)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_check_estimator(make):
    results = check_estimator(make(n_components=4, max_iter=3, tol=0, n_jobs=1), on_fail=None)
    assert len(results) > 40
    errors = {r["check_name"]: str(r["exception"]) for r in results if r["status"] == "failed"}
    assert set(errors) == set(EXPECTED_FAILURES) & {r["check_name"] for r in results}, errors
    assert all(EXPECTED_FAILURES[name] in error for name, error in errors.items()), errors


def test_grid_search_over_a_pipeline_in_two_processes():
    X, y = small_corpus()
    texts = [" ".join(f"w{word} " * count for word, count in enumerate(row)) for row in X.toarray()]
    pipeline = make_pipeline(CountVectorizer(), CLASSIFIERS["slda"](random_state=0))
    models = [make(random_state=0) for make in CLASSIFIERS.values()]
    search = GridSearchCV(pipeline, {"sldaclassifier": models}, cv=2, n_jobs=2).fit(texts, y)
    assert search.cv_results_["mean_test_score"].min() > 0.9


@each(ALL)
def test_scores_are_linear_in_the_proportions(make):
    X, y = small_corpus()
    for labels in (y, y % 2):
        model = make(n_components=6, random_state=0)
        proportions = model.fit_transform(X, labels)
        np.testing.assert_array_equal(proportions, model.transform(X))
        np.testing.assert_allclose(proportions.sum(axis=1), 1)
        expected = (proportions @ model.coef_.T + model.intercept_).squeeze()
        scores = model.decision_function(X) if is_classifier(model) else model.predict(X)
        np.testing.assert_allclose(scores, expected, atol=1e-10)


@each(ALL)
def test_set_output_names_the_topics(make):
    X, y = small_corpus()
    model = make(n_components=3, random_state=0).set_output(transform="pandas").fit(X, y)
    assert list(model.transform(X).columns) == list(model.get_feature_names_out())
    assert isinstance(model.predict(X), np.ndarray)
