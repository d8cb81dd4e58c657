"""A fit on two Dask worker processes, beside the local one, with and without a killed worker.

    python -m bench.cluster CORPUS

CORPUS is a folder (see bench.corpora) or "20newsgroups". The cluster is on 127.0.0.1.
"""

import argparse
import logging
import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import dask.array as da
from distributed import Client, LocalCluster

import slda_fast
from bench.corpora import Corpus, load_corpus
from bench.million import METHODS
from bench.tables import print_header, print_row


@contextmanager
def local_client(n_workers: int, processes: bool = True) -> Iterator[Client]:
    """Workers of one thread each. Without `processes` they share this process."""
    with (
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            processes=processes,
            memory_limit="auto" if processes else 0,  # else each counts the whole process
            protocol="tcp://",
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def kill_a_worker(client: Client) -> None:
    os.kill(max(client.run(os.getpid).values()), signal.SIGKILL)


def compare(client: Client, corpus: Corpus, method: str, n_topics: int, n_blocks: int) -> None:
    def fit(where: str, X: Any, local: Any = None) -> Any:
        model = getattr(slda_fast, METHODS[method])(n_components=n_topics, random_state=0)
        began = time.perf_counter()
        model.fit(X, corpus.y_train)
        seconds, objective = time.perf_counter() - began, model.objective_history_[-1]
        gap = abs(objective / (local or model).objective_history_[-1] - 1)
        accuracy = 100 * model.score(corpus.X_test, corpus.y_test)
        figures = f"{objective:.8g}", f"{gap:.1e}", model.n_iter_, f"{accuracy:.2f}"
        print_row(method, where, *figures, f"{seconds:.1f}")
        return model, seconds

    local, _ = fit("local", corpus.X_train)
    chunks = (-(-len(corpus.y_train) // n_blocks), -1)
    blocks = da.from_array(corpus.X_train, chunks=chunks, asarray=False)
    _, seconds = fit("two workers", blocks, local)
    killer = threading.Timer(seconds / 2, kill_a_worker, [client])
    killer.start()
    fit("one killed halfway", blocks, local)
    if killer.is_alive():
        killer.cancel()
        raise RuntimeError("The fit ended before the worker was killed. Run it again.")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.cluster", description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--topics", type=int, default=60)
    parser.add_argument("--blocks", type=int, default=4)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    args = parser.parse_args(argv)

    corpus = load_corpus(args.corpus)
    print_header("method", "where", "objective", "gap", "iterations", "accuracy, %", "seconds")
    for method in args.methods:
        with local_client(2) as client:
            compare(client, corpus, method, args.topics, args.blocks)


if __name__ == "__main__":
    main()
