"""The stages of a ThemeModel's fit, from a prepared corpus to a predictor."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Checkpoint, open_corpus
from slda_fast._execution.checkpoint import Stages
from slda_fast._execution.corpus import LabelledCounts
from slda_fast._models.predictor import ThemePredictor
from slda_fast._models.prepared import PreparedCorpus
from slda_fast._themes.mentions import Floats
from slda_fast._themes.network import Tuned, tune_network
from slda_fast._unfolded.losses import loss_for
from slda_fast._wording.term import TrainedWording
from slda_fast._wording.training import train


def train_predictor(
    corpus: PreparedCorpus, checkpoint: Checkpoint, n_jobs: int | None, verbose: int = 0
) -> ThemePredictor:
    """Tune the start's themes, train the wording, blend the two, and choose the themes to show."""
    stages, start, loss = Stages(checkpoint), corpus.start, loss_for(corpus.target)
    network, held_back, theme_scores = tune_themes(
        corpus, corpus.theme_counts, stages["network"], n_jobs, verbose
    )

    columns, counts = corpus.wording
    with open_corpus(counts, counts.tally, n_jobs) as texts:
        arguments = loss, held_back, checkpoint.seed, stages["wording"], verbose
        trained = TrainedWording(
            columns.vocabulary, loss, train(texts, columns.features, *arguments)
        )

    wording, network_weight = trained.blend(theme_scores)
    network = replace(network, target=trained.thresholded(theme_scores, wording, network_weight))

    drops_tone = corpus.settings.n_themes is None
    themes = start.finish(network, corpus.start_rows, drops_tone)
    score_range = corpus.target.score_range(counts.tally)
    return ThemePredictor(
        start.vectorizer, start.phrases, themes, wording, network_weight, score_range
    )


def tune_themes(
    corpus: PreparedCorpus,
    counts: LabelledCounts,
    checkpoint: Checkpoint,
    n_jobs: int | None,
    verbose: int = 0,
) -> Tuned:
    """Every tuning of one start keeps its themes' numbers."""
    start, labels = corpus.start, (corpus.target, counts.tally)
    with open_corpus(counts, counts.tally, n_jobs) as texts:
        return tune_network(start.themes, start.anchors, texts, *labels, checkpoint, verbose)


def held_out_strengths(
    corpus: PreparedCorpus,
    is_seen: NDArray[np.bool_],
    asked: NDArray[np.intp] | slice,
    seed: int,
    n_jobs: int | None,
) -> Floats:
    """The `asked` texts' strengths for each of the start's themes, tuned on the seen texts.

    With no label among those, they are the start's own.
    """
    topics: NDArray[np.floating] = corpus.start.themes
    if corpus.part.is_labelled[is_seen].any():
        seen = corpus.themes_among(is_seen)
        topics = tune_themes(corpus, seen, Checkpoint(seed), n_jobs).network.topics
    return corpus.start.mentions_of(topics).strengths(corpus.theme_matrix[asked])
