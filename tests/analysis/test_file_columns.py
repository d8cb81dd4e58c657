"""Dates and versions, from a file to the tables of `slda-fast analyze`."""

import json

import pandas as pd
import pytest

from slda_fast._cli import main
from tests.analysis.feedback import feedback


@pytest.mark.parametrize("mode", [[], ["--stream"]])
def test_a_date_format_and_versions_reach_the_tables(tmp_path, monkeypatch, capsys, mode):
    monkeypatch.chdir(tmp_path)
    rows = feedback(300)
    dates = pd.to_datetime(rows["date"])
    rows.assign(date=dates.dt.strftime("%d%m%y"), app=["8.10", "8.1", "8.2"] * 100).to_csv("a.csv")
    command = "analyze a.csv --text text --label stars -o a.html --topics 3 --jobs 1 --json"
    command += " --time date --period month --by app --control app"
    assert main([*command.split(), *mode]) == 1
    assert "--date-format" in capsys.readouterr().err
    assert main([*command.split(), *mode, "--date-format", "%d%m%y"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert {row["period"] for row in result["trends"]} == set(dates.dt.strftime("%Y-%m"))
    assert list(dict.fromkeys(row["group"] for row in result["groups"])) == ["8.1", "8.2", "8.10"]
