"""Excel and OpenDocument workbooks, whose cells calamine reads."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from slda_fast._extras import import_extra
from slda_fast._files import StrPath
from slda_fast._limits import HARMLESS_CELL_BYTES, check_expansion, reading_memory
from slda_fast._tables.cells import are_blank
from slda_fast._tables.readers.confined import Columns, read_confined
from slda_fast._tables.readers.header import (
    HEADER_SEARCH_ROWS,
    find_header,
    is_headerless,
    n_filled,
    n_matches,
)
from slda_fast._tables.readers.source import HeldTable, ReadOptions, reading

_ARCHIVE, _OLD_EXCEL = b"PK", b"\xd0\xcf"
# Only the format keeps the zeros of a postcode 01234, or of a version 8.10.
_PADDING = re.compile(r"0{3,20}|0\.00")
_STYLED_NUMBER = rb'<c r="(\w+)" s="(%b)"(?: t="n")?>(?:<f[^<]*(?:</f>)?)?<v>(\d+(?:\.\d)?)</v></c>'
_EXTENT = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')
_FILLED_CELL = re.compile(rb'(?<=c r=")([A-Z]{1,3})(\d{1,7})(?="[^>/]*>)')
_MERGED_DOWN = re.compile(rb'number-rows-spanned="(?!1")')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Merge(NamedTuple):
    """Cells that are merged down. Their value is stored in the top left cell alone."""

    column: int  # the leftmost
    top: int
    bottom: int


class Sheet(NamedTuple):
    """The rows and columns that are not blank, with the sheet's own numbers for them, from 1."""

    cells: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    merges: list[Merge]

    @property
    def head(self) -> list[list[str]]:
        return self.cells[:HEADER_SEARCH_ROWS].tolist()


class Workbook(HeldTable):
    """The sheet asked for, or else the one that has the columns."""

    def __init__(self, path: StrPath, names: Sequence[str], options: ReadOptions) -> None:
        import_extra("python_calamine", "tables")
        with reading(path, "a spreadsheet"):
            sheet = _choose_sheet(_read_sheets(Path(path), options.sheet), names)
            _fill_down(sheet)
            n_bytes = sum(map(len, sheet.cells.ravel().tolist()))
            check_expansion(Path(path).stat().st_size, n_bytes, HARMLESS_CELL_BYTES)
        if not sheet.cells.size:
            raise ValueError(f"{path} is empty.")
        if options.header and not is_headerless(sheet.head, names):
            header = find_header(sheet.head, names)
            # With skip_rows, the user has said how tall the header is.
            n_above = header + 1 if options.skip_rows else _join_header(sheet, header, names)
            self.columns = sheet.cells[header].tolist()
        else:
            # Empty columns count here, so that 3 is the sheet's column C.
            n_above, self.columns = 0, list(map(str, sheet.columns))
        self._cells, self._numbers = sheet.cells[n_above:], sheet.rows[n_above:]


def _read_sheets(path: Path, wanted: str | None) -> dict[str, Sheet]:
    size, source, open_document, in_use = path.stat().st_size, None, None, None
    with path.open("rb") as file:
        signature = file.read(2)
    if signature not in (_ARCHIVE, _OLD_EXCEL):
        raise ValueError("it is none. If it is text, pass --format csv" if size else "it is empty")
    if signature == _ARCHIVE:
        with zipfile.ZipFile(path) as archive:
            check_expansion(size, sum(member.file_size for member in archive.infolist()))
            parts = {name: _member(archive, name) for name in archive.namelist()}
        open_document = parts.get("content.xml")
        sheets = {name: xml for name, xml in parts.items() if "worksheets/" in name}
        mended, in_use = _without_gaps(_with_zeros(sheets, parts.get("xl/styles.xml", b"")))
        source = None if mended == sheets else _zipped(parts | mended)
    arguments = source or str(path), wanted, not open_document
    found = read_confined("python_calamine", reading_memory(size), *arguments)
    merges = list(_open_document_merges(open_document or b""))
    return {
        title: _sheet(
            start,
            columns,
            [Merge(c + 1, top + 1, bottom + 1) for (top, c), (bottom, _) in ranges if bottom > top]
            + [merge for name, merge in merges if name == title],
            in_use,
        )
        for title, (start, columns, ranges) in found.items()
    }


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Given a size, zipfile unpacks no more than that, and finds a false one by the checksum."""
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)


def _zipped(parts: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return packed.getvalue()


def _with_zeros(sheets: dict[str, bytes], styles: bytes) -> dict[str, bytes]:
    """Make text of the numbers that a format pads with zeros, since calamine reads no formats."""
    root = ElementTree.fromstring(styles or "<none/>")
    codes = {"2": "0.00"} | {
        code.get("numFmtId", ""): code.get("formatCode", "")
        for code in root.iterfind("*/{*}numFmt")
    }
    formats = (codes.get(style.get("numFmtId", ""), "") for style in root.iterfind("{*}cellXfs/*"))
    padded = {b"%d" % n: code for n, code in enumerate(formats) if _PADDING.fullmatch(code)}

    def as_shown(cell: re.Match[bytes]) -> bytes:
        code, digits = padded[cell[2]], cell[3]
        if (b"." in digits) != ("." in code):
            return cell[0]
        shown = digits + b"0" if "." in code else digits.zfill(len(code))
        return b'<c r="%b" t="str"><v>%b</v></c>' % (cell[1], shown)

    pattern = re.compile(_STYLED_NUMBER % b"|".join(padded))
    return {name: pattern.sub(as_shown, xml) for name, xml in sheets.items()} if padded else sheets


def _without_gaps(sheets: dict[str, bytes]) -> tuple[dict[str, bytes], list[np.ndarray] | None]:
    """Move distant cells next to the others, since calamine stores every blank between them.

    If any are moved, it also returns the former numbers of the rows and of the columns.
    """
    extents = ((_EXTENT.search(xml, 0, 2**12), len(xml)) for xml in sheets.values())
    if not any(end and _column_number(end[1]) * int(end[2]) > n_bytes for end, n_bytes in extents):
        return sheets, None
    cells = [cell for xml in sheets.values() for cell in _FILLED_CELL.findall(xml)]
    rows = sorted({row for _, row in cells}, key=int)
    columns = sorted({column for column, _ in cells}, key=_column_number)
    new = {row: b"%d" % number for number, row in enumerate(rows, 1)}
    new |= {column: _column_letters(number) for number, column in enumerate(columns, 1)}
    moved = {n: _FILLED_CELL.sub(lambda m: new[m[1]] + new[m[2]], xml) for n, xml in sheets.items()}
    return moved, [np.array(list(map(int, rows))), np.array(list(map(_column_number, columns)))]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _column_letters(number: int) -> bytes:
    return _column_letters((number - 1) // 26) + b"%c" % (65 + (number - 1) % 26) if number else b""


def _open_document_merges(content: bytes) -> Iterator[tuple[str, Merge]]:
    """Each merge with its sheet's name. calamine gives those of Excel's formats only."""
    if not _MERGED_DOWN.search(content):
        return
    for table in ElementTree.fromstring(content).iter(f"{_ODS}table"):
        top = 1
        for row in table.iter(f"{_ODS}table-row"):
            column = 1
            for cell in row:
                if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    yield table.attrib[f"{_ODS}name"], Merge(column, top, top + height - 1)
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            top += int(row.get(f"{_ODS}number-rows-repeated", 1))


def _sheet(
    start: tuple[int, int], columns: Columns, merges: list[Merge], in_use: list[np.ndarray] | None
) -> Sheet:
    cells = np.array(columns or [[]], object).T
    is_blank = are_blank(cells)
    kept = [np.flatnonzero(~is_blank), np.flatnonzero([any(c[~is_blank]) for c in cells.T])]
    rows, used = (
        in_use[axis][kept[axis] + start[axis]] if in_use else kept[axis] + start[axis] + 1
        for axis in (0, 1)
    )
    return Sheet(cells[np.ix_(*kept)], rows, used, sorted(m for m in merges if m.column in used))


def _choose_sheet(sheets: dict[str, Sheet], names: Sequence[str]) -> Sheet:
    ranks = {
        title: (max((n_matches(row, names) for row in head), default=0), sum(map(n_filled, head)))
        for title, head in ((title, sheet.head) for title, sheet in sheets.items())
    }
    complete = [title for title, rank in ranks.items() if rank[0] == len(names) and rank[1]]
    if len(complete) > 1:
        raise ValueError(
            f"the sheets {', '.join(complete)} all have the columns. Pick with --sheet"
        )
    return sheets[max(ranks, key=ranks.__getitem__)]


def _fill_down(sheet: Sheet) -> None:
    """Give a merged cell's text to each row that it spans, unless the row is blank.

    It is not copied to the right, where it would be a title or a text in another column.
    """
    filled_to = 0, 0
    for column, top, bottom in sheet.merges:
        start, stop = sheet.rows.searchsorted([top, bottom + 1])
        cells = sheet.cells[start:stop, sheet.columns.searchsorted(column)]
        # Merges overlap only in a damaged file, where each would cost another pass.
        if (column, top) > filled_to and len(cells) and sheet.rows[start] == top and cells[0]:
            cells[:], filled_to = cells[0], (column, bottom)


def _join_header(sheet: Sheet, header: int, names: Sequence[str]) -> int:
    """Make one row of a header that is merged down, and return the number of rows above the data.

    Under headings in two levels, a column takes its lowest name, unless a higher is in `names`.
    """
    number, joined = sheet.rows[header], sheet.cells[header]
    named = sheet.columns[joined != ""]
    bottoms = [m.bottom for m in sheet.merges if m.top <= number < m.bottom and m.column in named]
    n_above = int(sheet.rows.searchsorted(min(bottoms, default=number) + 1))
    for row in sheet.cells[header + 1 : n_above]:
        for position, text in enumerate(row):
            if text.strip() and not n_matches([joined[position]], names):
                joined[position] = text
    return n_above
