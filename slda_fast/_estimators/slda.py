"""sLDA, its factorised variants, and its regression, by variational EM."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from slda_fast._estimators.parameters import resolve
from slda_fast._estimators.prediction import TopicClassifier, TopicRegressor
from slda_fast._estimators.variational import PREDICTION_SWEEPS, VariationalModel
from slda_fast._execution import Checkpoint, Corpus, Rows
from slda_fast._lda import Blocks, equal_blocks, seeded_blocks
from slda_fast._model_file.fields import Field, Fields
from slda_fast._targets import Groups
from slda_fast._variational.em import EMProgress
from slda_fast._variational.gates import GateSettings
from slda_fast._variational.gaussian import GaussianResponse
from slda_fast._variational.softmax import SoftmaxResponse
from slda_fast._variational.training import EMRecipe
from slda_fast._variational.validated import ValidatedFit, has_large_counts, train_and_validate

# The share of the topics that every class may use at the start. Such topics see every document,
# so they grow fastest, and take signal with the noise.
_SHARED_TOPICS = 0.1
# What "auto" means with init="auto". α is a total over the topics, within a limit for each. Small
# priors keep the topics apart in training, and larger ones keep a rare word from deciding a
# prediction.
_TRAINING_PRIOR_TOTAL = 8.0
_LARGEST_TRAINING_PRIOR = 0.2
_PREDICTION_PRIOR_TOTAL = 24.0
_LARGEST_PREDICTION_PRIOR = 1.2
_PREDICTION_WORD_PRIOR = 0.5
# Further iterations fit the words better, and the labels of new documents worse.
_TOL = 1e-3
_LEAST_ITERATIONS = 2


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

    def _gate_settings(self) -> GateSettings | None:
        return None

    def _train_automatically(
        self, corpus: Corpus, rows: Rows, checkpoint: Checkpoint
    ) -> EMProgress:
        recipe, n_topics = replace(self._recipe(rows), free_gates=None), self.n_components_
        is_text = not has_large_counts(corpus)
        if is_text:
            recipe = self._for_text(recipe, rows)
        prior = min(_PREDICTION_PRIOR_TOTAL / n_topics, _LARGEST_PREDICTION_PRIOR)
        priors = self._automatic_priors(np.full(n_topics, prior), _PREDICTION_WORD_PRIOR)
        sweeps = self._sweeps(PREDICTION_SWEEPS)
        gates = self._gate_settings()
        fit = train_and_validate(corpus, recipe, gates, priors, sweeps, is_text, checkpoint)
        self._keep_validated(fit)
        return fit.progress

    def _for_text(self, recipe: EMRecipe, rows: Rows) -> EMRecipe:
        """The recipe with the priors, the stopping rule and the start that suit text."""
        n_topics, settings = self.n_components_, recipe.settings
        # EM takes longer to reshape the topics under a larger label weight, and to learn α.
        if self.tol == "auto" and self.label_weight <= 1 and not self.learn_doc_topic_prior:
            settings = settings._replace(tol=_TOL, least_iterations=_LEAST_ITERATIONS)
        prior = self._initial_prior(min(_TRAINING_PRIOR_TOTAL / n_topics, _LARGEST_TRAINING_PRIOR))
        recipe = replace(recipe, prior=prior, settings=settings)
        # A learned α must describe the documents, and seeded topics would bend it to the classes.
        if n_topics < len(self.classes_) or self.learn_doc_topic_prior:
            return recipe
        blocks = seeded_blocks(self.target_.groups(rows, n_topics), n_topics)
        return replace(recipe, blocks=blocks, seeded=True)

    def _keep_validated(self, fit: ValidatedFit) -> None:
        self._keep(fit.progress.model, np.array(fit.progress.history))

    def _default_n_components(self) -> int:
        return max(20, 3 * len(self.classes_))

    def _publish_response(self, response: SoftmaxResponse) -> None:
        by_class = response.weights[: response.n_classes] * response.signal
        self._set_coefficients(by_class, response.intercepts)

    def _response_shapes(self) -> dict[str, tuple[int | str, ...]]:
        n_classes = len(self.classes_)
        return {"weights": ("rows", "K"), "intercepts": (n_classes,), "gate_logits": ("gates",)}


class SLDAClassifier(_VariationalClassifier):
    """Multi-class supervised LDA, fitted by variational EM.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        The number of topics, K. "auto" is three for each class, from 20 to 256.
    doc_topic_prior : float, array-like of shape (n_components,) or "auto", default="auto"
        The Dirichlet prior α of a document's topic proportions. "auto" is 0.1, but see `init`.
    learn_doc_topic_prior : bool, default=False
        Learn an α for each topic, starting from `doc_topic_prior`.
    topic_word_prior : float or "auto", default="auto"
        The Dirichlet prior η of a topic's words. "auto" is 0.05, but see `init`.
    label_weight : float, default=1.0
        Multiplies the response in the objective; 1 is the paper's model.
    l2_penalty : float, default=0.02
        The objective loses l2_penalty / 2 × ‖μ‖², where μ holds the coefficients.
    fit_intercept : bool, default=True
        Give each class an intercept.
    class_weight : dict, "balanced" or None, default=None
        Multiplies the response of each class's documents.
    solver : {"lbfgs", "bfgs"}, default="lbfgs"
        SciPy's method for the coefficients.
    missing_label : scalar or None, default=None
        The value of y that marks a document as unlabelled.
    init : {"auto", "blocks", "random"}, default="auto"
        "blocks" starts from topics fitted within each class, and "random" from plain LDA; both then
        run EM on every document. "auto" seeds the blocks with the words that set each class apart,
        and holds a quarter of the labelled documents back from EM. It calibrates the coefficients
        on those, and then adds their words to the topics. Priors left at "auto" are then larger
        for prediction than in training.
    n_init : int, default=1
        The number of starts; the fit with the highest objective is kept.
    max_iter : int, default=100
        The most iterations of EM; 0 returns the start.
    tol : float or "auto", default="auto"
        From the fifth iteration on, EM stops when one gains less than this share of the objective.
        "auto" is 1e-4, but a default fit to text takes 1e-3 from the second iteration on.
    max_doc_update_iter : int or "auto", default="auto"
        The most sweeps over a document.
    mean_change_tol : float or "auto", default="auto"
        A document's sweeps stop when γ changes by less than this on average.
    learning_decay, learning_offset : float, default=0.7 and 10.0
        In `partial_fit`, batch t takes a step of (learning_offset + t) ** -learning_decay.
    total_samples : float or "auto", default="auto"
        The number of documents that a batch stands for; "auto" is all those seen so far.
    n_jobs : int or None, default=-1
        Threads; -1 is every usable core. Results do not depend on it.
    random_state : int, RandomState or None, default=None
        Seeds the start, and the choice of the held-back documents.
    verbose : int, default=0
        Show a progress bar.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_words)
        The topics' Dirichlet parameters λ, proportional to their word probabilities.
    coef_ : ndarray of shape (n_classes, n_components)
        The topics' coefficients. Two classes have one row.
    intercept_ : ndarray of shape (n_classes,)
        Two classes have one.
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    n_components_ : int
        The number of topics.
    doc_topic_prior_ : ndarray of shape (n_components,)
        The α under which new documents are inferred.
    topic_word_prior_ : float
        The η that `components_` includes.
    topic_shares_ : ndarray of shape (n_components,)
        Each topic's share of the training tokens.
    objective_history_ : ndarray of shape (n_iter_,)
        The variational objective of the documents that EM saw, at each iteration.
    n_iter_ : int
        The number of iterations.

    References
    ----------
    Wang, Blei and Fei-Fei (2009). Simultaneous image classification and annotation. CVPR.

    Examples
    --------
    >>> import numpy as np
    >>> from slda_fast import SLDAClassifier
    >>> rng = np.random.default_rng(0)
    >>> y = rng.integers(2, size=200)
    >>> X = rng.poisson(np.array([[3, 3, 0, 0, 1, 1], [0, 0, 3, 3, 1, 1]])[y])
    >>> model = SLDAClassifier(3, random_state=0).fit(X, y)
    >>> model.predict([[4, 2, 0, 0, 1, 0], [0, 0, 2, 5, 1, 1]]).tolist()
    [0, 1]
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
        init: str = "auto",
        n_init: int = 1,
        max_iter: int = 100,
        tol: float | str = "auto",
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

    It takes the parameters of `SLDAClassifier`, from whose fit it starts, and those below. With
    `init="auto"` the gates are fitted on the held-back documents. Otherwise, and in `partial_fit`,
    they are fitted on the training documents, whose labels the blocks have written into the topics.

    Parameters
    ----------
    noise : {"constrained", "unconstrained"}, default="constrained"
        NCF-SLDA, whose noise topics must explain a response common to all documents, or
        NUF-SLDA, whose noise topics explain none. NCF leans toward calling a large topic noise.
    signal_prior : float or "auto", default="auto"
        The prior probability e that a topic is signal. On held-back documents "auto" has a logit
        of −3.6 − n_classes / 5, and otherwise it is 0.5.
    noise_penalty : float or "auto", default="auto"
        NCF's objective loses noise_penalty / 2 × ‖ν‖². On n held-back documents "auto" is
        (n / n_components)² / 2, and otherwise it is 1.

    Attributes
    ----------
    signal_probability_ : ndarray of shape (n_components,)
        The probability f that each topic is signal. Near 1, the topic's share goes with the label.
        Near 0, the documents do not show that it does, which a small corpus seldom can.
    noise_coef_ : ndarray of shape (n_components,)
        The noise response's coefficients ν; zeros for NUF.

    Examples
    --------
    >>> import numpy as np
    >>> from slda_fast import FactorizedSLDAClassifier
    >>> rng = np.random.default_rng(0)
    >>> y, aside = rng.integers(2, size=(2, 1000))
    >>> subjects = np.repeat(np.eye(3), 4, axis=1)
    >>> X = rng.poisson(2 * subjects[y] + 2 * aside[:, None] * subjects[2])
    >>> model = FactorizedSLDAClassifier(3, random_state=0).fit(X, y)
    >>> sorted(model.signal_probability_.round(1).tolist())
    [0.0, 1.0, 1.0]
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
        signal_prior: float | str = "auto",
        noise_penalty: float | str = "auto",
        missing_label: Any = None,
        init: str = "auto",
        n_init: int = 1,
        max_iter: int = 100,
        tol: float | str = "auto",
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
        settings = {name: self._plain(name) for name in ("signal_prior", "noise_penalty")}
        return replace(response, **settings).with_free_gates(self.noise == "constrained")

    def _gate_settings(self) -> GateSettings:
        prior, penalty = resolve(self.signal_prior, None), resolve(self.noise_penalty, None)
        return GateSettings(self.noise == "constrained", prior, penalty)

    def _keep_validated(self, fit: ValidatedFit) -> None:
        model, slda = fit.progress.model, fit.progress.model.response
        assert isinstance(slda, SoftmaxResponse)
        response = self._free_gates(slda)
        if fit.gated:
            response = response.with_gates_of(fit.gated)
        self._keep(model._replace(response=response), np.array(fit.progress.history))
        self._set_coefficients(slda.weights, slda.intercepts)
        # Training holds f within float32's range, where the open gates would all be equal.
        self.signal_probability_ = expit(response.gate_logits)

    def _publish_response(self, response: SoftmaxResponse) -> None:
        super()._publish_response(response)
        self.signal_probability_ = response.signal
        self.noise_coef_ = response.weights[response.n_classes :].sum(axis=0)

    def _saved_fields(self) -> Fields:
        by_topic = Field(("K",))
        return super()._saved_fields() | {"signal_probability_": by_topic, "noise_coef_": by_topic}


class SLDARegressor(TopicRegressor, VariationalModel):
    """Supervised LDA for a real-valued label, fitted by variational EM.

    It takes the parameters of `SLDAClassifier`, less `class_weight` and `solver`. The target is
    standardised for training, so `l2_penalty` and `objective_history_` are on that scale.
    `init="blocks"` cuts it into quantiles. `init="auto"` does the same, holds nothing back, and
    limits the weight of a very long document. `missing_label` is usually `np.nan`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_components,)
        The topics' coefficients, in the target's units.
    intercept_ : float
        In the target's units.

    References
    ----------
    Blei and McAuliffe (2007). Supervised topic models. NIPS.

    Examples
    --------
    >>> import numpy as np
    >>> from slda_fast import SLDARegressor
    >>> rng = np.random.default_rng(0)
    >>> y = rng.random(200)
    >>> X = rng.poisson(20 * np.column_stack([y, y, 1 - y, 1 - y]))
    >>> model = SLDARegressor(2, random_state=0).fit(X, y)
    >>> bool(model.score(X, y) > 0.8)
    True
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
        init: str = "auto",
        n_init: int = 1,
        max_iter: int = 100,
        tol: float | str = "auto",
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
