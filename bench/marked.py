"""The ten corpora in which people marked each text's themes.

A data folder holds `text/`, as bench/texts.py describes, and `marked/NAME.jsonl.gz`, whose rows
have `text`, `label`, `split`, the list `codes` and, in most, the dict `stances`.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from bench.texts import PANEL, load_texts

CORPORA = (
    "airline-tweets", "restaurant-sentences", "restaurant-edits", "hotels", "courses", "apps",
    "patients", "candidates", "phones-vi", "guesthouses-id",
)  # fmt: skip
_ASPECTS = {
    "restaurant-sentences": ["food", "service", "price", "ambience"],
    "restaurant-edits": ["food", "service", "ambiance", "noise"],
}
SIDES = {"praise": "positive", "complaint": "negative"}  # as people marked them
_GOODNESS = {"positive": 1, "like": 1, "negative": -1, "dislike": -1, "complaint": -1}


def load_marked(data: Path, name: str, split: str = "test") -> list[pd.DataFrame]:
    """The rows to fit and to judge on, with `text`, `codes`, `stances` and a number `y`.

    With "dev" both are training rows.
    """
    if name in PANEL:
        rows = pd.concat(load_texts(data / "text", name)).query("text != ''")
        rows = rows.assign(label=rows[PANEL[name]], codes=_codes(name, rows))
        if name == "restaurant-edits":
            rows = rows.assign(label=pd.to_numeric(rows["label"], "coerce")).dropna(subset="label")
    else:
        path = data / "marked" / f"{name}.jsonl.gz"
        rows = pd.read_json(path, lines=True, dtype=False, convert_dates=False)
    if name in _ASPECTS:
        marks = rows[_ASPECTS[name]].map(str).map(str.lower)
        rows["stances"] = marks.to_dict("records")
    elif "stances" not in rows:
        rows["stances"] = [{}] * len(rows)
    label = rows["label"]
    rows["y"] = 1.0 * (label if label.dtype.kind in "if" else label.map(_GOODNESS).fillna(0))
    train, test = (rows[rows["split"] == part] for part in ("train", "test"))
    return (
        train_test_split(train, test_size=0.3, random_state=0) if split == "dev" else [train, test]
    )


def _codes(name: str, rows: pd.DataFrame) -> list[list[str]]:
    if name == "airline-tweets":
        reasons = rows["negative_reason"].fillna("Can't Tell")
        return [[reason] * (reason != "Can't Tell") for reason in reasons]
    marks = rows[_ASPECTS[name]]
    is_marked = marks.isin(["Positive", "Negative"]) if "edits" in name else marks.notna()
    return [list(marks.columns[row]) for row in is_marked.to_numpy()]


def marks_of(rows: pd.DataFrame, names: list[str]) -> np.ndarray:
    return np.array([[name in codes for name in names] for codes in rows["codes"]])


def agreement(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Pearson's correlation of each pair of columns, or 0 where one is constant."""
    first, second = (table - np.mean(table, axis=0) for table in (first, second))
    sizes = np.linalg.norm(first, axis=0) * np.linalg.norm(second, axis=0)
    return (first * second).sum(axis=0) / sizes.clip(1e-12)
