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

METHODS = {"slda": "SLDAClassifier", "unfolded": "UnfoldedSLDAClassifier"}
N_TEST_DOCUMENTS = 10_000


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def write_corpus(folder: Path, n_documents: int) -> str:
    X, y = synthetic.draw(n_documents)
    sparse.save_npz(folder / "X.npz", X, compressed=False)
    np.save(folder / "y.npy", y)
    return f"{n_documents:,} documents, {X.sum():,} tokens, {X.nnz:,} entries"


def measure_fit(folder: Path, method: str, settings: dict[str, Any]) -> dict[str, float]:
    X, y = sparse.load_npz(folder / "X.npz"), np.load(folder / "y.npy")
    input_megabytes = sum(array.nbytes for array in (X.data, X.indices, X.indptr, y)) / 1e6
    model = getattr(slda_fast, METHODS[method])(**settings, random_state=0)
    began, cpu_began = time.perf_counter(), time.process_time()
    model.fit(X, y)
    return {
        "seconds": time.perf_counter() - began,
        "CPU seconds": time.process_time() - cpu_began,
        "input, MB": input_megabytes,
        "beyond the input, MB": peak_megabytes() - input_megabytes,
        "iterations": model.n_iter_,
        "test accuracy, %": 100 * model.score(*synthetic.draw(N_TEST_DOCUMENTS, seed=1)),
    }


def print_table(first_column: str, rows: dict[str, dict[str, float]]) -> None:
    columns = list(next(iter(rows.values())))
    print("| " + " | ".join([first_column, *columns]) + " |\n|---" + "|--:" * len(columns) + "|")
    for name, row in rows.items():
        cells = [
            f"{value:,}" if isinstance(value, int) else f"{value:,.1f}" for value in row.values()
        ]
        print("| " + " | ".join([name, *cells]) + " |", flush=True)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.million", description=__doc__)
    parser.add_argument("--documents", type=int, default=1_000_000)
    parser.add_argument("--topics", type=int, default=synthetic.N_TOPICS)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--max-iter", type=int, help="stop early, to see only the memory")
    args = parser.parse_args(argv)

    settings = {"n_components": args.topics, "n_jobs": args.jobs}
    if args.max_iter is not None:
        settings |= {"max_iter": args.max_iter, "tol": 0}
    print(f"{describe_environment()['processor']}, {args.jobs} threads, K = {args.topics}")
    with TemporaryDirectory() as name:
        print(in_new_process(write_corpus, Path(name), args.documents), end="\n\n", flush=True)
        rows = {m: in_new_process(measure_fit, Path(name), m, settings) for m in args.methods}
    print_table("method", rows)


if __name__ == "__main__":
    main()
