"""The time and memory of a fit on a million synthetic documents.

    python -m bench.million

Each fit has a process of its own. Its memory is that process's peak, Python and the libraries
included, less the bytes of X and y.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy import sparse

import slda_fast
from bench import synthetic
from bench.peers.environment import describe_environment
from bench.peers.measure import peak_megabytes
from bench.tables import print_header, print_row

METHODS = {"slda": "SLDAClassifier", "unfolded": "UnfoldedSLDAClassifier"}
N_TEST_DOCUMENTS = 10_000
COLUMNS = (
    "documents", "method", "seconds", "CPU seconds", "iterations", "input, MB",
    "beyond the input, MB", "test accuracy, %",
)  # fmt: skip


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def write_corpus(folder: Path, n_documents: int) -> None:
    X, y = synthetic.draw(n_documents)
    sparse.save_npz(folder / "X.npz", X, compressed=False)
    np.save(folder / "y.npy", y)


def measure_fit(folder: Path, method: str, settings: dict[str, Any]) -> list[str]:
    X, y = sparse.load_npz(folder / "X.npz"), np.load(folder / "y.npy")
    input_megabytes = sum(array.nbytes for array in (X.data, X.indices, X.indptr, y)) / 1e6
    model = getattr(slda_fast, METHODS[method])(**settings, random_state=0)
    began, cpu_began = time.perf_counter(), time.process_time()
    model.fit(X, y)
    seconds, cpu_seconds = time.perf_counter() - began, time.process_time() - cpu_began
    beyond = peak_megabytes() - input_megabytes
    accuracy = 100 * model.score(*synthetic.draw(N_TEST_DOCUMENTS, seed=1))
    figures = seconds, cpu_seconds, model.n_iter_, input_megabytes, beyond
    return [*(f"{figure:,.0f}" for figure in figures), f"{accuracy:.1f}"]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.million", description=__doc__)
    parser.add_argument("--documents", type=int, nargs="+", default=[1_000_000])
    parser.add_argument("--topics", type=int, default=synthetic.N_TOPICS)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--max-iter", type=int, help="stop early, to see only the memory")
    args = parser.parse_args(argv)

    settings = {"n_components": args.topics, "n_jobs": args.jobs}
    if args.max_iter is not None:
        settings |= {"max_iter": args.max_iter, "tol": 0}
    print(f"{describe_environment()['processor']}, {args.jobs} threads, K = {args.topics}")
    print_header(*COLUMNS)
    with TemporaryDirectory() as name:
        for n_documents in args.documents:
            in_new_process(write_corpus, Path(name), n_documents)
            for method in args.methods:
                cells = in_new_process(measure_fit, Path(name), method, settings)
                print_row(f"{n_documents:,}", method, *cells)


if __name__ == "__main__":
    main()
