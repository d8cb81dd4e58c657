"""The fitted themes, as groups of a network's topics."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._interpret.words import WORDS_IN_NAME, check_topic, renamed
from slda_fast._model_file.fields import Field, checked_array, checked_fields
from slda_fast._tables.codebook import KINDS
from slda_fast._themes.listed import Listed
from slda_fast._themes.loadings import TOP_LOADING
from slda_fast._themes.mentions import ClauseCounts, Floats, Members, Mentions, Reading
from slda_fast._unfolded.network import Array, Network

_OPTIONAL_FIELDS = {
    "topic_names_": Field(("K",), "names", holds_text=True, optional=True),
    "topic_stability_": Field(("K",), "stability", optional=True),
}


@dataclass(frozen=True, eq=False)
class Themes:
    """Each theme is one or more of the topics. A topic may also belong to none, once dropped:
    it then keeps its words out of the themes, and the themes' shares are rescaled."""

    network: Network
    mentions: Mentions  # of the topics
    theme_of_topic: NDArray[np.intp]  # numbered from 0 with no gap, or -1 for none
    anchors: Floats  # seeded topics × words: the start of the first few topics
    names_of_topics: NDArray[np.object_]  # by their mentions, or "" to go by their top words
    names: NDArray[np.object_] | None = None  # the user's, with "" for an automatic one
    stability: Array | None = None
    listed: Sequence[Listed] = ()  # the words of a codebook
    taught_texts: Sequence[int] = ()  # the fingerprints of the coded rows that taught it

    def __len__(self) -> int:
        return int(self.theme_of_topic.max()) + 1

    @cached_property
    def membership(self) -> Array:
        return (self.theme_of_topic[:, None] == np.arange(len(self))).astype(np.float64)

    @cached_property
    def _masses(self) -> Array:
        """Topics × themes: each topic's share of the tokens, under its theme."""
        return self.network.topic_shares.clip(1e-12)[:, None] * self.membership

    @property
    def shares(self) -> Array:
        return self._masses.sum(axis=0) / self._masses.sum()

    @property
    def word_probabilities(self) -> Array:
        return (self._masses / self._masses.sum(axis=0)).T @ self.network.topics

    @property
    def prior(self) -> Array:
        return self.network.prior @ self.membership

    @cached_property
    def coefficients(self) -> tuple[Array, Any]:
        """With which the themes predict alone. Topics of no theme count at their mean share."""
        coef, intercept = self.network.calibrated()
        of_none = self.network.topic_shares * (self.theme_of_topic < 0)
        return coef @ self._masses / self.shares, intercept + coef @ of_none

    @cached_property
    def is_tone(self) -> NDArray[np.bool_]:
        return ~self.mentions.is_tone @ self.membership == 0

    @property
    def kinds(self) -> NDArray[np.str_]:
        return np.array(KINDS)[self.is_tone.astype(np.intp)]

    @cached_property
    def parents(self) -> NDArray[np.intp]:
        """The theme that each theme's mentions all count for too, or -1. There are two levels."""
        above = np.append(self.theme_of_topic, -1)[self.mentions.parents]
        choices = [set(above[self.theme_of_topic == k].tolist()) - {k} for k in range(len(self))]
        parents = np.array([one.pop() if len(one) == 1 else -1 for one in choices])
        return np.where(np.append(parents, -1)[parents] < 0, parents, -1)

    @cached_property
    def automatic_names(self) -> list[str]:
        """A merged theme is named by the first term of each of its parts."""
        names = []
        for parts in (self.names_of_topics[topics] for topics in self.membership.T > 0):
            firsts = dict.fromkeys(name.partition(", ")[0] for name in parts if name)
            names.append(", ".join(list(firsts)[:WORDS_IN_NAME]) if len(parts) > 1 else parts[0])
        return names

    @cached_property
    def telling_words(self) -> Array | None:
        """Themes × words: how common each is, and how surely it tells the theme.

        A model of format 2 has none, since it keeps the words and the names that it had.
        """
        if not any(self.names_of_topics):
            return None
        by_topic = self.mentions.loadings.clip(0, TOP_LOADING).T ** 3
        by_topic *= np.sqrt(self.network.statistics.frequencies + 1e-3)
        return np.array([by_topic[topics].max(axis=0) for topics in self.membership.T > 0])

    @cached_property
    def members(self) -> Members:
        return self.mentions.members(self.theme_of_topic)

    def read(self, clauses: ClauseCounts, n_jobs: int | None = 1) -> Reading:
        return self.mentions.read(clauses, self.theme_of_topic, n_jobs)

    def summed(self, of_topics: NDArray[Any]) -> NDArray[Any]:
        """Texts × themes, from a column for each topic."""
        firsts, others = self._first_and_other_topics
        sums = of_topics.take(firsts, axis=1)
        for topic in others:
            sums[:, self.theme_of_topic[topic]] += of_topics[:, topic]
        return sums

    def grouped(self, proportions: Array) -> tuple[Array, Array]:
        """The themes' shares, from the topics'; and their totals before they were rescaled."""
        masses = np.maximum(self.summed(proportions), 1e-30)
        totals = masses.sum(axis=1, keepdims=True)
        return masses / totals, totals

    @cached_property
    def _first_and_other_topics(self) -> tuple[NDArray[np.intp], list[int]]:
        firsts = self.membership.argmax(axis=0)
        return firsts, np.setdiff1d(np.flatnonzero(self.theme_of_topic >= 0), firsts).tolist()

    # Renaming, merging and dropping, none of which changes the network.

    def renamed(self, names: Any) -> Themes:
        return replace(self, names=renamed(self.chosen_names, names))

    def merged(self, themes: Any, name: str | None = None) -> Themes:
        chosen, leaders = self._distinct(themes), np.arange(len(self))
        if len(chosen) < 2:
            raise ValueError(f"A merge needs two or more different themes, not {chosen}.")
        leaders[chosen] = chosen[0]
        return self._regrouped(leaders).renamed({} if name is None else {chosen[0]: name})

    def without(self, themes: Any) -> Themes:
        chosen, leaders = self._distinct(themes), np.arange(len(self))
        if len(chosen) == len(leaders):
            raise ValueError("At least one theme must stay.")
        leaders[chosen] = -1
        return self._regrouped(leaders)

    @property
    def chosen_names(self) -> list[str]:
        return [""] * len(self) if self.names is None else list(self.names)

    def _distinct(self, themes: Any) -> list[int]:
        numbers = list(themes) if isinstance(themes, Iterable) else [themes]
        for theme in numbers:
            if isinstance(theme, bool | np.bool_):  # which would pass for themes 0 and 1
                raise ValueError(
                    "Give the themes' numbers, not a mask: np.flatnonzero(mask) has them."
                )
            check_topic(theme, len(self))
        return sorted(set(map(int, numbers)))

    def _regrouped(self, leaders: NDArray[np.intp]) -> Themes:
        """`leaders` gives each theme the lowest number in its new group, or -1 to drop it."""
        kept, names = np.unique(leaders[leaders >= 0]), self.chosen_names
        numbers = np.where(leaders >= 0, np.searchsorted(kept, leaders), -1)
        groups, stability = [np.flatnonzero(leaders == leader) for leader in kept], self.stability
        if stability is not None:
            stability = np.array([np.average(stability[g], weights=self.shares[g]) for g in groups])
        return replace(
            self,
            theme_of_topic=np.append(numbers, -1)[self.theme_of_topic],
            names=np.array([next((names[k] for k in g if names[k]), "") for g in groups], object),
            stability=stability,
        )

    # Model files.

    def saved(self) -> dict[str, Any]:
        optional = {"topic_names_": self.names, "topic_stability_": self.stability}
        return {
            "network": self.network.saved() | {"anchors_": self.anchors},
            "mentions": self.mentions.saved(),
            "theme_of_topic": self.theme_of_topic,
            "listed": [word.saved() for word in self.listed],
            "taught_texts": list(self.taught_texts),
            "names_of_topics": self.names_of_topics.tolist(),
            **{name: value for name, value in optional.items() if value is not None},
        }

    @classmethod
    def restored(cls, state: Mapping[str, Any]) -> Themes:
        network = Network.restored(state["network"])
        n_topics, n_words = network.topics.shape
        anchors = state["network"].get("anchors_", np.zeros((0, n_words), np.float32))
        anchors = checked_array("anchors_", anchors, ("seeded", n_words))
        if len(anchors) > n_topics or anchors.min(initial=0) < 0:
            raise ValueError("The model's anchors_ are not the weights of its first topics' words.")
        mentions = Mentions.restored(state["mentions"], n_words, n_topics)
        themes = checked_array("theme_of_topic", state["theme_of_topic"], (n_topics,))
        numbers = np.unique(themes[themes != -1])
        if not len(numbers) or not np.array_equal(numbers, np.arange(len(numbers))):
            raise ValueError("The model's themes are not numbered from 0.")
        optional = checked_fields(state, _OPTIONAL_FIELDS, {"K": len(numbers)})
        optional |= {
            "listed": [Listed.restored(w, n_topics, n_words) for w in state.get("listed", ())],
            "taught_texts": [*map(int, state.get("taught_texts", ()))],
        }
        names = np.array([*map(str, state["names_of_topics"])], object)
        checked_array("names_of_topics", names, (n_topics,), holds_text=True)
        return cls(network, mentions, themes.astype(np.intp), anchors, names, **optional)
