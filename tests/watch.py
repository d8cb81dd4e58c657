"""Watching a model work, by what it calls and allocates rather than by the clock."""

import gc
import sys
import tracemalloc
from contextlib import contextmanager
from unittest.mock import patch

from slda_fast import _kernels


class Watched:
    """Stands for a compiled module, or for an object of one of its classes."""

    def __init__(self, real, hook):
        self._real, self._hook = real, hook

    def __getattr__(self, name):
        kernel = getattr(self._real, name)

        def watched(*arguments, **options):
            self._hook(name, arguments)
            result = kernel(*arguments, **options)
            return Watched(result, self._hook) if isinstance(kernel, type) else result

        return watched if callable(kernel) else kernel


def before_each_kernel(hook):
    """Within this context, hook(name, arguments) runs in the thread about to call a kernel."""
    return patch.object(_kernels, "active", Watched(_kernels.active, hook))


@contextmanager
def tracing_memory():
    """Counts what Python, NumPy and the kernels' scratch buffers allocate."""
    gc.freeze()  # collections then skip the older objects, which are not traced
    tracemalloc.start()
    try:
        yield
    finally:
        tracemalloc.stop()
        gc.unfreeze()


def held_bytes():
    # The interpreter's cache of attribute names holds up to 4,096 strings.
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
    gc.collect()
    return tracemalloc.get_traced_memory()[0]


def leaking_lines():
    """Lines that hold 20 blocks or more. A leak keeps one from every call, and the interpreter's
    own caches keep a few."""
    held_bytes()  # collects the garbage
    return [line for line in tracemalloc.take_snapshot().statistics("lineno") if line.count >= 20]


def peak_bytes(call):
    with tracing_memory():
        call()
        return tracemalloc.get_traced_memory()[1]
