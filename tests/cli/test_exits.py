"""What is written, what is kept, and how a command ends when it cannot finish."""

import os
import signal
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest

import slda_fast
from slda_fast import _cli
from slda_fast._models.table_predictions import TablePredictions
from tests.systems import not_on_windows
from tests.toy_text import reviews

FIT = "fit train.csv --text text --label label --method unfolded --topics 3 --jobs 1 --quiet"


def files():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{FIT} --stop-words stop -o stop", "file in use"),
        (f"{FIT} --extra-stop-words stop -o x --save-holdout stop", "file in use"),
        (f"{FIT} -o new.csv", "would replace a table with a model"),
        (f"{FIT} -o x --report new.csv", "would replace a table with a report"),
        (f"{FIT} -o locked.slda", "locked.slda: The file is write-protected"),
        ("predict locked.slda new.csv -o other", "would replace a model with a table"),
        ("topics locked.slda --rename 0=x", "write-protected"),
    ],
)
def test_an_output_replaces_nothing_by_mistake(run, command, message):
    run(f"{FIT} -o locked.slda")
    Path("other").write_bytes(Path("locked.slda").read_bytes())
    Path("locked.slda").chmod(0o444)
    Path("stop").write_text("kettle\n")
    before = files()
    assert message in run(command, succeeds=False).err
    assert files() == before


def test_a_model_replaces_a_model_whatever_its_name(run):
    run(f"{FIT} -o model.json")
    run(f"{FIT} -o model.json --topics 4")
    assert slda_fast.load("model.json").n_components_ == 4


def test_our_own_files_read_back_as_they_were(run):
    rows = reviews().replace({"label": {"late": "-ve", "happy": "+ve"}})
    rows.assign(text="@shop " + rows.text).to_csv("train.csv", index=False)
    run(f"{FIT} -o m.slda --save-holdout held.csv.xz")
    assert "'+ve" in set(pd.read_csv("held.csv.xz").label)
    assert "Accuracy: 1.000" in run("evaluate m.slda held.csv.xz").out
    assert slda_fast.read_table("held.csv.xz").text.str.startswith("@shop").all()


def test_escape_sequences_do_not_reach_the_terminal(run, monkeypatch):
    for seed, name in enumerate(["train.csv", "new.csv"]):
        rows = reviews(seed=seed).replace({"label": {"late": "\x1b[2Jla\rte\x9b"}})
        rows.to_csv(name, index=False)
    for command in (
        f"{FIT} -o m.slda",
        "evaluate m.slda new.csv",
        "topics m.slda",
        "topics m.slda new.csv",
        "topics m.slda new.csv --by label",
        "explain m.slda courier,parcel,delayed",
        "predict m.slda train.csv",
    ):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        printed = "".join(run(command))
        assert r"\x1b[2Jla" in printed, command
        assert not set(printed) & set("\x1b\r\x9b"), command


@not_on_windows("limit on a file's size")
def test_unbuffered_output_that_runs_out_of_room_is_an_error(run, tmp_path):
    import resource

    run(f"{FIT} -o m.slda")
    with Path("out.csv").open("wb") as file:
        done = subprocess.run(
            [sys.executable, "-B", "-u", "-m", "slda_fast", "predict"]
            + [str(tmp_path / name) for name in ("m.slda", "train.csv")],
            stdout=file,
            stderr=subprocess.PIPE,
            cwd=Path(slda_fast.__file__).parents[1],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        )
    assert done.returncode == 1
    assert done.stderr == b"slda-fast: error: standard output: File too large.\n"


def test_a_full_disk_names_the_file_and_leaves_nothing(run):
    before = files()
    with patch.object(os, "fsync", side_effect=OSError(28, "No space left on device")):
        assert "error: m.slda: No space left" in run(f"{FIT} -o m.slda", succeeds=False).err
    assert files() == before


@pytest.mark.parametrize("number", [signal.SIGINT, *_cli._ENDING_SIGNALS])
@pytest.mark.parametrize("when", ["starting", "writing"])
def test_a_signal_gives_one_message_and_leaves_nothing(run, capsys, request, number, when):
    def importing(name):
        signal.raise_signal(number)
        return import_module(name)

    # A shell starts a background job with SIGINT ignored, and nohup with SIGHUP.
    usual = signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL
    inherited = signal.signal(number, usual)
    request.addfinalizer(lambda: signal.signal(number, inherited))
    run(f"{FIT} -o m.slda")
    before, handler = files(), signal.getsignal(number)
    with (
        patch.object(_cli, "import_module", importing)
        if when == "starting"
        else patch.object(TablePredictions, "_columns", lambda *_: signal.raise_signal(number))
    ):
        assert _cli.main(["predict", "m.slda", "new.csv", "-o", "out.csv"]) == 128 + number
    assert capsys.readouterr().err == "Interrupted.\n"
    assert files() == before and signal.getsignal(number) == handler
