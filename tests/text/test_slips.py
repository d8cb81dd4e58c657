"""The natural wrong calls to a model of text get a message that names the cause."""

import pytest

from slda_fast import TextModel, ThemeModel, evaluate
from tests.toy_text import reviews

ROWS = reviews(120)


@pytest.fixture(scope="module", params=[TextModel, ThemeModel])
def model(request):
    return request.param(random_state=0).fit(ROWS.text, ROWS.label)


def test_an_empty_list_is_named(model):
    for method in model.predict, model.transform, model.explain, model.perplexity:
        with pytest.raises(ValueError, match="There are no texts"):
            method([])
    with pytest.raises(ValueError, match="There are no texts"):
        evaluate(model, [], [])
    with pytest.raises(ValueError, match="There are no texts"):
        type(model)().fit([], [])


def test_a_columns_name_is_not_taken_for_its_values(model):
    new = reviews(5, seed=1).text
    for call in type(model)().fit, model.score, model.summary, model.compare_topics:
        with pytest.raises(ValueError, match=r"as frame\['label'\] would"):
            call(new, "label")


def test_an_arrow_tables_columns_are_remembered(model):
    table = pytest.importorskip("pyarrow").Table.from_pandas(ROWS)
    refit = type(model)(random_state=0).fit(table.select(["text"]), table["label"])
    assert refit.text_columns_ == ["text"]
    assert (refit.transform(table) == model.transform(ROWS.text)).all()


def test_swapped_texts_and_labels_get_a_warning():
    with pytest.warns(UserWarning, match="120 labels have 120 different values"):
        ThemeModel().fit(ROWS.label, ROWS.text)


def test_an_update_names_labels_of_another_type():
    model = ThemeModel().fit(ROWS.text, ROWS.label)
    with pytest.raises(ValueError, match=r"y holds 7 and the model knows '\w+'"):
        model.update(ROWS.text[:1], [7])


@pytest.mark.parametrize("label", ["rating", ["rating", "twice"]])
def test_an_explanation_prints_the_number_that_is_predicted(label):
    rows = ROWS.assign(twice=2 * ROWS.rating)
    model = ThemeModel(task="regress", random_state=0).fit(rows.text, rows[label])
    explanations = model.explain(rows.text)
    beyond = [why for why in explanations if abs(why.prediction - why.decision_value) > 0.01]
    assert beyond and all(f"limit: {why.decision_value:.3f} =" in repr(why) for why in beyond)
    assert all(f": {why.prediction:.3f}" in repr(why).split("\n")[0] for why in explanations)
