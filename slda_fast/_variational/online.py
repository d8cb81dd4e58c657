"""Stochastic variational inference (Hoffman, Blei, Wang and Paisley 2013): one EM iteration on
a batch that stands for the corpus, and a step of the way to its result."""

from dataclasses import replace

from slda_fast._execution import Corpus
from slda_fast._lda import Blocks, CorpusSize, Sweeps, plain_counts
from slda_fast._variational.em import EMModel, EMSettings, expect, maximise

_PLAIN_SWEEPS = Sweeps(20, 1e-2)


def stochastic_step(
    batch: Corpus,
    model: EMModel,
    blocks: Blocks | None,
    settings: EMSettings,
    scale: float,
    step: float,
) -> tuple[EMModel, float]:
    """The next model, and the batch's estimate of the last one's objective.

    No earlier γ exists, so plain sweeps find one, within the document's blocks if there are any.
    A shared topic would meet each word first, and so grow until it had taken them all.
    """
    blocks = blocks and blocks.unshared()
    table = model.topics.factors(batch.team)
    _, state = batch.update(plain_counts, table, model.prior, _PLAIN_SWEEPS, blocks)
    size = CorpusSize.of(batch)
    objective, statistics, state = expect(batch, model, state, settings.sweeps, size, scale)
    goal = maximise(batch, model, state, statistics, settings.learns_prior, scale)
    word_counts = (1 - step) * model.topics.word_counts + step * goal.topics.word_counts
    stepped = EMModel(
        replace(model.topics, word_counts=word_counts),
        (1 - step) * model.prior + step * goal.prior,
        model.response.toward(goal.response, step),
    )
    return stepped, objective
