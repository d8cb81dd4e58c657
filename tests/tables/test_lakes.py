"""Folders that keep deleted rows beside the current ones."""

import pytest

from slda_fast import TextModel, read_table
from tests.systems import needs_links
from tests.toy_text import reviews

pytest.importorskip("pyarrow")

ROWS = reviews(30)[["text", "label"]]
LOGS = {
    "Delta Lake": "_delta_log/00000000000000000000.json",
    "Iceberg": "metadata/00001-5f2c.metadata.json",
    "Hudi": ".hoodie/hoodie.properties",
}


def write_table(folder, log):
    for path in folder / log, folder / "data/year=2024/old.parquet":
        path.parent.mkdir(parents=True)
    (folder / log).write_text("{}")
    ROWS.to_parquet(folder / "data/year=2024/old.parquet")
    ROWS[5:].to_parquet(folder / "data/year=2024/new.parquet")


@pytest.mark.parametrize("name", LOGS)
@pytest.mark.parametrize("path", ["t", "t/data/year=2024", "t/**/*.parquet", ".", "*/data/*/*"])
def test_a_table_with_a_log_is_refused_however_it_is_reached(tmp_path, name, path):
    write_table(tmp_path / "t", LOGS[name])
    with pytest.raises(ValueError, match=f"{name} table .*deleted.*its own library"):
        read_table(tmp_path / path)


@needs_links
def test_it_is_refused_from_inside_and_through_a_link(tmp_path, monkeypatch):
    write_table(tmp_path / "t", LOGS["Delta Lake"])
    (tmp_path / "link").symlink_to(tmp_path / "t/data")
    monkeypatch.chdir(tmp_path / "t/data/year=2024")
    for path in ".", "*.parquet", tmp_path / "link":
        with pytest.raises(ValueError, match="Delta Lake"):
            TextModel().fit_file(path, "text", "label")


def test_other_files_near_it_are_read(tmp_path):
    write_table(tmp_path / "t", LOGS["Delta Lake"])
    (tmp_path / "plain/metadata").mkdir(parents=True)
    ROWS.to_parquet(tmp_path / "plain/a.parquet")
    ROWS.to_csv(tmp_path / "t/export.csv", index=False)
    for path in "plain", "t/*.csv", "t/data/year=2024/old.parquet":
        assert len(read_table(tmp_path / path)) == len(ROWS)
