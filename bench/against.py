"""Speeds beside those of another built checkout, such as the last release, on one thread.

    python -m bench.against CHECKOUT CORPUS [--rounds N] [--cases NAME ...]

Each checkout has a process of its own, and the two take turns. A time is the least of the rounds.
The last rows keep one core busy, and compare the default `n_jobs` with one thread by the
median of the rounds.
"""

import argparse
import json
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from joblib import cpu_count

from bench.tables import print_header, print_row

HERE = Path(__file__).parent
CASES = {
    "slda": "sLDA's fit",
    "ncf": "NCF's fit",
    "unfolded": "The unfolded fit",
    "wide": "An unfolded epoch of 2,000 documents, with 100 times the words",
}


class Worker:
    """Runs `timed_fits.py` under one checkout's package."""

    def __init__(self, stack: ExitStack, checkout: Path, corpus: Path, clock: str) -> None:
        self.process = stack.enter_context(
            subprocess.Popen(
                [
                    sys.executable,
                    "-c",
                    (HERE / "timed_fits.py").read_text("utf-8"),
                    str(corpus.resolve()),
                    clock,
                ],
                cwd=checkout,  # which -c puts first on the path
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        )

    def run(self, case: str, seed: int, n_jobs: int = 1) -> tuple[float, float]:
        """Seconds, and the test accuracy."""
        assert self.process.stdin
        assert self.process.stdout
        print(json.dumps([case, seed, n_jobs]), file=self.process.stdin, flush=True)
        return tuple(json.loads(self.process.stdout.readline()))


def print_speeds(theirs: Worker, ours: Worker, cases: list[str], n_rounds: int) -> None:
    print_header("Case", "Theirs, s", "Ours, s", "Speed", "Their accuracy", "Ours")
    for case in cases:
        rounds = np.array([[w.run(case, seed) for w in (theirs, ours)] for seed in range(n_rounds)])
        seconds, scores = rounds[..., 0].min(axis=0), rounds[..., 1].mean(axis=0)
        print_row(
            CASES[case], *(f"{value:.3f}" for value in seconds), f"{seconds[0] / seconds[1]:.2f}×",
            *("" if case == "wide" else f"{value:.3f}" for value in scores),
        )  # fmt: skip


def print_with_a_busy_core(workers: list[Worker], n_rounds: int) -> None:
    print_header(
        f"Default n_jobs over one thread, with 1 of {cpu_count()} cores busy", "Theirs", "Ours"
    )
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            for case in "slda", "unfolded":
                ratios = [
                    [w.run(case, seed)[0] / w.run(case, seed, -1)[0] for w in workers]
                    for seed in range(n_rounds)
                ]
                print_row(CASES[case], *(f"{ratio:.2f}×" for ratio in np.median(ratios, axis=0)))
        finally:
            busy.kill()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.against", description=__doc__)
    parser.add_argument("checkout", metavar="CHECKOUT", type=Path)
    parser.add_argument("corpus", metavar="CORPUS", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--cases", nargs="+", choices=[*CASES, "busy"], default=[*CASES, "busy"])
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is in use")
    args = parser.parse_args()
    clock = "process_time" if args.cpu_time else "perf_counter"
    with ExitStack() as stack:
        theirs, ours = (
            Worker(stack, path, args.corpus, clock) for path in (args.checkout, HERE.parent)
        )
        print_speeds(theirs, ours, [case for case in args.cases if case in CASES], args.rounds)
        if "busy" in args.cases:
            print_with_a_busy_core([theirs, ours], args.rounds)


if __name__ == "__main__":
    main()
