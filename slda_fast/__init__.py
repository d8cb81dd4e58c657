"""Supervised topic models: topics that predict a label, and show why."""

from slda_fast._config import show_config
from slda_fast._estimators.slda import FactorizedSLDAClassifier, SLDAClassifier, SLDARegressor
from slda_fast._version import __version__

__all__ = [
    "FactorizedSLDAClassifier",
    "SLDAClassifier",
    "SLDARegressor",
    "__version__",
    "show_config",
]
