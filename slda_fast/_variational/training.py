"""A whole batch fit: for each start, the plain passes, EM, and EM again with free gates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Corpus
from slda_fast._progress import progress_bar
from slda_fast._variational.em import Model, Progress, Settings, iterate
from slda_fast._variational.plain import Blocks, Sweeps, plain_counts
from slda_fast._variational.response import Response
from slda_fast._variational.start import em_stages, random_topics, run_stages

_COLD_SWEEPS = Sweeps(100, 1e-3)


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a fit, but the data and the seed."""

    prior: NDArray[np.float64]
    word_prior: float
    blocks: Blocks | None
    blank_response: Response  # its settings, with zero coefficients
    free_gates: Callable[[Response], Response] | None  # NUF and NCF: from the fitted sLDA's
    settings: Settings
    n_init: int
    verbose: int


def train(
    corpus: Corpus,
    recipe: Recipe,
    seed: int,
    given: Model | None = None,
    observer: Callable[[Progress], None] | None = None,
) -> Progress:
    """The likeliest of `n_init` fits, or the one that continues from `given`."""
    best = None
    for attempt in range(1 if given else recipe.n_init):
        if given:
            progress = _continue_from(corpus, given)
        else:
            progress = _start(corpus, recipe, np.random.default_rng([seed, attempt]))
        if recipe.free_gates:
            progress = _run(corpus, progress, recipe, "sLDA start", None)
            model = progress.model._replace(response=recipe.free_gates(progress.model.response))
            progress = Progress.at(model, progress.state)
        progress = _run(corpus, progress, recipe, "EM", observer)
        if best is None or progress.history[-1:] > best.history[-1:]:
            best = progress
    assert best is not None
    return best


def _start(corpus: Corpus, recipe: Recipe, rng: np.random.Generator) -> Progress:
    topics = random_topics(corpus.n_words, len(recipe.prior), recipe.word_prior, rng)
    topics, state = run_stages(corpus, topics, recipe.prior, em_stages(recipe.blocks))
    response = recipe.blank_response.fitted_to_counts(corpus, state)
    return Progress.at(Model(topics, recipe.prior, response), state)


def _continue_from(corpus: Corpus, model: Model) -> Progress:
    table = model.topics.factors(corpus.team)
    _, state = corpus.update(plain_counts, table, model.prior, _COLD_SWEEPS, None)
    return Progress.at(model, state)


def _run(
    corpus: Corpus,
    start: Progress,
    recipe: Recipe,
    description: str,
    observer: Callable[[Progress], None] | None,
) -> Progress:
    iterations = iterate(corpus, start, recipe.settings)
    progress = start
    del start  # its state is as large as the corpus
    with progress_bar(description, recipe.settings.max_iter, recipe.verbose) as bar:
        for progress in iterations:
            bar.set_postfix(objective=f"{progress.history[-1]:.7g}", refresh=False)
            bar.update()
            if observer:
                observer(progress)
    return progress
