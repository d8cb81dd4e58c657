"""`inf`: plain LDA inference under a class-slda model, with its stopping rule."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import scipy.sparse as sp

from slda_fast._class_slda.inputs import Settings
from slda_fast._class_slda.model import ClassSLDAModel
from slda_fast._class_slda.outputs import write_rows
from slda_fast._execution import Shard, Team, usable_threads
from slda_fast._execution.counts import canonical_counts
from slda_fast._kernels import aligned_copy
from slda_fast._lda import Sweeps, even_counts, length_terms, probability_table
from slda_fast._lda import infer as infer_plain

# Stands in for "no limit": in float32 a bound can flicker for ever in its last digit.
_MOST_SWEEPS = 1000


def infer(
    counts: sp.csr_matrix, settings: Settings, model: ClassSLDAModel, folder: Path
) -> np.ndarray:
    """Write class-slda's three files into `folder`, and return the predicted classes."""
    topic_counts, bounds = _sweep(canonical_counts(counts), settings, model)
    # An empty document gets the prior's proportions. The scale of a row does not move its argmax.
    proportions = np.where(topic_counts.any(axis=1, keepdims=True), topic_counts, model.alpha)
    predicted = (proportions @ model.class_coefficients.T).argmax(axis=1)

    folder.mkdir(parents=True, exist_ok=True)
    write_rows(folder / "inf-labels.dat", predicted, "%d")
    write_rows(folder / "inf-gamma.dat", topic_counts + model.alpha, "%5.10f")
    write_rows(folder / "inf-likelihood.dat", bounds, "%5.5f")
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
