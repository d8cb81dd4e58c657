"""Workbooks in the other formats, and those that would take all the memory."""

import struct
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
import xlwt

from slda_fast import read_table

ROWS = [["region", "text", "stars"], ["North", "très tard", 1], ["North", "kind", 5]]


def rewritten(path, *changes):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            for old, new in changes:
                content = content.replace(old, new)
            archive.writestr(name, content)
    return path


def xlsx(path, rows, **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    book.save(path)
    return path


def ods(path, *rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{"".join(rows)}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def row(*cells, times=1):
    start = f'<table:table-row table:number-rows-repeated="{times}">'
    return f"{start}{''.join(cells)}</table:table-row>"


def cell(value, more=""):
    kind = f'"float" office:value="{value}"' if isinstance(value, int) else '"string"'
    start = f"<table:table-cell office:value-type={kind} {more}>"
    return f"{start}<text:p>{value}</text:p></table:table-cell>"


def as_rows(frame):
    return [frame.columns.tolist(), *frame.to_numpy().tolist()]


def test_xls_with_a_title_a_merged_group_and_a_date(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    sheet.write(0, 1, "Survey")
    for number, values in enumerate(ROWS, 2):
        for column, value in enumerate(values[1:], 2):
            sheet.write(number, column, value)
    sheet.write(2, 1, "region")
    sheet.write_merge(3, 4, 1, 1, "North")
    sheet.write(2, 4, "when")
    sheet.write(3, 4, date(2024, 3, 31), xlwt.easyxf(num_format_str="DD/MM/YY"))
    book.save(tmp_path / "a.xls")
    frame = read_table(tmp_path / "a.xls")
    assert frame.pop("when").tolist() == ["2024-03-31", ""]
    assert as_rows(frame) == ROWS


def test_ods_with_a_merged_group(tmp_path):
    gap = '<table:table-cell table:number-columns-repeated="2"/>'
    path = ods(
        tmp_path / "a.ods",
        row(gap, times=3),
        row(gap, *map(cell, ROWS[0])),
        row(gap, cell("North", 'table:number-rows-spanned="2"'), *map(cell, ROWS[1][1:])),
        row(gap, "<table:covered-table-cell/>", *map(cell, ROWS[2][1:])),
        row(gap, times=1_048_570),
    )
    assert as_rows(read_table(path)) == ROWS


def test_binary_workbook(tmp_path):
    def record(kind, content=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind, 1])) + bytes([len(content)]) + content

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    sheet = record(0x81) + record(0x94, struct.pack("<4I", 0, 2, 0, 2)) + record(0x91)
    for number, values in enumerate(ROWS):
        sheet += record(0, struct.pack("<I", number) + bytes(13))
        for column, value in enumerate(values):
            sheet += record(6, struct.pack("<2I", column, 0) + wide(str(value)))
    listed = record(0x9C, bytes(8) + wide("rId1") + wide("Data"))
    with zipfile.ZipFile(tmp_path / "a.xlsb", "w") as archive:
        archive.writestr("xl/workbook.bin", record(0x83) + listed + record(0x90) + record(0x84))
        archive.writestr("xl/worksheets/sheet1.bin", sheet + record(0x92) + record(0x82))
        archive.writestr(
            "xl/_rels/workbook.bin.rels",
            '<Relationships><Relationship Id="rId1" Target="worksheets/sheet1.bin" Type='
            '"http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet"/>'
            "</Relationships>",
        )
        archive.writestr(
            "_rels/.rels",
            '<Relationships><Relationship Id="rId1" Target="xl/workbook.bin" Type="http://'
            'schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/>'
            "</Relationships>",
        )
    assert as_rows(read_table(tmp_path / "a.xlsb")) == ROWS


def test_strict_open_xml(tmp_path):
    usual, strict = b"http://schemas.openxmlformats.org/", b"http://purl.oclc.org/ooxml/"
    book = openpyxl.Workbook(iso_dates=True)
    for values, when in zip(
        ROWS, ["when", date(2024, 3, 31), datetime(2024, 4, 1, 9)], strict=True
    ):
        book.active.append([*values, when])
    book.save(tmp_path / "a.xlsx")
    path = rewritten(
        tmp_path / "a.xlsx",
        (usual + b"spreadsheetml/2006/main", strict + b"spreadsheetml/main"),
        (usual + b"officeDocument/2006/relationships", strict + b"officeDocument/relationships"),
    )
    frame = read_table(path)
    assert frame.pop("when").tolist() == ["2024-03-31", "2024-04-01 09:00:00"]
    assert as_rows(frame) == ROWS


def test_a_workbook_under_another_name_and_a_sheet_that_is_absent(tmp_path):
    path = xlsx(tmp_path / "a.xls", ROWS)
    assert as_rows(read_table(path)) == ROWS
    with pytest.raises(ValueError, match=r"no sheet 'May'. Its sheets are: Sheet"):
        read_table(path, sheet="May")


def test_a_merge_keeps_its_rows_beside_a_distant_cell(tmp_path):
    book = openpyxl.load_workbook(xlsx(tmp_path / "a.xlsx", [[], [], *ROWS], ZZ900000="stray"))
    book.active.merge_cells("A4:A5")
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx")["region"].tolist() == ["North", "North", ""]


def test_a_distant_cell_that_the_sheet_does_not_declare_is_refused(tmp_path):
    path = xlsx(tmp_path / "a.xlsx", ROWS, BZ1048576="stray")
    with pytest.raises(ValueError, match=r"limit of 400,000,000 bytes of memory.*stray cells"):
        read_table(rewritten(path, (b"A1:BZ1048576", b"A1")))


def test_a_long_text_that_is_repeated_without_end_is_refused(tmp_path):
    path = ods(tmp_path / "a.ods", row(cell("word " * 6000), times=1_000_000))
    with pytest.raises(ValueError, match="limit of 400,000,000 bytes of memory"):
        read_table(path)
