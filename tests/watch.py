"""Watching a model work, by what it calls and allocates rather than by the clock."""

import gc
import sys
import tracemalloc
from contextlib import contextmanager
from unittest.mock import patch

from slda_fast import _kernels


@contextmanager
def before_each_kernel(hook):
    """Calls hook(name, arguments) in the thread that is about to run a kernel."""
    real = _kernels.active

    class Watched:
        def __getattr__(self, name):
            kernel = getattr(real, name)

            def watched(*arguments, **options):
                hook(name, arguments)
                return kernel(*arguments, **options)

            return watched if callable(kernel) and not isinstance(kernel, type) else kernel

    with patch.object(_kernels, "active", Watched()):
        yield


@contextmanager
def tracing_memory():
    """Counts what Python, NumPy and the kernels' scratch buffers allocate."""
    tracemalloc.start()
    try:
        yield
    finally:
        tracemalloc.stop()


def held_bytes():
    # The interpreter's cache of attribute names holds up to 4,096 strings.
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
    gc.collect()
    return tracemalloc.get_traced_memory()[0]


def peak_bytes(call):
    with tracing_memory():
        call()
        return tracemalloc.get_traced_memory()[1]
