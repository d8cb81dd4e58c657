"""Runs the library's E-step on a reference model, and returns its results in the same terms."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from slda_fast import FactorizedSLDAClassifier, SLDAClassifier, SLDARegressor
from slda_fast._execution import Rows, Shard, Team
from slda_fast._execution.corpus import MemoryCorpus
from slda_fast._kernels import pad_rows
from slda_fast._lda.topics import CorpusSize, DirichletTopics
from slda_fast._variational import em
from slda_fast._variational.em import supervised_pass
from slda_fast._variational.gaussian import GaussianResponse
from slda_fast._variational.softmax import SoftmaxResponse

from .gaussian import Gaussian

ESTIMATORS = {
    "slda": SLDAClassifier,
    "nuf": partial(FactorizedSLDAClassifier, noise="unconstrained"),
    "ncf": partial(FactorizedSLDAClassifier, noise="constrained"),
    "gaussian": SLDARegressor,
}


def library_model(model):
    ours = model.response
    common = (model.label_weight, ours.l2_penalty, True)
    if isinstance(ours, Gaussian):
        response = GaussianResponse(
            *common, ours.mu[None], np.array([ours.intercept]), np.array([ours.variance])
        )
    else:
        response = SoftmaxResponse(
            *common,
            weights=ours.mu if ours.nu is None else np.vstack([ours.mu, ours.nu]),
            intercepts=ours.intercept,
            gate_logits=np.zeros(0) if ours.rho is None else ours.rho,
            solver="lbfgs",
            signal_prior=ours.signal_prior,
            noise_penalty=ours.noise_penalty,
        )
    return em.EMModel(
        DirichletTopics.from_parameters(model.topics, model.eta), model.alpha, response
    )


def by_reference_name(parameters):
    """A softmax response's parameters, or its gradient, under the reference's names."""
    n_classes = len(parameters["intercepts"])
    result = {"mu": parameters["weights"][:n_classes], "intercept": parameters["intercepts"]}
    if len(parameters["weights"]) > n_classes:
        result["nu"] = parameters["weights"][n_classes]
    if parameters["gate_logits"].size:
        result["rho"] = parameters["gate_logits"]
    return result


def library_corpus(documents, n_words, label_weights=1.0):
    counts = np.array([np.bincount(d.words, d.mass, n_words) for d in documents], np.float32)
    rows = Rows(
        np.array([[d.label or 0.0] for d in documents], float),
        (np.array([d.label is not None for d in documents], float) * label_weights)[:, None],
        np.array([d.weight for d in documents], float),
    )
    return MemoryCorpus(Shard.from_matrix(sparse.csr_matrix(counts), rows), Team(1))


def library_state(model, gammas):
    return {"topic_counts": pad_rows(np.array(gammas) - model.alpha)}


def token_phi(document, word_counts, n_topics):
    """φ from the word counts of this document alone."""
    counts = word_counts[document.words, :n_topics]
    return counts / counts.sum(axis=1, keepdims=True)


@dataclass
class EStep:
    objective: float
    phis: list
    gammas: np.ndarray
    topics: np.ndarray  # the next λ
    model: em.EMModel
    corpus: MemoryCorpus
    state: dict
    statistics: dict


def run_e_step(model, documents, gammas, sweeps):
    """All but φ comes from one pass over the corpus, and φ from a pass over each document."""
    n_topics, n_words = model.topics.shape
    theirs, corpus = library_model(model), library_corpus(documents, n_words)
    objective, statistics, state = em.expect(
        corpus, theirs, library_state(model, gammas), sweeps, CorpusSize.of(corpus)
    )
    table, _ = theirs.topics.table_and_bound(corpus.team, log_space=True)
    phis = []
    for document, gamma in zip(documents, gammas, strict=True):
        alone, _ = library_corpus([document], n_words).update(
            supervised_pass, table, model.alpha, theirs.response.arrays(), model.label_weight,
            sweeps, 0.0, state=library_state(model, [gamma]),
        )  # fmt: skip
        phis.append(token_phi(document, alone["word_counts"], n_topics))
    return EStep(
        objective,
        phis,
        state["topic_counts"][:, :n_topics] + model.alpha,
        DirichletTopics(statistics["word_counts"], model.eta, n_topics).parameters(),
        theirs,
        corpus,
        state,
        statistics,
    )
