"""The release's classes, arguments, attributes and columns."""

import inspect
from operator import attrgetter

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.base import clone, is_classifier
from sklearn.feature_extraction.text import CountVectorizer

import slda_fast
from slda_fast import TextModel, load, plot, read_ldac
from tests.released import program, program_0_2
from tests.released.compare import recorded

COMMON = {
    "n_components": 3, "doc_topic_prior": [0.5, 0.5, 1.0], "init": "random", "fit_intercept": True,
    "missing_label": np.nan, "n_jobs": 1, "random_state": 0, "verbose": 0, "max_iter": 3, "tol": 0,
    "learn_doc_topic_prior": False, "l2_penalty": 0.1,
}  # fmt: skip
UNFOLDED = COMMON | {
    "n_layers": 2, "tied": False, "count_scaling": "weighted-log", "word_dropout": 0.1,
    "generative_weight": 0.1, "solver": "eg", "learning_rate": 0.1, "batch_size": 16,
}  # fmt: skip
VARIATIONAL = COMMON | {
    "topic_word_prior": 0.1, "label_weight": 2.0, "n_init": 2, "max_doc_update_iter": 10,
    "mean_change_tol": 0.01, "learning_decay": 0.6, "learning_offset": 5.0, "total_samples": 200,
}  # fmt: skip
CLASSIC = VARIATIONAL | {"class_weight": "balanced", "solver": "bfgs"}
ARGUMENTS = {
    "UnfoldedSLDAClassifier": UNFOLDED | {"class_weight": {"billing": 2}, "calibrate": False},
    "UnfoldedSLDARegressor": UNFOLDED,
    "SLDAClassifier": CLASSIC | {"class_weight": {"billing": 2}},
    "SLDARegressor": VARIATIONAL,
    "FactorizedSLDAClassifier": CLASSIC
    | {"noise": "unconstrained", "signal_prior": 0.4, "noise_penalty": 2.0},
}


@pytest.mark.parametrize("release", [program, program_0_2], ids=lambda one: one.FOLDER.name)
def test_every_call_that_the_release_took_still_binds(release):
    for name, theirs in recorded("signatures", release.FOLDER).items():
        signature = inspect.signature(attrgetter(name)(slda_fast))
        positional, keywords = theirs["positional"], theirs["keywords"]
        assert list(signature.parameters)[: len(positional)] == positional, name
        signature.bind(*positional, **dict.fromkeys(keywords))
        signature.bind(**dict.fromkeys(positional + keywords))
        signature.bind(**{key: None for key in positional + keywords if key in theirs["required"]})


def check_linear_form(model, documents):
    scores = model.transform(documents) @ model.coef_.T + model.intercept_
    decide = model.decision_function if is_classifier(model) else model.predict
    np.testing.assert_allclose(decide(documents), scores.squeeze(), atol=1e-4)


@pytest.mark.parametrize("kind", program.ESTIMATORS)
def test_an_estimator_of_counts(kind, tmp_path):
    X, new = read_ldac(program.FOLDER / "new.ldac", n_words=40), program.table("new.csv")
    y, words = program.labels_for(kind, new), [f"word{column}" for column in range(40)]
    model = getattr(slda_fast, kind)(**ARGUMENTS[kind])
    assert model.fit(X[:45], y[:45], sample_weight=np.ones(45)) is model
    assert clone(model).get_params()["l2_penalty"] == 0.1

    check_linear_form(model, X)
    assert (model.n_components_, model.n_features_in_) == model.components_.shape == (3, 40)
    assert model.n_iter_ == len(model.objective_history_) == 3
    assert model.doc_topic_prior_ == pytest.approx([0.5, 0.5, 1.0])
    assert model.topic_shares_.sum() == pytest.approx(1, abs=1e-4)
    if "Unfolded" in kind:
        assert model.word_weights_.shape == (40,)
    else:
        assert model.topic_word_prior_ == 0.1
    if "Factorized" in kind:
        assert model.signal_probability_.shape == model.noise_coef_.shape == (3,)
    if is_classifier(model):
        assert model.classes_.tolist() == ["billing", "delivery", "product"]
        assert model.score(X, y) == pytest.approx(np.mean(model.predict(X) == y))
    assert model.perplexity(X) > 1
    assert len(model.get_feature_names_out()) == 3

    assert np.shape(model.top_words(words, 4, ranking="probability")) == (3, 4)
    assert model.rename_topics({1: "Late"}).topic_names(words)[1] == "Late"
    summary = model.summary(X[45:], y[45:], words, n_words=2, ranking="distinctive")
    assert {"topic", "name", "words", "effect", "low", "high"} <= set(summary)
    assert model.compare_topics(X[45:], new["region"][45:], words).shape == (3, 2)
    (why,) = model.explain(X[:1], words)
    total = pytest.approx(why.decision_value - why.intercept, abs=1e-4)
    assert sum(why.word_contributions.values()) == total
    assert why.topic_contributions.sum() == total
    model.save(tmp_path / "model.slda")
    assert program.outputs(load(tmp_path / "model.slda"), X) == program.outputs(model, X)

    classes = {"classes": model.classes_} if is_classifier(model) else {}
    online = getattr(slda_fast, kind)(3, random_state=0).partial_fit(X, y, **classes)
    check_linear_form(online.partial_fit(X, y), X)


@pytest.mark.parametrize("label", ["team", "happy", "stars"])
def test_a_default_text_model_is_one_topic_model(label):
    new = program.table("new.csv")
    model = TextModel(random_state=0).fit(new["review"], new[label])
    kind = "UnfoldedSLDARegressor" if label == "stars" else "UnfoldedSLDAClassifier"
    assert type(model.estimator_) is getattr(slda_fast, kind)
    check_linear_form(model, new["review"])
    assert isinstance(model.vectorizer_, CountVectorizer)
    assert model.vectorizer_.get_feature_names_out().tolist() == model.vocabulary_.tolist()
    counts = model.vectorizer_.transform(new["review"])
    assert program.outputs(model.estimator_, counts) == program.outputs(model, new["review"])


def test_a_saved_text_model_is_plotted_reported_and_trained_further(tmp_path):
    model, new = load(program.FOLDER / "team.slda"), program.table("new.csv")
    texts, y = new[["title", "review"]], new["team"]
    summary = model.summary(texts, y, n_words=3, ranking="probability", n_quotes=1)
    drawn = [
        plot.drivers(summary, "billing", n_topics=2, ax=Figure().subplots()),
        plot.topic_words(model, 0, n_words=3, ranking="probability", ax=Figure().subplots()),
        plot.convergence(model, ax=Figure().subplots()),
        plot.confusion_matrix(model, texts, y, ax=Figure().subplots()),
    ]
    assert all(axes.has_data() for axes in drawn)
    model.save_report(tmp_path / "out.html", texts, y, title="Autumn", baselines={"Rules": 0.5})
    assert "Autumn" in (tmp_path / "out.html").read_text("utf-8")
    (why,) = model.explain(["late parcel"], label="billing")
    assert (why.label, why.prediction) == ("billing", "delivery")
    assert "".join(piece for piece, _ in why.segments) == "late parcel"

    words, before = model.vocabulary_.tolist(), model.coef_.copy()
    assert model.partial_fit(texts, y).vocabulary_.tolist() == words
    assert not np.array_equal(model.coef_, before)
    assert model.score(texts, y) > 0.8


def test_the_version_and_the_configuration_are_shown(capsys):
    slda_fast.show_config()
    assert slda_fast.__version__ in capsys.readouterr().out
