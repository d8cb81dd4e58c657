"""Correcting the themes in a real browser, and analysing again with what it downloads."""

import json

import pandas as pd
import pytest

from slda_fast._cli import main
from slda_fast._tables.cells import without_guard
from tests.report.visits import found, marked, marked_analysis, opened, run, topic_of, visits

COMMAND = "analyze rows.csv --text text --label stars -o report.html --jobs 1 --json"


def edit(browser, topic, name=None, fate=None):
    browser.click(f"#topic-{topic} [data-edit]")
    if name:
        browser.type("#rename", name)
    if fate:
        browser.choose("#fate", fate)


def mark(browser, topic, *verdicts):
    """Judge a theme's first texts, and return their rows."""
    browser.click(f"#topic-{topic} .count")
    for place, is_right in enumerate(verdicts, 1):
        browser.click(
            f"#texts li:nth-child({place}) [title*='is {'' if is_right else 'not '}about']"
        )
    return [int(row) for row in browser.each("#texts .quiet > bdi:first-child")[: len(verdicts)]]


def downloaded(browser, folder, name):
    browser.download(f"#save-{name}", folder)
    return pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False)


def test_the_next_analysis_takes_both_downloads(browser, tmp_path):
    food, staff, room, bill = (topic_of(found(), s) for s in ("food", "staff", "room", "bill"))
    opened(browser, found(), tmp_path)
    figures = browser.text("#answer")
    edit(browser, staff, name="Service")
    edit(browser, food, name="Dining")
    edit(browser, room, fate="Merge it into “Dining”")
    edit(browser, bill, fate="Drop it")
    right, wrong = mark(browser, staff, True, False)
    assert "no figure until the next run" in browser.text("#advice")
    browser.click("#advice a")
    assert browser.text("#tally") == "4 themes edited, 2 mentions marked."
    assert browser.text("#answer") == figures and "dropped" in browser.text(f"#topic-{bill}")
    downloaded(browser, tmp_path, "codebook"), downloaded(browser, tmp_path, "coded")

    files = {name: tmp_path / f"{name}.csv" for name in ("codebook", "coded")}
    again = run(visits(), model=None, **files)
    assert sorted(again.themes["name"]) == ["Dining", "Service"]
    before, after = found().mentions.to_numpy() >= 0.5, again.mentions >= 0.5
    assert (after.Dining == before[:, [food, room]].any(axis=1)).mean() > 0.95
    assert (after.Service == before[:, staff]).mean() > 0.95
    assert after.Service[right] and not after.Service[wrong]
    opened(browser, again, tmp_path)
    assert browser.each("#accuracy th a", "e.textContent") == ["Service"]


def test_the_command_line_takes_them_too(browser, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    visits().to_csv("rows.csv", index=False)
    assert main(f"{COMMAND} --topics 4".split()) == 0
    browser.open(tmp_path / "report.html")
    edit(browser, 0, name="=Mine")
    (row,) = mark(browser, 0, False)
    downloaded(browser, tmp_path, "codebook")
    assert downloaded(browser, tmp_path, "coded").text.item() == visits().text.iloc[row - 2]
    capsys.readouterr()
    assert main(f"{COMMAND} --codebook codebook.csv --coded coded.csv --tables t.xlsx".split()) == 0
    assert "=Mine" in [theme["name"] for theme in json.loads(capsys.readouterr().out)["themes"]]
    assert (
        pd.read_excel("t.xlsx", "Rows", index_col="Row", engine="openpyxl")["Theme: =Mine"][row]
        == 0
    )


def test_users_text_stays_text_in_the_downloads(browser, tmp_path):
    opened(browser, marked_analysis(), tmp_path)
    edit(browser, 1, name='@SUM(1), "الخدمة"')
    mark(browser, 0, True)
    codebook, coded = (downloaded(browser, tmp_path, name) for name in ("codebook", "coded"))
    assert not any(
        c.startswith(tuple("=+-@")) for t in (codebook, coded) for c in t.to_numpy().flat
    )
    assert codebook["name"].map(without_guard)[:2].tolist() == [
        marked("name0"),
        '@SUM(1), "الخدمة"',
    ]
    assert without_guard(coded.text.item()).startswith(marked("text"))
    assert browser.complaints == []


@pytest.mark.parametrize(
    ("change", "rows"),
    [
        ({"name": "Z"}, ["Z", "Z>B", "C", "C>D"]),
        ({"fate": "Drop"}, ["B", "C", "C>D"]),
        ({"fate": "“B”"}, ["B", "B", "C", "C>D"]),
        ({"fate": "“D”"}, ["C>D", "C>B", "C", "C>D"]),
    ],
)
def test_narrow_themes_follow_what_becomes_of_their_parent(browser, tmp_path, change, rows):
    opened(browser, found(), tmp_path)
    browser.evaluate("""[..."ABCD"].forEach((name, topic) => {
        data.names[topic] = themes[topic].name = name;
        data.codebook[topic].parent = ["", "A", "", "C"][topic];
    })""")
    edit(browser, 0, **change)
    codebook = downloaded(browser, tmp_path, "codebook")
    assert (codebook.parent + ">" + codebook["name"]).str.lstrip(">").tolist() == rows


def test_a_mark_can_be_taken_back_and_a_dropped_theme_has_none(browser, tmp_path):
    opened(browser, found(), tmp_path)
    rows = mark(browser, 0, True, False)
    mark(browser, 0, True)
    mark(browser, 1, True)
    edit(browser, 1, fate="Drop")
    coded = downloaded(browser, tmp_path, "coded")
    assert coded[["row", "correct"]].to_numpy().tolist() == [[str(rows[1]), "0"]]
