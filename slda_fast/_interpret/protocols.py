"""What interpretation needs from an estimator."""

from typing import Any, Protocol

import numpy as np
from scipy import sparse


class FittedTopics(Protocol):
    """A fitted estimator. Classifiers also have `classes_` and `predict_proba`."""

    components_: np.ndarray
    topic_shares_: np.ndarray
    coef_: np.ndarray
    intercept_: Any

    def transform(self, X: Any) -> Any: ...

    def predict(self, X: Any) -> np.ndarray: ...

    def _entry_shares(self, X: Any) -> tuple[sparse.csr_matrix, np.ndarray]: ...
