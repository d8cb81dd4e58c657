"""fastText's format: a line for each text, which starts with `__label__` and its label."""

import json
import re
from collections.abc import Iterator, Sequence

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

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        for number, line in numbered_lines(self._path, self._encoding):
            labels = _LABEL.findall(line)
            label = json.dumps(labels, ensure_ascii=False) if len(labels) > 1 else "".join(labels)
            yield number, [label, _LABEL.sub("", line).strip()]
