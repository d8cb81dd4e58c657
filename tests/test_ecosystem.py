"""The models among other libraries' objects."""

import subprocess
import sys
import warnings
from decimal import Decimal
from pathlib import PurePath

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone, is_regressor
from sklearn.model_selection import GridSearchCV

from slda_fast import TextModel, ThemeModel, UnfoldedSLDAClassifier, UnfoldedSLDARegressor, load
from tests.toy_text import reviews

ROWS = reviews(60)
SMALL = {"n_components": 3, "n_jobs": 1, "random_state": 0}
COUNTS, CLASSES = np.eye(3)[np.arange(60) % 3] * 9, np.arange(60) % 3


@pytest.mark.parametrize("label", ["label", "rating"])
def test_a_search_sets_the_default_estimators_parameters(label, tmp_path):
    grid = {"estimator__n_components": [2, 3], "estimator__n_jobs": [1]}
    search = GridSearchCV(TextModel(), grid, cv=2, error_score="raise").fit(ROWS.text, ROWS[label])
    best = clone(search.best_estimator_).fit(ROWS.text, ROWS[label])
    assert best.n_components_ == search.best_params_["estimator__n_components"]
    assert is_regressor(best) == (label == "rating")
    best.save(tmp_path / "m.slda")
    assert (load(tmp_path / "m.slda").predict(ROWS.text) == best.predict(ROWS.text)).all()


@pytest.mark.parametrize(
    "model",
    [TextModel(UnfoldedSLDAClassifier(**SMALL)), ThemeModel(**SMALL)],
    ids=["text", "theme"],
)
def test_texts_in_other_containers_and_by_keyword(model):
    pa = pytest.importorskip("pyarrow")
    texts = [*ROWS.text[:-1], None]
    expected = model.fit(texts, ROWS.label).transform(texts)
    column = np.array(texts, dtype=object)[:, None]
    for given in (pa.array(texts), pa.chunked_array([texts]), pa.table({"text": texts}), column):
        np.testing.assert_array_equal(model.transform(given), expected)
    for keyword in ("texts", "X"):
        np.testing.assert_array_equal(model.transform(**{keyword: texts}), expected)
        np.testing.assert_array_equal(
            model.fit_transform(**{keyword: texts}, y=ROWS.label), expected
        )
    model.set_output(transform="pandas")
    for frame in (
        model.transform(ROWS[["text"]][5:]),
        model.fit_transform(ROWS[["text"]][5:], ROWS.label[5:]),
    ):
        assert list(frame) == model.get_feature_names_out().tolist()
        assert frame.index[0] == 5


def test_gensims_corpus_gets_its_conversion_and_its_dictionary_works():
    gensim = pytest.importorskip("gensim")
    documents = [text.split() for text in ROWS.title]
    dictionary = gensim.corpora.Dictionary(documents)
    corpus = [[], *map(dictionary.doc2bow, documents[1:])]
    with pytest.raises(ValueError, match="corpus2csc") as caught:
        UnfoldedSLDAClassifier(**SMALL).fit(corpus, ROWS.label)
    X = eval(str(caught.value).partition("Convert it with ")[2])
    model = UnfoldedSLDAClassifier(**SMALL).fit(X, ROWS.label)
    assert model.top_words(dictionary) == model.top_words(dictionary.token2id)


def test_a_report_from_dask_blocks_of_unknown_size(tmp_path):
    da = pytest.importorskip("dask.array")
    blocks = da.from_array(COUNTS, chunks=(20, 3))
    blocks = blocks[blocks.sum(axis=1) > 0].map_blocks(sparse.csr_matrix)
    assert np.isnan(blocks.shape[0])
    model = UnfoldedSLDAClassifier(**SMALL).fit(COUNTS, CLASSES)
    model.save_report(tmp_path / "dask.html", blocks, np.roll(CLASSES, 1))
    model.save_report(tmp_path / "memory.html", COUNTS, np.roll(CLASSES, 1))
    assert (tmp_path / "dask.html").read_bytes() == (tmp_path / "memory.html").read_bytes()


def test_a_fit_in_a_thread_that_outlives_the_main_thread():
    program = """
import threading
import numpy as np
from slda_fast import UnfoldedSLDAClassifier

def fit():
    threading.main_thread().join()
    X, y = np.eye(3)[np.arange(900) % 3] * 9, np.arange(900) % 3
    print(UnfoldedSLDAClassifier(3, n_jobs=2, random_state=0).fit(X, y).score(X, y))

threading.Thread(target=fit).start()
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1.0\n"


@pytest.mark.parametrize(
    "make",
    [
        lambda cells: pd.Series(pd.Categorical(cells, [0, 1, 2])),
        lambda cells: pd.Categorical(cells, [0, 1, 2]),
        lambda cells: pd.Series(cells, dtype="Int64").astype("category"),
        lambda cells: pytest.importorskip("pyarrow").array(cells),
        lambda cells: pytest.importorskip("polars").Series(cells),
    ],
    ids=["category", "categorical", "nullable category", "pyarrow", "polars"],
)
def test_integer_classes_beside_a_gap_stay_classes(make):
    y = make([None, *CLASSES[1:].tolist()])
    assert ThemeModel(**SMALL).fit(ROWS.text, y).classes_.tolist() == [0, 1, 2]
    estimator = UnfoldedSLDAClassifier(**SMALL, missing_label=np.nan).fit(COUNTS, y)
    assert estimator.classes_.dtype.kind == "i"


def test_decimals_are_numbers():
    model = TextModel(random_state=0).fit(ROWS.text, [None, *map(Decimal, ROWS.rating[1:])])
    assert is_regressor(model) and model.score(ROWS.text, ROWS.rating) > 0.8


def test_a_model_of_text_saves_the_classes_of_pd_cut(tmp_path):
    y = pd.cut(ROWS.rating, [0, 2, 3, np.inf])
    model = TextModel(UnfoldedSLDAClassifier(**SMALL)).fit(ROWS.text, y)
    model.save(tmp_path / "m.slda")
    loaded = load(tmp_path / "m.slda")
    assert loaded.classes_.tolist() == sorted(set(y))
    assert loaded.score(ROWS.text, y) == model.score(ROWS.text, y) > 0.9


def test_classes_that_cannot_be_saved_are_named_before_the_fit():
    paths = np.array([*map(PurePath, "abc")])[CLASSES]
    with warnings.catch_warnings(), pytest.raises(UserWarning, match=r"Path.*astype"):
        warnings.simplefilter("error")
        UnfoldedSLDAClassifier(**SMALL).fit(COUNTS, paths)


@pytest.mark.parametrize("kind", [UnfoldedSLDAClassifier, UnfoldedSLDARegressor])
def test_partial_fit_refuses_rows_sorted_by_label(kind):
    def learn(order):
        model = kind(**SMALL)
        options = {} if is_regressor(model) else {"classes": [0, 2, 4]}
        for rows in np.split(order, 4):
            model.partial_fit(COUNTS[rows], 2 * CLASSES[rows], **options)

    with pytest.raises(ValueError, match="sorted by label"):
        learn(np.argsort(CLASSES))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for seed in range(10):
            learn(np.random.default_rng(seed).permutation(60))
