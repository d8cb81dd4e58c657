"""A saved ThemeModel that only reads texts, and so needs no scikit-learn."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from slda_fast._estimators.parameters import COMMON_RULES, check_parameters
from slda_fast._interpret.explanation import Explanations
from slda_fast._models.code_table import code_table, located_codes
from slda_fast._models.explained import explained
from slda_fast._models.predictor import ThemeInference, ThemePredictor
from slda_fast._text.inputs import as_strings, some_strings
from slda_fast._text.tokens import Tokens
from slda_fast._themes.terms import SavedTerms

if TYPE_CHECKING:
    import pandas as pd


class Predictor:
    """What `load_predictor` gives for a `ThemeModel`. Each member is as that model documents it.

    A Dask collection is computed, and read in this process.
    """

    def __init__(self, parameters: Mapping[str, Any], state: Mapping[str, Any]) -> None:
        self.n_jobs = parameters.get("n_jobs", -1)
        check_parameters({"n_jobs": self.n_jobs}, COMMON_RULES)
        self._model = ThemePredictor.restored(
            state, SavedTerms(state), parameters.get("good", "auto")
        )
        self.target_ = self._model.target
        self.text_columns_ = state.get("text_columns_")
        self.label_separator_ = state.get("label_separator_")
        if not isinstance(self.text_columns_, list | None):
            raise ValueError("text_columns_ is not a list")
        if not isinstance(self.label_separator_, str | None):
            raise ValueError("label_separator_ is not a str")

    @property
    def classes_(self) -> np.ndarray:
        self._require_classes("classes_")
        return np.asarray(self.target_.names)

    def infer(self, texts: Any) -> ThemeInference:
        return self._model.infer(self._tokens(texts))

    def predict(self, texts: Any) -> Any:
        inference = self.infer(texts)
        return inference.target.as_given(inference.predictions, getattr(texts, "index", None))

    def predict_proba(self, texts: Any) -> np.ndarray:
        self._require_classes("predict_proba")
        return self.infer(texts).expected

    def decision_function(self, texts: Any) -> np.ndarray:
        self._require_classes("decision_function")
        return self.target_.decision(self.infer(texts).scores)

    def mentions(self, texts: Any, stance: str | None = None) -> np.ndarray:
        return self._model.mentions(self._tokens(texts), stance)

    def code(self, texts: Any) -> pd.DataFrame:
        found = located_codes(self._model, as_strings(texts, self.text_columns_), self.n_jobs)
        return code_table(*found, self._model.shown.names, getattr(texts, "index", None))

    def explain(self, texts: Any, *, label: Any = None) -> Explanations:
        return explained(self._model, some_strings(texts, self.text_columns_), label)

    def topic_names(self) -> list[str]:
        return list(self._model.shown.names)

    def _tokens(self, texts: Any) -> Tokens:
        strings = some_strings(texts, self.text_columns_)
        return self._model.vectorizer.scanner.tokenize(strings, self.n_jobs)

    def _require_classes(self, name: str) -> None:
        if not self.target_.is_rate:
            raise AttributeError(f"This model predicts no classes, so it has no {name}.")
