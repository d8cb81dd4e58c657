"""What the commands that read a saved model share."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from slda_fast._data.readers.labels import class_names
from slda_fast._interpret.topics import class_position
from slda_fast._text import TextModel


def add_model_command(
    subparsers: Any, name: str, summary: str, run: Callable[[argparse.Namespace], None]
) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
    parser.add_argument("model", metavar="MODEL", type=Path, help="a file written by fit")
    parser.set_defaults(run=run)
    return parser


def chosen_class(model: TextModel, name: str | None) -> Any:
    """The model's class that `--class` names, spelled as loosely as a label in a file may be."""
    if name is None:
        return None
    classes = getattr(model, "classes_", None)
    label = class_names([name], [] if classes is None else classes.tolist())[name]
    class_position(classes, label)
    return label
