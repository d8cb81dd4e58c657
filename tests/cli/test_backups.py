"""No command leaves the user without the model that they had."""

import json
from pathlib import Path

import pytest

from slda_fast import ThemeModel, load
from tests.systems import IS_WINDOWS, needs_links
from tests.tickets import NEW, TRAINING

COLUMNS = "--text text --label outcome"


@pytest.fixture
def original(run):
    ThemeModel(5, n_jobs=1, random_state=0).fit(TRAINING.text, TRAINING.outcome).save("m.slda")
    NEW.to_csv("later.csv", index=False)
    return Path("m.slda").read_bytes()


def models():
    return sorted(path.name for path in Path().glob("*.slda"))


@pytest.mark.parametrize(
    "command",
    [
        f"update m.slda later.csv {COLUMNS}",
        f"update m.slda later.csv {COLUMNS} -o ./m.slda",
        "topics m.slda --merge 0,1",
        "topics m.slda --drop 0 -o m.slda",
        "topics m.slda --rename 0=Post",
        f"fit later.csv {COLUMNS} --method themes --checkpoint c --stability 1 -o m.slda",
        f"analyze later.csv {COLUMNS} -o page.html --save-model m.slda",
    ],
)
def test_a_replaced_model_is_kept_once_and_named(run, original, command):
    assert "kept as m.backup-1.slda" in run(command).err
    assert models() == ["m.backup-1.slda", "m.slda"]
    assert Path("m.backup-1.slda").read_bytes() == original != Path("m.slda").read_bytes()


@pytest.mark.parametrize("change", ["--merge 0,1", "--drop 0", "--rename 0=Post"])
def test_another_output_leaves_the_model_alone(run, original, change):
    run(f"topics m.slda {change} -o next.slda")
    assert models() == ["m.slda", "next.slda"]
    assert Path("m.slda").read_bytes() == original
    assert load("next.slda").topic_names() != load("m.slda").topic_names()


def test_no_backup_or_other_file_is_overwritten(run, original):
    Path("m.backup-1.slda").write_text("someone's")
    Path("m.slda").chmod(0o600)
    run("topics m.slda --drop 0")
    result = json.loads(run(f"update m.slda later.csv {COLUMNS} --json").out)
    assert result["backup"] == "m.backup-3.slda"
    assert Path("m.backup-1.slda").read_text() == "someone's"
    assert Path("m.backup-2.slda").read_bytes() == original
    assert IS_WINDOWS or Path("m.backup-2.slda").stat().st_mode & 0o777 == 0o600
    assert load("m.backup-3.slda").n_components_ == 4


@needs_links
def test_a_link_stays_and_its_file_is_kept(run, original):
    Path("current.slda").symlink_to("m.slda")
    run("topics current.slda --drop 0")
    assert Path("current.slda").is_symlink()
    assert load("m.slda").n_components_ == 4
    assert Path("m.backup-1.slda").read_bytes() == original


@pytest.mark.parametrize(
    "command",
    [
        "topics m.slda absent.csv --merge 0,1",
        "topics m.slda later.csv --text text --label absent --rename 0=Post",
        "topics m.slda --merge 0,1 -o later.csv",
        "topics m.slda -o next.slda",
    ],
)
def test_a_command_that_fails_changes_nothing(run, original, command):
    run(command, succeeds=False)
    assert models() == ["m.slda"]
    assert Path("m.slda").read_bytes() == original


@pytest.mark.parametrize("names", [["TRUE", "FALSE"], ["1", "0"], ["escalated", "solved"]])
def test_labels_in_another_coding_change_nothing(run, original, names):
    recoded = NEW.outcome.map(dict(zip(["solved", "escalated"], names, strict=True)))
    NEW.assign(outcome=recoded).to_csv("later.csv", index=False)
    assert "Code them as" in run(f"update m.slda later.csv {COLUMNS}", succeeds=False).err
    assert models() == ["m.slda"]
    assert Path("m.slda").read_bytes() == original


def test_a_failed_save_leaves_no_backup(run, original, monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(ThemeModel, "save", fail)
    run("topics m.slda --drop 0", succeeds=False)
    assert models() == ["m.slda"]
