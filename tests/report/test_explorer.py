"""From a count to its texts, in a real browser."""

import json
import re

import pytest

from slda_fast._report import explorer, page
from slda_fast._report.explorer import shown_pieces
from tests.report.visits import found, opened, run, topic_of, visits


def listed_rows(browser):
    browser.evaluate("while (!more.hidden) more.click()")
    return [int(row) for row in browser.each("#texts .quiet > bdi:first-child")]


def staff_complaints():
    return found().codes.query(f"topic == {topic_of(found(), 'staff')} and stance == 'complaint'")


def open_staff_complaints(browser):
    browser.click(f"#topic-{topic_of(found(), 'staff')} td:nth-of-type(2) .count")


def test_a_count_opens_its_texts_in_random_order_with_the_clause_marked(browser, tmp_path):
    opened(browser, found(), tmp_path)
    open_staff_complaints(browser)
    rows, codes = listed_rows(browser), staff_complaints().drop_duplicates("row").set_index("row")
    assert sorted(rows) == codes.index.tolist() != rows
    assert browser.each("#texts .text") == visits().text[rows].tolist()
    clauses = [visits().text[row][codes.start[row] : codes.end[row]] for row in rows]
    assert browser.each("#texts mark:first-of-type") == clauses
    assert browser.evaluate("explorer.scrollWidth") <= 360 and browser.complaints == []


@pytest.mark.parametrize("label", ["stars", "mood"])
def test_every_count_is_the_number_of_texts_that_it_opens(browser, tmp_path, label):
    opened(browser, found(label), tmp_path)
    assert not any(browser.each(".count", "e.disabled"))
    pairs = browser.each(".count", "(e.click(), [e.textContent, byId('found').textContent])")
    counts = [(shown.split()[0], held.split()[0]) for shown, held in pairs if "%" not in shown]
    assert len(counts) > 30 and all(shown == held for shown, held in counts)


def test_texts_can_be_narrowed_and_searched(browser, tmp_path):
    opened(browser, found(), tmp_path)
    open_staff_complaints(browser)
    rows = visits().loc[staff_complaints().row.unique()]
    for key, value, wanted in [
        ("by region", "south", "region == 'south'"),
        ("from", "August 2024", "date >= '2024-08-01'"),
        ("to", "November 2024", "date < '2024-12-01'"),
    ]:
        browser.choose(f"[name='{key}']", value)
        rows = rows.query(wanted)
        assert sorted(listed_rows(browser)) == rows.index.tolist()
    browser.type("#search", "CHÉF wait")
    rows = rows[rows.text.str.contains("chef") & rows.text.str.contains("waiter")]
    assert sorted(listed_rows(browser)) == rows.index.tolist() != []
    browser.choose("[name=stance]", "Praise")
    assert not set(listed_rows(browser)) & set(rows.index)


def test_it_works_by_keyboard(browser, tmp_path):
    opened(browser, found(), tmp_path)

    def tab_to(selector):
        for _ in range(40):
            browser.press("Tab")
            if browser.evaluate(f"document.activeElement.matches({selector!r})"):
                return
        pytest.fail(f"No key reaches {selector}.")

    tab_to(".driver .count")
    browser.press("Enter")
    tab_to("#search")
    browser.call("Input.insertText", text="no such words")
    assert browser.text("#found").startswith("0 texts")
    browser.press("Tab")
    browser.press("Escape")
    assert browser.evaluate("!explorer.open && document.activeElement.matches('.driver .count')")


def test_a_large_table_embeds_a_stated_random_sample(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "TEXT_BYTES", 20_000)
    opened(browser, found(), tmp_path)
    browser.click("header .count")
    rows = listed_rows(browser)
    assert 100 < len(rows) < 200 and abs(sum(rows) / len(rows) - 1450) < 80
    assert f"random sample of {len(rows)} texts, out of 900" in browser.text("#found")


def test_a_long_text_is_shortened_around_its_clause(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(explorer, "MAX_TEXT_LENGTH", 3000)
    frame = visits(60, seed=1)
    frame = frame.assign(
        text="😀 " * 1000 + ". " + frame.text + " " + "and so on " * 500 + "THE END"
    )
    path = opened(browser, run(frame, model=found().model), tmp_path)
    assert "THE END" not in re.search('id="data".*', path.read_text("utf-8"))[0]
    browser.click("#topic-0 .count")
    assert len(browser.text("#texts .text")) < 1200 and "The " in browser.text("#texts mark")
    browser.click("#texts button")
    assert browser.text("#texts .text").count("😀") == 1000


def test_no_cut_leaves_half_of_a_contact_detail():
    text = "<p>Mail ann&#64;shop.org or call +44 20 7946 0958 <b>now</b></p>"
    for cut in *range(3, 12), *range(16, 50):
        pieces, ranges = shown_pieces(text, [[3, cut], [cut, 49]], unmasked=False)
        assert " ".join("".join(pieces).split()) == "Mail [e-mail] or call [number] now"
        assert "".join(pieces[ranges[0][0] : ranges[1][1]]) == "Mail [e-mail] or call [number]"


def test_the_data_is_json_that_no_text_can_end(tmp_path):
    frame = visits(60, seed=1)
    frame = frame.assign(text=frame.text + " <!--<script> </script> \u2028 end")
    run(frame, model=found().model).save_report(tmp_path / "page.html")
    data = re.search(
        'application/json">(.*?)</script>', (tmp_path / "page.html").read_text("utf-8")
    )
    assert "<" not in data[1]
    assert sorted("".join(text[2]) for text in json.loads(data[1])["texts"]) == sorted(frame.text)
