"""The report, the workbook, the notebook's view and the plots."""

from functools import cache

import numpy as np
import pytest

from slda_fast import analyze, plot
from slda_fast._report.analysis_page import trend_lines
from tests.analysis.feedback import FEEDBACK, analysis, feedback, small_model


def marked(place):
    return f"=\"'></title><script>console.log('{place}')</script><img src=x> $\\frac$ \x1b[2J"


@cache
def marked_analysis():
    frame = feedback(400, seed=1).replace({"bad": marked("label"), "outlet": marked("group")})
    model = small_model(random_state=0).fit(
        FEEDBACK.text, FEEDBACK.verdict.replace("bad", marked("label"))
    )
    model.rename_topics([marked(f"name{topic}") for topic in range(5)])
    frame = frame.assign(text=marked("text") + " " + frame.text)
    frame = frame.rename(columns={"shop": marked("column")})
    columns = {"controls": marked("column"), "by": marked("column"), "time": "date"}
    found = analyze(frame, "text", "verdict", good="good", model=model, **columns)
    # No one clause has all of the marks.
    for table in found.themes, found.drivers, found.stances:
        table["quotes"] = [[marked("text")]] * len(table)
    return found


def text_of(browser, selector):
    return browser.evaluate(f"document.querySelector('{selector}').innerText")


def opened(browser, found, folder, **options):
    found.save_report(path := folder / "report.html", **options)
    browser.open(path, width=360)
    assert browser.complaints == [] and browser.requests == [path.as_uri()]
    assert browser.evaluate("document.documentElement.scrollWidth") <= 360
    return path


@pytest.mark.parametrize("label", ["stars", "verdict"])
def test_the_page_loads_cleanly_and_fits_a_phone(browser, tmp_path, label):
    found = analysis(label)
    opened(browser, found, tmp_path)
    sections = browser.evaluate("[...document.querySelectorAll('section')].map(s => s.id)")
    assert sections == ["findings", "drivers", "groups", "trends", "quality", "themes"]
    assert all(sentence in text_of(browser, "#findings") for sentence in found.findings)
    row = found.drivers.query("difference > 0 and label != 'good'").iloc[0]
    shown = f"{row.difference:+.2f}" if label == "stars" else f"{100 * row.difference:+.1f} points"
    assert shown in text_of(browser, "#drivers")
    assert browser.evaluate("document.querySelectorAll('.plot .dot').length") == 5
    assert text_of(browser, "#trends").count("Rising") == 1
    assert text_of(browser, "#found") == "5 of 5 themes"


def test_150_classes_make_a_page_of_one_line_each(browser, tmp_path):
    classes = np.arange(900) % 75 + 75 * FEEDBACK.text.str.contains("parcel")
    frame = FEEDBACK.assign(intent="intent_with_a_long_name_" + classes.astype(str))
    found = analyze(frame, "text", "intent", model=small_model())
    assert opened(browser, found, tmp_path).stat().st_size < 150_000
    assert browser.evaluate("document.querySelectorAll('.outcome').length") == classes.nunique()
    raised = found.drivers.query("shows_effect and difference > 0")
    assert (raised.outcome_with > 0).all() and found.drivers.high.max() <= 1


def test_users_text_stays_text_on_the_page(browser, tmp_path):
    opened(browser, marked_analysis(), tmp_path, title=marked("title"))
    assert browser.evaluate("document.querySelectorAll('script, img').length") == 1
    shown = text_of(browser, "body")
    for place in "title", "label", "group", "column", "name0", "text":
        assert f"<script>console.log('{place}')</script>" in shown


def test_users_text_stays_text_in_a_notebook_and_a_terminal():
    page = marked_analysis()._repr_html_()
    assert "<table" in page and "&lt;script&gt;" in page and "<script>" not in page
    assert "console.log('group')" in str(marked_analysis()) and "\x1b" not in str(marked_analysis())


def test_the_workbook_has_every_table_and_no_formula(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    found = marked_analysis()
    found.save_tables(tmp_path / "tables.xlsx")
    book = openpyxl.load_workbook(tmp_path / "tables.xlsx")
    assert book.sheetnames == [
        "Findings", "Themes", "Stances", "Drivers", "Groups", "Stance groups", "Trends",
        "Stance trends", "Outcomes", "Changes", "Mentions",
    ]  # fmt: skip
    assert {cell.data_type for sheet in book for row in sheet for cell in row} <= {
        *"snb",
        "inlineStr",
    }
    header, *rows = book["Drivers"].values
    assert list(header) == list(found.drivers) and rows[0][1].startswith("=\"'></title>")
    differences = [row[header.index("difference")] for row in rows]
    assert differences == pytest.approx(found.drivers.difference.tolist())
    header, *rows = book["Mentions"].values
    assert len(rows) == 400 and rows[0][1].startswith("=")
    for row, strengths in zip(rows, found.mentions.to_numpy(), strict=True):
        assert [f"name{topic}" in (row[2] or "") for topic in range(5)] == list(strengths >= 0.5)


def test_numbered_waves_are_numbers_in_the_workbook(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    frame = feedback(60, seed=1).assign(wave=[1, 2] * 30)
    found = analyze(frame, "text", "stars", time="wave", model=analysis().model)
    found.save_tables(tmp_path / "tables.xlsx")
    assert openpyxl.load_workbook(tmp_path / "tables.xlsx")["Trends"]["A2"].value == 1


def test_plots_name_the_target_and_the_unit():
    figure = pytest.importorskip("matplotlib.figure")

    def drawn(plot, *arguments):
        ax = plot(*arguments, ax=figure.Figure().subplots())
        ax.figure.draw_without_rendering()
        return ax

    stars, verdict = analysis(), analysis("verdict")
    assert "mean “stars”\n(units of stars)" in drawn(stars.plot_drivers).get_xlabel()
    assert "rate of “good”\n(percentage points)" in drawn(verdict.plot_impact, "good").get_ylabel()
    assert drawn(stars.plot_groups).get_ylabel() == "shop"
    ax = drawn(stars.plot_trends)
    assert ax.get_xlabel() == "date, by month" and "(rising)" in ax.get_legend().texts[0].get_text()
    assert len(ax.lines[0].get_ydata()) == 12
    with pytest.raises(ValueError, match="There is no label 'ugly'"):
        verdict.plot_drivers("ugly")


@pytest.mark.parametrize("times", [["2024-01", "2024-02", "2024-05"], [1, 2, 5]])
def test_a_trend_leaves_room_for_periods_with_no_texts(times):
    frame = FEEDBACK[:300].assign(date=times * 100)
    found = analyze(frame, "text", "stars", time="date", model=small_model())
    (line, *_) = trend_lines(found.trends, [0])
    assert [point.split(",")[0] for point in line["adjusted"].split()] == ["0.0", "25.0", "100.0"]
    assert len(found.plot_trends(0).lines) == 1


def test_outputs_of_the_wrong_kind_are_refused(tmp_path):
    with pytest.raises(ValueError, match=r"End its name in \.xlsx"):
        analysis().save_tables(tmp_path / "tables.csv")
    with pytest.raises(ValueError, match="plot_drivers"):
        plot.drivers(analysis().drivers)
