import os
import shutil
from pathlib import Path

import pytest

from slda_fast import _kernels
from tests.browser import Browser
from tests.systems import IS_WINDOWS

collect_ignore = ["bench"] * IS_WINDOWS  # the benchmarks measure memory as Linux reports it

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def pytest_configure():
    # Each core has a worker, so an idle BLAS thread must sleep at once, and not spin.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


@pytest.fixture
def shared_data():
    """The folder of real corpora, which are not ours to distribute."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the real corpora are absent")
    return SHARED_DATA


@pytest.fixture(params=_kernels.available_targets())
def target(request, monkeypatch):
    """Runs the test on each instruction set that this machine has."""
    monkeypatch.setattr(_kernels, "active", _kernels.load_target(request.param))
    return request.param


@pytest.fixture
def short_solves(monkeypatch):
    """Cuts the coefficients' solver short. It takes most of a tiny fit's time, and its later
    iterations run no other code than its first."""
    monkeypatch.setattr("slda_fast._variational.softmax._START_ITERATIONS", 1)
    monkeypatch.setattr("slda_fast._variational.softmax._STEP_ITERATIONS", 1)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    executable = shutil.which("chromium")
    if executable is None or IS_WINDOWS:
        pytest.skip("it needs chromium on PATH, and a POSIX shell to start it")
    with Browser(executable, tmp_path_factory.mktemp("profile")) as started:
        yield started
