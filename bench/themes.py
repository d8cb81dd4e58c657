"""Whether ThemeModel's themes are those that people marked, recur, and say something of the label.

    python -m bench.themes FOLDER [--parts recovery recurrence label coherence]

FOLDER holds the text corpora that docs/benchmarks.md lists. The marks are never used in fitting.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

from bench import commands
from bench.measures import npmi, paired
from bench.tables import print_header, print_row
from bench.texts import PANEL, load_texts
from slda_fast import ThemeModel

N_THEMES = 32
REASONS = ["Late Flight", "Cancelled Flight", "Lost Luggage"]


def read_corpus(folder: Path, name: str, split: str) -> list[pd.DataFrame]:
    """The rows to fit and to judge on, with the label as `y`. "dev" leaves the test rows unread."""
    train, test = load_texts(folder, name)
    if split == "dev":
        train, test = train_test_split(train, test_size=0.25, random_state=0)
    return [rows.assign(y=rows[PANEL[name]].astype(object)) for rows in (train, test)]


def marks(name: str, rows: pd.DataFrame) -> pd.DataFrame:
    """A column of 0 and 1 for each theme that people marked."""
    if name == "airline-tweets":
        return pd.get_dummies(rows["negative_reason"]).drop(columns="Can't Tell")
    if name == "restaurant-sentences":
        return rows[["food", "service", "price", "ambience"]].notna()
    aspects = ["food", "service", "ambiance", "noise"]
    return pd.DataFrame(
        {f"{a} {side}": rows[a] == side for a in aspects for side in ("Positive", "Negative")}
    )


def fitted(rows: pd.DataFrame, n_themes: int | str, seed: int) -> ThemeModel:
    model = ThemeModel(n_themes, task="classify", n_jobs=1, random_state=seed)
    return model.fit(rows["text"], rows["y"])


def recovery(folder: Path, seeds: range, split: str) -> None:
    print_header("Recovery", f"{N_THEMES} themes", "Automatic", "Their number")
    means, f1s = [], []
    for name in "airline-tweets", "restaurant-sentences", "restaurant-edits":
        train, test = read_corpus(folder, name, split)
        marked, figures = marks(name, test), []
        for seed in seeds:
            exact, automatic = (
                fitted(train, count, seed).mentions(test["text"]) for count in (N_THEMES, "auto")
            )
            scores = [paired(marked, found)[0].mean() for found in (exact, automatic)]
            figures.append([*scores, automatic.shape[1]])
            for found in (exact, automatic) if name == "airline-tweets" else ():
                matches = dict(zip(marked, paired(marked, found)[1], strict=True))
                f1s.append([f1_score(marked[r], found[:, matches[r]] >= 0.5) for r in REASONS])
        means.append(np.mean(figures, axis=0))
        print_row(name, f"{means[-1][0]:.3f}", f"{means[-1][1]:.3f}", f"{means[-1][2]:.0f}")
    print_row("Mean", *(f"{mean:.3f}" for mean in np.mean(means, axis=0)[:2]), "")
    print_header("F1 of a strength of 0.5", f"{N_THEMES} themes", "Automatic")
    for reason, scores in zip(REASONS, np.reshape(f1s, (-1, 2, 3)).mean(axis=0).T, strict=True):
        print_row(reason, *(f"{score:.3f}" for score in scores))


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


PARTS = {part.__name__: part for part in (recovery, recurrence, label, coherence)}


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
