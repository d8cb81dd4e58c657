"""Stops a fit just after it has saved its checkpoint."""

import io
import shutil
import warnings
from contextlib import contextmanager, redirect_stderr
from itertools import count
from unittest.mock import patch

import numpy as np
import pytest

from slda_fast._execution import checkpoint


class Interrupted(BaseException):
    pass


@contextmanager
def interrupted_at(n_saves):
    save, saves = checkpoint.FileCheckpoint.save, count(1)

    def save_and_stop(*arguments, **options):
        save(*arguments, **options)
        if next(saves) == n_saves:
            raise Interrupted

    with (
        patch.object(checkpoint, "WORK_PER_SAVE", 0),
        patch.object(checkpoint.FileCheckpoint, "save", save_and_stop),
    ):
        yield


def counted_saves():
    """Puts a mock in the place of the checkpoint's `save`, which a fit calls at each iteration."""
    return patch.object(checkpoint.FileCheckpoint, "save")


def resumed_or_set_aside(fit, released, path):
    """Runs `fit(path)` on a copy of an earlier release's checkpoint, and checks what is promised.

    Returns the fit's result, and whether it resumed.
    """
    shutil.copy(released, path)
    resume, found = checkpoint.FileCheckpoint.resume, []

    def watched_resume(self):
        found.append(resume(self))
        return found[-1]

    with (
        warnings.catch_warnings(record=True) as caught,
        patch.object(checkpoint.FileCheckpoint, "resume", watched_resume),
        redirect_stderr(io.StringIO()) as notes,
    ):
        warnings.simplefilter("always", UserWarning)
        result = fit(path)
    said = " ".join([notes.getvalue(), *(str(warning.message) for warning in caught)])
    kept, has_resumed = list(path.parent.glob(f"{path.name}*")), found[0] is not None
    assert [file.read_bytes() for file in kept] == ([] if has_resumed else [released.read_bytes()])
    assert "set aside" not in said if has_resumed else f"set aside as {kept[0].name}" in said
    return result, has_resumed


def interrupt(model, X, y, path, at=3, **options):
    with interrupted_at(at), pytest.raises(Interrupted):
        model.fit(X, y, checkpoint=path, **options)


def assert_same_bits(model, other):
    np.testing.assert_equal(model._fitted_state(), other._fitted_state())
