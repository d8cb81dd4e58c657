"""The corpora of raw text that the benchmarks run on, and the linear models that judge them.

A folder holds `NAME.csv.gz` for each corpus, with the columns `text` and `split`; but 20
Newsgroups is `20ng-train.jsonl.gz` and `20ng-test.jsonl.gz`, and `amazon-reviews.csv` has no split.
"""

from pathlib import Path
from typing import Any, Literal

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.svm import LinearSVC

# The corpora on which accuracy is judged, and the columns of their labels.
PANEL = {
    "airline-tweets": "sentiment",
    "restaurant-sentences": "sentiment",
    "restaurant-edits": "stars",
    "clothing-reviews": "recommended",
    "banking-intents": "label",
    "chinese-deliveries": "label",
    "german-news": "label",
    "amazon-reviews": "label",
    "20ng": "label",
}
PanelName = Literal[tuple(PANEL)]


def load_texts(
    folder: Path, name: str, label: str | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training rows and the test rows; if a `label` is named, only those that have it."""
    if name == "20ng":
        paths = (folder / f"20ng-{split}.jsonl.gz" for split in ("train", "test"))
        splits = [pd.read_json(path, lines=True) for path in paths]
    elif name == "amazon-reviews":
        rows = pd.read_csv(folder / f"{name}.csv")
        rows["text"] = rows["title"].fillna("") + " " + rows["text"].fillna("")
        splits = train_test_split(rows, test_size=0.3, random_state=0)
    else:
        rows = pd.read_csv(folder / f"{name}.csv.gz").fillna({"text": ""})
        splits = [rows[rows["split"] == split] for split in ("train", "test")]
    train, test = (rows.dropna(subset=label) if label else rows for rows in splits)
    return train, test


def strong_linear(name: str = "", final: Any = None) -> Pipeline:
    """TF-IDF of words, pairs and pieces of words, and a linear SVM unless `final` is given."""
    sizes = (1, 3) if name.startswith("chinese") else (2, 5)
    features = make_union(
        TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2)),
        TfidfVectorizer(sublinear_tf=True, analyzer="char_wb", ngram_range=sizes, min_df=2),
    )
    return make_pipeline(features, LinearSVC(C=0.3, random_state=0) if final is None else final)


def word_svm() -> Pipeline:
    return make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC(C=0.5, random_state=0))
