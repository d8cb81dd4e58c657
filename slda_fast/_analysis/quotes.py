"""The themes' names, words and quotes, added to the tables of numbers."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from slda_fast._analysis.tables import Study
from slda_fast._interpret.passages import Quoter
from slda_fast._themes.mentions import MENTION

N_WORDS = 10
N_QUOTES = 3
# With more than a few labels, only the leading drivers get quotes other than their theme's.
FEW_LABELS = 8
LEADING_DRIVERS = 32


def names_and_quotes(
    model: Any,
    texts: list[str],
    mentions: np.ndarray,
    study: Study,
    drivers: pd.DataFrame,
    rows: Any,
    unmasked: bool,
) -> pd.DataFrame:
    """Return `name`, `words` and `quotes` for each theme and label, in that order.

    A driver is quoted from texts on the side that it drives. `texts` and `mentions` are those of
    the study's `rows`.
    """
    topics = model._topics()
    # Six characters are about one word.
    lengths = np.fromiter(map(len, texts), np.float64, len(texts)) / 6
    strengths = np.where(mentions >= MENTION, mentions, 0)
    quoter = Quoter(topics, texts, lengths, strengths, cache(model.vectorizer_.spans), unmasked)
    means = np.nanmean(study.outcomes, axis=0)

    @cache
    def of_theme(topic: int) -> dict[int, str]:
        return quoter.typical(topic, N_QUOTES)

    def quotes(topic: int, column: int, sign: float) -> list[str]:
        found = {}
        # One of many classes has no other side to speak of.
        if sign > 0 or (sign < 0 and not (study.rates and len(means) > 2)):
            driven = np.flatnonzero(sign * (study.outcomes[rows, column] - means[column]) > 0)
            found = quoter.typical(topic, N_QUOTES, driven)
        return list((found or of_theme(topic)).values())

    columns = {label: column for column, label in enumerate(study.labels)}
    signs = np.zeros((len(topics), len(columns)))
    found = drivers[drivers["shows_effect"]]
    found = found[:LEADING_DRIVERS] if len(columns) > FEW_LABELS else found
    signs[found["topic"], [columns[label] for label in found["label"]]] = found["difference"]
    words = topics.top_words(N_WORDS)
    return pd.DataFrame(
        [
            (topics.names[topic], words[topic], quotes(topic, column, sign))
            for (topic, column), sign in np.ndenumerate(signs)
        ],
        columns=["name", "words", "quotes"],
    )


def with_quotes(table: pd.DataFrame, quoted: pd.DataFrame, labels: list[Any]) -> pd.DataFrame:
    """Put the name after `topic`, and the words and quotes last."""
    columns = {label: column for column, label in enumerate(labels)}
    rows = table["topic"] * len(labels) + [columns[label] for label in table["label"].tolist()]
    table = pd.concat([table, quoted.iloc[rows].set_axis(table.index)], axis=1)
    table.insert(table.columns.get_loc("topic") + 1, "name", table.pop("name"))
    return table
