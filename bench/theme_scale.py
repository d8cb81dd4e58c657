"""ThemeModel from a stream and on Dask: speed, memory, accuracy and a killed worker.

    python -m bench.theme_scale stream            # against the word-only SVM, and peak memory
    python -m bench.theme_scale workers           # one worker process against two
    python -m bench.theme_scale averaging         # 64 workers against the stream's accuracy
    python -m bench.theme_scale agreement FOLDER  # real texts (see bench.texts), sorted by label

The first three use bench.reviews. Every cluster is on 127.0.0.1. Time them on an idle machine.
"""

import argparse
import threading
import time
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa

from bench import reviews
from bench.cluster import kill_a_worker, local_client
from bench.million import in_new_process
from bench.peers.measure import peak_megabytes
from bench.stream_memory import measure_command
from bench.tables import print_header, print_row
from bench.texts import PANEL, load_texts, word_svm
from slda_fast import ThemeModel, load
from slda_fast._execution.cluster import DaskCorpus
from slda_fast._interpret.stability import matched_correlations

N_TEST_ROWS = 20_000


def unseen_reviews(n_classes: int) -> pd.DataFrame:
    return pa.concat_tables(reviews.draw_blocks(N_TEST_ROWS, n_classes, seed=1)).to_pandas()


def accuracy(model: Any, rows: pd.DataFrame, label: str = "label") -> str:
    return f"{100 * model.score(rows.text, rows[label]):.2f}"


def fit_svm(path: Path, test: pd.DataFrame) -> tuple[float, float, float, str]:
    """Seconds and CPU seconds once the texts are in memory, the peak, and the accuracy."""
    rows = pd.read_parquet(path)
    texts, began, cpu = rows.text.tolist(), time.perf_counter(), time.process_time()
    model = word_svm().fit(texts, rows.label)
    seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
    return seconds, cpu, peak_megabytes(), accuracy(model, test)


def stream(args: argparse.Namespace, folder: Path) -> None:
    """The command's time includes starting Python, reading the file, scoring and saving."""
    print_header("rows", "fit", "seconds", "CPU seconds", "peak, MB", "accuracy, %")
    table, output, test = (
        folder / "reviews.parquet",
        folder / "m.slda",
        unseen_reviews(args.classes),
    )
    command = f"fit {table} --text text --label label --stream --quiet -o {output}"
    for n_rows in args.rows:
        reviews.write_file(table, n_rows, args.classes)
        began = time.perf_counter()
        peak, cpu = in_new_process(measure_command, [*command.split(), "--jobs", args.jobs])
        fits = {"--stream": (time.perf_counter() - began, cpu, peak, accuracy(load(output), test))}
        if n_rows <= args.most_svm_rows:
            fits["word SVM"] = in_new_process(fit_svm, table, test)
        for name, (*figures, score) in fits.items():
            print_row(f"{n_rows:,}", name, *(f"{figure:,.0f}" for figure in figures), score)


def write_partitions(args: argparse.Namespace, folder: Path) -> Path:
    table = pa.concat_tables(reviews.draw_blocks(args.rows, args.classes))
    table = table.sort_by("label") if args.sorted else table
    reviews.write_folder(folder / "reviews", table, args.partitions)
    return folder / "reviews"


def fit_on_dask(path: Path, label: str = "label", **options: Any) -> tuple[ThemeModel, float]:
    began, frame = time.perf_counter(), dd.read_parquet(path)
    model = ThemeModel(n_jobs=1, random_state=0, **options).fit(frame.text, frame[label])
    return model, time.perf_counter() - began


def import_libraries() -> None:
    import dask.dataframe  # noqa: F401

    ThemeModel()


def workers(args: argparse.Namespace, folder: Path) -> None:
    """The time is from the Parquet files to the model, on a cluster that is already up."""
    path, test, first = write_partitions(args, folder), unseen_reviews(args.classes), None
    print_header("workers", "seconds", "speed-up", "CPU seconds", "client's", "accuracy, %")
    for n_workers in args.workers:
        with local_client(n_workers) as client:
            client.run(import_libraries)
            cpu, own = sum(client.run(time.process_time).values()), time.process_time()
            model, seconds = fit_on_dask(path)
            cpu, own = sum(client.run(time.process_time).values()) - cpu, time.process_time() - own
        first = first or seconds
        figures = f"{seconds:.1f}", f"{first / seconds:.2f}", f"{cpu:.1f}", f"{own:.1f}"
        print_row(n_workers, *figures, accuracy(model, test))


def averaging(args: argparse.Namespace, folder: Path) -> None:
    """The workers are threads of this process, so that so many fit on one machine."""
    path, test = write_partitions(args, folder), unseen_reviews(args.classes)
    print_header("fit", "accuracy, %")
    print_row("streamed", accuracy(fit_on_dask(path)[0], test))
    with local_client(args.partitions, processes=False):
        print_row(f"{args.partitions} workers", accuracy(fit_on_dask(path)[0], test))


def agreement(args: argparse.Namespace, folder: Path) -> None:
    print_header("corpus", "fit", "accuracy, %", "median correlation of paired themes")
    for name in args.corpora:
        (folder / name).mkdir()
        compare_fits(name, *load_texts(args.folder, name, PANEL[name]), folder / name, args)


def compare_fits(
    name: str, train: pd.DataFrame, test: pd.DataFrame, folder: Path, args: argparse.Namespace
) -> None:
    """A fit's themes are paired with those of the fit in memory, and a half's with the other's."""
    train, test = (rows.assign(label=rows[PANEL[name]].astype(str)) for rows in (train, test))

    def in_memory(rows: pd.DataFrame) -> ThemeModel:
        return ThemeModel(n_jobs=1, random_state=0).fit(rows.text, rows.label)

    def show(fit: str, model: ThemeModel, other: ThemeModel) -> None:
        correlations = matched_correlations(other.mentions(test.text), model.mentions(test.text))
        print_row(name, fit, accuracy(model, test), f"{np.median(correlations):.2f}")

    whole, shuffled = in_memory(train), train.sample(frac=1, random_state=0)
    show("in memory", whole, whole)
    show("two disjoint halves", in_memory(shuffled[::2]), in_memory(shuffled[1::2]))
    for order, rows in ("shuffled", shuffled), ("sorted", train.sort_values("label")):
        table = pa.Table.from_pandas(rows[["text", "label"]], preserve_index=False)
        reviews.write_folder(folder / order, table, args.partitions)
        streamed = ThemeModel(n_jobs=1, random_state=0).fit_file(folder / order, "text", "label")
        show(f"{order}, streamed", streamed, whole)
    with local_client(2) as client:
        client.run(import_libraries)
        show("shuffled, two workers", fit_on_dask(folder / "shuffled")[0], whole)
        show("sorted, two workers", fit_on_dask(folder / "sorted")[0], whole)
        show("sorted, one worker killed", fit_with_a_kill(client, folder / "sorted"), whole)


def fit_with_a_kill(client: Any, path: Path) -> ThemeModel:
    """A worker gets SIGKILL just after the second epoch has begun."""
    in_rounds, epochs = DaskCorpus.in_rounds, count(1)
    killer = threading.Timer(0.05, kill_a_worker, [client])

    def epoch(*arguments: Any, **options: Any) -> Any:
        number = next(epochs)
        if number == 2:
            killer.start()
        elif number == 3:
            killer.join()
        return in_rounds(*arguments, **options)

    with patch.object(DaskCorpus, "in_rounds", epoch):
        return fit_on_dask(path)[0]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.theme_scale", description=__doc__)
    parts, adders = parser.add_subparsers(required=True), {}
    for part in stream, workers, averaging, agreement:
        subparser = parts.add_parser(part.__name__, description=part.__doc__)
        subparser.set_defaults(run=part)
        adders[part] = subparser.add_argument
    for part in stream, workers, averaging:
        adders[part]("--classes", type=int, default=2)
    for part, n_rows, n_partitions in (workers, 1_000_000, 16), (averaging, 500_000, 64):
        adders[part]("--rows", type=int, default=n_rows)
        adders[part]("--partitions", type=int, default=n_partitions)
        adders[part]("--sorted", action="store_true", help="by label")
    adders[stream]("--rows", type=int, nargs="+", default=[1_000_000, 3_000_000])
    adders[stream]("--most-svm-rows", type=int, default=1_000_000)
    adders[stream]("--jobs", default="2")
    adders[workers]("--workers", type=int, nargs="+", default=[1, 2])
    adders[agreement]("folder", type=Path)
    adders[agreement]("--corpora", nargs="+", choices=PANEL, default=["clothing-reviews", "20ng"])
    adders[agreement]("--partitions", type=int, default=4)
    args = parser.parse_args(argv)
    with TemporaryDirectory() as name:
        args.run(args, Path(name))


if __name__ == "__main__":
    main()
