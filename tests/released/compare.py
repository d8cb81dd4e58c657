"""Comparisons with the release's results that allow what a later release may change."""

import json

import pytest

from tests.released.program import FOLDER

# The wording of names and the choice of words and quotes to show may improve.
_FOR_DISPLAY = {"name", "words", "quotes"}


def recorded(name, folder=FOLDER):
    return json.loads((folder / f"{name}.json").read_text())


def assert_same_values(ours, theirs, tolerance=1e-3, where="result"):
    """Dicts may have more keys than the release's, and floats may differ by `tolerance`."""
    if isinstance(theirs, dict):
        assert not theirs.keys() - ours.keys(), where
        for key, value in theirs.items():
            if key in _FOR_DISPLAY and not _is_table(value):
                assert_same_form(ours[key], value, f"{where}[{key!r}]")
            else:
                assert_same_values(ours[key], value, tolerance, f"{where}[{key!r}]")
    elif isinstance(theirs, list):
        assert len(ours) == len(theirs), where
        if _is_table(theirs) and "contribution" in theirs[0]:
            # Rounding decides the order of equal contributions.
            key = "word" if "word" in theirs[0] else "topic"
            ours, theirs = (sorted(rows, key=lambda row: str(row[key])) for rows in (ours, theirs))
        for index, (one, other) in enumerate(zip(ours, theirs, strict=True)):
            assert_same_values(one, other, tolerance, f"{where}[{index}]")
    elif isinstance(theirs, float):
        assert ours == pytest.approx(theirs, rel=tolerance, abs=tolerance), where
    else:
        assert ours == theirs, where


def assert_same_form(ours, theirs, where="result"):
    """Every key of the release's is there, with a value of the same type."""
    if theirs is not None:
        assert isinstance(ours, type(theirs)), where
    if isinstance(theirs, dict):
        assert not theirs.keys() - ours.keys(), where
        for key, value in theirs.items():
            assert_same_form(ours[key], value, f"{where}[{key!r}]")
    elif isinstance(theirs, list) and theirs:
        assert ours, where
        assert_same_form(ours[0], theirs[0], f"{where}[0]")


def _is_table(value):
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)
