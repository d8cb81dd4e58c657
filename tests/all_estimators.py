"""The estimators that the common tests run over."""

from functools import partial

import pytest

from slda_fast import (
    FactorizedSLDAClassifier,
    SLDAClassifier,
    SLDARegressor,
    UnfoldedSLDAClassifier,
    UnfoldedSLDARegressor,
)

VARIATIONAL_CLASSIFIERS = {
    "slda": SLDAClassifier,
    "nuf": partial(FactorizedSLDAClassifier, noise="unconstrained"),
    "ncf": FactorizedSLDAClassifier,
}
VARIATIONAL = {**VARIATIONAL_CLASSIFIERS, "slda-regressor": SLDARegressor}
CLASSIFIERS = {**VARIATIONAL_CLASSIFIERS, "unfolded": UnfoldedSLDAClassifier}
REGRESSORS = {"slda-regressor": SLDARegressor, "unfolded-regressor": UnfoldedSLDARegressor}
ALL = CLASSIFIERS | REGRESSORS


def each(estimators):
    """Runs a test with `make`, the class of each estimator."""
    return pytest.mark.parametrize("make", estimators.values(), ids=estimators.keys())
