"""Which end of a label is the better one."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from slda_fast._targets.base import Array, Target
from slda_fast._targets.classes import Classes
from slda_fast._targets.no_label import NoLabel

_MOST_GRADES = 11  # whole numbers with more values than 0 to 10 has are likelier to be names
_GOOD = re.compile(
    r"pos|pos[iy]t[iy][vfw]\w*|good|great|excellent|liked?|happy|satisfied|promoters?|praise"
    r"|compliment|recommend(ed)?|up"
)
_BAD = re.compile(
    r"neg|negat[iy][vfw]\w*|bad|poor|terrible|disliked?|unhappy|(dis|un)satisfied|detractors?"
    r"|complaint|down"
)


def goodness(target: Target, good: Any) -> Array | None:
    """For each outcome, how much better a text is for having more of it, or None if unknown.

    `good` is "auto", "high", "low", a class, or None for no direction.
    """
    if good is None or isinstance(target, NoLabel):
        return None
    names = [] if target.names is None else target.names.tolist()
    spelled = [str(name).casefold() for name in names]
    if target.is_rate and good != "auto" and (good in names or str(good).casefold() in spelled):
        place = names.index(good) if good in names else spelled.index(str(good).casefold())
        is_good = np.arange(len(names)) == place
        return is_good - isinstance(target, Classes) * ~is_good / max(len(names) - 1, 1)
    values = (
        _grades(target, spelled, good == "auto") if target.is_rate else np.ones(target.n_outputs)
    )
    if good == "auto" or (values is not None and good in ("high", "low")):
        return values if values is None or good != "low" else -values
    choices = f"one of the classes, {names[:20]}" if target.is_rate else '"high" or "low"'
    raise ValueError(f"good must be {choices}, not {good!r}.")


def _grades(target: Target, names: list[str], is_guess: bool) -> Array | None:
    """The classes' order around its middle, if they are numbers or have plain names."""
    if not isinstance(target, Classes):
        return None
    if not is_guess and set(names) in ({"false", "true"}, {"no", "yes"}):
        return np.array([-1.0 if name in ("false", "no") else 1.0 for name in names])
    if is_guess and len(names) > _MOST_GRADES:
        return None
    try:
        ranks = np.argsort(np.argsort(np.array(names, float)))
        return ranks - ranks.mean()
    except ValueError:
        sides = np.array([_side(name) for name in names])
    if not sides.min() < 0 < sides.max():
        return None
    # Only the classes' differences count, so the two sides must weigh the same.
    return np.where(sides > 0, 1 / (sides > 0).sum(), sides / (sides < 0).sum())


def _side(name: str) -> int:
    """1 for "very positive", −1 for "not recommended", and 0 for any other kind of name."""
    *before, word = re.findall(r"[^\W_]+", name) or [""]
    side = bool(_GOOD.fullmatch(word)) - bool(_BAD.fullmatch(word))
    if not set(before) <= {"not", "very", "somewhat", "slightly", "extremely", "thumbs"}:
        return 0
    return -side if "not" in before else side
