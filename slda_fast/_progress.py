"""The progress bar that `verbose` shows."""

import sys
from collections.abc import Iterable, Iterator, Sized
from functools import cache
from typing import Any, TypeVar

Chunk = TypeVar("Chunk", bound=Sized)


@cache
def _bar_class() -> Any:
    from tqdm.auto import tqdm  # which takes as long as predicting for a small file

    # tqdm's monitor thread would outlive the fit.
    return type("Bar", (tqdm,), {"monitor_interval": 0})


def progress_bar(description: str, total: int, verbose: int) -> Any:
    return _bar_class()(desc=description, total=total, disable=not verbose, leave=False)


def counting_rows(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """The same chunks, with a count of their rows if a terminal can show it."""
    if not sys.stderr.isatty():
        yield from chunks
        return
    with progress_bar("Rows", 0, True) as progress:
        for chunk in chunks:
            progress.update(len(chunk))
            yield chunk
