"""Writing tables to an Excel workbook, in which text stays text."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._extras import import_extra
from slda_fast._files import StrPath, replacing
from slda_fast._limits import MAX_SHEET_ROWS

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_WIDTHS = {"name": 30, "label": 16, "words": 50, "quotes": 60, "text": 60, "themes": 40}
_WIDTHS |= {"finding": 160}
_USUAL_WIDTH = 16


def check_workbook_name(path: StrPath) -> None:
    if Path(path).suffix.lower() != ".xlsx":
        raise ValueError(f"{path} would hold an Excel workbook. End its name in .xlsx.")


def write_workbook(path: StrPath, tables: Mapping[str, pd.DataFrame]) -> None:
    """Write a sheet for each table. One that is too long for Excel goes on to further sheets."""
    openpyxl = import_extra("openpyxl", "tables")
    book = openpyxl.Workbook(write_only=True)

    def cell(sheet: Any, value: Any) -> Any:
        if isinstance(value, list):
            value = " | ".join(value)
        if pd.isna(value):
            return None
        if isinstance(value, int | float | np.number | np.bool_):
            return value
        text = openpyxl.cell.WriteOnlyCell(sheet, _NOT_XML.sub("\ufffd", str(value)))
        # openpyxl would take "=…" for a formula, and "#N/A" for an error.
        text.data_type = "s"
        return text

    for name, table in tables.items():
        for part, start in enumerate(range(0, len(table), MAX_SHEET_ROWS - 1)):
            sheet = book.create_sheet(f"{name} {part + 1}" if part else name)
            sheet.freeze_panes = "A2"
            for position, column in enumerate(table.columns, 1):
                letter = openpyxl.utils.get_column_letter(position)
                sheet.column_dimensions[letter].width = _WIDTHS.get(column, _USUAL_WIDTH)
            sheet.append([cell(sheet, column) for column in table.columns])
            for row in table.iloc[start : start + MAX_SHEET_ROWS - 1].itertuples(index=False):
                sheet.append([cell(sheet, value) for value in row])
    with replacing(path) as stream:
        book.save(stream)
