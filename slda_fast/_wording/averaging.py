"""The wording under local steps and averaging."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from slda_fast._execution import Shard
from slda_fast._unfolded.local_steps import LocalSteps, Values
from slda_fast._wording.model import Floats, padded_table

if TYPE_CHECKING:
    from slda_fast._wording.training import DescentEpoch, DescentTotals

# A feature that a lane meets fewer times than this in a round has its mean change enlarged.
_FEW_VISITS = 120


class WordingSteps(LocalSteps["DescentTotals"]):
    """Averages the changes in common features, which every lane has learnt alike, and adds up
    those in rare ones, of which each lane has seen only a part."""

    summed = ("log_likelihood",)

    def __init__(
        self,
        visit: Callable[..., DescentTotals],
        totals: DescentTotals,
        epoch: DescentEpoch,
        frequencies: Floats,
    ) -> None:
        self.visit, self.epoch, self.frequencies = visit, epoch, frequencies
        self.n_rows = len(totals.learners[0].table)
        learners = [learner._replace(table=learner.table[:0]) for learner in totals.learners]
        self.without_tables = totals._replace(learners=learners)

    def n_documents(self, shard: Shard) -> int:
        return int(np.count_nonzero(shard.weights * shard.labelled))

    def values(self, totals: DescentTotals) -> Values:
        """Without the padding, which may be most of a table."""
        outputs = slice(self.epoch.loss.n_outputs)
        return {
            "tables": np.stack([learner.table[:, outputs] for learner in totals.learners]),
            "intercepts": np.stack([learner.intercept[outputs] for learner in totals.learners]),
            "log_likelihood": totals.log_likelihood,
        }

    def totals(self, values: Values, n_visited: float = 0) -> DescentTotals:
        parts = zip(
            self.without_tables.learners, values["tables"], values["intercepts"], strict=True
        )
        learners = [
            learner._replace(table=padded_table(table), intercept=padded_table(intercept))
            for learner, table, intercept in parts
        ]
        return self.without_tables._replace(
            learners=learners, n_visited=n_visited, log_likelihood=values["log_likelihood"]
        )

    def epoch_of(self, n_documents: int) -> DescentEpoch:
        return self.epoch._replace(n_documents=n_documents)

    def gains(self, n_lanes: int, n_rounds: int) -> Values:
        visits = self.frequencies / np.float32(n_lanes * n_rounds)
        gains = np.ones((self.n_rows, 1), np.float32)  # every text has the vectors' dimensions
        gains[: len(visits), 0] = (_FEW_VISITS / visits.clip(1e-6)).clip(1, n_lanes)
        return {"tables": gains}
