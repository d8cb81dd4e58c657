"""What interpretation needs from an estimator."""

from typing import Any, Protocol

import numpy as np

from slda_fast._interpret.inference import Inference
from slda_fast._targets import Target


class FittedTopics(Protocol):
    """A fitted estimator."""

    target_: Target
    components_: np.ndarray
    topic_shares_: np.ndarray
    coef_: np.ndarray
    intercept_: Any
    objective_history_: Any

    def transform(self, X: Any) -> Any: ...

    def infer(self, X: Any, *, by_entry: bool = False) -> Inference: ...
