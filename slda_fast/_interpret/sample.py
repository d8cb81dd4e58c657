"""Documents as a fitted model sees them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from slda_fast._interpret.drivers import Labelled, drivers_table
from slda_fast._interpret.explanation import Explanations, explain
from slda_fast._interpret.inference import Inference
from slda_fast._interpret.passages import FindTokens, Quoter, segments
from slda_fast._interpret.topics import Topics

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class Sample:
    """Documents given as word counts."""

    topics: Topics
    counts: Any

    @cached_property
    def inference(self) -> Inference:
        return self.topics.model.infer(self.counts)

    @property
    def proportions(self) -> np.ndarray:
        return self.inference.proportions

    @property
    def model_name(self) -> str:
        return type(self.topics.model).__name__

    def scores_of_parts(self, labelled: Labelled) -> dict[str, float]:
        """Return, by name, the score of any part of the model that can predict alone."""
        return {}

    def drivers(
        self, labelled: Labelled, n_words: int = 10, ranking: str = "distinctive", n_quotes: int = 3
    ) -> "pd.DataFrame":
        return drivers_table(self.topics, self.proportions, labelled, n_words, ranking)

    def explain(self, label: Any = None) -> Explanations:
        return explain(self.topics, self.counts, label)

    def take(self, rows: list[int]) -> "Sample":
        return Sample(self.topics, self.inference.counts[rows])

    def typical(self, topic: int, n_documents: int) -> dict[int, str]:
        """Return, by row, the words that tie the topic's most typical documents to it."""
        rows = np.argsort(-self.proportions[:, topic], kind="stable")[:n_documents].tolist()
        inference = self.topics.model.infer(self.take(rows).counts, by_entry=True)
        counts, shares = inference.counts, inference.entry_shares
        assert shares is not None
        described = {}
        for row, start, end in zip(rows, counts.indptr[:-1], counts.indptr[1:], strict=True):
            columns = counts.indices[start:end][np.argsort(-shares[start:end, topic])[:12]]
            if len(columns):
                described[row] = ", ".join(str(self.topics.words[c]) for c in columns)
        return described


@dataclass
class TextSample(Sample):
    """Documents whose text is known too."""

    texts: list[str]
    tokenize: FindTokens
    unmasked: bool = field(default=False, kw_only=True)

    @cached_property
    def _quoter(self) -> Quoter:
        lengths = np.asarray(self.counts.sum(axis=1)).ravel()
        return Quoter(
            self.topics, self.texts, lengths, self.proportions, self.tokenize, self.unmasked
        )

    def drivers(
        self, labelled: Labelled, n_words: int = 10, ranking: str = "distinctive", n_quotes: int = 3
    ) -> "pd.DataFrame":
        table = super().drivers(labelled, n_words, ranking)
        table["quotes"] = self._quoter.for_drivers(table, labelled, n_quotes)
        return table

    def explain(self, label: Any = None) -> Explanations:
        explanations = super().explain(label)
        for explanation, text in zip(explanations, self.texts, strict=True):
            explanation.segments = segments(text, explanation.word_contributions, self.tokenize)
        return explanations

    def take(self, rows: list[int]) -> "TextSample":
        texts = [self.texts[row] for row in rows]
        return replace(self, counts=self.counts[rows], texts=texts)

    def typical(self, topic: int, n_documents: int) -> dict[int, str]:
        return self._quoter.typical(topic, n_documents)
