"""The themes' names, words and quotes, added to the tables of numbers."""

import numpy as np
import pandas as pd

from slda_fast._interpret.passages import Quoter
from slda_fast._interpret.sample import topics_of
from slda_fast._models.theme_model import ThemeModel
from slda_fast._statistics.differences import Study
from slda_fast._themes.mentions import MENTION

N_WORDS = 10
N_QUOTES = 3
# With more than a few labels, only the leading drivers get quotes other than their theme's.
FEW_LABELS = 8
LEADING_DRIVERS = 32


def with_words(
    drivers: pd.DataFrame,
    model: ThemeModel,
    texts: list[str],
    mentions: np.ndarray,
    study: Study,
    rows: np.ndarray | slice,
    unmasked: bool,
) -> pd.DataFrame:
    """Add `name`, `words` and `quotes`. `texts` and `mentions` are those of the study's `rows`."""
    topics, strengths = topics_of(model), np.where(mentions >= MENTION, mentions, 0)
    quoter = Quoter.of_mentions(topics, texts, strengths, model.vectorizer_.spans, unmasked)
    signs = np.where(drivers["shows_effect"], drivers["difference"], 0)
    if len(study.labels) > FEW_LABELS:
        signs[np.flatnonzero(signs)[LEADING_DRIVERS:]] = 0
    outcomes, words = study.outcomes[rows], topics.top_words(N_WORDS)
    drivers = drivers.assign(
        words=[words[topic] for topic in drivers["topic"]],
        quotes=quoter.for_drivers(drivers, signs, outcomes, study.labels, study.rates, N_QUOTES),
    )
    drivers.insert(1, "name", [topics.names[topic] for topic in drivers["topic"]])
    return drivers


def with_words_of(table: pd.DataFrame, drivers: pd.DataFrame) -> pd.DataFrame:
    """Give each row the `name`, `words` and `quotes` that its theme and label have in `drivers`."""
    key = ["topic", "label"]
    table = table.merge(drivers[[*key, "name", "words", "quotes"]], how="left", on=key)
    table.insert(table.columns.get_loc("topic") + 1, "name", table.pop("name"))
    return table
