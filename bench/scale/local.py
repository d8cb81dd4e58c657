"""The benchmarks of scale that need no cluster."""

import csv
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Literal

import numpy as np
import psutil
from scipy import sparse

from bench import reviews, synthetic
from bench.corpora import load_corpus
from bench.measures import times_in_turn
from bench.peers.environment import describe_environment
from bench.scale.isolated import command_cost, fit_counts, fit_texts, in_new_process
from bench.tables import print_header, print_row
from bench.texts import word_svm
from slda_fast import SLDAClassifier, ThemeModel, UnfoldedSLDAClassifier, load

METHODS = {"slda": SLDAClassifier, "unfolded": UnfoldedSLDAClassifier}
Methods = Sequence[Literal["slda", "unfolded"]]
# An iteration costs the difference between a long fit and a short one, which have the same start.
SHORT_FIT, LONG_FIT = 2, 6


def threads(
    corpus: str, *, topics: int = 60, jobs: Sequence[int] = (1, 2), rounds: int = 15
) -> None:
    """A time is the least of the rounds. The ratio of the medians shows what a shared machine
    takes from that, and is the one to read while a core is busy."""
    data = load_corpus(corpus)
    calls = {"fit": (data.X_train, data.y_train), "transform": (data.X_test,)}

    def compare(title: str, n_jobs: Sequence[int]) -> None:
        print_header(title, *(f"n_jobs={n}" for n in n_jobs))
        for method, make in METHODS.items():
            models = [make(topics, n_jobs=n, random_state=0) for n in n_jobs]
            for call, arguments in calls.items():
                rivals = (partial(getattr(model, call), *arguments) for model in models)
                seconds = times_in_turn(*rivals, rounds=rounds, clock=perf_counter)
                least, median = seconds.min(axis=0), np.median(seconds, axis=0)
                cells = zip(least, least[0] / least, median[0] / median, strict=True)
                form = "{:.3f} s, {:.2f}× (medians {:.2f}×)"
                print_row(f"{method} {call}", *(form.format(*cell) for cell in cells))

    print(f"{describe_environment()['processor']}; {data.name}, K = {topics}")
    compare("All cores free", jobs)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            compare("One core busy", [1, -1])
        finally:
            busy.kill()


def documents(corpus: str, *, topics: int = 60, rounds: int = 5) -> None:
    """CPU seconds of an iteration on one thread, as the least of the rounds."""
    data = load_corpus(corpus)

    def iteration_seconds(method: str, n_copies: int) -> float:
        X, y = sparse.vstack([data.X_train] * n_copies, "csr"), np.tile(data.y_train, n_copies)
        make = partial(METHODS[method], topics, tol=0, n_jobs=1, random_state=0)
        fits = (partial(make(max_iter=n).fit, X, y) for n in (SHORT_FIT, LONG_FIT))
        short, long = times_in_turn(*fits, rounds=rounds).min(axis=0)
        return (long - short) / (LONG_FIT - SHORT_FIT)

    print_header("An iteration", "The corpus", "10× the documents", "Ratio")
    for method in METHODS:
        small, large = iteration_seconds(method, 1), iteration_seconds(method, 10)
        print_row(method, f"{small:.3f} s", f"{large:.3f} s", f"{large / small:.1f}×")


def million(
    *,
    documents: Sequence[int] = (1_000_000,),
    topics: int = synthetic.N_TOPICS,
    methods: Methods = tuple(METHODS),
    jobs: int = 2,
) -> None:
    """Each fit has a process of its own. Its memory is that process's peak, Python and the
    libraries included, less the bytes of X and y."""
    print(f"{describe_environment()['processor']}, {jobs} threads, K = {topics}")
    print_header("documents", "method", "seconds", "CPU seconds", "iterations", "input, MB",
                 "beyond the input, MB", "test accuracy, %")  # fmt: skip
    test = synthetic.draw(10_000, seed=1)
    for n_documents in documents:
        with TemporaryDirectory() as folder:
            size = _write_counts(Path(folder), n_documents)
            for method in methods:
                model = METHODS[method](topics, n_jobs=jobs, random_state=0)
                model, (*times, peak) = in_new_process(fit_counts, model, Path(folder))
                figures = _whole(*times, model.n_iter_, size, peak - size)
                print_row(f"{n_documents:,}", method, *figures, f"{100 * model.score(*test):.1f}")


def _write_counts(folder: Path, n_documents: int) -> float:
    """Return the megabytes that they take in memory."""
    X, y = synthetic.draw(n_documents)
    sparse.save_npz(folder / "X.npz", X, compressed=False)
    np.save(folder / "y.npy", y)
    return sum(array.nbytes for array in (X.data, X.indices, X.indptr, y)) / 1e6


def stream_memory(
    *,
    rows: Sequence[int] = (100_000, 1_000_000),
    topics: int = 20,
    methods: Methods = tuple(METHODS),
    jobs: int = 2,
) -> None:
    """The texts are bench.synthetic's documents, and each ends in a word that no other has, as
    order numbers and misspellings do in real files."""
    print_header("rows", "method", "file, MB", "fit, CPU seconds", "fit, MB",
                 "predict, CPU seconds", "predict, MB")  # fmt: skip
    with TemporaryDirectory() as folder:
        table, model, output = (Path(folder, name) for name in ("in.csv", "m.slda", "out.csv"))
        options = "--topics", topics, "--jobs", jobs, "--checkpoint", Path(folder, "checkpoint")
        for n_rows in rows:
            _write_table(table, n_rows)
            for method in methods:
                _, *fit = command_cost(*_streamed_fit(table, method, model), *options)
                _, *predict = command_cost("predict", model, table, "-o", output)
                figures = _whole(table.stat().st_size / 1e6, *fit, *predict)
                print_row(f"{n_rows:,}", method, *figures)


def _write_table(path: Path, n_rows: int) -> None:
    vocabulary = np.array([f"w{word}" for word in range(synthetic.N_WORDS)], dtype=object)
    order_numbers = iter(range(n_rows))
    with path.open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["text", "label"])
        for counts, classes in synthetic.draw_blocks(n_rows, mean_length=25):
            tokens = vocabulary[np.repeat(counts.indices, counts.data)]
            texts = np.split(tokens, np.cumsum(np.asarray(counts.sum(axis=1)))[:-1])
            for words, label in zip(texts, classes, strict=True):
                writer.writerow([f"{' '.join(words)} order{next(order_numbers)}", f"class{label}"])


def stream_themes(
    *,
    rows: Sequence[int] = (1_000_000, 3_000_000),
    classes: int = 2,
    most_svm_rows: int = 1_000_000,
    jobs: int = 2,
) -> None:
    """The command's time includes starting Python, reading the file, scoring and saving. The
    SVM's begins once the texts are in memory."""
    print_header("rows", "fit", "seconds", "CPU seconds", "peak, MB", "accuracy, %")
    test = reviews.unseen_rows(classes)
    with TemporaryDirectory() as folder:
        table, output = Path(folder, "reviews.parquet"), Path(folder, "m.slda")
        for n_rows in rows:
            reviews.write_file(table, n_rows, classes)
            cost = command_cost(*_streamed_fit(table, "themes", output), "--jobs", jobs)
            fits = {"--stream": (load(output), cost)}
            if n_rows <= most_svm_rows:
                fits["word SVM"] = in_new_process(fit_texts, word_svm(), table)
            for name, (model, cost) in fits.items():
                accuracy = 100 * model.score(test.text, test.label)
                print_row(f"{n_rows:,}", name, *_whole(*cost), f"{accuracy:.2f}")


def stream_bytes(*, rows: Sequence[int] = (120_000,)) -> None:
    """The bytes that a streamed ThemeModel writes, as Linux counts them, beside the formula of
    docs/scale.md."""
    print_header("texts", "N / D", "E / D", "F", "written, MB", "by the formula")
    process, texts = psutil.Process(), reviews.unseen_rows().text
    for n_rows in rows:
        with reviews.partitioned(reviews.draw(n_rows), 8) as folder:
            before = process.io_counters().write_chars
            model = ThemeModel(n_jobs=1, random_state=0).fit_file(folder, "text", "label")
            written = process.io_counters().write_chars - before
        n_tokens, n_entries, n_features = sizes_of(model, texts)
        formula = n_rows * (5 * n_tokens + 2 * (8 * n_entries + 80))
        print_row(*_whole(n_rows, n_tokens, n_entries, n_features, written / 1e6, formula / 1e6))


def sizes_of(model: ThemeModel, texts: Sequence[str]) -> tuple[float, float, int]:
    """A text's mean numbers of tokens and of entries in the two matrices together, and the number
    of the wording's features. The public API shows none of the three."""
    tokens, vocabulary = model._tokens(texts), model._predictor.wording.vocabulary
    of_wording = vocabulary.count(tokens, vocabulary.features(tokens.words))
    n_entries = model.vectorizer_.transform(texts).nnz + of_wording.nnz
    return len(tokens.numbers) / len(texts), n_entries / len(texts), len(vocabulary)


def _streamed_fit(table: Path, method: str, output: Path) -> list[object]:
    columns = "--text", "text", "--label", "label"
    return ["fit", table, *columns, "--method", method, "--stream", "--quiet", "-o", output]


def _whole(*figures: float) -> list[str]:
    return [f"{figure:,.0f}" for figure in figures]
