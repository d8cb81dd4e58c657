"""`save`, for the estimators and the models of text."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from slda_fast._files import StrPath
from slda_fast._model_file.archive import write_archive


def describe(model: Any) -> dict[str, Any]:
    """A model's kind and parameters. A user's subclass counts as the class that it extends."""
    from sklearn.base import BaseEstimator

    ours = next(cls for cls in type(model).__mro__ if cls.__module__.startswith("slda_fast."))
    parameters = model.get_params(deep=False)
    for name, value in parameters.items():
        if isinstance(value, os.PathLike):
            parameters[name] = os.fspath(value)
        elif name == "word_vectors" and not isinstance(value, str):
            parameters[name] = None  # the state holds what the model needs of an encoder
        elif name == "codebook" and hasattr(value, "to_dict"):
            cells = value.rename(columns=str).astype(object).fillna("").to_dict("list")
            parameters[name] = {column: [*map(_as_text, own)] for column, own in cells.items()}
        elif isinstance(value, BaseEstimator):
            parameters[name] = describe(value)
        elif isinstance(value, np.random.RandomState | np.random.Generator):
            parameters[name] = None
    return {"kind": ours.__name__, "parameters": parameters}


def _as_text(cell: Any) -> str | list[str]:
    return [*map(str, cell)] if isinstance(cell, list | tuple | set | np.ndarray) else str(cell)


def saved_model(model: SaveMixin) -> dict[str, Any]:
    """A fitted model's kind, parameters and state."""
    from sklearn.utils.validation import check_is_fitted

    check_is_fitted(model)
    saved = describe(model)
    saved["parameters"] |= model._settled_parameters()
    return {**saved, "state": model._fitted_state()}


def restore_model(model: SaveMixin, state: dict[str, Any]) -> None:
    """Give a new model the state that `saved_model` took. Raises ValueError if it is not sound."""
    model._restore(state)


class SaveMixin:
    """Gives `save` to a scikit-learn estimator."""

    def _settled_parameters(self) -> dict[str, Any]:
        """The values that the fit gave to parameters which were left open, if a file needs them."""
        return {}

    def _fitted_state(self) -> dict[str, Any]:
        raise NotImplementedError

    def _restore(self, state: dict[str, Any]) -> None:
        raise NotImplementedError

    def save(self, path: StrPath) -> None:
        """Write the fitted model to one file, which `slda_fast.load` opens.

        The file holds no pickle. If writing is interrupted, an earlier file at `path` stays whole.

        Parameters
        ----------
        path : str or path
            The file to write, usually with the ending `.slda`.
        """
        write_archive(path, saved_model(self))
