"""The Excel workbook: each row's themes, each mention, and the tables. Text stays text."""

import warnings
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._contacts import masked
from slda_fast._files import StrPath, replacing
from slda_fast._limits import MAX_CELL_LENGTH, MAX_SHEET_COLUMNS, MAX_SHEET_ROWS
from slda_fast._report.explorer import shown_pieces
from slda_fast._report.result import Report
from slda_fast._report.xlsx import CUT_MARK, Book, Sheet, as_text

_SHEETS = {
    "themes": "Themes",
    "stances": "Praise and complaints",
    "drivers": "Drivers",
    "outcomes": "Outcomes",
    "changes": "Changes",
    "groups": "Groups",
    "stance_groups": "Groups by stance",
    "trends": "Trends",
    "stance_trends": "Trends by stance",
    "accuracy": "Accuracy",
}
# The other columns' names read well with spaces in them.
_HEADINGS = {
    "topic": "Theme number",
    "name": "Theme",
    "by": "Grouped by",
    "n_rows": "Rows",
    "n_texts": "Texts",
    "n_outcomes": "Rows with a label",
    "n_mentions": "Texts that mention it",
    "n_coded": "Rows coded",
    "n_marked": "Rows that people gave it",
    "corrected": "Corrected share",
    "mentions": "Share of texts",
    "praise": "Share with praise",
    "complaints": "Share with a complaint",
    "adjusted_mentions": "Adjusted share",
    "mentions_elsewhere": "Share elsewhere",
    "mentions_differ": "Share differs",
    "outcome_of_texts": "Outcome of the rows with a text",
    "outcome_with": "Outcome with a mention",
    "difference": "Adjusted difference",
    "impact": "Overall impact",
    "before": "Share before",
    "after": "Share after",
    "low": "95% interval, low",
    "high": "95% interval, high",
    "p_value": "p-value",
    "q_value": "q-value",
}
_CHANGES = "raw_difference", "difference", "difference_elsewhere", "impact", "contribution"
_INTERVAL = "low", "high"
_WIDTHS = {"Theme": 28, "Parent": 22, "Words": 40, "Quotes": 60, "Clause": 80}
_USUAL_WIDTH, _TEXT_WIDTH, _FINDING_WIDTH = 13, 60, 140


def check_workbook_name(path: StrPath) -> None:
    if Path(path).suffix.lower() != ".xlsx":
        raise ValueError(f"{path} would hold an Excel workbook. End its name in .xlsx.")


def write_workbook(path: StrPath, report: Report, frame: pd.DataFrame, used: np.ndarray) -> None:
    """`frame` is the user's table, and `used` holds the positions in it of `report.rows`."""
    with TemporaryDirectory() as folder, replacing(path) as stream:
        book = Book(folder)
        for sheet in sheets_of(report, frame, used):
            book.add(sheet)
        remarks = [*report.findings, *report.remarks]
        if book.n_cut:
            remarks.append(
                f"A cell of Excel holds {MAX_CELL_LENGTH:,} characters, so {book.n_cut:,} of the "
                f"workbook's are cut, and end in{CUT_MARK}."
            )
            warnings.warn(remarks[-1], stacklevel=3)
        findings = pd.DataFrame({"Finding": remarks})
        book.add(Sheet("Findings", findings, [_FINDING_WIDTH], {}, wraps=True), first=True)
        book.save(stream)


def sheets_of(report: Report, frame: pd.DataFrame, used: np.ndarray) -> Iterator[Sheet]:
    """All but the findings."""
    yield from _sheets("Rows", _rows(report, frame, used), {})
    yield from _sheets("Mentions", _mentions(report), {"Strength": "0.00"})
    for name, sheet in _SHEETS.items():
        if (table := getattr(report, name)) is not None and len(table):
            yield from _sheets(sheet, *_readable(report, table))


def _rows(report: Report, frame: pd.DataFrame, used: np.ndarray) -> pd.DataFrame:
    """The user's columns, then 0 or 1 for each theme and stance: blank if the row was left out."""
    rows, about, own = report.rows, report.about, frame.reset_index(drop=True)
    named = {about.label, about.time, *map(str, about.by)}
    for place, (name, column) in enumerate(frame.items()):
        if not rows.unmasked and str(name) not in named and column.dtype.kind in "OSU":
            own.isetitem(place, [_masked(cell) for cell in column])
    added = {}
    if "period" in rows.facets:
        added["Period"] = pd.Series(rows.facets["period"].values, used)
    mentions, kinds = rows.mentions, ["Theme", "Complaint", "Praise"]
    kinds = kinds[: 1 if report.stances is None else 3]
    marks = np.full((len(frame), len(report.themes), len(kinds)), np.nan, np.float32)
    marks[used] = 0
    for place, kind in enumerate(kinds):
        chosen = mentions[mentions["stance"].isin([kind.lower()])] if place else mentions
        marks[used[chosen["position"]], chosen["topic"], place] = 1
    headings = [f"{kind}: {name}" for name in report.themes["name"] for kind in kinds]
    columns = marks[:, report.themes["topic"]].reshape(len(frame), -1)
    parts = [
        pd.DataFrame({"Row": frame.index.to_flat_index()}),
        own,
        pd.DataFrame(added, own.index),
    ]
    return pd.concat([*parts, pd.DataFrame(columns, columns=headings)], axis=1)


def _masked(cell: Any) -> Any:
    if isinstance(cell, list | tuple | set | dict | np.ndarray):
        cell = as_text(cell)
    return masked(cell) if isinstance(cell, str) else cell


def _mentions(report: Report) -> pd.DataFrame:
    rows, names = report.rows, report.themes.set_index("topic")["name"]
    mentions, positions = rows.mentions, rows.mentions["position"].to_numpy()
    table = pd.DataFrame({"Row": rows.index.to_flat_index()[positions]})
    table["Theme"] = names[mentions["topic"]].to_numpy()
    shown = ["stance"] * (report.stances is not None) + ["strength", "column"]
    for column in mentions.columns.intersection(shown):
        table[column.capitalize()] = mentions[column].to_numpy()
    if rows.texts:
        table["Clause"] = list(_clauses(report))
    for heading, values in rows.facets.values():
        table.insert(table.shape[1], heading, values[positions], allow_duplicates=True)
    return table


def _clauses(report: Report) -> Iterator[str | None]:
    rows = report.rows
    spans = rows.mentions[["start", "end"]].to_numpy().tolist()
    for position, (first, end) in enumerate(pairwise(rows.first_mentions.tolist())):
        if position not in rows.texts:
            yield from [None] * (end - first)
        elif own := spans[first:end]:
            pieces, ranges = shown_pieces(rows.texts[position], own, rows.unmasked)
            yield from ("".join(pieces[start:stop]) for start, stop in ranges)


def _readable(report: Report, table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return a table under its headings, and the formats of its numbers."""
    outcomes, formats = report.about.outcomes, {}
    is_rate = all(outcome.is_rate for outcome in outcomes)
    decimals = max((outcome.decimals for outcome in outcomes), default=1)

    def heading(column: str) -> str:
        stem, _, end = column.rpartition("_")
        if stem and end in ("low", "high"):
            return f"{heading(stem)}, {end}"
        return _HEADINGS.get(column, column.replace("_", " ").capitalize())

    for column in table.select_dtypes("floating"):
        digits = decimals + (column == "impact" or "contribution" in table)
        level = f"#,##0{'.' * bool(digits)}{'0' * digits}{'%' * is_rate}"
        if column in _CHANGES + _INTERVAL:
            formats[heading(column)] = f"+{level};-{level};0"
        elif column.startswith("outcome"):
            formats[heading(column)] = level
        else:
            formats[heading(column)] = "0.0000" if column.endswith("_value") else "0.0%"
    if "parent" in table:
        names = report.themes.set_index("topic")["name"]
        table = table.assign(parent=table["parent"].map(names))
    if "words" in table:
        table = table.assign(words=table["words"].str.join(", "))
    if "n_texts" in table and ("group" in table or "period" in table):
        table = table.drop(columns=["words", "quotes"], errors="ignore")  # the theme's own
    order = sorted(table, key=lambda column: column in ("words", "quotes"))
    return table[order].dropna(axis=1, how="all").rename(columns=heading), formats


def _sheets(name: str, table: pd.DataFrame, formats: dict[str, str]) -> Iterator[Sheet]:
    """A table that is too long for Excel goes on to further sheets."""
    if table.shape[1] > MAX_SHEET_COLUMNS:
        raise ValueError(
            f"The sheet {name!r} would have {table.shape[1]:,} columns, and Excel's limit is "
            f"{MAX_SHEET_COLUMNS:,}."
        )
    widths = []
    for heading, column in table.iloc[:100].items():
        is_long = any(isinstance(cell, str) and len(cell) > 40 for cell in column)
        widths.append(_WIDTHS.get(heading, _TEXT_WIDTH if is_long else _USUAL_WIDTH))
    for part, start in enumerate(range(0, len(table) or 1, MAX_SHEET_ROWS - 1)):
        rows = table.iloc[start : start + MAX_SHEET_ROWS - 1]
        yield Sheet(f"{name} {part + 1}" if part else name, rows, widths, formats)
