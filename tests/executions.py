"""Tasks that show whether a Corpus keeps its side of the bargain."""

import weakref

import numpy as np
from numpy.testing import assert_array_equal

from slda_fast._execution import Rows
from tests.corpora import small_corpus

ALIVE = weakref.WeakSet()


def count_passes(shard, _team, state):
    passes = 1 + (state["passes"] if state else np.zeros(shard.n_documents))
    rows = shard.first_row + np.arange(shard.n_documents)
    statistics = {"tokens": shard.lengths.sum(), "targets": shard.targets[:, 0].tolist()}
    return statistics, {"passes": passes, "rows": rows}


def note_first_row(shard, _team, state, seen, shift):
    return [*seen, state["rows"][0] + shift]


def assert_runs_tasks_like_memory(open_in_shards_of_20):
    counts, labels = small_corpus(n_documents=90)
    rows = Rows(labels.astype(float)[:, None], np.ones((90, 1)), np.ones(90))
    with open_in_shards_of_20(counts, rows) as corpus:
        assert (corpus.n_documents, corpus.n_words, corpus.n_shards) == (*counts.shape, 5)
        statistics, first = corpus.update(count_passes)
        assert statistics == {"tokens": counts.sum(), "targets": labels.tolist()}
        _, second = corpus.update(count_passes, state=first)
        _, third = corpus.update(count_passes, state=corpus.place(corpus.shard_states(second)))
        for n_passes, state in enumerate([first, second, third], 1):
            assert_array_equal(corpus.fetch(state)["passes"], np.full(90, n_passes))
        assert_array_equal(corpus.fetch(third)["rows"], np.arange(90))
        assert corpus.relay(note_first_row, [], 0, state=first) == [0, 20, 40, 60, 80]
        assert corpus.relay(note_first_row, [], 1, order=[4, 0, 4], state=first) == [81, 1, 81]


class Accumulator:
    """Stands for a topics × words sum, and notes how many a process has held at once."""

    FEW = 4

    def __init__(self, most_alive=0):
        ALIVE.add(self)
        self.most_alive = max(most_alive, len(ALIVE))

    def __add__(self, other):
        return Accumulator(max(self.most_alive, other.most_alive))


def count_accumulators(shard, _team, _state):
    return {"sum": Accumulator()}, {"lengths": shard.lengths}
