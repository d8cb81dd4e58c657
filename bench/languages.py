"""Whether a language keeps its themes among others.

    python -m bench.languages DATA

DATA is the folder that bench/marked.py describes. The codes are never used in fitting.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from bench import commands
from bench.marked import load_marked
from bench.measures import paired
from bench.tables import print_header, print_row
from bench.texts import load_texts
from slda_fast import ThemeModel

MARKED = ("hotels", "guesthouses-id")


def fitted(rows: pd.DataFrame, n_themes: int | str, seed: int) -> ThemeModel:
    return ThemeModel(n_themes, n_jobs=1, random_state=seed).fit(rows["text"], rows["y"])


def agreement(model: ThemeModel, rows: pd.DataFrame) -> float:
    """The mean correlation of people's codes with the mentions of a theme of their own."""
    marks = rows["codes"].str.join("|").str.get_dummies()
    return paired(marks, model.mentions(rows["text"]) >= 0.5)[0].mean()


def main(data: Path, *, seeds: int = 3, themes: Sequence[str] = ("auto", "32")) -> None:
    trains, tests = zip(*(load_marked(data, name) for name in MARKED), strict=True)
    chinese = load_texts(data / "text", "chinese-deliveries")[0]
    trains += (chinese.assign(y=2.0 * chinese["label"].astype(int) - 1),)

    print_header("Corpus", "Themes apart", "Agreement alone", "In the mix")
    for number in themes:
        scores = []
        for seed in range(seeds):
            alone = [
                fitted(rows, number if number == "auto" else int(number), seed) for rows in trains
            ]
            sizes = [model.n_components_ for model in alone]
            mixed = fitted(pd.concat(trains).sample(frac=1, random_state=seed), sum(sizes), seed)
            pairs = zip(alone, tests, strict=False)
            scores.append([[agreement(own, rows), agreement(mixed, rows)] for own, rows in pairs])
        for name, size, means in zip(MARKED, sizes, np.mean(scores, axis=0), strict=False):
            print_row(name, f"{size} of {sum(sizes)}", *(f"{mean:.3f}" for mean in means))


if __name__ == "__main__":
    commands.run(__doc__, main)
