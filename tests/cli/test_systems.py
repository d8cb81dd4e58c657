"""Encodings, pipes, names and locked files, in which Windows differs from other systems."""

import codecs
import os
import subprocess
import sys
import threading
from pathlib import Path
from subprocess import PIPE

import pandas as pd
import pytest

import slda_fast
from slda_fast._files import replacing
from tests.systems import on_windows
from tests.toy_text import reviews

FIT = "fit train.csv --text text --label label --method unfolded --topics 3 --jobs 1 --quiet"
LATE = "en retard é 迟到"  # no code page but UTF-8 has all of it


@pytest.fixture
def model(run):
    reviews().replace({"label": {"late": LATE}}).to_csv("train.csv", index=False)
    run(f"{FIT} -o m.slda")


def start(*arguments, **variables):
    variables["PYTHONPATH"] = str(Path(slda_fast.__file__).parents[1])
    command = [sys.executable, "-m", "slda_fast", *arguments]
    return subprocess.Popen(
        command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=os.environ | variables
    )


def test_a_file_tells_excel_its_encoding_and_output_for_programs_does_not(run, model):
    printed = run("predict m.slda new.csv").out.encode()
    run("predict m.slda new.csv -o out.csv")
    assert LATE.encode() in printed and printed.startswith(b"title,")
    assert Path("out.csv").read_bytes() == codecs.BOM_UTF8 + printed
    assert pd.read_csv("out.csv").columns[0] == "title"


def test_pipes_carry_every_character(model):
    text = "courier parcel delayed"
    printed, _ = start("explain", "m.slda", "-").communicate(f"{text} é迟到".encode())
    assert LATE in printed.decode() and "Ã" not in printed.decode()
    assert "迟到.slda" in start("explain", "迟到.slda", text).communicate()[1].decode()


def test_the_copy_of_a_pipe_is_removed_when_reading_fails(model, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    process = start("predict", "m.slda", "-", TMPDIR=str(scratch))
    _, said = process.communicate(b"text,n\n" + b"late,1\n" * 30_000 + b"\xff,1\n")
    assert b"not UTF-8" in said and len(said.splitlines()) == 1
    assert not list(scratch.iterdir())


def test_folders_and_files_may_have_any_letters(run):
    (folder := Path("données迟到")).mkdir()
    reviews().to_excel(folder / "é迟.xlsx", index=False)
    reviews().to_stata(folder / "é迟.dta")
    reviews().to_parquet(folder / "é迟.parquet")
    run(f"{FIT} -o {folder / '迟.slda'} --stream --checkpoint {folder / '到'}")
    for ending in "xlsx", "dta", "parquet":
        run(f"predict {folder / '迟.slda'} {folder / '*'}.{ending} -o {folder / '到.csv'}")
        assert len(slda_fast.read_table(folder / "到.csv")) == len(reviews())


@on_windows
def test_an_output_that_cannot_be_written_is_refused_before_the_fit(run, model, monkeypatch):
    monkeypatch.delattr("slda_fast._files.move_over")  # nothing may get as far as saving
    with locked("new.csv"):
        refusal = run(f"{FIT} -o other.slda --save-holdout new.csv", succeeds=False).err
    assert "new.csv: Another program has the file open" in refusal
    assert "why?.slda: " in run(f"{FIT} -o why?.slda", succeeds=False).err


def locked(name):
    """The file, opened as Excel opens it: others may only read."""
    import _winapi
    import msvcrt

    handle = _winapi.CreateFile(name, _winapi.GENERIC_READ, 1, 0, _winapi.OPEN_EXISTING, 0, 0)
    return os.fdopen(msvcrt.open_osfhandle(handle, os.O_RDONLY), "rb")


def test_a_file_is_replaced_though_another_program_reads_it_for_a_moment(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(b"old")
    with replacing(path) as stream:
        stream.write(b"new")
        threading.Timer(0.2, path.open("rb").close).start()
    assert path.read_bytes() == b"new"
