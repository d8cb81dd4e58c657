"""What the page of an analysis says: in a browser, with scripts off, in print and in a notebook."""

from copy import deepcopy

import numpy as np
import pandas as pd
import pytest

from slda_fast import ThemeModel, analyze
from slda_fast._cli import main
from slda_fast._report.charts import period_places, trend_lines
from slda_fast._report.page import _outcome_lines
from tests.analysis.feedback import FEEDBACK, small_model
from tests.report.visits import found, marked, marked_analysis, opened, run, topic_of, visits

SECTIONS = ["answer", "findings", "time", "changes", "groups", "themes", "quality"]


def sections(browser):
    return [name for name in browser.each("section", "e.id") if name != "corrections"]


@pytest.mark.parametrize("label", ["stars", "mood"])
def test_the_page_has_every_section_and_fits_a_phone(browser, tmp_path, label):
    opened(browser, found(label), tmp_path)
    assert sections(browser) == SECTIONS
    assert browser.each("#findings li", "e.textContent") == found(label).findings
    assert not any(browser.each("#quality details", "e.open")) and browser.each(
        "#mistakes .mistake"
    )
    assert len(browser.each("#confusion .cell")) == 4 * (label == "mood")


def test_the_first_screen_answers_the_question(browser, tmp_path):
    opened(browser, found(), tmp_path, width=1280)
    assert browser.each(".panels", "e.getBoundingClientRect().bottom")[0] < 900
    assert f"{visits().stars.mean():.2f}" in browser.text(".overall")
    for panel, stance in (".warm", "complaint"), (":not(.warm)", "praise"):
        rows = found().stances[found().stances.stance == stance].query("shows_effect")
        assert browser.each(f".panels > {panel} h3 a") == rows["name"].tolist()
        row, shown = rows.iloc[0], browser.text(f".panels > {panel} .driver").replace("−", "-")
        assert f"{row.impact:+.2f}" in shown and f"{row.n_mentions} texts" in shown
        assert f"{row.difference:+.2f} ({row.low:+.2f} to {row.high:+.2f})" in shown
        assert row.quotes[0] in shown and browser.each(f".panels > {panel} .driver svg")


def test_the_waterfall_leads_with_the_cause_and_adds_up(browser, tmp_path):
    opened(browser, found(), tmp_path, width=1280)
    assert browser.each(".step a", "e.hash")[0] == f"#topic-{topic_of(found(), 'staff')}"
    assert len(browser.each(".end")) == 2 and "complaints" in browser.text(".moving")
    steps = [float(step.replace("−", "-")) for step in browser.each(".step .impact")]
    assert sum(steps) == pytest.approx(found().changes.contribution.sum(), abs=0.03)
    # Each bar starts where the last one ended.
    boxes = browser.each(".step i", "e.getBoundingClientRect().toJSON()")
    ends = [
        (b["left"], b["right"])[:: 1 if s > 0 else -1] for b, s in zip(boxes, steps, strict=True)
    ]
    assert ends[1][0] == pytest.approx(ends[0][1], abs=2)


def test_a_section_appears_only_with_its_table(browser, tmp_path):
    opened(browser, run(visits()[:300]), tmp_path)
    assert sections(browser) == ["answer", "findings", "themes", "quality"]


def test_a_labels_line_names_a_narrow_theme_that_has_most_of_its_parents_impact():
    def row(topic, size, *children):
        return {"topic": topic, "size": size, "children": children}

    rows = [row(0, 10, row(1, 9)), row(2, 5, row(3, 2)), row(4, 1)]
    assert [row["topic"] for row in _outcome_lines([{"rows": rows}])[0]["rows"]] == [1, 2]


def test_a_narrow_theme_stands_under_its_parent(browser, tmp_path):
    analysis = run(visits()[:600])
    parent, child = analysis.themes.topic.iloc[[3, 0]]
    for table in analysis.themes, analysis.stances:
        table.loc[table.topic == child, "parent"] = parent
    opened(browser, analysis, tmp_path)
    assert browser.each("#themes tbody:last-child tr", "e.id") == [
        f"topic-{parent}",
        f"topic-{child}",
    ]
    assert browser.each("#themes .narrow", "e.id") == [f"topic-{child}"]


def test_150_classes_make_a_page_of_one_line_each(browser, tmp_path):
    classes = np.arange(900) % 75 + 75 * FEEDBACK.text.str.contains("parcel")
    frame = FEEDBACK.assign(intent="intent_with_a_long_name_" + classes.astype(str))
    opened(browser, run(frame, "intent", model=small_model()), tmp_path)
    assert len(browser.each("#answer .line")) == classes.nunique()
    assert browser.evaluate("document.documentElement.scrollHeight") < 5000


def test_it_can_be_read_with_scripts_off(browser, tmp_path):
    path = opened(browser, found(), tmp_path, width=1280)
    parts = "#answer", "#findings", "#changes", "#groups", "#themes"
    with_scripts = list(map(browser.text, parts))
    browser.call("Emulation.setScriptExecutionDisabled", value=True)
    try:
        browser.open(path)
        assert list(map(browser.text, parts)) == with_scripts
        assert not any(browser.each("button", "e.checkVisibility() && !e.disabled"))
    finally:
        browser.call("Emulation.setScriptExecutionDisabled", value=False)


def test_print_has_the_method_and_no_controls(browser, tmp_path):
    opened(browser, found(), tmp_path, width=720)
    assert "one in twenty" not in browser.text("#quality")
    browser.call("Page.printToPDF")
    browser.call("Emulation.setEmulatedMedia", media="print")
    try:
        assert "one in twenty" in browser.text("#quality")
        assert not any(browser.each("nav, button:not(.count)", "e.checkVisibility()"))
    finally:
        browser.call("Emulation.setEmulatedMedia", media="")


def test_users_text_stays_text_on_the_page(browser, tmp_path):
    opened(browser, marked_analysis(), tmp_path, title=marked("title"))
    assert browser.evaluate("document.title") == marked("title")
    browser.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    for place in "title", "label", "group", "column", "name0":
        assert marked(place) in browser.text("body")
    browser.click("#groups .count")
    for place in "text", "label", "group", "column", "heading":
        assert marked(place) in browser.text("#texts")
    assert len(browser.each("script, [onload]")) == 2 and browser.complaints == []


def test_a_name_that_runs_from_the_right_leaves_its_sentence_in_order(browser, tmp_path):
    model = deepcopy(found().model)
    model.rename_topics([f"الخدمة {letter}" for letter in "أبجد"])
    frame = visits(400, seed=1)
    opened(browser, run(frame.assign(text="وصل الطلب. " + frame.text), model=model), tmp_path)
    direction = "getComputedStyle(e).direction"
    assert set(browser.each("#findings li, .driver h3", direction)) == {"ltr"}
    assert browser.each("#findings bdi", direction)[0] == "rtl"
    browser.click(".driver .count")
    assert set(browser.each("#texts .text, .driver h3 bdi", direction)) == {"rtl"}


def test_a_notebook_shows_the_page_in_a_frame_that_works(browser, tmp_path):
    shown = marked_analysis()._repr_html_()
    assert "<script" not in shown and "allow-same-origin" not in shown
    # Only so that the test can look inside.
    shown = shown.replace('sandbox="', 'sandbox="allow-same-origin ')
    (path := tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{shown}", "utf-8")
    browser.open(path)
    browser.evaluate("frames[0].document.querySelector('.driver .count').click()")
    assert marked("text") in browser.evaluate("frames[0].texts.innerText")
    link = browser.evaluate("frames[0].document.querySelector('nav a').href")
    assert link == "about:srcdoc#findings"


def test_users_text_stays_text_in_a_terminal():
    analysis = run(
        visits().replace({"north": "\x1b[2Jnorth", "south": "\x1b[2Jsouth"}), by="region"
    )
    assert "[2J" in str(analysis) and "\x1b" not in str(analysis)


@pytest.mark.parametrize(
    "command", ["analyze rows.csv --text text --label mood", "report m new.csv"]
)
def test_an_option_leaves_the_texts_out(browser, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    visits().to_csv("rows.csv", index=False)
    visits(300, seed=1).to_csv("new.csv", index=False)
    found("mood").model.save("m")
    for option, has_texts in ("", True), ("--no-texts", False):
        assert main(f"{command} -o page.html {option}".split()) == 0
        assert ("will not do at all" in (tmp_path / "page.html").read_text("utf-8")) == has_texts
    browser.open(tmp_path / "page.html")
    assert all(browser.each(".count", "e.disabled")) and browser.complaints == []
    assert "Complaints that cost most" in browser.text("#answer")


@pytest.mark.parametrize(
    ("periods", "places"),
    [
        (pd.PeriodIndex(["2024-01", "2024-02", "2024-05"], freq="M"), [0, 25, 100]),
        ([1, 2, 5], [0, 25, 100]),
        (["4.9", "4.10", "8"], [0, 50, 100]),
    ],
)
def test_a_chart_leaves_room_for_periods_with_no_texts(periods, places):
    assert list(period_places(periods).values()) == places


def test_with_no_label_it_opens_with_what_people_write_about(browser, tmp_path):
    analysis = run(visits(), None, by="region", time="date", change_at="2024-07-01")
    opened(browser, analysis, tmp_path)
    assert sections(browser) == SECTIONS and "What people write about" in str(analysis)
    assert browser.text(".panel h2").startswith("What people write about")
    assert browser.each(".driver .count") == [f"{n} texts" for n in analysis.themes.n_mentions]
    assert not browser.each(".overall, #scores") and "effect" not in browser.text("#answer")


def test_columns_of_known_stance_give_complaints_and_praise_with_no_label(browser, tmp_path):
    frame = {"pros": visits().text[:300].tolist(), "cons": visits().text[300:600].tolist()}
    sides = {"pros": "praise", "cons": "complaint"}
    analysis = analyze(frame, list(sides), stance_of=sides, model=ThemeModel(4, n_jobs=1))
    opened(browser, analysis, tmp_path)
    assert browser.each(".panel h2 > :first-child")[0] == "What people complain about"
    browser.click(".driver .count")
    row = int(browser.text("#texts .quiet > bdi"))
    assert browser.text("#texts mark") in frame["cons"][row]


def test_a_small_line_pools_periods_that_are_too_small():
    days = np.arange(160)
    shares = np.where(days < 80, 0.1, 0.3) + 0.1 * (-1.0) ** days
    rows = {"period": days, "n_texts": 8, "adjusted_mentions": shares}
    table = pd.DataFrame(rows).assign(topic=0, rising=False, falling=False)
    line = trend_lines(table)[0, None]
    assert len(line["points"].split()) == 16 and line["top"] == pytest.approx(0.3, abs=0.02)
