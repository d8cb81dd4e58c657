"""Open a saved model."""

from __future__ import annotations

from typing import Any

from slda_fast._class_slda import is_class_slda_model, read_model
from slda_fast._estimators.slda import FactorizedSLDAClassifier, SLDAClassifier, SLDARegressor
from slda_fast._estimators.unfolded import UnfoldedSLDAClassifier, UnfoldedSLDARegressor
from slda_fast._files import StrPath
from slda_fast._model_file import (
    ForeignFileError,
    ModelFileError,
    blaming_damage,
    read_with_format,
    restore_model,
    upgraded,
)
from slda_fast._models import TextModel, ThemeModel
from slda_fast._models.text_model import DefaultEstimator

# A file can name only these classes.
_ESTIMATORS = {
    kind.__name__: kind
    for kind in (
        SLDAClassifier,
        FactorizedSLDAClassifier,
        SLDARegressor,
        UnfoldedSLDAClassifier,
        UnfoldedSLDARegressor,
        DefaultEstimator,
    )
}
_KINDS = {**_ESTIMATORS, "TextModel": TextModel, "ThemeModel": ThemeModel}


def load(path: StrPath) -> Any:
    """Open a file written by `save` or `slda-fast fit`, as the kind of object that was saved.

    A binary model from class-slda, such as `final.model`, opens as an `SLDAClassifier`.
    No code from the file is run.

    Parameters
    ----------
    path : str or path
        The model's file.

    Returns
    -------
    ThemeModel, TextModel or one of the five estimators
        The fitted model.

    Raises
    ------
    ValueError
        If the file is truncated, corrupt, not a model, or from a newer release. The message
        says which.
    """
    try:
        content, format_version = read_with_format(path)
    except ForeignFileError:
        if not is_class_slda_model(path):
            raise
        return read_model(path).to_estimator()
    with blaming_damage(path):
        return _build(path, upgraded(content, format_version), fitted=True)


def _build(path: StrPath, saved: Any, fitted: bool, kinds: dict[str, Any] = _KINDS) -> Any:
    if saved["kind"] not in kinds:
        raise ModelFileError(
            f"{path} is from a newer slda-fast: this release has no {saved['kind']!r}. "
            "Upgrade slda-fast."
        )
    model = kinds[saved["kind"]]()
    known = model.get_params(deep=False)
    parameters = {name: value for name, value in saved["parameters"].items() if name in known}
    state = dict(saved["state"]) if fitted else {}
    if isinstance(model, TextModel):
        if parameters.get("estimator") is not None:
            parameters["estimator"] = _build(path, parameters["estimator"], False, _ESTIMATORS)
        state["estimator_"] = _build(path, state["estimator_"], True, _ESTIMATORS)
    model.set_params(**parameters)
    if fitted:
        restore_model(model, state)
    return model
