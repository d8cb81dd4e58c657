"""Codebooks, coded rows and versions, as spreadsheets save them."""

import pandas as pd
import pytest

from slda_fast._tables.codebook import read_codebook
from slda_fast._tables.coded import Coded
from slda_fast._tables.timeline import Timeline


@pytest.mark.parametrize("row", ["1024", "1,024", "1.024", "1024.0", "１０２４", "1.024E+03"])
def test_a_row_is_a_number_however_it_is_spelled(row):
    table = {"row": [row, "3"], "codes": ["Fit", "none"]}
    assert Coded.of_table(table, pd.RangeIndex(2000)).rows.tolist() == [3, 1024]


@pytest.mark.parametrize("row", ["", "#REF!", "about 2", "2.5"])
def test_codes_with_no_row_are_not_dropped(row):
    with pytest.raises(ValueError, match=r"Row 0 of .* as `row`"):
        Coded.of_table({"row": [row, "3"], "codes": ["Fit", "none"]}, pd.RangeIndex(9))


def test_a_known_name_is_not_cut_at_its_own_marks():
    known = ["Size", "Size, fit", "Bugs; crashes"]
    coded = Coded.of_cells(["size, fit, Price", "Bugs; crashes", "Size"], known)
    assert coded.names == ["size, fit", "Price", "Bugs; crashes", "Size"]
    assert Coded.of_cells(["a, b;Bugs; crashes|c"], known).names == ["a, b", "Bugs; crashes", "c"]


def test_a_codebook_loses_its_fence_and_repeated_header_but_not_a_total(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("```csv\nname,words\nFit,fit\nname,words\nTotal,sum\n```\n")
    assert [theme.name for theme in read_codebook(path, None)] == ["Fit", "Total"]
    path.write_text("name,words\nCafé,café\n", "cp1252")
    with pytest.raises(ValueError, match="Save it as UTF-8"):
        read_codebook(path, None)


def test_versions_with_a_decimal_comma():
    timeline = Timeline.read(pd.Series(["8,10", "8,9", "8.9.1"], name="version"))
    assert timeline.periods.categories.tolist() == ["8.9", "8.9.1", "8.10"]
