"""A random share of a corpus, weighted to stand for the whole."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from slda_fast._execution.corpus import Carried, Corpus, ShardState, Statistics
from slda_fast._execution.shard import Shard
from slda_fast._execution.threads import Team


class SampledCorpus(Corpus):
    """Each task draws the same documents again, so the sample is kept nowhere. Its states do not
    fit the whole corpus."""

    def __init__(self, whole: Corpus, share: float) -> None:
        self.whole, self.share, self.team = whole, share, whole.team
        self.n_documents = round(share * whole.n_documents)
        self.n_words, self.n_shards = whole.n_words, whole.n_shards

    def total(
        self, task: Callable[..., Statistics], *arguments: Any, state: Any = None
    ) -> Statistics:
        return self.whole.total(_OnSample(task, self.share), *arguments, state=state)

    def update(
        self,
        task: Callable[..., tuple[Statistics, ShardState]],
        *arguments: Any,
        state: Any = None,
    ) -> tuple[Statistics, Any]:
        return self.whole.update(_OnSample(task, self.share), *arguments, state=state)

    def relay(
        self,
        task: Callable[..., Carried],
        carried: Carried,
        *arguments: Any,
        order: Sequence[int] | None = None,
        state: Any = None,
    ) -> Carried:
        on_sample = _OnSample(task, self.share)
        return self.whole.relay(on_sample, carried, *arguments, order=order, state=state)

    def shard_states(self, state: Any) -> Iterator[ShardState]:
        return self.whole.shard_states(state)

    def place(self, states: Iterable[ShardState]) -> Any:
        return self.whole.place(states)


class _OnSample:
    def __init__(self, task: Callable[..., Any], share: float) -> None:
        self.task, self.share = task, share

    def __call__(self, shard: Shard, team: Team, *arguments: Any) -> Any:
        order = np.random.default_rng(shard.first_row).permutation(shard.n_documents)
        drawn = np.sort(order[: int(np.ceil(self.share * shard.n_documents))])
        part = shard.subset(drawn)
        part = replace(part, weights=part.weights * (shard.n_documents / len(drawn)))
        return self.task(part, team, *arguments)
