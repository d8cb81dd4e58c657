"""The parts that the findings' sentences share."""

from collections.abc import Iterable

import pandas as pd

from slda_fast._report.formats import joined

N_NAMED = 3  # themes or outcomes in one sentence


def in_quotes(names: Iterable[str]) -> str:
    return joined(f"“{name}”" for name in names)


def term(name: str, stance: str | None) -> str:
    """A theme, or its praise or its complaints."""
    lead = {"praise": "praise of ", "complaint": "complaints about "}.get(stance or "", "")
    return f"{lead}“{name}”"


def capitalized(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:]


def next_are(items: list[str]) -> str:
    return f" Next {'is' if len(items) == 1 else 'are'} {joined(items)}." if items else ""


def most_telling(themes: pd.DataFrame, stances: pd.DataFrame | None, flag: str) -> pd.DataFrame:
    """Return the first of these that has a flagged row: complaints, subjects, praise, tone."""
    tables = [themes.assign(stance=None)]
    if stances is not None:
        tables = [stances[stances["stance"] == "complaint"], *tables, stances]
    subjects = [table[table["kind"] == "subject"] for table in tables]
    return next((table for table in subjects + tables if table[flag].any()), tables[0])
