"""The drivers table, and the comparison of topics across groups."""

import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from slda_fast._evaluation.copies import Copies
from slda_fast._evaluation.seen_rows import unseen
from slda_fast._interpret.effects import (
    LEVEL,
    Effects,
    cluster_means,
    known_together,
    q_values,
    strong_rows,
    topic_effects,
)
from slda_fast._interpret.topics import Topics
from slda_fast._targets import Labels, Target, summary_labels

if TYPE_CHECKING:
    import pandas as pd

NO_GROUP = "(blank)"
LEADING_COLUMNS = ["topic", "name", "label", "words", "share", "n_strong", "rate", "base_rate"]
LEADING_COLUMNS += ["effect", "low", "high", "shows_effect", "p_value", "q_value"]


class Labelled(NamedTuple):
    """The rows that have a label, and that the model has not seen."""

    target: Target
    rows: np.ndarray
    labels: Labels
    outcomes: np.ndarray  # a column for each class or number, with NaN where it is missing
    clusters: np.ndarray  # shared by the copies of a document
    n_seen: int  # the labelled rows that are left out

    def confusion(self, predicted: np.ndarray) -> np.ndarray:
        """Count these rows by true class (rows) and predicted class (columns)."""
        return (self.outcomes.T @ (predicted[:, None] == self.target.names)).astype(int)


def labelled_rows(topics: Topics, y: Any, is_seen: np.ndarray, copies: Copies) -> Labelled:
    missing_label = getattr(topics.model, "missing_label", None)
    labels = summary_labels(y, missing_label, topics.target)
    if len(labels) != len(is_seen):
        raise ValueError(f"There are {len(is_seen)} documents but {len(labels)} labels.")
    if not labels.labelled.any():
        raise ValueError("No document has a label, so there is nothing to measure effects on.")
    rows = np.flatnonzero(unseen(is_seen, labels.labelled))
    outcomes, n_seen = topics.target.outcomes(labels[rows]), labels.labelled.sum() - len(rows)
    clusters = copies[rows].clusters(outcomes)
    return Labelled(topics.target, rows, labels[rows], outcomes, clusters, int(n_seen))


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

    target = topics.target
    measures = _measures(proportions[labelled.rows], labelled)
    if np.isnan(measures["effect"]).all():
        warnings.warn(
            f"{len(labelled.rows)} labelled documents are too few, or too alike, to measure the "
            f"effects of {len(topics)} topics.",
            stacklevel=2,
        )
    table = table.loc[table.index.repeat(target.n_outputs)]
    table["label"] = target.names_at(np.tile(np.arange(target.n_outputs), len(topics)))
    for column, values in measures.items():
        table[column] = values.ravel()
    table["q_value"] = q_values(table["p_value"].to_numpy())
    table["shows_effect"] = table["q_value"] <= LEVEL

    # What lowers one class's rate raises another's, so for classes only rises count as strong.
    # Numbers in different units are compared in standard deviations.
    strength = measures["effect"]
    if not target.is_rate:
        spreads = np.ma.masked_invalid(labelled.outcomes).std(axis=0).filled(0)
        strength = np.abs(strength) / np.where(spreads > 0, spreads, 1)
    optional = [column for column in table if column not in LEADING_COLUMNS]
    order = np.argsort(-strength.ravel(), kind="stable")
    table = table[LEADING_COLUMNS + optional].iloc[order].reset_index(drop=True)
    table.attrs["is_rate"] = target.is_rate
    return table


def _measures(proportions: np.ndarray, labelled: Labelled) -> dict[str, np.ndarray]:
    """Return topics × outcomes for each column. An outcome uses the rows where it is known."""
    outcomes, is_rate = labelled.outcomes, labelled.target.is_rate
    shape = proportions.shape[1], outcomes.shape[1]
    measures = {name: np.full(shape, np.nan) for name in ("rate", "base_rate", *Effects._fields)}
    measures["n_strong"] = np.zeros(shape, np.int64)
    for rows, columns in known_together(outcomes):
        shares, targets = proportions[rows], outcomes[rows[:, None], columns]
        strong = strong_rows(shares)
        measures["n_strong"][:, columns] = n_strong = strong.sum(axis=0)[:, None]
        measures["rate"][:, columns] = strong.T @ targets / n_strong
        measures["base_rate"][:, columns] = targets.mean(axis=0)
        once = (cluster_means(values, labelled.clusters[rows]) for values in (shares, targets))
        for name, values in topic_effects(*once, indicators=is_rate)._asdict().items():
            measures[name][:, columns] = values * (100 if is_rate and name != "p_value" else 1)
    return measures


def shares_by_group(
    topics: Topics, proportions: np.ndarray, groups: Any, is_seen: np.ndarray
) -> "pd.DataFrame":
    """Return each topic's mean share (rows) in each group's unseen documents (columns)."""
    import pandas as pd

    if isinstance(groups, str):
        raise ValueError(f"groups must hold each document's group, as frame[{groups!r}] would.")
    if len(groups) != len(proportions):
        raise ValueError(f"There are {len(proportions)} documents but {len(groups)} groups.")
    keys = pd.Series(groups).reset_index(drop=True)
    keys = keys.mask(keys.isin([""]))
    is_used = unseen(is_seen, np.ones(len(keys), bool))
    # A group that has only seen documents keeps its column, with no shares.
    of_unseen = pd.DataFrame(np.where(is_used[:, None], proportions, np.nan))
    shares = of_unseen.groupby(keys, dropna=False, observed=True).mean().T
    shares.columns = pd.Index([NO_GROUP if pd.isna(g) else g for g in shares.columns])
    shares.index = pd.MultiIndex.from_tuples(list(enumerate(topics.names)), names=["topic", "name"])
    return shares
