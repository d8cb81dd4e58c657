"""Stops a fit just after it has saved its checkpoint."""

from contextlib import contextmanager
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


def interrupt(model, X, y, path, at=3, **options):
    with interrupted_at(at), pytest.raises(Interrupted):
        model.fit(X, y, checkpoint=path, **options)


def assert_same_bits(model, other):
    np.testing.assert_equal(model._fitted_state(), other._fitted_state())
