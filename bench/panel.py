"""ThemeModel from raw text, beside linear models: accuracy, calibration, speed and size.

    python -m bench.panel accuracy FOLDER   the nine corpora of bench/texts.py
    python -m bench.panel ratings FOLDER    R² beside ridge regression
    python -m bench.panel speed FOLDER      seconds and megabytes, on one thread
    python -m bench.panel hard FOLDER RECIPES     few labels, a rare class, a deciding keyword
    python -m bench.panel classes RECIPES         a thousand classes

RECIPES is a Python file that defines few_labels, rare_class, keyword and thousand_classes.
"""

import argparse
import runpy
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from bench.measures import calibration_error, timed
from bench.tables import print_header, print_row
from bench.texts import PANEL, load_texts, strong_linear, word_svm
from slda_fast import ThemeModel

RATINGS = {"clothing-reviews": "rating", "restaurant-edits": "stars", "amazon-reviews": "rating"}


def models(args: argparse.Namespace, **settings: Any) -> Iterator[ThemeModel]:
    if args.word_vectors:
        settings["word_vectors"] = args.word_vectors
    for seed in range(args.seeds):
        yield ThemeModel(n_jobs=args.jobs, random_state=seed, **settings)


def accuracy(args: argparse.Namespace) -> None:
    baseline = ["Strong linear"] if args.baseline else []
    print_header("Corpus", "Accuracy", "Themes alone", "Calibration error", *baseline)
    table = []
    for name in args.corpora or PANEL:
        train, test = load_texts(args.folder, name, PANEL[name])
        if args.rows:
            train = train.sample(min(args.rows, len(train)), random_state=0)
        y, truth = train[PANEL[name]].astype(str), test[PANEL[name]].astype(str).to_numpy()
        runs = []
        for model in models(args):
            inference = model.fit(train["text"], y).infer(test["text"])
            parts = inference, inference.of_themes()
            error = calibration_error(inference.expected, truth, model.classes_)
            runs.append([*(np.mean(part.predictions == truth) for part in parts), error])
        table.append(list(np.mean(runs, axis=0)))
        if baseline:
            table[-1].append(strong_linear(name).fit(train["text"], y).score(test["text"], truth))
        print_row(name, *(f"{value:.3f}" for value in table[-1]))
    print_row("Mean", *(f"{value:.4f}" for value in np.mean(table, axis=0)))


def ratings(args: argparse.Namespace) -> None:
    print_header("Corpus", "R²", "Ridge")
    for name, label in RATINGS.items():
        train, test = ((rows["text"], rows[label]) for rows in load_texts(args.folder, name, label))
        ours = np.mean([model.fit(*train).score(*test) for model in models(args, task="regress")])
        ridge = strong_linear(name, Ridge(2)).fit(*train).score(*test)
        print_row(name, f"{ours:.3f}", f"{ridge:.3f}")


def hard(args: argparse.Namespace) -> None:
    recipes = runpy.run_path(args.recipes)
    print_header("Case", "Measure", "ThemeModel", "Baseline")

    def compare(case: str, measure: str, train: tuple, test: tuple, baseline: Any) -> None:
        def score(model: Any) -> float:
            model.fit(*train)
            if measure == "AUC":
                return roc_auc_score(test[1], model.decision_function(test[0]))
            return model.score(*test)

        ours = np.mean([score(model) for model in models(args)])
        print_row(case, measure, f"{ours:.3f}", f"{score(baseline):.3f}")

    train, test = load_texts(args.folder, "banking-intents")
    few = [(rows["text"], rows["label"]) for rows in (recipes["few_labels"](train, "label"), test)]
    compare("banking-intents, 10 labels a class", "accuracy", *few, strong_linear())
    for name, rare in ("airline-tweets", "positive"), ("clothing-reviews", 0):
        train, test = load_texts(args.folder, name)
        train = recipes["rare_class"](train, train[PANEL[name]] == rare)
        splits = [(rows["text"], rows[PANEL[name]] == rare) for rows in (train, test)]
        compare(f"{name}, 99:1", "AUC", *splits, word_svm())
    keyword = recipes["keyword"]
    compare("A keyword decides", "accuracy", keyword(3000, 0), keyword(2000, 1), word_svm())


def race(name: str, train: tuple, test: tuple, rival: Any, args: argparse.Namespace) -> None:
    def run(model: Any) -> tuple[float, float, float]:
        fit_seconds, _ = timed(model.fit, *train)
        seconds, predictions = timed(model.predict, test[0])
        return fit_seconds, seconds, np.mean(predictions == np.asarray(test[1]))

    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        ours = [model.set_params(n_jobs=1) for model in models(args)]
        mine, theirs = np.mean([run(model) for model in ours], axis=0), run(rival)
        ours[0].save(path := Path(folder, "model"))
        times = [f"{a:.2f} s, {b:.2f} s: {b / a:.1f}×" for a, b in zip(mine, theirs, strict=True)]
        scores = f"{mine[2]:.3f}, {theirs[2]:.3f}"
        print_row(name, *times[:2], scores, f"{path.stat().st_size / 1e6:.1f} MB")


RACE_COLUMNS = "Corpus, and rival", "Fit: ours, theirs", "Predict", "Accuracy", "Our file"


def speed(args: argparse.Namespace) -> None:
    print_header(*RACE_COLUMNS)
    for name in args.corpora or ["airline-tweets", "banking-intents", "20ng"]:
        splits = load_texts(args.folder, name, PANEL[name])
        train, test = ((list(rows["text"]), rows[PANEL[name]].astype(str)) for rows in splits)
        if name == "20ng":
            race(f"{name}, word-only SVM", train, test, word_svm(), args)
        else:
            race(f"{name}, strong linear", train, test, strong_linear(name), args)


def classes(args: argparse.Namespace) -> None:
    make = runpy.run_path(args.recipes)["thousand_classes"]
    print_header(*RACE_COLUMNS)
    race("1,000 classes, word-only SVM", make(20, 0), make(5, 1), word_svm(), args)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    subparsers = parser.add_subparsers(required=True)
    for run in accuracy, ratings, speed, hard, classes:
        command = subparsers.add_parser(run.__name__)
        command.set_defaults(run=run)
        if run is not classes:
            command.add_argument("folder", type=Path)
        if run in (hard, classes):
            command.add_argument("recipes")
        if run in (accuracy, speed):
            command.add_argument("--corpora", nargs="+", choices=PANEL)
        if run is accuracy:
            command.add_argument("--baseline", action="store_true", help="fit it too (minutes)")
            command.add_argument("--rows", type=int, help="train on a sample of this size")
        command.add_argument("--seeds", type=int, default=3)
        command.add_argument("--jobs", type=int, default=-1)
        command.add_argument("--word-vectors", metavar="NAME")
    args = parser.parse_args(argv)
    args.run(args)


if __name__ == "__main__":
    main()
