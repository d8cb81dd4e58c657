"""class-slda's settings and label files."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from slda_fast._files import StrPath
from slda_fast._limits import MAX_CLASSES
from slda_fast._tables.remarks import quoted
from slda_fast._tables.text_files import numbered_lines

MAX_ITERATIONS = 2**31 - 1


@dataclass(frozen=True)
class Settings:
    max_doc_update_iter: int  # −1 is unlimited
    doc_tol: float
    max_iter: int
    tol: float
    l2_penalty: float
    estimates_alpha: bool


def _number(text: str) -> float:
    value = float(text)
    if not 0 <= value < math.inf:
        raise ValueError
    return value


def _iterations(text: str) -> int:
    value = float(text)
    if not (value.is_integer() and -1 <= value <= MAX_ITERATIONS):
        raise ValueError
    return int(value)


def _is_estimate(text: str) -> bool:
    return bool(["fixed", "estimate"].index(text))


_A_COUNT = f"a whole number up to the limit of {MAX_ITERATIONS:,}, or -1 for no limit"
_A_NUMBER = "a number from 0 up, such as 1e-3 or 0.01"
# By key, in the order of Settings' fields: how to read the value, and what it must be.
_KEYS: dict[str, tuple[Callable[[str], Any], str]] = {
    "var max iter": (_iterations, _A_COUNT),
    "var convergence": (_number, _A_NUMBER),
    "em max iter": (_iterations, _A_COUNT),
    "em convergence": (_number, _A_NUMBER),
    "l2 penalty": (_number, _A_NUMBER),
    "alpha": (_is_estimate, "fixed or estimate"),
}


def read_settings(path: StrPath) -> Settings:
    """Every key must be there, once. Their order, case and spacing are free."""
    values = {}
    for number, line in numbered_lines(path):
        words = re.sub("[=:]", " ", line.partition("#")[0]).lower().split()
        if not words:
            continue
        key, text = " ".join(words[:-1]), words[-1]
        where = f"{path}, line {number}"
        if key not in _KEYS:
            raise ValueError(
                f"{where}: {quoted(line)} is not a key and a value. Keys are: {', '.join(_KEYS)}."
            )
        if key in values:
            raise ValueError(f"{where}: {key!r} is set twice.")
        read, expected = _KEYS[key]
        try:
            values[key] = read(text)
        except ValueError:
            raise ValueError(f"{where}: {key!r} must be {expected}, not {quoted(text)}.") from None
    if absent := [key for key in _KEYS if key not in values]:
        raise ValueError(f"{path} does not set {', '.join(map(repr, absent))}.")
    return Settings(*(values[key] for key in _KEYS))


def read_labels(path: StrPath, n_documents: int) -> np.ndarray:
    """A class from 0 for each document."""
    labels = []
    for number, line in numbered_lines(path):
        for word in line.split():
            try:
                # As floats, since that is how numpy.savetxt and MATLAB write integers.
                label = _number(word)
            except ValueError:
                label = math.nan
            if not label.is_integer():
                raise ValueError(
                    f"{path}, line {number}: a label is a whole number from 0, not {quoted(word)}."
                )
            if label >= MAX_CLASSES:
                raise ValueError(
                    f"{path}, line {number}: the label {quoted(word)} is past the limit of "
                    f"{MAX_CLASSES:,} classes."
                )
            labels.append(int(label))
    if len(labels) != n_documents:
        raise ValueError(f"{path} has {len(labels):,} labels, for {n_documents:,} documents.")
    return np.array(labels)
