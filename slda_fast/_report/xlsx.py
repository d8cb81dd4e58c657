"""DataFrames as the sheets of an .xlsx file (ECMA-376, part 1, section 18).

The libraries make several Python calls for each cell, and a workbook has millions. Here each
distinct value of a column is spelled once. There is no way to write a formula or a link.
"""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from html import escape
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd

from slda_fast._limits import MAX_CELL_LENGTH

CUT_MARK = " […]"
_CELLS_AT_ONCE = 500_000
_SURE_TO_FIT = MAX_CELL_LENGTH // 2  # characters, since Excel counts UTF-16 units
_NUMBERS = int, np.integer, np.floating, Decimal
_DAY_ZERO = datetime(1899, 12, 30)
# What XML cannot hold is written as _x001B_, so text that looks like that is escaped too.
_UNWRITABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'

# The first styles. Each format of numbers adds one.
_PLAIN, _HEADING, _WRAPPED, _DATE = range(4)
_FIRST_FORMAT_ID = 164  # those below are built in


class Sheet(NamedTuple):
    name: str
    table: pd.DataFrame
    widths: Sequence[int]
    formats: dict[str, str]  # of numbers, by column
    wraps: bool = False


def as_text(value: Any) -> str:
    is_list = isinstance(value, list | tuple | set | np.ndarray)
    return " | ".join(map(str, value)) if is_list else str(value)


class Book:
    """Sheets with a frozen header and filters. They wait in `folder` until they are saved."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self.n_cut = 0  # the cells that were too long
        self._sheets: list[tuple[str, str, Path]] = []  # name, range and file
        self._formats = {"yyyy\\-mm\\-dd": _DATE}

    def add(self, sheet: Sheet, first: bool = False) -> None:
        n_rows, n_columns = sheet.table.shape
        cells = f"$A$1:${_letters(n_columns)}${n_rows + 1}"
        file = Path(self._folder, str(len(self._sheets)))
        with file.open("wb") as stream:
            stream.writelines(part.encode() for part in self._xml(sheet, cells.replace("$", "")))
        self._sheets.insert(0 if first else len(self._sheets), (sheet.name, cells, file))

    def save(self, stream: IO[bytes]) -> None:
        sheets = [f"worksheets/sheet{n + 1}.xml" for n in range(len(self._sheets))]
        kinds = dict.fromkeys(sheets, "worksheet") | {"styles.xml": "styles"}
        parts = {
            "[Content_Types].xml": _content_types(kinds | {"workbook.xml": "sheet.main"}),
            "_rels/.rels": _relations({"xl/workbook.xml": "officeDocument"}),
            "xl/_rels/workbook.xml.rels": _relations(kinds),
            "xl/workbook.xml": _contents([sheet[:2] for sheet in self._sheets]),
            "xl/styles.xml": _styles(list(self._formats)),
        }
        with ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=3) as archive:
            for name, xml in parts.items():
                archive.writestr(name, _DECLARATION + xml)
            for name, (*_, file) in zip(sheets, self._sheets, strict=True):
                archive.write(file, f"xl/{name}")

    def _xml(self, sheet: Sheet, cells: str) -> Iterator[str]:
        table = sheet.table
        styles = [
            self._formats.setdefault(sheet.formats[name], _DATE + len(self._formats))
            if name in sheet.formats
            else (_WRAPPED if sheet.wraps else _PLAIN)
            for name in table.columns
        ]
        widths = "".join(
            f'<col min="{n}" max="{n}" width="{width}" customWidth="1"/>'
            for n, width in enumerate(sheet.widths, 1)
        )
        headings = "".join(self._text(as_text(name), _HEADING) for name in table.columns)
        yield (
            f'{_DECLARATION}<worksheet {_MAIN}><dimension ref="{cells}"/><sheetViews>'
            '<sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" '
            f'activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><cols>{widths}'
            f'</cols><sheetData><row r="1" ht="45" customHeight="1">{headings}</row>'
        )
        for start in range(0, len(table), step := _CELLS_AT_ONCE // len(styles)):
            columns = (column for _, column in table.iloc[start : start + step].items())
            rows = enumerate(zip(*map(self._cells, columns, styles), strict=True), start + 2)
            yield "".join([f'<row r="{n}">{"".join(row)}</row>' for n, row in rows])
        yield f'</sheetData><autoFilter ref="{cells}"/></worksheet>'

    def _cells(self, column: pd.Series, style: int) -> list[str]:
        if column.dtype.kind not in "biufM":  # among objects, True equals 1 and a list has no hash
            return [
                _text_cell(value, style)
                if type(value) is str and 0 < len(value) <= _SURE_TO_FIT
                else self._cell(value, style)
                for value in column.tolist()
            ]
        codes, values = pd.factorize(column)
        cells = [self._cell(value, style) for value in [*values.tolist(), None]]
        return np.array(cells, object)[codes].tolist()

    def _cell(self, value: Any, style: int) -> str:
        """A cell has no address, and follows the one before it."""
        if isinstance(value, str):
            return self._text(value, style) if value else "<c/>"
        if isinstance(value, bool | np.bool_):
            return f'<c t="b"><v>{int(value)}</v></c>'
        # Excel keeps 15 digits, which is too few for a long id.
        if isinstance(value, float) or (isinstance(value, _NUMBERS) and abs(float(value)) < 1e15):
            styled, digits = f' s="{style}"' * bool(style), repr(float(value)).removesuffix(".0")
            return f"<c{styled}><v>{digits}</v></c>" if math.isfinite(value) else "<c/>"
        if value is None or value is pd.NA or value is pd.NaT:
            return "<c/>"
        if isinstance(value, date) and 1900 < value.year <= 9999:
            moment = datetime(*value.timetuple()[:6], getattr(value, "microsecond", 0))
            return self._cell((moment - _DAY_ZERO) / timedelta(1), _DATE)
        return self._text(as_text(value), style)

    def _text(self, text: str, style: int) -> str:
        if len(text) > _SURE_TO_FIT:
            units, kept = text.encode("utf-16-le", "replace"), MAX_CELL_LENGTH - len(CUT_MARK)
            if len(units) > 2 * MAX_CELL_LENGTH:
                self.n_cut += 1
                text = units[: 2 * kept].decode("utf-16-le", "ignore") + CUT_MARK
        return _text_cell(text, style)


@lru_cache(256)
def _text_cell(text: str, style: int) -> str:
    if not text.isprintable() or "_x" in text:
        # No file can hold half of a surrogate pair.
        text = text.encode(errors="replace").decode()
        text = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    styled, spaced = f' s="{style}"' * bool(style), ' xml:space="preserve"' * (text != text.strip())
    text = escape(text, quote=False).replace("\r", "&#13;")
    return f'<c{styled} t="inlineStr"><is><t{spaced}>{text}</t></is></c>'


def _letters(number: int) -> str:
    """Column 1 is A, and 27 is AA."""
    return _letters((number - 1) // 26) + chr(ord("A") + (number - 1) % 26) if number else ""


def _content_types(kinds: dict[str, str]) -> str:
    media = "application/vnd.openxmlformats"
    own = "".join(
        f'<Override PartName="/xl/{part}" '
        f'ContentType="{media}-officedocument.spreadsheetml.{kind}+xml"/>'
        for part, kind in kinds.items()
    )
    return (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
        f'ContentType="{media}-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{own}</Types>'
    )


def _relations(kinds: dict[str, str]) -> str:
    own = "".join(
        f'<Relationship Id="rId{n}" Type="{_RELATION}/{kind}" Target="{part}"/>'
        for n, (part, kind) in enumerate(kinds.items(), 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{own}</Relationships>'


def _contents(sheets: list[tuple[str, str]]) -> str:
    listed = filters = ""
    for n, (name, cells) in enumerate(sheets):
        listed += f'<sheet name="{name}" sheetId="{n + 1}" r:id="rId{n + 1}"/>'
        filters += (
            f'<definedName name="_xlnm._FilterDatabase" localSheetId="{n}" hidden="1">'
            f"'{name}'!{cells}</definedName>"
        )
    return (
        f'<workbook {_MAIN} xmlns:r="{_RELATION}"><bookViews><workbookView/></bookViews>'
        f"<sheets>{listed}</sheets><definedNames>{filters}</definedNames></workbook>"
    )


def _styles(formats: list[str]) -> str:
    def listed(tag: str, *items: str) -> str:
        return f'<{tag} count="{len(items)}">{"".join(items)}</{tag}>'

    def style(number: int = 0, font: int = 0, fill: int = 0, alignment: str = "") -> str:
        return (
            f'<xf numFmtId="{number}" fontId="{font}" fillId="{fill}" borderId="0" xfId="0" '
            f'applyNumberFormat="1" applyFont="1" applyFill="1" applyAlignment="1">{alignment}</xf>'
        )

    codes = dict(enumerate(map(escape, formats), _FIRST_FORMAT_ID))
    numbers = (f'<numFmt numFmtId="{n}" formatCode="{code}"/>' for n, code in codes.items())
    font = '<sz val="11"/><name val="Calibri"/>'
    wrapped = '<alignment vertical="top" wrapText="1"/>'
    fill = '<fill><patternFill patternType="{}">{}</patternFill></fill>'.format
    reserved = fill("none", ""), fill("gray125", "")
    parts = [
        listed("numFmts", *numbers),
        listed("fonts", f"<font>{font}</font>", f"<font><b/>{font}</font>"),
        listed("fills", *reserved, fill("solid", '<fgColor rgb="FFE8EDF3"/>')),
        listed("borders", "<border><left/><right/><top/><bottom/><diagonal/></border>"),
        listed("cellStyleXfs", '<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>'),
        listed(
            "cellXfs", style(), style(0, 1, 2, wrapped), style(0, 0, 0, wrapped), *map(style, codes)
        ),
        listed("cellStyles", '<cellStyle name="Normal" xfId="0" builtinId="0"/>'),
    ]
    return f"<styleSheet {_MAIN}>{''.join(parts)}</styleSheet>"
