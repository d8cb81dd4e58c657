import json
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from slda_fast import load
from slda_fast._tables.readers.seed_words import read_seed_words
from tests.tickets import NEW, TRAINING

COLUMNS = "tickets.csv --text text --label queue --jobs 1 --quiet"


@pytest.fixture
def fitted(run):
    TRAINING.to_csv("tickets.csv", index=False)
    Path("seeds.txt").write_text("Post: parcel, parcle\n")
    printed = run(f"fit {COLUMNS} --topics 6 --holdout 0 --seed-words seeds.txt -o m.slda")
    assert "near words: parcel" in printed.err
    return load("m.slda")


def test_every_number_is_one_from_before_the_command(run, fitted):
    shares = fitted.transform(NEW.text)
    run("topics m.slda --merge 1,0 --merge 3,5 --drop 2 --rename 4=Four")
    model = load("m.slda")
    assert model.topic_names()[::2] == ["Post", "Four"]
    sums = shares[:, [0, 3, 4]] + shares[:, [1, 5, 4]] * [1, 1, 0]
    assert_allclose(model.transform(NEW.text), sums / (1 - shares[:, [2]]), atol=1e-6)
    printed = run("topics m.slda tickets.csv --diagnostics").out
    assert "Coherence" in printed
    assert len(printed.splitlines()) == 4


def test_a_refused_change_saves_nothing(run, fitted):
    before = Path("m.slda").read_bytes()
    for options, message in {
        "--rename 1=One --merge 1,9": "no topic 9",
        "--merge 1,2 --drop 2": "more than once",
        "--merge 1": "two or more",
        "--drop x": "whole number",
        "--diagnostics": "needs DATA",
    }.items():
        assert message in run(f"topics m.slda {options}", succeeds=False).err
    assert Path("m.slda").read_bytes() == before

    assert "themes" in run(f"fit {COLUMNS} --method slda --seed-words seeds.txt -o a", False).err
    assert "in use" in run(f"fit {COLUMNS} --seed-words seeds.txt -o seeds.txt", False).err
    run(f"fit {COLUMNS} --method unfolded --holdout 0 -o plain.slda")
    for command in "topics plain.slda --drop 1", "update plain.slda tickets.csv":
        assert "--method themes" in run(command, succeeds=False).err


def test_update_says_what_changed(run, fitted):
    texts = ["drone rotor", "rotor gimbal", "gimbal drone"] * 10
    later = pd.DataFrame({"text": texts, "queue": "aerial"})
    pd.concat([later, NEW[:50].assign(queue=NEW.queue.str.upper())]).to_csv("later.csv")
    changes = json.loads(run("update m.slda later.csv -o next.slda --json").out)
    assert (changes["new_classes"], list(changes["new_themes"])) == (["aerial"], ["6"])
    assert load("m.slda").n_components_ == 6
    assert "1 new class: aerial" in run("update m.slda later.csv").out
    assert load("m.slda").predict(["my drone"]).tolist() == ["aerial"]


def test_choose_recommends_and_draws(run):
    pytest.importorskip("matplotlib")
    TRAINING.to_csv("tickets.csv", index=False)
    assert "Recommended: --topics 5" in run(f"choose {COLUMNS} --topics 2,5 --plot k.svg").out
    assert "<svg" in Path("k.svg").read_text(encoding="utf-8")
    assert json.loads(run(f"choose {COLUMNS} --topics 2 5 --json").out)["recommended"] == 5
    assert ".png" in run(f"choose {COLUMNS} --plot k.csv", succeeds=False).err


@pytest.mark.parametrize(
    "text",
    [
        "Bags: bag, lost bag\nLate: delay",
        "\ufeff# Ours\r\nBags : bag,lost\u00a0bag,\r\n\r\nLate：delay\r\n",
        '"Bags: bag; lost bag",,\n,,\n"Late:\t“delay”"',
        "Bags: bag\nLate: delay\nBags: lost bag",
    ],
)
def test_a_seed_file_as_people_type_it(tmp_path, text):
    (path := tmp_path / "seeds.txt").write_bytes(text.encode())
    assert read_seed_words(path) == {"Bags": ["bag", "lost bag"], "Late": ["delay"]}


def test_quotes_in_a_seed_file_keep_a_word_exact(tmp_path):
    (path := tmp_path / "seeds.txt").write_text('Border: "customs", duty')
    assert read_seed_words(path) == {"Border": ['"customs"', "duty"]}


@pytest.mark.parametrize("line", ["bag, luggage", "Bags:", ": bag", "Bags: bag Late: delay"])
def test_a_bad_line_of_seeds_is_named(tmp_path, line):
    (path := tmp_path / "seeds.txt").write_text(f"Crew: rude\n{line}\n")
    with pytest.raises(ValueError, match="Line 2 of"):
        read_seed_words(path)
