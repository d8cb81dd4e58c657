"""The drivers table, and the comparison of topics across groups."""

import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from slda_fast._interpret.effects import strong_rows, topic_effects
from slda_fast._interpret.topics import Topics
from slda_fast._targets import Labels, Target, summary_labels

if TYPE_CHECKING:
    import pandas as pd

NO_GROUP = "(blank)"
LEADING_COLUMNS = ["topic", "name", "label", "words", "share", "n_strong", "rate", "base_rate"]
LEADING_COLUMNS += ["effect", "low", "high", "shows_effect"]


class Labelled(NamedTuple):
    """The rows that have a label."""

    target: Target
    rows: np.ndarray
    labels: Labels
    outcomes: np.ndarray  # a column for each class or number, with NaN where it is missing

    def confusion(self, classes: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Count these rows by true class (rows) and predicted class (columns)."""
        return (self.outcomes.T @ (predicted[:, None] == classes)).astype(int)


def labelled_rows(topics: Topics, y: Any, n_rows: int) -> Labelled:
    missing_label = getattr(topics.model, "missing_label", None)
    labels = summary_labels(y, missing_label, topics.target.names)
    if len(labels) != n_rows:
        raise ValueError(f"There are {n_rows} documents but {len(labels)} labels.")
    rows = np.flatnonzero(labels.labelled)
    if not len(rows):
        raise ValueError("No document has a label, so there is nothing to measure effects on.")
    return Labelled(topics.target, rows, labels[rows], topics.target.outcomes(labels[rows]))


def drivers_table(
    topics: Topics,
    proportions: np.ndarray,
    labelled: Labelled,
    n_words: int = 10,
    ranking: str = "distinctive",
) -> "pd.DataFrame":
    """Return a row per topic and class, strongest first."""
    table = topics.table(n_words, ranking)
    table["share"] = proportions.mean(axis=0)

    proportions, targets = proportions[labelled.rows], labelled.outcomes
    target = topics.target
    effects = topic_effects(proportions, targets, indicators=target.is_rate)
    if np.isnan(effects.effect).all():
        warnings.warn(
            f"{len(targets)} labelled documents are too few, or too alike, to measure the effects "
            f"of {len(topics)} topics.",
            stacklevel=2,
        )
    strong = strong_rows(proportions)
    table["n_strong"] = strong.sum(axis=0)

    table = table.loc[table.index.repeat(targets.shape[1])]
    table["label"] = target.names_at(np.tile(np.arange(target.n_outputs), len(topics)))
    table["rate"] = (strong.T @ targets / strong.sum(axis=0)[:, None]).ravel()
    table["base_rate"] = np.tile(targets.mean(axis=0), len(topics))
    for column, values in effects._asdict().items():
        table[column] = values.ravel() * (100 if target.is_rate else 1)
    table["shows_effect"] = (table["low"] > 0) | (table["high"] < 0)

    # What lowers one class's rate raises another's, so for classes only rises count as strong.
    strength = None if target.is_rate else np.abs
    table = table.sort_values("effect", ascending=False, kind="stable", key=strength)
    optional = [column for column in table if column not in LEADING_COLUMNS]
    return table[LEADING_COLUMNS + optional].reset_index(drop=True)


def shares_by_group(topics: Topics, proportions: np.ndarray, groups: Any) -> "pd.DataFrame":
    """Return each topic's mean share (rows) in each group's documents (columns)."""
    import pandas as pd

    if len(groups) != len(proportions):
        raise ValueError(f"There are {len(proportions)} documents but {len(groups)} groups.")
    keys = pd.Series(groups).reset_index(drop=True)
    keys = keys.mask(keys.isin([""]))
    shares = pd.DataFrame(proportions).groupby(keys, dropna=False, observed=True).mean().T
    shares.columns = pd.Index([NO_GROUP if pd.isna(g) else g for g in shares.columns])
    shares.index = pd.MultiIndex.from_tuples(list(enumerate(topics.names)), names=["topic", "name"])
    return shares
