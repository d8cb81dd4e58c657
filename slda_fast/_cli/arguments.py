"""Argument types whose errors say what was expected."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from slda_fast._limits import MAX_COUNT, MAX_PRIOR, MAX_TOPICS, MIN_PRIOR


def _checked(kind: type, is_valid: Callable[[Any], bool], expected: str) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        with suppress(ValueError):
            if is_valid(value := kind(text)):
                return value
        raise argparse.ArgumentTypeError(f"expected {expected}, not {text!r}")

    return convert


def whole_number(least: int, most: int) -> Callable[[str], int]:
    return _checked(int, lambda n: least <= n <= most, f"a whole number from {least} to {most:,}")


n_topics = whole_number(1, MAX_TOPICS)
seed = whole_number(0, 2**32 - 1)
share = _checked(float, lambda x: 0 <= x < 1, "a share from 0 to below 1, such as 0.2")
prior = _checked(float, lambda x: MIN_PRIOR <= x <= MAX_PRIOR, f"{MIN_PRIOR:g} to {MAX_PRIOR:g}")


def renaming(text: str) -> tuple[int, str]:
    topic, equals, name = text.partition("=")
    if not (equals and topic.strip().isdecimal()):
        raise argparse.ArgumentTypeError(
            f'expected a number and a name, as in "3=Late delivery", not {text!r}'
        )
    return int(topic), name


def numbers(each: Callable[[str], int]) -> Callable[[str], list[int]]:
    """For a list such as 3,7."""
    return lambda text: [each(part) for part in text.replace(",", " ").split() or [text]]


def class_weight(text: str) -> str | tuple[str, float]:
    if text.lower() in ("balanced", "none"):
        return text.lower()
    name, _, weight = text.rpartition("=")
    with suppress(ValueError):
        if name and 0 <= float(weight) <= MAX_COUNT:
            return name, float(weight)
    raise argparse.ArgumentTypeError(
        f'expected balanced, or a class and a weight, as in "late=3", not {text!r}'
    )


def folder(text: str) -> Path:
    if Path(text).exists() and not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is a file, not a folder")
    return Path(text)
