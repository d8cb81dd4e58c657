"""The classifiers where evidence is scarce or lopsided, as means of three seeds.

    python -m bench.scarce DATA RECIPES

DATA holds the corpora of raw text. RECIPES is a Python file with `rare_class(rows, is_rare)`, which
thins a class to 1%, and `keyword(n_texts, seed)`, which makes texts whose label a keyword decides.
"""

import argparse
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from bench.tables import print_header, print_row
from bench.texts import PANEL, load_texts, word_svm
from slda_fast import SLDAClassifier, TextModel, UnfoldedSLDAClassifier

SEEDS = range(3)


def mean_score(make: Any, texts: Any, y: Any, score: Callable[[Any], float]) -> str:
    models = (TextModel(make(n_jobs=1), random_state=seed).fit(texts, y) for seed in SEEDS)
    return f"{np.mean([score(model) for model in models]):.3f}"


def beside_svm(name: str, texts: Any, y: Any, score: Callable[[Any], float]) -> None:
    ours = mean_score(UnfoldedSLDAClassifier, texts, y, score)
    print_row(name, ours, f"{score(word_svm().fit(texts, y)):.3f}")


def with_rare_class(data: Path, name: str, rare: Any, thin: Callable[..., Any]) -> None:
    train, test = load_texts(data, name, PANEL[name])
    train = thin(train, train[PANEL[name]] == rare)

    def area(model: Any) -> float:
        return roc_auc_score(test[PANEL[name]] == rare, model.decision_function(test["text"]))

    beside_svm(f"99:1 `{name}`, AUC", train["text"], train[PANEL[name]] == rare, area)


def with_giant_document(data: Path) -> None:
    train, test = load_texts(data, "amazon-reviews")
    texts, y = list(train["text"]), list(train["label"])

    def accuracy(model: Any) -> float:
        return model.score(test["text"], test["label"])

    giant = (" ".join(texts) * 2)[:5_000_000]
    print_header("sLDA on `amazon-reviews`", "Accuracy")
    print_row("As it is", mean_score(SLDAClassifier, texts, y, accuracy))
    print_row(
        "With a text of 5 MB", mean_score(SLDAClassifier, [*texts, giant], [*y, y[0]], accuracy)
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.scarce", description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("recipes", metavar="RECIPES")
    args = parser.parse_args()
    recipes = runpy.run_path(args.recipes)
    print_header("Case", "Unfolded", "Word-only SVM")
    with_rare_class(args.data, "airline-tweets", "positive", recipes["rare_class"])
    with_rare_class(args.data, "clothing-reviews", 0, recipes["rare_class"])
    train, test = recipes["keyword"](3000, 0), recipes["keyword"](2000, 1)
    beside_svm("A keyword decides, accuracy", *train, lambda model: model.score(*test))
    with_giant_document(args.data)


if __name__ == "__main__":
    main()
