"""The command line: `parser` declares the arguments, and each command has a module to run it."""

from __future__ import annotations

import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from slda_fast._cli.output import note
from slda_fast._cli.parser import build_parser
from slda_fast._cli.signals import Stopped, holding_signals, stopping_tidily
from slda_fast._cli.terminal import guarded_output
from slda_fast._files import MissingColumnError

_EXIT_ERROR = 1
_EXIT_USAGE = 2
# A shell reports death by a signal as this plus the signal's number.
_EXIT_BY_SIGNAL = 128


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    try:
        with stopping_tidily(), guarded_output():
            return _run(argv)
    except BrokenPipeError:
        return _EXIT_BY_SIGNAL + signal.SIGPIPE
    except KeyboardInterrupt as stop:
        note("Interrupted.")
        return _EXIT_BY_SIGNAL + (stop.args[0] if isinstance(stop, Stopped) else signal.SIGINT)
    except (ValueError, OSError, ImportError, MemoryError) as error:
        note(f"slda-fast: error: {_explain(error)}")
        return _EXIT_ERROR


def _run(argv: Sequence[str] | None) -> int:
    parser = build_parser()
    args = parser.parse_args(argv)
    if "run" not in args:
        parser.print_help(sys.stderr)
        note("\nslda-fast: error: a COMMAND is required.")
        return _EXIT_USAGE
    module, function = args.run.split(".")
    with holding_signals():
        run = getattr(import_module(f"{__name__}.{module}"), function)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
        try:
            run(args)
        except MissingColumnError as error:
            name, problem, _ = error.args
            given = (
                value if isinstance(value, list) else [value] for value in args.__dict__.values()
            )
            if "model" not in args or any(name in values for values in given):
                raise
            raise ValueError(
                f"{problem} The model was fitted with {name!r}. If this file has another name for "
                f"it, give the columns with --text{' or --label' * ('label' in args)}."
            ) from None
    return 0


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, MemoryError):
        return f"Out of memory. Try fewer topics, words or rows. {error}"
    return str(error)
