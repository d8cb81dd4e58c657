"""What all five estimators share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from slda_fast._estimators.parameters import (
    COMMON_RULES,
    Rule,
    check_parameters,
    draw_seed,
    resolve,
)
from slda_fast._evaluation.copies import Copies
from slda_fast._evaluation.seen_rows import (
    NO_KEYS,
    checked_keys,
    labelled_keys,
    seen_rows,
    with_keys,
)
from slda_fast._execution import Checkpoint, Corpus, Rows, Shard, Team, open_corpus
from slda_fast._execution.blockwise import blockwise, computed, is_dask_array
from slda_fast._execution.checkpoint import open_checkpoint
from slda_fast._execution.corpus import LabelledCounts, ShardedCounts
from slda_fast._execution.counts import canonical_counts
from slda_fast._execution.pairing import together_unless_blocks
from slda_fast._files import StrPath
from slda_fast._interpret.inference import Inference
from slda_fast._interpret.mixin import InterpretationMixin
from slda_fast._lda import document_bounds
from slda_fast._limits import check_model_size
from slda_fast._model_file import SaveMixin
from slda_fast._model_file.fields import (
    Field,
    Fields,
    check_topics,
    checked_fields,
    checked_number,
    saved_fields,
)
from slda_fast._targets import (
    Labels,
    Target,
    check_sample_weight,
    estimator_labels,
    fit_target,
    restore_target,
    target_kind,
)
from slda_fast._targets.coding import check_coding, check_shuffled, judged_rows

Model = TypeVar("Model", bound="TopicModel")

# A step costs topics × classes, so topics that kept pace with the classes would make a fit
# quadratic in them. Past this many, more topics only overfit.
_MOST_AUTOMATIC_TOPICS = 256
_LEAST_ROWS_JUDGED, _MOST_ROWS_JUDGED = 60, 200  # of a batch of partial_fit


def _bound_and_tokens(
    shard: Shard, team: Team, _state: None, topics: NDArray[np.float64], prior: NDArray[np.float64]
) -> dict[str, float]:
    bounds = document_bounds(shard, team, topics, prior)
    return {"bound": bounds.sum(), "tokens": shard.lengths.sum()}


def perplexity_of(
    counts: sparse.csr_matrix | ShardedCounts,
    topics: NDArray[np.float64],
    prior: NDArray[np.float64],
    n_jobs: int | None,
) -> float:
    with open_corpus(counts, Rows.unlabelled(counts.shape[0]), n_jobs) as corpus:
        sums = corpus.total(_bound_and_tokens, topics / topics.sum(axis=1, keepdims=True), prior)
    if sums["tokens"] == 0:
        raise ValueError("X has no words, so it has no perplexity.")
    return float(np.exp(-sums["bound"] / sums["tokens"]))


def score_labelled_rows(
    target: Target, scores: NDArray[np.float64], labels: Labels, sample_weight: Any
) -> float:
    weights, rows = check_sample_weight(computed(sample_weight), len(labels)), labels.labelled
    if not weights[rows].any():
        raise ValueError("y has no label to score: every row is missing_label or has zero weight.")
    return target.score(labels[rows], scores[rows], weights[rows])


def _counts_at(shard: Shard, _team: Team, _state: None, rows: NDArray[np.intp]) -> dict[str, Any]:
    """As a list, so that the sum over the shards joins them in order."""
    rows = rows - shard.first_row
    return {"parts": [shard.matrix()[rows[(rows >= 0) & (rows < shard.n_documents)]]]}


class TopicModel(
    InterpretationMixin, SaveMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """The base of the five estimators.

    A family (variational or unfolded) fills in training and inference. The kind of label is known
    only to the fitted `target_`.
    """

    _task: ClassVar[str]  # "classify" or "regress"
    _target_kinds: ClassVar[tuple[type[Target], ...]]  # that it can be fitted to
    _rules: ClassVar[Mapping[str, Rule]] = COMMON_RULES

    target_: Target
    components_: NDArray[np.float64]
    coef_: NDArray[np.float64]
    intercept_: Any
    doc_topic_prior_: NDArray[np.float64]
    topic_shares_: NDArray[np.float64]
    objective_history_: NDArray[np.float64]
    n_components_: int
    n_iter_: int
    _training_keys = NO_KEYS  # the sorted hashes of the labelled documents

    def _store_parameters(self, arguments: Mapping[str, Any]) -> None:
        """Keeps the arguments of `__init__`, its `locals()`, unchanged, as scikit-learn asks."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    # What each family of estimators provides.

    def _train(self, corpus: Corpus, rows: Rows, checkpoint: Checkpoint) -> None:
        """Sets every fitted attribute but `n_components_` and `target_`.

        `rows` are the documents' labels, or a spool's tally of them. All the randomness comes from
        `checkpoint.seed`.
        """
        raise NotImplementedError

    def _train_batch(self, corpus: Corpus, rows: Rows, first: bool) -> None:
        """Updates the fitted attributes from one batch of `partial_fit`."""
        raise NotImplementedError

    def _prepare_inference(self) -> None:
        """Puts the topics in the kernels' layout, so that a prediction need not convert them."""

    def _infer(
        self, counts: sparse.csr_matrix, by_entry: bool
    ) -> tuple[NDArray[np.float64], NDArray[np.float64] | None]:
        """Returns each document's z̄ and, with `by_entry`, what each of its entries adds to it."""
        raise NotImplementedError

    def _default_n_components(self) -> int:
        raise NotImplementedError

    # Training.

    def fit(
        self: Model, X: Any, y: Any, sample_weight: Any = None, *, checkpoint: StrPath | None = None
    ) -> Model:
        """Learn the topics, and their coefficients for the label.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_documents, n_words)
            The word counts. A Dask array is fitted on the active cluster.
        y : array-like of shape (n_documents,) or (n_documents, n_labels)
            The labels. A document whose label is `missing_label` still helps to shape the topics.
            Only the unfolded estimators take several columns.
        sample_weight : array-like of shape (n_documents,), default=None
            A document of weight 2 counts as two documents.
        checkpoint : str or path, default=None
            A file in which progress is kept. After a kill, the same call resumes from it. It is
            deleted when the fit ends.

        Returns
        -------
        self
        """
        X, y, sample_weight = together_unless_blocks(X, y, sample_weight)
        with self._training(X, y, sample_weight, first=True) as (corpus, rows):
            seed, classes = draw_seed(self.random_state), self.target_.names
            progress = open_checkpoint(checkpoint, self, seed, corpus, classes=classes)
            if resolve(self.n_components, None) is None and (
                self.n_components_ < self._default_n_components()
            ):
                progress.require_version(2)  # which began to limit the topics
            self._train(corpus, rows, progress)
        progress.remove()
        return self

    def _partial_fit(
        self: Model, X: Any, y: Any, sample_weight: Any, target: Target | None = None
    ) -> Model:
        """The first batch starts from `target`, if there is one, and otherwise fits its own."""
        first = not self.__sklearn_is_fitted__()
        with self._training(X, y, sample_weight, first, target) as (corpus, rows):
            self._train_batch(corpus, rows, first)
        return self

    @contextmanager
    def _training(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        first: bool,
        target: Target | None = None,
    ) -> Iterator[tuple[Corpus, Rows]]:
        """Checks the input and opens the corpus. An error leaves the model as it was."""
        before = dict(vars(self))
        try:
            check_parameters(self.get_params(deep=False), self._rules)
            if first:
                for name in [name for name in before if name.endswith("_")]:
                    delattr(self, name)
            counts = self._check_corpus(X, reset=first)
            if isinstance(counts, LabelledCounts):
                self.target_, rows = counts.target, counts.tally
            else:
                labels = read_labels(self, y, counts.shape[0])
                weights = check_sample_weight(computed(sample_weight), len(labels))
                self.target_ = target_for(self, labels, weights, target if first else self.target_)
                rows = self.target_.encode(labels, weights)
            if first:
                automatic = min(self._default_n_components(), _MOST_AUTOMATIC_TOPICS)
                self.n_components_ = int(resolve(self.n_components, None) or automatic)
                check_model_size(self.n_components_, counts.shape[1])
            with open_corpus(counts, rows, self.n_jobs) as corpus:
                if not first and not isinstance(counts, LabelledCounts):
                    self._check_batch(before["target_"], corpus, labels, weights)
                keys = np.concatenate(corpus.total(labelled_keys)["keys"])
                self._training_keys = with_keys(NO_KEYS if first else self._training_keys, keys)
                yield corpus, rows
            self._prepare_inference()
        except BaseException:
            self.__dict__ = before
            raise

    def _check_corpus(self, X: Any, reset: bool) -> sparse.csr_matrix | ShardedCounts:
        """Like `_check_counts`, but documents on disk or on a cluster stay there."""
        if is_dask_array(X):
            from slda_fast._execution.cluster import DaskCounts

            X = DaskCounts(X, self.n_jobs)
        if not isinstance(X, ShardedCounts):
            return self._check_counts(X, reset)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return X

    def _check_counts(self, X: Any, reset: bool = False) -> sparse.csr_matrix:
        if not reset:
            check_is_fitted(self)
            check_parameters(vars(self), self._rules)
        counts = canonical_counts(computed(X))
        validate_data(self, X, reset=reset, skip_check_array=True)
        return counts

    def _copies(self, X: Any) -> Copies:
        return Copies.of_counts(Shard.from_matrix(self._check_counts(X)))

    def _seen(self, X: Any) -> NDArray[np.bool_]:
        """Whether the model has learnt from each document's label."""
        copies = self._copies(X)
        return seen_rows(self._training_keys, copies.keys, copies.is_long)

    def _check_batch(
        self, target: Target, corpus: Corpus, labels: Labels, weights: NDArray[np.float64]
    ) -> None:
        """Refuses a later batch that is coded otherwise, or that seems sorted by label."""
        if not len(rows := judged_rows(labels, weights, _MOST_ROWS_JUDGED)):
            return
        counts = sparse.vstack(corpus.total(_counts_at, rows)["parts"], format="csr")
        predicted = self._inference_of(counts).expected
        check_coding(target, labels, weights, rows, predicted)
        judged = target.outcomes(labels[rows]), predicted, weights[rows]
        check_shuffled(target, *judged)
        # A small batch may say too little alone, so it is also judged with the rows before it.
        earlier = getattr(self, "_last_judged_", [part[:0] for part in judged])
        pairs = zip(earlier, judged, strict=True)
        self._last_judged_ = [np.concatenate(pair)[-_LEAST_ROWS_JUDGED:] for pair in pairs]
        if len(rows) < _LEAST_ROWS_JUDGED:
            check_shuffled(target, *self._last_judged_)

    def _initial_prior(self, automatic: float) -> NDArray[np.float64]:
        prior = np.asarray(resolve(self.doc_topic_prior, automatic), dtype=np.float64)
        if prior.ndim == 1 and len(prior) != self.n_components_:
            raise ValueError(
                f"doc_topic_prior has {len(prior)} numbers, for {self.n_components_} topics."
            )
        return np.full(self.n_components_, prior)

    # Inference.

    def infer(self, X: Any, *, by_entry: bool = False) -> Inference:
        """Infer the documents' topics once, for a caller that wants several results from them.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_words)
            The word counts.
        by_entry : bool, default=False
            Also find what each word of each document adds to its topic proportions.

        Returns
        -------
        Inference
            Its `proportions` and `predictions` are those of `transform` and `predict`. Its
            `expected` has a column for each class's probability, or for each predicted number.
        """
        return self._inference_of(self._check_counts(X), by_entry)

    def _inference_of(self, counts: sparse.csr_matrix, by_entry: bool = False) -> Inference:
        proportions, entry_shares = self._infer(counts, by_entry)
        return Inference(
            self.target_, counts, proportions, self.coef_, self.intercept_, entry_shares
        )

    @blockwise
    def transform(self, X: Any) -> NDArray[np.floating]:
        """Infer each document's topic proportions (z̄), without its label.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_words)
            The word counts.

        Returns
        -------
        ndarray of shape (n_documents, n_components_)
            Each row sums to 1. A document with no words has the prior's proportions.
        """
        dtype = np.float32 if getattr(X, "dtype", None) == np.float32 else np.float64
        return self.infer(X).proportions.astype(dtype, copy=False)

    @blockwise
    def predict(self, X: Any) -> NDArray[Any]:
        """Predict each document's label.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_words)
            The word counts.

        Returns
        -------
        ndarray of shape (n_documents,) or (n_documents, n_labels)
            The likeliest class, a 0 or 1 for each label, or the numbers
            `transform(X) @ coef_.T + intercept_`.
        """
        return self.infer(X).predictions

    @blockwise
    def _scores(self, X: Any) -> NDArray[np.float64]:
        return self.infer(X).scores

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Score the predictions for the documents that have a label.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_words)
            The word counts.
        y : array-like of shape (n_documents,) or (n_documents, n_labels)
            The true labels.
        sample_weight : array-like of shape (n_documents,), default=None
            The documents' weights in the score.

        Returns
        -------
        float
            The accuracy of a classifier, or the R² of a regressor. With several columns it is the
            share of the documents whose labels are all right, or the mean of the columns' R².
        """
        X, y, sample_weight = together_unless_blocks(X, y, sample_weight)
        scores = computed(self._scores(X))
        labels = read_labels(self, y, len(scores))
        return score_labelled_rows(self.target_, scores, labels, sample_weight)

    def perplexity(self, X: Any) -> float:
        """Measure how well the topics explain the documents' words, without their labels.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_words)
            The word counts.

        Returns
        -------
        float
            exp(−bound per token), where the bound is LDA's on the log-likelihood. Lower is better.
        """
        check_is_fitted(self)
        counts = self._check_corpus(X, reset=False)
        return perplexity_of(counts, self.components_, self.doc_topic_prior_, self.n_jobs)

    # Persistence.

    def _saved_fields(self) -> Fields:
        """The fitted attributes, but for `target_`. K is the topics and V the words."""
        score_shape = self.target_.score_shape
        return {
            "n_components_": Field(int),
            "n_features_in_": Field(int),
            "n_iter_": Field(int),
            "components_": Field(("K", "V")),
            "doc_topic_prior_": Field(("K",)),
            "topic_shares_": Field(("K",)),
            "objective_history_": Field(("iterations",)),
            "coef_": Field((*score_shape, "K")),
            "intercept_": Field(score_shape or float),
            "feature_names_in_": Field(("V",), holds_text=True, optional=True),
            "topic_names_": Field(("K",), holds_text=True, optional=True),
            "topic_stability_": Field(("K",), optional=True),
        }

    def _check_restored(self) -> None:
        """Raises ValueError if the values from a file would mislead the kernels."""
        check_topics(self.components_, self.doc_topic_prior_)
        if not isinstance(self.target_, self._target_kinds):
            raise ValueError(f"A {type(self).__name__} cannot predict {self.target_.kind}.")

    def _fitted_state(self) -> dict[str, Any]:
        check_is_fitted(self)
        others = {"target": self.target_.saved(), "training_keys": self._training_keys}
        return saved_fields(self, self._saved_fields()) | others

    def _restore(self, state: Mapping[str, Any]) -> None:
        check_parameters(self.get_params(deep=False), self._rules)
        sizes = {
            letter: checked_number(name, state[name], int)
            for letter, name in (("K", "n_components_"), ("V", "n_features_in_"))
        }
        check_model_size(sizes["K"], sizes["V"])
        self.target_, self._training_keys = restore_target(state["target"]), checked_keys(state)
        self.__dict__.update(checked_fields(state, self._saved_fields(), sizes))
        self._check_restored()
        self._prepare_inference()

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in super().__getstate__().items() if key != "_inference"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if self.__sklearn_is_fitted__():
            self._prepare_inference()

    # scikit-learn's hooks.

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "components_")

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


# How an estimator takes labels. A model of text reads its own in the same way.


def read_labels(estimator: TopicModel, y: Any, n_documents: int | None = None) -> Labels:
    labels = estimator_labels(computed(y), estimator.missing_label, type(estimator).__name__)
    if n_documents is not None and len(labels) != n_documents:
        raise ValueError(f"X has {n_documents} documents, but y has {len(labels)} labels.")
    return labels


def target_for(
    estimator: TopicModel,
    labels: Labels,
    weights: NDArray[np.float64],
    earlier: Target | None = None,
) -> Target:
    class_weight = getattr(estimator, "class_weight", None)
    if not issubclass(target_kind(labels, estimator._task), estimator._target_kinds):
        raise ValueError(
            f"{type(estimator).__name__} predicts one label for each document, but y has several. "
            "Use UnfoldedSLDAClassifier for sets of labels, UnfoldedSLDARegressor for several "
            "numbers, or ThemeModel or TextModel for either."
        )
    if earlier is None:
        return fit_target(labels, weights, estimator._task, class_weight)
    return earlier.updated(labels, weights, class_weight)
