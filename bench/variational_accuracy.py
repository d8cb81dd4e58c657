"""The variational models' test scores with defaults, as means over three seeds.

    python -m bench.variational_accuracy CORPUS --topics K

"Start" is the same fit with max_iter=0. A warning that EM did not stop by its tol is an error.
"""

import argparse
import warnings
from functools import partial
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from bench.corpora import Corpus, baseline_score, load_corpus
from bench.measures import diversity, npmi
from bench.tables import print_header, print_row
from slda_fast import FactorizedSLDAClassifier, SLDAClassifier, SLDARegressor

SEEDS = range(3)
CLASSIFIERS = {
    "sLDA": SLDAClassifier,
    "NUF": partial(FactorizedSLDAClassifier, noise="unconstrained"),
    "NCF": FactorizedSLDAClassifier,
}


def print_fits(name: str, make: Any, corpus: Corpus) -> None:
    def fits(**options: Any) -> list[Any]:
        return [make(random_state=s, **options).fit(corpus.X_train, corpus.y_train) for s in SEEDS]

    def mean_score(models: list[Any]) -> str:
        return f"{np.mean([model.score(corpus.X_test, corpus.y_test) for model in models]):.3f}"

    models = fits()
    print_row(
        name,
        mean_score(fits(max_iter=0)),
        mean_score(models),
        ", ".join(str(model.n_iter_) for model in models),
        f"{np.mean([npmi(model.components_, corpus.X_train) for model in models]):.3f}",
        f"{np.mean([diversity(model.components_) for model in models]):.2f}",
    )


def partial_fit_score(corpus: Corpus, n_topics: Any, seed: int) -> float:
    model = SLDAClassifier(n_topics, random_state=seed)
    for start in list(range(0, len(corpus.y_train), 500)) * 5:
        batch = slice(start, start + 500)
        model.partial_fit(corpus.X_train[batch], corpus.y_train[batch], np.unique(corpus.y_train))
    return model.score(corpus.X_test, corpus.y_test)


def few_label_scores(corpus: Corpus, n_topics: Any, seed: int) -> list[float]:
    """With 10 labels a class: on those rows alone, and with the others unlabelled."""
    rng, y = np.random.default_rng(seed), corpus.y_train
    kept = np.concatenate([rng.permutation(np.flatnonzero(y == c))[:10] for c in np.unique(y)])
    few = np.full_like(y, "")
    few[kept] = y[kept]
    model = SLDAClassifier(n_topics, missing_label="", random_state=seed)
    return [
        model.fit(corpus.X_train[rows], few[rows]).score(corpus.X_test, corpus.y_test)
        for rows in (kept, slice(None))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__spec__.name}", description=__doc__)
    parser.add_argument("corpus", metavar="CORPUS")
    parser.add_argument("--topics", type=int)
    parser.add_argument("--more", action="store_true", help="also partial_fit and few labels")
    args = parser.parse_args()
    corpus = load_corpus(args.corpus)
    warnings.simplefilter("error", ConvergenceWarning)
    print(f"{corpus.name}; TF-IDF baseline {baseline_score(corpus):.3f}")
    print_header("Model", "Start", corpus.score_name, "Iterations", "NPMI", "Diversity")
    for name, make in ({"sLDA": SLDARegressor} if corpus.is_regression else CLASSIFIERS).items():
        print_fits(name, partial(make, args.topics), corpus)
    if args.more and not corpus.is_regression:
        online = np.mean([partial_fit_score(corpus, args.topics, seed) for seed in SEEDS])
        print(f"\nFive passes of partial_fit, in batches of 500: {online:.3f}")
        alone, helped = np.mean([few_label_scores(corpus, args.topics, s) for s in SEEDS], axis=0)
        print(f"10 labels a class: {alone:.3f} alone, {helped:.3f} with the rest unlabelled")


if __name__ == "__main__":
    main()
