"""Labelled texts, tokenised once and kept in parts: one in memory, or many on disk or a cluster."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._evaluation.copies import Copies
from slda_fast._execution import Rows, Shard, Statistics, Team, open_corpus
from slda_fast._execution.corpus import LabelledCounts
from slda_fast._execution.parts import MemoryParts, Parts, PartSize, Pending
from slda_fast._targets import Labels, LabelTally, Target
from slda_fast._targets.tallies import joined_tallies, tally_labels
from slda_fast._text.characters import RULES
from slda_fast._text.copies import copies_of, ends_of, fingerprints
from slda_fast._text.detection import find_languages
from slda_fast._text.languages import language_codes
from slda_fast._text.tokenizer import Tokenizer
from slda_fast._text.tokens import Tokens
from slda_fast._themes.vocabulary import HANDLE

Result = TypeVar("Result")
Encoder = Callable[[Labels, NDArray[np.float64]], Rows]
Fingerprints = tuple[NDArray[np.uint64], NDArray[np.uint32]]  # of whole texts, and of their ends

# A few giant texts must not leave too few in a sample: this many, or this fraction of its most.
_LEAST_SAMPLED_TEXTS, _MOST_SHORTFALL = 1000, 6


@dataclass(frozen=True)
class TextPart:
    texts: list[str]
    tokens: Tokens
    copies: Copies
    labels: Labels
    weights: NDArray[np.float64]
    languages: Counter[str]  # about how many of the texts are in each

    @classmethod
    def read(
        cls,
        texts: list[str],
        labels: Labels,
        weights: NDArray[np.float64],
        language: Any,
        punctuation: bool,
        n_jobs: int | None,
        rules: int = RULES,
    ) -> TextPart:
        """`language` is the model's parameter, or the `languages` of an earlier reading."""
        if isinstance(language, str) and language == "auto":
            language = find_languages(texts)
        elif not isinstance(language, Counter):
            language = Counter(language_codes(language))
        tokens = Tokenizer(_commonest(language), punctuation, rules).tokenize(texts, n_jobs)
        return cls(texts, tokens, copies_of(tokens), labels, weights, language)

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: NDArray[np.intp]) -> TextPart:
        """The texts at these places, which must be in rising order."""
        if len(rows) == len(self):
            return self
        texts = [self.texts[row] for row in rows.tolist()]
        others = self.tokens[rows], self.copies[rows], self.labels[rows], self.weights[rows]
        return TextPart(texts, *others, self.languages)

    def for_storage(self) -> TextPart:
        """With only the @names of its texts, which are all that their tokens do not show."""
        names = ["".join(f" @{name}" for name in HANDLE.findall(t)) for t in self.texts]
        self.copies.groups  # noqa: B018  (found once, and stored with the part)
        return replace(self, texts=names)

    @property
    def is_used(self) -> NDArray[np.bool_]:
        return self.weights > 0

    @property
    def is_labelled(self) -> NDArray[np.bool_]:
        return self.is_used & self.labels.labelled

    @property
    def fingerprints(self) -> Fingerprints:
        """Of the texts whose labels a model would learn from."""
        return fingerprints(self.tokens)[self.is_labelled], ends_of(self.tokens)[self.is_labelled]

    def size(self, is_counted: Any = slice(None)) -> PartSize:
        lengths = np.diff(self.tokens.starts)[is_counted]
        return PartSize(len(lengths), int(lengths.sum()))

    def rows(self, encode: Encoder, n_targets: int) -> Rows:
        """With no label, a part cannot tell the labels' form, so it is not asked."""
        if not self.labels.labelled.any():
            return Rows.unlabelled(len(self), n_targets, self.weights)
        return encode(self.labels, self.weights)


class SampledTexts(NamedTuple):
    """Some texts from every part, brought together."""

    texts: list[str]
    tokens: Tokens
    rows: Rows


class PartSummary(NamedTuple):
    """What a fit knows of a part without reading it again."""

    languages: Counter[str]
    size: PartSize
    used: PartSize
    labelled: PartSize
    weight: float
    fingerprints: Fingerprints


@dataclass(frozen=True)
class TextParts:
    parts: Parts
    summaries: list[PartSummary]
    tally: LabelTally  # the labels, or one of each with its weight
    whole: TextPart | None = None  # the only part, if it is in memory

    @classmethod
    def in_memory(cls, part: TextPart) -> TextParts:
        tally = LabelTally(part.labels, part.weights)
        return cls(MemoryParts(part), [_summarise(part)], tally, part)

    @classmethod
    def stored(cls, parts: Parts, task: str) -> TextParts:
        found = parts.gather(_summarise_with_tally, task)
        summaries = [summary for summary, _ in found]
        if not sum(summary.used.n_documents for summary in summaries):
            raise ValueError("There are no texts to learn from, or every weight is zero.")
        weight = sum(summary.weight for summary in summaries)
        return cls(parts, summaries, joined_tallies([tally for _, tally in found], weight))

    @cached_property
    def languages(self) -> Counter[str]:
        """Each part has told its own."""
        told = [summary.languages for summary in self.summaries if summary.size.n_tokens]
        return sum(told, Counter()) or self.summaries[0].languages

    @property
    def language(self) -> str:
        return _commonest(self.languages)

    @property
    def differs_in_casing(self) -> bool:
        """Whether the parts' languages gave them unlike rules for capitals."""
        codes = [_commonest(s.languages) for s in self.summaries if s.size.n_tokens]
        return len({Tokenizer(code).has_dotless_i for code in [*codes, self.language]}) > 1

    @property
    def n_texts(self) -> int:
        return sum(summary.size.n_documents for summary in self.summaries)

    @property
    def n_used(self) -> int:
        return sum(summary.used.n_documents for summary in self.summaries)

    @property
    def fingerprints(self) -> Fingerprints:
        keys, ends = zip(*(summary.fingerprints for summary in self.summaries), strict=True)
        return np.concatenate(keys), np.concatenate(ends)

    def on_sample(
        self,
        use: Callable[[SampledTexts], Result],
        target: Target,
        most: PartSize,
        needs_label: bool = False,
    ) -> Pending[Result]:
        """`use` of a random sample of the texts that have a weight. A cluster's workers run it."""
        sizes = [summary.labelled if needs_label else summary.used for summary in self.summaries]
        places = sampled_places(PartSize(*np.sum(sizes, axis=0).tolist()), most)
        firsts = np.cumsum([0] + [size.n_documents for size in sizes])[:-1]
        pieces = np.split(places, np.searchsorted(places, firsts[1:]))
        by_part = [piece - first for piece, first in zip(pieces, firsts, strict=True)]
        labels, weights = self.tally
        first = np.flatnonzero(labels.labelled)[:1]
        n_targets = target.encode(labels[first], weights[first]).targets.shape[1]
        return self.parts.reduce(
            partial(_take, target, n_targets, needs_label), by_part, _joined, use
        )

    def counts(
        self,
        count: Callable[[Any, Tokens], sparse.csr_matrix],
        counter: Any,
        n_words: int,
        target: Target,
        encode: Encoder | None = None,
    ) -> LabelledCounts:
        """The corpus whose matrix is `count(counter, tokens)`. `counter` may be a Pending."""
        encode = encode or target.encode
        tally, sizes = encode(*self.tally), [summary.size for summary in self.summaries]
        arguments = count, counter, encode, tally.targets.shape[1]
        return self.parts.counts(_counted, arguments, sizes, n_words, target, tally)


def _commonest(languages: Counter[str]) -> str:
    return max(languages, key=languages.__getitem__, default="en")


def sampled_places(size: PartSize, most: PartSize) -> NDArray[np.intp]:
    """The sorted places of a random sample, which depends on nothing but the sizes."""
    n_texts, n_tokens = size
    n_wanted = min(most.n_documents, n_texts * most.n_tokens // max(n_tokens, 1))
    n_wanted = max(n_wanted, min(_LEAST_SAMPLED_TEXTS, most.n_documents // _MOST_SHORTFALL))
    if n_wanted >= n_texts:
        return np.arange(n_texts)
    return np.sort(np.random.default_rng(0).choice(n_texts, n_wanted, replace=False))


def count_wordless(counts: LabelledCounts) -> int:
    """The number of texts that have no word of the vocabulary."""
    with open_corpus(counts, counts.tally, 1) as corpus:
        return corpus.total(_count_wordless)["n_wordless"]


# The tasks, which run beside the parts.


def _summarise(part: TextPart) -> PartSummary:
    sizes = part.size(), part.size(part.is_used), part.size(part.is_labelled)
    return PartSummary(part.languages, *sizes, float(part.weights.sum()), part.fingerprints)


def _summarise_with_tally(part: TextPart, task: str) -> tuple[PartSummary, LabelTally]:
    return _summarise(part), tally_labels(part.labels, part.weights, task)


def _take(
    target: Target, n_targets: int, needs_label: bool, part: TextPart, places: NDArray[np.intp]
) -> SampledTexts:
    taken = part[np.flatnonzero(part.is_labelled if needs_label else part.is_used)[places]]
    tokens = taken.tokens if taken is part else taken.tokens.compacted()
    return SampledTexts(taken.texts, tokens, taken.rows(target.encode, n_targets))


def _joined(*samples: SampledTexts) -> SampledTexts:
    texts, tokens, rows = zip(*samples, strict=True)
    return SampledTexts(list(chain.from_iterable(texts)), Tokens.joined(tokens), Rows.joined(rows))


def _counted(
    part: TextPart,
    count: Callable[[Any, Tokens], sparse.csr_matrix],
    counter: Any,
    encode: Encoder,
    n_targets: int,
) -> Shard:
    rows = replace(part.rows(encode, n_targets), copy_keys=part.copies.shared_keys)
    return Shard.from_matrix(count(counter, part.tokens), rows)


def _count_wordless(shard: Shard, _team: Team, _state: None) -> Statistics:
    return {"n_wordless": int(np.count_nonzero(shard.lengths == 0))}
