import pickle

import pandas as pd
import pytest

from slda_fast import read_table
from slda_fast._data.labelled import LabelledTable
from slda_fast._files import check_output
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
