"""Documents as a fitted model sees them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from sklearn.utils import check_scalar

from slda_fast._evaluation.copies import Copies
from slda_fast._evaluation.seen_rows import unseen
from slda_fast._interpret.drivers import (
    Labelled,
    Measures,
    drivers_table,
    effects_of_shares,
    shares_by_group,
)
from slda_fast._interpret.explanation import Explanations, explain
from slda_fast._interpret.inference import Inference
from slda_fast._interpret.passages import FindTokens, Quoter
from slda_fast._interpret.segments import segments
from slda_fast._interpret.topics import Topics
from slda_fast._targets import Labels, summary_labels

if TYPE_CHECKING:
    import pandas as pd


class Interpretable(Protocol):
    """An estimator or a model of text. All that interprets one goes through these two hooks."""

    def _topics(self) -> Topics: ...

    def _sample(self, documents: Any, /) -> "Sample": ...


def topics_of(model: Interpretable) -> Topics:
    return model._topics()


def sample_of(model: Interpretable, documents: Any) -> "Sample":
    """Read documents in the form that the model's `predict` takes."""
    return model._sample(documents)


class RowChecks(NamedTuple):
    """How a model vets the rows of a sample, if it is to be measured on them."""

    seen: Callable[[], np.ndarray]  # whether it has learnt from each one's label
    copies: Callable[[], Copies]
    answers: Callable[[Any], Any] = lambda y: y  # of labels: less those that mean no answer


@dataclass
class Sample:
    """Documents given as word counts."""

    topics: Topics
    checks: RowChecks
    counts: Any

    @property
    def documents(self) -> Any:
        """The documents, as the model takes them."""
        return self.counts

    @cached_property
    def is_seen(self) -> np.ndarray:
        is_seen = self.checks.seen()
        return self.copies.with_copies(is_seen) if is_seen.any() else is_seen

    @cached_property
    def copies(self) -> Copies:
        return self.checks.copies()

    @cached_property
    def inference(self) -> Inference:
        return self.topics.model.infer(self.counts)

    @property
    def proportions(self) -> np.ndarray:
        return self.inference.proportions

    @property
    def model_name(self) -> str:
        return type(self.topics.model).__name__

    def labels(self, y: Any) -> Labels:
        missing_label = getattr(self.topics.model, "missing_label", None)
        labels = summary_labels(self.checks.answers(y), missing_label, self.topics.target)
        if len(labels) != len(self.proportions):
            raise ValueError(
                f"There are {len(self.proportions)} documents but {len(labels)} labels."
            )
        if not labels.labelled.any():
            raise ValueError("No document has a label, so there is nothing to measure.")
        return labels

    def labelled(self, y: Any) -> Labelled:
        target, labels = self.topics.target, self.labels(y)
        rows = np.flatnonzero(unseen(self.is_seen, labels.labelled))
        return Labelled(target, labels, target.outcomes(labels), rows)

    def drivers(
        self, labelled: Labelled, n_words: int = 10, ranking: str = "distinctive", n_quotes: int = 3
    ) -> "pd.DataFrame":
        return drivers_table(self.topics, self.measures(labelled), labelled, n_words, ranking)

    def measures(self, labelled: Labelled) -> Measures:
        return effects_of_shares(self.proportions, labelled, self.copies)

    def compare(self, groups: Any) -> "pd.DataFrame":
        return shares_by_group(self.topics, self.proportions, groups, self.is_seen)

    def explain(self, label: Any = None) -> Explanations:
        return explain(self.topics, self.counts, label)

    def take(self, rows: list[int]) -> "Sample":
        return replace(self, counts=self.inference.counts[rows])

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

    @property
    def documents(self) -> list[str]:
        return self.texts

    @cached_property
    def _quoter(self) -> Quoter:
        lengths = self.inference.lengths
        return Quoter(
            self.topics, self.texts, lengths, self.proportions, self.tokenize, self.unmasked
        )

    def drivers(
        self, labelled: Labelled, n_words: int = 10, ranking: str = "distinctive", n_quotes: int = 3
    ) -> "pd.DataFrame":
        """Each row's quotes come from the side of its label that the topic drives, if any."""
        table = super().drivers(labelled, n_words, ranking)
        check_scalar(n_quotes, "n_quotes", Integral, min_val=0)
        deviations = np.ma.masked_invalid(labelled.unseen_outcomes).anom(axis=0).filled(0)
        by_label = dict(zip(labelled.names, deviations.T, strict=True))
        signs = np.where(table["shows_effect"], table["effect"], 0)
        if labelled.target.is_rate and len(by_label) > 2:
            signs = np.maximum(signs, 0)  # one of many classes has no other side to speak of
        of_topic, quotes = cache(self.typical), []
        for topic, label, sign in zip(table["topic"], table["label"], signs, strict=True):
            found = {}
            if sign:
                found = self.typical(topic, n_quotes, np.flatnonzero(sign * by_label[label] > 0))
            quotes.append(list((found or of_topic(topic, n_quotes)).values()))
        table["quotes"] = quotes
        return table

    def explain(self, label: Any = None) -> Explanations:
        explanations = super().explain(label)
        for explanation, text in zip(explanations, self.texts, strict=True):
            explanation.segments = segments(
                text, explanation.word_contributions, self.tokenize(text)
            )
        return explanations

    def take(self, rows: list[int]) -> "TextSample":
        texts = [self.texts[row] for row in rows]
        return replace(self, counts=self.counts[rows], texts=texts)

    def typical(
        self, topic: int, n_documents: int, among: np.ndarray | None = None
    ) -> dict[int, str]:
        """Return quotes by row, from all the rows or from those `among` some."""
        return self._quoter.typical(topic, n_documents, among)
