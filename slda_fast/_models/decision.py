"""ThemeModel's decision value, from its themes and its wording."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._interpret.inference import Inference
from slda_fast._model_file.fields import checked_array, checked_number
from slda_fast._text.tokens import Terms, Tokens
from slda_fast._themes import Themes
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
class Decision:
    """A blend of the network's scores with the wording's."""

    themes: Themes
    wording: Wording
    network_weight: float
    score_range: tuple[Any, Any]

    @property
    def _blended(self) -> tuple[Array, Any]:
        """The coefficients of the network's topics, and the whole model's intercept."""
        coef, intercept = self.themes.network_.trained_coefficients()
        weight = np.float64(self.network_weight)
        return self.themes.target_.coefficients(
            weight * coef, weight * intercept + self.wording.intercept
        )

    @property
    def intercept(self) -> Any:
        return self._blended[1]

    @property
    def coef(self) -> Array:
        """The coefficients that give the themes' own prediction with the whole model's intercept.

        The shares sum to 1, so the difference of the two intercepts can be added to each.
        """
        return self.themes.coef_ + np.asarray(self.themes.intercept_ - self.intercept)[..., None]

    def infer(self, tokens: Tokens, counts: Any) -> ThemeInference:
        return self.joined(tokens, self.themes.network_.infer(counts))

    def joined(self, tokens: Tokens, of_network: Inference) -> ThemeInference:
        """The whole model's inference, given the network's for the same texts."""
        target, (coef, intercept) = self.themes.target_, self._blended
        wording = self._in_label_units(self.wording.scores(tokens).T).T
        decision = np.einsum("dk,...k->d...", of_network.proportions, coef) + wording + intercept
        shares = self.themes.grouped(of_network).proportions
        return ThemeInference(
            target,
            of_network.counts,
            shares,
            self.coef,
            intercept,
            None,
            decision,
            self.score_range,
        )

    def by_token(
        self, tokens: Tokens, terms: list[Terms], of_network: Inference, outcomes: NDArray[np.intp]
    ) -> tuple[Array, Array]:
        """Each token's part in its text's decision value, for that text's outcome.

        Also returns, for each text with no word of the themes, the part that the prior gives it.
        `terms` says which column each token ends, for each size of phrase.
        """
        target, counts = self.themes.target_, of_network.counts
        coef = target.by_outcome(*self._blended)[0][outcomes]
        assert of_network.entry_shares is not None
        entry_texts = np.repeat(np.arange(len(tokens)), np.diff(counts.indptr))
        by_entry = np.einsum("nk,nk->n", of_network.entry_shares, coef[entry_texts]) / counts.data
        entry_keys = entry_texts * counts.shape[1] + counts.indices

        texts = np.repeat(np.arange(len(tokens)), np.diff(tokens.starts))
        parts = np.zeros(len(texts))
        for size, found in enumerate(terms, 1):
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
        return parts, is_empty * np.einsum("dk,dk->d", of_network.proportions, coef)

    def _in_label_units(self, by_output: Array) -> Array:
        return self.themes.target_.coefficients(by_output, np.zeros(len(by_output)))[0]

    def saved(self) -> dict[str, Any]:
        return {
            "themes": self.themes._fitted_state(),
            "wording": self.wording.state(),
            "network_weight": self.network_weight,
            "score_range": np.array(self.score_range),
        }

    @classmethod
    def restored(cls, saved: Mapping[str, Any], n_jobs: int | None) -> Decision:
        themes = Themes(n_jobs)
        themes._restore(saved["themes"])
        target = themes.target_
        low, high = checked_array("score_range", saved["score_range"], (2, *target.score_shape))
        if np.any(low > high):
            raise ValueError("The model's score_range is empty.")
        wording = Wording.from_state(saved["wording"], target.n_outputs)
        weight = checked_number("network_weight", saved["network_weight"])
        return cls(themes, wording, weight, (low, high))
