"""The themes' network under local steps and averaging."""

from dataclasses import replace

import numpy as np

from slda_fast._execution import Shard
from slda_fast._kernels import aligned_copy
from slda_fast._unfolded.batches import Epoch, EpochTotals, visit
from slda_fast._unfolded.local_steps import LocalSteps, Values
from slda_fast._unfolded.model import Model

_ARRAYS = ("coef", "intercept", "coef_moments", "intercept_moments", "table_moments")


class NetworkSteps(LocalSteps[EpochTotals]):
    """Averages the topics' probabilities, the coefficients and Adam's moments. α is not learnt."""

    summed = ("objective", "topic_tokens")

    def __init__(self, model: Model, epoch: Epoch) -> None:
        self.visit, self.epoch, self.prior_moments = visit, epoch, model.prior_moments
        self.layers = replace(model.layers, table=model.layers.table[:0])

    def n_documents(self, shard: Shard) -> int:
        return int(np.count_nonzero(shard.weights))

    def values(self, totals: EpochTotals) -> Values:
        model, layers = totals.model, totals.model.layers
        return {name: getattr(model, name) for name in _ARRAYS} | {
            "topics": layers.table / np.where(layers.totals, layers.totals, 1).astype(np.float32),
            "n_steps": model.n_steps,
            "objective": totals.objective,
            "topic_tokens": totals.topic_tokens,
        }

    def totals(self, values: Values, n_visited: float = 0) -> EpochTotals:
        totals = (self.layers.totals > 0).astype(np.float64)
        layers = replace(self.layers, table=values["topics"], totals=totals)
        arrays = {name: values[name] for name in _ARRAYS}
        n_steps = round(values["n_steps"])
        model = Model(layers, **arrays, prior_moments=self.prior_moments, n_steps=n_steps).copy()
        tokens = aligned_copy(values["topic_tokens"])
        return EpochTotals(model, int(n_visited), values["objective"], tokens)

    def epoch_of(self, n_documents: int) -> Epoch:
        return replace(self.epoch, n_documents=n_documents)
