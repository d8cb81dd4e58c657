"""The command line: `parser` declares the commands, and `main` runs one and gives its status."""

import gc
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib import import_module

from slda_fast._cli.output import guarded_output, note
from slda_fast._cli.parser import build_parser
from slda_fast._tables.remarks import MissingColumnError

_EXIT_ERROR = 1
_EXIT_USAGE = 2
# A shell reports death by a signal as this plus the signal's number.
_EXIT_BY_SIGNAL = 128

_SIGPIPE = 13  # Windows has no name for it

if sys.platform == "win32":
    _ENDING_SIGNALS = (signal.SIGTERM, signal.SIGBREAK)
else:
    _ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    try:
        with _stopping_tidily(), guarded_output():
            return _run(argv)
    except BrokenPipeError:
        return _EXIT_BY_SIGNAL + _SIGPIPE
    except KeyboardInterrupt as stop:
        note("Interrupted.")
        return _EXIT_BY_SIGNAL + (stop.args[0] if isinstance(stop, _Stopped) else signal.SIGINT)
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
    with _holding_signals(), _sparing_collections() if argv is None else nullcontext():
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


@contextmanager
def _sparing_collections() -> Iterator[None]:
    """For the imports of a process of our own. What they make lasts to its end, and searching it
    for garbage again and again would be a fifth of a small command's time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, MemoryError):
        return f"Out of memory. Try fewer topics, words or rows. {error}"
    return str(error)


class _Stopped(KeyboardInterrupt):
    """A signal asked the process to end. Its argument is the signal's number."""


def _stopping_tidily() -> AbstractContextManager[None]:
    """Treat a request to end like Ctrl-C, so that unfinished files are removed."""

    def stop(number: int) -> None:
        raise _Stopped(number)

    # A signal that is ignored, as under nohup, or that the caller handles, is left alone.
    return _handling([n for n in _ENDING_SIGNALS if signal.getsignal(n) == signal.SIG_DFL], stop)


@contextmanager
def _holding_signals() -> Iterator[None]:
    """For imports: compiled libraries turn an interrupt there into other errors, or lose it."""
    caught = [n for n in (signal.SIGINT, *_ENDING_SIGNALS) if callable(signal.getsignal(n))]
    held: list[int] = []
    with _handling(caught, held.append):
        yield
    for number in held:
        signal.raise_signal(number)


@contextmanager
def _handling(numbers: Sequence[int], handler: Callable[[int], None]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # no other gets signals
        numbers = []
    before = {n: signal.signal(n, lambda number, _frame: handler(number)) for n in numbers}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)
