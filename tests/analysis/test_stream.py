import json

import pandas as pd
import pytest

from slda_fast._cli import main
from slda_fast._tables import labelled
from tests.tickets import tickets


@pytest.fixture
def analyzed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = tickets(600, seed=2).assign(region=["north", "south"] * 300, weight=[0, 1, 2] * 200)
    rows.loc[7, "text"], rows.loc[598, "queue"] = "", "seen once"
    rows.to_csv("tickets.csv")

    def run(options):
        command = f"analyze tickets.csv --text text -o page.html --json --jobs 1 {options}"
        assert main(command.split()) == 0
        return json.loads(capsys.readouterr().out)

    return run


def test_a_stream_that_fits_in_the_sample_gives_the_analysis_in_memory(analyzed):
    options = "--label hours --topics 5 --by region --weight weight"
    streamed, whole = analyzed(f"{options} --stream"), analyzed(options)
    for table in "drivers", "groups":
        pd.testing.assert_frame_equal(pd.DataFrame(streamed[table]), pd.DataFrame(whole[table]))


def test_rows_outside_the_sample_count(analyzed, monkeypatch):
    monkeypatch.setattr(labelled, "SAMPLE_ROWS", 150)
    found = analyzed("--label hours --topics 5 --stream --save-model model.slda")
    assert found["rows"] == 599
    best = max(found["drivers"], key=lambda row: -row["difference"])
    assert "grateful" in best["words"] and best["shows_effect"] and best["quotes"]
    assert analyzed("--model model.slda --stream")["rows"] == 599
    classes = {row["label"] for row in analyzed("--label queue --topics 5 --stream")["drivers"]}
    assert "seen once" in classes
