"""The forms of y, and each entry point's rule for what is missing."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.exceptions import DataConversionWarning

from slda_fast import _limits
from slda_fast._targets import estimator_labels, fit_target, summary_labels, text_labels

NAN = np.nan


def outcomes(y, task="auto"):
    labels = text_labels(y)
    target = fit_target(labels, task=task)
    return target.kind, target.names.tolist(), target.outcomes(labels)


@pytest.mark.parametrize(
    "y",
    [
        [["b", "a"], [], None, ["b"]],
        [{"a", "b"}, set(), NAN, {"b"}],
        [("a", "b", "a"), ("",), "", "b"],
        pd.Series([["a", "b"], [], pd.NA, ["b", None]], index=[9, 8, 7, 6]),
        pd.Series([np.array(["a", "b"]), np.array([]), None, np.array(["b"])]),
    ],
)
def test_an_empty_set_is_a_label_and_a_blank_is_none(y):
    kind, names, values = outcomes(y)
    assert (kind, names) == ("label-sets", ["a", "b"])
    assert_array_equal(values, [[1, 1], [0, 0], [NAN, NAN], [0, 1]])


@pytest.mark.parametrize(
    "y, kind",
    [
        ([[1, 2], [2, 3]], "label-sets"),
        ([["a"], ["b"]], "label-sets"),
        ([[1, 2], [3, 3]], "quantities"),
        ([[1.5, 2], [3, None]], "quantities"),
        (np.array([[1, 2], [2, 3]]), "quantities"),
        (pd.DataFrame({"a": [1, None], "b": [4, 5]}, dtype="Int64"), "quantities"),
        (np.array([[0, 1], [1, NAN]]), "label-sets"),
        (pd.DataFrame({"a": [True, False], "b": [0, 1]}), "label-sets"),
        (sparse.eye(2, format="csr"), "label-sets"),
    ],
)
def test_the_form_of_y_decides_its_kind(y, kind):
    assert outcomes(y)[0] == kind


def test_the_task_overrides_the_guess():
    assert outcomes(np.eye(2), "regress")[0] == "quantities"


def test_one_column_is_one_label():
    for y in pd.DataFrame({"a": ["x", "y"]}), np.array([["x"], ["y"]]), [["x"], ["y"]]:
        with pytest.warns(DataConversionWarning):
            assert text_labels(y, unnest=True).values.tolist() == ["x", "y"]


def test_an_estimator_needs_to_be_told_what_marks_a_missing_cell():
    with pytest.raises(ValueError, match=r"missing_label=np\.nan"):
        estimator_labels([[1, NAN], [0, 1]], None)
    assert estimator_labels([[1, NAN], [0, 1]], NAN).known.tolist() == [[1, 0], [1, 1]]
    assert estimator_labels([[1, -1], [-1, -1]], -1).labelled.tolist() == [True, False]


def test_an_empty_string_is_missing_from_a_summary_unless_it_is_a_class():
    y = ["", "a", None, "?"]
    for classes, known in (["a", "b"], [0, 1, 0, 0]), (["", "a"], [1, 1, 0, 0]):
        target = fit_target(estimator_labels(classes, None))
        assert summary_labels(y, "?", target).known.tolist() == known


def test_a_tables_columns_are_matched_by_name():
    frame = pd.DataFrame({"a": [1.0, 2, 4], "b": [5.0, 7, NAN]})
    target = fit_target(text_labels(frame))
    assert_array_equal(target.outcomes(text_labels(frame.assign(c=0)[["c", "b", "a"]])), frame)
    assert_array_equal(target.outcomes(text_labels(frame.to_numpy())), frame)
    with pytest.raises(ValueError, match=r"lacks the columns \['b'\]"):
        target.outcomes(text_labels(frame.rename(columns={"b": "B"})))
    with pytest.raises(ValueError, match="has 3 columns"):
        target.outcomes(text_labels(np.eye(3)))


@pytest.mark.parametrize(
    "y, task, message",
    [
        ([[], [], None], "auto", "No document has any of the labels"),
        ([["a", 1], []], "auto", "mixes text"),
        ([[["a"]], []], "auto", "a name or a number"),
        ([[0.5], []], "auto", "continuous"),
        ([["a"], []], "regress", "regressor cannot predict"),
        (np.array([[0, 2], [1, 0]]), "classify", "only 0 and 1, but y holds 2"),
        (pd.DataFrame({"a": [1, 2], "b": [NAN, NAN]}), "auto", "column 'b', y has no number"),
        (pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}), "auto", "column 'b', y must hold numbers"),
        (
            pd.DataFrame({"a": [1, 2], "b": [np.inf, 1]}),
            "auto",
            "column 'b', y contains NaN or inf",
        ),
        (pd.DataFrame(np.eye(2), columns=["a", "a"]), "auto", "several columns named 'a'"),
        ([list(range(_limits.MAX_CLASSES + 1)), []], "auto", "limit of 10,000"),
        (sparse.csr_matrix((10**5, 10**4)), "auto", "limit of 200,000,000"),
    ],
)
def test_bad_labels_are_refused(y, task, message):
    with pytest.raises(ValueError, match=message):
        outcomes(y, task)


def test_polars_lists_are_sets():
    polars = pytest.importorskip("polars")
    assert_array_equal(outcomes(polars.Series([["b"], [], None]))[2], [[1], [0], [NAN]])
