import io
import json
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from numpy.lib import format as npy

from slda_fast._model_file import ModelFileError, read_archive, write_archive
from slda_fast._model_file.archive import HEADER
from tests.systems import KILL, KILLED, needs_links

CONTENT = {
    "topics": np.asfortranarray(np.arange(12, dtype=np.float32).reshape(3, 4)),
    "classes": np.array(["NA", "007", "é"]),
    "mixed": np.array(["a", 1, None], dtype=object),
    "dates": np.array(["2020-01-01"], dtype="datetime64[D]"),
    "nested": {"weights": {1: 2.0, "$type": 3}, "range": (1, 2), "missing": float("nan")},
    "scalars": [np.int64(3), np.float32(0.5), True, None, -float("inf"), 2**80],
}


@pytest.fixture
def path(tmp_path):
    write_archive(tmp_path / "a.slda", CONTENT)
    return tmp_path / "a.slda"


def rewrite(path, members=None, **header_fields):
    """Repack an archive as a ZIP tool would, with some members or header fields changed."""
    with zipfile.ZipFile(path) as archive:
        content = {name: archive.read(name) for name in archive.namelist()}
    content[HEADER] = json.dumps(json.loads(content[HEADER]) | header_fields)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in sorted((content | (members or {})).items()):
            archive.writestr(name, data)


def test_values_keep_their_types(path):
    read = read_archive(path)
    np.testing.assert_equal(read, CONTENT)
    for name in ("topics", "classes", "mixed", "dates"):
        assert read[name].dtype == CONTENT[name].dtype
    assert read["topics"].flags.f_contiguous and read["topics"].flags.writeable
    assert read["nested"]["range"] == (1, 2)


def test_equal_content_gives_equal_bytes_that_numpy_opens(path, tmp_path):
    write_archive(tmp_path / "b", CONTENT)
    assert path.read_bytes() == (tmp_path / "b").read_bytes()
    with np.load(path, allow_pickle=False) as arrays:
        np.testing.assert_array_equal(arrays["model/topics"], CONTENT["topics"])


def test_every_truncation_is_called_one(path):
    whole = path.read_bytes()
    for size in [*range(60), *range(60, len(whole), 13), len(whole) - 1]:
        path.write_bytes(whole[:size])
        with pytest.raises(ModelFileError, match="is truncated"):
            read_archive(path)


def test_no_flipped_byte_changes_the_content_silently(path):
    whole = path.read_bytes()
    refused = 0
    for position in range(0, len(whole), 3):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :])
        try:
            np.testing.assert_equal(read_archive(path), CONTENT)
        except ModelFileError as error:
            assert "is corrupt" in str(error) or position >= len(whole) - 22
            refused += 1
    assert refused > len(whole) / 6


def test_foreign_files(tmp_path):
    np.savez(tmp_path / "a.npz", x=[1])
    (tmp_path / "b").write_bytes(pickle.dumps({"a": 1}))
    (tmp_path / "c").write_text("text,label\n" * 20)
    for foreign in tmp_path.iterdir():
        with pytest.raises(ModelFileError, match="not a slda-fast model file"):
            read_archive(foreign)


def test_a_checkpoint_is_not_a_model(path):
    with pytest.raises(ModelFileError, match="holds a model, not a checkpoint"):
        read_archive(path, holds="checkpoint")


def test_a_newer_format_is_refused_and_new_fields_are_not(path):
    rewrite(path, {"later.txt": "x"}, later_field=1)
    np.testing.assert_equal(read_archive(path), CONTENT)
    rewrite(path, format_version=99, written_by="9.0")
    with pytest.raises(ModelFileError, match=r"newer slda-fast \(9.0\)"):
        read_archive(path)


@pytest.mark.parametrize(
    "descr, shape, message", [("<f4", (2**30, 1000), "its limit is"), ("|O", (1,), "unsupported")]
)
def test_an_array_is_checked_before_it_is_read(path, descr, shape, message):
    member = io.BytesIO()
    npy.write_array_header_1_0(member, {"descr": descr, "fortran_order": False, "shape": shape})
    rewrite(path, {"model/topics.npy": member.getvalue() + bytes(8)})
    with pytest.raises(ModelFileError, match=message):
        read_archive(path)


def test_an_archive_that_expands_a_thousandfold(path):
    rewrite(path, {"model/topics.npy": bytes(20_000_000)})
    with pytest.raises(ModelFileError, match="limit of 250 times"):
        read_archive(path)


def test_a_failed_save_leaves_the_earlier_file_and_nothing_else(path, monkeypatch):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    before = path.read_bytes()
    with pytest.raises(ValueError, match="Cannot save model/f"):
        write_archive(path, {"f": print})
    monkeypatch.setattr(npy, "write_array", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_archive(path, {"x": np.ones(3)})
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_killed_save_leaves_the_earlier_file(path):
    before = path.read_bytes()
    script = (
        "import os, sys, numpy as np\n"
        "from slda_fast._model_file import write_archive\n"
        f"np.lib.format.write_array = lambda *a, **k: os.kill(os.getpid(), {KILL:d})\n"
        "write_archive(sys.argv[1], {'x': np.ones(3)})"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == KILLED
    assert path.read_bytes() == before


@needs_links
def test_saving_keeps_a_link_and_the_permissions(path, tmp_path):
    path.chmod(0o600)
    (tmp_path / "link").symlink_to(path)
    write_archive(tmp_path / "link", {"x": 1})
    assert read_archive(path) == {"x": 1}
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_missing_folder_is_reported_by_the_name_given(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent[/\\]+a\.slda"):
        write_archive(tmp_path / "absent" / "a.slda", {})
