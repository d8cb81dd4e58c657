"""The training of the unfolded network, for `fit` and for `partial_fit`."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Checkpoint, Corpus, Rows, Shard, ShardState, Statistics, Team
from slda_fast._lda import (
    Blocks,
    PseudoLabeller,
    SampleSettings,
    equal_blocks,
    fit_pseudo_labeller,
    flat_topics,
    general_topics,
    sampled_start,
    sized_blocks,
)
from slda_fast._targets import Groups
from slda_fast._unfolded.batches import Epoch, EpochTotals, WordPlan, visit
from slda_fast._unfolded.corpus_statistics import CorpusStatistics
from slda_fast._unfolded.epochs import Epochs, LocalSteps, run_epochs
from slda_fast._unfolded.held_back import (
    LEAST_LABELS_TO_HOLD_BACK,
    NOTHING_HELD_BACK,
    HeldBack,
    SeedUse,
    score_held_back,
)
from slda_fast._unfolded.losses import Loss
from slda_fast._unfolded.model import Floats, Layers, Model
from slda_fast._unfolded.progress import Progress
from slda_fast._unfolded.recipe import Recipe

# The first part of the epochs does not see some of the labels, on which it is then validated.
_EARLY_SHARE = 0.7
_HELD_BACK_SHARE = 0.1
_MOST_HELD_BACK = 3000
# Validation chooses one of these, to add to the power of a word's frequency in its weight.
_SHIFTS = (0.0, -0.1, 0.1, 0.2)
_STEPS_TO_AGE = 50  # partial_fit's rate is 1 / √2 of the first after this many
# In a block that has a general topic, that topic and the others start with these coefficients.
_GENERAL_COEFFICIENT = 5.0
_THEME_COEFFICIENT = 0.05


class Trainer:
    """Trains on one corpus. `statistics` cover it, and whatever the model has seen before."""

    least_labels_to_hold_back = LEAST_LABELS_TO_HOLD_BACK

    def __init__(
        self, corpus: Corpus, statistics: CorpusStatistics, recipe: Recipe, seed: int
    ) -> None:
        self.corpus, self.statistics, self.recipe, self.seed = corpus, statistics, recipe, seed
        weights = statistics.generative_weights() if recipe.weighs_words else self._even_weights()
        in_a_batch = statistics.frequencies * (recipe.batch_size / statistics.weight)
        self.word_plan = WordPlan.split(weights, in_a_batch * (1 - recipe.dropout))
        self.epochs = Epochs(corpus, recipe.loss, seed, recipe.batch_size)
        self.labels = self.epochs.labels
        self.held_back = NOTHING_HELD_BACK
        self.pseudo_labels: Any = None

    def fit(self, rows: Rows, checkpoint: Checkpoint) -> Progress:
        """`rows` are the corpus's labels, or a weighted tally of them."""
        recipe, n_labelled = self.recipe, self.labels["labelled"]
        groups = recipe.loss.target.groups(rows, len(recipe.prior))
        n_early = int(recipe.n_epochs * _EARLY_SHARE)
        has_use = n_early and (recipe.calibrate or recipe.weighs_words)
        if has_use and n_labelled >= self.least_labels_to_hold_back:
            share = min(_HELD_BACK_SHARE, _MOST_HELD_BACK / n_labelled)
            self.held_back = HeldBack(self.seed, share)
            checkpoint.require_version(3)  # which began to hold copies back together
        else:
            n_early = 0
        labeller = fit_pseudo_labeller(
            self.corpus, groups, self.held_back.hide, self.statistics.mean_weight
        )
        if labeller and labeller.used_unlabelled:
            _, self.pseudo_labels = self.corpus.update(_guess_labels, labeller, recipe.loss, groups)
        elif labeller:  # the words of all documents must not outweigh the labels of a few
            weight = recipe.generative_weight * n_labelled / self.labels["documents"]
            self.recipe = replace(recipe, generative_weight=weight)
        resumed = checkpoint.resume()
        progress = Progress.resumed(resumed.progress) if resumed else self.start(groups)
        next_epoch = partial(self._next_epoch, n_early=n_early)
        return run_epochs(progress, next_epoch, recipe.n_epochs, checkpoint, recipe.verbose)

    def _next_epoch(self, progress: Progress, n_early: int) -> Progress:
        recipe, number = self.recipe, len(progress.history)
        fall = recipe.learning_rate / recipe.n_epochs if recipe.adam else 0
        rate = recipe.learning_rate - number * fall
        held_back = self.held_back if number < n_early else NOTHING_HELD_BACK
        progress = self._run_epoch(progress, rate, rate - fall, held_back)
        if number + 1 == n_early:
            return self._validated(progress)
        if number <= n_early:
            return progress
        before, after = progress.history[-2:]
        return progress._replace(converged=abs(after - before) < recipe.tol * abs(after))

    def continue_with(self, progress: Progress) -> Progress:
        """One more epoch, at a rate that falls as the model ages."""
        rate = self.recipe.learning_rate
        if self.recipe.adam:
            rate /= math.sqrt(1 + progress.model.n_steps / _STEPS_TO_AGE)
        return self.one_more_epoch(progress, rate, rate)

    def one_more_epoch(self, progress: Progress, first_rate: float, last_rate: float) -> Progress:
        """Trains a copy of a fitted model, with the word weights of the corpus so far."""
        progress = self._shifted(progress._replace(model=progress.model.copy()), progress.shift)
        return self._run_epoch(progress, first_rate, last_rate, NOTHING_HELD_BACK)

    def start(self, groups: Groups) -> Progress:
        recipe, n_topics = self.recipe, len(self.recipe.prior)
        rng = np.random.default_rng([self.seed, SeedUse.START])
        topics: NDArray[np.floating]
        if recipe.block_start:
            blocks = sized_blocks(groups, n_topics)
            settings = SampleSettings(
                (self.seed, SeedUse.SAMPLE),
                partial(_rows_for_start, self.held_back, recipe.loss),
                recipe.log_counts,
                self.word_plan.generative_weights,
                self.statistics.mean_weight,
                self.statistics.documents,
            )
            topics = sampled_start(self.corpus, blocks, settings, self.pseudo_labels, rng)
        else:
            blocks = equal_blocks(groups, n_topics)
            topics = flat_topics(n_topics, self.corpus.n_words, rng)
        n_tables = 1 if recipe.tied else recipe.n_layers
        layers = Layers.from_topics(
            [topics] * n_tables,
            [recipe.prior] * n_tables,
            self._layer_weights(recipe.first_shift),
            recipe.n_layers,
            recipe.log_counts,
        )
        coef = recipe.loss.first_coefficients(groups, _owned_topics(blocks), rng)
        coef = recipe.coefficient_size_and_rate[0] * coef
        given = recipe.first_intercepts
        intercepts = recipe.loss.first_intercepts() if given is None else given
        model = Model.untrained(layers, coef, intercepts * recipe.fit_intercept)
        return Progress.at(model)._replace(shift=recipe.first_shift)

    def _run_epoch(
        self, progress: Progress, first_rate: float, last_rate: float, held_back: HeldBack
    ) -> Progress:
        recipe, number = self.recipe, len(progress.history)
        epoch = Epoch(
            self.seed, number, recipe.loss, recipe.kernel_settings(self.statistics), self.word_plan,
            recipe.batch_size, first_rate, last_rate, self.labels["documents"],
            self.statistics.mean_weight, held_back,
        )  # fmt: skip
        totals = EpochTotals(progress.model, 0, 0.0, np.zeros(len(recipe.prior)))
        steps = self._local_steps(progress.model, epoch)
        totals = self.epochs.relay(
            visit, totals, number, epoch, state=self.pseudo_labels, in_parallel=steps
        )
        share_of_penalty = self.labels["weight"] / self.statistics.weight
        penalty = recipe.l2_penalty / 2 * np.square(totals.model.coef, dtype=np.float64).sum()
        objective = float(
            totals.objective * self.statistics.mean_weight - share_of_penalty * penalty
        )
        return progress._replace(
            model=totals.model,
            history=[*progress.history, objective],
            topic_tokens=totals.topic_tokens * self.statistics.mean_weight,
        )

    def _local_steps(self, model: Model, epoch: Epoch) -> LocalSteps[EpochTotals] | None:
        """How the lanes of a cluster train at once, or None to take the shards in turn."""
        return None

    def _validated(self, progress: Progress) -> Progress:
        """With the word weights, temperature and thresholds that suit the held-back documents."""
        changes = _SHIFTS if self.recipe.weighs_words else _SHIFTS[:1]
        shifts = [self.recipe.first_shift + change for change in changes]
        candidates = [self._layer_weights(shift) for shift in shifts]
        loss = self.recipe.loss
        held = score_held_back(self.corpus, progress.model, self.held_back, candidates)
        calibrations = held.calibrations(loss)
        best = int(np.argmin([calibration.loss for calibration in calibrations]))
        progress, scale = self._shifted(progress, shifts[best]), calibrations[best].scale
        if not self.recipe.calibrate:
            return progress
        target = loss.target.with_thresholds(scale * held.scores[best], held.targets, held.weights)
        return progress._replace(scale=scale, thresholded=None if target is loss.target else target)

    def _shifted(self, progress: Progress, shift: float) -> Progress:
        layers = replace(progress.model.layers, word_weights=self._layer_weights(shift))
        return progress._replace(model=replace(progress.model, layers=layers), shift=shift)

    def _layer_weights(self, shift: float) -> Floats:
        return (
            self.statistics.layer_weights(shift)
            if self.recipe.weighs_words
            else self._even_weights()
        )

    def _even_weights(self) -> Floats:
        return np.ones(self.corpus.n_words, np.float32)


def _owned_topics(blocks: Blocks) -> NDArray[np.float64]:
    """Groups × topics: the size of the first coefficient of each topic that is not shared."""
    owned = (blocks.allowed & ~blocks.allowed.all(axis=0)).astype(np.float64)
    general = general_topics(blocks)
    owned[owned @ general > 0] *= np.where(general, _GENERAL_COEFFICIENT, _THEME_COEFFICIENT)
    return owned


def _rows_for_start(
    held_back: HeldBack, loss: Loss, shard: Shard, state: ShardState | None
) -> Rows:
    """The labels that are not held back, and the pseudo-labels of the other documents."""
    rows = held_back.hide(shard).rows
    if not state:
        return rows
    labelled, guesses = rows.labelled[:, None], loss.hard_targets(state["pseudo_labels"])
    targets = np.where(labelled, rows.targets, guesses)
    return Rows(targets, np.where(labelled, rows.label_weights, 1), rows.weights)


def _guess_labels(
    shard: Shard, _team: Team, _state: None, labeller: PseudoLabeller, loss: Loss, groups: Groups
) -> tuple[Statistics, ShardState]:
    guesses = loss.pseudo_labels(labeller.posterior(labeller.features(shard)), groups)
    return {}, {"pseudo_labels": np.ascontiguousarray(guesses, np.float32)}
