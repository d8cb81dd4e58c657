"""Any X, y, weights and parameters give the right result or an error that names the cause."""

import datetime
import enum
import pickle
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError

from slda_fast import SLDAClassifier, SLDARegressor, _limits, load
from slda_fast._targets import Classes, Quantity
from tests.all_estimators import ALL, CLASSIFIERS, REGRESSORS, each
from tests.corpora import small_corpus
from tests.models import assert_finite, assert_same_model, fitted, learn_batch
from tests.watch import before_each_kernel, peak_bytes

pytestmark = pytest.mark.filterwarnings("ignore:EM was still gaining")

X, y = small_corpus()
DENSE = X.toarray()


def cases(names, table):
    rows = [row if "," in names else (row,) for row in table.values()]
    return pytest.mark.parametrize(names.split(", "), rows, ids=list(table))


def with_one(values, odd, dtype=float):
    values = np.array(values, dtype)
    values.flat[7] = odd
    return values


def quick(make=SLDAClassifier, **parameters):
    return make(**{"n_components": 6, "random_state": 0} | parameters)


# Counts.


def untidy_csr(dtype=np.int64):
    """Each row backwards, with every entry split in two, and with stored zeros."""
    columns = np.tile(np.arange(40)[::-1], (90, 2))
    halves = np.hstack([DENSE[:, ::-1] // 2, DENSE[:, ::-1] - DENSE[:, ::-1] // 2])
    return sparse.csr_matrix((halves.ravel(), columns.ravel(), 80 * np.arange(91)), X.shape, dtype)


def csr_with(**arrays):
    matrix = X.astype(np.float32)
    for name, change in arrays.items():
        setattr(matrix, name, change(getattr(matrix, name).copy()))
    return matrix


def read_only(array):
    array.flags.writeable = False
    return array


@cases(
    "build",
    {
        **{
            f"{layout}_{kind}": lambda name=f"{layout}_{kind}": getattr(sparse, name)(X)
            for layout in ("csr", "csc", "coo", "bsr", "lil", "dok", "dia")
            for kind in ("matrix", "array")
        },
        **{
            f"dense {dtype}": lambda dtype=dtype: DENSE.astype(dtype)
            for dtype in ("uint8", "int64", "float16", "float32", "longdouble", "object")
        },
        "untidy": untidy_csr,
        "untidy float32": lambda: untidy_csr(np.float32),
        "64-bit indices": lambda: csr_with(indices=np.int64, indptr=np.int64),
        "read-only": lambda: csr_with(data=read_only, indices=read_only, indptr=read_only),
        "strided entries": lambda: csr_with(data=lambda data: np.repeat(data, 2)[::2]),
        "column-major": lambda: np.asfortranarray(DENSE),
        "strided": lambda: np.repeat(DENSE, 2, axis=1)[:, ::2],
        "todense()": X.todense,
        "lists": DENSE.tolist,
        "frame": lambda: pd.DataFrame(DENSE).add_prefix("w"),
        "nullable frame": lambda: pd.DataFrame(DENSE).astype("Int64"),
        "sparse frame": lambda: pd.DataFrame.sparse.from_spmatrix(X),
    },
)
@pytest.mark.filterwarnings("ignore:Constructing a DIA matrix")
def test_every_form_of_counts_gives_the_same_model_and_is_left_unchanged(build):
    counts, expected = build(), fitted(SLDAClassifier)
    before = pickle.dumps(counts)
    model = quick().fit(counts, y)
    np.testing.assert_array_equal(model.components_, expected.components_)
    np.testing.assert_array_equal(model.predict_proba(counts), expected.predict_proba(X))
    assert counts.equals(build()) if hasattr(counts, "equals") else pickle.dumps(counts) == before


@each(ALL)
def test_real_and_boolean_counts_are_fitted_and_no_argument_is_changed(make):
    labels, weights = read_only(y.astype(float)), read_only(np.linspace(1, 2, 90))
    for counts in (csr_with(data=lambda data: read_only(data / 3)), read_only(DENSE > 0)):
        assert quick(make).fit(counts, labels, weights).score(counts, labels) > 0.7


def damaged(layout, attribute, place, value):
    matrix = X.asformat(layout, copy=True)
    getattr(matrix, attribute)[place] = value
    return matrix


@cases(
    "counts, message",
    {
        "NaN": (with_one(DENSE, np.nan), "NaN"),
        "sparse NaN": (sparse.csc_matrix(with_one(DENSE, np.nan)), "NaN"),
        "NA": (pd.DataFrame(with_one(DENSE, np.nan)).astype("Int64"), "NaN"),
        "None": (with_one(DENSE, None, object), "NaN"),
        "infinite": (with_one(DENSE, np.inf), "infinity"),
        "negative": (with_one(DENSE, -1), "Negative"),
        "past the limit": (with_one(DENSE, 1e300), "limit of 1e\\+12"),
        "complex": (DENSE + 1j, "Complex"),
        "one dimension": (DENSE[:, 0], "2D array"),
        "three dimensions": (DENSE[..., None], "dim 3"),
        "no rows": (DENSE[:0], "0 sample"),
        "no columns": (DENSE[:, :0], "0 feature"),
        "texts": (["some words"] * 90, "TextModel"),
        "negative column": (damaged("csr", "indices", 3, -1), "not a valid sparse"),
        "row past the end": (damaged("csc", "indices", 3, 90), "not a valid sparse"),
        "coordinate past the end": (damaged("coo", "col", 3, 10**6), "not a valid sparse"),
        "rows that run backwards": (damaged("csr", "indptr", 3, 10**6), "not a valid sparse"),
        "rows that end at zero": (damaged("csr", "indptr", -1, 0), "not a valid sparse"),
    },
)
def test_bad_counts_are_refused(counts, message):
    for make in ALL.values():
        with pytest.raises(ValueError, match=message):
            make().fit(counts, y)
        with pytest.raises(ValueError, match=message):
            fitted(make).predict(counts)


def test_columns_in_another_order_are_refused():
    frame = pd.DataFrame(DENSE).add_prefix("w")
    with pytest.raises(ValueError, match="same order"):
        quick().fit(frame, y).predict(frame.iloc[:, ::-1])


# Labels.

NAMES = np.array(["bad", "fair", "good"])[y]
DAYS = np.datetime64("2020-01-01") + y


@cases(
    "labels",
    {
        "list": y.tolist(),
        "negative": y - 1,
        "past float64's integers": y + 2**60,
        "whole floats": y.astype(np.float32),
        "objects": y.astype(object),
        "text": NAMES,
        "bytes": NAMES.astype(bytes),
        "list of text": NAMES.tolist(),
        "shuffled index": pd.Series(NAMES, index=np.arange(90)[::-1]),
        "nullable text": pd.Series(NAMES, dtype="string"),
        "nullable integers": pd.Series(y + 2**60, dtype="Int64"),
        "categories": pd.Categorical(NAMES, ["unused", "good", "fair", "bad"]),
        "intervals": pd.cut(pd.Series(y), 3),
        "datetime64": DAYS,
        "dates": DAYS.astype(datetime.date).tolist(),
        "decimals": [Decimal(int(label)) / 2 for label in y],
        "periods": pd.Series(DAYS).dt.to_period("D"),
        "times with a zone": pd.Series(DAYS).dt.tz_localize("Asia/Tokyo"),
        "datetimes": DAYS.astype("datetime64[s]").tolist(),
        "ids": [UUID(int=int(label)) for label in y],
        "StringDType": np.array(NAMES, getattr(np.dtypes, "StringDType", object)),
    },
)
def test_labels_of_any_type_come_back_as_they_went_in(labels, tmp_path):
    expected, given = fitted(SLDAClassifier), np.array(list(labels))
    model = quick().fit(X, labels)
    np.testing.assert_array_equal(model.coef_, expected.coef_)
    assert model.predict(X).tolist() == given[expected.predict(X)].tolist()
    assert model.score(X, labels) == expected.score(X, y)
    assert learn_batch(quick(), X, labels, labels[:3]).classes_.tolist() == given[:3].tolist()
    model.save(tmp_path / "model.slda")
    assert load(tmp_path / "model.slda").predict(X).tolist() == model.predict(X).tolist()


@each(CLASSIFIERS)
@pytest.mark.parametrize("pair", [(-1, 1), (False, True)])
def test_no_label_means_missing_unless_said(make, pair):
    labels = np.array(pair)[y % 2]
    model = quick(make).fit(X, labels)
    assert model.classes_.dtype == labels.dtype
    assert set(model.predict(X)) == set(pair)


@cases(
    "labels, missing_label",
    {
        "NaN": (with_one(y, np.nan), np.nan),
        "None": (with_one(NAMES, None, object), np.nan),
        "NA": (pd.Series(with_one(y, np.nan)).astype("Int64"), pd.NA),
        "NA among text": (pd.Series(with_one(NAMES, None, object), dtype="string"), np.nan),
        "no category": (pd.Categorical(with_one(NAMES, None, object)), np.nan),
        "-1 in a list of text": (with_one(NAMES, -1, object).tolist(), -1),
        "empty text": (with_one(NAMES, "", str), ""),
    },
)
def test_every_way_to_mark_a_missing_label_gives_the_same_model(labels, missing_label):
    expected = quick(missing_label=-1).fit(X, with_one(y, -1, int))
    model = quick(missing_label=missing_label).fit(X, labels)
    np.testing.assert_array_equal(model.coef_, expected.coef_)
    assert model.score(X, labels) == expected.score(X[np.arange(90) != 7], np.delete(y, 7))


@cases(
    "parameters, labels, weights, message",
    {
        "no y": ({}, None, None, "requires y"),
        "NaN": ({}, with_one(y, np.nan), None, "NaN.*missing_label"),
        "None": ({}, with_one(y, None, object), None, "None.*missing_label"),
        "NaN beside the mark": ({"missing_label": -1}, with_one(y, np.nan), None, "NaN"),
        "infinite": ({"missing_label": np.nan}, with_one(y, np.inf), None, "infinity"),
        "complex": ({}, y + 1j, None, "Complex"),
        "three dimensions": ({}, np.ones((90, 2, 2)), None, "dim|1d array"),
        "mixed kinds": ({}, with_one(y, "x", object), None, "mixes text"),
        "a mark turned to text": ({"missing_label": -1}, with_one(NAMES, -1, str), None, "'-1'"),
        "such a mark in pandas": ({"missing_label": 0}, pd.Series(y).astype(str), None, "'0'"),
        "none labelled": ({"missing_label": np.nan}, np.full(90, np.nan), None, "no label"),
        "no weight on a label": ({"missing_label": 0}, y, y == 0, "no label"),
        "negative weight": ({}, y, with_one(y, -1), "negative weight"),
        "NaN weight": ({}, y, with_one(y, np.nan), "sample_weight contains NaN"),
        "infinite weight": ({}, y, with_one(y, np.inf), "sample_weight contains infinity"),
        "huge weight": ({}, y, with_one(y, 1e13), "limit of 1e\\+12"),
        "zero weights": ({}, y, np.zeros(90), "zero"),
        "vanishing weights": ({}, y, np.full(90, 1e-300), "1e-12"),
        "too few weights": ({}, y, np.ones(89), "90 documents.*89"),
    },
)
def test_bad_labels_and_weights_are_refused(parameters, labels, weights, message):
    for make in ALL.values():
        with pytest.raises(ValueError, match=message):
            make(**parameters).fit(X, labels, weights)


@cases(
    "parameters, labels, weights, message",
    {
        "one class": ({}, np.ones(90), None, "one class"),
        "one class with weight": ({}, y, y == 0, "one class"),
        "one class labelled": ({"missing_label": 1}, y % 2, None, "one class"),
        "real values": ({}, y + 0.5, None, "continuous"),
        "no order": ({}, np.array(list(enum.Enum("Mood", "a b c")))[y], None, "cannot be sorted"),
        "misspelt class": ({"class_weight": {"god": 2}}, NAMES, None, "god.*good"),
        "negative class weight": ({"class_weight": {0: -1}}, y, None, "class_weight"),
        "text as class weight": ({"class_weight": {0: "high"}}, y, None, "class_weight"),
        "zero class weights": ({"class_weight": dict.fromkeys(y, 0)}, y, None, "class_weight"),
    },
)
def test_labels_that_make_no_classes_are_refused(parameters, labels, weights, message):
    for make in CLASSIFIERS.values():
        with pytest.raises(ValueError, match=message):
            make(**parameters).fit(X, labels, weights)


@each(CLASSIFIERS)
def test_batches_must_keep_to_the_first_calls_classes(make):
    with pytest.raises(ValueError, match="classes must be passed"):
        make().partial_fit(X, y)
    model = learn_batch(quick(make), X, y, {0, 1, 2})
    for labels in (y + 1, NAMES):
        with pytest.raises(ValueError, match="not among the classes"):
            model.partial_fit(X, labels)
    with pytest.raises(ValueError, match="differs from the model's"):
        model.partial_fit(X, y, classes=[0, 1, 2, 3])


@each(ALL)
def test_a_score_needs_labels_of_the_kind_that_was_fitted(make):
    model = fitted(make).set_params(missing_label=np.nan)
    with pytest.raises(ValueError, match="no label"):
        model.score(X, np.full(90, np.nan))
    with pytest.raises(ValueError, match="text" if is_classifier(model) else "numbers"):
        model.score(X, NAMES)


@each(REGRESSORS)
def test_a_target_must_be_numbers_within_the_limit(make):
    for labels in (NAMES, DAYS, DAYS.astype(datetime.date)):
        with pytest.raises(ValueError, match="y must hold numbers"):
            make().fit(X, labels)
    with pytest.raises(ValueError, match=r"limit of 1e\+24"):
        make().fit(X, y * 1e25)
    with pytest.raises(ValueError, match="standard deviations"):
        fitted(make).partial_fit(X, y * 1e20)


@each(REGRESSORS)
@pytest.mark.parametrize("value", [0, 0.1, -3e20])
def test_a_constant_target_is_predicted(make, value):
    predictions = quick(make).fit(X, np.full(90, value)).predict(X)
    np.testing.assert_allclose(predictions, value, rtol=1e-9, atol=1e-9)


@each(REGRESSORS)
@pytest.mark.parametrize("unit", [2.0**-700, 2.0**70])
def test_a_target_may_have_any_unit(make, unit):
    predictions = quick(make).fit(X, y * unit).predict(X)
    np.testing.assert_allclose(predictions / unit, fitted(make).predict(X), atol=1e-9)


@each(ALL)
def test_the_label_of_a_row_without_weight_has_no_effect(make):
    weights = with_one(np.ones(90), 0)
    odd = with_one(y, 2 if is_classifier(make()) else 1e24)
    assert_same_model(quick(make).fit(X, odd, weights), quick(make).fit(X, y, weights), X)


# Parameters and limits.


@each(ALL)
def test_every_parameter_refuses_nonsense_by_name(make):
    for name in make().get_params():
        nonsense = [[[1], [2, 3]], {1}, len]
        if name != "missing_label":
            nonsense += ["nonsense", -(2**40), np.nan]
        for value in nonsense:
            with pytest.raises(ValueError, match=f"^{name} must be"):
                make(**{name: value}).fit(X, y)


@each(ALL)
def test_a_parameter_spoilt_after_the_fit_is_refused_by_name(make):
    with pytest.raises(ValueError, match=r"^n_jobs must be"):
        fitted(make).set_params(n_jobs="all").predict(X)


@each(ALL)
def test_a_prior_for_each_topic_must_have_the_right_length(make):
    model = make(3, doc_topic_prior=[0.1, 0.2, 0.3], max_iter=0).fit(X, y)
    np.testing.assert_allclose(model.doc_topic_prior_, [0.1, 0.2, 0.3], rtol=1e-6)
    with pytest.raises(ValueError, match="3 numbers, for 4 topics"):
        model.set_params(n_components=4).fit(X, y)


@cases(
    "n_topics, shape, limit",
    {
        "topics": (_limits.MAX_TOPICS + 1, (2, 2), _limits.MAX_TOPICS),
        "words": (2, (2, 2**40), _limits.MAX_WORDS),
        "cells": (1000, (2, 10**7), _limits.MAX_MODEL_CELLS),
        "classes": (2, (_limits.MAX_CLASSES + 1, 2), _limits.MAX_CLASSES),
    },
)
def test_a_model_past_a_limit_is_refused_before_it_is_allocated(n_topics, shape, limit):
    counts, labels = sparse.csr_matrix(shape), np.arange(shape[0])

    def refuse():
        for make in CLASSIFIERS.values():
            with pytest.raises(ValueError, match=f"{limit:,}"):
                make(n_topics).fit(counts, labels)

    assert peak_bytes(refuse) < 10**7


@each(ALL)
def test_counts_and_weights_at_the_limit_are_fitted(make):
    counts, weights = with_one(DENSE, _limits.MAX_COUNT), with_one(np.ones(90), _limits.MAX_COUNT)
    assert_finite(quick(make, max_iter=3).fit(counts, y), counts)
    assert_finite(quick(make, max_iter=3).fit(X, y, weights), counts)


def saved_classes(classes, totals):
    return {"target": Classes(np.array(classes), totals).saved()}


@cases(
    "make, damage, message",
    {
        "topics": (SLDAClassifier, {"n_components_": 2**30}, "limit of 10,000"),
        "text as a size": (SLDAClassifier, {"n_features_in_": "40"}, "not a finite int"),
        "unsorted classes": (SLDAClassifier, saved_classes([2, 0, 1], np.ones(3)), "sorted"),
        "negative totals": (SLDAClassifier, saved_classes([0, 1, 2], -np.ones(3)), "weights >= 0"),
        "no scale": (SLDARegressor, {"target": Quantity(0, 0).saved()}, "scale"),
        "other classes": (SLDAClassifier, saved_classes([0, 1], np.ones(2)), "wrong shape"),
    },
)
def test_a_saved_state_that_would_mislead_the_kernels_is_refused(make, damage, message):
    with pytest.raises(ValueError, match=message):
        make()._restore(fitted(make)._fitted_state() | damage)


# After a failure.


@each(ALL)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_failed_refit_leaves_the_model_whole(make, method):
    model, rehearsal, calls = fitted(make), fitted(make), []
    train = getattr(model, method)
    with pytest.raises(ValueError, match="labels"):
        train(X, y[1:])

    with before_each_kernel(lambda name, _: calls.append(name)):
        getattr(rehearsal, method)(X[1:], y[1:])
    for n_calls in (1, len(calls) // 2, len(calls) - 1):
        with before_each_kernel(failing_after(n_calls)), pytest.raises(MemoryError):
            train(X[1:], y[1:])
        assert_same_model(model, fitted(make), X)
    assert_same_model(learn_batch(model, X, y), learn_batch(fitted(make), X, y), X)


def failing_after(n_calls):
    allowed = iter(range(n_calls))

    def hook(*_):
        if next(allowed, None) is None:
            raise MemoryError

    return hook


@each(ALL)
def test_a_failed_first_fit_leaves_the_model_unfitted(make):
    model = make()
    with before_each_kernel(failing_after(2)), pytest.raises(MemoryError):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)
    assert vars(model) == vars(make())


def test_a_refit_forgets_the_last_fit():
    model = quick(SLDARegressor).fit(pd.DataFrame(DENSE[:, :9]).add_prefix("w"), 100 * y + 5)
    assert_same_model(model.fit(X, y), fitted(SLDARegressor), X)
    assert not hasattr(model, "feature_names_in_")
