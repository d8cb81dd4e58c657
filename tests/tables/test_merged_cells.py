"""Excel sheets with merged cells."""

import pytest

from slda_fast import read_table

openpyxl = pytest.importorskip("openpyxl")


def saved(tmp_path, rows, *merges):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for merge in merges:
        book.active.merged_cells.add(merge)
    book.save(tmp_path / "a.xlsx")
    return tmp_path / "a.xlsx"


def test_a_merged_group_is_filled_down_and_a_true_blank_is_not(tmp_path):
    groups = ["North", *[None] * 99, "South", *[None] * 100]
    rows = [["Survey"], ["region", "text"], *([group, "fine"] for group in groups)]
    frame = read_table(saved(tmp_path, rows, "A1:B1", "A3:A102", "A103:A202"))
    assert frame["region"].tolist() == ["North"] * 100 + ["South"] * 100 + [""]


def test_a_record_of_two_rows_is_one_row_and_nothing_is_copied_sideways(tmp_path):
    rows = [["text", "note", "stars"], ["late", None, 1], [], ["kind", None, 5], [None, None, 4]]
    frame = read_table(saved(tmp_path, rows, "A2:B3", "C2:C3", "A4:B5"))
    assert frame.to_numpy().tolist() == [["late", "", 1], ["kind", "", 5], ["kind", "", 4]]


def test_a_merge_to_the_end_of_the_sheet_adds_no_rows(tmp_path):
    rows = [["region", "text"], ["North", "late"], [None, "kind"]]
    assert read_table(saved(tmp_path, rows, "A2:A1048576"))["region"].tolist() == ["North"] * 2


@pytest.mark.parametrize("names", [{}, {"text": "text"}, {"text": "text", "label": "food"}])
def test_a_header_of_two_levels_is_one_header(tmp_path, names):
    rows = [["text", "Scores", None], [None, "food", "staff"], ["late", 1.5, 2], ["kind", 5, 4]]
    frame = read_table(saved(tmp_path, rows, "A1:A2", "B1:C1"), **names)
    assert frame.columns.tolist() == ["text", "food", "staff"]
    assert frame["text"].tolist() == ["late", "kind"]


def test_the_upper_name_of_a_column_still_finds_it(tmp_path):
    rows = [["text", "Score"], [None, "out of 5"], ["late", 1], ["kind", 5], ["fine", 3]]
    path = saved(tmp_path, rows, "A1:A2")
    assert read_table(path, text="text", label="Score")["Score"].tolist() == [1, 5, 3]
    with pytest.warns(UserWarning, match="Skipped 1 row"):
        assert len(read_table(path, text="text", label="Score", skip_rows=1)) == 3
