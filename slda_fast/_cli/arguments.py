"""Argument types whose errors say what was expected, and the options that commands share."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from slda_fast._limits import MAX_PRIOR, MAX_TOPICS, MIN_PRIOR

DATA_HELP = "a table: CSV, TSV or JSON Lines (each may be gzipped), Parquet or Excel"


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


def folder(text: str) -> Path:
    if Path(text).exists() and not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is a file, not a folder")
    return Path(text)


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_data_options(
    parser: argparse.ArgumentParser, *, labels: bool = True, required: bool = False
) -> None:
    """Options that say how to read DATA. Unless `required`, columns default to the model's."""
    default = "" if required else " (default: as in training)"
    group = parser.add_argument_group("reading DATA")
    group.add_argument(
        "--text",
        action="append",
        metavar="COL",
        required=required,
        help=f"the column of text; repeat it to join several{default}",
    )
    if labels:
        group.add_argument(
            "--label",
            metavar="COL",
            required=required,
            help=f"the column to predict; an empty cell means unlabelled{default}",
        )
        group.add_argument(
            "--decimal",
            choices=["point", "comma"],
            help="the decimal mark, for numbers such as 1,000 that can be read two ways",
        )
        group.add_argument(
            "--exact-labels",
            action="store_true",
            help='keep spellings such as "Good" and "good" as different classes',
        )
    group.add_argument(
        "--encoding",
        default="utf-8",
        help="a text file's encoding, such as cp1252 (default: utf-8)",
    )
    group.add_argument("--sheet", help="the Excel sheet (default: the one that has the columns)")
