"""Texts as a ThemeModel shows them: phrases, quotes by mention, and explanations by word."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from slda_fast._interpret.drivers import Labelled, Measures, effects_of_mentions, shares_by_group
from slda_fast._interpret.explanation import Explanations
from slda_fast._interpret.sample import TextSample
from slda_fast._interpret.topics import Topics
from slda_fast._models.explained import explained
from slda_fast._models.predictor import ThemeInference, ThemePredictor
from slda_fast._models.quotes import Held, Quotes
from slda_fast._statistics.coding import Coding
from slda_fast._text.tokens import Tokens
from slda_fast._themes.codes import Codes
from slda_fast._themes.shown import ShownThemes

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class ThemeTopics(Topics):
    """The themes, with the words and the names that a predictor shows."""

    shown: ShownThemes = field(kw_only=True)
    is_masked: bool = field(default=True, kw_only=True)

    def top_columns(self, n_words: int, ranking: str = "distinctive") -> np.ndarray:
        return self.shown.top_columns(n_words, ranking)

    def shown_words(self, n_words: int, ranking: str = "distinctive") -> list[dict[int, Any]]:
        return self.shown.shown_words(n_words, ranking)

    @cached_property
    def names(self) -> list[str]:
        return list(self.shown.names)


@dataclass
class ThemeSample(TextSample):
    """Texts whose effects, groups and quotes go by their mentions."""

    tokens: Tokens
    predictor: ThemePredictor

    @cached_property
    def inference(self) -> ThemeInference:
        return self.predictor.infer(self.tokens)

    @cached_property
    def codes(self) -> Codes:
        return self.predictor.codes(self.tokens)

    @cached_property
    def has_text(self) -> np.ndarray:
        return np.array([bool(text.strip()) for text in self.texts])

    @cached_property
    def held(self) -> Held:
        spans = self.predictor.clause_spans(self.texts)
        return Held(self.texts, self.codes, spans, self.predictor, self.unmasked)

    @cached_property
    def quotes(self) -> Quotes:
        themes = self.codes.themes
        return Quotes(self.held, np.arange(len(themes)), themes, by_stance=False)

    def typical(
        self, topic: int, n_documents: int, among: np.ndarray | None = None
    ) -> dict[int, str]:
        """A theme's quotes are clauses that mention it."""
        return self.quotes.by_row(topic, n_documents, among)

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
        return explained(self.predictor, self.texts, label)
