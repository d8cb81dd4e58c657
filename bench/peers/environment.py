"""The hardware and versions that a run was measured on."""

import os
import platform
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from slda_fast import __version__

LIBRARIES = ["numpy", "scipy", "scikit-learn", "tomotopy", "gensim", "topica"]


def describe_environment() -> dict[str, Any]:
    versions = {"Python": platform.python_version(), "slda-fast": __version__}
    for library in LIBRARIES:
        for distribution in metadata.distributions(name=library):
            versions.setdefault(library, distribution.version)
    return {
        "processor": _processor(),
        "cores": os.cpu_count(),
        "memory_gigabytes": os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9,
        "system": f"{platform.system()} {platform.machine()}",
        "versions": versions,
    }


def _processor() -> str:
    if sys.platform == "darwin":
        command = ["sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.check_output(command, text=True).strip()
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()
