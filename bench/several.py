"""Sets of labels and several numbers, against a linear model for each label.

    python -m bench.several sets FOLDER       reuters-labels; the baseline takes minutes
    python -m bench.several ratings FOLDER    airport-lounges

FOLDER is as in bench/texts.py. Scores are means over the seeds, and times are on one thread.
"""

from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score, r2_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from bench import commands
from bench.measures import timed
from bench.tables import print_header, print_row
from bench.texts import load_texts, strong_linear
from slda_fast import TextModel, ThemeModel, UnfoldedSLDAClassifier, UnfoldedSLDARegressor

SEEDS = (0, 1, 2)

Make = Callable[[int], Any]


def our_models(estimator: type) -> dict[str, Make]:
    return {
        "ThemeModel": lambda seed: ThemeModel(n_jobs=1, random_state=seed),
        "TextModel": lambda seed: TextModel(estimator(n_jobs=1), random_state=seed),
    }


def sets(folder: Path, *, without_baseline: bool = False) -> None:
    train, test = load_texts(folder, "reuters-labels", "labels")
    y, new_y = (rows["labels"].str.split("|") for rows in (train, test))
    binarizer = MultiLabelBinarizer().fit(y)

    def f1(predicted: np.ndarray) -> list[float]:
        truth = binarizer.transform(new_y)
        return [f1_score(truth, predicted, average=a, zero_division=0) for a in ("micro", "macro")]

    results = {}
    for name, make in our_models(UnfoldedSLDAClassifier).items():
        fits = (timed(make(seed).fit, train["text"], y, clock=perf_counter) for seed in SEEDS)
        rows = [[*f1(binarizer.transform(m.predict(test["text"]))), took] for took, m in fits]
        results[name] = np.mean(rows, axis=0)
    baseline_seconds = np.nan
    if not without_baseline:
        svms = OneVsRestClassifier(LinearSVC(C=0.3, class_weight="balanced", random_state=0))
        baseline_seconds, model = timed(
            strong_linear(final=svms).fit, train["text"], binarizer.transform(y), clock=perf_counter
        )
        results["Strong linear"] = [*f1(model.predict(test["text"])), baseline_seconds]

    print_header("Model", "Micro-F1", "Macro-F1", "Fit, s", "Times faster")
    for name, (micro, macro, took) in results.items():
        ratio = "" if without_baseline else f"{baseline_seconds / took:.0f}"
        print_row(name, f"{micro:.3f}", f"{macro:.3f}", f"{took:.1f}", ratio)


def ratings(folder: Path) -> None:
    train, test = load_texts(folder, "airport-lounges")
    y, new_y = (rows.filter(like="_rating") for rows in (train, test))

    def mean_r2(predicted: Any) -> float:
        known = {name: new_y[name].notna().to_numpy() for name in y}
        return np.mean([r2_score(new_y[n][k], predicted[n][k]) for n, k in known.items()])

    def together(model: Any) -> float:
        return mean_r2(model.fit(train["text"], y).predict(test["text"]))

    def apart(model: Any) -> float:
        return mean_r2({n: model.fit(train["text"], y[n] * 1.0).predict(test["text"]) for n in y})

    print_header("Model", "Mean R², one fit", "Mean R², a fit for each rating")
    for name, make in our_models(UnfoldedSLDARegressor).items():
        means = (np.mean([way(make(seed)) for seed in SEEDS]) for way in (together, apart))
        print_row(name, *(f"{mean:.3f}" for mean in means))
    features = strong_linear()[0].fit(train["text"])
    X, new_X = features.transform(train["text"]), features.transform(test["text"])
    ridges = {n: Ridge(2).fit(X[y[n].notna().to_numpy()], y[n].dropna()) for n in y}
    print_row("Ridge", "", f"{mean_r2({n: r.predict(new_X) for n, r in ridges.items()}):.3f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        commands.run(__doc__, sets, ratings)
