"""The bytes that one iteration of a fit on Dask sends, beside the formulas of docs/scale.md.

    python -m bench.traffic

The cluster is on 127.0.0.1, and the system counts the bytes, so run it on a machine whose
network is idle. An iteration's bytes are the difference between a long fit and a short one.
"""

import argparse
from collections.abc import Sequence
from typing import Any

import dask
import dask.array as da
import numpy as np
import psutil
from distributed import wait
from scipy import sparse

import slda_fast
from bench import synthetic
from bench.cluster import local_client
from bench.million import METHODS
from bench.tables import print_header, print_row
from slda_fast._kernels import padded

SHORT_FIT, LONG_FIT = 2, 6


def draw_on_workers(n_documents: int, n_blocks: int) -> tuple[da.Array, np.ndarray]:
    shape, meta = (n_documents // n_blocks, synthetic.N_WORDS), sparse.csr_matrix((0, 0), dtype=int)
    drawn = [dask.delayed(synthetic.draw)(shape[0], seed) for seed in range(n_blocks)]
    X = da.concatenate([da.from_delayed(pair[0], shape, meta=meta) for pair in drawn])
    X, *labels = dask.persist(X, *(pair[1] for pair in drawn))
    wait(X)
    return X, np.concatenate(dask.compute(*labels))


def bytes_of_a_fit(model: Any, X: da.Array, y: np.ndarray) -> int:
    before = psutil.net_io_counters().bytes_sent
    model.fit(X, y)
    return psutil.net_io_counters().bytes_sent - before


def formula(method: str, n_topics: int, n_workers: int, n_blocks: int) -> float:
    cells = synthetic.N_WORDS * padded(n_topics)
    if method == "slda":
        return 12 * cells * (n_workers + 1)
    return 8 * cells * (n_blocks + 4)  # at most


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.traffic", description=__doc__)
    parser.add_argument("--documents", type=int, nargs="+", default=[10_000, 40_000])
    parser.add_argument("--topics", type=int, default=32)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--blocks", type=int, default=8)
    args = parser.parse_args(argv)

    print_header("documents", "method", "MB an iteration", "by the formula")
    with local_client(args.workers):
        for n_documents in args.documents:
            X, y = draw_on_workers(n_documents, args.blocks)
            for method, name in METHODS.items():
                model = getattr(slda_fast, name)(args.topics, tol=0, random_state=0)
                short, long = (
                    bytes_of_a_fit(model.set_params(max_iter=n_iterations), X, y)
                    for n_iterations in (SHORT_FIT, LONG_FIT)
                )
                measured = (long - short) / (LONG_FIT - SHORT_FIT)
                expected = formula(method, args.topics, args.workers, args.blocks)
                print_row(f"{len(y):,}", method, f"{measured / 1e6:.0f}", f"{expected / 1e6:.0f}")


if __name__ == "__main__":
    main()
