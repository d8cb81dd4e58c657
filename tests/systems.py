"""What differs between operating systems."""

import signal
import sys

import pytest

IS_WINDOWS = sys.platform == "win32"
# `os.kill` with it ends a process at once, as every signal but Ctrl-C's does on Windows.
KILL = signal.SIGTERM if IS_WINDOWS else signal.SIGKILL
KILLED = KILL if IS_WINDOWS else -KILL  # the status of such a process

on_windows = pytest.mark.skipif(not IS_WINDOWS, reason="only Windows behaves so")


def not_on_windows(lacking):
    return pytest.mark.skipif(IS_WINDOWS, reason=f"Windows has no {lacking}")


needs_links = not_on_windows("symbolic links for ordinary users")
