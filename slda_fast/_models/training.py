"""The stages of a ThemeModel's fit, from a prepared corpus to a predictor."""

from __future__ import annotations

from dataclasses import replace
from operator import attrgetter

from slda_fast._execution import Checkpoint, open_corpus
from slda_fast._execution.checkpoint import Stages
from slda_fast._execution.corpus import LabelledCounts
from slda_fast._models.predictor import ThemePredictor
from slda_fast._models.prepared import STANCE_SAMPLE, PreparedCorpus
from slda_fast._themes.network import Tuned, tune_network
from slda_fast._unfolded.held_back import HeldBack
from slda_fast._unfolded.losses import loss_for
from slda_fast._wording.trained import TrainedWording
from slda_fast._wording.training import train


def train_predictor(
    corpus: PreparedCorpus, checkpoint: Checkpoint, n_jobs: int | None, verbose: int = 0
) -> ThemePredictor:
    """Tune the start's themes, train the wording, blend the two, and find the stances' middle."""
    stages, start = Stages(checkpoint), corpus.start
    network, held_back, theme_scores = tune_themes(
        corpus, corpus.theme_counts, stages["network"], n_jobs, verbose
    )
    trained = train_wording(corpus, held_back, stages["wording"], n_jobs, verbose)
    wording, network_weight = trained.blend(theme_scores)
    network = replace(network, target=trained.thresholded(theme_scores, wording, network_weight))

    themes = start.finish(network)
    score_range = corpus.target.score_range(corpus.wording[1].tally)
    model = ThemePredictor(
        start.vectorizer, start.phrases, themes, wording, network_weight, score_range
    )
    tokens = corpus.texts.on_sample(attrgetter("tokens"), corpus.target, STANCE_SAMPLE).result()
    return replace(model, stance_scale=model.scale_of_stances(tokens))


def train_wording(
    corpus: PreparedCorpus,
    held_back: HeldBack,
    checkpoint: Checkpoint,
    n_jobs: int | None,
    verbose: int = 0,
) -> TrainedWording:
    (columns, counts), loss = corpus.wording, loss_for(corpus.target)
    with open_corpus(counts, counts.tally, n_jobs) as texts:
        trained = train(
            texts, columns.features, loss, held_back, checkpoint.seed, checkpoint, verbose
        )
    return TrainedWording(columns.vocabulary, loss, trained)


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
