"""Labelled texts, tokenised once and kept in parts, on disk or on a cluster's workers."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._execution import Rows, Shard, Statistics, Team, open_corpus
from slda_fast._execution.corpus import LabelledCounts
from slda_fast._execution.parts import Parts, PartSize
from slda_fast._targets import Labels, LabelTally, check_sample_weight, text_labels
from slda_fast._targets.tallies import joined_tallies, tally_labels
from slda_fast._text import languages
from slda_fast._text.copies import copies_of, fingerprints
from slda_fast._text.inputs import as_strings
from slda_fast._text.tokenizer import Tokenizer
from slda_fast._text.tokens import Tokens
from slda_fast._themes.vocabulary import HANDLE

# Given a function of some texts, their labels, their weights or None, and a number of threads,
# it makes a part from each batch of a corpus.
Source = Callable[[Callable[..., Any]], Parts]
Encoder = Callable[[Labels, NDArray[np.float64]], Rows]


class TextPart(NamedTuple):
    tokens: Tokens
    labels: Labels
    weights: NDArray[np.float64]
    language: str
    handles: dict[int, str]  # the @names of each text that has any, which its tokens do not show
    copy_keys: NDArray[np.uint64]  # as in Rows

    @property
    def is_used(self) -> NDArray[np.bool_]:
        return self.weights > 0

    @property
    def is_labelled(self) -> NDArray[np.bool_]:
        return self.is_used & self.labels.labelled

    def size(self, is_counted: Any = slice(None)) -> PartSize:
        lengths = np.diff(self.tokens.starts)[is_counted]
        return PartSize(len(lengths), int(lengths.sum()))

    def rows(self, encode: Encoder, n_targets: int, chosen: Any = slice(None)) -> Rows:
        """With no label, a part cannot tell the labels' form, so it is not asked."""
        labels, weights = self.labels[chosen], self.weights[chosen]
        if not labels.labelled.any():
            return Rows.unlabelled(len(weights), n_targets, weights)
        return encode(labels, weights)


class PartSummary(NamedTuple):
    """What the fit knows of a part without reading it again."""

    language: str
    size: PartSize
    used: PartSize
    labelled: PartSize
    weight: float
    tally: LabelTally
    fingerprints: NDArray[np.uint64]  # of the labelled texts


@dataclass(frozen=True)
class TextParts:
    parts: Parts
    summaries: list[PartSummary]
    language: str

    @classmethod
    def read(cls, source: Source, language: str, punctuation: bool, task: str) -> TextParts:
        """With a `language` of "auto" each part tells its own, and that of most tokens wins."""
        code = None if _is_auto(language) else languages.language_code(language)
        parts = source(partial(_read, code, punctuation))
        summaries = parts.gather(_summarise, task)
        if not sum(summary.used.n_documents for summary in summaries):
            raise ValueError("There are no texts to learn from, or every weight is zero.")
        votes: Counter[str] = Counter()
        for summary in summaries:
            votes[summary.language] += summary.size.n_tokens
        code = votes.most_common(1)[0][0]
        if len({Tokenizer(other)._has_dotless_i for other in +votes}) > 1:
            return cls.read(source, code, punctuation, task)
        return cls(parts, summaries, code)

    @property
    def n_texts(self) -> int:
        return sum(summary.size.n_documents for summary in self.summaries)

    @property
    def n_used(self) -> int:
        return sum(summary.used.n_documents for summary in self.summaries)

    @property
    def tally(self) -> LabelTally:
        weight = sum(summary.weight for summary in self.summaries)
        return joined_tallies([summary.tally for summary in self.summaries], weight)

    @property
    def fingerprints(self) -> NDArray[np.uint64]:
        return np.concatenate([summary.fingerprints for summary in self.summaries])

    def counts(
        self,
        count: Callable[[Any, Tokens], Any],
        counter: Any,
        n_words: int,
        encode: Encoder,
        target: Any,
        tally: Rows,
    ) -> LabelledCounts:
        """The corpus whose matrix is `count(counter, tokens)`. `counter` may be a Pending."""
        arguments = count, counter, encode, tally.targets.shape[1]
        sizes = [summary.size for summary in self.summaries]
        return self.parts.counts(
            _counted, *arguments, sizes=sizes, n_words=n_words, target=target, tally=tally
        )


def count_wordless(counts: sparse.csr_matrix | LabelledCounts) -> int:
    """The number of texts that have no word of the vocabulary."""
    if not isinstance(counts, LabelledCounts):
        return int(np.count_nonzero(np.diff(counts.indptr) == 0))
    with open_corpus(counts, counts.tally, 1) as corpus:
        return corpus.total(_count_wordless)["n_wordless"]


def by_part(places: NDArray[np.intp], sizes: Sequence[PartSize]) -> list[NDArray[np.intp]]:
    """Sorted places among all the parts' documents, as places within each part."""
    firsts = np.cumsum([0] + [size.n_documents for size in sizes])[:-1]
    pieces = np.split(places, np.searchsorted(places, firsts[1:]))
    return [piece - first for piece, first in zip(pieces, firsts, strict=True)]


def in_language(model: Any, language: str, n_texts: int) -> Any:
    """The model's unfitted vectoriser, for a corpus whose language is known."""
    return copy.copy(model).set_params(language=language)._new_vectorizer([], n_texts)


def _is_auto(language: Any) -> bool:
    return isinstance(language, str) and language == "auto"


def _read(
    language: str | None, punctuation: bool, texts: Any, y: Any, weights: Any, n_jobs: int | None
) -> TextPart:
    strings = as_strings(texts)
    labels = text_labels(y) if len(y) else Labels(np.zeros(0), np.zeros(0, bool))
    if len(strings) != len(labels):
        raise ValueError(
            f"A partition has {len(strings)} texts but {len(labels)} labels. Take both from one "
            "DataFrame, or give the labels in memory."
        )
    language = language or languages.detect_language(strings)
    tokens = Tokenizer(language, punctuation).tokenize(strings, n_jobs)
    # A part may have no weight at all, which the whole corpus may not.
    weights = np.append(np.ones(len(labels)) if weights is None else weights, 1)
    handles = {
        row: " ".join(found[0] for found in HANDLE.finditer(text))
        for row, text in enumerate(strings)
        if "@" in text
    }
    checked = check_sample_weight(weights, len(labels) + 1)[:-1]
    return TextPart(tokens, labels, checked, language, handles, copies_of(tokens).shared_keys)


def _summarise(part: TextPart, task: str) -> PartSummary:
    sizes = part.size(), part.size(part.is_used), part.size(part.is_labelled)
    tally = tally_labels(part.labels, part.weights, task)
    keys = fingerprints(part.tokens)[part.is_labelled]
    return PartSummary(part.language, *sizes, float(part.weights.sum()), tally, keys)


def _counted(
    part: TextPart,
    count: Callable[[Any, Tokens], Any],
    counter: Any,
    encode: Encoder,
    n_targets: int,
) -> Shard:
    rows = replace(part.rows(encode, n_targets), copy_keys=part.copy_keys)
    return Shard.from_matrix(count(counter, part.tokens), rows)


def _count_wordless(shard: Shard, _team: Team, _state: None) -> Statistics:
    return {"n_wordless": int(np.count_nonzero(shard.lengths == 0))}
