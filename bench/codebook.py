"""How far a codebook's words, coded rows and a sentence encoder teach a ThemeModel.

    python -m bench.codebook DATA [--parts teaching round_trip shuffled coverage few_labels]

DATA is a folder as bench/marked.py describes. `few_labels` needs the `vectors` extra.
"""

import time
import warnings
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

from bench import commands
from bench.marked import CORPORA, agreement, load_marked, marks_of
from bench.tables import print_header, print_row
from bench.texts import PANEL, load_texts
from slda_fast import ThemeModel, analyze
from slda_fast._models import teacher

N_WORDS, N_CODED, N_RUNS = 4, 200, 100


def _model(**settings: Any) -> ThemeModel:
    return ThemeModel(n_jobs=1, random_state=0, **settings)


def _found(model: ThemeModel, rows: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """A theme that the model lacks has no mentions."""
    mentions = pd.DataFrame(model.mentions(rows["text"]), columns=model.topic_names())
    return mentions.loc[:, ~mentions.columns.duplicated()].reindex(columns=names).to_numpy() >= 0.5


def _best_words(train: pd.DataFrame) -> tuple[pd.DataFrame, ThemeModel]:
    """For each marked theme, the content words with the largest Σ(mark − mean) / √texts."""
    names, plain = sorted(set(train["codes"].explode().dropna())), _model(n_components=2)
    present = plain.fit(train["text"], train["y"]).vectorizer_.transform(train["text"]).sign()
    marks = marks_of(train, names)
    scores = present.T @ (marks - marks.mean(axis=0)) / np.sqrt(present.getnnz(axis=0))[:, None]
    words = plain.vocabulary_[np.argsort(-np.nan_to_num(scores), axis=0)[:N_WORDS].T]
    return pd.DataFrame({"name": names, "words": words.tolist()}), plain


def _coded(rows: pd.DataFrame, seed: int) -> pd.Series:
    return rows["codes"].where(np.random.default_rng(seed).permutation(len(rows)) < N_CODED)


def teaching(data: Path, split: str) -> None:
    searches = "Search as typed", "Search in any form"
    print_header("Agreement", *searches, "Codebook", "And coded rows", "Coded rows alone")
    table = []
    for name in CORPORA:
        train, test = load_marked(data, name, split)
        book, plain = _best_words(train)
        names, vectorizer = list(book["name"]), plain.vectorizer_
        spelled = [set(vectorizer.build_tokenizer()(text)) for text in test["text"]]
        typed = np.array(
            [[bool(s & {*vectorizer.shown(w)}) for w in book["words"]] for s in spelled]
        )
        counts = vectorizer.transform(test["text"])
        any_form = [counts[:, np.isin(plain.vocabulary_, w)].getnnz(1) > 0 for w in book["words"]]
        found = [[typed], [np.transpose(any_form)]]
        for codebook, draws in (book, [None]), (book, range(3)), (None, range(3)):
            codes = [None if seed is None else _coded(train, seed) for seed in draws]
            fits = (
                _model(codebook=codebook).fit(train["text"], train["y"], codes=c) for c in codes
            )
            found.append([_found(model, test, names) for model in fits])
        marks = marks_of(test, names)
        table.append([np.mean([agreement(marks, one) for one in own]) for own in found])
        print_row(name, *(f"{score:.3f}" for score in table[-1]))
    print_row("Mean", *(f"{score:.3f}" for score in np.mean(table, axis=0)))


def round_trip(data: Path, split: str) -> None:
    print_header("Written and read back", "Mean agreement", "Least", "Words a theme")
    table = []
    for name in CORPORA:
        train, test = load_marked(data, name, split)
        model = _model().fit(train["text"], train["y"])
        with TemporaryDirectory() as folder:
            (book := model.to_codebook()).to_csv(path := Path(folder, "book.csv"), index=False)
            again = _model(codebook=path).fit(train["text"], train["y"])
        ours, theirs = (each.mentions(test["text"]) >= 0.5 for each in (model, again))
        scores = agreement(ours, theirs)[ours.any(axis=0)]
        table.append([scores.mean(), scores.min(), book["words"].str.count(",").mean() + 1])
        print_row(name, *(f"{value:.3g}" for value in table[-1]))
    print_row("Mean", *(f"{value:.3g}" for value in np.mean(table, axis=0)))


def shuffled(data: Path, split: str) -> None:
    """Each run writes the codebook of an analysis, and analyses the same rows with it."""
    n_with_driver = n_warned = 0
    for name in CORPORA:
        train = load_marked(data, name, split)[0]
        for seed in range(N_RUNS // len(CORPORA)):
            rows = train.sample(min(len(train), 1500), random_state=seed)
            rows = rows.assign(y=np.random.default_rng(seed).permutation(rows["y"]))
            book = _model().fit(rows["text"], rows["y"]).to_codebook()
            found = analyze(rows, "text", "y", codebook=book, model=_model(), random_state=seed)
            tables = [table for table in (found.drivers, found.stances) if table is not None]
            n_with_driver += any(table["shows_effect"].any() for table in tables)
            n_warned += any(
                "inflat" in s or "trained on" in s for s in found.remarks + found.findings
            )
    print(f"\nOf {N_RUNS} runs with shuffled labels, {n_with_driver} show a driver", end=" ")
    print(f"and {n_warned} say that effects are inflated or rows were seen.")


def coverage(data: Path, split: str) -> None:
    """The true share is that of people's marks in all the rows that are analysed."""
    print_header("Corrected shares", "Given", "Covered", "Error", "Error as found", "Of the sample")
    table = []
    for name in CORPORA:
        train = load_marked(data, name, split)[0]
        train = train.sample(min(len(train), 3000), random_state=0).reset_index(drop=True)
        book, runs = _best_words(train)[0], []
        truth = pd.Series(marks_of(train, list(book["name"])).mean(axis=0), book["name"])
        for seed in range(N_RUNS // len(CORPORA)):
            rows = train.assign(coded=_coded(train, seed))
            found = analyze(rows, "text", "y", codebook=book, coded="coded", model=_model())
            runs.append(found.accuracy.assign(truth=found.accuracy["name"].map(truth)))
        own = (every := pd.concat(runs)).dropna(subset="corrected")
        covered = own["truth"].between(own["corrected_low"], own["corrected_high"])
        estimates = own["corrected"], own["mentions"], own["n_marked"] / own["n_coded"]
        errors = [(estimate - own["truth"]).abs().mean() for estimate in estimates]
        table.append([len(own) / len(every), covered.mean(), *errors])
        print_row(name, *(f"{value:.3f}" for value in table[-1]))
    print_row("Mean", *(f"{value:.3f}" for value in np.mean(table, axis=0)))


def few_labels(data: Path, split: str) -> None:
    """Ten labels a class. "Before" has the same word vectors, with the encoder's labels off."""
    print_header("Ten labels a class", "Before", "After", "Log loss before", "After", "Seconds")
    for name, label in PANEL.items():
        train, test = load_texts(data / "text", name, label)
        if split == "dev":
            train, test = train_test_split(train, test_size=0.2, random_state=0)
        train = train.sample(frac=1, random_state=0)
        y = train[label].astype(str).where(train.groupby(label).cumcount() < 10)
        truth, figures = test[label].astype(str), []
        for most in 0, teacher.MOST_LABELS:
            with patch.object(teacher, "MOST_LABELS", most):
                start = time.process_time()
                model = _model(word_vectors="all-MiniLM-L6-v2").fit(train["text"], y)
            loss = log_loss(truth, model.predict_proba(test["text"]), labels=model.classes_)
            figures.append([model.score(test["text"], truth), loss, time.process_time() - start])
        (before, after), losses, seconds = np.transpose(figures)
        times = f"{seconds[0]:.0f}, {seconds[1]:.0f}"
        print_row(name, f"{before:.3f}", f"{after:.3f}", *(f"{x:.2f}" for x in losses), times)


PARTS = {part.__name__: part for part in (teaching, round_trip, shuffled, coverage, few_labels)}


def main(
    data: Path,
    *,
    parts: Sequence[Literal[tuple(PARTS)]] = tuple(PARTS),
    split: Literal["test", "dev"] = "test",
) -> None:
    warnings.simplefilter("ignore", UserWarning)
    for name in parts:
        PARTS[name](data, split)


if __name__ == "__main__":
    commands.run(__doc__, main)
