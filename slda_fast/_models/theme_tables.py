"""From numbered terms to tables with names, stances and quotes."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from slda_fast._interpret.topics import Topics
from slda_fast._models.predictor import ThemePredictor
from slda_fast._models.quotes import Held, Quotes
from slda_fast._report.description import Description
from slda_fast._statistics.coding import Coding
from slda_fast._statistics.differences import Study
from slda_fast._statistics.shares import shares
from slda_fast._themes.codes import COMPLAINT, PRAISE, Codes

N_WORDS = 10


def catalogue(topics: Topics, model: ThemePredictor) -> pd.DataFrame:
    """Return each theme's `topic`, `name`, `words`, `parent` and `kind`, in order of number."""
    parents = pd.Series(model.themes.parents, dtype="Int64")
    return pd.DataFrame(
        {
            "topic": np.arange(len(parents)),
            "name": topics.names,
            "words": topics.top_words(N_WORDS),
            "parent": parents.mask(parents < 0),
            "kind": model.themes.kinds,
        }
    )


class Terms(NamedTuple):
    """What a table's rows are about: the K themes, or their K praises and then K complaints."""

    themes: pd.DataFrame  # the catalogue
    by_stance: bool

    def of_mentions(self, codes: Codes) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions of the mentions that count, and their terms."""
        if not self.by_stance:
            return np.arange(len(codes.themes)), codes.themes
        chosen = np.flatnonzero(codes.stances)
        return chosen, codes.themes[chosen] + codes.n_themes * (codes.stances[chosen] == COMPLAINT)

    def coding(self, codes: Codes) -> Coding:
        parents = self.themes["parent"].to_numpy(np.intp, na_value=-1)
        is_tone = self.themes["kind"].to_numpy() == "tone"
        if self.by_stance:
            parents = np.append(parents, np.where(parents < 0, -1, parents + len(parents)))
            is_tone = np.tile(is_tone, 2)
        chosen, terms = self.of_mentions(codes)
        return Coding.of(codes.clauses[chosen], terms, codes.clause_starts, parents, is_tone)

    def quotes(self, held: Held) -> Quotes:
        return Quotes(held, *self.of_mentions(held.codes), self.by_stance)

    def quoted(
        self, table: pd.DataFrame, quotes: Quotes, outcomes: np.ndarray, about: Description
    ) -> pd.DataFrame:
        """Add `quotes`, from texts whose outcome bears out the row's stance or effect."""
        if not about.outcomes:
            return table.assign(quotes=[quotes.typical(term) for term in table["topic"]])
        centred = {o.label: row - o.mean for o, row in zip(about.outcomes, outcomes.T, strict=True)}
        if self.by_stance and (headline := about.headline):
            signs = headline.good * np.where(table["topic"] < len(self.themes), PRAISE, COMPLAINT)
            labels = [headline.label] * len(table)
        else:
            signs, labels = np.where(table["shows_effect"], table["difference"], 0), table["label"]
        rows = zip(table["topic"], labels, signs, strict=True)
        return table.assign(
            quotes=[quotes.typical(term, centred[y], sign) for term, y, sign in rows]
        )

    def named(self, table: pd.DataFrame, quoted: pd.DataFrame | None = None) -> pd.DataFrame:
        """Put each term's theme and stance in place of its number, and add its row's quotes."""
        side, topic = np.divmod(table["topic"].to_numpy(), len(self.themes))
        themes, key = self.themes.iloc[topic].reset_index(drop=True), ["topic", "label"]
        named = table.assign(topic=topic, **themes[["kind", "parent", "words"]])
        if quoted is not None:
            named["quotes"] = table[key].merge(quoted[[*key, "quotes"]], "left", key)["quotes"]
        after = named.columns.get_loc("topic") + 1
        if self.by_stance:
            named.insert(after, "stance", np.where(side, "complaint", "praise"))
        named.insert(after, "name", themes["name"])
        return named


def themes_table(
    themes: pd.DataFrame, study: Study, stances: Study | None, quotes: Quotes
) -> pd.DataFrame:
    """Return a row for each theme, the most mentioned first."""
    share, sides = shares(study.mentioned, study.rows), np.full(2 * len(themes), np.nan)
    low, high = share.interval()
    if stances is not None:
        sides = shares(stances.mentioned, stances.rows).share
    table = themes.assign(
        n_mentions=study.mentioned.getnnz(axis=0).astype(np.int64),
        mentions=share.share,
        mentions_low=low,
        mentions_high=high,
        praise=sides[: len(themes)],
        complaints=sides[len(themes) :],
        quotes=[quotes.typical(topic) for topic in themes["topic"]],
    )
    return table.sort_values("mentions", ascending=False, kind="stable", ignore_index=True)
