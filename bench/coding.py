"""How well ThemeModel's mentions and stances agree with people's marks, and whether names are true.

    python -m bench.coding DATA [--parts marks names speed]

DATA is the folder that bench/marked.py describes. The marks are never used in fitting.
"""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from bench import commands
from bench.marked import CORPORA, SIDES, load_marked, marks_of
from bench.measures import paired
from bench.tables import print_header, print_row
from slda_fast import ThemeModel

N_THEMES = 32
RATED = "restaurant-edits", "patients", "phones-vi"  # with the writers' own ratings
UNMARKED = "social-app", "meal-card-fr", "employees", "clothing-reviews"


def side_marks(rows: pd.DataFrame, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Sides × texts × themes: whether people marked that side alone, and whether at all."""
    cells = np.array([[stances.get(name) for name in names] for stances in rows["stances"]], object)
    alone = np.array([cells == mark for mark in SIDES.values()])
    return alone, alone | (cells == "mixed") | (cells == "conflict")


def impacts(columns: np.ndarray, rows: pd.DataFrame) -> np.ndarray:
    controls = np.column_stack([np.ones(len(rows)), np.log1p(rows["text"].str.len())])
    slopes = np.linalg.lstsq(np.hstack([columns, controls]), rows["y"], rcond=None)[0]
    return slopes[: columns.shape[1]] * columns.mean(axis=0)


def scores(model: ThemeModel, rows: pd.DataFrame) -> dict[str, float]:
    names, texts = sorted(set().union(*rows["codes"])), rows["text"].tolist()
    agreements, themes = paired(marks_of(rows, names), model.mentions(texts) >= 0.5)
    alone, marked = side_marks(rows, names)
    is_usual = marked.sum(axis=1) >= max(10, 0.015 * len(rows))
    if not is_usual.any():
        return {"Coding": agreements.mean()}
    ours = np.array([model.mentions(texts, side) >= 0.5 for side in SIDES])
    theirs, paired_ours = marked.transpose(0, 2, 1)[is_usual].T, ours[:, :, themes]
    # A text that we give both sides is half right.
    n_sides = paired_ours.sum(axis=0)
    credit = paired_ours / n_sides.clip(1)
    recalls = [credit[side][alone[side] & (n_sides > 0)].mean() for side in range(2)]
    both = impacts(theirs, rows), impacts(np.hstack(ours), rows).reshape(2, -1)[:, themes][is_usual]
    return {
        "Coding": agreements.mean(),
        "Sides": paired(theirs, np.hstack(ours))[0].mean(),
        "Stance": np.mean(recalls),
        "Impact": np.corrcoef(*both)[0, 1],
    }


def marks(data: Path, seeds: range, split: str) -> None:
    table = {}
    for name in CORPORA:
        train, test = load_marked(data, name, split)

        def scored(n_themes: int | str, seed: int, rows: tuple = (train, test)) -> dict[str, float]:
            model = ThemeModel(n_themes, n_jobs=1, random_state=seed)
            return scores(model.fit(rows[0]["text"], rows[0]["y"]), rows[1])

        table[name] = pd.DataFrame([scored(N_THEMES, seed) for seed in seeds]).mean()
        table[name]["Coding, automatic"] = scored("auto", 0)["Coding"]  # which no seed changes
    found = pd.DataFrame(table).T[["Coding", "Coding, automatic", "Sides", "Stance", "Impact"]]
    found["Impact"] = found["Impact"].where(found.index.isin(RATED))
    found.loc["Mean"] = found.mean()
    print_header("Corpus", *found.columns)
    for name, row in found.iterrows():
        print_row(name, *("" if np.isnan(value) else f"{value:.3f}" for value in row))


def reviews(data: Path, name: str) -> pd.DataFrame:
    rows = pd.read_csv(data / "text" / f"{name}.csv.gz")
    if "text" not in rows:
        rows["text"] = rows["pros"].fillna("") + "\n" + rows["cons"].fillna("")
    return rows.dropna(subset=["text", "rating"]).reset_index(drop=True)


def names(data: Path, seeds: range, split: str) -> None:
    print_header(
        "Corpus", "Words and phrases", "In under 15% of the clauses", "Of the texts", "Least"
    )
    for name in UNMARKED:
        texts, shares = reviews(data, name)["text"], []
        model = ThemeModel(n_jobs=1).fit(texts)
        for (_, title), own in model.code(texts).groupby(["topic", "name"]):
            whole = texts[own["row"]]
            places = zip(whole, own["start"], own["end"], strict=True)
            clauses = pd.Series([text[start:end] for text, start, end in places])
            for term in title.partition(" (")[0].split(", "):
                found = (
                    plain(each).str.contains(plain(pd.Series(term))[0], regex=False)
                    for each in (clauses, whole.drop_duplicates())
                )
                shares.append([each.mean() for each in found])
        below = (np.array(shares) < 0.15).sum(axis=0)
        print_row(name, str(len(shares)), *map(str, below), f"{np.min(shares, axis=0)[1]:.3f}")


def plain(texts: pd.Series) -> pd.Series:
    return texts.str.casefold().str.replace(r"[-'’/\s]+", " ", regex=True)


def speed(data: Path, seeds: range, split: str) -> None:
    print_header("Corpus", "`code`'s speed over `predict`'s")
    for name in UNMARKED:
        rows, times = reviews(data, name), []
        model, texts = ThemeModel(n_jobs=1).fit(rows["text"], 1.0 * rows["rating"]), [*rows["text"]]
        for call in [model.predict, model.code] * 5:
            start = time.process_time()
            call(texts)
            times.append(time.process_time() - start)
        print_row(name, f"{np.median(times[::2]) / np.median(times[1::2]):.2f}")


PARTS = {part.__name__: part for part in (marks, names, speed)}


def main(
    data: Path,
    *,
    parts: Sequence[Literal[tuple(PARTS)]] = tuple(PARTS),
    seeds: int = 3,
    split: Literal["test", "dev"] = "test",
) -> None:
    for name in parts:
        PARTS[name](data, range(seeds), split)


if __name__ == "__main__":
    commands.run(__doc__, main)
