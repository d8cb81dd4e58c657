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
from collections.abc import Sequence
from typing import Any

import dask.array as da
from distributed import Client, LocalCluster

import slda_fast
from bench.corpora import Corpus, load_corpus
from bench.million import METHODS


def kill_a_worker(client: Client) -> None:
    os.kill(max(client.run(os.getpid).values()), signal.SIGKILL)


def megabytes_between_workers(client: Client) -> float:
    sent = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
    return sum(sent.values()) / 1e6


def compare(client: Client, corpus: Corpus, method: str, n_topics: int, n_blocks: int) -> None:
    def fit(where: str, X: Any, local: Any = None) -> Any:
        model = getattr(slda_fast, METHODS[method])(n_components=n_topics, random_state=0)
        began, sent = time.perf_counter(), megabytes_between_workers(client)
        model.fit(X, corpus.y_train)
        seconds, objective = time.perf_counter() - began, model.objective_history_[-1]
        gap = abs(objective / (local or model).objective_history_[-1] - 1)
        accuracy = 100 * model.score(corpus.X_test, corpus.y_test)
        # A killed worker takes its count with it.
        traffic = "" if "killed" in where else f"{megabytes_between_workers(client) - sent:.0f}"
        print(
            f"| {method} | {where} | {objective:.8g} | {gap:.1e} | {model.n_iter_} "
            f"| {accuracy:.2f} | {seconds:.1f} | {traffic} |",
            flush=True,
        )
        return model, seconds

    client.wait_for_workers(2)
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
    print("| method | where | objective | gap | iterations | accuracy, % | seconds | MB moved |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,
    ):
        for method in args.methods:
            compare(client, corpus, method, args.topics, args.blocks)


if __name__ == "__main__":
    main()
