"""The command line. Each command is a module whose `add_parser` sets `run` for its arguments."""

from __future__ import annotations

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence

from slda_fast._cli import class_slda, demo, evaluate, explain, fit, predict, report, topics
from slda_fast._cli.output import note
from slda_fast._version import __version__

_COMMANDS = (fit, predict, evaluate, topics, explain, report, class_slda, demo)

_EXIT_ERROR = 1
_EXIT_USAGE = 2
# As a shell reports death by SIGINT and SIGPIPE.
_EXIT_INTERRUPTED = 130
_EXIT_BROKEN_PIPE = 141


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="slda-fast",
        description="Supervised topic models: topics that predict a label, and show why.",
        epilog="Start with: slda-fast fit reviews.csv --text review --label stars -o model.slda\n\n"
        + fit.METHOD_GUIDE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"slda-fast {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for command in _COMMANDS:
        command.add_parser(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    parser = build_parser()
    args = parser.parse_args(argv)
    if "run" not in args:
        parser.print_help(sys.stderr)
        note("\nslda-fast: error: a COMMAND is required.")
        return _EXIT_USAGE
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
            args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _EXIT_BROKEN_PIPE
    except KeyboardInterrupt:
        note("Interrupted.")
        return _EXIT_INTERRUPTED
    except (ValueError, OSError, ImportError, MemoryError) as error:
        note(f"slda-fast: error: {_explain(error)}")
        return _EXIT_ERROR
    return 0


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, MemoryError):
        return f"Out of memory. Try fewer topics, words or rows. {error}"
    return str(error)
