"""Supervised topic models: topics that predict a label, and show why."""

from importlib import import_module
from typing import TYPE_CHECKING

from slda_fast._version import __version__

# Each name is imported when it is first used, so that `slda-fast --help` need not load
# scikit-learn. A public name goes in `_MODULES`, in `__all__` and among the typed imports.
_MODULES = {
    "Analysis": "_analysis.result",
    "FactorizedSLDAClassifier": "_estimators.slda",
    "SLDAClassifier": "_estimators.slda",
    "SLDARegressor": "_estimators.slda",
    "TextModel": "_models.text_model",
    "ThemeModel": "_models.theme_model",
    "UnfoldedSLDAClassifier": "_estimators.unfolded",
    "UnfoldedSLDARegressor": "_estimators.unfolded",
    "analyze": "_analysis.analyze",
    "choose_n_components": "_models.choosing",
    "evaluate": "_interpret.evaluate",
    "load": "_load",
    "load_predictor": "_load",
    "read_ldac": "_tables.readers.ldac",
    "read_table": "_tables.frames",
    "show_config": "_config",
}

__all__ = [
    "Analysis",
    "FactorizedSLDAClassifier",
    "SLDAClassifier",
    "SLDARegressor",
    "TextModel",
    "ThemeModel",
    "UnfoldedSLDAClassifier",
    "UnfoldedSLDARegressor",
    "__version__",
    "analyze",
    "choose_n_components",
    "evaluate",
    "load",
    "load_predictor",
    "read_ldac",
    "read_table",
    "show_config",
]

if TYPE_CHECKING:
    from slda_fast._analysis.analyze import analyze
    from slda_fast._analysis.result import Analysis
    from slda_fast._config import show_config
    from slda_fast._estimators.slda import FactorizedSLDAClassifier, SLDAClassifier, SLDARegressor
    from slda_fast._estimators.unfolded import UnfoldedSLDAClassifier, UnfoldedSLDARegressor
    from slda_fast._interpret.evaluate import evaluate
    from slda_fast._load import load, load_predictor
    from slda_fast._models.choosing import choose_n_components
    from slda_fast._models.text_model import TextModel
    from slda_fast._models.theme_model import ThemeModel
    from slda_fast._tables.frames import read_table
    from slda_fast._tables.readers.ldac import read_ldac
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
