"""The drivers table, and the comparison of topics across groups."""

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from slda_fast._evaluation.copies import Copies
from slda_fast._evaluation.seen_rows import unseen
from slda_fast._execution.threads import serial_blas
from slda_fast._interpret.inference import Inference
from slda_fast._interpret.topics import Topics
from slda_fast._report.formats import NO_GROUP
from slda_fast._statistics.coding import Coding
from slda_fast._statistics.differences import Study, inseparable_topics
from slda_fast._statistics.intervals import LEVEL, q_values_by_theme
from slda_fast._statistics.rows import StudyRows, known_together
from slda_fast._statistics.share_effects import Effects, cluster_means, strong_rows, topic_effects
from slda_fast._targets import Labels, Target

if TYPE_CHECKING:
    import pandas as pd


LEADING_COLUMNS = ["topic", "name", "label", "words", "share"]


class Labelled(NamedTuple):
    """Some documents' labels, and the rows on which a model may be measured."""

    target: Target
    labels: Labels
    outcomes: np.ndarray  # a column for each class or number, with NaN where it is missing
    rows: np.ndarray  # those that have a label, and that the model has not seen

    @property
    def names(self) -> list[Any]:
        """The class or number in each column of `outcomes`, or None for the only number."""
        return self.target.names_at(np.arange(self.target.n_outputs)).tolist()

    @property
    def unseen_outcomes(self) -> np.ndarray:
        """`outcomes`, with NaN outside `rows`."""
        outcomes = np.full(self.outcomes.shape, np.nan)
        outcomes[self.rows] = self.outcomes[self.rows]
        return outcomes

    def confusion(self, inference: Inference) -> np.ndarray:
        """Count the rows by true class (rows) and predicted class (columns)."""
        is_predicted = inference.predictions[self.rows, None] == self.target.names
        return (self.outcomes[self.rows].T @ is_predicted).astype(int)


class Measures(NamedTuple):
    """The numbers of a drivers table."""

    share: np.ndarray  # of each topic
    strong_among: Callable[[np.ndarray], np.ndarray]  # some rows × topics: where each is strong
    effects: Effects  # with rates from 0 to 1
    of_mentions: bool = False
    is_inseparable: bool = False  # whether some theme has no effect only because of the others


def effects_of_shares(proportions: np.ndarray, labelled: Labelled, copies: Copies) -> Measures:
    """Measure a rise in each topic's share. An outcome uses the rows where it is known."""
    shares, outcomes = proportions[labelled.rows], labelled.outcomes[labelled.rows]
    clusters = copies[labelled.rows].clusters(outcomes)
    effects = np.full((len(Effects._fields), shares.shape[1], outcomes.shape[1]), np.nan)
    for rows, columns in known_together(outcomes):
        known = shares[rows], outcomes[rows[:, None], columns]
        once = (cluster_means(values, clusters[rows]) for values in known)
        effects[:, :, columns] = topic_effects(*once, indicators=labelled.target.is_rate)
    return Measures(
        proportions.mean(axis=0), lambda rows: strong_rows(proportions[rows]), Effects(*effects)
    )


def study_of_mentions(
    coding: Coding, has_text: np.ndarray, labelled: Labelled, copies: Copies
) -> Study:
    """Compare the rows as `analyze` does, which leaves out those with no text."""
    clusters = copies[has_text].clusters(labelled.outcomes[has_text])
    return Study.of(
        coding[has_text],
        labelled.unseen_outcomes[has_text],
        labelled.names,
        labelled.target.is_rate,
        StudyRows.of(len(clusters), clusters=clusters),
    )


# The many small regressions are slower on threads.
@serial_blas()
def effects_of_mentions(
    coding: Coding, has_text: np.ndarray, labelled: Labelled, copies: Copies
) -> Measures:
    study = study_of_mentions(coding, has_text, labelled, copies)
    found, is_mentioned = study.differences(), coding.mentioned.toarray() > 0
    return Measures(
        is_mentioned[has_text].mean(axis=0),
        lambda rows: is_mentioned[rows],
        Effects(found.difference, found.low, found.high, found.p_value),
        of_mentions=True,
        is_inseparable=np.isnan(found.difference).all()
        and bool(inseparable_topics(study, found.difference)),
    )


def drivers_table(
    topics: Topics, measures: Measures, labelled: Labelled, n_words: int, ranking: str
) -> "pd.DataFrame":
    """Return a row per topic and class, strongest first."""
    is_rate, effects = labelled.target.is_rate, measures.effects
    outcomes = labelled.unseen_outcomes
    n_strong = np.zeros(effects.effect.shape, np.int64)
    totals, base_rate = np.full((2, *n_strong.shape), np.nan)
    for rows, columns in known_together(outcomes):
        strong, known = measures.strong_among(rows), outcomes[rows[:, None], columns]
        n_strong[:, columns] = strong.sum(axis=0)[:, None]
        totals[:, columns], base_rate[:, columns] = strong.T @ known, known.mean(axis=0)
    rate = totals / np.where(n_strong > 0, n_strong, np.nan)
    scale, q = 100 if is_rate else 1, q_values_by_theme(effects.p_value)
    cells = {
        "n_strong": n_strong,
        "rate": rate,
        "base_rate": base_rate,
        "effect": scale * effects.effect,
        "low": scale * effects.low,
        "high": scale * effects.high,
        "shows_effect": q <= LEVEL,
        "p_value": effects.p_value,
        "q_value": q,
    }
    table = topics.table(n_words, ranking).assign(share=measures.share)
    table = table.loc[table.index.repeat(rate.shape[1])]
    table["label"] = labelled.target.names_at(np.tile(np.arange(rate.shape[1]), len(topics)))
    table = table.assign(**{column: values.ravel() for column, values in cells.items()})

    # Rows with no effect come last, in the order of their raw differences. What lowers one class's
    # rate raises another's, so for classes only rises count as strong. Numbers in different units
    # are compared in standard deviations.
    strengths = np.array([rate - base_rate, effects.effect])
    if not is_rate:
        spreads = np.ma.masked_invalid(outcomes).std(axis=0).filled(0)
        strengths = np.abs(strengths) / np.where(spreads > 0, spreads, 1)
    order = list(dict.fromkeys([*LEADING_COLUMNS, *cells, *table]))
    table = table[order].iloc[np.lexsort(-strengths.reshape(2, -1))].reset_index(drop=True)
    table.attrs.update(is_rate=is_rate, of_mentions=measures.of_mentions)
    if np.isnan(effects.effect).all():
        table.attrs["unmeasured"] = reason = _why_unmeasured(measures, len(labelled.rows))
        warnings.warn(reason, stacklevel=2)
    return table


def _why_unmeasured(measures: Measures, n_rows: int) -> str:
    if measures.is_inseparable:
        return (
            "The themes' effects cannot be told apart, since the other themes all but decide "
            "whether a text mentions each, as when every text mentions exactly one. Compare the "
            "label where a theme is mentioned with its overall level instead."
        )
    return (
        f"{n_rows} labelled documents are too few, or too alike, to measure the effects of "
        f"{len(measures.share)} topics."
    )


def shares_by_group(
    topics: Topics, proportions: np.ndarray, groups: Any, is_seen: np.ndarray
) -> "pd.DataFrame":
    """Return each topic's mean (rows) in each group's unseen documents (columns), skipping NaN."""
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
