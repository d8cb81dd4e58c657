"""A pool of threads over kernels that release the GIL. OpenMP would hang after a fork."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from queue import SimpleQueue
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")
Other = TypeVar("Other")

# Threads in lockstep count as short of cores if they got this much less than one each, in all.
_CORES_SHORT = 0.3
# A shorter run is too noisy to tell. Windows counts a thread's time in steps of 16 ms.
_LEAST_SECONDS_TO_JUDGE = 0.16 if sys.platform == "win32" else 0.004
# Fewer threads are then used for this many times as long as the slow run took.
_BACK_OFF = 30

_blas_controller = cache(ThreadpoolController)
_branch = threading.local()  # holds a thread's share of the threads, within `side_by_side`


@cache
def _usable_cores() -> int:
    """joblib's count honours affinity and container quotas, and reads files to do so."""
    from joblib import cpu_count

    return cpu_count()


def usable_threads(n_jobs: int | None) -> int:
    """scikit-learn's meaning of n_jobs. Negative values also honour OMP_NUM_THREADS."""
    return min(_asked_threads(n_jobs), getattr(_branch, "most_threads", sys.maxsize))


def _asked_threads(n_jobs: int | None) -> int:
    if n_jobs is None:
        return 1
    if n_jobs > 0:
        return n_jobs
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    cores = min(_usable_cores(), int(limit)) if limit.isdecimal() else _usable_cores()
    return max(1, cores + 1 + n_jobs)


class _Pool:
    """Threads that take calls from a queue. ThreadPoolExecutor refuses them once the main thread
    has ended, though a fit in another thread may still be running."""

    def __init__(self) -> None:
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []

    def start(self, calls: Sequence[Callable[[], Any]]) -> list[Future[Any]]:
        """Runs the calls side by side."""
        while len(self._threads) < len(calls):
            thread = threading.Thread(target=self._serve, name="slda_fast", daemon=True)
            thread.start()
            self._threads.append(thread)
        futures: list[Future[Any]] = [Future() for _ in calls]
        for call, future in zip(calls, futures, strict=True):
            self._calls.put((call, future))
        return futures

    def close(self) -> None:
        for _ in self._threads:
            self._calls.put(None)
        while self._threads:
            self._threads.pop().join()

    def _serve(self) -> None:
        while task := self._calls.get():
            call, future = task
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)
            del task, call, future  # an idle thread must not keep the last call's arrays


class Team:
    """The calling thread and `size - 1` others, which start when first needed."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._pool = _Pool()
        self._free_cores, self._judged_until = size, 0.0

    def __enter__(self) -> "Team":
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.close()

    def map(
        self,
        work: Callable[[int, int, int], Result],
        ranges: Sequence[tuple[int, int]],
        most_threads: int | None = None,
    ) -> list[Result]:
        """work(start, stop, rank of the thread) for each range, with the results in order."""
        results: list[Any] = [None] * len(ranges)
        waiting = deque(enumerate(ranges))

        def take_ranges(rank: int) -> None:
            try:
                while True:
                    try:
                        index, (start, stop) = waiting.popleft()
                    except IndexError:
                        return
                    results[index] = work(start, stop, rank)
            finally:
                waiting.clear()  # an error or Ctrl-C in one thread stops the others

        n_threads = min(self.size, len(ranges), most_threads or self.size)
        others = self._pool.start([partial(take_ranges, rank) for rank in range(1, n_threads)])
        try:
            take_ranges(0)
        finally:
            if others:
                wait(others)
        for other in others:
            other.result()
        return results

    def lockstep_size(self) -> int:
        """How many threads to use for work in which they wait for each other many times a second.

        One that has lost its core holds up the rest, so any beyond the free cores should sleep.
        """
        return self._free_cores if time.monotonic() < self._judged_until else self.size

    def in_lockstep(
        self, work: Callable[[int, int, int], object], span: tuple[int, int], n_threads: int
    ) -> None:
        """Has each thread call work(*span, rank), and notes how many cores they got."""

        def processor_seconds(start: int, stop: int, rank: int) -> float:
            began = time.thread_time()
            work(start, stop, rank)
            return time.thread_time() - began

        began = time.monotonic()
        used = sum(self.map(processor_seconds, [span] * n_threads))
        seconds = time.monotonic() - began
        if seconds > _LEAST_SECONDS_TO_JUDGE and n_threads > 1:
            cores = max(1, int(used / seconds + _CORES_SHORT))
            if cores < n_threads:
                self._free_cores, self._judged_until = cores, began + _BACK_OFF * seconds


def side_by_side(
    brief: Callable[[], Result], other: Callable[[], Other], n_jobs: int | None
) -> tuple[Result, Other]:
    """Both results, from calls that each have half of the threads, or that take turns on one.

    Ctrl-C stops `other`, but waits for `brief`. If both fail, the error is `brief`'s.
    """
    if (n_threads := usable_threads(n_jobs)) == 1:
        return brief(), other()

    def on_threads(call: Callable[[], Any], most: int) -> Any:
        _branch.most_threads = most
        try:
            return call()
        finally:
            del _branch.most_threads

    with closing(_Pool()) as pool:
        (pending,) = pool.start([partial(on_threads, brief, n_threads // 2)])
        try:
            second = on_threads(other, n_threads - n_threads // 2)
        finally:
            first = pending.result()
    return first, second


def _one_blas_thread() -> Any:
    return _blas_controller().limit(limits=1, user_api="blas")


def _in_passing_thread(call: Callable[[], Any]) -> None:
    """While the thread that limited OpenBLAS lives, threadpoolctl ignores all others."""
    with closing(_Pool()) as pool:
        pool.start([call])[0].result()


class _SerialBlas:
    """BLAS on one thread, so that it neither exceeds n_jobs nor reorders sums.

    In some libraries the limit is the thread's, so each fit sets its own. In others it is the
    whole process's, so of overlapping fits the last to end lifts it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit = ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if self._users == 0:
                _in_passing_thread(lambda: self._limit.enter_context(_one_blas_thread()))
            self._users += 1
        try:
            with _one_blas_thread():
                yield
        finally:
            with self._lock:
                self._users -= 1
                if self._users == 0:
                    _in_passing_thread(self._limit.close)


serial_blas = _SerialBlas()
