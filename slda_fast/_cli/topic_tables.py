"""The tables of `slda-fast topics`, as text."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from slda_fast._cli.output import format_table
from slda_fast._report.formats import holds_rates, is_of_mentions, summary_units
from slda_fast._tables.remarks import counted
from slda_fast._terminal import on_one_line

if TYPE_CHECKING:
    import pandas as pd

_GROUPS_ACROSS = 6
_INDENT = " " * 5
_OPTIONAL_HEADINGS = {"signal_probability": "signal", "stability": "stability"}
Columns = dict[str, Callable[[Any], str]]


def format_topics(table: pd.DataFrame, has_label: bool) -> str:
    columns: Columns = {"weight": lambda row: f"{row.weight:+.3g}"} if has_label else {}
    if table["label"].notna().any():
        columns = {"class": lambda row: str(row.label)} | columns
    return _format_rows(table, columns)


def format_drivers(table: pd.DataFrame, label_column: str) -> str:
    units, is_rate = summary_units(table), holds_rates(table)
    level = "rate" if is_rate else "mean"
    columns: Columns = {
        level: lambda row: units[row.label].level(row.rate),
        "base": lambda row: units[row.label].level(row.base_rate),
        "effect": lambda row: units[row.label].change(row.effect).replace("−", "-"),
        "95% interval": lambda row: units[row.label].interval(row.low, row.high).replace("−", "-"),
    }
    if is_rate:
        # A topic is listed under the classes that it raises, or else its likeliest one.
        raises = table["shows_effect"] & (table["effect"] > 0)
        listed = table[raises | ~table["topic"].duplicated()]
        sections = list(listed.groupby("label"))
    elif table["label"].notna().any():
        # Under each of several numbers, the topics that move it, or else its leading one.
        listed = table[table["shows_effect"] | ~table["label"].duplicated()]
        sections = list(listed.groupby("label", sort=False))
    else:
        sections = [(label_column, table)]
    unit = "percentage points" if is_rate else "the label's units"
    if is_of_mentions(table):
        key = (
            f"Share: of the rows, those that mention the topic. {level.capitalize()}: in those "
            f"rows. Base: in all rows. Effect: the difference, in {unit}, that a mention makes, "
            "with the other topics held fixed."
        )
    else:
        key = (
            f"{level.capitalize()}: in the rows where the topic is strong. Base: in all rows. "
            f"Effect: the change, in {unit}, when the topic's share rises by one standard "
            "deviation."
        )
    tables = [f"Drivers of {name}\n{_format_rows(rows, columns)}" for name, rows in sections]
    return "\n\n".join([*tables, _wrapped(f"{key} It is an association, not a cause.")])


def format_groups(shares: pd.DataFrame, sizes: Mapping[str, int], column: str) -> str:
    tables, measure = [], "Rows that mention it" if is_of_mentions(shares) else "Share of the text"
    for start in range(0, shares.shape[1], _GROUPS_ACROSS):
        block = shares.iloc[:, start : start + _GROUPS_ACROSS]
        rows = [[f"{_INDENT}(rows)", *(f"{sizes[group]:,}" for group in block)]]
        rows += [
            [_title(topic, name), *(f"{share:.1%}".replace("nan%", "–") for share in row)]
            for (topic, name), row in block.iterrows()
        ]
        tables.append(format_table([f"{measure}, by {column}", *block], rows))
    return "\n\n".join(tables)


def _format_rows(table: pd.DataFrame, columns: Columns) -> str:
    """A line of figures for each row, with its words and quotes below."""
    optional = [name for name in _OPTIONAL_HEADINGS if name in table]
    if "effect" in table:  # one that could not be measured is not known to be absent
        table = table.assign(lacks_effect=table["effect"].notna() & ~table["shows_effect"])
    rows = list(table.itertuples())
    header, *figures = format_table(
        ["topic", "share", *columns, *(_OPTIONAL_HEADINGS[name] for name in optional), ""],
        [
            [
                _title(row.topic, row.name),
                f"{row.share:.1%}",
                *(cell(row) for cell in columns.values()),
                *(f"{getattr(row, name):.2f}" for name in optional),
                "shows no effect" if getattr(row, "lacks_effect", False) else "",
            ]
            for row in rows
        ],
    ).split("\n")
    lines = [header]
    for row, line in zip(rows, figures, strict=True):
        details = [", ".join(row.words), *(f'"{quote}"' for quote in getattr(row, "quotes", ()))]
        lines += [line, *(_wrapped(detail, _INDENT) for detail in details)]
    return "\n".join(lines)


def _title(topic: int, name: str) -> str:
    return f"{topic:>3}  {name}"


def _wrapped(text: str, indent: str = "") -> str:
    width = max(40, shutil.get_terminal_size((100, 24)).columns)
    return textwrap.fill(
        text, width, initial_indent=indent, subsequent_indent=indent and indent + " "
    )


def format_diagnostics(table: pd.DataFrame) -> str:
    measures = ["coherence", "exclusivity", "stability"]
    rows = [
        [
            f"{row['topic']:>2} {row['name']}",
            f"{row['share']:.1%}",
            *(f"{row[measure]:.2f}" for measure in measures),
            f"{row['nearest']} ({row['similarity']:.2f})" if len(table) > 1 else "",
            ", ".join(row["reasons"]),
        ]
        for row in table.to_dict("records")
    ]
    return format_table(["Topic", "Share", *map(str.capitalize, measures), "Nearest", "Weak"], rows)


def format_forms(table: pd.DataFrame) -> str:
    lines = []
    for (topic, name), words in table.groupby(["topic", "name"]):
        lines.append(on_one_line(_title(topic, name)))
        for role, word, forms, n_texts in words.iloc[:, 2:].to_numpy():
            found = f"{counted(n_texts, 'text')}: {', '.join(forms)}".rstrip(": ")
            lines.append(_INDENT + on_one_line(f"{role:9}  {word}  ({found})"))
    return "\n".join(lines)
