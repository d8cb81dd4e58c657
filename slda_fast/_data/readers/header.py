"""Find columns by name, and the header among the rows at the top of a sheet."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from slda_fast._data.readers.streams import quoted

# The header is looked for in this many rows.
HEADER_SEARCH_ROWS = 100
_MOST_COLUMNS_LISTED = 60

Row = Sequence[str]


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_column(path: Path, columns: Row, name: str) -> str:
    """The column called `name`: exactly, or else ignoring case, spaces, hyphens and underscores."""
    matches = [column for column in columns if column == name]
    matches = matches or [column for column in columns if _key(column) == _key(name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise ValueError(
            f"{path} has {len(matches)} columns called {name!r} ({_listed(matches)}). "
            "Give the exact name, or rename one."
        )
    named = [column for column in columns if column.strip()]
    close = difflib.get_close_matches(name, named, n=1)
    raise ValueError(
        f"{path} has no column {name!r}. Its columns are: {_listed(named)}."
        + (f" Did you mean {close[0]!r}?" if close else "")
    )


def _listed(columns: Row) -> str:
    shown = [quoted(column, 60) for column in columns[:_MOST_COLUMNS_LISTED]]
    return ", ".join(shown + ["…"] * (len(columns) > len(shown)))


def n_filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def n_matches(row: Row, names: Sequence[str]) -> int:
    keys = {_key(cell) for cell in row}
    return sum(_key(name) in keys for name in names)


def find_header(rows: Sequence[Row], names: Sequence[str]) -> int:
    """The index of the first row that has the most of `names`; failing any, the likeliest row."""
    filled = [i for i, row in enumerate(rows) if n_filled(row)]
    if not filled:
        return 0
    matches = [n_matches(rows[i], names) for i in filled]
    if not any(matches):
        # Titles and notes fill fewer cells than the table's typical row.
        typical = sorted(n_filled(rows[i]) for i in filled)[len(filled) // 2]
        return next(i for i in filled if n_filled(rows[i]) >= min(typical, 2))

    best = matches.index(max(matches))
    first = rows[filled[best]]
    # A title may be a column's name: "Review", above "id, review".
    if n_filled(first) == 1 and first[0].strip() and matches[best + 1 : best + 2] == [1]:
        best += n_filled(rows[filled[best + 1]]) > 1
    return filled[best]
