import numpy as np
import pytest
from sklearn.base import clone

from slda_fast import TextModel, ThemeModel, UnfoldedSLDAClassifier, load
from slda_fast._cli import main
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


def write_labels(path, broken, late, happy):
    rows = reviews(300)
    labels = rows.label.map({"broken": broken, "late": late, "happy": happy})
    rows.assign(q=labels).to_csv(path, index=False)
    return path


def fitted_by_command(path, *options):
    output = path.with_suffix(".slda")
    common = "--text text --label q --topics 3 --seed 0 --stream --holdout 0"
    assert main(["fit", str(path), "-o", str(output), *common.split(), *options]) == 0
    return load(output)


def stances(model):
    return set(model.code(["Cracked, leaking and defective"]).stance)


@pytest.fixture
def reversed_scale(tmp_path):
    return write_labels(tmp_path / "reversed.csv", "5 - Very poor", "4 - Poor", "1 - Very good")


def test_a_reversed_scale_is_read_as_the_command_reads_it(reversed_scale, tmp_path):
    model = ThemeModel(3, n_jobs=1, random_state=0).fit_file(reversed_scale, "text", "q")
    model.save(tmp_path / "own.slda")
    for one in model, load(tmp_path / "own.slda"), fitted_by_command(reversed_scale):
        assert stances(one) == {"complaint"}
    assert stances(model.set_params(good="high")) == {"praise"}


def test_a_later_fit_does_not_inherit_a_reversed_scale(reversed_scale, tmp_path):
    usual, rows = write_labels(tmp_path / "usual.csv", 1, 2.5, 5), reviews(300)
    model = ThemeModel(3, n_jobs=1, random_state=0)
    for fit in (
        lambda: model.fit_file(usual, "text", "q"),
        lambda: model.fit(rows.text, rows.rating),
        lambda: clone(model).fit(rows.text, rows.rating),
    ):
        assert model.fit_file(reversed_scale, "text", "q").good == "auto"
        assert stances(fit()) == {"complaint"}


@pytest.mark.parametrize("method", ["themes", "unfolded"])
def test_two_values_are_numbers_if_the_task_says_so(tmp_path, method):
    path, texts = write_labels(tmp_path / "two.csv", 1, 1, 5), reviews(30, 1).text
    model = (
        ThemeModel(3) if method == "themes" else TextModel().set_params(estimator__n_components=3)
    )
    before = repr(model.set_params(random_state=0))
    model.fit_file(path, "text", "q", task="regress").save(tmp_path / "own.slda")
    expected = fitted_by_command(path, "--task", "regress", "--method", method).predict(texts)
    for one in model, load(tmp_path / "own.slda"):
        np.testing.assert_array_equal(one.predict(texts), expected)
    assert repr(model) == before
    assert len(model.fit_file(path, "text", "label").classes_) == 3
