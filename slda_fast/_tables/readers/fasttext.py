"""fastText's format: a line for each text, which starts with `__label__` and its label."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import pandas as pd

from slda_fast._files import StrPath
from slda_fast._tables.readers.header import are_positions, positions
from slda_fast._tables.readers.source import Source
from slda_fast._tables.text_files import numbered_lines

_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")


def is_fasttext(path: StrPath, encoding: str) -> bool:
    _, first_line = next(numbered_lines(path, encoding), (0, ""))
    # A CSV whose labels merely have this prefix has its separator right after the label.
    return bool(re.match(r"__label__[^\s,;|]+\s", first_line))


class FastTextFile(Source):
    """Its columns are `label` and `text`, or 1 and 2. Several labels become a JSON list."""

    def __init__(self, path: StrPath, names: Sequence[str], encoding: str) -> None:
        self._path, self._encoding = path, encoding
        self.columns = positions(2) if are_positions(names) else ["label", "text"]

    def frames(self, n_rows: int) -> Iterator[pd.DataFrame]:
        lines = numbered_lines(self._path, self._encoding)
        while batch := dict(islice(lines, n_rows)):
            found = map(_LABEL.findall, batch.values())
            labels = [json.dumps(f, ensure_ascii=False) if f[1:] else "".join(f) for f in found]
            texts = [_LABEL.sub("", line).strip() for line in batch.values()]
            yield self._frame([labels, texts], list(batch))
