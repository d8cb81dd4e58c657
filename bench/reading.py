"""`read_table` against pandas, in CPU time, which includes that of a process that reads for it.

    python -m bench.reading FOLDER

The table has an id, a text of three sentences from clothing-reviews, a rating, a group, a price
and a time. FOLDER is as in bench/texts.py.
"""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from bench import commands
from bench.tables import print_header, print_row
from bench.texts import load_texts
from slda_fast import read_table

_LINES = {"orient": "records", "lines": True}
# For each ending, how pandas writes and reads it.
FORMATS = {
    "csv": (partial(pd.DataFrame.to_csv, index=False), pd.read_csv),
    "jsonl": (
        partial(pd.DataFrame.to_json, date_format="iso", **_LINES),
        partial(pd.read_json, **_LINES),
    ),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "xlsx": (
        partial(pd.DataFrame.to_excel, index=False),
        partial(pd.read_excel, engine="openpyxl"),
    ),
}


def _clock() -> float:
    return time.process_time() + sum(os.times()[2:4])


def _seconds(read: Callable[[Path], object], path: Path, n_runs: int) -> float:
    times = []
    for _ in range(n_runs):
        start = _clock()
        read(path)
        times.append(_clock() - start)
    return min(times)


def main(folder: Path, *, rows: int = 100_000) -> None:
    rng, texts = np.random.default_rng(0), load_texts(folder, "clothing-reviews")[0]["text"]
    sentences = texts.str.split(r"(?<=\.) ").explode().to_numpy()
    frame = pd.DataFrame(
        {
            "id": np.arange(rows),
            "text": list(map(" ".join, rng.choice(sentences, (rows, 3)))),
            "stars": rng.integers(1, 6, rows),
            "region": rng.choice(["North", "South", "East", "West"], rows),
            "price": rng.gamma(2, 20, rows).round(2),
            "date": pd.to_datetime(rng.integers(1_600_000_000, 1_700_000_000, rows), unit="s"),
        }
    )
    print_header("Format", "`read_table`, s", "pandas, s", "Times as fast")
    with TemporaryDirectory() as scratch:
        for ending, (write, read) in FORMATS.items():
            write(frame, path := Path(scratch, f"table.{ending}"))
            n_runs = 1 if ending == "xlsx" else 5
            ours, theirs = (_seconds(reader, path, n_runs) for reader in (read_table, read))
            print_row(f"`.{ending}`", f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.2g}")


if __name__ == "__main__":
    commands.run(__doc__, main)
