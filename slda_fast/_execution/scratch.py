"""Arrays kept on disk for the length of a fit."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CACHE_LINE = 64


class ScratchFile:
    """A list of records, each some named arrays. The file has no name, so the system frees it
    even when the process is killed."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._records: list[dict[str, tuple[int, np.dtype[Any], tuple[int, ...]]]] = []

    def __len__(self) -> int:
        return len(self._records)

    def append(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        record = {}
        try:
            for name, values in arrays.items():
                end = self._file.seek(0, os.SEEK_END)
                self._file.write(bytes(-end % _CACHE_LINE))
                record[name] = (self._file.tell(), values.dtype, values.shape)
                self._file.write(np.ascontiguousarray(values).data)
            self._file.flush()
        except OSError as error:
            cause = f"{error.strerror} (TMPDIR chooses this folder)"
            raise OSError(error.errno, cause, tempfile.gettempdir()) from error
        self._records.append(record)

    def append_object(self, value: Any) -> int:
        """Keeps anything that pickles. Returns the record's index."""
        self.append({"pickle": np.frombuffer(pickle.dumps(value, protocol=5), np.uint8)})
        return len(self) - 1

    def object_at(self, index: int) -> Any:
        return pickle.loads(self[index]["pickle"].data)

    def __getitem__(self, index: int) -> dict[str, NDArray[Any]]:
        """Read-only maps, which take memory only where they are read and while they live."""
        return {
            name: np.asarray(np.memmap(self._file, dtype, "r", offset, shape))
            if all(shape)
            else np.empty(shape, dtype)
            for name, (offset, dtype, shape) in self._records[index].items()
        }
