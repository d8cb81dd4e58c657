"""A whole batch fit: for each start, the plain passes, EM, and EM again with free gates."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution import Checkpoint, Corpus
from slda_fast._kernels import pad_rows
from slda_fast._lda import Blocks, DirichletTopics, Sweeps, plain_counts, staged_start
from slda_fast._progress import progress_bar
from slda_fast._variational.em import EMModel, EMProgress, EMSettings, iterate
from slda_fast._variational.response import Response

Observer = Callable[[EMProgress], None]

_COLD_SWEEPS = Sweeps(100, 1e-3)
# The topics go on converging once the gates are free, so the sLDA before that stops at this
# multiple of `tol`.
_LOOSER_TOL = 4


@dataclass(frozen=True)
class EMRecipe:
    """Everything that decides a fit, but the data and the seed."""

    prior: NDArray[np.float64]
    word_prior: float
    blocks: Blocks | None
    blank_response: Response  # its settings, with zero coefficients
    free_gates: Callable[[Response], Response] | None  # NUF and NCF: from the fitted sLDA's
    settings: EMSettings
    n_init: int
    verbose: int
    seeded: bool = False  # whether the blocks start from seeded topics, or from flat ones


def train(
    corpus: Corpus,
    recipe: EMRecipe,
    seed: int,
    given: EMModel | None = None,
    observer: Observer | None = None,
    checkpoint: Checkpoint | None = None,
) -> EMProgress:
    """The likeliest of `n_init` fits, or the one that continues from `given`. The documents'
    state is shown to `observer`, and is not returned."""
    return _Training(corpus, recipe, checkpoint or Checkpoint(seed)).run(seed, given, observer)


class _Training:
    """A fit in progress. The documents' state is as large as the corpus, so `current` is the
    only reference to it: a local variable would keep an old one alive."""

    def __init__(self, corpus: Corpus, recipe: EMRecipe, checkpoint: Checkpoint) -> None:
        self.corpus, self.recipe, self.checkpoint = corpus, recipe, checkpoint
        self.attempt = 0
        self.gates_are_free = False
        self.current: EMProgress | None = None
        self.best: EMProgress | None = None
        if resumed := checkpoint.resume():
            self._restore(*resumed)

    def run(self, seed: int, given: EMModel | None, observer: Observer | None) -> EMProgress:
        settings = self.recipe.settings
        while self.attempt < (1 if given else self.recipe.n_init):
            if self.current is None:
                self._start(np.random.default_rng([seed, self.attempt]), given)
            if self.recipe.free_gates and not self.gates_are_free:
                rough = settings._replace(tol=_LOOSER_TOL * settings.tol)
                self._iterate("sLDA start", rough, None)
                self._free_gates(self.recipe.free_gates)
            self._iterate("EM", settings, observer)
            self._end_attempt()
        assert self.best is not None
        return self.best

    def _start(self, rng: np.random.Generator, given: EMModel | None) -> None:
        corpus, recipe = self.corpus, self.recipe
        if given:
            table = given.topics.factors(corpus.team)
            _, state = corpus.update(plain_counts, table, given.prior, _COLD_SWEEPS, None)
            self.current = EMProgress.at(given, state)
            return
        topics, prior, response, state = staged_start(
            corpus, recipe.prior, recipe.word_prior, recipe.blocks, recipe.blank_response,
            recipe.settings.learns_prior, recipe.seeded, rng,
        )  # fmt: skip
        self.current = EMProgress.at(EMModel(topics, prior, response), state)
        self.checkpoint.save(self._snapshot, self.current.state)

    def _iterate(self, description: str, settings: EMSettings, observer: Observer | None) -> None:
        assert self.current is not None
        with progress_bar(description, settings.max_iter, self.recipe.verbose) as bar:
            bar.update(len(self.current.history))
            for self.current in iterate(self.corpus, self.current, settings):  # noqa: B020
                bar.set_postfix(objective=f"{self.current.history[-1]:.7g}", refresh=False)
                bar.update()
                self.checkpoint.save(self._snapshot, self.current.state)
                if observer:
                    observer(self.current)

    def _free_gates(self, free_gates: Callable[[Response], Response]) -> None:
        assert self.current is not None
        model = self.current.model._replace(response=free_gates(self.current.model.response))
        self.current, self.gates_are_free = EMProgress.at(model, self.current.state), True

    def _end_attempt(self) -> None:
        assert self.current is not None
        if self.best is None or self.current.history[-1:] > self.best.history[-1:]:
            self.best = replace(self.current, state=None)
        self.attempt, self.gates_are_free, self.current = self.attempt + 1, False, None

    # What a checkpoint holds. Later releases must read it.

    def _snapshot(self) -> dict[str, Any]:
        return {
            "attempt": self.attempt,
            "gates_are_free": self.gates_are_free,
            "current": self.current and _pack(self.current),
            "best": self.best and _pack(self.best),
        }

    def _restore(self, saved: dict[str, Any], state: Any) -> None:
        self.attempt, self.gates_are_free = saved["attempt"], saved["gates_are_free"]
        self.current = self._unpack(saved["current"], self.gates_are_free, state)
        self.best = saved["best"] and self._unpack(saved["best"], True, None)

    def _unpack(self, saved: dict[str, Any], gates_are_free: bool, state: Any) -> EMProgress:
        recipe, blank = self.recipe, self.recipe.blank_response
        if recipe.free_gates and gates_are_free:
            blank = recipe.free_gates(blank)
        word_counts = pad_rows(saved["word_counts"], dtype=np.float64)
        topics = DirichletTopics(word_counts, recipe.word_prior, len(recipe.prior))
        return EMProgress(
            EMModel(topics, saved["prior"], blank.with_parameters(saved["response"])),
            state,
            blank.with_parameters(saved["last_response"]),
            tuple(saved["history"]),
            saved["stopped"],
        )


def _pack(progress: EMProgress) -> dict[str, Any]:
    topics, prior, response = progress.model
    return {
        "word_counts": topics.word_counts[:, : topics.n_topics],
        "prior": prior,
        "response": response.parameters(),
        "last_response": progress.last_response.parameters(),
        "history": list(progress.history),
        "stopped": progress.stopped,
    }
