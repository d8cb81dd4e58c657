"""What to quote in a bug report or beside a timing."""

import platform
from importlib.metadata import version

from slda_fast import _kernels
from slda_fast._execution import usable_threads
from slda_fast._version import __version__


def show_config() -> None:
    """Prints the versions, the instruction set in use, and the default number of threads."""
    print(f"slda-fast: {__version__}")
    print(f"target: {_kernels.active.__name__.rpartition('.')[2]}")
    print(f"available targets: {', '.join(_kernels.available_targets())}")
    print(f"threads: {usable_threads(-1)}")
    print(f"Python: {platform.python_version()} on {platform.system()} {platform.machine()}")
    for package in ("numpy", "scipy", "scikit-learn"):
        print(f"{package}: {version(package)}")
