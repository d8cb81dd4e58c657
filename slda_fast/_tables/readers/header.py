"""Find columns by name, and the header among the rows at the top of a sheet."""

import difflib
import re
import unicodedata
from collections.abc import Sequence

from slda_fast._files import StrPath
from slda_fast._tables.remarks import MissingColumnError, listed, quoted

# The header is looked for in this many rows.
HEADER_SEARCH_ROWS = 100
_MOST_COLUMNS_LISTED = 60
_QUALTRICS_ID = re.compile(r"""\{\s*["']importid["']\s*:""")
_QUALTRICS_FIELDS = "start date", "end date", "recorded date", "response id"
_ORANGE_TYPES = {"continuous", "discrete", "string", "time", "c", "d", "s", "t"}
_ORANGE_ROLES = re.compile(r"(?:(?:class|meta|ignore|weight|[cmiw]|\w+=\S+)(?: +|$))*")

Row = Sequence[str]


def name_key(name: str) -> str:
    """Equal for names that differ only in case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_column(path: StrPath, columns: Row, name: str, may_repeat: bool = False) -> str:
    """The column called `name`: exactly, or else ignoring case, spaces, hyphens and underscores.

    With `may_repeat`, several columns may share the one spelling.
    """
    matches = [column for column in columns if column == name]
    matches = matches or [column for column in columns if name_key(column) == name_key(name)]
    are_alike = len(set(matches)) == 1
    if len(matches) == 1 or (are_alike and may_repeat):
        return matches[0]
    if matches:
        raise ValueError(
            f"{path} has {len(matches)} columns called {name!r} ({_listed(matches)}). "
            + (
                "Rename one, or give the columns by number, with --no-header --skip-rows 1."
                if are_alike
                else "Give the exact name, or rename one."
            )
        )
    named = [column for column in columns if column.strip()]
    if "," in name and all(part.strip() in named for part in name.split(",")):
        advice = "Give each column on its own, and not in a list with commas."
    elif close := difflib.get_close_matches(name, named, n=1):
        advice = f"Did you mean {close[0]!r}?"
    elif columns == positions(len(columns)):
        advice = "It is read with no header, so its columns go by number."
    else:
        advice = "If it has no header, give the columns by number, from 1."
    problem = f"{path} has no column {name!r}. Its columns are: {_listed(named)}."
    raise MissingColumnError(name, problem, advice)


def _listed(columns: Row) -> str:
    return listed([quoted(column, 60) for column in columns], _MOST_COLUMNS_LISTED)


def n_filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def n_matches(row: Row, names: Sequence[str]) -> int:
    keys = {name_key(cell) for cell in row if names}
    return sum(name_key(name) in keys for name in names)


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


def n_further_rows(header: Row, first: Sequence[Row]) -> int:
    """How many of the two `first` rows, in lower case, a survey tool or Orange adds to a header."""
    for position, row in enumerate(first):
        if any(map(_QUALTRICS_ID.match, row)):
            return position + 1
    row, names = first[0], list(map(name_key, header))
    filled = set(row) - {""}
    # Orange may list a column's values in place of its type.
    if filled & _ORANGE_TYPES and all(cell in _ORANGE_TYPES or " " in cell for cell in filled):
        roles = " ".join(first[1]) if first[1:] else ""
        if re.search(r"\b(class|meta)\b", roles) and all(map(_ORANGE_ROLES.fullmatch, first[1])):
            return 2
        if len(filled & {"continuous", "discrete", "string"}) > 1:
            return 1
    is_questions = any(cell in _QUALTRICS_FIELDS and name_key(cell) in names for cell in row)
    # SurveyMonkey says "Response" under a closed question, and nothing under the respondent's id.
    is_closed = filled == {"response"} and len(row) > 1
    is_unowned = names[0] == "respondentid" and not row[0]
    is_open = ("", "other (please specify)") in zip(names, row, strict=True)
    return int(is_questions or is_closed or is_unowned or is_open or "open-ended response" in row)


def positions(n_columns: int) -> list[str]:
    """The names of the columns of a table that has no header."""
    return [str(position) for position in range(1, n_columns + 1)]


def are_positions(names: Sequence[str]) -> bool:
    return bool(names) and all(re.fullmatch(r"\d{1,3}", name) for name in names)


def is_headerless(rows: Sequence[Row], names: Sequence[str]) -> bool:
    """Whether the columns are given by number, and the first row is not a header of numbers."""
    first = next((row for row in rows if n_filled(row) > 1), rows[0] if rows else [])
    has_prose = any(len(cell.split()) > 2 for cell in first)
    return are_positions(names) and (has_prose or n_matches(first, names) < len(names))
