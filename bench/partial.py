"""Test accuracy from batches, and from few labels, as means over three seeds.

python -m bench.partial CORPUS [--topics K] [--labels N]
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bench import commands
from bench.accuracy import CLASSIFIERS, SEEDS
from bench.corpora import Corpus, load_corpus, make_baseline
from bench.tables import print_header, print_row

BATCH_SIZE, PASSES = 500, 5


def batch_scores(make: Callable[..., Any], corpus: Corpus, seed: int) -> list[float]:
    """Of `fit`, and of `partial_fit`."""
    X, y, online = corpus.X_train, corpus.y_train, make(random_state=seed)
    for start in list(range(0, len(y), BATCH_SIZE)) * PASSES:
        batch = slice(start, start + BATCH_SIZE)
        online.partial_fit(X[batch], y[batch], np.unique(y))
    whole = make(random_state=seed).fit(X, y)
    return [model.score(corpus.X_test, corpus.y_test) for model in (whole, online)]


def few_label_scores(
    n_labels: int, make: Callable[..., Any], corpus: Corpus, seed: int
) -> list[float]:
    """Of the SVM and the model on the labelled rows alone, and of the model on all rows."""
    rng, X, y = np.random.default_rng(seed), corpus.X_train, corpus.y_train
    kept = np.concatenate(
        [rng.permutation(np.flatnonzero(y == label))[:n_labels] for label in np.unique(y)]
    )
    few = np.full_like(y, "")
    few[kept] = y[kept]
    models = (
        make_baseline().fit(X[kept], y[kept]),
        make(random_state=seed).fit(X[kept], y[kept]),
        make(random_state=seed, missing_label="").fit(X, few),
    )
    return [model.score(corpus.X_test, corpus.y_test) for model in models]


def main(corpus: str, *, topics: int | None = None, labels: int = 10) -> None:
    """`labels` is the number for each class."""
    data = load_corpus(corpus)
    few_labels = partial(few_label_scores, labels)
    tables = {
        batch_scores: ["fit", f"{PASSES} passes of partial_fit, {BATCH_SIZE} rows at a time"],
        few_labels: [f"SVM, {labels} labels a class", "Alone", "With unlabelled"],
    }
    for measure, columns in tables.items():
        print_header("Model", *columns)
        for name in "unfolded", "slda":
            make = partial(CLASSIFIERS[name], topics)
            scores = np.mean([measure(make, data, seed) for seed in SEEDS], axis=0)
            print_row(name, *(f"{score:.3f}" for score in scores))


if __name__ == "__main__":
    commands.run(__doc__, main)
