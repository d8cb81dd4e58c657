"""SPSS and Stata files, with their value labels and missing codes."""

import sys
from datetime import date

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from slda_fast import read_table
from slda_fast._tables.readers import statistics_files

SATISFIED = ["Very dissatisfied", "Dissatisfied", "Neutral", "Satisfied", "Very satisfied"]
FRAME = pd.DataFrame(
    {
        "text": ["très tard", "late", "fine", "kind", "", "好"],
        "q1": [1, 2, 3, 4, 5, 9],
        "nps": [0, 3, 7, 9, 10, 10],
        "region": [1, 2, 3, 4, 5, 1],
        "weight": [0.5, 1, 1, 1, 1, np.nan],
        "day": [date(2024, 3, day) for day in range(1, 7)],
    }
)
REGIONS = ["North", "South", "East", "West", "Abroad"]
LABELS = {
    "q1": dict(enumerate(SATISFIED, 1)) | {9: "Don't know"},
    "nps": {0: "Not at all likely", 10: "Extremely likely"},
    "region": dict(enumerate(REGIONS, 1)),
}


@pytest.mark.parametrize("name", ["a.sav", "a.zsav", "a.dta"])
def test_labels_and_missing_codes(tmp_path, name):
    path = tmp_path / name
    if name == "a.dta":
        frame = FRAME.assign(q1=pd.Series([1, 2, 3, 4, 5, "a"], dtype=object))
        missing = {"missing_user_values": {"q1": ["a"]}}
        pyreadstat.write_dta(frame, path, variable_value_labels=LABELS, **missing)
    else:
        options = {"missing_ranges": {"q1": [9]}, "compress": name == "a.zsav"}
        pyreadstat.write_sav(FRAME, path, variable_value_labels=LABELS, **options)
    frame = read_table(path, label="q1")
    np.testing.assert_array_equal(frame["q1"], [1, 2, 3, 4, 5, np.nan])
    assert frame["text"].tolist() == FRAME["text"].tolist()
    assert frame["region"].tolist() == [*REGIONS, "North"]
    assert frame["day"][0] == "2024-03-01"
    np.testing.assert_array_equal(frame["weight"], FRAME["weight"])
    frame = read_table(path, label="nps")
    assert frame["nps"].tolist() == FRAME["nps"].tolist()
    assert frame["q1"][4] == "5 - Very satisfied"


def test_a_code_that_is_labelled_but_not_declared_is_named(tmp_path):
    pyreadstat.write_sav(FRAME, path := tmp_path / "a.sav", variable_value_labels=LABELS)
    with pytest.raises(ValueError, match=r"Row 6 has \"Don't know\" in 'q1'.*--missing"):
        read_table(path, label="q1")
    assert read_table(path, label="q1", missing="Don't know")["q1"].count() == 5


def test_single_precision_keeps_its_digits(tmp_path):
    pd.DataFrame({"x": np.float32([4.1, 16_777_215, np.nan])}).to_stata(tmp_path / "a.dta")
    np.testing.assert_array_equal(read_table(tmp_path / "a.dta")["x"], [4.1, 16_777_215, np.nan])


def test_an_ordinal_variable_keeps_its_order_in_any_language(tmp_path):
    labels = {"region": dict(enumerate(["Aldrig", "Sällan", "Ibland", "Ofta", "Alltid"], 1))}
    options = {"variable_value_labels": labels, "variable_measure": {"region": "ordinal"}}
    pyreadstat.write_sav(FRAME, path := tmp_path / "a.sav", **options)
    assert read_table(path)["region"][1] == "2 - Sällan"
    assert read_table(path, label="region", task="regress")["region"].tolist() == [1, 2, 3, 4, 5, 1]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits the memory")
def test_a_file_that_expands_past_the_limit_is_refused(tmp_path, monkeypatch):
    frame = pd.DataFrame({"text": ["word " * 2000] * 3000})
    pyreadstat.write_sav(frame, path := tmp_path / "a.zsav", compress=True)
    monkeypatch.setattr(statistics_files, "reading_memory", lambda _: 10_000_000)
    with pytest.raises(ValueError, match="limit of 10,000,000 bytes of memory"):
        read_table(path)
