import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from slda_fast import SLDAClassifier, TextModel, load
from slda_fast._model_file import read_archive, write_archive
from tests.saved_models.write import KINDS, LATER_KINDS, fitted_models, outputs
from tests.toy_text import reviews

FIRST_KINDS = [*KINDS, "TextModel"]
ALL_KINDS = [*FIRST_KINDS, *LATER_KINDS]
FIXTURES = [("format-1", kind) for kind in FIRST_KINDS]
FIXTURES += [(folder, kind) for folder in ("format-2", "format-3") for kind in ALL_KINDS]
SAVED = Path(__file__).parents[1] / "saved_models"


@pytest.fixture(scope="module")
def models():
    return fitted_models()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.slda"


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_a_loaded_model_gives_identical_bits(models, kind, path):
    model, documents = models[kind]
    model.save(path)
    loaded = load(str(path))
    assert type(loaded) is type(model) and repr(loaded) == repr(model)
    assert outputs(loaded, documents).tobytes() == outputs(model, documents).tobytes()
    assert loaded.transform(documents).tobytes() == model.transform(documents).tobytes()
    loaded.save(path.with_name("again"))
    assert path.with_name("again").read_bytes() == path.read_bytes()


@pytest.mark.parametrize(("folder", "kind"), FIXTURES)
def test_models_of_every_format_open(folder, kind):
    expected = json.loads((SAVED / folder / f"{kind}.json").read_text())
    model = load(SAVED / folder / f"{kind}.slda")
    assert type(model).__name__ == kind.partition("-")[0]
    found, then = outputs(model, expected["documents"]), np.array(expected["outputs"])
    if folder == "format-2" and "Theme" in kind:  # its mentions were of whole texts, not clauses
        (found, now), (then, before) = (np.hsplit(a, [-model.n_components_]) for a in (found, then))
        assert np.corrcoef(now.ravel(), before.ravel())[0, 1] > 0.8
    np.testing.assert_allclose(found, then, atol=2e-3)


def test_unusual_parameters_and_a_subclass(path):
    class Mine(TextModel):
        pass

    rows = reviews(30)
    estimator = SLDAClassifier(
        n_components=2,
        doc_topic_prior=np.array([0.1, 0.2]),
        class_weight={True: 2},
        missing_label=np.nan,
        random_state=np.random.RandomState(0),
        tol=1,
    )
    model = Mine(estimator, stop_words={"kettle"}).fit(rows.text, rows.label == "late")
    model.rename_topics({0: "Delivery"}).save(path)
    loaded = load(path)
    assert type(loaded) is TextModel and loaded.topic_names()[0] == "Delivery"
    assert loaded.predict(rows.text).dtype == bool
    assert loaded.estimator.class_weight == {True: 2} and loaded.stop_words == ["kettle"]
    assert loaded.estimator.doc_topic_prior.tolist() == [0.1, 0.2]


def test_parameters_that_a_fit_accepts_can_be_saved(path):
    estimator = SLDAClassifier(2, doc_topic_prior=range(1, 3), missing_label=pd.NA, tol=1)
    rows = reviews(30)
    model = TextModel(estimator, extra_stop_words={"lamp": 9, "chair": 7}.keys())
    model.fit(rows.text, rows.label).save(path)
    loaded = load(path)
    assert loaded.extra_stop_words == ["chair", "lamp"]
    assert loaded.estimator.doc_topic_prior == [1, 2] and np.isnan(loaded.estimator.missing_label)


def test_an_unfitted_model_is_not_saved(path):
    with pytest.raises(NotFittedError):
        TextModel().save(path)
    assert not path.exists()


def edited(models, path, edit):
    models["TextModel"][0].save(path)
    content = read_archive(path)
    edit(content, content["state"]["estimator_"])
    write_archive(path, content)
    return path


def test_fields_from_a_later_release_are_ignored(models, path):
    def add_fields(*parts):
        for part in parts:
            part["later"] = part["parameters"]["later"] = part["state"]["later_"] = np.ones(2)

    model, texts = models["TextModel"]
    loaded = load(edited(models, path, add_fields))
    np.testing.assert_array_equal(loaded.predict_proba(texts), model.predict_proba(texts))


@pytest.mark.parametrize(
    "edit, message",
    [
        (lambda text, inner: inner.update(kind="SLDARanker"), "newer slda-fast"),
        (lambda text, inner: text["state"].pop("vocabulary_"), "corrupt: it lacks 'vocabulary_'"),
        (lambda text, inner: text["state"].update(vocabulary_=["a"]), "corrupt: the vocabulary"),
        (lambda text, inner: text["state"].update(ngram_range=(1, 10**9)), "corrupt.*limit of 10"),
        (lambda text, inner: inner["state"]["coef_"].fill(np.nan), "corrupt.*coef_"),
        (
            lambda text, inner: inner["state"].update(n_components_=2**30),
            "corrupt.*(limit|shape)",
        ),
    ],
)
def test_impossible_content_is_refused(models, path, edit, message):
    with pytest.raises(ValueError, match=message):
        load(edited(models, path, edit))
