"""Rules for the estimators' parameters. Each can test a value and describe itself."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from slda_fast._limits import MAX_COUNT, MAX_PRIOR, MAX_TOPICS, MIN_PRIOR

# Counters reach the kernels as C integers.
_LARGEST_INTEGER = 2**31 - 1
_MOST_THREADS = 1024


@dataclass(frozen=True)
class Rule:
    accepts: Callable[[Any], bool]
    description: str

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(
            lambda value: self.accepts(value) or other.accepts(value),
            f"{self.description} or {other.description}",
        )


def _is(kind: type, value: Any) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _is_single_value(value: Any) -> bool:
    return isinstance(value, str | bytes) or not (isinstance(value, Iterable) or callable(value))


def integer(least: int, most: int = _LARGEST_INTEGER) -> Rule:
    return Rule(
        lambda value: _is(Integral, value) and least <= value <= most,
        f"an integer from {least:,} to {most:,}",
    )


def number(least: float, most: float = 1e12, *, exclusive: bool = False) -> Rule:
    if exclusive:
        return Rule(
            lambda value: _is(Real, value) and least < value < most,
            f"a number above {least:g} and below {most:g}",
        )
    return Rule(
        lambda value: _is(Real, value) and least <= value <= most,
        f"a number from {least:g} to {most:g}",
    )


def one_of(*options: str | None) -> Rule:
    return Rule(
        lambda value: (value is None or isinstance(value, str)) and value in options,
        " or ".join(map(repr, options)),
    )


def instance_of(kind: type, description: str) -> Rule:
    return Rule(lambda value: isinstance(value, kind), description)


def sequence_of(rule: Rule) -> Rule:
    return Rule(
        lambda value: np.array(value, dtype=object).ndim == 1 and all(map(rule.accepts, value)),
        "a sequence of such numbers",
    )


def dict_of(rule: Rule) -> Rule:
    return Rule(
        lambda value: isinstance(value, Mapping) and all(map(rule.accepts, value.values())),
        f"a dict in which each value is {rule.description}",
    )


AUTO = one_of("auto")
NONE = one_of(None)
FLAG = Rule(lambda value: isinstance(value, bool | np.bool_), "True or False")
PRIOR = number(MIN_PRIOR, MAX_PRIOR)

COMMON_RULES = {
    "n_components": AUTO | NONE | integer(1, MAX_TOPICS),
    "doc_topic_prior": AUTO | PRIOR | sequence_of(PRIOR),
    "learn_doc_topic_prior": FLAG,
    "init": one_of("blocks", "random"),
    "l2_penalty": number(0),
    "fit_intercept": FLAG,
    "max_iter": integer(0),
    "tol": number(0, math.inf),
    "missing_label": Rule(_is_single_value, "a single value"),
    "n_jobs": NONE | integer(-_MOST_THREADS, -1) | integer(1, _MOST_THREADS),
    "random_state": (
        NONE | integer(0, 2**32 - 1) | instance_of(np.random.RandomState, "a RandomState")
    ),
    "verbose": FLAG | integer(0),
    "class_weight": NONE | one_of("balanced") | dict_of(number(0, MAX_COUNT)),
}


def check_parameters(parameters: Mapping[str, Any], rules: Mapping[str, Rule]) -> None:
    for name, value in parameters.items():
        if name in rules and not rules[name].accepts(value):
            raise ValueError(f"{name} must be {rules[name].description}; got {value!r}.")


def draw_seed(random_state: Any) -> int:
    from sklearn.utils import check_random_state

    return int(check_random_state(random_state).randint(2**31 - 1))


def resolve(value: Any, automatic: Any) -> Any:
    """The value, or `automatic` where it is "auto"."""
    return automatic if isinstance(value, str) and value == "auto" else value
