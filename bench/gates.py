"""Whether the gates of NUF and NCF tell signal from noise on real text, as means of three seeds.

    python -m bench.gates DATA

DATA holds `text/amazon-reviews.csv`, `text/airline-tweets.csv.gz` and `counts/reuters-r8`.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from bench import commands
from bench.corpora import Corpus, load_corpus
from bench.samples import PLANTED_WORDS, with_planted_subjects
from bench.tables import print_header, print_row
from bench.texts import PANEL, load_texts
from slda_fast import FactorizedSLDAClassifier, SLDAClassifier, TextModel

SEEDS = range(3)
N_TOPICS = 20
MODELS = {"NUF": "unconstrained", "NCF": "constrained"}


def planted_corpus(data: Path, name: str, seed: int) -> Corpus:
    train, test = load_texts(data / "text", name)
    rows, n_train = pd.concat([train, test]), len(train)
    y = rows[PANEL[name]].to_numpy(str)
    texts = with_planted_subjects(rows["text"], y == "negative", seed)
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
        is_planted = np.isin(corpus.vocabulary, PLANTED_WORDS[name])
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


def main(data: Path) -> None:
    print_header("Corpus", "Model", "f of the driver", "f of the idle subject",
                 "Rank correlation with held-out \\|t\\|", "Accuracy",
                 "f > 0.9 with shuffled labels")  # fmt: skip
    for name in "amazon-reviews", "airline-tweets":
        corpora = [planted_corpus(data, name, seed) for seed in SEEDS]
        for model, noise in MODELS.items():
            real = np.mean([with_real_labels(corpora[s], noise, s) for s in SEEDS], axis=0)
            shuffled = np.mean([open_by_chance(corpora[s], noise, N_TOPICS, s) for s in SEEDS])
            print_row(name, model, *(f"{value:.3f}" for value in real), f"{shuffled:.1%}")
    news = load_corpus(data / "counts" / "reuters-r8")
    for model, noise in MODELS.items():
        shuffled = np.mean([open_by_chance(news, noise, "auto", seed) for seed in SEEDS])
        print_row(news.name, model, "", "", "", "", f"{shuffled:.1%}")


if __name__ == "__main__":
    commands.run(__doc__, main)
