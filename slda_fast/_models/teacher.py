"""With few labels, a sentence encoder labels the other texts for the fast model to learn from."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors

from slda_fast._execution import Checkpoint
from slda_fast._execution.parts import PartSize
from slda_fast._execution.threads import serial_blas
from slda_fast._models.predictor import ThemePredictor
from slda_fast._models.prepared import PreparedCorpus
from slda_fast._models.texts import TextPart
from slda_fast._models.training import train_predictor
from slda_fast._targets import Labels
from slda_fast._text.tokens import Tokens

MOST_LABELS = 3000
_LEAST_LABELS = 15
_MOST_LABELLED = PartSize(
    20_000, 600_000
)  # texts and tokens, which take the encoder a minute or two
_TOKENS_READ = 128  # of each text
_N_FOLDS = 5
_LEAST_EVIDENCE = 2  # standard errors, in McNemar's test
_INVERSE_PENALTY = 20  # for vectors of unit length
_N_NEIGHBOURS, _OWN_SHARE = 10, 0.25
_MOST_TEXTS_TO_CALIBRATE = 2000


class Taught(NamedTuple):
    part: TextPart  # with the encoder's labels beside people's
    accuracy: float  # of the encoder's, on held-back labels
    tokens: Tokens  # some of the texts that it labelled

    def calibrated(self, model: ThemePredictor) -> ThemePredictor:
        """A model that has learnt the encoder's labels is sure of them, but is right no more often
        than they are. So its mean confidence is brought down to their accuracy."""
        scores = np.log(model.infer(self.tokens).expected.clip(1e-30))

        def excess(factor: float) -> float:
            return softmax(factor * scores, axis=1).max(axis=1).mean() - self.accuracy

        if excess(1) <= 0 or excess(0.01) >= 0:
            return model
        factor = brentq(excess, 0.01, 1)
        wording = replace(model.wording, scale=factor * model.wording.scale)
        return replace(model, wording=wording, network_weight=factor * model.network_weight)


def labelled_by_encoder(corpus: PreparedCorpus, n_jobs: int | None) -> Taught | None:
    """None unless the encoder clearly beats the fast model on held-back labels."""
    part = corpus.texts.whole
    if part is None or corpus.vectors.given is None or corpus.target.task != "classify":
        return None
    known, others = map(np.flatnonzero, (part.is_labelled, part.is_used & ~part.is_labelled))
    if not _LEAST_LABELS <= len(known) <= min(MOST_LABELS, len(others)):
        return None
    if (vectors := corpus.vectors.of_texts([part.texts[row] for row in known])) is None:
        return None
    labels, rng = part.labels.as_column(), np.random.default_rng(0)
    outcomes, weights = corpus.target.outcomes(labels[known]), part.weights[known]
    classes = outcomes.argmax(axis=1)

    @serial_blas()
    def probabilities(rows: np.ndarray | slice, of: np.ndarray) -> np.ndarray:
        teacher = LogisticRegression(C=_INVERSE_PENALTY, max_iter=300)
        teacher.fit(vectors[rows], classes[rows], weights[rows] / weights[rows].mean())
        found = np.zeros((len(of), outcomes.shape[1]))
        found[:, teacher.classes_] = teacher.predict_proba(of)
        return found

    # Copies share a fold, and each class is dealt evenly among the folds.
    _, firsts, copies = np.unique(part.copies.groups[known], True, True)
    order = np.lexsort((rng.random(len(firsts)), classes[firsts]))
    folds = (np.argsort(order) % _N_FOLDS)[copies]
    are_right = np.zeros((2, len(known)), bool)
    for fold in np.unique(folds):
        if len(set(classes[~(held := folds == fold)])) < 2:
            return None
        is_kept = np.isin(np.arange(len(part)), known[~held])
        fast = train_predictor(corpus.among(is_kept), Checkpoint(0), n_jobs)
        both = probabilities(~held, vectors[held]), fast.infer(part.tokens[known[held]]).expected
        are_right[:, held] = np.argmax(both, axis=2) == classes[held]
    gains = np.subtract(*are_right[:, firsts].astype(int))
    if gains.sum() <= _LEAST_EVIDENCE * np.linalg.norm(gains):
        return None

    others = rng.permutation(others)[: _MOST_LABELLED.n_documents]
    others = others[
        np.diff(part.tokens.starts)[others].clip(0, _TOKENS_READ).cumsum()
        <= _MOST_LABELLED.n_tokens
    ]
    if (of_others := corpus.vectors.of_texts([part.texts[row] for row in others])) is None:
        return None
    # Texts that lie close together mostly share a class, so each takes its neighbours' mean.
    every = np.vstack([vectors, of_others]).astype(np.float32)
    with serial_blas():
        nearest = (
            NearestNeighbors(n_neighbors=_N_NEIGHBOURS)
            .fit(every)
            .kneighbors_graph(every[len(known) :])
        )
    own = probabilities(slice(None), of_others)
    pooled = (
        _OWN_SHARE * own + (1 - _OWN_SHARE) * nearest @ np.vstack([outcomes, own]) / _N_NEIGHBOURS
    )
    values, is_known = labels.values.astype(object), labels.known.copy()
    values[others], is_known[others] = corpus.target.names_at(pooled.argmax(axis=1)), True
    sample, accuracy = part.tokens[others[:_MOST_TEXTS_TO_CALIBRATE]], are_right[0].mean()
    return Taught(replace(part, labels=Labels(values, is_known)), float(accuracy), sample)
