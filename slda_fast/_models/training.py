"""The training of a ThemeModel's two parts and their blend, wherever the counts are kept."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from scipy import sparse

from slda_fast._execution import Checkpoint, Corpus, Rows, open_corpus
from slda_fast._execution.checkpoint import Stages
from slda_fast._execution.corpus import LabelledCounts
from slda_fast._models.decision import Decision
from slda_fast._models.tuner import ThemeStart, ThemeTuner
from slda_fast._targets import Target
from slda_fast._unfolded.losses import loss_for
from slda_fast._wording import Features, train
from slda_fast._wording.term import TrainedWording
from slda_fast._wording.vocabulary import WordingVocabulary
from slda_fast._wording.word_vectors import WordVectors


class Counted(NamedTuple):
    """A corpus that is counted for the themes and for the wording, and ready to train on.

    The two matrices have the same texts in the same shards, so that both hold back the same rows.
    """

    start: ThemeStart
    sample_rows: Rows  # the labels of the start's sample
    target: Target
    rows: Rows  # the texts' labels, or a tally of them
    of_themes: sparse.csr_matrix | LabelledCounts
    vocabulary: WordingVocabulary
    features: Features
    of_wording: sparse.csr_matrix | LabelledCounts

    @classmethod
    def in_memory(
        cls, tuner: ThemeTuner, target: Target, rows: Rows, vectors: WordVectors
    ) -> Counted:
        tokens, is_used = tuner.tokens, rows.labelled & (rows.weights > 0)
        rows = replace(rows, copy_keys=tuner.copy_keys)
        used = tokens if is_used.all() else tokens[is_used]
        least_texts = tuner.start.vectorizer.least_sharing
        vocabulary = WordingVocabulary.learn(used, target.n_outputs, least_texts)
        vocabulary = replace(vocabulary, vectors=vectors)
        features = vocabulary.features(tokens.words)
        of_wording = vocabulary, features, vocabulary.count(tokens, features)
        return cls(tuner.start, rows[tuner.sample], target, rows, tuner.counts, *of_wording)

    def train(
        self,
        open_checkpoint: Callable[[Corpus], Checkpoint],
        drops_tone: bool,
        n_jobs: int | None,
        verbose: int,
    ) -> tuple[Decision, Checkpoint]:
        """The fitted parts, and the checkpoint, which is to be removed once they are safe."""
        target, rows, loss = self.target, self.rows, loss_for(self.target)
        # The wording's counts have every token. With the themes' words, they stand for both.
        with open_corpus(self.of_wording, rows, n_jobs) as corpus:
            checkpoint = open_checkpoint(corpus)
            stages, seed = Stages(checkpoint), checkpoint.seed
            network = self.start.network(n_jobs, seed, verbose)
            with open_corpus(self.of_themes, rows, n_jobs) as of_themes:
                network.tune(self.start.themes, of_themes, target, rows, stages["network"])
            unblended = train(
                corpus, self.features, loss, network.held_back_, seed, stages["wording"], verbose
            )
        trained = TrainedWording(self.vocabulary, loss, unblended)
        wording, network_weight = trained.blend(network.held_back_scores_)
        network._set_target(trained.thresholded(network.held_back_scores_, wording, network_weight))
        themes = self.start.finish(network, self.sample_rows, drops_tone)
        return Decision(themes, wording, network_weight, target.score_range(rows)), checkpoint
