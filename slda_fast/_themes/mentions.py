"""Which clauses mention each theme. The themes do not compete, as their shares do."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._execution.threads import Team, usable_threads
from slda_fast._kernels.tokenizer import score_clauses
from slda_fast._model_file.fields import checked_array
from slda_fast._text.tokens import equal_ranges
from slda_fast._themes.codes import Codes

Floats = NDArray[np.float32]

MENTION = 0.5  # the least strength that counts as a mention
_CELLS_AT_ONCE = 2**20  # clauses × themes in a call of the kernel


class ClauseCounts(NamedTuple):
    counts: sparse.csr_matrix  # clauses × words
    starts: NDArray[np.int64]  # text d has the clauses starts[d] to starts[d + 1]

    @classmethod
    def each_a_text(cls, counts: sparse.csr_matrix) -> ClauseCounts:
        return cls(counts, np.arange(counts.shape[0] + 1, dtype=np.int64))

    def of_words(self, columns: Any) -> ClauseCounts:
        return ClauseCounts(self.counts[:, columns], self.starts)


class Reading(NamedTuple):
    strengths: Floats  # texts × themes: those of each text's strongest clause
    codes: Codes  # with no stances


@dataclass(frozen=True)
class Mentions:
    """A clause's strength for a topic is Σ loadings / √n over its n distinct words, up to 1."""

    loadings: Floats  # words × topics
    parents: NDArray[np.intp]  # a mention of a topic is one of its parent too; -1 for none
    is_tone: NDArray[np.bool_]  # general praise or complaint, and no subject

    @classmethod
    def unrelated(cls, loadings: NDArray[np.floating]) -> Mentions:
        none = np.full(loadings.shape[1], -1)
        return cls(np.ascontiguousarray(loadings, np.float32), none, none > 0)

    def __len__(self) -> int:
        return len(self.parents)

    def read(
        self,
        clauses: ClauseCounts,
        theme_of_topic: NDArray[np.intp] | None = None,
        n_jobs: int | None = 1,
    ) -> Reading:
        """A theme has the largest strength of its topics. By default each topic is a theme."""
        (counts, starts), topics = clauses, np.arange(len(self))
        if counts.shape[1] != len(self.loadings):
            raise ValueError("The clauses are counted in another vocabulary.")
        themes = np.append(topics if theme_of_topic is None else theme_of_topic, -1)
        members = np.column_stack([np.tile(topics, 2), themes[np.append(topics, self.parents)]])
        members = members[members[:, 1] >= 0].astype(np.int32)
        strengths = np.zeros((len(starts) - 1, themes.max() + 1), np.float32)
        word_starts, words = (
            counts.indptr.astype(np.int64),
            counts.indices.astype(np.int32, copy=False),
        )

        def score(first: int, end: int, _thread: int) -> tuple[np.ndarray, ...]:
            own, out = starts[first : end + 1], strengths[first:end]
            return score_clauses(word_starts, words, own, self.loadings, members, MENTION, out)

        ranges = equal_ranges(starts, counts.shape[0] * len(self) // _CELLS_AT_ONCE + 1)
        with Team(min(usable_threads(n_jobs), len(ranges))) as team:
            numbers, found, values = map(np.concatenate, zip(*team.map(score, ranges), strict=True))
        neither = np.zeros(len(numbers), np.int8)
        return Reading(
            strengths, Codes(numbers, found, values, neither, starts, strengths.shape[1])
        )

    def __getitem__(self, chosen: Any) -> Mentions:
        """Some of the topics. One whose parent is not among them has none."""
        kept, numbers = np.arange(len(self))[chosen], np.full(len(self) + 1, -1)
        numbers[kept] = np.arange(len(kept))
        loadings = np.ascontiguousarray(self.loadings[:, kept])
        return Mentions(loadings, numbers[self.parents[kept]], self.is_tone[kept])

    def followed_by(self, other: Mentions) -> Mentions:
        parents = np.where(other.parents < 0, -1, other.parents + len(self))
        return Mentions(
            np.hstack([self.loadings, other.loadings]),
            np.append(self.parents, parents),
            np.append(self.is_tone, other.is_tone),
        )

    def saved(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def restored(cls, saved: Mapping[str, Any], n_words: int, n_topics: int) -> Mentions:
        loadings = checked_array("loadings", saved["loadings"], (n_words, n_topics))
        parents = checked_array("parents", saved["parents"], (n_topics,))
        if not np.isin(parents, [-1, *np.flatnonzero(parents == -1)]).all():
            raise ValueError("The model's parents are not topics that have no parent themselves.")
        is_tone = checked_array("is_tone", saved["is_tone"], (n_topics,), holds_text=True)
        return cls(
            np.ascontiguousarray(loadings, np.float32),
            parents.astype(np.intp),
            is_tone.astype(bool),
        )
