"""Each function of src_c/special.h meets the error limit that its comment states."""

import numpy as np
import pytest
from scipy import special

from slda_fast import _kernels

pytestmark = pytest.mark.usefixtures("target")

TINY, HUGE = np.finfo(np.float32).tiny, np.finfo(np.float32).max


def spread(low, high):
    """Evenly in the logarithm, and densely where the series and the reductions change."""
    near = np.linspace(max(low, 1e-3), min(high, 10), 100_000)
    return np.concatenate([np.geomspace(float(low), float(high), 100_000), near])


EXPONENTS = np.concatenate(
    [-spread(1e-30, 87), [0], spread(1e-30, 88), np.linspace(-87, 88, 10**5)]
)
ABOVE_MINUS_ONE = np.concatenate(
    [spread(6e-8, 1) - 1, -spread(1e-30, 0.999), [0], spread(1e-30, HUGE)]
)
GAMMA_DOMAIN = np.append(spread(1e-12, 1e30), [1, 2, 4])

# The exact function, its domain, the limit, and the least result that the limit is a share of.
PRIMITIVES = {
    "exp": (np.exp, EXPONENTS, 4e-7, 0),
    "expm1": (np.expm1, np.append(EXPONENTS, [-100, -HUGE]), 1e-6, 0),
    "log": (np.log, np.append(spread(TINY, HUGE), 1), 4e-7, 0),
    "log1p": (np.log1p, ABOVE_MINUS_ONE, 4e-7, 0),
    "log1p_small": (np.log1p, np.append(-spread(1e-30, 0.29), spread(1e-30, 0.29)), 4e-7, 0),
    "log1p_inverse": (np.log1p, ABOVE_MINUS_ONE[ABOVE_MINUS_ONE <= 1e37], 6e-7, 0),
    "digamma": (special.digamma, GAMMA_DOMAIN, 1e-6, 1),
    "exp_digamma_stepped": (lambda x: np.exp(special.digamma(x + 4)), GAMMA_DOMAIN, 1e-6, 0),
    "trigamma": (lambda x: special.zeta(2, x), GAMMA_DOMAIN, 2e-6, 0),
    "lgamma": (special.gammaln, GAMMA_DOMAIN, 2e-6, 1),
}


def apply(name, points):
    values = np.resize(np.float32(points), _kernels.padded(len(points)))
    _kernels.active.apply_primitive(name, values)
    return values[: len(points)]


@pytest.mark.parametrize("name", PRIMITIVES)
def test_error_is_within_the_stated_limit(name):
    function, domain, limit, least = PRIMITIVES[name]
    points = domain.astype(np.float32)
    exact = function(points.astype(float))
    errors = np.abs(apply(name, points) - exact) / np.maximum(np.abs(exact), max(least, 1e-300))
    assert errors.max() <= limit, f"at {points[errors.argmax()]}"


def test_the_rough_exp_errs_no_more_than_its_argument_is_rounded():
    points = np.float32(np.append(EXPONENTS[EXPONENTS <= 0], [-1e30, -np.inf]))
    floored = np.maximum(points, -86).astype(float)
    errors = np.abs(apply("exp_rough", points) / np.exp(floored) - 1)
    assert (errors <= 4e-7 - 1e-7 * floored).all()


def test_exp_stops_above_the_denormals():
    values = apply("exp", [-87.5, -100, -1e30, -np.inf])
    np.testing.assert_allclose(values, np.exp(-87), rtol=4e-7)
    assert values.min() >= TINY
