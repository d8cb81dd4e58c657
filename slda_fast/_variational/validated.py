"""The default fit, and the checks of the documents' lengths by which it adapts.

A classifier trains on most documents, fits the gates and calibrates on the rest, and then adds
their words to the topics.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import (
    Checkpoint,
    Corpus,
    MemoryCorpus,
    Shard,
    Statistics,
    Team,
    changed,
    gathered,
)
from slda_fast._lda import (
    Blocks,
    CorpusSize,
    DirichletTopics,
    Sweeps,
    fit_pseudo_labeller,
    plain_counts,
    plain_pass,
)
from slda_fast._variational.calibration import calibrated
from slda_fast._variational.em import EMModel, EMProgress, Priors
from slda_fast._variational.gates import GateSettings, fit_gates
from slda_fast._variational.held_back import HELD_BACK_SHARE, HeldBackDocuments
from slda_fast._variational.softmax import SoftmaxResponse
from slda_fast._variational.training import EMRecipe, train

_ADDING_SWEEPS = Sweeps(10, 1e-2)

# A document counts for at most this many documents of typical length. One that is far longer would
# take whole topics for itself.
_MOST_TYPICAL_LENGTHS = 100
_LARGE_COUNT = 5


class ValidatedFit(NamedTuple):
    progress: EMProgress  # its response is sLDA's
    gated: SoftmaxResponse | None  # fitted on the held-back documents; None without gates or those


def train_and_validate(
    corpus: Corpus,
    recipe: EMRecipe,
    gates: GateSettings | None,
    priors: Priors,
    prediction_sweeps: Sweeps,
    has_rare_words: bool,
    checkpoint: Checkpoint,
) -> ValidatedFit:
    """`recipe` is that of sLDA, with blocks. New documents are inferred under `priors`."""
    assert recipe.blocks is not None
    groups, n_topics, seed = recipe.blocks.groups, len(recipe.prior), checkpoint.seed
    documents = HeldBackDocuments.choose(corpus, groups.n_groups, seed)
    if documents is None:
        return ValidatedFit(train(corpus, recipe, seed, checkpoint=checkpoint), None)

    if not gates:  # few labels are worth more to the pseudo-labeller than to exact calibration
        labeller = fit_pseudo_labeller(corpus, groups)
        recipe = replace(recipe, blocks=recipe.blocks._replace(labeller=labeller))
    progress = train(changed(corpus, documents.hide), recipe, seed, checkpoint=checkpoint)
    model, held_back = priors.applied_to(progress.model), gathered(corpus, documents.select)
    table, share = model.topics.factors(corpus.team), documents.shares.max()
    _, state = held_back.update(plain_counts, table, model.prior, prediction_sweeps, None)
    gated = gates and fit_gates(held_back, state, model, gates, recipe.settings.sweeps)
    if not has_rare_words and share == HELD_BACK_SHARE:
        # With no rare words to memorise, EM on every document gains more than calibration would.
        return ValidatedFit(train(corpus, recipe, seed, progress.model), gated)

    topics, prior, trained = progress.model
    assert isinstance(trained, SoftmaxResponse)
    signal = gated.signal if gated else np.ones(n_topics)
    response = calibrated(trained, signal, held_back, state, share)
    model = EMModel(_with_documents(topics, prior, held_back, recipe.blocks), prior, response)
    return ValidatedFit(replace(progress, model=priors.applied_to(model)), gated)


def _with_documents(
    topics: DirichletTopics, prior: NDArray[np.float64], corpus: MemoryCorpus, blocks: Blocks | None
) -> DirichletTopics:
    """Adds the documents' words to the topics, which changes them too little to upset the rest."""
    statistics, _ = corpus.update(
        plain_pass, topics.factors(corpus.team), prior, _ADDING_SWEEPS,
        CorpusSize.of(corpus).rounder, blocks, False,
    )  # fmt: skip
    statistics["word_counts"] += topics.word_counts
    return replace(topics, word_counts=statistics["word_counts"])


def with_lengths_capped(corpus: Corpus) -> Corpus:
    """The corpus with less weight on any document that is far longer than the geometric mean."""
    sums = corpus.total(_length_sums)
    typical = np.exp(sums["log_lengths"] / sums["weight"]) if sums["weight"] else 1
    return changed(corpus, partial(_capped, _MOST_TYPICAL_LENGTHS * typical))


def has_large_counts(corpus: Corpus) -> bool:
    """Whether a document typically has each of its words many times, as with image codewords."""
    sums = corpus.total(_length_sums)
    return bool(sums["log_mean_counts"] > np.log1p(_LARGE_COUNT) * sums["weight"])


def _length_sums(shard: Shard, _team: Team, _state: None) -> Statistics:
    weights = shard.weights * (shard.lengths > 0)
    mean_counts = shard.lengths / np.maximum(np.diff(shard.starts), 1)
    return {
        "weight": weights.sum(),
        "log_lengths": weights @ np.log1p(shard.lengths),
        "log_mean_counts": weights @ np.log1p(mean_counts),
    }


def _capped(most_tokens: float, shard: Shard) -> Shard:
    return replace(shard, weights=shard.weights / np.maximum(shard.lengths / most_tokens, 1))
