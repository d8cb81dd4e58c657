"""Whether ThemeModel's themes recur, and say something of the label.

    python -m bench.themes FOLDER [--parts recurrence label coherence]

FOLDER holds the text corpora that docs/benchmarks.md lists.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

from bench import commands
from bench.measures import npmi, paired
from bench.tables import print_header, print_row
from bench.texts import PANEL, load_texts
from slda_fast import ThemeModel

N_THEMES = 32


def read_corpus(folder: Path, name: str, split: str) -> list[pd.DataFrame]:
    """The rows to fit and to judge on, with the label as `y`. "dev" leaves the test rows unread."""
    train, test = load_texts(folder, name)
    if split == "dev":
        train, test = train_test_split(train, test_size=0.25, random_state=0)
    return [rows.assign(y=rows[PANEL[name]].astype(object)) for rows in (train, test)]


def fitted(rows: pd.DataFrame, n_themes: int | str, seed: int) -> ThemeModel:
    model = ThemeModel(n_themes, task="classify", n_jobs=1, random_state=seed)
    return model.fit(rows["text"], rows["y"])


def recurrence(folder: Path, seeds: range, split: str) -> None:
    print_header("Two disjoint halves", "Median correlation of paired themes")
    for name in "airline-tweets", "clothing-reviews":
        train, test = read_corpus(folder, name, split)
        medians = []
        for seed in seeds:
            shuffled = train.sample(frac=1, random_state=seed)
            halves = [fitted(shuffled.iloc[half::2], N_THEMES, seed) for half in (0, 1)]
            medians.append(np.median(paired(*(m.mentions(test["text"]) for m in halves))[0]))
        print_row(name, f"{np.mean(medians):.3f}")


def label(folder: Path, seeds: range, split: str) -> None:
    print_header(f"{N_THEMES} shares alone", "Accuracy of logistic regression")
    for name in "airline-tweets", "amazon-reviews":
        train, test = read_corpus(folder, name, split)
        scores = []
        for seed in seeds:
            model = fitted(train, N_THEMES, seed)
            linear = LogisticRegression(max_iter=1000).fit(
                model.transform(train["text"]), train["y"]
            )
            scores.append(linear.score(model.transform(test["text"]), test["y"]))
        print_row(name, f"{np.mean(scores):.3f}")


def coherence(folder: Path, seeds: range, split: str) -> None:
    print_header("20 Newsgroups, 60 topics", "NPMI")
    train, _ = read_corpus(folder, "20ng", split)
    models = [fitted(train, 60, seed) for seed in seeds]
    counts = models[0].vectorizer_.transform(train["text"])
    print_row("ThemeModel", f"{np.mean([npmi(m.components_, counts) for m in models]):.3f}")
    lda = LatentDirichletAllocation(60, doc_topic_prior=0.1, max_iter=20, random_state=0)
    print_row("scikit-learn's LDA, one seed", f"{npmi(lda.fit(counts).components_, counts):.3f}")


PARTS = {part.__name__: part for part in (recurrence, label, coherence)}


def main(
    folder: Path,
    *,
    parts: Sequence[Literal[tuple(PARTS)]] = tuple(PARTS),
    seeds: int = 3,
    split: Literal["test", "dev"] = "test",
) -> None:
    for name in parts:
        PARTS[name](folder, range(seeds), split)


if __name__ == "__main__":
    commands.run(__doc__, main)
