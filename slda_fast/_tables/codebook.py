"""The codebook: a table of themes and their words. docs/themes.md has its form."""

from __future__ import annotations

import copy
import difflib
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from slda_fast._limits import MAX_NGRAM, MAX_SEED_WORDS, MAX_TOPICS, MAX_WEIGHTED_WORDS
from slda_fast._tables.cells import as_list, as_text, folded, without_guard
from slda_fast._tables.readers.header import find_column, name_key
from slda_fast._tables.remarks import quoted

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("name", "words", "exclude", "parent", "kind")
KINDS = ("subject", "tone")
MOST_WEIGHT = 20
TAUGHT = "The coded rows"  # the `place` of a theme that only they name

_QUOTES = '"“”„«»「」'
# A cell is cut at these, but not inside quotes, nor at the decimal comma of a weight.
_ENTRY = re.compile(
    rf"(?:(?<!\w)[{_QUOTES}][^{_QUOTES}\n]{{0,200}}[{_QUOTES}]|\([-−]?\d+,\d+\)|[^,;|\t\r\n，；、])+"
)
_WEIGHT = re.compile(r"[(（]\s*([-−]?\d*[.,]?\d{1,9})\s*[)）]$")
_STRAY_QUOTE = re.compile(rf"(?<!\w)[{_QUOTES}]|[{_QUOTES}](?!\w)")
_QUOTED = re.compile(rf"[{_QUOTES}]([^{_QUOTES}]+)[{_QUOTES}]|['‘’](.+)['‘’]")


class Entry(NamedTuple):
    """A word or a phrase. With no weight, it always makes a mention."""

    text: str  # where a word that ends in * is a prefix
    is_exact: bool = False
    weight: float | None = None

    @classmethod
    def parse(cls, written: str) -> Entry:
        text, weight = " ".join(written.replace("＊", "*").split()), None
        if match := _WEIGHT.search(text):
            weight = float(match[1].replace(",", ".").replace("−", "-"))
            text = text[: match.start()].rstrip()
            if abs(weight) > MOST_WEIGHT:
                raise ValueError(f"{quoted(written)} has a loading beyond ±{MOST_WEIGHT}.")
        if len(text.split()) > MAX_NGRAM:
            raise ValueError(
                f"{quoted(written)} is past the limit of {MAX_NGRAM} words. Is a comma missing?"
            )
        if exact := _QUOTED.fullmatch(text):
            text = exact[exact.lastindex or 0].strip()
        elif _STRAY_QUOTE.search(text):
            raise ValueError(f"{quoted(written)} needs a quotation mark at each end, and no other.")
        if text.startswith("*") or " *" in text:
            raise ValueError(f"{quoted(written)} has a * that does not end a word, as in bag*.")
        if re.match(r"-[^\W\d]", text):
            raise ValueError(f"{quoted(written)} has a minus. List such a word under `exclude`.")
        return cls(text, bool(exact), weight)

    @property
    def is_writable(self) -> bool:
        """A user's own token can hold any sign, even one that has a meaning here."""
        try:
            return [Entry.parse(part).text for part in _ENTRY.findall(str(self))] == [self.text]
        except ValueError:
            return False

    def __str__(self) -> str:
        text = f'"{self.text}"' if self.is_exact else self.text
        return text if self.weight is None else f"{text} ({round(self.weight, 2):g})"


@dataclass
class Theme:
    name: str
    place: str  # for messages
    words: list[Entry] = field(default_factory=list)
    exclude: list[Entry] = field(default_factory=list)
    parent: str = ""
    kind: str = ""
    is_optional: bool = False  # one of `seed_words` is left out if no text has any of its words

    @property
    def has_weights(self) -> bool:
        return any(entry.weight is not None for entry in self.words)


def read_codebook(codebook: Any, seed_words: Any) -> list[Theme]:
    """The rows of a table or its path, and then those of its short form."""
    return [*_table_rows(codebook), *_seed_rows(seed_words)]


def merged_themes(rows: Sequence[Theme], taught: Sequence[str] = ()) -> list[Theme]:
    """Rows of one name are one theme. Any other that coded rows teach comes after them."""
    themes: dict[str, Theme] = {}
    for row in [*map(copy.copy, rows), *(Theme(name, TAUGHT) for name in taught)]:
        if (theme := themes.setdefault(folded(row.name), row)) is not row:
            words = theme.words + row.words
            theme.exclude = [entry for entry in theme.exclude + row.exclude if entry not in words]
            theme.words, theme.is_optional = words, theme.is_optional and row.is_optional
            theme.parent, theme.kind = theme.parent or row.parent, theme.kind or row.kind
    _settle_parents(themes)
    need_no_words = {folded(name) for name in [*taught, *(t.parent for t in themes.values())]}
    for key, theme in themes.items():
        if not (theme.words or key in need_no_words):
            raise ValueError(
                f"{theme.place}: {quoted(theme.name)} has no words. Only a parent, or a theme that "
                "coded rows teach, can do without."
            )
    sizes = Counter(e.weight is None for t in themes.values() for e in t.words + t.exclude)
    for what, size, limit in (
        ("themes", len(themes), MAX_TOPICS),
        ("seed words", sizes[True], MAX_SEED_WORDS),
        ("words with a loading", sizes[False], MAX_WEIGHTED_WORDS),
    ):
        if size > limit:
            raise ValueError(f"There are {size:,} {what}, past the limit of {limit:,}.")
    return list(themes.values())


def codebook_table(themes: Iterable[Theme]) -> pd.DataFrame:
    import pandas as pd

    rows = [
        (t.name, ", ".join(map(str, t.words)), ", ".join(map(str, t.exclude)), t.parent, t.kind)
        for t in themes
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def text_table(given: Any, what: str, needed: Sequence[str]) -> tuple[pd.DataFrame, str]:
    """A user's small table or its path as cells of text under `name_key`s, and what to call it."""
    import pandas as pd

    from slda_fast._tables.readers.table import DataRows, open_table

    if isinstance(given, str | os.PathLike):
        table = open_table(given, needed, encoding=None)  # --encoding is only for the data
        frame, what = pd.concat(DataRows(table, keep_totals=True)), os.fspath(given)
    elif isinstance(given, pd.DataFrame):
        frame = given
    elif isinstance(given, Mapping | list):
        frame = pd.DataFrame(given)
    else:
        raise ValueError(f"{what} must be a DataFrame or a path, not a {type(given).__name__}.")
    frame = frame.rename(columns=str)
    for name in needed:
        find_column(what, list(frame.columns), name)
    frame = frame.rename(columns=name_key)
    if len(twice := frame.columns[frame.columns.duplicated() & (frame.columns != "")]):
        raise ValueError(f"{what} has two columns called {twice[0]!r}.")
    return frame.astype(object).where(frame.notna(), None).map(cell_text), what


def cell_text(cell: Any) -> str:
    cell = list(cell) if isinstance(cell, tuple) else cell
    return without_guard(as_text(sorted(cell) if isinstance(cell, set) else cell)).strip()


def _table_rows(codebook: Any) -> Iterable[Theme]:
    if codebook is None:
        return
    if isinstance(codebook, Mapping) and "words" not in map(name_key, map(str, codebook)):
        raise ValueError("The codebook is a table. Give a dict from names to words as seed_words.")
    table, source = text_table(codebook, "the codebook", COLUMNS[:2])
    for column in table.columns.difference(COLUMNS):
        missing = [name for name in COLUMNS if name not in table]
        if near := difflib.get_close_matches(column, missing, cutoff=0.75):
            raise ValueError(f"{source} has a column {column!r}. Call it {near[0]!r}.")
    table = table.reindex(columns=COLUMNS, fill_value="")
    if (table := table[(table != "").any(axis=1)]).empty:
        raise ValueError(f"There is no theme in {source}.")
    for number, name, words, exclude, parent, kind in table.itertuples():
        place = f"Row {number} of {source}"
        if not name:
            raise ValueError(f"{place} has no name. To add words to a theme, repeat its name.")
        if folded(kind) not in ("", *KINDS):
            raise ValueError(f'{place} has the kind {quoted(kind)}. Write "subject" or "tone".')
        words, exclude = (
            _entries(as_list(c) or _ENTRY.findall(c), place) for c in (words, exclude)
        )
        if both := [entry for entry in exclude if entry in words]:
            raise ValueError(f"{place} has {quoted(str(both[0]))} in both `words` and `exclude`.")
        if any(entry.weight is not None for entry in exclude):
            raise ValueError(f"{place} has a loading in `exclude`, where a word always counts.")
        yield Theme(" ".join(name.split()), place, words, exclude, parent, folded(kind))


def _entries(written: Iterable[str], place: str) -> list[Entry]:
    try:
        return [Entry.parse(entry.strip()) for entry in written if entry.strip(" []")]
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def _seed_rows(seed_words: Any) -> Iterable[Theme]:
    example = 'as in {"Luggage": ["bag", "lost bag"]}'
    if not isinstance(seed_words, Mapping | None):
        raise ValueError(f"seed_words must be a dict from names to lists of words, {example}.")
    for name, words in (seed_words or {}).items():
        if not (isinstance(name, str) and name.strip()):
            raise ValueError(f"A seeded theme's name must be some text, not {name!r}.")
        is_list = isinstance(words, Iterable) and not isinstance(words, str | bytes)
        words, place = list(words) if is_list else [], f"The seeds of {name!r}"
        if not (words and all(isinstance(word, str) for word in words)):
            raise ValueError(f"{place} must be a list of words, {example}.")
        yield Theme(" ".join(name.split()), place, _entries(words, place), is_optional=True)


def _settle_parents(themes: dict[str, Theme]) -> None:
    """Spell each parent as its row does. One with no row is added, unless it may be a slip."""
    n_children = Counter(folded(theme.parent) for theme in themes.values())
    for theme in [theme for theme in themes.values() if theme.parent]:
        if (key := folded(theme.parent)) not in themes:
            near = difflib.get_close_matches(key, themes, n=1, cutoff=0.85)
            if near or n_children[key] == 1:
                advice = f"Did you mean {themes[near[0]].name!r}? If not, add" if near else "Add"
                raise ValueError(
                    f"{theme.place} has the parent {quoted(theme.parent)}, which is no row's name. "
                    f"{advice} a row for it, which needs no words, or else change this cell."
                )
            themes[key] = Theme(" ".join(theme.parent.split()), theme.place)
        # A theme that is merged with its parent names itself.
        theme.parent = "" if themes[key] is theme else themes[key].name
    for theme in themes.values():
        if theme.parent and (above := themes[folded(theme.parent)].parent):
            raise ValueError(
                f"{theme.place} has the parent {quoted(theme.parent)}, which lies under "
                f"{quoted(above)}. There can be only two levels."
            )
