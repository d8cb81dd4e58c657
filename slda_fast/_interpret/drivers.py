"""The drivers table, and the comparison of topics across groups."""

import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sklearn.utils.validation import column_or_1d

from slda_fast._interpret.effects import strong_rows, topic_effects
from slda_fast._interpret.topics import Topics

if TYPE_CHECKING:
    import pandas as pd

NO_GROUP = "(blank)"
LEADING_COLUMNS = ["topic", "name", "label", "words", "share", "n_strong", "rate", "base_rate"]
LEADING_COLUMNS += ["effect", "low", "high", "shows_effect"]


class Labelled(NamedTuple):
    """The rows that have a label."""

    rows: np.ndarray
    labels: np.ndarray
    targets: np.ndarray  # an indicator column per class, or the one real target

    def confusion(self, classes: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Count these rows by true class (rows) and predicted class (columns)."""
        return (self.targets.T @ (predicted[:, None] == classes)).astype(int)


def labelled_rows(topics: Topics, y: Any, n_rows: int) -> Labelled:
    import pandas as pd

    labels = column_or_1d(np.asarray(y, dtype=object))
    if len(labels) != n_rows:
        raise ValueError(f"There are {n_rows} documents but {len(labels)} labels.")
    rows = np.flatnonzero(~pd.isna(labels))
    rows = rows[labels[rows] != getattr(topics.model, "missing_label", None)]
    if topics.classes is None or "" not in topics.classes.tolist():
        rows = rows[labels[rows] != ""]
    if not len(rows):
        raise ValueError("No document has a label, so there is nothing to measure effects on.")
    labels = labels[rows]
    if topics.classes is None:
        labels = labels.astype(np.float64)
        if not np.isfinite(labels).all():
            raise ValueError("The targets must be finite numbers.")
        return Labelled(rows, labels, labels[:, None])

    indicators = labels[:, None] == topics.classes.astype(object)
    unknown = labels[~indicators.any(axis=1)]
    if len(unknown):
        problem = f"not among the model's classes, such as {unknown[0]!r}"
        if len(unknown) == len(labels):
            raise ValueError(f"The labels are {problem}. It knows {topics.classes.tolist()}.")
        warnings.warn(
            f"{len(unknown):,} labels are {problem}; they count against every class.", stacklevel=2
        )
    return Labelled(rows, labels, indicators.astype(np.float64))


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

    proportions, targets = proportions[labelled.rows], labelled.targets
    classes = topics.classes
    effects = topic_effects(proportions, targets, indicators=classes is not None)
    if np.isnan(effects.effect).all():
        warnings.warn(
            f"{len(targets)} labelled documents are too few, or too alike, to measure the effects "
            f"of {len(topics)} topics.",
            stacklevel=2,
        )
    strong = strong_rows(proportions)
    table["n_strong"] = strong.sum(axis=0)

    table = table.loc[table.index.repeat(targets.shape[1])]
    table["label"] = None if classes is None else np.tile(classes, len(topics))
    table["rate"] = (strong.T @ targets / strong.sum(axis=0)[:, None]).ravel()
    table["base_rate"] = np.tile(targets.mean(axis=0), len(topics))
    for column, values in effects._asdict().items():
        table[column] = values.ravel() * (1 if classes is None else 100)
    table["shows_effect"] = (table["low"] > 0) | (table["high"] < 0)

    # What lowers one class's rate raises another's, so for classes only rises count as strong.
    strength = np.abs if classes is None else None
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
