"""Cells that look like numbers and are names: versions, postcodes and long identifiers."""

import json

import pandas as pd
import pytest

from slda_fast import read_table
from slda_fast._analysis.inputs import encode_controls
from slda_fast._tables.columns import read_groups
from slda_fast._tables.labelled import LabelledTable

NAMES = [
    ["8.1", "8.2", "8.10"],
    ["8.9", "8.10", "8.11"],
    ["2,2", "2,20", "3"],
    ["01234", "1234", "98765"],
    ["9007199254740992", "9007199254740993", "9007199254740994"],
    ["1e5", "100000", "200000"],
]


def saved(folder, cells, name="app", suffix="csv"):
    frame, path = pd.DataFrame({"text": "fine", name: cells}), folder / f"a.{suffix}"
    if suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        pytest.importorskip({"csv": "csv", "xlsx": "openpyxl", "parquet": "pyarrow"}[suffix])
        getattr(frame, f"to_{suffix.replace('xlsx', 'excel')}")(path, index=False)
    return path


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx", "parquet"])
@pytest.mark.parametrize("cells", NAMES, ids=" ".join)
def test_they_stay_apart_as_groups_controls_and_classes(tmp_path, cells, suffix):
    path = saved(tmp_path, cells * 4, suffix=suffix)
    column = read_table(path)["app"]
    assert column.tolist() == cells * 4
    assert set(read_groups(column).categories) == set(cells)
    assert encode_controls([column], 12)[2] == ["app (3 categories)"]
    assert set(LabelledTable(path, "text", "app").rows.labels) == set(cells)


def test_a_column_named_for_versions_needs_no_twin(tmp_path):
    cells = ["20.04", "20.10", "21.04"]
    assert read_table(saved(tmp_path, cells, "os_version"))["os_version"].tolist() == cells


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", ["4", "4.0", "4.5", "4.50"]),
        ("x", ["8.10", "8.20", "9.90"]),
        ("x", ["8.1", "8.10", "8.05"]),
        ("x", ["1e5", "2e5", "300"]),
        ("price", ["8.1", "8.10", "9"]),
    ],
)
def test_quantities_spelled_in_several_ways_are_numbers(tmp_path, name, cells):
    assert read_table(saved(tmp_path, cells, name))[name].tolist() == list(map(float, cells))


def test_a_json_number_keeps_its_spelling(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"app": 8.1, "x": [1.50]}\n{"app": 8.10, "x": [2.5]}\n')
    frame = read_table(tmp_path / "a.jsonl")
    assert frame["app"].tolist() == ["8.1", "8.10"]
    assert json.loads(frame["x"][0]) == [1.5]


def test_zeros_that_only_an_excel_format_shows_are_kept(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in ["app", "zip", "x"], [8.1, 1234, 0.123], [8.1, 98765, 2]:
        book.active.append(row)
    for cell, shown in ("A3", "0.00"), ("B2", "00000"), ("C2", "0.00"), ("C3", "0.00"):
        book.active[cell].number_format = shown
    book.save(tmp_path / "a.xlsx")
    rows = read_table(tmp_path / "a.xlsx").to_numpy().tolist()
    assert rows == [["8.1", "01234", 0.123], ["8.10", "98765", 2]]
