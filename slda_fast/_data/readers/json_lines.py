"""JSON Lines, or one JSON array, of objects.

pandas is no help here: it turns a column of integers with one gap into floats, which changes
labels and long identifiers.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slda_fast._data.readers.cells import as_text
from slda_fast._data.readers.streams import numbered_lines, open_text, quoted

if TYPE_CHECKING:
    import pandas as pd


class JsonFile:
    def __init__(self, path: Path, encoding: str) -> None:
        self._path = path
        self._encoding = encoding
        self.columns = list({key: None for _, record in self._records() for key in record})
        if not self.columns:
            raise ValueError(f"{path} is empty.")

    def chunks(self, n_rows: int) -> Iterator[pd.DataFrame]:
        import pandas as pd

        records = self._records()
        while batch := dict(islice(records, n_rows)):
            rows = [[as_text(record.get(key)) for key in self.columns] for record in batch.values()]
            yield pd.DataFrame(rows, index=list(batch), columns=self.columns, dtype=object)

    def _records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, record in self._values():
            if not isinstance(record, dict):
                raise ValueError(
                    f"{self._path}, row {number}: expected an object such as "
                    f'{{"text": "…", "label": "…"}}, not {quoted(as_text(record))}.'
                )
            yield number, record

    def _values(self) -> Iterator[tuple[int, Any]]:
        lines = numbered_lines(self._path, self._encoding)
        for position, (number, line) in enumerate(lines):
            if position == 0 and line.startswith("["):
                with open_text(self._path, self._encoding) as stream:
                    yield from enumerate(self._parse(stream.read(), 1), 1)
                return
            yield number, self._parse(line, number)

    def _parse(self, text: str, first_line: int) -> Any:
        try:
            return json.loads(text, strict=False)
        except (ValueError, RecursionError) as error:
            line = first_line + getattr(error, "lineno", 1) - 1
            raise ValueError(
                f"{self._path}, line {line}, is not JSON ({getattr(error, 'msg', error)}). "
                "Each line must hold one whole object."
            ) from None
