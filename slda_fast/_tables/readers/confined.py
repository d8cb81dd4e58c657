"""The calls of calamine and ReadStat, made in a process that has a limit on its memory.

Both libraries take whatever memory a file asks for, and a small or damaged one can ask for
more than there is, which would end the caller's process. This file is the other process's script,
so it imports nothing of ours.
"""

import gc
import io
import os
import pickle
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

Columns = list[list[str]]


def read_confined(library: str, memory: int, *arguments: Any) -> Any:
    """What the reader for `library` returns, if `memory` bytes are enough for it."""
    with subprocess.Popen(
        [sys.executable, __file__, library],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    ) as child:
        try:
            assert child.stdout
            if (reader := child.stdout.readline()) and sys.platform != "linux":
                _watch_memory(int(reader), memory)
            output, _ = child.communicate(pickle.dumps((memory, arguments)))
        finally:
            child.kill()
    if child.returncode:
        raise ValueError(
            f"it is damaged, or needs more than the limit of {memory:,} bytes of memory. Delete "
            "any stray cells far from the table, or save it as CSV"
        )
    if isinstance(found := pickle.loads(output), str):
        raise ValueError(found)
    return found


def _watch_memory(process_id: int, n_bytes: int) -> None:
    """End the process if it grows by `n_bytes`. Only Linux enforces a limit on address space."""
    import psutil

    process = psutil.Process(process_id)
    limit = process.memory_info().rss + n_bytes

    def watch() -> None:
        with suppress(psutil.Error):  # it has ended
            while process.memory_info().rss <= limit:
                time.sleep(0.005)
            process.kill()

    threading.Thread(target=watch, daemon=True).start()


def _text(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else "" if value != value else str(value)
    return "" if value is None else str(value).removesuffix(" 00:00:00")


def _single(value: Any) -> Any:
    is_fraction = isinstance(value, float) and not value.is_integer()
    return float(f"{value:.7g}") if is_fraction else value


def _texts(values: Iterable[Any]) -> list[str]:
    return [value if value.__class__ is str else _text(value) for value in values]


def _sheets(
    calamine: Any, source: str | bytes, wanted: str | None, has_merges: bool
) -> dict[str, tuple[tuple[int, int], Columns, list[Any]]]:
    """Each sheet's first cell, columns and merged ranges. Rows and columns count from 0."""
    # An open file's format is told by its content, and a path's by its ending.
    file = io.BytesIO(source if isinstance(source, bytes) else Path(source).read_bytes())
    book, sheets = calamine.load_workbook(file), {}
    titles = [s.name for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    for title in titles:
        if wanted is None or title.casefold() == wanted.casefold():
            sheet = book.get_sheet_by_name(title)
            columns = [_texts(column) for column in zip(*sheet.to_python(), strict=True)]
            merges = sheet.merged_cell_ranges if has_merges else None
            sheets[title] = sheet.start or (0, 0), columns, merges or []
    if not sheets:
        raise ValueError(f"it has no sheet {wanted!r}. Its sheets are: {', '.join(titles)}")
    return sheets


def _variables(
    pyreadstat: Any, path: str, function: str, encoding: str | None
) -> dict[str, tuple[list[str], dict[str, str], bool]]:
    """Each variable's cells, the labels of its values, and whether it is declared ordinal."""
    columns, about = getattr(pyreadstat, function)(path, encoding=encoding, output_format="dict")
    for name, kind in about.readstat_variable_types.items():
        if kind == "float":  # Stata's usual type, in which 4.1 is 4.099999904632568
            columns[name] = [_single(value) for value in columns[name]]
    return {
        name: (
            _texts(values),
            {_text(code): text for code, text in about.variable_value_labels.get(name, {}).items()},
            about.variable_measure.get(name) == "ordinal",
        )
        for name, values in columns.items()
    }


def _limit_memory(n_bytes: int) -> None:
    if sys.platform == "linux":
        import resource

        in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        most = resource.getrlimit(resource.RLIMIT_AS)[0]
        limit = in_use + n_bytes if most < 0 else min(in_use + n_bytes, most)
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _serve() -> None:
    warnings.simplefilter("ignore")
    gc.disable()  # it would walk the rows again and again
    library = import_module(name := sys.argv[1])
    print(os.getpid(), flush=True)  # on Windows, the caller's child may be only a launcher
    memory, arguments = pickle.load(sys.stdin.buffer)
    _limit_memory(memory)
    found: Any
    try:
        found = (_variables if name == "pyreadstat" else _sheets)(library, *arguments)
    except MemoryError:
        raise
    except Exception as error:
        found = str(error)
    pickler = pickle.Pickler(sys.stdout.buffer)
    pickler.fast = True  # no cell is shared, so none need be remembered
    pickler.dump(found)


if __name__ == "__main__":
    _serve()
