"""sLDA, its factorised variants, and its regression, by variational EM."""

from dataclasses import replace
from typing import Any

import numpy as np

from slda_fast._estimators.prediction import TopicClassifier, TopicRegressor
from slda_fast._estimators.variational import VariationalModel
from slda_fast._execution import Rows
from slda_fast._lda import Blocks, equal_blocks
from slda_fast._limits import MAX_TOPICS
from slda_fast._model_file.fields import Field, Fields
from slda_fast._targets import Groups
from slda_fast._variational.gaussian import GaussianResponse
from slda_fast._variational.softmax import SoftmaxResponse

# The share of the topics that every class may use at the start. Such topics see every document,
# so they grow fastest, and take signal with the noise.
_SHARED_TOPICS = 0.1


class _VariationalClassifier(TopicClassifier, VariationalModel):
    def _blank_response(self) -> SoftmaxResponse:
        n_classes = len(self.classes_)
        return SoftmaxResponse(
            self.label_weight,
            self.l2_penalty,
            self.fit_intercept,
            weights=np.zeros((n_classes, self.n_components_)),
            intercepts=np.zeros(n_classes),
            gate_logits=np.zeros(0),
            solver=self.solver,
        )

    def _blocks(self, rows: Rows) -> Blocks:
        groups = self.target_.groups(rows, self.n_components_)
        return equal_blocks(groups, self.n_components_, _SHARED_TOPICS)

    def _default_n_components(self) -> int:
        return min(max(20, 3 * len(self.classes_)), MAX_TOPICS)

    def _publish_response(self, response: SoftmaxResponse) -> None:
        by_class = response.weights[: response.n_classes] * response.signal
        self._set_coefficients(by_class, response.intercepts)

    def _response_shapes(self) -> dict[str, tuple[int | str, ...]]:
        n_classes = len(self.classes_)
        return {"weights": ("rows", "K"), "intercepts": (n_classes,), "gate_logits": ("gates",)}


class SLDAClassifier(_VariationalClassifier):
    """Multi-class supervised LDA (Wang, Blei and Fei-Fei 2009), by variational EM.

    Parameters
    ----------
    n_components : int or "auto"
        The number of topics, K. "auto" is three for each class, and at least 20.
    doc_topic_prior : float, K floats or "auto"
        The Dirichlet prior α of a document's topic proportions.
    learn_doc_topic_prior : bool
        Learn an α for each topic, starting from `doc_topic_prior`.
    topic_word_prior : float or "auto"
        The Dirichlet prior η of a topic's words.
    label_weight : float
        Multiplies the response in the objective; 1 is the paper's model.
    l2_penalty : float
        The objective loses l2_penalty / 2 × ‖μ‖², where μ holds the coefficients.
    fit_intercept : bool
        Give each class an intercept.
    class_weight : dict, "balanced" or None
        Multiplies the response of each class's documents.
    solver : "lbfgs" or "bfgs"
        SciPy's method for the coefficients.
    missing_label : scalar or None
        The value of y that marks a document as unlabelled.
    init : "blocks" or "random"
        Start from topics fitted within each class, or from plain LDA.
    n_init : int
        The number of starts; the fit with the highest objective is kept.
    max_iter, tol : int, float
        From the fifth iteration on, EM stops when one gains less than `tol` of the objective.
        `max_iter=0` returns the start.
    max_doc_update_iter, mean_change_tol : int or "auto", float or "auto"
        A document's sweeps stop at this many, or when γ changes by less on average.
    learning_decay, learning_offset, total_samples : float, float, float or "auto"
        For `partial_fit`: batch t takes a step of (learning_offset + t) ** -learning_decay and
        stands for `total_samples` documents, by default all those seen so far.
    n_jobs : int or None
        Threads; -1 is every usable core. Results do not depend on it.
    random_state : int, RandomState or None
    verbose : int
        Show a progress bar.

    Attributes
    ----------
    components_ : (K, V) array
        The topics' Dirichlet parameters λ, proportional to their word probabilities.
    coef_, intercept_ : arrays
        A row and a number for each class; one of each for two classes.
    objective_history_ : array
        The variational objective at each of the `n_iter_` iterations.
    classes_, n_components_, doc_topic_prior_, topic_word_prior_, topic_shares_
    """

    def __init__(
        self,
        n_components: int | str | None = "auto",
        *,
        doc_topic_prior: Any = "auto",
        learn_doc_topic_prior: bool = False,
        topic_word_prior: float | str = "auto",
        label_weight: float = 1.0,
        l2_penalty: float = 0.02,
        fit_intercept: bool = True,
        class_weight: Any = None,
        solver: str = "lbfgs",
        missing_label: Any = None,
        init: str = "blocks",
        n_init: int = 1,
        max_iter: int = 100,
        tol: float = 1e-4,
        max_doc_update_iter: int | str = "auto",
        mean_change_tol: float | str = "auto",
        learning_decay: float = 0.7,
        learning_offset: float = 10.0,
        total_samples: float | str = "auto",
        n_jobs: int | None = -1,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self._store_parameters(locals())


class FactorizedSLDAClassifier(_VariationalClassifier):
    """Supervised LDA that learns which topics are signal and which are noise.

    It takes the parameters of `SLDAClassifier`, from whose fit it starts, and these.

    Parameters
    ----------
    noise : "constrained" or "unconstrained"
        NCF-SLDA, whose noise topics must explain a response common to all documents, or
        NUF-SLDA, whose noise topics explain none.
    signal_prior : float
        The prior probability e that a topic is signal.
    noise_penalty : float
        NCF's objective loses noise_penalty / 2 × ‖ν‖².

    Attributes
    ----------
    signal_probability_ : (K,) array
        The probability f that each topic is signal. `coef_` is μ ⊙ f.
    noise_coef_ : (K,) array
        The noise response's coefficients ν; zeros for NUF.
    """

    def __init__(
        self,
        n_components: int | str | None = "auto",
        *,
        doc_topic_prior: Any = "auto",
        learn_doc_topic_prior: bool = False,
        topic_word_prior: float | str = "auto",
        label_weight: float = 1.0,
        l2_penalty: float = 0.02,
        fit_intercept: bool = True,
        class_weight: Any = None,
        solver: str = "lbfgs",
        noise: str = "constrained",
        signal_prior: float = 0.5,
        noise_penalty: float = 1.0,
        missing_label: Any = None,
        init: str = "blocks",
        n_init: int = 1,
        max_iter: int = 100,
        tol: float = 1e-4,
        max_doc_update_iter: int | str = "auto",
        mean_change_tol: float | str = "auto",
        learning_decay: float = 0.7,
        learning_offset: float = 10.0,
        total_samples: float | str = "auto",
        n_jobs: int | None = -1,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self._store_parameters(locals())

    def _free_gates(self, response: SoftmaxResponse) -> SoftmaxResponse:
        response = replace(
            response, signal_prior=self.signal_prior, noise_penalty=self.noise_penalty
        )
        return response.with_free_gates(with_noise=self.noise == "constrained")

    def _publish_response(self, response: SoftmaxResponse) -> None:
        super()._publish_response(response)
        self.signal_probability_ = response.signal
        self.noise_coef_ = response.weights[response.n_classes :].sum(axis=0)

    def _saved_fields(self) -> Fields:
        by_topic = Field(("K",))
        return super()._saved_fields() | {"signal_probability_": by_topic, "noise_coef_": by_topic}


class SLDARegressor(TopicRegressor, VariationalModel):
    """Supervised LDA for a real-valued label (Blei and McAuliffe 2007), by variational EM.

    It takes the parameters of `SLDAClassifier`, less `class_weight` and `solver`. The target is
    standardised for training, so `l2_penalty` and `objective_history_` are on that scale.
    `init="blocks"` cuts it into quantiles, and `missing_label` is usually `np.nan`.

    Attributes
    ----------
    coef_, intercept_ : (K,) array, float
        In the target's units.
    """

    def __init__(
        self,
        n_components: int | str | None = "auto",
        *,
        doc_topic_prior: Any = "auto",
        learn_doc_topic_prior: bool = False,
        topic_word_prior: float | str = "auto",
        label_weight: float = 1.0,
        l2_penalty: float = 0.02,
        fit_intercept: bool = True,
        missing_label: Any = None,
        init: str = "blocks",
        n_init: int = 1,
        max_iter: int = 100,
        tol: float = 1e-4,
        max_doc_update_iter: int | str = "auto",
        mean_change_tol: float | str = "auto",
        learning_decay: float = 0.7,
        learning_offset: float = 10.0,
        total_samples: float | str = "auto",
        n_jobs: int | None = -1,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self._store_parameters(locals())

    def _blank_response(self) -> GaussianResponse:
        return GaussianResponse(
            self.label_weight,
            self.l2_penalty,
            self.fit_intercept,
            weights=np.zeros((1, self.n_components_)),
            intercepts=np.zeros(1),
            variance=np.ones(1),
        )

    def _blocks(self, rows: Rows) -> Blocks:
        # Kept, so that every batch of partial_fit cuts where the first did.
        if not hasattr(self, "_block_edges_"):
            self._block_edges_ = self.target_.groups(rows, self.n_components_).edges
        # No topic is shared, since that would cost a regression much of its accuracy.
        return equal_blocks(Groups.between(self._block_edges_, rows), self.n_components_)

    def _default_n_components(self) -> int:
        return 20

    def _publish_response(self, response: GaussianResponse) -> None:
        self._set_coefficients(response.weights, response.intercepts)

    def _response_shapes(self) -> dict[str, tuple[int | str, ...]]:
        return {"weights": (1, "K"), "intercepts": (1,), "variance": (1,)}

    def _saved_fields(self) -> Fields:
        return super()._saved_fields() | {"quantile_edges": Field(("edges",), "_block_edges_")}
