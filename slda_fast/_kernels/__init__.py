"""Chooses the compiled target, and lays arrays out as the kernels want them."""

import importlib
import importlib.util
import math
import os
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

try:
    from slda_fast._kernels.cpu import runnable_targets
except ModuleNotFoundError as error:
    error.msg += ". This copy is not compiled: leave the source folder, or run `pip install -e .`"
    raise

# The widest target's lanes. Every target pads alike, so an array suits them all.
PADDING = 16
CACHE_LINE = 64


def available_targets() -> list[str]:
    """The targets that were built and that this machine runs, fastest first."""
    return [name for name in runnable_targets() if importlib.util.find_spec(f"{__name__}.{name}")]


def load_target(name: str) -> ModuleType:
    if name not in available_targets():
        raise ImportError(
            f"SLDA_FAST_ISA={name!r} is not available here; choose from {available_targets()}."
        )
    return importlib.import_module(f"{__name__}.{name}")


# Callers write `_kernels.active.f(...)`, so that tests and benchmarks can switch targets.
if TYPE_CHECKING:  # every target has the baseline's signatures
    from slda_fast._kernels import baseline

    active = baseline
else:
    active = load_target(os.environ.get("SLDA_FAST_ISA") or available_targets()[0])


def padded(n: int) -> int:
    return -(-n // PADDING) * PADDING


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Zeros that start on a cache line: a vector load that spans two lines costs double."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(n_bytes + CACHE_LINE, np.uint8)
    skip = -raw.ctypes.data % CACHE_LINE
    return raw[skip : skip + n_bytes].view(dtype).reshape(shape)


def aligned_copy(values: NDArray[Any]) -> NDArray[Any]:
    copy = aligned_zeros(values.shape, values.dtype)
    copy[...] = values
    return copy


def pad_rows(values: NDArray[Any], fill: float = 0, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """An aligned copy whose last axis is padded with `fill`."""
    *leading, n = values.shape
    result = aligned_zeros((*leading, padded(n)), dtype)
    result[..., :n] = values
    result[..., n:] = fill
    return result


def pad_prior(prior: NDArray[Any]) -> NDArray[np.float32]:
    """α for the kernels. Padded with its smallest value, the padding never holds γ's maximum."""
    return pad_rows(prior, fill=prior.min())
