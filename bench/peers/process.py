"""Runs one system in a fresh process, on one thread, under a time limit."""

import multiprocessing
import os
import sys
import traceback
from multiprocessing.connection import Connection
from typing import Any
from unittest.mock import patch

from bench.corpora import Corpus
from bench.peers.measure import Result, measure
from bench.systems import System

ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "RAYON_NUM_THREADS": "1",
}
REPEATS = 5
# Imports are no part of the comparison, so a short time limit does not apply to them.
STARTUP_SECONDS = 120.0


def run_system(
    system: System, corpus: Corpus, n_topics: int, *, time_limit: float, quick: bool = False
) -> Result:
    """The figures that the system reached, and its `status`: ok, skipped, timed out or failed.

    The limit is on each stage, so a fit that times out is known to take longer than that.
    A quick run times each call once, and forks from a server that has imported scikit-learn,
    which saves seconds a system but blurs the peak memory.
    """
    result: Result = {"name": system.name, "label": system.label, "ours": system.is_ours}
    if not system.is_ours and not system.is_installed:
        return result | {"status": "skipped", "reason": f"{system.library} is not installed"}

    context: Any = multiprocessing.get_context("forkserver" if quick else "spawn")
    if quick:
        context.set_forkserver_preload([__name__])
    repeats = 1 if quick else REPEATS
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_serve, args=(sender, system, corpus, n_topics, repeats))
    with patch.dict(os.environ, ONE_THREAD), sender:
        child.start()
    try:
        while "status" not in result:
            if receiver.poll(time_limit if "stage" in result else STARTUP_SECONDS):
                result |= receiver.recv()
            else:
                stage = result.get("stage", "start")
                result |= {"status": "timed out", "reason": f"in {stage}", "stage": stage}
        if result["status"] != "timed out":
            child.join(time_limit)  # An orderly exit releases its semaphores.
    except EOFError:
        child.join()
        result |= {"status": "failed", "reason": f"exit code {child.exitcode}"}
    finally:
        child.kill()
        child.join()
        receiver.close()

    if result.pop("stage", None) == "fit" and result["status"] == "timed out":
        result["fit_exceeds_seconds"] = time_limit
    if "predict_seconds" in result:
        result["documents_per_second"] = len(corpus.y_test) / result["predict_seconds"]
    return result


def _serve(sender: Connection, system: System, corpus: Corpus, n_topics: int, repeats: int) -> None:
    # What a library prints must not land in the table.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    try:
        measure(system, corpus, n_topics, repeats, sender.send)
    except Exception as error:
        traceback.print_exc()
        sender.send({"status": "failed", "reason": f"{type(error).__name__}: {error}"})
    else:
        sender.send({"status": "ok"})
