"""A fitted ThemeModel as a plain object, whose decision value blends its themes and its wording."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._interpret.inference import Inference
from slda_fast._model_file.fields import checked_array, checked_number
from slda_fast._targets import Target
from slda_fast._targets.goodness import goodness
from slda_fast._text.clauses import Clauses
from slda_fast._text.tokens import Tokens
from slda_fast._themes.codes import Codes
from slda_fast._themes.mentions import Reading
from slda_fast._themes.stances import StanceScale
from slda_fast._themes.themes import Themes
from slda_fast._themes.vocabulary import ContentVectorizer
from slda_fast._wording.term import Wording

Array = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class ThemeInference(Inference):
    """A ThemeModel's inference. Its `coef` and `intercept` give the themes' part alone."""

    decision: Any = None  # of the whole model
    score_range: Any = None

    @cached_property
    def scores(self) -> Array:
        """The decision values, with a number held within the range of the training labels."""
        return np.clip(self.decision, *self.score_range)

    def of_themes(self) -> Inference:
        """The same texts as the themes alone predict them."""
        return Inference(self.target, self.counts, self.proportions, self.coef, self.intercept)


@dataclass(frozen=True)
class ThemePredictor:
    """It reads tokens, with as many threads as they were made with."""

    vectorizer: ContentVectorizer
    phrases: list[tuple[int, int, str]]  # a word's column, its usual partner's, and their text
    themes: Themes
    wording: Wording
    network_weight: float
    score_range: tuple[Any, Any]
    stance_scale: StanceScale | None = None  # which a model of format 2 lacks
    good: Any = "auto"  # the model's parameter

    @property
    def target(self) -> Target:
        return self.themes.network.target

    @cached_property
    def _blended(self) -> tuple[Array, Any]:
        """The coefficients of the network's topics, and the whole model's intercept."""
        network, weight = self.themes.network, np.float64(self.network_weight)
        intercept = weight * network.intercept + self.wording.intercept
        return self.target.coefficients(weight * network.coef, intercept)

    @property
    def intercept(self) -> Any:
        return self._blended[1]

    @property
    def coef(self) -> Array:
        """The coefficients that give the themes' own prediction with the whole model's intercept.

        The shares sum to 1, so the difference of the two intercepts can be added to each.
        """
        coef, intercept = self.themes.coefficients
        return coef + np.asarray(intercept - self.intercept)[..., None]

    @property
    def goodness(self) -> Array | None:
        """For each outcome, a number whose sign says whether more of it is better."""
        return goodness(self.target, self.good)

    @property
    def has_stances(self) -> bool:
        return self.stance_scale is not None and self.goodness is not None

    def read(self, tokens: Tokens) -> tuple[Clauses, Reading]:
        """The texts' clauses, and their mentions with no stances."""
        clauses, counts = self.vectorizer.count_clauses(tokens)
        return clauses, self.themes.read(counts, tokens.n_jobs)

    def strengths(self, tokens: Tokens) -> NDArray[np.float32]:
        """Texts × themes: how strongly each is mentioned."""
        return self.read(tokens)[1].strengths

    def codes(self, tokens: Tokens) -> Codes:
        clauses, reading = self.read(tokens)
        return self.with_stances(clauses, reading.codes)

    def with_stances(self, clauses: Clauses, codes: Codes) -> Codes:
        if self.stance_scale is None or (weights := self.goodness) is None:
            return codes
        stances = self.stance_scale.stances(self.wording.clause_scores(clauses), weights)
        return replace(codes, stances=stances[codes.clauses])

    def scale_of_stances(self, tokens: Tokens) -> StanceScale:
        clauses, reading = self.read(tokens)
        scores = self.wording.clause_scores(clauses)
        return StanceScale.fit(scores[np.unique(reading.codes.clauses)])

    def clause_spans(self, texts: Sequence[str]) -> NDArray[np.int64]:
        """A row for each clause, with its start and its end in its text."""
        tokens, places = self.vectorizer.scanner.locate(texts)
        return self.vectorizer.clauses(tokens).spans(places)

    def infer(self, tokens: Tokens, counts: sparse.csr_matrix | None = None) -> ThemeInference:
        """`counts` are the vectoriser's, if the caller has them."""
        counts = self.vectorizer.count_tokens(tokens) if counts is None else counts
        coef, intercept = self._blended
        proportions, _ = self.themes.network.infer(counts, tokens.n_jobs)
        wording = self._in_label_units(self.wording.scores(tokens).T).T
        decision = np.einsum("dk,...k->d...", proportions, coef) + wording + intercept
        of_themes = self.themes.grouped(counts, proportions).proportions, self.coef, intercept
        return ThemeInference(self.target, counts, *of_themes, None, decision, self.score_range)

    def by_token(
        self, tokens: Tokens, counts: sparse.csr_matrix, outcomes: NDArray[np.intp]
    ) -> tuple[Array, Array]:
        """Each token's part in its text's decision value, for that text's outcome.

        Also returns, for each text with no word of the themes, the part that the prior gives it.
        """
        target = self.target
        coef = target.by_outcome(*self._blended)[0][outcomes]
        proportions, entry_shares = self.themes.network.infer(counts, tokens.n_jobs, by_entry=True)
        assert entry_shares is not None
        entry_texts = np.repeat(np.arange(len(tokens)), np.diff(counts.indptr))
        by_entry = np.einsum("nk,nk->n", entry_shares, coef[entry_texts]) / counts.data
        entry_keys = entry_texts * counts.shape[1] + counts.indices

        texts = np.repeat(np.arange(len(tokens)), np.diff(tokens.starts))
        parts = np.zeros(len(texts))
        for size, found in enumerate(self.vectorizer.find_terms(tokens), 1):
            places = np.flatnonzero(found.numbers >= 0)
            keys = texts[places] * counts.shape[1] + found.numbers[places]
            shares = by_entry[np.searchsorted(entry_keys, keys)] / size
            for _ in range(size):
                np.add.at(parts, places, shares)
                places = places - tokens.links[places]

        # An outcome is a fixed mix of a few of training's outputs, such as the difference of two.
        mixes = self._in_label_units(np.eye(target.n_outputs))
        mixes = target.by_outcome(mixes, np.zeros(target.score_shape))[0][outcomes]
        for outputs in np.argsort(-np.abs(mixes), axis=1).T[: (mixes != 0).sum(axis=1).max()]:
            factors = mixes[np.arange(len(tokens)), outputs][texts]
            parts += factors * self.wording.token_contributions(tokens, outputs)
        is_empty = np.diff(counts.indptr) == 0
        return parts, is_empty * np.einsum("dk,dk->d", proportions, coef)

    def _in_label_units(self, by_output: Array) -> Array:
        return self.target.coefficients(by_output, np.zeros(len(by_output)))[0]

    def saved(self) -> dict[str, Any]:
        return {
            "themes": self.themes.saved(),
            "wording": self.wording.state(),
            "network_weight": self.network_weight,
            "score_range": np.array(self.score_range),
            "forms": list(self.vectorizer.forms),
            "form_columns": np.array(list(self.vectorizer.forms.values())),
            "phrases": [list(phrase) for phrase in self.phrases],
            "stance_scale": self.stance_scale and self.stance_scale._asdict(),
        }

    @classmethod
    def restored(cls, saved: Mapping[str, Any], vectorizer: ContentVectorizer) -> ThemePredictor:
        themes = Themes.restored(saved["themes"])
        target = themes.network.target
        low, high = checked_array("score_range", saved["score_range"], (2, *target.score_shape))
        if np.any(low > high):
            raise ValueError("The model's score_range is empty.")
        wording = Wording.from_state(saved["wording"], target.n_outputs)
        weight = checked_number("network_weight", saved["network_weight"])
        phrases = [(int(own), int(other), str(text)) for own, other, text in saved["phrases"]]
        scale = saved["stance_scale"] and StanceScale.restored(
            saved["stance_scale"], target.n_outputs
        )
        return cls(vectorizer, phrases, themes, wording, weight, (low, high), scale)
