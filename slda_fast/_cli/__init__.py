"""The command line: `parser` declares the arguments, and each command has a module to run it."""

from __future__ import annotations

import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from slda_fast._cli.output import note
from slda_fast._cli.parser import build_parser

_EXIT_ERROR = 1
_EXIT_USAGE = 2
# As a shell reports death by SIGINT and SIGPIPE.
_EXIT_INTERRUPTED = 130
_EXIT_BROKEN_PIPE = 141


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
        module, function = args.run.split(".")
        run = getattr(import_module(f"{__name__}.{module}"), function)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
            run(args)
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
