"""What the estimators trained by variational EM share."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from slda_fast._estimators.base import TopicModel
from slda_fast._estimators.parameters import (
    AUTO,
    COMMON_RULES,
    PRIOR,
    Rule,
    draw_seed,
    integer,
    number,
    one_of,
    resolve,
)
from slda_fast._execution import Checkpoint, Corpus, Rows, Shard, Team, usable_threads
from slda_fast._execution.shard import topic_proportions
from slda_fast._lda import (
    Blocks,
    DirichletTopics,
    Sweeps,
    flat_start,
    infer,
    infer_entry_shares,
)
from slda_fast._model_file.fields import Field, Fields
from slda_fast._variational.em import EMModel, EMProgress, EMSettings, Priors, stochastic_step
from slda_fast._variational.response import Response
from slda_fast._variational.training import EMRecipe, train
from slda_fast._variational.validated import with_lengths_capped

# EM warms each document up from its last γ; a prediction starts cold.
_TRAINING_SWEEPS = Sweeps(most=10, mean_change=1e-1)
PREDICTION_SWEEPS = Sweeps(most=100, mean_change=0, relative_change=3e-3)
# What "auto" means wherever `init` is named.
_PLAIN_DEFAULTS = {"init": "blocks", "tol": 1e-4, "signal_prior": 0.5, "noise_penalty": 1.0}
_DOC_TOPIC_PRIOR = 0.1
_TOPIC_WORD_PRIOR = 0.05


class VariationalModel(TopicModel):
    """A subclass gives the response, the blocks of the start, and the public attributes."""

    _rules: ClassVar[Mapping[str, Rule]] = COMMON_RULES | {
        "init": one_of("auto", "blocks", "random"),
        "tol": AUTO | COMMON_RULES["tol"],
        "topic_word_prior": AUTO | PRIOR,
        "label_weight": number(1e-6, 1e6),
        "n_init": integer(1),
        "solver": one_of("lbfgs", "bfgs"),
        "max_doc_update_iter": AUTO | integer(1),
        "mean_change_tol": AUTO | number(0),
        "learning_decay": number(0, 1),
        "learning_offset": number(0),
        "total_samples": AUTO | number(1),
        "noise": one_of("constrained", "unconstrained"),
        "signal_prior": AUTO | number(0, 1, exclusive=True),
        "noise_penalty": AUTO | number(0),
    }
    _free_gates: Callable[[Any], Response] | None = None

    def _blank_response(self) -> Response:
        raise NotImplementedError

    def _blocks(self, rows: Rows) -> Blocks:
        raise NotImplementedError

    def _publish_response(self, response: Any) -> None:
        """Sets `coef_` and the other public attributes that come from the response."""
        raise NotImplementedError

    def _response_shapes(self) -> dict[str, tuple[int | str, ...]]:
        """The shape of each of the response's parameters, by its name."""
        raise NotImplementedError

    def _plain(self, name: str) -> Any:
        """The parameter's value, with "auto" as it is in a fit that holds nothing back."""
        return resolve(getattr(self, name), _PLAIN_DEFAULTS[name])

    def _automatic_priors(self, doc_topic: NDArray[np.float64], topic_word: float) -> Priors:
        """These priors, with None in the place of one that the user gave or that is learned."""
        is_automatic = resolve(self.doc_topic_prior, None) is None
        return Priors(
            doc_topic if is_automatic and not self.learn_doc_topic_prior else None,
            topic_word if resolve(self.topic_word_prior, None) is None else None,
        )

    def _recipe(self, rows: Rows) -> EMRecipe:
        blocks = self._blocks(rows)
        return EMRecipe(
            self._initial_prior(_DOC_TOPIC_PRIOR),
            float(resolve(self.topic_word_prior, _TOPIC_WORD_PRIOR)),
            None if self.init == "random" else blocks,
            self._blank_response(),
            self._free_gates,
            EMSettings(
                self.max_iter,
                self._plain("tol"),
                self._sweeps(_TRAINING_SWEEPS),
                self.learn_doc_topic_prior,
            ),
            self.n_init,
            self.verbose,
        )

    def _sweeps(self, automatic: Sweeps) -> Sweeps:
        most = resolve(self.max_doc_update_iter, automatic.most)
        if self.mean_change_tol == "auto":
            return automatic._replace(most=most)
        return Sweeps(most, self.mean_change_tol)

    def _train(self, corpus: Corpus, rows: Rows, checkpoint: Checkpoint) -> None:
        if self.init == "auto":
            progress = self._train_automatically(with_lengths_capped(corpus), rows, checkpoint)
        else:
            progress = self._train_plainly(corpus, rows, checkpoint)
        self._end_fit(progress, rows)

    def _train_automatically(
        self, corpus: Corpus, rows: Rows, checkpoint: Checkpoint
    ) -> EMProgress:
        """The fit of init="auto". A classifier's holds documents back to calibrate on."""
        return self._train_plainly(corpus, rows, checkpoint)

    def _train_plainly(self, corpus: Corpus, rows: Rows, checkpoint: Checkpoint) -> EMProgress:
        """Runs EM on every document, and keeps its result as the model."""
        progress = train(corpus, self._recipe(rows), checkpoint.seed, checkpoint=checkpoint)
        self._keep(progress.model, np.array(progress.history))
        return progress

    def _end_fit(self, progress: EMProgress, rows: Rows) -> None:
        if not progress.stopped and self._plain("tol") > 0 and self.max_iter > 0:
            warnings.warn(
                f"EM was still gaining more than tol after max_iter={self.max_iter} iterations.",
                ConvergenceWarning,
                stacklevel=4,
            )
        self._documents_seen_ = float(rows.weights.sum())

    def _train_batch(self, corpus: Corpus, rows: Rows, first: bool) -> None:
        recipe = self._recipe(rows)
        response = recipe.blank_response
        if self._free_gates:
            response = self._free_gates(response)
        if first:
            rng = np.random.default_rng(draw_seed(self.random_state))
            topics = flat_start(
                corpus.n_words, self.n_components_, recipe.word_prior, rng, recipe.blocks
            )
            model, history = EMModel(topics, recipe.prior, response), np.empty(0)
            self._documents_seen_ = 0.0
        else:
            model, history = self._kept_model(response), self.objective_history_

        batch_size, seen = float(rows.weights.sum()), self._documents_seen_
        total = resolve(self.total_samples, seen + batch_size)
        # Time is counted in batches of this size, so a small batch takes a small step.
        step = (self.learning_offset + 1 + seen / batch_size) ** -self.learning_decay
        if seen and resolve(self.total_samples, None) is None:
            # λ grows with the documents seen, but no count ends the step larger than it began.
            growth = 1 / max(seen / total, 1 - step)
            grown = replace(model.topics, word_counts=model.topics.word_counts * growth)
            model = model._replace(topics=grown)
        # A default fit leaves larger priors for prediction, under which training merges topics.
        training, prediction = self._automatic_priors(recipe.prior, recipe.word_prior), model
        model, objective = stochastic_step(
            corpus, training.applied_to(model), recipe.blocks, recipe.settings, total / batch_size,
            step,
        )  # fmt: skip
        kept = self._automatic_priors(prediction.prior, prediction.topics.word_prior)
        self._keep(kept.applied_to(model), np.append(history, objective))
        self._documents_seen_ = seen + batch_size

    def _keep(self, model: EMModel, history: NDArray[np.float64]) -> None:
        """Sets the fitted attributes from the model. `_kept_model` is the inverse."""
        self.components_ = model.topics.parameters()
        self.topic_word_prior_ = model.topics.word_prior
        self.doc_topic_prior_ = model.prior
        tokens = model.topics.word_counts.sum(axis=0)[: self.n_components_]
        shares = tokens if tokens.any() else model.prior
        self.topic_shares_ = shares / shares.sum()
        self.objective_history_, self.n_iter_ = history, len(history)
        for name, values in model.response.parameters().items():
            setattr(self, f"_response_{name}_", values)
        self._publish_response(model.response)

    def _kept_model(self, blank: Response) -> EMModel:
        kept = {name: getattr(self, f"_response_{name}_") for name in blank.parameters()}
        if any(kept[name].shape != values.shape for name, values in blank.parameters().items()):
            raise ValueError("The model's kind has changed since it was fitted; call fit again.")
        topics = DirichletTopics.from_parameters(self.components_, self.topic_word_prior_)
        return EMModel(topics, self.doc_topic_prior_, blank.with_parameters(kept))

    def _prepare_inference(self) -> None:
        topics = DirichletTopics.from_parameters(self.components_, self.topic_word_prior_)
        with Team(1) as team:
            self._inference = topics.factors(team)

    def _infer(
        self, counts: sparse.csr_matrix, by_entry: bool
    ) -> tuple[NDArray[np.float64], NDArray[np.float64] | None]:
        shard, prior, shares = Shard.from_matrix(counts), self.doc_topic_prior_, None
        model = self._inference, prior, self._sweeps(PREDICTION_SWEEPS)
        with Team(usable_threads(self.n_jobs)) as team:
            if by_entry:
                masses, shares = infer_entry_shares(shard, team, *model)
            else:
                masses = infer(shard, team, *model)
        return topic_proportions(masses[:, : self.n_components_], shard.lengths, prior), shares

    def _set_coefficients(self, coef: NDArray[Any], intercept: NDArray[Any]) -> None:
        """Sets `coef_` and `intercept_` from training's, which have a row for each output."""
        self.coef_, self.intercept_ = self.target_.coefficients(coef, intercept, self.fit_intercept)

    def _saved_fields(self) -> Fields:
        fields = super()._saved_fields() | {
            "topic_word_prior_": Field(float),
            "documents_seen": Field(float, "_documents_seen_"),
        }
        for name, shape in self._response_shapes().items():
            fields[f"response_{name}"] = Field(shape, f"_response_{name}_")
        return fields

    def _check_restored(self) -> None:
        super()._check_restored()
        if not PRIOR.accepts(self.topic_word_prior_):
            raise ValueError(f"The model's topic_word_prior_ is not {PRIOR.description}.")
