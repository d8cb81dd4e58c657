"""The loop over epochs, for `fit` and for `partial_fit`."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Checkpoint, Corpus, Rows, Shard, ShardState, Statistics, Team
from slda_fast._lda.teacher import Teacher, fit_teacher
from slda_fast._progress import progress_bar
from slda_fast._unfolded.batches import Epoch, Tally, Vocabulary, visit
from slda_fast._unfolded.documents import NOTHING_HELD_BACK, HeldBack, Stream
from slda_fast._unfolded.groups import Groups
from slda_fast._unfolded.judging import judge
from slda_fast._unfolded.model import Floats, Layers, Model
from slda_fast._unfolded.recipe import Recipe
from slda_fast._unfolded.start import Sample, block_lda, flat_topics
from slda_fast._unfolded.survey import Survey

# The early epochs do not see a share of the labels, if there are enough to judge by.
_EARLY_SHARE = 0.7
_HELD_BACK_SHARE, _LEAST_LABELS, _MOST_HELD_BACK = 0.1, 500, 3000
_TILTS = (0.0, -0.1, 0.1, 0.2)
_MOST_TURNS = 32
_STEPS_TO_AGE = 50  # partial_fit's rate is 1 / √2 of the first after this many


class Progress(NamedTuple):
    model: Model
    history: list[float]
    topic_tokens: NDArray[np.float64]  # of the last epoch
    scale: float  # of the scores: 1 / temperature
    tilt: float  # of the word weights, toward common words
    converged: bool = False

    @classmethod
    def at(cls, model: Model) -> "Progress":
        return cls(model, [], np.zeros(model.layers.n_topics), 1, 0)

    def saved(self) -> dict[str, Any]:
        return self._asdict() | {"model": vars(self.model) | {"layers": vars(self.model.layers)}}

    @classmethod
    def resumed(cls, saved: dict[str, Any]) -> "Progress":
        model = Model(**saved["model"] | {"layers": Layers(**saved["model"]["layers"])})
        return cls(**saved)._replace(model=model.copy())


class Trainer:
    """Trains on one corpus. `survey` covers it, and whatever the model has seen before."""

    def __init__(self, corpus: Corpus, survey: Survey, recipe: Recipe, seed: int) -> None:
        self.corpus, self.survey, self.recipe, self.seed = corpus, survey, recipe, seed
        weights = survey.generative_weights() if recipe.weighs_words else self._even_weights()
        in_a_batch = survey.frequencies * (recipe.batch_size / survey.weight)
        self.vocabulary = Vocabulary.split(weights, in_a_batch * (1 - recipe.dropout))
        self.labels = corpus.total(_describe_labels, recipe.n_outputs)
        self.held_back = NOTHING_HELD_BACK
        self.pseudo_labels: Any = None

    def fit(self, rows: Rows, checkpoint: Checkpoint) -> Progress:
        recipe, n_labelled = self.recipe, self.labels["labelled"]
        groups = Groups.of(rows, recipe.n_outputs, len(recipe.prior))
        n_early = int(recipe.n_epochs * _EARLY_SHARE)
        if n_early and n_labelled >= _LEAST_LABELS and (recipe.calibrate or recipe.weighs_words):
            share = min(_HELD_BACK_SHARE, _MOST_HELD_BACK / n_labelled)
            self.held_back = HeldBack(self.seed, share)
        else:
            n_early = 0
        teacher = fit_teacher(
            self.corpus, groups.edges, self.held_back.hide, self.survey.mean_weight
        )
        if teacher and teacher.used_unlabelled:
            _, self.pseudo_labels = self.corpus.update(_guess_labels, teacher, groups)
        elif teacher:  # the words of all documents must not outweigh the labels of a few
            weight = recipe.generative_weight * n_labelled / self.labels["documents"]
            self.recipe = replace(recipe, generative_weight=weight)
        resumed = checkpoint.resume()
        progress = Progress.resumed(resumed.progress) if resumed else self.start(groups)

        n_left = recipe.n_epochs - len(progress.history)
        with progress_bar("Epochs", n_left, recipe.verbose) as bar:
            while len(progress.history) < recipe.n_epochs and not progress.converged:
                progress = self._next_epoch(progress, n_early)
                checkpoint.save(progress.saved)
                bar.set_postfix(objective=f"{progress.history[-1]:.6g}", refresh=False)
                bar.update()
        return progress

    def _next_epoch(self, progress: Progress, n_early: int) -> Progress:
        recipe, number = self.recipe, len(progress.history)
        fall = recipe.learning_rate / recipe.n_epochs if recipe.adam else 0
        rate = recipe.learning_rate - number * fall
        held_back = self.held_back if number < n_early else NOTHING_HELD_BACK
        progress = self._run_epoch(progress, rate, rate - fall, held_back)
        if number + 1 == n_early:
            return self._judged(progress)
        if number <= n_early:
            return progress
        before, after = progress.history[-2:]
        return progress._replace(converged=abs(after - before) < recipe.tol * abs(after))

    def continue_with(self, progress: Progress) -> Progress:
        """One pass over a copy of the model, at a rate that falls as it ages."""
        progress = progress._replace(model=progress.model.copy())
        rate = self.recipe.learning_rate
        if self.recipe.adam:
            rate /= math.sqrt(1 + progress.model.n_steps / _STEPS_TO_AGE)
        return self._run_epoch(self._tilted(progress, progress.tilt), rate, rate, NOTHING_HELD_BACK)

    def start(self, groups: Groups) -> Progress:
        recipe, n_topics = self.recipe, len(self.recipe.prior)
        rng = np.random.default_rng([self.seed, Stream.START])
        blocks = groups.blocks(n_topics, by_size=recipe.block_start)
        if recipe.block_start:
            sample = Sample(
                self.seed, self.held_back, recipe.log_counts, self.vocabulary.generative_weights,
                self.survey.mean_weight, self.survey.documents,
            )  # fmt: skip
            topics: NDArray[np.floating] = block_lda(
                self.corpus, blocks, sample, self.pseudo_labels, rng
            )
        else:
            topics = flat_topics(n_topics, self.corpus.n_words, rng)
        n_tables = 1 if recipe.tied else recipe.n_layers
        layers = Layers.from_topics(
            [topics] * n_tables,
            [recipe.prior] * n_tables,
            self._layer_weights(0),
            recipe.n_layers,
            recipe.log_counts,
        )
        coef = recipe.coefficient_size_and_rate[0] * groups.first_coefficients(blocks, rng)
        return Progress.at(Model.untrained(layers, coef, np.zeros(len(coef))))

    def _run_epoch(
        self, progress: Progress, first_rate: float, last_rate: float, held_back: HeldBack
    ) -> Progress:
        recipe, number = self.recipe, len(progress.history)
        epoch = Epoch(
            self.seed, number, recipe.kernel_settings(self.survey), self.vocabulary,
            recipe.batch_size, first_rate, last_rate, self.labels["documents"],
            self.survey.mean_weight, held_back,
        )  # fmt: skip
        tally = Tally(progress.model, 0, 0.0, np.zeros(len(recipe.prior)))
        rng = np.random.default_rng([self.seed, Stream.SHARD_ORDER, number])
        n_turns = self._turns()
        for turn in range(n_turns):
            order = rng.permutation(self.corpus.n_shards).tolist()
            tally = self.corpus.relay(
                visit, tally, epoch, turn, n_turns, order=order, state=self.pseudo_labels
            )
        share_of_penalty = self.labels["weight"] / self.survey.weight
        penalty = recipe.l2_penalty / 2 * np.square(tally.model.coef, dtype=np.float64).sum()
        objective = float(tally.objective * self.survey.mean_weight - share_of_penalty * penalty)
        return progress._replace(
            model=tally.model,
            history=[*progress.history, objective],
            topic_tokens=tally.topic_tokens * self.survey.mean_weight,
        )

    def _turns(self) -> int:
        """The visits to each shard in an epoch. Where shards differ in their labels, as those of
        a sorted file do, a long stay in one would undo what the others taught."""
        labels, n_shards = self.labels, self.corpus.n_shards
        if n_shards == 1 or not labels["labelled"]:
            return 1
        overall = labels["sums"] @ labels["sums"] / labels["labelled"]
        between, total = labels["shard_squares"] - overall, labels["squares"] - overall
        if between <= total * (0.02 + 2 * n_shards / labels["labelled"]):
            return 1
        return min(math.ceil(labels["documents"] / n_shards / self.recipe.batch_size), _MOST_TURNS)

    def _judged(self, progress: Progress) -> Progress:
        tilts = _TILTS if self.recipe.weighs_words else _TILTS[:1]
        candidates = [self._layer_weights(tilt) for tilt in tilts]
        verdicts = judge(self.corpus, progress.model, self.held_back, candidates)
        best = int(np.argmin([verdict.loss for verdict in verdicts]))
        scale = verdicts[best].scale if self.recipe.calibrate else 1
        return self._tilted(progress, tilts[best])._replace(scale=scale)

    def _tilted(self, progress: Progress, tilt: float) -> Progress:
        layers = replace(progress.model.layers, word_weights=self._layer_weights(tilt))
        return progress._replace(model=replace(progress.model, layers=layers), tilt=tilt)

    def _layer_weights(self, tilt: float) -> Floats:
        return self.survey.layer_weights(tilt) if self.recipe.weighs_words else self._even_weights()

    def _even_weights(self) -> Floats:
        return np.ones(self.corpus.n_words, np.float32)


def _guess_labels(
    shard: Shard, _team: Team, _state: None, teacher: Teacher, groups: Groups
) -> tuple[Statistics, ShardState]:
    """Each document's probabilities of the classes, or its expected target."""
    labels = teacher.posterior(teacher.features(shard))
    guesses = labels if groups.means is None else labels @ groups.means[:, None]
    return {}, {"pseudo_labels": np.ascontiguousarray(guesses, np.float32)}


def _describe_labels(shard: Shard, _team: Team, _state: None, n_outputs: int) -> Statistics:
    """Counts, and the sums for an analysis of the labels' variance between shards."""
    targets = shard.targets[(shard.label_weights > 0) & (shard.weights > 0)]
    if n_outputs > 1:
        sums = np.bincount(targets.astype(np.intp), minlength=n_outputs).astype(np.float64)
        squares = float(len(targets))
    else:
        sums, squares = targets.sum(keepdims=True), float(targets @ targets)
    return {
        "documents": np.count_nonzero(shard.weights),
        "weight": shard.weights.sum(),
        "labelled": len(targets),
        "sums": sums,
        "squares": squares,
        "shard_squares": sums @ sums / max(len(targets), 1),
    }
