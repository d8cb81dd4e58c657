"""Feed a parser damaged files for some seconds, under a 2 GB memory cap.

    python -m tests.fuzz ldac 600

Each file must give a result or a ValueError. A finding stops the run and names its file;
after a crash of the interpreter, that file is still the one named at the start.
"""

import argparse
import faulthandler
import itertools
import random
import resource
import tempfile
import time
from pathlib import Path

from tests.fuzz.parsers import PARSERS, is_accepted

MEMORY_CAP = 2**31
HANG_SECONDS = 30


def main():
    options = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    options.add_argument("parser", choices=PARSERS)
    options.add_argument("seconds", type=float)
    options.add_argument("--seed", type=int, default=0)
    args = options.parse_args()

    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    faulthandler.enable()
    path = Path(tempfile.mkdtemp(prefix="slda-fuzz-")) / "input"
    print(f"The input in use is {path}", flush=True)
    rng, accepted, end = random.Random(args.seed), 0, time.monotonic() + args.seconds
    for tried in itertools.count(1):
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        accepted += is_accepted(PARSERS[args.parser], path, rng)
        if time.monotonic() > end:
            print(f"{args.parser}: {tried:,} files, {accepted:,} accepted, no findings")
            break
    faulthandler.cancel_dump_traceback_later()
    path.unlink()
    path.parent.rmdir()


if __name__ == "__main__":
    main()
