"""The workbook, as another library reads it back."""

import datetime

import numpy as np
import pandas as pd
import pytest

from slda_fast import analyze
from slda_fast._report import workbook
from tests.report.visits import found, marked, marked_analysis, run, visits

openpyxl = pytest.importorskip("openpyxl")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "tables.xlsx"


def sheets(analysis, path, **options):
    analysis.save_tables(path, **options)
    return pd.read_excel(path, None, engine="openpyxl")


def few_rows(**columns):
    return run(visits(60, seed=1).assign(**columns), model=found().model)


def test_the_rows_have_the_users_columns_and_add_up_to_the_counts(path):
    rows = sheets(found(), path)["Rows"]
    assert list(rows)[:7] == ["Row", *visits(), "Period"]
    own = rows.set_index("Row").rename_axis(None)[list(visits())]
    pd.testing.assert_frame_equal(own, visits(), check_dtype=False)
    assert set(rows.iloc[:, 7:].to_numpy().flat) == {0, 1}
    counts = {f"Theme: {row.name}": row.n_mentions for row in found().themes.itertuples()}
    for row in found().stances.itertuples():
        counts[f"{row.stance.capitalize()}: {row.name}"] = row.n_mentions
    assert rows.iloc[:, 7:].sum().to_dict() == counts


def test_rows_that_are_left_out_are_blank_and_an_index_may_repeat(path):
    frame = visits(80, seed=1).set_axis([7, 8] * 40).assign(weight=[1, 2, 2, 0] * 20)
    frame["text"] = frame.text.mask(np.arange(80) == 1, "")
    analysis = run(frame, model=found().model, weights="weight")
    marks = sheets(analysis, path)["Rows"].filter(like="Theme: ")
    assert marks.isna().all(axis=1).tolist() == ((frame.weight == 0) | (frame.text == "")).tolist()
    assert marks.sum().tolist() == analysis.themes.n_mentions.tolist()


def test_with_no_stances_no_column_says_that_nobody_complains(path):
    frame = {"text": ["the parcel came late", "friendly and helpful staff"] * 20}
    tables = sheets(analyze(frame, "text"), path)
    assert {name.split(":")[0] for name in tables["Rows"]} == {"Row", "text", "Theme"}
    assert "Stance" not in tables["Mentions"]


def test_each_mention_has_its_clause(path):
    mentions, codes = sheets(found(), path)["Mentions"], found().codes
    assert mentions[["Row", "Theme", "Stance"]].to_numpy().tolist() == (
        codes[["row", "name", "stance"]].to_numpy().tolist()
    )
    clauses = [visits().text[code.row][code.start : code.end] for code in codes.itertuples()]
    assert mentions.Clause.tolist() == clauses
    assert mentions.region.tolist() == visits().region[codes.row].tolist()


@pytest.mark.parametrize(("label", "style"), [("stars", "+#,##0.00;"), ("mood", "+#,##0.0%;")])
def test_the_tables_have_headings_formats_and_filters(path, label, style):
    found(label).save_tables(path)
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == [
        "Findings", "Rows", "Mentions", "Themes", "Praise and complaints", "Drivers", "Outcomes",
        "Changes", "Groups", "Groups by stance", "Trends", "Trends by stance",
    ]  # fmt: skip
    for sheet in book:
        assert sheet.freeze_panes == "A2" and sheet.auto_filter.ref == sheet.dimensions
        assert not any("_" in cell.value for cell in sheet[1])
    columns = {heading.value: cells for heading, *cells in book["Drivers"].columns}
    differences = columns["Adjusted difference"]
    assert [cell.value for cell in differences] == pytest.approx(found(label).drivers.difference)
    assert differences[0].number_format.startswith(style)
    assert columns["Share of texts"][0].number_format == "0.0%"


def test_users_text_stays_text(path):
    marked_analysis().save_tables(path)
    cells = [cell for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row]
    assert not [cell for cell in cells if cell.data_type in "fe" or cell.hyperlink]
    values = {cell.value for cell in cells}
    assert {marked(place) for place in ("label", "group", "column", "heading", "name0")} <= values


def test_cells_of_every_kind_keep_their_values(path):
    kept = ["{=1+1}", "#N/A", "http://example.org", "<r><t>x</t></r>", "007", "مرحبا", True, 2.5]
    changed = {10**17 + 1: str(10**17 + 1), ("a", "b"): "a | b", "\ud83d": "?", np.inf: None}
    changed |= {datetime.date(1850, 1, 2): "1850-01-02", pd.NaT: None}
    changed[pd.Timestamp("2024-03-01 10:00", tz="UTC")] = datetime.datetime(2024, 3, 1, 10)
    cells = pd.Series([*kept, *changed] * 4, visits(60, seed=1).index, object)
    analysis = run(visits(60, seed=1).assign(odd=cells), model=found().model, unmasked=True)
    analysis.save_tables(path)
    shown = [cell.value for cell in openpyxl.load_workbook(path)["Rows"]["G"]]
    assert shown[:16] == ["odd", *kept, *changed.values()]


def test_characters_that_xml_cannot_hold_come_back_as_they_were(path):
    calamine = pytest.importorskip("python_calamine")
    cells = ["a\0b", "\x1b[0m", "_x0041_", "_x0041\x01", " a\r\nb\t", "&amp; ]]> <"] * 10
    few_rows(odd=cells).save_tables(path)
    with calamine.load_workbook(path) as book:
        rows = book.get_sheet_by_name("Rows").to_python()
    assert [row[6] for row in rows] == ["odd", *cells]


def test_contact_details_are_masked_in_the_users_other_columns_too(path):
    rows = sheets(few_rows(writer="ann@shop.org", phones=[["020 7946 0958"]] * 60), path)["Rows"]
    assert (set(rows.writer), set(rows.phones)) == ({"[e-mail]"}, {"[number]"})


def test_an_option_leaves_the_texts_out(path):
    for with_texts in True, False:
        tables = sheets(few_rows(), path, with_texts=with_texts).values()
        assert any("will not do" in table.to_csv() for table in tables) == with_texts


def test_a_text_too_long_for_a_cell_is_cut_with_a_mark_and_a_remark(path):
    with pytest.warns(UserWarning, match="holds 32,767 characters, so 1 of"):
        book = sheets(few_rows(note=["😀" * 20_000, *["short"] * 59]), path)
    assert book["Rows"].note[0] == "😀" * 16_381 + " […]"
    assert "are cut" in book["Findings"].Finding.iloc[-1]


def test_a_table_too_long_for_a_sheet_goes_on_and_one_too_wide_is_refused(path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_SHEET_ROWS", 41)
    book = sheets(analysis := few_rows(), path)
    assert (len(book["Rows"]), len(book["Rows 2"])) == (40, 20)
    monkeypatch.setattr(workbook, "MAX_SHEET_COLUMNS", 10)
    saved = path.read_bytes()
    with pytest.raises(ValueError, match="would have 18 columns"):
        analysis.save_tables(path)
    assert path.read_bytes() == saved


def test_numbered_waves_are_numbers(path):
    frame = visits(60, seed=1).assign(wave=[1, 2] * 30)
    book = sheets(run(frame, time="wave", model=found().model), path)
    assert set(book["Trends"].Period) == set(book["Rows"].Period) == {1, 2}


def test_a_name_of_the_wrong_kind_is_refused(path):
    with pytest.raises(ValueError, match=r"End its name in \.xlsx"):
        found().save_tables(path.with_suffix(".csv"))
