"""Open a saved model."""

from __future__ import annotations

from typing import Any

from slda_fast._files import StrPath
from slda_fast._model_file import (
    ForeignFileError,
    ModelFileError,
    blaming_damage,
    read_with_format,
    restore_model,
    upgraded,
)
from slda_fast._models.service import Predictor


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
    return _open(path, only_to_apply=False)


def load_predictor(path: StrPath) -> Any:
    """Open a model only to apply it, for a program that starts often.

    A `ThemeModel` opens without importing scikit-learn or pandas. Any other opens as with `load`.

    Parameters
    ----------
    path : str or path
        The model's file.

    Returns
    -------
    Predictor, or what `load` returns
        It has the model's `predict`, `predict_proba`, `decision_function`, `infer`, `mentions`,
        `code`, `explain`, `topic_names` and `classes_`, which give the same results.

    Raises
    ------
    ValueError
        As for `load`.
    """
    return _open(path, only_to_apply=True)


def _open(path: StrPath, only_to_apply: bool) -> Any:
    try:
        content, format_version = read_with_format(path)
    except ForeignFileError:
        from slda_fast._class_slda import is_class_slda_model, read_model

        if not is_class_slda_model(path):
            raise
        return read_model(path).to_estimator()
    with blaming_damage(path):
        saved = upgraded(content, format_version)
        if only_to_apply and saved["kind"] == "ThemeModel":
            return Predictor(saved["parameters"], saved["state"])
        return _build(path, saved, fitted=True)


def _build(path: StrPath, saved: Any, fitted: bool, takes_text: bool = True) -> Any:
    from slda_fast._estimators import slda, unfolded
    from slda_fast._models.text_model import DefaultEstimator, TextModel
    from slda_fast._models.theme_model import ThemeModel

    # A file can name only these classes.
    classes = (
        *(slda.SLDAClassifier, slda.FactorizedSLDAClassifier, slda.SLDARegressor),
        *(unfolded.UnfoldedSLDAClassifier, unfolded.UnfoldedSLDARegressor, DefaultEstimator),
        *((TextModel, ThemeModel) if takes_text else ()),
    )
    kinds: dict[str, Any] = {kind.__name__: kind for kind in classes}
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
            parameters["estimator"] = _build(path, parameters["estimator"], False, takes_text=False)
        state["estimator_"] = _build(path, state["estimator_"], True, takes_text=False)
    model.set_params(**parameters)
    if fitted:
        restore_model(model, state)
    return model
