"""How a fit's time goes with threads, and an iteration's with documents. Each time is the least
of several rounds; the ratio of the medians shows what a shared machine takes from that.

python -m bench.scaling CORPUS --threads 1 2 4
"""

import argparse
from time import perf_counter
from unittest.mock import patch

import numpy as np
from scipy import sparse

from bench.corpora import Corpus, load_corpus
from bench.measures import timed
from bench.peers.environment import describe_environment
from bench.tables import print_header, print_row
from slda_fast import SLDAClassifier, UnfoldedSLDAClassifier
from slda_fast._unfolded.training import Trainer
from slda_fast._variational import em

MODELS = {"sLDA": SLDAClassifier, "Unfolded": UnfoldedSLDAClassifier}
ITERATIONS = {"sLDA": (em, "_iteration"), "Unfolded": (Trainer, "_run_epoch")}
ROUNDS = 15


def print_threads(corpus: Corpus, n_topics: int, threads: list[int]) -> None:
    """The counts of threads take turns, so that a drift in the machine's speed hits all alike."""
    print_header("Threads", *(f"{n} thread{'s' * (n > 1)}" for n in threads))
    for name, make in MODELS.items():
        models = [make(n_topics, n_jobs=n, random_state=0) for n in threads]
        for method, data in (
            ("fit", (corpus.X_train, corpus.y_train)),
            ("transform", (corpus.X_test,)),
        ):
            calls = [getattr(model, method) for model in models]
            rounds = [
                [timed(call, *data, clock=perf_counter)[0] for call in calls] for _ in range(ROUNDS)
            ]
            least, median = np.min(rounds, axis=0), np.median(rounds, axis=0)
            cells = zip(least, least[0] / least, median[0] / median, strict=True)
            print_row(
                f"{name} {method}",
                *("{:.3f} s, {:.2f}× (medians {:.2f}×)".format(*c) for c in cells),
            )


def least_iteration(name: str, corpus: Corpus, n_topics: int, copies: int) -> float:
    """The seconds of the quickest iteration, in a fit on so many copies of the corpus."""
    owner, function = ITERATIONS[name]
    iterate, times = getattr(owner, function), []

    def recorded(*arguments: object) -> object:
        seconds, progress = timed(iterate, *arguments, clock=perf_counter)
        times.append(seconds)
        return progress

    X, y = sparse.vstack([corpus.X_train] * copies, "csr"), np.tile(corpus.y_train, copies)
    with patch.object(owner, function, recorded):
        MODELS[name](n_topics, max_iter=5, tol=0, n_jobs=1, random_state=0).fit(X, y)
    return min(times)


def print_documents(corpus: Corpus, n_topics: int) -> None:
    print_header("An iteration", "The corpus", "10× the documents", "Ratio")
    for name in MODELS:
        rounds = [[least_iteration(name, corpus, n_topics, n) for n in (1, 10)] for _ in range(3)]
        small, large = np.min(rounds, axis=0)
        print_row(name, f"{small:.3f} s", f"{large:.3f} s", f"{large / small:.1f}×")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.scaling", description=__doc__)
    parser.add_argument("corpus", metavar="CORPUS")
    parser.add_argument("--topics", type=int, default=60)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--only-threads", action="store_true")
    args = parser.parse_args()
    corpus = load_corpus(args.corpus)
    print(f"{describe_environment()['processor']}; {corpus.name}, K = {args.topics}")
    print_threads(corpus, args.topics, args.threads)
    if not args.only_threads:
        print_documents(corpus, args.topics)


if __name__ == "__main__":
    main()
