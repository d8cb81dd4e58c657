"""Measures one system, inside the process that was started for it."""

import resource
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

from sklearn.metrics import accuracy_score, r2_score

from bench.corpora import Corpus
from bench.measures import diversity, npmi
from bench.systems import System
from bench.systems.base import Unsupervised

# A call shorter than this is too noisy to time once.
REPEAT_UNDER_SECONDS = 2.0

Result = dict[str, Any]


def measure(
    system: System, corpus: Corpus, n_topics: int, repeats: int, report: Callable[[Result], None]
) -> None:
    """Report each figure as soon as it is known, and each stage as it begins."""

    def timed(stage: str, prepare: Callable[[], Any], call: Callable[[Any], Any]) -> Any:
        wall: list[float] = []
        cpu: list[float] = []
        while not wall or (wall[0] < REPEAT_UNDER_SECONDS and len(wall) < repeats):
            report({"stage": "conversion"})
            data = prepare()
            report({"stage": stage})
            wall_start, cpu_start = perf_counter(), process_time()
            value = call(data)
            wall.append(perf_counter() - wall_start)
            cpu.append(process_time() - cpu_start)
            del data
        report(
            {
                f"{stage}_seconds": statistics.median(wall),
                f"{stage}_cpu_seconds": statistics.median(cpu),
                f"{stage}_runs": wall,
                "peak_megabytes": peak_megabytes(),
            }
        )
        return value

    adapter = system.load()(corpus, n_topics)
    if adapter.has_start:
        timed("start", adapter.training_data, adapter.fit_start)
    timed("fit", adapter.training_data, adapter.fit)
    report(adapter.details())
    if adapter.has_topics:
        topics = adapter.topics()
        quality = {"npmi": npmi(topics, corpus.X_train), "diversity": diversity(topics)}
        report({"n_topics": len(topics), **quality})
    if isinstance(adapter, Unsupervised):
        report({"stage": "linear model"})
        adapter.fit_predictor()

    predicted = timed("predict", adapter.test_data, adapter.predict)
    score = r2_score if corpus.is_regression else accuracy_score
    report({"score": float(score(corpus.y_test, predicted))})
    if adapter.has_topics:
        timed("transform", adapter.test_data, adapter.transform)


def peak_megabytes() -> float:
    """This process's greatest resident memory so far."""
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    # Linux's ru_maxrss starts at the parent's size and survives exec; VmHWM does not.
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
