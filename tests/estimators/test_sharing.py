"""Life in a server: many threads on one model, and many fits in one process."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from tests.all_estimators import ALL, each
from tests.corpora import small_corpus
from tests.models import assert_same_model, fitted, scores
from tests.systems import IS_WINDOWS
from tests.watch import before_each_kernel, held_bytes, leaking_lines, tracing_memory

pytestmark = pytest.mark.filterwarnings("ignore:EM was still gaining")

X, y = small_corpus()


@pytest.fixture
def pool():
    """Threads that interrupt each other as often as they can."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(6) as threads:
        yield threads
    sys.setswitchinterval(interval)


@each(ALL)
def test_threads_that_share_a_model_predict_correctly(make, pool):
    model, parts = fitted(make), [X[start:] for start in range(0, 90, 2)]
    results = list(pool.map(lambda part: scores(model, part), parts))
    expected = scores(model, X)
    for result in results:
        np.testing.assert_array_equal(result, expected[-len(result) :])


def test_fits_that_overlap_do_not_disturb_each_other(pool):
    before = threadpool_info()
    models = pool.map(lambda make: make(n_components=6, random_state=0).fit(X, y), ALL.values())
    for make, model in zip(ALL.values(), list(models), strict=True):
        assert_same_model(model, fitted(make), X)
    assert threadpool_info() == before


def open_files():
    return 0 if IS_WINDOWS else len(list(Path("/dev/fd").iterdir()))


def test_a_thousand_fits_leak_no_memory_and_no_threads(monkeypatch, short_solves):
    monkeypatch.setattr("slda_fast._execution.shard._LEAST_WORK", 2**17)  # threads for tiny data
    counts, labels, makers = X[:6].toarray(), y[:6], cycle(ALL.values())
    threads, files, workers = set(threading.enumerate()), open_files(), set()

    def fit(times):
        for make in islice(makers, times):
            make(n_components=2, max_iter=1, n_jobs=2).fit(counts, labels)

    with before_each_kernel(lambda *_: workers.add(threading.get_ident())):
        fit(1000 - 24 * len(ALL))
    with tracing_memory():
        fit(24 * len(ALL))
        assert held_bytes() < 200_000
        assert leaking_lines() == []
    assert len(workers) > 1
    assert set(threading.enumerate()) <= threads
    assert open_files() <= files
