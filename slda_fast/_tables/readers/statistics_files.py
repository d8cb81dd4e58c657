"""SPSS and Stata files, which pyreadstat reads. A declared missing code is an empty cell."""

from pathlib import Path

import numpy as np

from slda_fast._extras import import_extra
from slda_fast._files import StrPath
from slda_fast._limits import reading_memory
from slda_fast._tables.columns import infer_task
from slda_fast._tables.readers.confined import read_confined
from slda_fast._tables.readers.source import HeldTable, reading
from slda_fast._tables.scales import Scale

_PACKAGES = {"spss": ("SPSS", "read_sav"), "stata": ("Stata", "read_dta")}


class StatisticsFile(HeldTable):
    def __init__(self, path: StrPath, form: str, encoding: str) -> None:
        import_extra("pyreadstat", "tables")
        package, function = _PACKAGES[form]
        # A file names its own encoding, though an old one may do so wrongly.
        arguments = str(Path(path)), function, None if encoding == "utf-8" else encoding
        with reading(path, package):
            memory = reading_memory(Path(path).stat().st_size)
            variables = read_confined("pyreadstat", memory, *arguments)
        self.columns = list(variables)
        columns = [_with_labels(name, *variable) for name, variable in variables.items()]
        self._cells = np.array(columns, object).T
        self._numbers = np.arange(1, len(self._cells) + 1)


def _with_labels(
    name: str, cells: list[str], labels: dict[str, str], is_ordinal: bool
) -> list[str]:
    """A category is its label, as "North". A scale's point keeps its number: "5 - Very good"."""
    if not labels:
        return cells
    numbered = {code: f"{code} - {text}" for code, text in labels.items() if text.strip() != code}
    points = Scale(numbered.values()).points
    as_scale = labels | {code: text for code, text in numbered.items() if text in points}
    shown = [as_scale.get(cell, cell) for cell in cells]
    if is_ordinal or infer_task(shown, name) == "regress":
        return shown
    return [labels.get(cell, cell) for cell in cells]
