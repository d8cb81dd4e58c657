"""Merging and dropping themes, which only changes the theme that each topic belongs to."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._interpret.words import check_topic, chosen_names
from slda_fast._themes.estimator import Themes


def merged(themes: Themes, topics: Any, name: str | None = None) -> Themes:
    chosen, leaders = _distinct(topics, themes), np.arange(themes.n_components_)
    if len(chosen) < 2:
        raise ValueError(f"A merge needs two or more different themes, not {chosen}.")
    leaders[chosen] = chosen[0]
    result = _regrouped(themes, leaders)
    return result if name is None else result.rename_topics({chosen[0]: name})


def without(themes: Themes, topics: Any) -> Themes:
    chosen, leaders = _distinct(topics, themes), np.arange(themes.n_components_)
    if len(chosen) == len(leaders):
        raise ValueError("At least one theme must stay.")
    leaders[chosen] = -1
    return _regrouped(themes, leaders)


def _distinct(topics: Any, themes: Themes) -> list[int]:
    numbers = list(topics) if isinstance(topics, Iterable) else [topics]
    for topic in numbers:
        if isinstance(topic, bool | np.bool_):  # which would pass for themes 0 and 1
            raise ValueError("Give the themes' numbers, not a mask: np.flatnonzero(mask) has them.")
        check_topic(topic, themes.n_components_)
    return sorted(set(map(int, numbers)))


def _regrouped(themes: Themes, leaders: NDArray[np.intp]) -> Themes:
    """`leaders` gives each theme the lowest number in its new group, or -1 to drop it."""
    kept = np.unique(leaders[leaders >= 0])
    numbers = np.where(leaders >= 0, np.searchsorted(kept, leaders), -1)
    result = Themes(themes.n_jobs).assemble(
        themes.network_, themes.mentions_, np.append(numbers, -1)[themes.theme_of_topic_]
    )
    groups, names = [np.flatnonzero(leaders == leader) for leader in kept], chosen_names(themes)
    result.rename_topics([next((names[k] for k in group if names[k]), "") for group in groups])
    if hasattr(themes, "topic_stability_"):
        stability, shares = themes.topic_stability_, themes.topic_shares_
        result.topic_stability_ = np.array(
            [np.average(stability[group], weights=shares[group]) for group in groups]
        )
    return result
