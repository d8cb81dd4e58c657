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
from slda_fast._interpret.topics import Topics
from slda_fast._models.predictor import ThemeInference, ThemePredictor
from slda_fast._models.quotes import Held, Quotes
from slda_fast._statistics.coding import Coding
from slda_fast._text.tokens import Tokens
from slda_fast._themes.codes import Codes
from slda_fast._themes.shown import ShownThemes

if TYPE_CHECKING:
    import pandas as pd

NO_THEME_WORDS = "(no word of any theme)"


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
        return self.predictor.infer(self.tokens)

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
        return explained(self.predictor, self.texts, label)


def explained(model: ThemePredictor, texts: list[str], label: Any) -> Explanations:
    """The wording's row is what the words say beyond the themes' own prediction."""
    tokens, places = model.vectorizer.scanner.locate(texts)
    inference = model.infer(tokens)
    positions = explained_outcomes(inference, label)
    by_token, of_prior = model.by_token(inference, positions)
    explanations = explain_by_topic(inference, positions, [*model.shown.names, WORDING])

    shares = np.zeros((2, len(texts), inference.proportions.shape[1] + 1))
    spellings, starts = np.array(tokens.words.tolist(), object), tokens.starts.tolist()
    for row, why in enumerate(explanations):
        own = slice(starts[row], starts[row + 1])
        words = spellings[tokens.numbers[own]].tolist()
        by_word = dict.fromkeys(words, 0.0)
        for word, part in zip(words, by_token[own].tolist(), strict=True):
            by_word[word] += part
        by_word = {word: value for word, value in by_word.items() if value}
        why.segments = segments(texts[row], by_word, zip(words, *places[own].T.tolist()))  # noqa: B905
        if of_prior[row] or not by_word:
            by_word[NO_THEME_WORDS if by_word else NO_WORDS] = float(of_prior[row])
        why.word_contributions = dict(sorted(by_word.items(), key=lambda p: -abs(p[1])))
        of_words = sum(by_word.values())
        shares[0, row, :-1], shares[1, row, :-1] = why.topic_shares, why.topic_contributions
        shares[1, row, -1] = of_words - (why.decision_value - why.intercept)
        why.topic_shares, why.topic_contributions = shares[0, row], shares[1, row]
        why.decision_value = why.intercept + of_words
    return explanations
