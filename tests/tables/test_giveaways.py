"""The label's own column among the texts is refused before any fitting."""

import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

from slda_fast import TextModel, ThemeModel, analyze, choose_n_components
from slda_fast._text.tokenizer import Tokenizer
from tests.toy_text import reviews

FRAME = reviews(120)[["text", "label"]]
REFUSAL = "'label' cannot be both text and the label|gives the label of every row"
LABELS = {
    "column": FRAME["label"],
    "array": FRAME["label"].to_numpy(),
    "list": FRAME["label"].tolist(),
    "numbered": pd.factorize(FRAME["label"])[0],
    "derived": FRAME["label"] == "happy",
    "gaps": FRAME["label"].mask(FRAME.index % 3 == 0).tolist(),
}


@pytest.fixture
def no_fitting(monkeypatch):
    monkeypatch.setattr(Tokenizer, "tokenize", lambda *_: pytest.fail("The fit began."))


def table_of(kind):
    if kind == "dask":
        return pytest.importorskip("dask.dataframe").from_pandas(FRAME, npartitions=2)
    if kind in ("polars", "pyarrow"):
        make = getattr(pytest.importorskip(kind), "table" if kind == "pyarrow" else "DataFrame")
        return make(FRAME.to_dict("list"))
    return FRAME if kind == "pandas" else FRAME.to_numpy()


@pytest.mark.parametrize("model", [TextModel, ThemeModel])
@pytest.mark.parametrize("y", LABELS)
def test_every_form_of_the_labels(no_fitting, model, y):
    with pytest.raises(ValueError, match=REFUSAL):
        model().fit(FRAME, LABELS[y])


@pytest.mark.parametrize("kind", ["pandas", "numpy", "polars", "pyarrow", "dask"])
def test_every_kind_of_table(no_fitting, kind):
    table = table_of(kind)
    for y in LABELS["list"], LABELS["array"] if kind == "numpy" else table["label"]:
        with pytest.raises(ValueError, match=REFUSAL):
            ThemeModel().fit(table, y)


def test_every_entry_point(no_fitting, tmp_path):
    copied = FRAME.assign(verdict=FRAME["label"].str.upper(), price=FRAME.index / 7)
    copied.to_csv(path := tmp_path / "a.csv", index=False)
    for call in [
        lambda: cross_val_score(TextModel(), FRAME, FRAME["label"]),
        lambda: TextModel().fit(copied[["text", "price"]], copied["price"].to_numpy()),
        lambda: TextModel().partial_fit(FRAME, FRAME["label"]),
        lambda: ThemeModel().partial_fit(FRAME, LABELS["list"]),
        lambda: choose_n_components(ThemeModel(), FRAME, FRAME["label"]),
        lambda: choose_n_components(TextModel(), FRAME, LABELS["array"]),
        lambda: analyze(copied, ["text", "verdict"], "label"),
        lambda: TextModel().fit_file(path, ["text", "verdict"], "label"),
        lambda: TextModel().fit_file(path, ["text", "LABEL"], "label"),
    ]:
        with pytest.raises(ValueError, match=REFUSAL):
            call()


def test_a_fitted_model_is_refused_only_the_columns_that_it_reads():
    model = ThemeModel(3, n_jobs=1).fit(FRAME["text"], FRAME["label"])
    for method in model.update, model.partial_fit:
        with pytest.raises(ValueError, match=REFUSAL):
            method(FRAME, FRAME["label"])
    model.fit(FRAME[["text"]], FRAME["label"]).update(FRAME, FRAME["label"])
    assert model.partial_fit(FRAME, LABELS["list"]).text_columns_ == ["text"]


def test_a_column_that_only_hints_at_the_label_is_text():
    titles = FRAME["label"].where(FRAME.index % 2 == 0, "hello")
    model = TextModel().fit(FRAME[["text"]].assign(title=titles), FRAME["label"])
    assert model.text_columns_ == ["text", "title"]
