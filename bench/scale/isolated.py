"""Work that gets a process of its own, so that the process's peak memory is the work's.

That process imports this module, so it must not import Dask or anything else that a fit can lack.
"""

import io
import runpy
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter, process_time
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from bench.peers.measure import peak_megabytes


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float  # with Python and the libraries


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def fit_counts(model: Any, folder: Path) -> tuple[Any, Cost]:
    return _fit(model, sparse.load_npz(folder / "X.npz"), np.load(folder / "y.npy"))


def fit_texts(model: Any, path: Path) -> tuple[Any, Cost]:
    import pandas as pd

    rows = pd.read_parquet(path)
    return _fit(model, rows.text.tolist(), rows.label)


def _fit(model: Any, X: Any, y: Any) -> tuple[Any, Cost]:
    began, cpu_began = perf_counter(), process_time()
    model.fit(X, y)
    return model, Cost(perf_counter() - began, process_time() - cpu_began, peak_megabytes())


def command_cost(*arguments: object) -> Cost:
    """Of `slda-fast` with these arguments, from starting Python to the end."""
    began = perf_counter()
    cpu_seconds, peak = in_new_process(_run_command, [str(argument) for argument in arguments])
    return Cost(perf_counter() - began, cpu_seconds, peak)


def _run_command(arguments: list[str]) -> tuple[float, float]:
    sys.argv[1:] = arguments
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as remarks:
        try:
            runpy.run_module("slda_fast", run_name="__main__")
        except SystemExit as end:
            if end.code:
                raise RuntimeError(f"{arguments} failed:\n{remarks.getvalue()}") from None
    return process_time(), peak_megabytes()
