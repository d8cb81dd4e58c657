"""Our estimators with their defaults, and sLDA as it was published."""

from abc import abstractmethod
from typing import Any

import numpy as np

import slda_fast
from bench.systems.base import SEED, Adapter
from slda_fast import _kernels


class Ours(Adapter):
    has_start = True

    @abstractmethod
    def estimator(self) -> Any: ...

    def training_data(self) -> Any:
        self.model = self.estimator().set_params(
            n_components=self.n_topics, n_jobs=1, random_state=SEED
        )
        return self.corpus.X_train

    def fit(self, data: Any) -> None:
        self.model.fit(data, self.corpus.y_train)

    def fit_start(self, data: Any) -> None:
        self.model.set_params(max_iter=0).fit(data, self.corpus.y_train)

    def predict(self, data: Any) -> np.ndarray:
        return self.model.predict(data)

    def details(self) -> dict[str, Any]:
        return {
            "settings": repr(self.model),
            "n_iter": int(self.model.n_iter_),
            "max_iter": self.model.max_iter,
            "target": _kernels.active.__name__.rpartition(".")[2],
        }


class SLDA(Ours):
    def estimator(self) -> Any:
        if self.corpus.is_regression:
            return slda_fast.SLDARegressor()
        return slda_fast.SLDAClassifier()


class RandomStart(SLDA):
    """No label shapes the first topics, and EM runs on every document until it converges."""

    def estimator(self) -> Any:
        return super().estimator().set_params(init="random")


class NUF(Ours):
    def estimator(self) -> Any:
        return slda_fast.FactorizedSLDAClassifier(noise="unconstrained")


class NCF(Ours):
    def estimator(self) -> Any:
        return slda_fast.FactorizedSLDAClassifier(noise="constrained")


class Unfolded(Ours):
    def estimator(self) -> Any:
        if self.corpus.is_regression:
            return slda_fast.UnfoldedSLDARegressor()
        return slda_fast.UnfoldedSLDAClassifier()
