"""The wording term of `ThemeModel`, from tokens to scores."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._kernels import PADDING
from slda_fast._kernels.tokenizer import WordingScorer
from slda_fast._model_file.fields import checked_array, checked_number
from slda_fast._text.clauses import Clauses
from slda_fast._text.tokens import TOKENS_AT_ONCE, Tokens, in_threads
from slda_fast._wording.model import Floats, squared_idf, vector_weights
from slda_fast._wording.vocabulary import WordingVocabulary
from slda_fast._wording.word_vectors import WordVectors

_LARGEST_WEIGHT = float(np.finfo(np.float16).max)


@dataclass(frozen=True)
class Wording:
    """A fitted wording. Its outputs are those of training: one for each class, or standardised."""

    vocabulary: WordingVocabulary
    weights: NDArray[np.float16]  # features × outputs; a word's row includes its pieces'
    word_norms: Floats  # the sum of idf² over each word and its pieces
    trained_intercept: Floats
    scale: float  # multiplies the weights and the intercept
    frequencies: Floats  # how many labelled texts had each feature
    n_texts: float

    @property
    def intercept(self) -> NDArray[np.float64]:
        return self.scale * self.trained_intercept.astype(np.float64)

    def scores(self, tokens: Tokens) -> NDArray[np.float64]:
        """Texts × outputs, without the intercept."""
        return self.scale * self.unscaled_scores(tokens)

    def clause_scores(self, clauses: Clauses) -> NDArray[np.float64]:
        """Clauses × outputs, from which their stances come."""
        return clauses.in_context(self.unscaled_scores(clauses.tokens))

    def unscaled_scores(self, tokens: Tokens) -> NDArray[np.float64]:
        """The same, whatever share the blend with the themes gives the wording."""
        scores = np.empty((len(tokens), self.weights.shape[1]))
        self._write(tokens, scores)
        return scores

    def token_contributions(self, tokens: Tokens, outputs: Any) -> NDArray[np.float64]:
        """Each token's part of its text's score for an output, which may be one for each text."""
        parts = np.empty((len(tokens.numbers), 1))
        self._write(tokens, parts, np.full(len(tokens), outputs, np.int64))
        return self.scale * parts[:, 0]

    def _write(self, tokens: Tokens, result: NDArray[np.float64], outputs: Any = None) -> None:
        score = self._scorer.score
        in_threads(
            lambda start, stop: score(tokens, start, stop, result, outputs),
            tokens.starts,
            tokens.n_jobs,
            TOKENS_AT_ONCE,
        )

    @cached_property
    def _scorer(self) -> WordingScorer:
        squares, n_words = squared_idf(self.frequencies, self.n_texts), len(self.word_norms)
        norms = np.concatenate([self.word_norms, squares[n_words:]])
        weights = vector_weights(squares[:n_words])
        return self.vocabulary.scorer(self.weights.astype(np.float32), norms, weights)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_scorer"}

    def state(self) -> dict[str, Any]:
        """Numbers and plain arrays, under the names that docs/file-formats.md lists."""
        return {
            "word_keys": self.vocabulary.words,
            "pair_keys": self.vocabulary.pairs,
            "piece_keys": self.vocabulary.pieces,
            "vector_keys": self.vocabulary.vectors.keys,
            "vectors": self.vocabulary.vectors.values,
            "weights": self.weights,
            "word_norms": self.word_norms,
            "intercept": self.trained_intercept,
            "scale": self.scale,
            "frequencies": self.frequencies,
            "n_texts": self.n_texts,
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any], n_outputs: int) -> Wording:
        """The inverse of `state`. Raises ValueError if the arrays are not sound."""

        def array(name: str, shape: tuple[int | str, ...], dtype: type) -> NDArray[Any]:
            if getattr(state.get(name), "dtype", None) != dtype:
                raise ValueError(f"The wording lacks its {name}, of type {np.dtype(dtype)}.")
            return np.ascontiguousarray(checked_array(name, state[name], shape))

        words, pairs, pieces, vector_keys = (
            array(f"{kind}_keys", ("any",), np.uint64)
            for kind in ("word", "pair", "piece", "vector")
        )
        vectors = array("vectors", (len(vector_keys), "dimensions"), np.int8)
        if vectors.shape[1] % PADDING:
            raise ValueError(f"The wording's vectors are not padded to a multiple of {PADDING}.")
        vocabulary = WordingVocabulary(words, pairs, pieces, WordVectors(vector_keys, vectors))
        frequencies = array("frequencies", (len(vocabulary),), np.float32)
        n_texts = float(checked_array("n_texts", state.get("n_texts"), ()))
        if vocabulary.has_repeats() or min(frequencies.min(initial=0), n_texts) < 0:
            raise ValueError("The wording has repeated keys or negative frequencies.")
        return cls(
            vocabulary,
            array("weights", (len(vocabulary) + vectors.shape[1], n_outputs), np.float16),
            array("word_norms", (len(vocabulary.words),), np.float32),
            array("intercept", (n_outputs,), np.float32),
            checked_number("scale", state.get("scale")),
            frequencies,
            n_texts,
        )


def in_half_precision(weights: Floats) -> NDArray[np.float16]:
    """That halves the file, and changes a score by about 0.0001."""
    return weights.clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT).astype(np.float16)
