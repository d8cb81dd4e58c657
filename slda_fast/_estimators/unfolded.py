"""The estimators that are trained by deep unfolding."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import Tags

from slda_fast._estimators.base import TopicModel
from slda_fast._estimators.parameters import (
    AUTO,
    COMMON_RULES,
    FLAG,
    Rule,
    draw_seed,
    integer,
    number,
    one_of,
    resolve,
)
from slda_fast._estimators.prediction import TopicClassifier, TopicRegressor
from slda_fast._execution import Checkpoint, Corpus, Rows
from slda_fast._limits import check_model_size
from slda_fast._targets import Classes, LabelSets, Quantities, Quantity
from slda_fast._unfolded.corpus_statistics import CorpusStatistics
from slda_fast._unfolded.losses import loss_for
from slda_fast._unfolded.network import MOST_LAYERS, Network
from slda_fast._unfolded.recipe import (
    PAPERS_PRIOR,
    PAPERS_RATE,
    PARTIAL_FIT_BATCH_SIZE,
    Recipe,
    adjust_for_scarce_evidence,
    automatic_batch_size,
    automatic_dropout,
    automatic_epochs,
    automatic_generative_weight,
    automatic_log_counts,
    scale_schedule,
)
from slda_fast._unfolded.training import Trainer


class UnfoldedModel(TopicModel):
    """Turns the parameters into a Recipe, and shows the trained Network as fitted attributes."""

    _rules: ClassVar[Mapping[str, Rule]] = COMMON_RULES | {
        "max_iter": AUTO | integer(0),
        "n_layers": integer(1, MOST_LAYERS),
        "tied": FLAG,
        "solver": one_of("adam", "eg"),
        "batch_size": AUTO | integer(1),
        "learning_rate": AUTO | number(0, 1e6, exclusive=True),
        "word_dropout": AUTO | number(0, 0.99),
        "generative_weight": AUTO | number(0, 1e6),
        "count_scaling": one_of("auto", "weighted-log", "weighted", "log", "none", None),
        "calibrate": FLAG,
    }

    def _default_n_components(self) -> int:
        return loss_for(self.target_).automatic_n_topics(self.n_features_in_)

    # Training.

    def _recipe(self, statistics: CorpusStatistics, log_counts: bool | None = None) -> Recipe:
        adam, loss = self.solver == "adam", loss_for(self.target_)
        scaling = self.count_scaling or "none"
        if log_counts is None:
            is_text = automatic_log_counts(statistics)
            log_counts = is_text if scaling == "auto" else "log" in scaling
        if not self.tied:
            check_model_size(self.n_components_, self.n_features_in_ * self.n_layers)
        batch_size = int(resolve(self.batch_size, automatic_batch_size(statistics)))
        generative_weight = automatic_generative_weight(statistics, log_counts, loss)
        rate = loss.learning_rate if adam else PAPERS_RATE
        return Recipe(
            loss=loss,
            n_layers=int(self.n_layers),
            tied=self.tied,
            prior=self._initial_prior(loss.prior if adam else PAPERS_PRIOR),
            learn_prior=self.learn_doc_topic_prior,
            log_counts=log_counts,
            weighs_words=scaling not in ("log", "none"),
            block_start=self.init == "blocks",
            adam=adam,
            learning_rate=resolve(self.learning_rate, rate),
            batch_size=batch_size,
            n_epochs=resolve(self.max_iter, automatic_epochs(statistics, batch_size)),
            tol=self.tol,
            dropout=resolve(self.word_dropout, automatic_dropout(statistics)),
            generative_weight=resolve(self.generative_weight, generative_weight),
            l2_penalty=self.l2_penalty,
            fit_intercept=self.fit_intercept,
            calibrate=getattr(self, "calibrate", True),
            verbose=self.verbose,
        )

    def _train(self, corpus: Corpus, rows: Rows, checkpoint: Checkpoint) -> None:
        statistics = CorpusStatistics.of(corpus)
        plain, parameters = self._recipe(statistics), self.get_params(deep=False).items()
        auto_names = [name for name, value in parameters if AUTO.accepts(value)]
        recipe = adjust_for_scarce_evidence(plain, corpus, rows, auto_names)
        recipe = scale_schedule(recipe, statistics, rows, auto_names)
        if recipe.schedule != plain.schedule:
            checkpoint.require_version(2)  # which began to suit the recipe to the corpus
        trainer = Trainer(corpus, statistics, recipe, checkpoint.seed)
        self._keep(Network.trained(trainer.fit(rows, checkpoint), statistics, self.target_))

    def _train_batch(self, corpus: Corpus, rows: Rows, first: bool) -> None:
        statistics = CorpusStatistics.of(corpus)
        if not first:
            statistics = statistics.plus(self._network.statistics)
        recipe = self._recipe(statistics, None if first else bool(self._network.log_counts))
        recipe = replace(recipe, batch_size=resolve(self.batch_size, PARTIAL_FIT_BATCH_SIZE))
        trainer = Trainer(corpus, statistics, recipe, draw_seed(self.random_state))
        if first:
            groups = self.target_.groups(rows, self.n_components_)
            # One batch says little of the classes' sizes.
            before = trainer.start(groups._replace(sizes=np.ones(groups.n_groups)))
        else:
            before, layers = self._network.progress(), self._network.layers
            n_tables = 1 if self.tied else self.n_layers
            if (self.n_layers, n_tables) != (layers.n_layers, len(layers.prior)):
                raise ValueError("n_layers or tied has changed since the fit; call fit again.")
        after = trainer.continue_with(before)
        after = after._replace(topic_tokens=before.topic_tokens + after.topic_tokens)
        self._keep(Network.trained(after, statistics, self.target_))

    def _keep(self, network: Network) -> None:
        self._network, self.target_ = network, network.target
        self.components_, self.doc_topic_prior_ = network.topics, network.prior
        self.word_weights_, self.topic_shares_ = network.word_weights, network.topic_shares
        self.coef_, self.intercept_ = network.calibrated(self.fit_intercept)
        self.objective_history_, self.n_iter_ = network.history, len(network.history)

    def _infer(
        self, counts: sparse.csr_matrix, by_entry: bool
    ) -> tuple[NDArray[np.float64], NDArray[np.float64] | None]:
        return self._network.infer(counts, self.n_jobs, by_entry)

    def _fitted_state(self) -> dict[str, Any]:
        return super()._fitted_state() | self._network.saved()

    def _restore(self, state: Mapping[str, Any]) -> None:
        super()._restore(state)
        self._network = Network.restored(state)
        self.word_weights_ = self._network.word_weights


class UnfoldedSLDAClassifier(TopicClassifier, UnfoldedModel):
    """Supervised LDA by deep unfolding (Lee and Chien): a few rounds of inference form a network,
    which is trained on the error of its predictions.

    `y` is a class for each document, or a documents × labels matrix of 0 and 1 for documents that
    may have several labels. Any of its cells may be `missing_label`.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        The number of topics, K. "auto" is three for each class, from 32 to 256, or as few as 20
        for a small vocabulary.
    n_layers : int, default=4
        The rounds of inference.
    tied : bool, default=True
        Whether all layers share one α and one set of topics.
    doc_topic_prior : float, K floats or "auto", default="auto"
        The Dirichlet prior α of a document's topic proportions.
    learn_doc_topic_prior : bool, default=True
        Learn an α for each topic, starting from `doc_topic_prior`.
    count_scaling : {"auto", "weighted-log", "weighted", "log", "none"} or None, default="auto"
        "log" turns a count c into 1 + log c, and "weighted" weighs a word by how many documents
        hold it. "auto" does both, but keeps counts that are mostly large.
    word_dropout : float or "auto", default="auto"
        The share of a document's words that each step leaves out.
    generative_weight : float or "auto", default="auto"
        Multiplies the words' log-likelihood, which keeps the topics readable.
    l2_penalty : float, default=0.0
        The objective loses l2_penalty / 2 × ‖η‖², where η holds the coefficients.
    fit_intercept : bool, default=True
        Give each class an intercept.
    class_weight : dict, "balanced" or None, default=None
        Multiplies the label's term for each class's documents.
    calibrate : bool, default=True
        Fit a temperature, and thresholds for sets of labels, to documents whose labels the early
        epochs do not see.
    missing_label : scalar or None, default=None
        The value of y that marks a document as unlabelled.
    init : "blocks" or "random", default="blocks"
        Start from topics fitted within each class, or from nearly flat ones.
    solver : "adam" or "eg", default="adam"
        Adam at a falling rate, or the paper's exponentiated gradient at a constant one.
    learning_rate : float or "auto", default="auto"
        The solver's step size. "auto" is smaller for a small corpus, which has more epochs.
    batch_size : int or "auto", default="auto"
        The most documents in a step.
    max_iter : int or "auto", default="auto"
        The number of epochs. "auto" is 8 to 50: more for a small corpus, and for many classes.
    tol : float, default=0.0
        Training stops when an epoch changes the objective by less than this share of it.
    n_jobs : int or None, default=-1
        Threads; -1 is every usable core. Results do not depend on it.
    random_state : int, RandomState or None, default=None
        Seeds the start, the order of the documents and the dropout.
    verbose : int, default=0
        Show a progress bar.

    Attributes
    ----------
    components_ : (K, V) array
        The topics' word probabilities; the last layer's when untied.
    coef_, intercept_ : arrays
        A row and a number for each class; one of each for two classes.
    word_weights_ : (V,) array
        What the layers multiply each word's count by.
    objective_history_ : array
        The objective in each of the `n_iter_` epochs, as its mini-batches saw it.
    classes_ : array
        The classes, sorted; or the names or numbers of a matrix's columns.
    thresholds_ : array
        Only for sets of labels: the probability above which each label is predicted.
    n_components_ : int
        The number of topics, K.
    doc_topic_prior_ : (K,) array
        α, as learned.
    topic_shares_ : (K,) array
        Each topic's share of the training tokens.

    References
    ----------
    C.-H. Lee and J.-T. Chien, "Deep unfolding inference for supervised topic model", ICASSP 2016.

    Examples
    --------
    >>> from slda_fast import UnfoldedSLDAClassifier
    >>> X = [[4, 3, 0, 0], [0, 0, 3, 4]] * 10
    >>> model = UnfoldedSLDAClassifier(2, random_state=0).fit(X, ["post", "cloth"] * 10)
    >>> model.predict([[0, 0, 1, 2]]).tolist()
    ['cloth']
    >>> sorted(model.top_words(["parcel", "late", "soft", "fabric"], n_words=1))
    [['fabric'], ['parcel']]
    """

    _target_kinds = (Classes, LabelSets)

    def __init__(
        self,
        n_components: int | str | None = "auto",
        *,
        n_layers: int = 4,
        tied: bool = True,
        doc_topic_prior: Any = "auto",
        learn_doc_topic_prior: bool = True,
        count_scaling: str | None = "auto",
        word_dropout: float | str = "auto",
        generative_weight: float | str = "auto",
        l2_penalty: float = 0.0,
        fit_intercept: bool = True,
        class_weight: Any = None,
        calibrate: bool = True,
        missing_label: Any = None,
        init: str = "blocks",
        solver: str = "adam",
        learning_rate: float | str = "auto",
        batch_size: int | str = "auto",
        max_iter: int | str = "auto",
        tol: float = 0.0,
        n_jobs: int | None = -1,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self._store_parameters(locals())

    @property
    def thresholds_(self) -> NDArray[np.float64]:
        """After a fit to sets of labels, the probability above which each label is predicted."""
        return self.target_.thresholds  # type: ignore[attr-defined]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class UnfoldedSLDARegressor(TopicRegressor, UnfoldedModel):
    """Supervised LDA for a real-valued label, by deep unfolding.

    It takes the parameters of `UnfoldedSLDAClassifier`, less `class_weight` and `calibrate`. The
    loss is half the squared error of the standardised target, so `l2_penalty` and
    `objective_history_` are on that scale. `init="blocks"` cuts the target into quantiles, and
    `missing_label` is usually `np.nan`. `y` may have several columns, which share the topics.

    Attributes
    ----------
    coef_, intercept_ : (K,) array, float
        In the target's units. With several columns there is a row and a number for each.

    Examples
    --------
    >>> from slda_fast import UnfoldedSLDARegressor
    >>> X = [[4, 3, 0, 0], [0, 0, 3, 4]] * 10
    >>> model = UnfoldedSLDARegressor(2, random_state=0).fit(X, [1.0, 5.0] * 10)
    >>> model.predict(X[:2]).round().tolist()
    [1.0, 5.0]
    """

    _target_kinds = (Quantity, Quantities)

    def __init__(
        self,
        n_components: int | str | None = "auto",
        *,
        n_layers: int = 6,
        tied: bool = True,
        doc_topic_prior: Any = "auto",
        learn_doc_topic_prior: bool = True,
        count_scaling: str | None = "auto",
        word_dropout: float | str = "auto",
        generative_weight: float | str = "auto",
        l2_penalty: float = 0.0,
        fit_intercept: bool = True,
        missing_label: Any = None,
        init: str = "blocks",
        solver: str = "adam",
        learning_rate: float | str = "auto",
        batch_size: int | str = "auto",
        max_iter: int | str = "auto",
        tol: float = 0.0,
        n_jobs: int | None = -1,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self._store_parameters(locals())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
