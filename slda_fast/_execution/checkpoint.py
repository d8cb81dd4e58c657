"""A file from which a killed fit resumes. docs/file-formats.md gives its format.

A training loop calls `resume` once, and offers `save` wherever it could go on from.
"""

import hashlib
import json
import shutil
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from itertools import count
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast._execution.corpus import Corpus, Statistics
from slda_fast._execution.shard import Shard
from slda_fast._execution.threads import Team
from slda_fast._files import StrPath, move_over
from slda_fast._kernels import aligned_copy
from slda_fast._model_file import describe
from slda_fast._model_file.archive import ModelFileError, read_archive, read_array, write_archive
from slda_fast._model_file.values import encode

# The versions have one layout. The number tells an earlier release's file, which is set aside if
# it does not match the fit, from this release's, which is refused.
CHECKPOINT_VERSION = 3
# A save waits until the fit has run for this many times as long as the last save took.
WORK_PER_SAVE = 20

_HOLDS = "checkpoint"
# The last shows in the labels' digest.
_NO_EFFECT_ON_RESULT = ("n_jobs", "verbose", "good", "missing")


class Resumed(NamedTuple):
    progress: dict[str, Any]  # what the loop saved
    state: Any  # a handle to the documents' state, or None


class Checkpoint:
    """Keeps nothing: the checkpoint of a fit that was given no path."""

    def __init__(self, seed: int) -> None:
        self.seed = seed  # all of the fit's randomness comes from it

    def require_version(self, least: int) -> None:
        """For a fit that earlier versions ran in another way, which their files do not show."""

    def resume(self) -> Resumed | None:
        """What was last saved, if anything."""
        return None

    def save(self, progress: Callable[[], Mapping[str, Any]], state: Any = None) -> None:
        """If a save is due, keeps `progress()` (nested dicts and lists of scalars and arrays)
        and the documents' state."""

    def remove(self) -> None:
        """For when the fit has succeeded."""


class FileCheckpoint(Checkpoint):
    def __init__(
        self, path: StrPath, corpus: Corpus, settings: Mapping[str, Any], seed: int
    ) -> None:
        """Opens the file, or starts it. One from another fit is never written over."""
        super().__init__(seed)
        self._new_seed = seed
        self._path, self._corpus = Path(path).resolve(), corpus
        # A save that is killed leaves its part here, where the next run can find it.
        self._drafts = self._path.with_name(f".{self._path.name}.saving")
        self._fingerprint = {"data": _digest_data(corpus), "settings": _digest_settings(settings)}
        self._next_save = -np.inf
        if not self._path.parent.is_dir():
            raise ValueError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
        self._saved = read_checkpoint(self._path)
        if not self._saved:
            self._write(None, None)  # a path that cannot be written fails before the work
        elif not (difference := self._difference()):
            self.seed = self._saved["seed"]
        elif self._saved["version"] < CHECKPOINT_VERSION:
            self._set_aside(difference)
        else:
            raise ValueError(
                f"{self._path} is the checkpoint of a fit with {difference}. Run that fit again "
                "to finish it, or start afresh: delete the file, or give another path."
            )

    def require_version(self, least: int) -> None:
        if self._saved.get("version", least) < least:
            self._set_aside("other defaults")

    def resume(self) -> Resumed | None:
        saved, self._saved = self._saved, {}
        if saved.get("progress") is None:
            return None
        states = (
            {
                name: aligned_copy(read_array(self._path, _member(shard, name), _HOLDS))
                for name in saved["state"]
            }
            for shard in range(self._corpus.n_shards)
        )
        return Resumed(saved["progress"], self._corpus.place(states) if saved["state"] else None)

    def save(self, progress: Callable[[], Mapping[str, Any]], state: Any = None) -> None:
        if (began := monotonic()) >= self._next_save:
            self._write(progress(), state)
            ended = monotonic()
            self._next_save = ended + WORK_PER_SAVE * (ended - began)

    def remove(self) -> None:
        shutil.rmtree(self._drafts, ignore_errors=True)
        self._path.unlink(missing_ok=True)

    def _write(self, progress: Mapping[str, Any] | None, state: Any) -> None:
        def state_arrays() -> Iterator[tuple[str, NDArray[Any]]]:
            for shard, arrays in enumerate(self._corpus.shard_states(state)):
                yield from ((_member(shard, name), values) for name, values in arrays.items())

        content = {
            "version": CHECKPOINT_VERSION,
            "fingerprint": self._fingerprint,
            "seed": self.seed,
            "progress": progress,
            "state": [] if state is None else list(next(self._corpus.shard_states(state))),
        }
        draft = self._drafts / self._path.name
        self._drafts.mkdir(exist_ok=True)
        try:
            write_archive(draft, content, _HOLDS, () if state is None else state_arrays())
            move_over(draft, self._path)
        finally:
            shutil.rmtree(self._drafts, ignore_errors=True)

    def _difference(self) -> str | None:
        """What tells the saved fit from this one, in words."""
        for part, ours in self._fingerprint.items():
            # Only what it records: a later release may have more settings.
            theirs = self._saved["fingerprint"][part]
            if changed := [name for name in theirs if theirs[name] != ours.get(name)]:
                causes = ["estimator"] if "estimator" in changed else changed
                return f"other {part} ({', '.join(causes)})"
        return None

    def _set_aside(self, difference: str) -> None:
        """Renames an earlier release's file, and starts a new one."""
        name = f"{self._path.name}.version-{self._saved['version']}"
        for number in count(1):
            aside = self._path.with_name(name if number == 1 else f"{name}-{number}")
            with suppress(FileExistsError):
                aside.touch(exist_ok=False)  # claims the name, since a rename would replace a file
                break
        move_over(self._path, aside)
        self._saved, self.seed = {}, self._new_seed
        warnings.warn(
            f"{self._path} is an earlier release's checkpoint, of a fit with {difference}. "
            f"It is set aside as {aside.name}, and the fit starts afresh.",
            stacklevel=2,
        )
        self._write(None, None)


class Stages:
    """Lets loops that run one after another share a checkpoint, each under a name. They may keep
    no state for the documents."""

    def __init__(self, whole: Checkpoint) -> None:
        resumed = whole.resume()
        self.whole, self.saved = whole, resumed.progress if resumed else {}
        self.latest: dict[str, Callable[[], Mapping[str, Any]]] = {}

    def __getitem__(self, name: str) -> Checkpoint:
        return _Stage(self, name)

    def progress(self) -> dict[str, Any]:
        return self.saved | {name: progress() for name, progress in self.latest.items()}


class _Stage(Checkpoint):
    def __init__(self, stages: Stages, name: str) -> None:
        super().__init__(stages.whole.seed)
        self._stages, self._name = stages, name

    def resume(self) -> Resumed | None:
        saved = self._stages.saved.get(self._name)
        return saved and Resumed(saved, None)

    def save(self, progress: Callable[[], Mapping[str, Any]], state: Any = None) -> None:
        self._stages.latest[self._name] = progress
        self._stages.whole.save(self._stages.progress)


def open_checkpoint(
    path: StrPath | None, model: Any, seed: int, corpus: Corpus, **derived: Any
) -> Checkpoint:
    """The checkpoint of a fit of this model to this corpus.

    `derived` is whatever else the saved arrays depend on, such as the classes.
    """
    if path is None:
        return Checkpoint(seed)
    description = describe(model)
    settings = {"estimator": description["kind"], **description["parameters"], **derived}
    for name in _NO_EFFECT_ON_RESULT:
        settings.pop(name, None)
    return FileCheckpoint(path, corpus, settings, seed)


def read_checkpoint(path: Path) -> dict[str, Any]:
    """All but the documents' state, or nothing if the file is absent or empty."""
    if not path.exists():
        return {}
    if not path.is_file():
        raise ValueError(f"{path} is a folder, a pipe or a device. A checkpoint must be a file.")
    if path.stat().st_size == 0:
        return {}
    saved = read_archive(path, _HOLDS)
    if saved["version"] > CHECKPOINT_VERSION:
        raise ModelFileError(
            f"{path} is from a newer slda-fast: it is a version {saved['version']} "
            f"checkpoint, and this release reads up to {CHECKPOINT_VERSION}. Upgrade slda-fast."
        )
    return saved


def digest_words(words: Iterable[str]) -> str:
    """Stands for a vocabulary among a fit's settings."""
    return hashlib.sha256(json.dumps(list(words)).encode()).hexdigest()


def _member(shard: int, name: str) -> str:
    return f"state/{shard}/{name}.npy"


def _digest(*arrays: NDArray[Any]) -> str:
    digest = hashlib.sha256()
    for values in arrays:
        digest.update(np.ascontiguousarray(values).data)
    return digest.hexdigest()


def _digest_shard(shard: Shard, _team: Team, _state: None) -> Statistics:
    """Lists, so that their sum holds every shard's digest in order."""
    documents = [np.array([shard.n_words]), shard.starts, shard.words, shard.counts]
    return {
        "documents": [_digest(*documents, *([] if shard.copy_keys is None else [shard.copy_keys]))],
        "labels": [_digest(shard.targets, shard.label_weights > 0)],
        "weights": [_digest(shard.weights)],
    }


def _digest_data(corpus: Corpus) -> dict[str, str]:
    digests = corpus.total(_digest_shard)
    return {name: _digest(np.array(parts, dtype=bytes)) for name, parts in digests.items()}


def _digest_settings(settings: Mapping[str, Any]) -> dict[str, str]:
    return {
        name: json.dumps(encode(_plain(value), name, {}), sort_keys=True)
        for name, value in settings.items()
    }


def _plain(value: Any) -> Any:
    """One spelling for each value: 1 is 1.0, an array is a list, and a set is a sorted list."""
    if isinstance(value, Set):  # its own order differs from one process to the next
        return sorted(map(_plain, value), key=repr)
    if isinstance(value, Mapping):
        return sorted(([_plain(key), _plain(item)] for key, item in value.items()), key=repr)
    if np.ndim(value):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, int | float | str | None) else str(value)
