"""Ending a command tidily, whichever signal asks for it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ENDING = (signal.SIGTERM, signal.SIGHUP)


class Stopped(KeyboardInterrupt):
    """A signal asked the process to end. Its argument is the signal's number."""


@contextmanager
def stopping_tidily() -> Iterator[None]:
    """Treat a request to end like Ctrl-C, so that unfinished files are removed."""

    def stop(number: int, _frame: object) -> None:
        raise Stopped(number)

    is_main_thread = threading.current_thread() is threading.main_thread()
    # A signal that is ignored, as under nohup, or that the caller handles, is left alone.
    caught = [n for n in _ENDING if is_main_thread and signal.getsignal(n) == signal.SIG_DFL]
    for number in caught:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def holding_signals() -> Iterator[None]:
    """For imports: compiled libraries turn an interrupt there into other errors, or lose it."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, *_ENDING])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
