"""Supervised topic models: topics that predict a label, and show why."""

from slda_fast._config import show_config
from slda_fast._data.readers import read_ldac
from slda_fast._estimators.slda import FactorizedSLDAClassifier, SLDAClassifier, SLDARegressor
from slda_fast._estimators.unfolded import UnfoldedSLDAClassifier, UnfoldedSLDARegressor
from slda_fast._load import load
from slda_fast._text import TextModel
from slda_fast._version import __version__

__all__ = [
    "FactorizedSLDAClassifier",
    "SLDAClassifier",
    "SLDARegressor",
    "TextModel",
    "UnfoldedSLDAClassifier",
    "UnfoldedSLDARegressor",
    "__version__",
    "load",
    "read_ldac",
    "show_config",
]
