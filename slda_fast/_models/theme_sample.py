"""Texts as a ThemeModel shows them: phrases, quotes by mention, and explanations by word."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from slda_fast._interpret.drivers import Labelled, Measures, effects_of_mentions, shares_by_group
from slda_fast._interpret.explanation import (
    NO_WORDS,
    WORDING,
    Explanations,
    explain_by_topic,
    explained_outcomes,
)
from slda_fast._interpret.passages import Quoter, segments
from slda_fast._interpret.sample import TextSample
from slda_fast._interpret.topics import WORDS_TO_NAME_FROM, Topics
from slda_fast._interpret.words import top_columns
from slda_fast._models.predictor import ThemeInference, ThemePredictor
from slda_fast._models.quotes import Held, Quotes
from slda_fast._statistics.coding import Coding
from slda_fast._text.tokens import Tokens
from slda_fast._themes.codes import Codes

if TYPE_CHECKING:
    import pandas as pd

NO_THEME_WORDS = "(no word of any theme)"
_LEAST_TO_NAME = 0.03  # of the probability of the theme's likeliest word


@dataclass
class ThemeTopics(Topics):
    """Shows a word in its usual phrase, where the other word belongs to the theme too."""

    phrases: dict[int, tuple[int, str]] = field(default_factory=dict)
    automatic_names: list[str] = field(default_factory=list)  # "" goes by the top words
    telling: np.ndarray | None = None  # themes × words: their parts in the mentions
    is_masked: bool = field(default=True, kw_only=True)

    def top_columns(self, n_words: int, ranking: str = "distinctive") -> np.ndarray:
        """The label moves the topics' words, and the mentions' stay where they are."""
        if self.telling is None or ranking != "distinctive":
            return super().top_columns(n_words, ranking)
        ranks = self.telling + 1e-9 * self.model.components_
        return top_columns(ranks, self.model.topic_shares_, n_words, "probability")

    def shown_words(self, n_words: int, ranking: str = "distinctive") -> list[dict[int, Any]]:
        self.top_columns(n_words, ranking)  # checks the arguments as they were given
        candidates = self.top_columns(2 * max(n_words, 10), ranking).tolist()
        return [dict(list(self._in_phrases(columns).items())[:n_words]) for columns in candidates]

    def _words_to_name_from(self) -> list[list[Any]]:
        """A theme of one or two words is not named by what merely comes next."""
        found = [[name] * bool(name) for name in self.automatic_names]
        if all(found):
            return found
        for k, words in enumerate(self.shown_words(WORDS_TO_NAME_FROM)):
            theme = self.model.components_[k]
            likely = [w for c, w in words.items() if theme[c] >= _LEAST_TO_NAME * theme.max()]
            found[k] = found[k] or likely or list(words.values())
        return found

    def _in_phrases(self, columns: list[int]) -> dict[int, str]:
        shown: dict[int, str] = {}
        used: set[int] = set()
        for column in columns:
            partner, phrase = self.phrases.get(column, (-1, ""))
            if column in used:
                continue
            if partner in columns and partner not in used:
                shown[column] = phrase
                used.add(partner)
            else:
                shown[column] = self.words[column]
            used.add(column)
        return shown


class ClauseQuoter(Quoter):
    """A theme's quotes are clauses that mention it."""

    def __init__(self, quotes: Quotes) -> None:
        self._quotes = quotes

    def typical(self, topic: int, n_quotes: int, among: np.ndarray | None = None) -> dict[int, str]:
        return self._quotes.by_row(topic, n_quotes, among)


@dataclass
class ThemeSample(TextSample):
    """Texts whose effects, groups and quotes go by their mentions."""

    tokens: Tokens
    predictor: ThemePredictor

    @cached_property
    def inference(self) -> ThemeInference:
        return self.predictor.infer(self.tokens, self.counts)

    @cached_property
    def codes(self) -> Codes:
        """With no stances."""
        return self.predictor.read(self.tokens)[1].codes

    @cached_property
    def has_text(self) -> np.ndarray:
        return np.array([bool(text.strip()) for text in self.texts])

    @cached_property
    def quoter(self) -> Quoter:
        codes, spans = self.codes, self.predictor.clause_spans(self.texts)
        held = Held(self.texts, codes, spans, self.predictor, self.unmasked)
        return ClauseQuoter(Quotes(held, np.arange(len(codes.themes)), codes.themes, False))

    @property
    def model_name(self) -> str:
        return "ThemeModel"

    def measures(self, labelled: Labelled) -> Measures:
        codes, themes = self.codes, self.predictor.themes
        mentions = codes.clauses, codes.themes, codes.clause_starts
        coding = Coding.of(*mentions, themes.parents, themes.is_tone)
        return effects_of_mentions(coding, self.has_text, labelled, self.copies)

    def compare(self, groups: Any) -> pd.DataFrame:
        is_mentioned = np.where(self.has_text[:, None], self.codes.counts().toarray() > 0, np.nan)
        shares = shares_by_group(self.topics, is_mentioned, groups, self.is_seen)
        shares.attrs["of_mentions"] = True
        return shares

    def take(self, rows: list[int]) -> ThemeSample:
        texts = [self.texts[row] for row in rows]
        return replace(self, counts=self.counts[rows], texts=texts, tokens=self.tokens[rows])

    def explain(self, label: Any = None) -> Explanations:
        """The wording's row is what the words say beyond the themes' own prediction."""
        tokens, inference, spans = (
            self.tokens,
            self.inference,
            self.predictor.vectorizer.scanner.spans,
        )
        positions = explained_outcomes(inference, label)
        by_token, of_prior = self.predictor.by_token(tokens, self.counts, positions)

        explanations = explain_by_topic(inference, positions, [*self.topics.names, WORDING])
        for row, why in enumerate(explanations):
            own = slice(tokens.starts[row], tokens.starts[row + 1])
            numbers, places = np.unique(tokens.numbers[own], return_inverse=True)
            values = np.bincount(places, by_token[own], len(numbers)).tolist()
            by_word = {w: v for w, v in zip(tokens.words.tolist(numbers), values, strict=True) if v}
            why.segments = segments(self.texts[row], by_word, spans)
            if of_prior[row] or not by_word:
                by_word[NO_THEME_WORDS if by_word else NO_WORDS] = float(of_prior[row])
            why.word_contributions = dict(sorted(by_word.items(), key=lambda p: -abs(p[1])))
            total, by_theme = sum(by_word.values()), why.topic_contributions
            why.decision_value = why.intercept + total
            why.topic_shares = np.append(why.topic_shares, 0)
            why.topic_contributions = np.append(by_theme, total - by_theme.sum())
        return explanations
