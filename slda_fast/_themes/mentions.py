"""Which clauses mention each theme. The themes do not compete, as their shares do."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from slda_fast._kernels.tokenizer import score_clauses
from slda_fast._model_file.fields import checked_array
from slda_fast._text.tokens import Counts, in_threads
from slda_fast._themes.codes import Codes

Floats = NDArray[np.float32]

MENTION = 0.5  # the least strength that counts as a mention
_CELLS_AT_ONCE = 2**20  # clauses × themes in a call of the kernel


class ClauseCounts(NamedTuple):
    counts: scipy.sparse.csr_matrix  # clauses × words
    starts: NDArray[np.int64]  # text d has the clauses starts[d] to starts[d + 1]

    @classmethod
    def each_a_text(cls, counts: scipy.sparse.csr_matrix) -> ClauseCounts:
        return cls(counts, np.arange(counts.shape[0] + 1, dtype=np.int64))

    def of_words(self, columns: Any) -> ClauseCounts:
        return ClauseCounts(self.counts[:, columns], self.starts)


class Members(NamedTuple):
    pairs: NDArray[np.int32]  # a row for each topic and theme that it counts for
    n_themes: int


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
        members = self.members(np.arange(len(self)) if theme_of_topic is None else theme_of_topic)
        return self.read_entries(Counts.of(clauses.counts), clauses.starts, members, n_jobs)

    def members(self, theme_of_topic: NDArray[np.intp]) -> Members:
        topics, themes = np.arange(len(self)), np.append(theme_of_topic, -1)
        pairs = np.column_stack([np.tile(topics, 2), themes[np.append(topics, self.parents)]])
        return Members(pairs[pairs[:, 1] >= 0].astype(np.int32), int(themes.max()) + 1)

    def read_entries(
        self, counts: Counts, starts: NDArray[np.int64], members: Members, n_jobs: int | None
    ) -> Reading:
        """`counts` and `starts` are as in `ClauseCounts`."""
        if counts.n_words != len(self.loadings):
            raise ValueError("The clauses are counted in another vocabulary.")
        strengths = np.zeros((len(starts) - 1, members.n_themes), np.float32)
        model = self.loadings, members.pairs, MENTION

        def score(first: int, end: int) -> list[np.ndarray]:
            own, out = starts[first : end + 1], strengths[first:end]
            return score_clauses(counts.starts, counts.words, own, *model, out)

        parts = in_threads(score, starts, n_jobs, _CELLS_AT_ONCE // (len(self) + 1))
        found = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        numbers, themes, values = found
        neither = np.zeros(len(numbers), np.int8)
        return Reading(strengths, Codes(numbers, themes, values, neither, starts, members.n_themes))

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
