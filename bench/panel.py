"""ThemeModel from raw text, beside linear models: accuracy, calibration, speed and size.

python -m bench.panel accuracy FOLDER   the nine corpora of bench/texts.py
python -m bench.panel encoder FOLDER    its corpora of short texts, beside MiniLM
python -m bench.panel speed FOLDER      seconds and megabytes, on one thread
python -m bench.panel threads FOLDER    the fit on two threads, against one
python -m bench.panel hard FOLDER       few labels, a rare class, a deciding keyword
python -m bench.panel classes           seconds and megabytes with a thousand classes
"""

import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from bench import commands, samples
from bench.measures import calibration_error, timed, times_in_turn
from bench.tables import print_header, print_row
from bench.texts import PANEL, PanelName, load_texts, strong_linear, word_svm
from slda_fast import TextModel, ThemeModel
from slda_fast._wording.sentence_encoder import load_encoder

SHORT_TEXTS: tuple[PanelName, ...] = "airline-tweets", "restaurant-sentences", "banking-intents"
RACE_COLUMNS = "Corpus, and rival", "Fit: ours, theirs", "Predict", "Accuracy", "Our file"


def models(n_seeds: int, n_jobs: int, word_vectors: str | None) -> Iterator[ThemeModel]:
    for seed in range(n_seeds):
        yield ThemeModel(word_vectors=word_vectors, n_jobs=n_jobs, random_state=seed)


def accuracy(
    folder: Path,
    *,
    corpora: Sequence[PanelName] = tuple(PANEL),
    baseline: bool = False,
    text_model: bool = False,
    rows: int | None = None,
    seeds: int = 3,
    jobs: int = -1,
    word_vectors: str | None = None,
) -> None:
    """--baseline adds the strong linear model, which takes minutes, and --text-model a TextModel.
    --rows trains on a sample of that size."""
    rivals = ["Strong linear"] * baseline + ["TextModel"] * text_model
    print_header("Corpus", "Accuracy", "Themes alone", "Calibration error", *rivals)
    table = []
    for name in corpora:
        train, test = load_texts(folder, name, PANEL[name])
        if rows:
            train = train.sample(min(rows, len(train)), random_state=0)
        train, test = ((split["text"], split[PANEL[name]].astype(str)) for split in (train, test))
        runs = []
        for model in models(seeds, jobs, word_vectors):
            model.fit(*train)
            error = calibration_error(model.predict_proba(test[0]), test[1], model.classes_)
            runs.append([model.score(*test), model.score_themes(*test), error])
        table.append(list(np.mean(runs, axis=0)))
        if baseline:
            table[-1].append(strong_linear(name).fit(*train).score(*test))
        if text_model:
            fits = (TextModel(random_state=seed).fit(*train) for seed in range(seeds))
            table[-1].append(np.mean([model.score(*test) for model in fits]))
        print_row(name, *(f"{value:.3f}" for value in table[-1]))
    print_row("Mean", *(f"{value:.4f}" for value in np.mean(table, axis=0)))


def encoder(folder: Path, *, corpora: Sequence[PanelName] = SHORT_TEXTS) -> None:
    """A sentence encoder, then logistic regression with its penalty chosen on training rows."""
    encode = load_encoder("all-MiniLM-L6-v2", 1).encode_texts
    print_header("Corpus", "MiniLM's accuracy")
    for name in corpora:
        train, test = (
            (normalize(encode(list(split["text"]))), split[PANEL[name]].astype(str))
            for split in load_texts(folder, name, PANEL[name])
        )
        search = GridSearchCV(LogisticRegression(max_iter=1000), {"C": [1, 10, 100]}, cv=3)
        print_row(name, f"{search.fit(*train).score(*test):.3f}")


def hard(folder: Path, *, seeds: int = 3, jobs: int = -1, word_vectors: str | None = None) -> None:
    print_header("Case", "Measure", "ThemeModel", "Baseline")

    def compare(case: str, measure: str, train: tuple, test: tuple, baseline: Any) -> None:
        def score(model: Any) -> float:
            model.fit(*train)
            if measure == "AUC":
                return roc_auc_score(test[1], model.decision_function(test[0]))
            return model.score(*test)

        ours = np.mean([score(model) for model in models(seeds, jobs, word_vectors)])
        print_row(case, measure, f"{ours:.3f}", f"{score(baseline):.3f}")

    train, test = load_texts(folder, "banking-intents")
    few = [
        (rows["text"], rows["label"]) for rows in (samples.with_few_labels(train, "label"), test)
    ]
    compare("banking-intents, 10 labels a class", "accuracy", *few, strong_linear())
    for name, rare in ("airline-tweets", "positive"), ("clothing-reviews", 0):
        train, test = load_texts(folder, name)
        train = samples.with_a_rare_class(train, PANEL[name], rare)
        splits = [(rows["text"], rows[PANEL[name]] == rare) for rows in (train, test)]
        compare(f"{name}, 99:1", "AUC", *splits, word_svm())
    keyword = samples.keyword_corpus
    compare("A keyword decides", "accuracy", keyword(3000, 0), keyword(2000, 1), word_svm())


def race(name: str, train: tuple, test: tuple, ours: list[ThemeModel], rival: Any) -> None:
    def run(model: Any) -> tuple[float, float, float]:
        fit_seconds, _ = timed(model.fit, *train)
        seconds, predictions = timed(model.predict, test[0])
        return fit_seconds, seconds, np.mean(predictions == np.asarray(test[1]))

    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        mine, theirs = np.mean([run(model) for model in ours], axis=0), run(rival)
        ours[0].save(path := Path(folder, "model"))
        times = [f"{a:.2f} s, {b:.2f} s: {b / a:.1f}×" for a, b in zip(mine, theirs, strict=True)]
        scores = f"{mine[2]:.3f}, {theirs[2]:.3f}"
        print_row(name, *times[:2], scores, f"{path.stat().st_size / 1e6:.1f} MB")


def speed(
    folder: Path,
    *,
    corpora: Sequence[PanelName] = ("airline-tweets", "banking-intents", "20ng"),
    seeds: int = 3,
    word_vectors: str | None = None,
) -> None:
    print_header(*RACE_COLUMNS)
    for name in corpora:
        splits = load_texts(folder, name, PANEL[name])
        train, test = ((list(rows["text"]), rows[PANEL[name]].astype(str)) for rows in splits)
        ours = list(models(seeds, 1, word_vectors))
        if name == "20ng":
            race(f"{name}, word-only SVM", train, test, ours, word_svm())
        else:
            race(f"{name}, strong linear", train, test, ours, strong_linear(name))


def threads(folder: Path, *, corpora: Sequence[PanelName] = ("20ng",), rounds: int = 7) -> None:
    print_header("Corpus", "One thread, s", "Two, s", "Times as fast")
    for name in corpora:
        rows, _ = load_texts(folder, name, PANEL[name])
        train = list(rows["text"]), rows[PANEL[name]].astype(str)
        fits = [partial(ThemeModel(n_jobs=n, random_state=0).fit, *train) for n in (1, 2)]
        one, two = np.median(times_in_turn(*fits, rounds=rounds, clock=perf_counter), axis=0)
        print_row(name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}")


def classes(*, seeds: int = 3) -> None:
    train, test = samples.thousand_class_corpus(20, 0), samples.thousand_class_corpus(5, 1)
    print_header(*RACE_COLUMNS)
    race("1,000 classes, word-only SVM", train, test, list(models(seeds, 1, None)), word_svm())


if __name__ == "__main__":
    commands.run(__doc__, accuracy, encoder, speed, threads, hard, classes)
