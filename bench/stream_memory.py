"""The peak memory of `slda-fast fit --stream` and `slda-fast predict`, as the file grows.

    python -m bench.stream_memory

Each command has a process of its own. The texts are bench.synthetic's documents, and each ends
in a word that no other has, as order numbers and misspellings do in real files.
"""

import argparse
import csv
import io
import time
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bench import synthetic
from bench.million import METHODS, in_new_process
from bench.peers.measure import peak_megabytes
from bench.tables import print_header, print_row
from slda_fast import _cli

MEAN_LENGTH = 25


def write_table(path: Path, n_rows: int) -> None:
    vocabulary = np.array([f"w{word}" for word in range(synthetic.N_WORDS)], dtype=object)
    order_numbers = iter(range(n_rows))
    with path.open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["text", "label"])
        for counts, classes in synthetic.draw_blocks(n_rows, mean_length=MEAN_LENGTH):
            tokens = vocabulary[np.repeat(counts.indices, counts.data)]
            texts = np.split(tokens, np.cumsum(np.asarray(counts.sum(axis=1)))[:-1])
            for words, label in zip(texts, classes, strict=True):
                writer.writerow([f"{' '.join(words)} order{next(order_numbers)}", f"class{label}"])


def measure_command(command: list[str]) -> tuple[float, float]:
    """The process's peak megabytes and CPU seconds."""
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as remarks:
        if _cli.main(command):
            raise RuntimeError(f"slda-fast {' '.join(command)} failed:\n{remarks.getvalue()}")
    return peak_megabytes(), time.process_time()


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.stream_memory", description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--topics", default="20")
    parser.add_argument("--jobs", default="2")
    args = parser.parse_args(argv)

    print_header(
        "rows", "method", "file, MB", "fit, MB", "fit, CPU seconds", "predict, MB",
        "predict, CPU seconds",
    )  # fmt: skip
    with TemporaryDirectory() as name:
        table, model, output = (f"{name}/{file}" for file in ("in.csv", "model.slda", "out.csv"))
        fit = ["fit", table, "--text", "text", "--label", "label", "-o", model, "--stream"]
        fit += ["--topics", args.topics, "--jobs", args.jobs, "--checkpoint", f"{name}/checkpoint"]
        for n_rows in args.rows:
            write_table(Path(table), n_rows)
            for method in args.methods:
                figures = (
                    Path(table).stat().st_size / 1e6,
                    *in_new_process(measure_command, [*fit, "--method", method, "--quiet"]),
                    *in_new_process(measure_command, ["predict", model, table, "-o", output]),
                )
                print_row(f"{n_rows:,}", method, *(f"{figure:,.0f}" for figure in figures))


if __name__ == "__main__":
    main()
