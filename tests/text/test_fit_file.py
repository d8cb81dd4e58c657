import numpy as np
import pytest

from slda_fast import TextModel, ThemeModel, UnfoldedSLDAClassifier
from tests.interruption import assert_same_bits
from tests.toy_text import reviews


@pytest.fixture
def path(tmp_path):
    rows = reviews()
    rows.loc[3, "label"] = None
    rows.to_csv(tmp_path / "a.csv", sep=";", decimal=",", encoding="utf-16", index=False)
    return tmp_path / "a.csv"


def small():
    return TextModel(UnfoldedSLDAClassifier(3, n_jobs=1, random_state=0))


def test_it_gives_the_model_of_a_fit_in_memory(path):
    model = small().fit_file(path, text=["title", "text"], label="label", encoding="utf-16")
    rows = reviews()
    assert_same_bits(model, small().fit(rows[["title", "text"]], rows.label.mask(rows.index == 3)))
    assert "Found 1 row (at 5) with no label." in model.remarks_
    assert not hasattr(model.fit(rows.text, rows.label), "remarks_")


def test_the_task_follows_the_estimator_or_else_the_labels(path):
    options = {"text": "text", "label": "rating", "encoding": "utf-16"}
    assert small().fit_file(path, **options).classes_.tolist() == ["1,0", "2,5", "5,0"]
    model = TextModel(random_state=0).fit_file(path, **options)
    assert model.score(reviews(30, 1), reviews(30, 1).rating) > 0.8
    with pytest.raises(ValueError, match="conflicts"):
        small().fit_file(path, task="regress", **options)


def test_a_failure_leaves_an_earlier_fit_as_it_was(path):
    model = small().fit(reviews().text, reviews().label)
    before = model.predict_proba(reviews().text)
    with pytest.raises(ValueError, match="n_components"):
        model.set_params(estimator__n_components=0).fit_file(
            path, "title", "label", encoding="utf-16"
        )
    np.testing.assert_array_equal(model.predict_proba(reviews().text), before)


def test_a_model_of_themes_reads_a_file(path):
    model = ThemeModel(3, n_jobs=1, random_state=0)
    model.fit_file(path, text="text", label="label", encoding="utf-16")
    assert model.score(reviews(30, 1), reviews(30, 1).label) > 0.9
