"""The benchmarks of scale that run on a Dask cluster, which is on 127.0.0.1."""

import logging
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from math import ceil
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
from distributed import Client, LocalCluster, wait
from scipy import sparse

from bench import reviews, synthetic
from bench.corpora import load_corpus
from bench.measures import paired, timed
from bench.scale.local import LONG_FIT, METHODS, SHORT_FIT, Methods
from bench.tables import print_header, print_row
from bench.texts import PANEL, PanelName, load_texts
from slda_fast import ThemeModel

wall_timed = partial(timed, clock=perf_counter)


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
        client.run(_import_libraries)
        yield client


def _import_libraries() -> None:
    """A worker imports this module to run the function, so later times leave out the imports."""


def _fit_with_a_kill(client: Client, fit: Callable[[], Any], seconds: float) -> Any:
    """One of the client's workers gets SIGKILL when the fit has run so long."""
    worker = max(client.run(os.getpid).values())
    killer = threading.Timer(seconds, os.kill, [worker, signal.SIGKILL])
    killer.start()
    try:
        model = fit()
        if killer.is_alive():
            raise RuntimeError("The fit ended before the worker was killed. Run it again.")
    finally:
        killer.cancel()
    return model


def _fit_on_dask(folder: Path) -> ThemeModel:
    """With no client, the partitions are streamed."""
    frame = dd.read_parquet(folder)
    return ThemeModel(n_jobs=1, random_state=0).fit(frame.text, frame.label)


def _accuracy(model: ThemeModel, rows: pd.DataFrame) -> str:
    return f"{100 * model.score(rows.text, rows.label):.2f}"


def cluster(
    corpus: str, *, topics: int = 60, blocks: int = 4, methods: Methods = tuple(METHODS)
) -> None:
    """The gap is the objective's relative difference from the local fit's."""
    data = load_corpus(corpus)
    X = da.from_array(data.X_train, (ceil(len(data.y_train) / blocks), -1), asarray=False)

    def fit(method: str, counts: Any) -> Any:
        return METHODS[method](topics, random_state=0).fit(counts, data.y_train)

    print_header("method", "where", "objective", "gap", "iterations", "accuracy, %", "seconds")
    for method in methods:
        fits, on_workers = {"local": wall_timed(fit, method, data.X_train)}, partial(fit, method, X)
        with local_client(2) as client:
            fits["two workers"] = wall_timed(on_workers)
            halfway = fits["two workers"][0] / 2
            fits["one killed halfway"] = wall_timed(_fit_with_a_kill, client, on_workers, halfway)
        for where, (seconds, model) in fits.items():
            objective = model.objective_history_[-1]
            gap = abs(objective / fits["local"][1].objective_history_[-1] - 1)
            accuracy = 100 * model.score(data.X_test, data.y_test)
            figures = f"{objective:.8g}", f"{gap:.1e}", model.n_iter_, f"{accuracy:.2f}"
            print_row(method, where, *figures, f"{seconds:.1f}")


def agreement(
    folder: Path,
    *,
    corpora: Sequence[PanelName] = ("clothing-reviews", "20ng"),
    partitions: int = 4,
) -> None:
    """A fit's themes are paired with those of the fit in memory, and a half's with the other's."""
    print_header("corpus", "fit", "accuracy, %", "median correlation of paired themes")
    for name in corpora:
        splits = load_texts(folder, name, PANEL[name])
        train, test = (rows.assign(label=rows[PANEL[name]].astype(str)) for rows in splits)
        for fit, model, other in _rival_fits(train[["text", "label"]], partitions):
            correlations, _ = paired(other.mentions(test.text), model.mentions(test.text))
            print_row(name, fit, _accuracy(model, test), f"{np.median(correlations):.2f}")


def _rival_fits(
    train: pd.DataFrame, n_partitions: int
) -> Iterator[tuple[str, ThemeModel, ThemeModel]]:
    """Each way to fit, its model, and the model to compare that with."""
    new_model = partial(ThemeModel, n_jobs=1, random_state=0)
    whole, shuffled = new_model().fit(train.text, train.label), train.sample(frac=1, random_state=0)
    yield "in memory", whole, whole
    first, second = (new_model().fit(r.text, r.label) for r in (shuffled[::2], shuffled[1::2]))
    yield "two disjoint halves", first, second
    for order, rows in ("shuffled", shuffled), ("sorted", train.sort_values("label")):
        table = pa.Table.from_pandas(rows, preserve_index=False)
        with reviews.partitioned(table, n_partitions) as folder, local_client(2) as client:
            yield f"{order}, streamed", new_model().fit_file(folder, "text", "label"), whole
            seconds, model = wall_timed(_fit_on_dask, folder)
            yield f"{order}, two workers", model, whole
            if order == "sorted":
                model = _fit_with_a_kill(client, partial(_fit_on_dask, folder), seconds / 2)
                yield "sorted, one worker killed halfway", model, whole


def workers(
    *, rows: int = 1_000_000, classes: int = 2, partitions: int = 16, counts: Sequence[int] = (1, 2)
) -> None:
    """The time is from the Parquet files to the model, on a cluster that is already up."""
    test, first = reviews.unseen_rows(classes), None
    print_header("workers", "seconds", "speed-up", "CPU seconds", "client's", "accuracy, %")
    with reviews.partitioned(reviews.draw(rows, classes), partitions) as folder:
        for n_workers in counts:
            with local_client(n_workers) as client:
                cpu, own = sum(client.run(process_time).values()), process_time()
                seconds, model = wall_timed(_fit_on_dask, folder)
                cpu, own = sum(client.run(process_time).values()) - cpu, process_time() - own
            first = first or seconds
            figures = f"{seconds:.1f}", f"{first / seconds:.2f}", f"{cpu:.1f}", f"{own:.1f}"
            print_row(n_workers, *figures, _accuracy(model, test))


def averaging(
    *, rows: int = 500_000, classes: int = 2, partitions: int = 64, sort_by_label: bool = False
) -> None:
    """Each partition has a worker. They are threads, so that so many fit on one machine."""
    table, test = reviews.draw(rows, classes), reviews.unseen_rows(classes)
    print_header("fit", "accuracy, %")
    with reviews.partitioned(
        table.sort_by("label") if sort_by_label else table, partitions
    ) as path:
        print_row("streamed", _accuracy(_fit_on_dask(path), test))
        with local_client(partitions, processes=False):
            print_row(f"{partitions} workers", _accuracy(_fit_on_dask(path), test))


def traffic(
    *,
    documents: Sequence[int] = (10_000, 40_000),
    topics: int = 32,
    workers: int = 2,
    blocks: int = 8,
) -> None:
    """Beside the formulas of docs/scale.md. The unfolded model's is an upper limit."""
    cells = synthetic.N_WORDS * 16 * ceil(topics / 16)
    formulas = {"slda": 12 * cells * (workers + 1), "unfolded": 8 * cells * (blocks + 4)}
    print_header("documents", "method", "MB an iteration", "by the formula")
    with local_client(workers):
        for n_documents in documents:
            X, y = _draw_on_workers(n_documents, blocks)
            for method, make in METHODS.items():
                short, long = (
                    _megabytes_sent(make(topics, max_iter=n, tol=0, random_state=0).fit, X, y)
                    for n in (SHORT_FIT, LONG_FIT)
                )
                sent = (long - short) / (LONG_FIT - SHORT_FIT)
                print_row(f"{len(y):,}", method, f"{sent:.0f}", f"{formulas[method] / 1e6:.0f}")


def theme_traffic(*, rows: Sequence[int] = (200_000, 400_000), workers: int = 2) -> None:
    """All that a fit sends: vocabularies, samples, and each round's model and changes."""
    print_header("texts", "sent, MB")
    for n_rows in rows:
        with reviews.partitioned(reviews.draw(n_rows), 8) as folder, local_client(workers):
            print_row(f"{n_rows:,}", f"{_megabytes_sent(_fit_on_dask, folder):,.0f}")


def _draw_on_workers(n_documents: int, n_blocks: int) -> tuple[da.Array, np.ndarray]:
    shape, meta = (n_documents // n_blocks, synthetic.N_WORDS), sparse.csr_matrix((0, 0), dtype=int)
    drawn = [dask.delayed(synthetic.draw)(shape[0], seed) for seed in range(n_blocks)]
    X = da.concatenate([da.from_delayed(pair[0], shape, meta=meta) for pair in drawn])
    X, *labels = dask.persist(X, *(pair[1] for pair in drawn))
    wait(X)
    return X, np.concatenate(dask.compute(*labels))


def _megabytes_sent(call: Callable[..., Any], *arguments: Any) -> float:
    before = psutil.net_io_counters().bytes_sent
    call(*arguments)
    return (psutil.net_io_counters().bytes_sent - before) / 1e6
