"""A fitted ThemeModel as a plain object, whose decision value blends its themes and its wording."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from slda_fast import _kernels
from slda_fast._execution.shard import topic_proportions
from slda_fast._interpret.inference import Inference
from slda_fast._kernels.tokenizer import blend_scores
from slda_fast._model_file.fields import checked_array, checked_number
from slda_fast._targets import NoLabel, Target
from slda_fast._targets.goodness import goodness
from slda_fast._text.clauses import Clauses
from slda_fast._text.tokens import TOKENS_AT_ONCE, Counts, Tokens, in_threads
from slda_fast._themes.codes import STANCES, Codes
from slda_fast._themes.mentions import Reading
from slda_fast._themes.shown import ShownThemes
from slda_fast._themes.stances import StanceScale
from slda_fast._themes.themes import Themes
from slda_fast._wording.term import Wording

if TYPE_CHECKING:
    from slda_fast._themes.vocabulary import ContentVectorizer

Array = NDArray[np.float64]


class _Documents(NamedTuple):
    """A `Shard` for the network's kernel, which reads only the first three when it infers."""

    starts: np.ndarray
    words: np.ndarray
    counts: np.ndarray
    lengths: Array = np.zeros(0)
    weights: Array = np.zeros(0)
    targets: Array = np.zeros((0, 0))
    label_weights: Array = np.zeros((0, 0))


class ThemeInference(Inference):
    """A ThemeModel's inference. Its `coef` and `intercept` give the themes' part alone.

    All but the scores is worked out when it is first asked for.
    """

    model: ThemePredictor
    tokens: Tokens
    entries: Counts
    masses: NDArray[np.float32]  # texts × the network's topics, padded
    decision: Array  # of the whole model; `scores` holds a number within the labels' range

    def __init__(self, **values: Any) -> None:
        vars(self).update(values)

    @cached_property
    def counts(self) -> scipy.sparse.csr_matrix:
        return self.entries.matrix()

    @property
    def lengths(self) -> Array:
        return _kernels.active.document_lengths(self.entries.starts, self.entries.counts)

    @cached_property
    def topic_proportions(self) -> Array:
        prior = self.model.themes.network.prior
        return topic_proportions(self.masses[:, : len(prior)], self.lengths, prior)

    @cached_property
    def proportions(self) -> Array:
        return self.model.themes.grouped(self.topic_proportions)[0]

    @property
    def top_topics(self) -> NDArray[np.intp]:
        return self.model.themes.summed(self.masses).argmax(axis=1)

    @property
    def coef(self) -> Array:
        return self.model.coef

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
    function_words: frozenset[str] = frozenset()  # which are skipped in a name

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

    @cached_property
    def coef(self) -> Array:
        """The coefficients that give the themes' own prediction with the whole model's intercept.

        The shares sum to 1, so the difference of the two intercepts can be added to each.
        """
        coef, intercept = self.themes.coefficients
        return coef + np.asarray(intercept - self.intercept)[..., None]

    @cached_property
    def shown(self) -> ShownThemes:
        words = self.vectorizer.shown(self.vectorizer.vocabulary)
        phrases = {column: (partner, text) for column, partner, text in self.phrases}
        return ShownThemes(self.themes, words, phrases, self.function_words)

    @cached_property
    def goodness(self) -> Array | None:
        """For each outcome, a number whose sign says whether more of it is better."""
        return goodness(self.target, self.good)

    @property
    def has_learnt_stances(self) -> bool:
        return self.stance_scale is not None and not isinstance(self.target, NoLabel)

    def read(self, tokens: Tokens) -> tuple[Clauses, Reading]:
        """The texts' clauses, and their mentions with no stances."""
        (clauses, counts), themes = self.vectorizer.clause_entries(tokens), self.themes
        others = clauses.starts, themes.members, tokens.n_jobs
        return clauses, themes.mentions.read_entries(counts, *others)

    def strengths(self, tokens: Tokens) -> NDArray[np.float32]:
        """Texts × themes: how strongly each is mentioned."""
        return self.read(tokens)[1].strengths

    def mentions(self, tokens: Tokens, stance: str | None) -> Array:
        """What the model's `mentions` returns."""
        if stance is None:
            return self.strengths(tokens).astype(np.float64)
        if stance not in list(STANCES):
            raise ValueError(f'stance must be "praise", "complaint" or None, not {stance!r}.')
        if not self.has_learnt_stances:
            raise ValueError("This model has no stances. It needs labels to learn them from.")
        if self.goodness is None:
            raise ValueError(
                "Praise cannot be told from complaints, since the better end of the label is not "
                'known. Set good to the better class, or to "high" or "low".'
            )
        return self.codes(tokens).strongest(STANCES[stance]).astype(np.float64)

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

    def infer(self, tokens: Tokens) -> ThemeInference:
        entries, target, intercept = self.vectorizer.entries(tokens), self.target, self.intercept
        masses, scores = self._masses(entries, tokens.n_jobs), self.wording.unscaled_scores(tokens)
        blend_scores(scores, self.wording.scale, masses, self._topic_scores)
        decision = self._in_label_units(scores.T).T + intercept
        low, high = self.score_range
        return ThemeInference(
            model=self,
            target=target,
            intercept=intercept,
            tokens=tokens,
            entries=entries,
            masses=masses,
            decision=decision,
            scores=decision if target.is_rate else np.minimum(np.maximum(decision, low), high),
        )

    def _masses(self, entries: Counts, n_jobs: int | None, shares: Any = None) -> np.ndarray:
        """Each text's z̄. `shares` gains what each entry adds to it."""
        documents, layers = _Documents(*entries[:3]), self.themes.network.layers
        masses = np.zeros((len(entries.starts) - 1, layers.table.shape[2]), np.float32)

        def infer_range(start: int, stop: int) -> None:
            _kernels.active.infer_unfolded(documents, start, stop, layers, masses, shares)

        in_threads(infer_range, entries.starts, n_jobs, TOKENS_AT_ONCE)
        return masses

    @cached_property
    def _topic_scores(self) -> Array:
        """Topics × training's outputs."""
        return np.ascontiguousarray(
            np.float64(self.network_weight) * self.themes.network.coef.T, float
        )

    def by_token(self, texts: ThemeInference, outcomes: NDArray[np.intp]) -> tuple[Array, Array]:
        """Each token's part in its text's decision value, for that text's outcome.

        Also returns, for each text with no word of the themes, the part that the prior gives it.
        """
        tokens, entries = texts.tokens, texts.entries
        coef, outputs, factors = (values[outcomes] for values in self._by_outcome)
        shares = np.empty((len(entries.words), texts.masses.shape[1]), np.float32)
        self._masses(entries, tokens.n_jobs, shares)
        rows, n_entries = np.arange(len(tokens)), entries.starts[1:] - entries.starts[:-1]
        entry_rows, token_rows = rows.repeat(n_entries), rows.repeat(np.diff(tokens.starts))
        by_entry = np.einsum("nk,nk->n", shares[:, : coef.shape[1]], coef[entry_rows])
        by_entry, entry_keys = by_entry / entries.counts, entry_rows << 32 | entries.words

        parts = np.zeros(len(token_rows))
        for size, found in enumerate(self.vectorizer.find_terms(tokens), 1):
            (places,) = (found >= 0).nonzero()
            keys = token_rows[places] << 32 | found[places]
            own = by_entry[entry_keys.searchsorted(keys)] / size
            for _ in range(size):
                parts += np.bincount(places, own, len(parts))
                places = places - tokens.links[places]
        for output, factor in zip(outputs.T, factors.T, strict=True):
            parts += factor[token_rows] * self.wording.token_contributions(tokens, output)
        return parts, (n_entries == 0) * np.einsum("dk,dk->d", texts.topic_proportions, coef)

    @cached_property
    def _by_outcome(self) -> tuple[Array, NDArray[np.intp], Array]:
        """Each outcome's coefficients of the topics. It is also a fixed mix of a few of training's
        outputs, such as the difference of two: their numbers, and their factors."""
        target = self.target
        mixes = self._in_label_units(np.eye(target.n_outputs))
        mixes = target.by_outcome(mixes, np.zeros(target.score_shape))[0]
        outputs = np.argsort(-np.abs(mixes), axis=1)[:, : (mixes != 0).sum(axis=1).max()].copy()
        return target.by_outcome(*self._blended)[0], outputs, np.take_along_axis(mixes, outputs, 1)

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
    def restored(cls, saved: Mapping[str, Any], vectorizer: Any, good: Any) -> ThemePredictor:
        """For predicting alone, `vectorizer` may be any `ContentTerms`."""
        themes = Themes.restored(saved["themes"])
        if len(vectorizer.vocabulary) != (n_words := themes.network.topics.shape[1]):
            raise ValueError(f"the vocabulary is not a list of {n_words} words")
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
        parts = vectorizer, phrases, themes, wording, weight, (low, high), scale
        return cls(*parts, good, frozenset(map(str, saved["function_words"])))
