"""Whether the gates of NUF and NCF tell signal from noise on real text, as means of three seeds.

    python -m bench.gates DATA RECIPES

DATA holds `text/amazon-reviews.csv`, `text/airline-tweets.csv.gz` and `counts/reuters-r8`. RECIPES
is a Python file whose `planted(texts, is_negative, seed)` adds two subjects to some of the texts:
the words "drivera" to "driverj", which go with the label, and "idlea" to "idlej", which do not.
"""

import argparse
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from bench.corpora import Corpus, load_corpus
from bench.tables import print_header, print_row
from bench.texts import PANEL, load_texts
from slda_fast import FactorizedSLDAClassifier, SLDAClassifier, TextModel

SEEDS = range(3)
N_TOPICS = 20
MODELS = {"NUF": "unconstrained", "NCF": "constrained"}


def planted_corpus(data: Path, name: str, plant: Callable[..., list[str]], seed: int) -> Corpus:
    train, test = load_texts(data / "text", name)
    rows, n_train = pd.concat([train, test]), len(train)
    y = rows[PANEL[name]].to_numpy(str)
    texts = plant(rows["text"], y == "negative", seed)
    reader = TextModel(SLDAClassifier(2, init="blocks", max_iter=0, n_jobs=1))
    X = reader.fit(texts[:n_train], y[:n_train]).vectorizer_.transform(texts)
    vocabulary = list(reader.vocabulary_)
    return Corpus(name, X[:n_train], y[:n_train], X[n_train:], y[n_train:], vocabulary)


def largest_t(proportions: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each topic's largest |t| over the classes, for a rise in its share at the others' expense."""
    indicators = (y[:, None] == np.unique(y)).astype(float)
    contrasts = np.eye(proportions.shape[1]) - proportions.mean(axis=0)
    solver = np.linalg.pinv(proportions)
    residuals = indicators - proportions @ (solver @ indicators)
    weights = contrasts @ solver
    return np.abs(weights @ indicators / np.sqrt(weights**2 @ residuals**2)).max(axis=1)


def fit(corpus: Corpus, y: np.ndarray, noise: str, n_topics: Any, seed: int) -> Any:
    model = FactorizedSLDAClassifier(n_topics, noise=noise, n_jobs=1, random_state=seed)
    return model.fit(corpus.X_train, y)


def with_real_labels(corpus: Corpus, noise: str, seed: int) -> list[float]:
    model = fit(corpus, corpus.y_train, noise, N_TOPICS, seed)
    signal = model.signal_probability_

    def of_subject(name: str) -> float:
        is_planted = np.isin(corpus.vocabulary, [name + letter for letter in "abcdefghij"])
        return signal[model.components_[:, is_planted].sum(axis=1).argmax()]

    return [
        of_subject("driver"),
        of_subject("idle"),
        spearmanr(signal, largest_t(model.transform(corpus.X_test), corpus.y_test))[0],
        model.score(corpus.X_test, corpus.y_test),
    ]


def open_by_chance(corpus: Corpus, noise: str, n_topics: Any, seed: int) -> float:
    shuffled = np.random.default_rng(seed).permutation(corpus.y_train)
    return np.mean(fit(corpus, shuffled, noise, n_topics, seed).signal_probability_ > 0.9)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.gates", description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("recipes", metavar="RECIPES")
    args = parser.parse_args()
    plant = runpy.run_path(args.recipes)["planted"]
    print_header("Corpus", "Model", "f of the driver", "f of the idle subject",
                 "Rank correlation with held-out \\|t\\|", "Accuracy",
                 "f > 0.9 with shuffled labels")  # fmt: skip
    for name in "amazon-reviews", "airline-tweets":
        corpora = [planted_corpus(args.data, name, plant, seed) for seed in SEEDS]
        for model, noise in MODELS.items():
            real = np.mean([with_real_labels(corpora[s], noise, s) for s in SEEDS], axis=0)
            shuffled = np.mean([open_by_chance(corpora[s], noise, N_TOPICS, s) for s in SEEDS])
            print_row(name, model, *(f"{value:.3f}" for value in real), f"{shuffled:.1%}")
    news = load_corpus(args.data / "counts" / "reuters-r8")
    for model, noise in MODELS.items():
        shuffled = np.mean([open_by_chance(news, noise, "auto", seed) for seed in SEEDS])
        print_row(news.name, model, "", "", "", "", f"{shuffled:.1%}")


if __name__ == "__main__":
    main()
