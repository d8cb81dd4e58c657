"""A corpus that is ready for a ThemeModel to be trained on, wherever its texts are kept.

The start and the wording's vocabulary each come from a bounded sample of the texts. The two are
learnt side by side, on threads or on a cluster's workers.
"""

from __future__ import annotations

import copy
import warnings
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._execution.corpus import LabelledCounts, MemoryCounts
from slda_fast._execution.parts import PartSize
from slda_fast._execution.threads import side_by_side, usable_threads
from slda_fast._kernels.tokenizer import Words
from slda_fast._models.texts import SampledTexts, TextPart, TextParts
from slda_fast._targets import Target
from slda_fast._text.tokens import Tokens
from slda_fast._themes.theme_start import StartSettings, ThemeStart
from slda_fast._wording.model import Features
from slda_fast._wording.vocabulary import WordingVocabulary
from slda_fast._wording.word_vectors import VectorSource

# The themes' vocabulary, their start and their mentions come from this much text.
START_SAMPLE = PartSize(30_000, 1_200_000)
STANCE_SAMPLE = PartSize(2_000, 60_000)  # and the middle between praise and complaint from this
# A sample of this size has about as many pairs in two texts or more as the wording has room for.
_WORDING_SAMPLE = PartSize(6_000_000, 6_000_000)
_ANY_OTHER_WORD = " "  # it has no features


class WordingColumns(NamedTuple):
    """The words that the sample lacks share the last of `words`."""

    vocabulary: WordingVocabulary
    words: Words
    features: Features


class PreparedCorpus:
    """The tokens, the themes' start, and the counts for the themes and for the wording.

    The two matrices have the same texts in the same shards, so that both hold back the same rows.
    Each is made when it is first asked for, since a comparison of themes needs no wording.
    """

    def __init__(
        self,
        texts: TextParts,
        target: Target,
        settings: StartSettings,
        vectors: VectorSource,
        n_jobs: int | None = 1,
        warns_of_seeds: bool = True,
    ) -> None:
        """With several threads, texts in memory have their wording counted at once."""
        self.texts, self.target, self.settings = texts, target, settings
        self.vectors, self._warns_of_seeds = vectors, warns_of_seeds
        learn = partial(_learn_start, settings, texts.n_used)
        start = partial(texts.on_sample, learn, target, START_SAMPLE)
        if texts.whole is not None and usable_threads(n_jobs) > 1:
            self._started = side_by_side(start, lambda: self.wording, n_jobs)[0]
        else:
            self._started = start()

    @cached_property
    def start(self) -> ThemeStart:
        start = self._started.result()
        for warning in start.warnings * self._warns_of_seeds:
            warnings.warn(warning, stacklevel=2)
        return start

    @cached_property
    def theme_counts(self) -> LabelledCounts:
        counts, whole = self.start.counts, self.texts.whole
        if whole is not None and len(whole) == counts.shape[0]:  # the sample is all of them
            return self.texts.counts(_already_counted, counts, counts.shape[1], self.target)
        return self.texts.counts(_count_themes, self._started, counts.shape[1], self.target)

    @cached_property
    def wording(self) -> tuple[WordingColumns, LabelledCounts]:
        least_texts, whole = self.settings.vectorizer.least_sharing, self.texts.whole
        learn = partial(_learn_wording, self.target.n_outputs, least_texts, self.vectors)
        # Texts in memory need no sample, and those with no label may still have word vectors.
        most = _WORDING_SAMPLE if whole is None else whole.size()
        columns = self.texts.on_sample(learn, self.target, most, needs_label=whole is None)
        features = columns.result().features
        n_columns = features.n_words + features.n_pairs
        return columns.result(), self.texts.counts(_count_wording, columns, n_columns, self.target)

    # Only for texts in memory.

    @property
    def part(self) -> TextPart:
        assert self.texts.whole is not None
        return self.texts.whole

    @cached_property
    def theme_matrix(self) -> sparse.csr_matrix:
        assert isinstance(self.theme_counts, MemoryCounts)
        return self.theme_counts.shard.matrix()

    def themes_among(self, is_kept: NDArray[np.bool_]) -> LabelledCounts:
        """`theme_counts`, in which only these texts have a weight and a label."""
        return _among(self.theme_counts, is_kept)

    def among(self, is_kept: NDArray[np.bool_]) -> PreparedCorpus:
        """The same start and vocabularies, to be trained on only these texts."""
        corpus, (columns, counts) = copy.copy(self), self.wording
        corpus.theme_counts = self.themes_among(is_kept)
        corpus.wording = columns, _among(counts, is_kept)
        return corpus


def _among(counts: LabelledCounts, is_kept: NDArray[np.bool_]) -> MemoryCounts:
    assert isinstance(counts, MemoryCounts)
    rows = counts.shard.rows.among(is_kept)
    return MemoryCounts(replace(counts.shard, **vars(rows)), counts.target)


# The tasks, which run beside the texts.


def _learn_start(settings: StartSettings, n_texts: int, sample: SampledTexts) -> ThemeStart:
    return ThemeStart.learn(settings, sample.texts, sample.tokens, n_texts)


def _learn_wording(
    n_outputs: int, least_texts: int, vectors: VectorSource, sample: SampledTexts
) -> WordingColumns:
    tokens, is_labelled, words = sample.tokens, sample.rows.labelled, Words()
    labelled = tokens if is_labelled.all() else tokens[is_labelled]
    vocabulary = WordingVocabulary.learn(labelled, n_outputs, least_texts)
    vocabulary = replace(vocabulary, vectors=vectors.learn(tokens, least_texts))
    words.absorb(tokens.words)
    words.add([_ANY_OTHER_WORD])
    return WordingColumns(vocabulary, words, vocabulary.features(words))


def _already_counted(counts: sparse.csr_matrix, _tokens: Tokens) -> sparse.csr_matrix:
    return counts


def _count_themes(start: ThemeStart, tokens: Tokens) -> sparse.csr_matrix:
    return start.vectorizer.count_tokens(tokens)


def _count_wording(columns: WordingColumns, tokens: Tokens) -> sparse.csr_matrix:
    vocabulary, words, features = columns
    found = words.find(tokens.words)
    terms = tokens.renumbered(np.where(found < 0, len(words) - 1, found), len(words))
    return vocabulary.count(terms, features)
