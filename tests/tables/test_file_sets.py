import pickle

import pandas as pd
import pytest

from slda_fast import read_table
from slda_fast._files import check_output
from slda_fast._tables.labelled import LabelledTable
from tests.toy_text import reviews

ROWS = reviews(36)[["text", "label"]]


@pytest.fixture
def folder(tmp_path):
    for number in range(12):
        ROWS[3 * number : 3 * number + 3].to_csv(tmp_path / f"part-{number}.csv", index=False)
    return tmp_path


def test_a_folder_and_a_pattern_read_as_one_file(folder):
    ROWS[:0].to_csv(folder / "part-12.csv", index=False)
    ROWS[3:6].iloc[:, ::-1].rename(columns=str.upper).to_csv(folder / "part-1.csv", index=False)
    for junk in "_SUCCESS", ".part-0.csv.crc", "README.md":
        (folder / junk).write_text("junk")
    for path in folder, folder / "part-*.csv":
        read = read_table(path, text="text", label="label")
        assert read.to_numpy().tolist() == ROWS.to_numpy().tolist()


def test_a_folder_partitioned_by_a_column_has_that_column(tmp_path):
    pytest.importorskip("pyarrow")
    rows = ROWS.replace({"late": "very late", "happy": None})
    rows.to_parquet(tmp_path, partition_cols=["label"])
    read = read_table(tmp_path, text="text", label="label").set_index("text").label
    assert read[rows.text].fillna("").tolist() == rows.label.fillna("").tolist()


def test_refusals_name_their_cause(folder):
    with pytest.raises(ValueError, match="No file matches"):
        read_table(folder / "*.parquet")
    with pytest.raises(ValueError, match="a file in use"):
        check_output(folder / "part-3.csv", folder)
    pd.DataFrame({"text": ["a"], "stars": [1]}).to_csv(folder / "part-5.csv", index=False)
    with pytest.raises(ValueError, match=r"part-5\.csv.*'label'"):
        read_table(folder, text="text", label="label")
    (folder / "notes.txt").write_text("junk")
    with pytest.raises(ValueError, match=r"several kinds \(\.csv, \.txt\)"):
        read_table(folder)


@pytest.mark.parametrize("name", ["", "part-2.csv"])
def test_another_process_can_read_each_files_rows_under_their_numbers(folder, name):
    table = LabelledTable(folder / name, "text", "label")
    parts = [read() for read in pickle.loads(pickle.dumps(table.by_file()))]
    pd.testing.assert_series_equal(pd.concat([part.labels for part in parts]), table.rows.labels)


def write_files(folder, *contents):
    for number, content in enumerate(contents):
        (folder / f"{number}.csv").write_text(content)


def test_files_with_different_columns_lose_no_cell_and_invent_none(tmp_path):
    write_files(
        tmp_path,
        "Comment,Comment,Final Status\na,b,open\n",
        "",
        "Comment,final_status,price\nc,done,5\n",
        "Comment,Comment,Comment,Final Status\nd,e,f,open\n",
    )
    table = LabelledTable(tmp_path, "comment", "final status")
    assert table.rows.texts == ["a\nb", "c", "d\ne\nf"]
    assert table.rows.labels.tolist() == ["open", "done", "open"]
    assert table.rows.frame["price"].tolist() == ["", "5", ""]
    assert "0.csv has no column 'price'" in " ".join(table.remarks)


def test_each_file_has_its_own_rows_that_are_not_data(tmp_path):
    write_files(tmp_path, *(f"text,y\nWhy {n}?,0\nlate,1.5\nfine,4\nTotal,5.5\n" for n in "ab"))
    table = LabelledTable(tmp_path, "text", "y", task="regress", skip_rows=1)
    assert table.rows.labels.to_dict() == {3: 1.5, 4: 4, 8: 1.5, 9: 4}
    assert [read().labels.to_dict() for read in table.by_file()] == [{3: 1.5, 4: 4}, {8: 1.5, 9: 4}]


def test_a_later_file_with_semicolons_puts_a_point_in_doubt(tmp_path):
    write_files(tmp_path, "text,y\na,950\nb,12\n", "text;y\nc;4.321\n")
    with pytest.raises(ValueError, match="ambiguous"):
        LabelledTable(tmp_path, "text", "y")
