"""The unfolded network of the themes: a given start, trained on the label and on dropped words.

docs/themes.md gives the reasons for the settings.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from slda_fast._estimators.unfolded import UnfoldedModel
from slda_fast._execution import Checkpoint, Corpus, Rows, Shard, Statistics, Team
from slda_fast._model_file.fields import Field, Fields
from slda_fast._targets import Groups, Target
from slda_fast._themes.averaging import NetworkSteps
from slda_fast._unfolded.batches import Epoch
from slda_fast._unfolded.corpus_statistics import CorpusStatistics
from slda_fast._unfolded.held_back import NOTHING_HELD_BACK, HeldBack
from slda_fast._unfolded.losses import loss_for
from slda_fast._unfolded.model import Floats, Layers, Model
from slda_fast._unfolded.recipe import PARTIAL_FIT_BATCH_SIZE, Recipe, automatic_batch_size
from slda_fast._unfolded.training import Progress, Trainer
from slda_fast._unfolded.validation import score_held_back

_N_LAYERS = 2
_PRIOR = 1.0
_LEARNING_RATE = 0.04
_DROPOUT = 0.3
# The weight of an average document's dropped words, against its label.
_DROPPED_WORDS_WEIGHT = 0.5
# η starts at 0, so its rate is this many times the size that suits the loss.
_COEFFICIENT_RATE_PER_SIZE = 2
# The epochs make about this many visits to documents, within these bounds.
_VISITS = 100_000
_EPOCHS_RANGE = (2, 6)
# After each epoch, a seeded topic goes this share of the way back to its start.
_ANCHOR_PULL = 0.5


class IdfStatistics(CorpusStatistics):
    """Weighs a word by its inverse document frequency, with a mean of 1 over the entries."""

    def layer_weights(self, shift: float) -> Floats:
        return self.generative_weights()

    def generative_weights(self) -> Floats:
        idf = 1 + np.log((1 + self.documents) / (1 + self.frequencies / self.mean_weight))
        return (idf / np.average(idf, weights=self.frequencies + 1e-9)).astype(np.float32)


class ThemeRecipe(Recipe):
    @property
    def coefficient_size_and_rate(self) -> tuple[float, float]:
        return 0, _COEFFICIENT_RATE_PER_SIZE * self.loss.coefficient_size


class ThemeTrainer(Trainer):
    """Starts from given themes, and keeps the held-back scores for the blend with the wording."""

    least_labels_to_hold_back = 50
    first_themes: Floats
    anchors: Floats | None = None

    def start(self, groups: Groups) -> Progress:
        recipe, weights = self.recipe, self._layer_weights(0)
        layers = Layers.from_topics(
            [self.first_themes], [recipe.prior], weights, recipe.n_layers, recipe.log_counts
        )
        coef = np.zeros((recipe.loss.n_outputs, len(recipe.prior)))
        return Progress.at(Model.untrained(layers, coef, recipe.loss.first_intercepts()))

    def _run_epoch(self, *args: Any, **options: Any) -> Progress:
        progress = super()._run_epoch(*args, **options)
        if self.anchors is not None:
            seeded = progress.model.layers.table[:, 0, : len(self.anchors)]
            totals = progress.model.layers.totals[0, : len(self.anchors)]
            seeded += _ANCHOR_PULL * (self.anchors.T * totals - seeded)
        return progress

    def _validated(self, progress: Progress) -> Progress:
        weights = [progress.model.layers.word_weights]
        held = score_held_back(self.corpus, progress.model, self.held_back, weights)
        scale = held.calibrations(self.recipe.loss)[0].scale
        return progress._replace(scale=scale, held_back_scores=held.scores[0])

    def _local_steps(self, model: Model, epoch: Epoch) -> NetworkSteps:
        return NetworkSteps(model, epoch)


def _topic_tokens(shard: Shard, team: Team, _state: None, layers: Layers) -> Statistics:
    return {"tokens": (shard.weights * shard.lengths) @ layers.infer(shard, team)}


class ThemeNetwork(UnfoldedModel):
    """An unfolded model for any kind of label. Its owner gives it the start and the Target."""

    _target_kinds: ClassVar[tuple[type[Target], ...]] = (Target,)
    # Settings that the unfolded estimators take as parameters.
    missing_label, fit_intercept, tied, n_layers, batch_size = np.nan, True, True, _N_LAYERS, "auto"

    anchors_: Floats  # the start of the first few topics, if they are seeded
    held_back_: HeldBack = NOTHING_HELD_BACK
    held_back_scores_: NDArray[np.float64] | None = None

    def __init__(self, n_jobs: int | None = -1, random_state: Any = None, verbose: int = 0) -> None:
        self._store_parameters(locals())

    def tune(
        self,
        first_themes: Floats,
        corpus: Corpus,
        target: Target,
        rows: Rows,
        checkpoint: Checkpoint,
    ) -> ThemeNetwork:
        """`rows` are the corpus's labels, or a weighted tally of them."""
        self.target_, (self.n_components_, self.n_features_in_) = target, first_themes.shape
        statistics = IdfStatistics.of(corpus)
        # Each lane needs enough steps of its own.
        on_a_lane = statistics._replace(documents=statistics.documents / corpus.n_lanes)
        recipe = replace(self._recipe(statistics), batch_size=automatic_batch_size(on_a_lane))
        trainer = ThemeTrainer(corpus, statistics, recipe, checkpoint.seed)
        trainer.anchors = getattr(self, "anchors_", None)
        trainer.first_themes = first_themes
        progress = trainer.fit(rows, checkpoint)
        self._keep(progress, statistics)
        self.held_back_, self.held_back_scores_ = trainer.held_back, progress.held_back_scores
        self._prepare_inference()
        return self

    def continue_with(
        self, batch: Corpus, corpus: Corpus, rehearsed: float, target: Target, seed: int
    ) -> float:
        """Trains on one more batch. Returns the batch's share of all the documents so far.

        `corpus` is the batch, with any documents that stand for the share `rehearsed` of the
        earlier ones. Adam's steps are of one size, so the rate is what limits the move.
        """
        own, before = IdfStatistics.of(batch), self._kept_progress()
        statistics, self.target_ = IdfStatistics(*own.plus(self._kept_statistics())), target
        share = own.weight / statistics.weight
        recipe = replace(self._recipe(statistics), batch_size=PARTIAL_FIT_BATCH_SIZE)
        trainer = ThemeTrainer(corpus, statistics, recipe, seed)
        trainer.anchors = getattr(self, "anchors_", None)
        rate = recipe.learning_rate * (share + (1 - share) * rehearsed) ** 0.5
        start = trainer._shifted(before._replace(model=before.model.copy()), before.shift)
        after = trainer._run_epoch(start, rate, 0, NOTHING_HELD_BACK)
        tokens = after.topic_tokens
        if corpus is not batch:
            tokens = batch.total(_topic_tokens, after.model.layers)["tokens"]
        self._keep(after._replace(topic_tokens=before.topic_tokens + tokens), statistics)
        self._prepare_inference()
        return share

    def trained_coefficients(self) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
        """Outputs × themes and the intercepts, in training's units and before calibration."""
        return self._coef_[0], self._intercept_[0]

    def word_rates(self) -> NDArray[np.float64]:
        """The share of the documents so far that had each word, smoothed by one document."""
        seen = self._kept_statistics()
        return (seen.frequencies + seen.mean_weight) / seen.weight

    @property
    def n_seeded(self) -> int:
        return len(getattr(self, "anchors_", ()))

    def _saved_fields(self) -> Fields:
        return super()._saved_fields() | {"anchors_": Field(("seeded", "V"), optional=True)}

    def _check_restored(self) -> None:
        super()._check_restored()
        if self.n_seeded > self.n_components_ or (self.n_seeded and self.anchors_.min() < 0):
            raise ValueError("The model's anchors_ are not the weights of its first topics' words.")

    def _recipe(self, statistics: CorpusStatistics, log_counts: bool | None = None) -> Recipe:
        n_dropped = _DROPOUT * max(statistics.mean_length(log_counts=True), 1e-6)
        return ThemeRecipe(
            loss=loss_for(self.target_),
            n_layers=self.n_layers,
            tied=True,
            prior=np.full(self.n_components_, _PRIOR),
            learn_prior=False,
            log_counts=True,
            weighs_words=True,
            block_start=False,
            adam=True,
            learning_rate=_LEARNING_RATE,
            batch_size=automatic_batch_size(statistics),
            n_epochs=int(np.clip(round(_VISITS / statistics.documents), *_EPOCHS_RANGE)),
            tol=0,
            dropout=_DROPOUT,
            generative_weight=_DROPPED_WORDS_WEIGHT / n_dropped,
            l2_penalty=0,
            fit_intercept=True,
            calibrate=True,
            verbose=self.verbose,
            predicts_dropped=True,
        )
