"""The unfolded network of the themes: a given start, trained on the label and on dropped words.

Unlike the likelihood of the kept words, that of the dropped ones rewards themes whose words
foretell each other.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Checkpoint, Corpus, Rows, Shard, Statistics, Team
from slda_fast._kernels import aligned_copy
from slda_fast._targets import Groups, Target
from slda_fast._unfolded.batches import Epoch, EpochTotals, visit
from slda_fast._unfolded.corpus_statistics import CorpusStatistics
from slda_fast._unfolded.epochs import LocalSteps, Values
from slda_fast._unfolded.held_back import HeldBack, score_held_back
from slda_fast._unfolded.losses import loss_for
from slda_fast._unfolded.model import Floats, Layers, Model
from slda_fast._unfolded.network import Network
from slda_fast._unfolded.progress import Progress
from slda_fast._unfolded.recipe import PARTIAL_FIT_BATCH_SIZE, Recipe, automatic_batch_size
from slda_fast._unfolded.training import Trainer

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
_ARRAYS = ("coef", "intercept", "coef_moments", "intercept_moments", "table_moments")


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


class NetworkSteps(LocalSteps[EpochTotals]):
    """Averages the topics' probabilities, the coefficients and Adam's moments. α is not learnt."""

    summed = ("objective", "topic_tokens")

    def __init__(self, model: Model, epoch: Epoch) -> None:
        self.visit, self.epoch, self.prior_moments = visit, epoch, model.prior_moments
        self.layers = replace(model.layers, table=model.layers.table[:0])

    def n_documents(self, shard: Shard) -> int:
        return int(np.count_nonzero(shard.weights))

    def values(self, totals: EpochTotals) -> Values:
        model, layers = totals.model, totals.model.layers
        return {name: getattr(model, name) for name in _ARRAYS} | {
            "topics": layers.table / np.where(layers.totals, layers.totals, 1).astype(np.float32),
            "n_steps": model.n_steps,
            "objective": totals.objective,
            "topic_tokens": totals.topic_tokens,
        }

    def totals(self, values: Values, n_visited: float = 0) -> EpochTotals:
        totals = (self.layers.totals > 0).astype(np.float64)
        layers = replace(self.layers, table=values["topics"], totals=totals)
        arrays = {name: values[name] for name in _ARRAYS}
        n_steps = round(values["n_steps"])
        model = Model(layers, **arrays, prior_moments=self.prior_moments, n_steps=n_steps).copy()
        tokens = aligned_copy(values["topic_tokens"])
        return EpochTotals(model, int(n_visited), values["objective"], tokens)

    def epoch_of(self, n_documents: int) -> Epoch:
        return replace(self.epoch, n_documents=n_documents)


class ThemeTrainer(Trainer):
    """Starts from given themes, and keeps the held-back scores for the blend with the wording."""

    least_labels_to_hold_back = 50
    first_themes: Floats
    anchors: Floats  # the start of the first few topics, which are seeded

    def start(self, groups: Groups) -> Progress:
        recipe, weights = self.recipe, self._layer_weights(0)
        layers = Layers.from_topics(
            [self.first_themes], [recipe.prior], weights, recipe.n_layers, recipe.log_counts
        )
        coef = np.zeros((recipe.loss.n_outputs, len(recipe.prior)))
        return Progress.at(Model.untrained(layers, coef, recipe.loss.first_intercepts()))

    def _run_epoch(self, *args: Any, **options: Any) -> Progress:
        progress = super()._run_epoch(*args, **options)
        if len(self.anchors):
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


class Tuned(NamedTuple):
    network: Network
    held_back: HeldBack
    held_back_scores: NDArray[np.float64] | None  # from before it saw those labels


def tune_network(
    first_themes: Floats,
    anchors: Floats,
    corpus: Corpus,
    target: Target,
    rows: Rows,
    checkpoint: Checkpoint,
    verbose: int = 0,
) -> Tuned:
    """`rows` are the corpus's labels, or a weighted tally of them."""
    statistics = IdfStatistics.of(corpus)
    # Each lane needs enough steps of its own.
    on_a_lane = statistics._replace(documents=statistics.documents / corpus.n_lanes)
    recipe = _recipe(target, len(first_themes), statistics, automatic_batch_size(on_a_lane))
    trainer = ThemeTrainer(corpus, statistics, replace(recipe, verbose=verbose), checkpoint.seed)
    trainer.first_themes, trainer.anchors = first_themes, anchors
    progress = trainer.fit(rows, checkpoint)
    network = Network.trained(progress, statistics, target)
    return Tuned(network, trainer.held_back, progress.held_back_scores)


def continue_network(
    network: Network,
    anchors: Floats,
    batch: Corpus,
    corpus: Corpus,
    rehearsed: float,
    target: Target,
    seed: int,
) -> tuple[Network, float]:
    """The network after one more batch, and the batch's share of all the documents so far.

    `corpus` is the batch, with any documents that stand for the share `rehearsed` of the earlier
    ones. Adam's steps are of one size, so the rate is what limits the move.
    """
    own, before = IdfStatistics.of(batch), network.progress()
    statistics = IdfStatistics(*own.plus(network.statistics))
    share = own.weight / statistics.weight
    recipe = _recipe(target, len(network.topics), statistics, PARTIAL_FIT_BATCH_SIZE)
    trainer = ThemeTrainer(corpus, statistics, recipe, seed)
    trainer.anchors = anchors
    rate = recipe.learning_rate * (share + (1 - share) * rehearsed) ** 0.5
    after = trainer.one_more_epoch(before, rate, 0)
    tokens = after.topic_tokens
    if rehearsed:
        tokens = batch.total(_topic_tokens, after.model.layers)["tokens"]
    after = after._replace(topic_tokens=before.topic_tokens + tokens)
    return Network.trained(after, statistics, target), share


def _topic_tokens(shard: Shard, team: Team, _state: None, layers: Layers) -> Statistics:
    return {"tokens": (shard.weights * shard.lengths) @ layers.infer(shard, team)}


def _recipe(target: Target, n_topics: int, statistics: CorpusStatistics, batch_size: int) -> Recipe:
    n_dropped = _DROPOUT * max(statistics.mean_length(log_counts=True), 1e-6)
    return ThemeRecipe(
        loss=loss_for(target),
        n_layers=_N_LAYERS,
        tied=True,
        prior=np.full(n_topics, _PRIOR),
        learn_prior=False,
        log_counts=True,
        weighs_words=True,
        block_start=False,
        adam=True,
        learning_rate=_LEARNING_RATE,
        batch_size=batch_size,
        n_epochs=int(np.clip(round(_VISITS / statistics.documents), *_EPOCHS_RANGE)),
        tol=0,
        dropout=_DROPOUT,
        generative_weight=_DROPPED_WORDS_WEIGHT / n_dropped,
        l2_penalty=0,
        fit_intercept=True,
        calibrate=True,
        verbose=0,
        predicts_dropped=True,
    )
