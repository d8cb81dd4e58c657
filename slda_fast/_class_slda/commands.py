"""class-slda's two commands.

`est` is our variational EM, started and recorded as class-slda's. `inf` is plain LDA inference
under a class-slda model, with its stopping rule.
"""

from pathlib import Path

import numpy as np
import scipy.sparse as sp
from scipy.special import digamma

from slda_fast._class_slda.inputs import MAX_ITERATIONS, Settings
from slda_fast._class_slda.model import LOG_ZERO, ClassSLDAModel
from slda_fast._estimators.given_parameters import Start, fit_observed
from slda_fast._estimators.slda import SLDAClassifier
from slda_fast._execution import Corpus, Rows, Shard, Team, open_corpus, usable_threads
from slda_fast._execution.counts import canonical_counts
from slda_fast._files import replacing
from slda_fast._kernels import aligned_copy
from slda_fast._lda import (
    DirichletTopics,
    Sweeps,
    even_counts,
    length_terms,
    probability_table,
    refined_topics,
)
from slda_fast._lda import infer as infer_plain
from slda_fast._limits import check_model_size
from slda_fast._variational.em import EMProgress

SNAPSHOT_EVERY = 10
_SEED_DOCUMENTS = 10
_WORD_PRIOR = 0.01
# How far below the others a class with no documents scores, so that it is never predicted.
_ABSENT_MARGIN = 100.0

# Stands in for "no limit": in float32 a bound can flicker for ever in its last digit.
_MOST_SWEEPS = 1000


def estimate(
    entries: sp.csr_matrix,
    labels: np.ndarray,
    settings: Settings,
    alpha: float,
    n_topics: int,
    start: str | ClassSLDAModel,
    folder: Path,
    seed: int,
) -> SLDAClassifier:
    """Fit from "random", "seeded" or a model, and write class-slda's files into `folder`."""
    n_words, n_classes = entries.shape[1], int(labels.max()) + 1
    if isinstance(start, ClassSLDAModel):
        n_words = max(n_words, start.log_topics.shape[1])
        _check_start(start, n_topics, n_classes)
        n_classes = len(start.class_coefficients)
    check_model_size(n_topics, n_words)
    counts = entries.copy()
    counts.resize(len(labels), n_words)

    estimator = SLDAClassifier(
        n_topics,
        doc_topic_prior=alpha,
        topic_word_prior=_WORD_PRIOR,
        l2_penalty=settings.l2_penalty,
        fit_intercept=False,
        init="random",
        max_iter=_iteration_limit(settings.max_iter),
        tol=settings.tol,
        max_doc_update_iter=_iteration_limit(settings.max_doc_update_iter),
        mean_change_tol=settings.doc_tol,
        random_state=seed,
        verbose=1,
    )
    classes = np.unique(labels)
    given: Start | None = None
    if isinstance(start, ClassSLDAModel):
        given = _continued(start, counts, classes)
    elif start == "seeded":
        given = _seeded(counts, n_topics, alpha, seed), None
    recorder = _Recorder(folder, alpha, classes, n_classes)
    fit_observed(estimator, counts, labels, given, recorder)
    recorder.finish(entries)
    return estimator


def _iteration_limit(setting: int) -> int:
    return MAX_ITERATIONS if setting == -1 else max(setting, 1)


def _check_start(model: ClassSLDAModel, n_topics: int, n_classes: int) -> None:
    its_classes, its_topics = model.class_coefficients.shape
    if its_topics != n_topics:
        raise ValueError(f"K is {n_topics}, but the model to continue has {its_topics} topics.")
    if its_classes < n_classes:
        raise ValueError(
            f"The labels go up to {n_classes - 1}, but the model to continue has only "
            f"{its_classes} classes."
        )


def _continued(model: ClassSLDAModel, counts: sp.csr_matrix, classes: np.ndarray) -> Start:
    """λ, as if the corpus's tokens were spread evenly over the topics, and the coefficients."""
    n_topics, n_known = model.log_topics.shape
    topics = np.zeros((n_topics, counts.shape[1]))
    topics[:, :n_known] = model.topics * counts.sum() / n_topics
    return topics, {"weights": model.class_coefficients[classes]}


def _seeded(counts: sp.csr_matrix, n_topics: int, alpha: float, seed: int) -> np.ndarray:
    """Starts each topic from some random documents, and returns λ after passes of plain LDA."""
    rng = np.random.default_rng(seed)
    chosen = rng.integers(counts.shape[0], size=(n_topics, _SEED_DOCUMENTS))
    seeds = np.vstack([np.asarray(counts[rows].sum(axis=0)) for rows in chosen])
    # The noise sets apart topics that drew the same documents.
    topics = DirichletTopics.from_parameters(seeds + 1 + rng.random(seeds.shape), _WORD_PRIOR)
    with open_corpus(canonical_counts(counts), Rows.unlabelled(counts.shape[0]), -1) as corpus:
        topics = refined_topics(corpus, topics, np.full(n_topics, alpha))
    return topics.parameters()


class _Recorder:
    """Sees each EM iteration, and writes every tenth and the last."""

    def __init__(self, folder: Path, alpha: float, classes: np.ndarray, n_classes: int) -> None:
        self._folder, self._alpha = folder, alpha
        self._classes, self._n_classes = classes, n_classes

    def __call__(self, progress: EMProgress, corpus: Corpus) -> None:
        self._progress = progress
        n_topics = progress.model.topics.n_topics
        topic_counts = corpus.fetch(progress.state)["topic_counts"][:, :n_topics]
        self._gamma = topic_counts.astype(np.float64) + self._alpha

        self._folder.mkdir(parents=True, exist_ok=True)
        bounds = np.array(progress.history)
        with np.errstate(divide="ignore", invalid="ignore"):
            changes = np.append(np.inf, np.abs(np.diff(bounds) / bounds[:-1]))
        _write_rows(self._folder / "likelihood.dat", np.c_[bounds, changes], "%10.10f\t%5.5e")
        if len(bounds) % SNAPSHOT_EVERY == 0:
            self._write(f"{len(bounds):03d}")

    def finish(self, entries: sp.csr_matrix) -> None:
        log_topics = self._write("final").log_topics
        with replacing(self._folder / "word-assignments.dat") as stream:
            documents = np.split(entries.indices, entries.indptr[1:-1])
            for words, log_shares in zip(documents, digamma(self._gamma), strict=True):
                likeliest = (log_topics[:, words].T + log_shares).argmax(axis=1)
                pairs = "".join(map(" {:04d}:{:02d}".format, words.tolist(), likeliest.tolist()))
                stream.write(f"{len(words):03d}{pairs}\n".encode())

    def _write(self, name: str) -> ClassSLDAModel:
        topics = self._progress.model.topics.parameters()
        log_topics = np.maximum(np.log(topics / topics.sum(axis=1, keepdims=True)), LOG_ZERO)
        fitted = self._progress.model.response.weights
        weights = np.tile(fitted.min(axis=0) - _ABSENT_MARGIN, (self._n_classes, 1))
        weights[self._classes] = fitted
        model = ClassSLDAModel(self._alpha, log_topics, weights[:-1] - weights[-1])
        model.write(self._folder / f"{name}.model")
        _write_rows(self._folder / f"{name}.gamma", self._gamma, "%5.10f")
        return model


def infer(
    counts: sp.csr_matrix, settings: Settings, model: ClassSLDAModel, folder: Path
) -> np.ndarray:
    """Write class-slda's three files into `folder`, and return the predicted classes."""
    topic_counts, bounds = _sweep(canonical_counts(counts), settings, model)
    # An empty document gets the prior's proportions. The scale of a row does not move its argmax.
    proportions = np.where(topic_counts.any(axis=1, keepdims=True), topic_counts, model.alpha)
    predicted = (proportions @ model.class_coefficients.T).argmax(axis=1)

    folder.mkdir(parents=True, exist_ok=True)
    _write_rows(folder / "inf-labels.dat", predicted, "%d")
    _write_rows(folder / "inf-gamma.dat", topic_counts + model.alpha, "%5.10f")
    _write_rows(folder / "inf-likelihood.dat", bounds, "%5.5f")
    return predicted


def _sweep(
    counts: sp.csr_matrix, settings: Settings, model: ClassSLDAModel
) -> tuple[np.ndarray, np.ndarray]:
    """γ − α and the bound. A document stops once its bound's relative change is small."""
    n_topics = len(model.log_topics)
    table, prior = probability_table(model.topics), np.full(n_topics, model.alpha)
    topic_counts = even_counts(Shard.from_matrix(counts), n_topics)
    bounds = np.zeros(counts.shape[0])
    moving = np.flatnonzero(np.diff(counts.indptr))
    most = _MOST_SWEEPS if settings.max_doc_update_iter == -1 else settings.max_doc_update_iter

    with Team(usable_threads(-1)) as team:
        for _ in range(max(most, 1)):
            if not len(moving):
                break
            shard, new = Shard.from_matrix(counts[moving]), np.empty(len(moving))
            start, one_sweep = aligned_copy(topic_counts[moving]), Sweeps(1, 0)
            topic_counts[moving] = infer_plain(
                shard, team, table, prior, one_sweep, start, bounds=new
            )
            new += length_terms(shard, prior)
            old, bounds[moving] = bounds[moving], new
            moving = moving[(old == 0) | (new - old > settings.doc_tol * np.abs(old))]
    return topic_counts[:, :n_topics].astype(np.float64), bounds


def _write_rows(path: Path, values: np.ndarray, layout: str) -> None:
    """A line of text for each row, in a printf layout."""
    with replacing(path) as stream:
        np.savetxt(stream, values, fmt=layout)
