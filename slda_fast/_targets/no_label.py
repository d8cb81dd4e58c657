"""The target of a model that was fitted to texts alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from slda_fast._execution import Rows
from slda_fast._targets.base import Array
from slda_fast._targets.groups import Groups
from slda_fast._targets.labels import Labels
from slda_fast._targets.quantities import Quantity


@dataclass(frozen=True, eq=False)
class NoLabel(Quantity):
    """To training it is a number that no document has."""

    kind = "none"

    mean: float = 0
    scale: float = 1

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError(
            "This model was fitted with no label, so it has none to predict, explain or learn "
            "more of. It can code texts. To predict, fit it again with labels."
        )

    decode = expected = decision = score = outcomes = _refuse

    def encode(self, labels: Labels, weights: Array | None = None) -> Rows:
        if labels.labelled.any():
            self._refuse()
        return Rows.unlabelled(len(labels), weights=weights)

    def groups(self, rows: Rows, n_topics: int) -> Groups:
        return Groups.between(np.zeros(0), rows)

    def restandardised(self, means: Array, scales: Array) -> "NoLabel":
        return self

    def score_range(self, rows: Rows) -> tuple[Any, Any]:
        return 0.0, 0.0

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> "NoLabel":
        return cls()
