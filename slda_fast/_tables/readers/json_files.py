"""JSON Lines, or one JSON document that holds a table.

pandas is no help here: it turns a column of integers with one gap into floats, which changes
labels and long identifiers.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import pandas as pd

from slda_fast._files import StrPath
from slda_fast._tables.cells import as_text, as_texts
from slda_fast._tables.readers.header import n_matches
from slda_fast._tables.readers.source import CHUNK_ROWS, Source
from slda_fast._tables.remarks import quoted
from slda_fast._tables.text_files import numbered_lines, open_text

Record = dict[str, Any]

# Fields and lists of records are looked for within this many levels of objects.
_DEEPEST = 8

# A fraction keeps the file's spelling, as bytes, since version 8.10 is not 8.1.
_DECODER = json.JSONDecoder(strict=False, parse_float=str.encode)


class JsonFile(Source):
    """A column for each key, and for each nested field asked for, as in `fields.summary`."""

    def __init__(self, path: StrPath, names: Sequence[str], encoding: str, whole: bool) -> None:
        self._path, self._encoding = path, encoding
        self._document = self._read_document(names)
        # The columns take a pass of their own, whose records can serve the next one too.
        self._parsed = list(self._batches(CHUNK_ROWS)) if whole else []
        keys = list(dict.fromkeys(chain.from_iterable(self._records())))
        if not keys:
            raise ValueError(f"{path} is empty.")
        absent = [name for name in names if not n_matches(keys, [name])]
        self._nested = self._nested_fields(absent) if absent else []
        self.columns = keys + self._nested

    def frames(self, n_rows: int) -> Iterator[pd.DataFrame]:
        parsed, self._parsed = self._parsed if n_rows == CHUNK_ROWS else [], []
        for numbers, records in parsed or self._batches(n_rows):
            if self._nested:
                records = [dict(_fields(record)) for record in records]
            columns = ([record.get(name) for record in records] for name in self.columns)
            yield self._frame(list(map(_as_cells, columns)), numbers)

    def _nested_fields(self, names: Sequence[str]) -> list[str]:
        paths = list({path: None for record in self._records() for path, _ in _fields(record)})
        for name in names:
            longer = [path for path in paths if n_matches(path.split(".")[-1:], [name])]
            if longer and not n_matches(paths, [name]):
                raise ValueError(
                    f"{self._path} has {name!r} only inside another field. "
                    f"Give its whole path, such as {longer[0]!r}."
                )
        return [path for path in paths if n_matches([path], names)]

    def _records(self) -> Iterator[Record]:
        batches = self._parsed or self._batches(CHUNK_ROWS)
        return chain.from_iterable(records for _, records in batches)

    def _batches(self, n_rows: int) -> Iterator[tuple[list[int], list[Record]]]:
        """The records with their numbers."""
        is_lines = self._document is None
        numbered = numbered_lines(self._path, self._encoding) if is_lines else None
        values: Iterator[tuple[int, Any]] = numbered or enumerate(self._document or (), 1)
        while batch := dict(islice(values, n_rows)):
            records = self._parse_lines(batch) if is_lines else list(batch.values())
            for number, record in zip(batch, records, strict=True):
                if not isinstance(record, dict):
                    raise ValueError(
                        f"{self._path}, row {number}: expected an object such as "
                        f'{{"text": "…", "label": "…"}}, not {quoted(as_text(record))}.'
                    )
            yield list(batch), records

    def _parse_lines(self, lines: dict[int, str]) -> list[Any]:
        """One call parses them all. A line that is no whole value is then found one by one."""
        # A line that ends within a string cannot run on into the next, since this call is strict.
        with suppress(ValueError, RecursionError):
            values = json.loads("[" + ",\n".join(lines.values()) + "]", parse_float=str.encode)
            if len(values) == len(lines):
                return values
        return [self._parse(line, number) for number, line in lines.items()]

    def _read_document(self, names: Sequence[str]) -> list[Any] | None:
        """The records of a file that is one JSON value, or None for JSON Lines."""
        head = [line for _, line in islice(numbered_lines(self._path, self._encoding), 2)]
        if not head or (len(head) > 1 and head[0].startswith("{") and head[0].endswith("}")):
            return None
        with open_text(self._path, self._encoding) as lines:
            document = self._parse("".join(lines), 1)
        if isinstance(document, dict):
            return _records_in(self._path, document, names)
        return document if isinstance(document, list) else [document]

    def _parse(self, text: str, first_line: int) -> Any:
        try:
            return _DECODER.decode(text)
        except (ValueError, RecursionError) as error:
            line = first_line + getattr(error, "lineno", 1) - 1
            raise ValueError(
                f"{self._path}, line {line}, is not JSON ({getattr(error, 'msg', error)}). "
                "The file must be one JSON value, or have one whole object on each line."
            ) from None


def _as_cells(values: list[Any]) -> list[str]:
    if not {list, dict}.isdisjoint(map(type, values)):
        dumped = json.JSONEncoder(ensure_ascii=False, default=float).encode
        values = [dumped(v) if isinstance(v, list | dict) else v for v in values]
    return as_texts(values)


def _fields(record: Record, prefix: str = "", depth: int = 1) -> Iterator[tuple[str, Any]]:
    """Every field at every level, with its path."""
    for key, value in record.items():
        if isinstance(value, dict) and depth < _DEEPEST:
            yield from _fields(value, f"{prefix}{key}.", depth + 1)
        yield prefix + key, value


def _are(kind: Any, values: Iterable[Any]) -> bool:
    return {isinstance(value, kind) for value in values} == {True}


def _records_in(path: StrPath, document: Record, names: Sequence[str]) -> list[Any]:
    """The rows of an object in any layout of pandas' `to_json`, or with a list of records."""
    fields = dict(_fields(document))
    plain = [key for key, value in fields.items() if not isinstance(value, list | dict)]
    if names and n_matches(plain, names) == len(names):
        return [document]

    columns, data = document.get("columns"), document.get("data")
    if isinstance(columns, list) and isinstance(data, list) and _are(list, data):
        return [dict(zip(map(as_text, columns), row, strict=False)) for row in data]

    # pandas' "table" layout lists its columns under schema.fields.
    lists = {
        key: n_matches([field for row in rows[:100] for field, _ in _fields(row)], names)
        for key, rows in fields.items()
        if isinstance(rows, list) and _are(dict, rows) and key != "schema.fields"
    }
    if lists and not (names and n_matches(list(document), names) == len(names)):
        best = [key for key, n_named in lists.items() if n_named == max(lists.values())]
        if len(best) > 1:
            raise ValueError(
                f"{path} has lists of records under {', '.join(map(quoted, best[:5]))}. "
                "Name columns that only one of them has, or save one as a file of its own."
            )
        return fields[best[0]]

    if _are(list, document.values()):
        document = {key: dict(enumerate(cells)) for key, cells in document.items()}
    if not _are(dict, document.values()):
        return [document]
    inner = list({key: None for cells in document.values() for key in cells})
    if names:
        are_rows = n_matches(list(map(str, inner)), names) > n_matches(list(document), names)
    else:
        are_rows = all(key.isdecimal() for key in document)
    if are_rows:
        return list(document.values())
    return [{key: cells.get(row) for key, cells in document.items()} for row in inner]
