"""Makes a benchmark's command line from its functions.

A positional parameter is an argument, and a keyword-only one is an option. The annotation gives
the type: `bool` is a flag, `Sequence` takes several values, and `Literal` lists the choices.
"""

import argparse
import inspect
from collections.abc import Callable, Sequence
from types import UnionType
from typing import Any, Literal, get_args, get_origin


def run(description: str | None, *commands: Callable[..., None]) -> None:
    """Parse the command line and call its function. Several functions are subcommands."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    subparsers = parser.add_subparsers(required=True) if len(commands) > 1 else None
    for command in commands:
        name = command.__name__.replace("_", "-")
        own = subparsers.add_parser(name, description=command.__doc__) if subparsers else parser
        own.set_defaults(command=command)
        for parameter in inspect.signature(command).parameters.values():
            _add_argument(own, parameter)
    arguments = vars(parser.parse_args())
    arguments.pop("command")(**arguments)


def _add_argument(parser: argparse.ArgumentParser, parameter: inspect.Parameter) -> None:
    name, kind = parameter.name, parameter.annotation
    settings: dict[str, Any] = {}
    if parameter.kind is parameter.KEYWORD_ONLY:
        name = "--" + name.replace("_", "-")
        settings |= {"default": parameter.default, "help": "default: %(default)s"}
    if get_origin(kind) is UnionType:  # with None
        kind = get_args(kind)[0]
    if get_origin(kind) is Sequence:
        kind, settings["nargs"] = get_args(kind)[0], "+"
    if kind is bool:
        settings["action"] = "store_true"
    elif get_origin(kind) is Literal:
        settings["choices"] = get_args(kind)
    else:
        settings["type"] = kind
    parser.add_argument(name, **settings)
