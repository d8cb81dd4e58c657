"""What all five estimators share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from slda_fast._estimators.labels import check_sample_weight, find_labelled, label_column
from slda_fast._estimators.parameters import COMMON_RULES, Rule, check_parameters, resolve
from slda_fast._estimators.state import Shapes, check_state
from slda_fast._execution import Checkpoint, Corpus, Rows, Shard, Team, open_corpus, usable_threads
from slda_fast._execution.blockwise import blockwise, computed, is_dask_array
from slda_fast._execution.checkpoint import FileCheckpoint
from slda_fast._execution.corpus import ShardedCounts
from slda_fast._execution.counts import canonical_counts
from slda_fast._files import StrPath
from slda_fast._interpret import InterpretationMixin
from slda_fast._lda.plain import document_bounds
from slda_fast._limits import check_model_size
from slda_fast._model_file import SaveMixin, describe

Model = TypeVar("Model", bound="TopicModel")

# What users and the layers above attach to a fitted model.
_OPTIONAL_STATE = ("feature_names_in_", "topic_names_", "topic_stability_")
_NO_EFFECT_ON_RESULT = ("n_jobs", "verbose")


def _bound_and_tokens(
    shard: Shard, team: Team, _state: None, topics: NDArray[np.float64], prior: NDArray[np.float64]
) -> dict[str, float]:
    bounds = document_bounds(shard, team, topics, prior)
    return {"bound": bounds.sum(), "tokens": shard.lengths.sum()}


class TopicModel(
    InterpretationMixin, SaveMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """A family (variational or unfolded) fills in training and inference; a kind of label
    (`prediction.py`) fills in the targets and the predictions."""

    _rules: ClassVar[Mapping[str, Rule]] = COMMON_RULES

    components_: NDArray[np.float64]
    coef_: NDArray[np.float64]
    intercept_: Any
    doc_topic_prior_: NDArray[np.float64]
    topic_shares_: NDArray[np.float64]
    objective_history_: NDArray[np.float64]
    n_components_: int
    n_iter_: int

    def _store_parameters(self, arguments: Mapping[str, Any]) -> None:
        """For `__init__`, with its `locals()`: scikit-learn wants each one kept as it came."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    # For the family.

    def _train(self, corpus: Corpus, rows: Rows, checkpoint: Checkpoint) -> None:
        """Sets every fitted attribute but `n_components_` and those of the labels. All its
        randomness comes from `checkpoint.seed`."""
        raise NotImplementedError

    def _train_batch(self, corpus: Corpus, rows: Rows, first: bool) -> None:
        raise NotImplementedError

    def _prepare_inference(self) -> None:
        """Sets `_inference`, whatever spares a prediction work in proportion to the vocabulary.
        It is derived from the fitted attributes, and never saved."""
        raise NotImplementedError

    def _infer(self, shard: Shard, team: Team) -> NDArray[np.float32]:
        """Documents × topics, each row proportional to z̄; zeros for an empty document."""
        raise NotImplementedError

    def _entry_shares(self, X: Any) -> tuple[sparse.csr_matrix, NDArray[np.float64]]:
        """The counts, and what each of their entries adds to its document's z̄."""
        raise NotImplementedError

    # For the kind of label.

    def _learn_labels(self, labels: NDArray[Any], weights: NDArray[np.float64]) -> None:
        raise NotImplementedError

    def _encode_labels(
        self, labels: NDArray[Any], weights: NDArray[np.float64]
    ) -> tuple[NDArray[Any], NDArray[np.float64]]:
        """The targets and the label weights of labelled rows."""
        raise NotImplementedError

    def _default_n_components(self) -> int:
        return 20

    # Training.

    def fit(
        self: Model, X: Any, y: Any, sample_weight: Any = None, *, checkpoint: StrPath | None = None
    ) -> Model:
        """Learns topics and their coefficients from a documents × words matrix of counts.

        With `checkpoint`, progress is kept in that file, and a killed fit resumes from it.
        """
        with self._training(X, y, sample_weight, first=True) as (corpus, rows):
            progress = self._open_checkpoint(checkpoint, corpus)
            self._train(corpus, rows, progress)
        progress.remove()
        return self

    def _open_checkpoint(self, path: StrPath | None, corpus: Corpus) -> Checkpoint:
        if path is None:
            return Checkpoint(self._draw_seed())
        description = describe(self)
        settings = {
            "estimator": description["kind"],
            "classes": getattr(self, "classes_", None),
            **description["parameters"],
        }
        for name in _NO_EFFECT_ON_RESULT:
            settings.pop(name, None)
        return FileCheckpoint(path, corpus, settings, self._draw_seed())

    def _partial_fit(self: Model, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> Model:
        first = not self.__sklearn_is_fitted__()
        with self._training(X, y, sample_weight, first, classes) as (corpus, rows):
            self._train_batch(corpus, rows, first)
        return self

    @contextmanager
    def _training(
        self, X: Any, y: Any, sample_weight: Any, first: bool, classes: Any = None
    ) -> Iterator[tuple[Corpus, Rows]]:
        """Checks the input and opens the corpus. An error leaves the model as it was."""
        before = dict(vars(self))
        try:
            check_parameters(self.get_params(deep=False), self._rules)
            if first:
                for name in [name for name in before if name.endswith("_")]:
                    delattr(self, name)
            counts = self._check_corpus(X, reset=first)
            n_labels = counts.n_labels if isinstance(counts, ShardedCounts) else counts.shape[0]
            rows = self._check_rows(computed(y), computed(sample_weight), n_labels, first, classes)
            if first:
                self.n_components_ = int(
                    resolve(self.n_components, None) or self._default_n_components()
                )
                check_model_size(self.n_components_, counts.shape[1])
            with open_corpus(counts, rows, self.n_jobs) as corpus:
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

    def _check_rows(
        self, y: Any, sample_weight: Any, n_documents: int, first: bool, classes: Any
    ) -> Rows:
        y = label_column(y, n_documents, type(self).__name__)
        weights = check_sample_weight(sample_weight, n_documents)
        labelled, labels = find_labelled(y, self.missing_label)
        if first and classes is not None:
            self._learn_labels(classes, np.ones(len(classes)))
        elif first:
            if not weights[labelled].any():
                raise ValueError("y has no label: every row is missing_label or has zero weight.")
            self._learn_labels(labels, weights[labelled])
        rows = Rows(np.zeros(n_documents), np.zeros(n_documents), weights)
        if labelled.any():
            encoded = self._encode_labels(labels, weights[labelled])
            rows.targets[labelled], rows.label_weights[labelled] = encoded
        return rows

    def _initial_prior(self, automatic: float) -> NDArray[np.float64]:
        prior = np.asarray(resolve(self.doc_topic_prior, automatic), dtype=np.float64)
        if prior.ndim == 1 and len(prior) != self.n_components_:
            raise ValueError(
                f"doc_topic_prior has {len(prior)} numbers, for {self.n_components_} topics."
            )
        return np.full(self.n_components_, prior)

    def _draw_seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    # Inference.

    @blockwise
    def transform(self, X: Any) -> NDArray[np.floating]:
        """Each document's topic proportions (z̄), inferred without its label."""
        is_float32 = getattr(X, "dtype", None) == np.float32
        return self._proportions(X).astype(np.float32 if is_float32 else np.float64, copy=False)

    def _proportions(self, X: Any) -> NDArray[np.float64]:
        shard = Shard.from_matrix(self._check_counts(X))
        with Team(usable_threads(self.n_jobs)) as team:
            proportions = self._infer(shard, team).astype(np.float64)
        proportions[shard.lengths == 0] = self.doc_topic_prior_
        proportions /= proportions.sum(axis=1, keepdims=True)
        return proportions

    def _scores(self, X: Any) -> NDArray[np.float64]:
        """z̄ · coef + intercept. Unlike BLAS, einsum gives a row the same bits in any batch."""
        return np.einsum("dk,...k->d...", self._proportions(X), self.coef_) + self.intercept_

    def perplexity(self, X: Any) -> float:
        """exp(−bound per token) of the documents under the topics, without their labels."""
        check_is_fitted(self)
        counts = self._check_corpus(X, reset=False)
        topics = self.components_ / self.components_.sum(axis=1, keepdims=True)
        with open_corpus(counts, Rows.unlabelled(counts.shape[0]), self.n_jobs) as corpus:
            sums = corpus.total(_bound_and_tokens, topics, self.doc_topic_prior_)
        if sums["tokens"] == 0:
            raise ValueError("X has no words, so it has no perplexity.")
        return float(np.exp(-sums["bound"] / sums["tokens"]))

    # Persistence.

    def _state_shapes(self) -> Shapes:
        """The fitted attributes. A letter in a shape is one size wherever it appears."""
        return {
            "n_components_": int,
            "n_features_in_": int,
            "n_iter_": int,
            "components_": ("K", "V"),
            "doc_topic_prior_": ("K",),
            "topic_shares_": ("K",),
            "objective_history_": ("iterations",),
        }

    def _fitted_state(self) -> dict[str, Any]:
        check_is_fitted(self)
        optional = [name for name in _OPTIONAL_STATE if hasattr(self, name)]
        return {name: getattr(self, name) for name in [*self._state_shapes(), *optional]}

    def _restore(self, state: Mapping[str, Any]) -> None:
        check_parameters(self.get_params(deep=False), self._rules)
        self.__dict__.update(check_state(state, self._state_shapes()))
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
