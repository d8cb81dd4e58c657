"""A CountVectorizer that counts with the compiled tokeniser."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer

from slda_fast._kernels.tokenizer import Words
from slda_fast._limits import MAX_NGRAM
from slda_fast._markup import without_markup
from slda_fast._text.characters import RULES
from slda_fast._text.inputs import as_strings
from slda_fast._text.languages import StopList
from slda_fast._text.learnable import learnable
from slda_fast._text.mix import Mix
from slda_fast._text.tokenizer import ThreadTokens, Tokenizer
from slda_fast._text.tokens import Kind, Tokens
from slda_fast._text.vocabulary import Tally, Vocabulary, whole_words

# The terms that are tracked in a stream, for each term wanted and at the least.
_TRACKED_PER_TERM = 5
_LEAST_TRACKED = 500_000


def phrase_sizes(ngram_range: Any) -> tuple[int, int]:
    sizes = tuple(ngram_range) if isinstance(ngram_range, tuple | list) else ()
    are_sizes = len(sizes) == 2 and all(isinstance(size, Integral) for size in sizes)
    if not (are_sizes and 1 <= sizes[0] <= sizes[1] <= MAX_NGRAM):
        raise ValueError(
            f"ngram_range must be (shortest, longest) within 1 and the limit of {MAX_NGRAM}, "
            f"not {ngram_range!r}."
        )
    return sizes[0], sizes[1]


class Vectorizer(CountVectorizer):
    """Counts words and phrases.

    `stop_words` is a list or None, `language` is a code, and `rules` is the version of the rules
    for words. With several languages, `mix` has each one's own stop words, and `language` is the
    first. The other parameters are CountVectorizer's.
    """

    whole_words_: list[str] | None = None

    def __init__(
        self,
        *,
        language: str = "en",
        mix: Mix | None = None,
        rules: int = RULES,
        stop_words: list[str] | None = None,
        ngram_range: tuple[int, int] = (1, 1),
        min_df: float = 1,
        max_features: int | None = None,
        vocabulary: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            stop_words=stop_words,
            ngram_range=ngram_range,
            min_df=min_df,
            max_features=max_features,
            vocabulary=vocabulary,
            dtype=np.float64,
        )
        self.language = language
        self.mix = mix
        self.rules = rules
        self.n_jobs = n_jobs

    @property
    def language_shares(self) -> dict[str, float]:
        return self.mix.shares if self.mix else {self.language: 1.0}

    # From tokens, for a model that uses them in other ways too.

    def learn_tokens(self, tokens: Tokens, is_copy: np.ndarray | None = None) -> None:
        """Choose the vocabulary from all of a corpus's tokens."""
        self._learn(learnable(tokens, is_copy), sample=tokens)

    def tally_tokens(self, tokens: Tokens) -> Tally:
        return self._tally(self._kept(tokens))

    def add_tally(self, total: Tally, more: Tally) -> None:
        total.add(more)
        if self.max_features is not None:
            total.limit(max(_TRACKED_PER_TERM * self.max_features, _LEAST_TRACKED))

    def learn_tally(self, tally: Tally, n_texts: int, sample: Tokens) -> None:
        """Choose the vocabulary from a corpus's tally. Some of its texts show whole words."""
        self._start()
        self._choose(tally, n_texts, sample)

    @property
    def least_sharing(self) -> int:
        """The texts that must share a spelling before a model may hold it: 2, unless min_df=1."""
        return 1 if isinstance(self.min_df, Integral) and self.min_df <= 1 else 2

    def languages_of(self, tokens: Tokens) -> np.ndarray:
        """Each text's language, by its place in `language_shares`."""
        return self.mix.of_texts(tokens) if self.mix else np.zeros(len(tokens), np.intp)

    def count_tokens(self, tokens: Tokens, dtype: Any = np.float32) -> sp.csr_matrix:
        return self._terms.count(self._kept(tokens), dtype)

    # From strings. `FirstVectorizer` has those that a fitted model uses. Their counts are
    # float64, so that the estimators' results are.

    @property
    def scanner(self) -> Tokenizer:
        return Tokenizer(self.language, rules=self.rules)

    def tokenize(self, strings: Sequence[str], n_jobs: int | None = None) -> Tokens:
        return self.scanner.tokenize(strings, n_jobs)

    def count(self, strings: Sequence[str], n_jobs: int | None) -> sp.csr_matrix:
        # The vocabulary numbers the words already, so the threads need not agree on their own.
        return self._count_by_thread(self.scanner.by_thread(strings, n_jobs))

    def unknown_share(self, strings: Sequence[str]) -> float:
        """The share of the tokens, among those that could have a column, that have none."""
        if self.ngram_range[0] > 1:
            return 0
        tokens = self._kept(self.tokenize(strings))
        numbers, (_, columns) = tokens.numbers[tokens.numbers >= 0], self._terms.layers(tokens)[0]
        kinds, is_known = tokens.words.kinds()[numbers], columns[numbers] >= 0
        # In a script without spaces, a run between two known words is no new word.
        overlaps = np.any([np.roll(is_known, step) for step in (-2, -1, 1, 2)], axis=0)
        is_known |= overlaps & (kinds == Kind.RUN)
        could_count = self._is_counted(tokens.words)[numbers] & (kinds != Kind.CHARACTER)
        return float(np.sum(could_count & ~is_known) / max(could_count.sum(), 1))

    def text_keys(self, strings: Sequence[str]) -> np.ndarray:
        """The keys that release 0.2 made its `training_sketch_` from."""
        return self.tokenize(strings).text_keys().view(np.int64)

    def spans(self, text: str) -> list[tuple[str, int, int]]:
        """Each token's word, start and end, but for those of stop phrases."""
        tokens, places = self._word_scanner.locate([text])
        kept = self._kept(tokens)
        words = kept.words.tolist(kept.numbers[kept.numbers >= 0])
        return list(zip(words, *places[kept.numbers >= 0].T.tolist(), strict=True))

    # CountVectorizer's methods.

    def fit_transform(self, raw_documents: Any, y: Any = None) -> sp.csr_matrix:
        self._start()
        strings = as_strings(raw_documents)
        if self.vocabulary is not None:
            return self.count(strings, self.n_jobs)
        # Only a model shows whole words, so no texts are given in which to look for them.
        no_texts = self.tokenize([])
        if self.ngram_range[1] > 1:
            # Most phrases are rare, which only a tally of all the texts can tell in time.
            tokens = self.tokenize(strings, self.n_jobs)
            self._learn(tokens, no_texts)
            return self.count_tokens(tokens, self.dtype)
        by_thread = self.scanner.by_thread(strings, self.n_jobs)
        self._choose(Tally.total(by_thread.map(self.tally_tokens)), len(strings), no_texts)
        return self._count_by_thread(by_thread)

    def transform(self, raw_documents: Any) -> sp.csr_matrix:
        return self.count(as_strings(raw_documents), self.n_jobs)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self._terms.terms.tolist(), dtype=object)

    def build_preprocessor(self) -> Callable[[str], str]:
        return without_markup

    def build_tokenizer(self) -> Callable[[str], list[str]]:
        return self._words_of

    def build_analyzer(self) -> Callable[[str], list[str]]:
        return self._terms_of

    @cached_property
    def vocabulary_(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self._terms.terms.tolist())}

    def __sklearn_is_fitted__(self) -> bool:
        return self.vocabulary is not None or "_terms" in vars(self)

    @cached_property
    def _terms(self) -> Vocabulary:
        if self.vocabulary is None:
            raise NotFittedError("The vectoriser has no vocabulary yet.")
        given = self.vocabulary
        terms = Words(sorted(given, key=given.__getitem__) if isinstance(given, dict) else given)
        if len(terms) != len(given):
            raise ValueError("The vocabulary has a term twice.")
        return Vocabulary(terms, phrase_sizes(self.ngram_range)[1])

    @cached_property
    def _stop_list(self) -> StopList:
        return StopList(self.get_stop_words() or (), self._word_scanner)

    @property
    def _word_scanner(self) -> Tokenizer:
        return replace(self.scanner, punctuation=False)

    def _start(self) -> None:
        phrase_sizes(self.ngram_range)
        self._validate_params()
        for name in ("_terms", "_stop_list", "vocabulary_"):
            self.__dict__.pop(name, None)
        self.fixed_vocabulary_ = self.vocabulary is not None

    def _kept(self, tokens: Tokens) -> Tokens:
        """The tokens, with -1 for those that are left out only where they stand."""
        kept = self._stop_list.without_phrases(tokens)
        if self.mix is None:
            return kept
        return self.mix.without_stops(kept, self.mix.of_tokens(tokens), words_too=True)

    def _is_counted(self, words: Words) -> np.ndarray:
        return (words.kinds() != Kind.PUNCTUATION) & ~self._stop_list.has(words)

    def _least_texts(self, n_texts: int) -> int:
        is_share = not isinstance(self.min_df, Integral)
        return max(1, math.ceil(self.min_df * n_texts if is_share else self.min_df))

    def _tally(self, tokens: Tokens, least_texts: int = 1) -> Tally:
        return Tally.of(tokens, self._is_counted(tokens.words), self.ngram_range, least_texts)

    def _count_by_thread(self, by_thread: ThreadTokens) -> sp.csr_matrix:
        return by_thread.count(lambda tokens: self.count_tokens(tokens, self.dtype))

    def _learn(self, tokens: Tokens, sample: Tokens) -> None:
        self._start()
        kept = self._kept(tokens)
        self._choose(self._tally(kept, self._least_texts(len(tokens))), len(tokens), sample)

    def _choose(self, tally: Tally, n_texts: int, sample: Tokens) -> None:
        least_texts = self._least_texts(n_texts)
        terms = tally.commonest(least_texts, self.max_features)
        if not len(terms):
            rare = f" and words that fewer than {least_texts} texts share, which min_df=1 keeps"
            raise ValueError(
                "The texts have no words to learn from: each is empty, or only stop words"
                f"{rare * (least_texts > 1)}."
            )
        self._terms = Vocabulary(terms, self.ngram_range[1])
        self.whole_words_ = whole_words(terms, sample, self.least_sharing)

    def _words_of(self, text: str) -> list[str]:
        tokens = self.tokenize(as_strings([text]))
        return tokens.words.tolist(tokens.numbers)

    def _terms_of(self, text: str) -> list[str]:
        """The text's terms, whether or not the vocabulary has them: words first, in order."""
        tokens = self._kept(self.tokenize(as_strings([text])))
        terms = self._tally(tokens).terms
        numbers = np.concatenate(Vocabulary(terms, self.ngram_range[1]).find(tokens))
        return terms.tolist(numbers[numbers >= 0])
