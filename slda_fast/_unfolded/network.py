"""A trained unfolded network: all that it needs to infer, to be saved and to go on training."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from slda_fast._execution import Shard, Team, usable_threads
from slda_fast._execution.shard import topic_proportions
from slda_fast._kernels import aligned_zeros, pad_rows
from slda_fast._limits import MAX_PRIOR, MIN_PRIOR, check_model_size
from slda_fast._model_file.fields import Field, Fields, check_topics, checked_fields, saved_fields
from slda_fast._targets import Target, restore_target
from slda_fast._unfolded.corpus_statistics import CorpusStatistics
from slda_fast._unfolded.model import Floats, Layers, Model
from slda_fast._unfolded.progress import Progress

Array = NDArray[np.float64]

MOST_LAYERS = 100
_LEAST_PROBABILITY = 1e-9


@dataclass(frozen=True, eq=False)
class Network:
    """K counts the topics, V the words and C the outputs."""

    target: Target
    topics: Array  # K × V: β of the last layer
    prior: Array
    earlier_topics: Array  # of each other layer; empty if the layers are tied
    earlier_priors: Array
    word_weights: Floats
    n_layers: int
    log_counts: int
    coef_and_moments: Floats  # 3 × C × K: η before the temperature, and Adam's moments of it
    intercept_and_moments: Floats
    score_scale: float  # 1 / temperature
    topic_shares: Array
    history: Array  # the objective after each epoch
    # Only further training needs the rest.
    prior_moments: Floats
    word_moments: Floats
    n_steps: int
    word_weight_shift: float
    corpus_totals: Array
    document_frequencies: Array

    @classmethod
    def trained(cls, progress: Progress, statistics: CorpusStatistics, target: Target) -> Network:
        model, layers = progress.model, progress.model.layers
        n_topics, n_outputs, topics = layers.n_topics, len(model.coef), layers.topics()
        priors = layers.prior[:, :n_topics].astype(np.float64).clip(MIN_PRIOR, MAX_PRIOR)
        shares = progress.topic_tokens if progress.topic_tokens.any() else priors[-1]
        intercepts = np.vstack([model.intercept, model.intercept_moments])
        return cls(
            target=progress.thresholded or target,
            topics=topics[-1],
            prior=priors[-1],
            earlier_topics=topics[:-1],
            earlier_priors=priors[:-1],
            word_weights=layers.word_weights,
            n_layers=layers.n_layers,
            log_counts=int(layers.log_counts),
            coef_and_moments=np.vstack([model.coef[None], model.coef_moments])[..., :n_topics],
            intercept_and_moments=intercepts[:, :n_outputs],
            score_scale=float(progress.scale),
            topic_shares=shares / shares.sum(),
            history=np.array(progress.history),
            prior_moments=model.prior_moments[..., :n_topics].copy(),
            word_moments=model.table_moments[..., :n_topics].copy(),
            n_steps=model.n_steps,
            word_weight_shift=float(progress.shift),
            corpus_totals=np.array(statistics[:-1]),
            document_frequencies=statistics.frequencies,
        )

    def progress(self) -> Progress:
        """The inverse of `trained`. It shares the layers, so it must be copied before it trains."""
        coef, intercept = pad_rows(self.coef_and_moments), pad_rows(self.intercept_and_moments)
        moments = coef[1:], intercept[1:], pad_rows(self.prior_moments), pad_rows(self.word_moments)
        model = Model(self.layers, coef[0], intercept[0], *moments, self.n_steps)
        tokens, history = self.topic_shares * self.statistics.tokens, self.history.tolist()
        return Progress(model, history, tokens, self.score_scale, self.word_weight_shift)

    @property
    def statistics(self) -> CorpusStatistics:
        """Of all the documents so far."""
        return CorpusStatistics._make([*self.corpus_totals, self.document_frequencies])

    @property
    def coef(self) -> Floats:
        """Outputs × topics, in training's units and before the temperature."""
        return self.coef_and_moments[0]

    @property
    def intercept(self) -> Floats:
        return self.intercept_and_moments[0]

    def calibrated(self, fit_intercept: bool = True) -> tuple[Array, Any]:
        """The coefficients and the intercept that predict the labels."""
        scale = self.score_scale
        return self.target.coefficients(scale * self.coef, scale * self.intercept, fit_intercept)

    # Inference.

    @cached_property
    def layers(self) -> Layers:
        """The topics in the kernels' layout."""
        topics, priors = [*self.earlier_topics, self.topics], [*self.earlier_priors, self.prior]
        settings = self.word_weights, self.n_layers, bool(self.log_counts)
        return Layers.from_topics(topics, priors, *settings)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "layers"}

    def infer(
        self, counts: scipy.sparse.csr_matrix, n_jobs: int | None, by_entry: bool = False
    ) -> tuple[Array, Array | None]:
        """Each document's z̄ and, with `by_entry`, what each of its entries adds to it."""
        shard, width = Shard.from_matrix(counts), self.layers.table.shape[2]
        shares = aligned_zeros((len(shard.words), width)) if by_entry else None
        with Team(usable_threads(n_jobs)) as team:
            masses = self.layers.infer(shard, team, shares)
        by_topic = None if shares is None else shares[:, : len(self.prior)].astype(np.float64)
        return topic_proportions(masses, shard.lengths, self.prior), by_topic

    # Changed copies, for later batches.

    def with_coefficients(self, coef: NDArray[Any], intercept: NDArray[Any]) -> Network:
        """With another `coef` and `intercept`, and the same moments."""
        coefs, intercepts = self.coef_and_moments.copy(), self.intercept_and_moments.copy()
        coefs[0], intercepts[0] = coef, intercept
        return replace(self, coef_and_moments=coefs, intercept_and_moments=intercepts)

    def drawn_back(self, start: Network, kept: float) -> Network:
        """With only this share of the move from `start`."""
        moved = {
            name: getattr(start, name) + kept * (getattr(self, name) - getattr(start, name))
            for name in ("topics", "coef_and_moments", "intercept_and_moments")
        }
        return replace(self, **moved)

    def widened(self, topics: NDArray[Any], target: Target, sources: NDArray[np.intp]) -> Network:
        """With these topics in all layers, whose last rows and columns may be new, and the outputs
        that `sources` gives, as for `with_outputs`."""
        more_topics, more_words = ((0, n) for n in np.subtract(topics.shape, self.topics.shape))
        topics = topics.clip(_LEAST_PROBABILITY)

        def with_topics(values: NDArray[Any]) -> NDArray[Any]:
            return np.pad(values, [(0, 0)] * (values.ndim - 1) + [more_topics], "mean")

        word_moments = np.pad(self.word_moments, [more_words, (0, 0), (0, 0)], "median")
        return replace(
            self,
            target=target,
            topics=topics / topics.sum(axis=1, keepdims=True),
            prior=with_topics(self.prior),
            earlier_topics=np.zeros((0, *topics.shape)),
            earlier_priors=np.zeros((0, len(topics))),
            word_weights=np.pad(self.word_weights, more_words, "maximum"),
            coef_and_moments=with_topics(with_outputs(self.coef_and_moments, sources, axis=1)),
            intercept_and_moments=with_outputs(self.intercept_and_moments, sources, axis=1),
            topic_shares=np.pad(self.topic_shares, more_topics),
            prior_moments=with_topics(self.prior_moments),
            word_moments=with_topics(word_moments),
            document_frequencies=np.pad(self.document_frequencies, more_words),
        )

    # Model files.

    def saved(self) -> dict[str, Any]:
        return saved_fields(self, _fields(self.target)) | {"target": self.target.saved()}

    @classmethod
    def restored(cls, state: Mapping[str, Any]) -> Network:
        """Raises ValueError if the values from a file would mislead the kernels."""
        target = restore_target(state["target"])
        network = cls(target, **checked_fields(state, _fields(target), {}))
        check_model_size(*network.topics.shape)
        check_topics(network.topics, network.prior)
        if not network._is_sound():
            raise ValueError("The model's layers and their training state do not fit together.")
        return network

    def _is_sound(self) -> bool:
        n_tables = len(self.earlier_priors) + 1
        return bool(
            1 <= self.n_layers <= MOST_LAYERS
            and n_tables in (1, self.n_layers)
            and self.prior_moments.shape[1] == n_tables
            and self.corpus_totals[:2].min() > 0
            and 0 <= self.n_steps < 2**62
            and abs(self.word_weight_shift) <= 1
            and 0 < self.score_scale < 1e6
            and 1e-9 < self.word_weights.min() <= self.word_weights.max() < 1e9
            and (self.earlier_priors >= MIN_PRIOR).all()
            and (self.earlier_priors <= MAX_PRIOR).all()
            and (self.earlier_topics > 0).all()
            and min(self.document_frequencies.min(), self.corpus_totals.min()) >= 0
        )


def with_outputs(by_output: NDArray[Any], sources: NDArray[np.intp], axis: int) -> NDArray[Any]:
    """`sources` gives each output's earlier position, or -1 for a new one, which gets zeros."""
    zeros = np.zeros_like(by_output.take([0], axis=axis))
    return np.concatenate([by_output, zeros], axis=axis).take(sources, axis=axis)


def _fields(target: Target) -> Fields:
    return {
        "components_": Field(("K", "V"), "topics"),
        "doc_topic_prior_": Field(("K",), "prior"),
        "topic_shares_": Field(("K",), "topic_shares"),
        "objective_history_": Field(("iterations",), "history"),
        "word_weights_": Field(("V",), "word_weights"),
        "n_layers": Field(int),
        "log_counts": Field(int),
        "earlier_topics": Field(("earlier", "K", "V")),
        "earlier_priors": Field(("earlier", "K")),
        "coef_and_moments": Field((3, target.n_outputs, "K")),
        "intercept_and_moments": Field((3, target.n_outputs)),
        "score_scale": Field(float),
        "prior_moments": Field((2, "tables", "K")),
        "word_moments": Field(("V", "tables", "K")),
        "n_steps": Field(int),
        "word_weight_shift": Field(float),
        "corpus_totals": Field((4,)),
        "document_frequencies": Field(("V",)),
    }
