"""Speed from raw text, beside scikit-learn and fastText.

python -m bench.raw_text FOLDER [--tables counting models extremes] [--runs N] [--cpu-time]

`bench/texts.py` describes FOLDER.
"""

import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from threadpoolctl import threadpool_limits

from bench import commands
from bench.measures import times_in_turn
from bench.tables import print_header, print_row
from bench.texts import load_texts, word_svm
from slda_fast import TextModel, UnfoldedSLDAClassifier
from slda_fast._text.vectorizer import Vectorizer

# Times the calls in turn, several times over, and gives each one's least seconds.
Race = Callable[..., list[float]]

EXTREMES = {
    "Ordinary words": "the parcel came late, again. ",
    "One word": "x",
    "One accented word": "ß",
    "`<`": "<",
    "`&`": "&",
    "`<a b=c `": "<a b=c ",
    "`&lt;`": "&lt;",
    "`a.`": "a.",
}


def race(*calls: Callable[[], Any], runs: int, clock: Callable[[], float]) -> list[float]:
    return times_in_turn(*calls, rounds=runs, clock=clock).min(axis=0).tolist()


def all_texts(folder: Path, name: str) -> list[str]:
    return pd.concat(load_texts(folder, name))["text"].tolist()


def counting(folder: Path, timed: Race) -> None:
    posts = all_texts(folder, "20ng")
    characters = {"analyzer": "char", "ngram_range": (1, 2)}
    corpora = {
        "20ng": (posts, {}),
        "german-news": (all_texts(folder, "german-news"), {}),
        "chinese-deliveries": (all_texts(folder, "chinese-deliveries"), characters),
    }
    print_header("Counting", "`CountVectorizer`", "Ours", "Ratio")
    for name, (texts, like_tokens) in corpora.items():
        vectorizers = CountVectorizer(**like_tokens), Vectorizer()
        for method in ("fit_transform", "transform"):
            theirs, ours = timed(*(partial(getattr(v, method), texts) for v in vectorizers))
            print_row(
                f"`{name}`, `{method}`", f"{theirs:.2f} s", f"{ours:.3f} s", f"{theirs / ours:.1f}×"
            )

    # Two whole jobs side by side share nothing, so they show the most that these cores allow.
    print_header("Counting", "One thread", "Two", "Ratio", "Ratio of two separate jobs")
    vectorizers = Vectorizer(n_jobs=1), Vectorizer(n_jobs=2), Vectorizer(n_jobs=1)
    for method in ("fit_transform", "transform"):
        alone, threaded, other = (partial(getattr(v, method), posts) for v in vectorizers)
        calls = alone, threaded, partial(side_by_side, alone, other)
        one, two, both = timed(*calls, runs=30, clock=time.perf_counter)
        times = f"{one:.3f} s", f"{two:.3f} s"
        print_row(f"`20ng`, `{method}`", *times, f"{one / two:.2f}×", f"{2 * one / both:.2f}×")


def side_by_side(*calls: Callable[[], Any]) -> None:
    with ThreadPoolExecutor(len(calls)) as pool:
        list(pool.map(lambda call: call(), calls))


class FastText:
    """25 epochs, on the shuffled, lower-cased lines with spaced punctuation that its guide asks
    for. Making those lines is not timed."""

    def __init__(self, train: list[str], labels: list[str], test: list[str], folder: str) -> None:
        rows = [f"__label__{y} {x}\n" for x, y in zip(self._lines(train), labels, strict=True)]
        self._path, self._test = Path(folder) / "train.txt", self._lines(test)
        order = np.random.default_rng(0).permutation(len(rows))
        self._path.write_text("".join(rows[row] for row in order), encoding="utf-8")

    @staticmethod
    def _lines(texts: list[str]) -> list[str]:
        spaced = str.maketrans({mark: f" {mark} " for mark in ".!?,'/():"})
        return [" ".join(text.lower().translate(spaced).split()) for text in texts]

    def fit(self) -> None:
        import fasttext

        self._model = fasttext.train_supervised(
            str(self._path), epoch=25, lr=0.5, thread=1, verbose=0
        )

    def predict(self) -> list[str]:
        return [best.removeprefix("__label__") for (best,) in self._model.predict(self._test)[0]]

    def predict_singly(self) -> list[Any]:
        return [self._model.predict([line]) for line in self._test]


def models(folder: Path, timed: Race) -> None:
    (train, labels), (test, truth) = (
        (rows["text"].tolist(), rows["label"].tolist()) for rows in load_texts(folder, "20ng")
    )
    pipelines = {
        "TF-IDF and `LinearSVC`": word_svm(),
        "`TextModel`": TextModel(UnfoldedSLDAClassifier(n_jobs=1), random_state=0),
    }
    fits = timed(*(partial(model.fit, train, labels) for model in pipelines.values()))
    predictors = [partial(model.predict, test) for model in pipelines.values()]
    with tempfile.TemporaryDirectory() as scratch:
        peer = FastText(train, labels, test, scratch)
        fits += timed(peer.fit, runs=1)
    predictors.append(peer.predict)
    predictions = timed(*predictors)
    print_header("`20ng`", "Fit", "Ratio", "Predict", "Ratio", "Accuracy")
    rows = zip([*pipelines, "fastText"], fits, predictions, predictors, strict=True)
    for name, fit, prediction, predict in rows:
        print_row(
            name,
            *(f"{fit:.2f} s", f"{fits[0] / fit:.1f}×"),
            *(f"{prediction:.3f} s", f"{predictions[0] / prediction:.1f}×"),
            f"{np.mean(np.array(predict()) == truth):.3f}",
        )


def extremes(folder: Path, timed: Race) -> None:
    print_header("One text that repeats", "5 million characters", "50 million", "Ratio")
    for name, unit in EXTREMES.items():
        texts = ([unit * (size // len(unit)), "word"] for size in (5_000_000, 50_000_000))
        small, large = timed(*(partial(Vectorizer().fit_transform, x) for x in texts), runs=1)
        print_row(name, f"{small:.2f} s", f"{large:.2f} s", f"{large / small:.0f}×")


TABLES = {table.__name__: table for table in (counting, models, extremes)}


def main(
    folder: Path,
    *,
    tables: Sequence[Literal[tuple(TABLES)]] = ("counting", "models"),
    runs: int = 2,
    cpu_time: bool = False,
) -> None:
    clock = time.process_time if cpu_time else time.perf_counter
    with threadpool_limits(1):
        for name in tables:
            TABLES[name](folder, partial(race, runs=runs, clock=clock))


if __name__ == "__main__":
    commands.run(__doc__, main)
