"""Other views of a corpus: with its shards changed, a random share of it, or some of its rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from slda_fast._execution.corpus import Carried, Corpus, MemoryCorpus, ShardState, Statistics
from slda_fast._execution.shard import Rows, Shard
from slda_fast._execution.threads import Team

# It must pickle, and give the same result at each call.
ShardChange = Callable[[Shard], Shard]


def changed(corpus: Corpus, change: ShardChange) -> Corpus:
    """The corpus with each shard changed. The change keeps the documents and their order."""
    if isinstance(corpus, MemoryCorpus):
        return MemoryCorpus(change(corpus.shard), corpus.team)
    return _ChangedCorpus(corpus, change, corpus.n_documents)


def sampled(corpus: Corpus, share: float) -> Corpus:
    """A random share, weighted to stand for the whole. Its states do not fit the whole corpus."""
    return _ChangedCorpus(corpus, partial(_drawn, share), round(share * corpus.n_documents))


def gathered(corpus: Corpus, select: ShardChange) -> MemoryCorpus:
    """The documents that `select` keeps of each shard, together in this process's memory."""
    parts = corpus.total(_selected, select)
    matrix = sparse.vstack(parts["counts"], format="csr")
    return MemoryCorpus(Shard.from_matrix(matrix, Rows.joined(parts["rows"])), corpus.team)


class _ChangedCorpus(Corpus):
    """Each task changes its shard again, so the changed shards are kept nowhere."""

    def __init__(self, whole: Corpus, change: ShardChange, n_documents: int) -> None:
        self.whole, self.change, self.team = whole, change, whole.team
        self.n_documents, self.n_words, self.n_shards = n_documents, whole.n_words, whole.n_shards

    def total(
        self, task: Callable[..., Statistics], *arguments: Any, state: Any = None
    ) -> Statistics:
        return self.whole.total(partial(_on_changed, task, self.change), *arguments, state=state)

    def update(
        self,
        task: Callable[..., tuple[Statistics, ShardState]],
        *arguments: Any,
        state: Any = None,
    ) -> tuple[Statistics, Any]:
        return self.whole.update(partial(_on_changed, task, self.change), *arguments, state=state)

    def relay(
        self,
        task: Callable[..., Carried],
        carried: Carried,
        *arguments: Any,
        order: Sequence[int] | None = None,
        state: Any = None,
    ) -> Carried:
        on_changed = partial(_on_changed, task, self.change)
        return self.whole.relay(on_changed, carried, *arguments, order=order, state=state)

    def shard_states(self, state: Any) -> Iterator[ShardState]:
        return self.whole.shard_states(state)

    def place(self, states: Iterable[ShardState]) -> Any:
        return self.whole.place(states)


def _on_changed(task: Callable[..., Any], change: ShardChange, shard: Shard, *rest: Any) -> Any:
    return task(change(shard), *rest)


def _drawn(share: float, shard: Shard) -> Shard:
    order = np.random.default_rng(shard.first_row).permutation(shard.n_documents)
    drawn = np.sort(order[: int(np.ceil(share * shard.n_documents))])
    part = shard.subset(drawn)
    return replace(part, weights=part.weights * (shard.n_documents / len(drawn)))


def _selected(shard: Shard, _team: Team, _state: None, select: ShardChange) -> Statistics:
    """Lists, so that their sum holds every shard's part in order."""
    part = select(shard)
    return {"counts": [part.matrix()], "rows": [part.rows]}
