"""Teach a fitted ThemeModel's parts one more batch of texts."""

from __future__ import annotations

import copy
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._execution import Rows, open_corpus
from slda_fast._targets import Labels, Target, fit_target, named_target, text_labels
from slda_fast._text.themes.decision import Decision
from slda_fast._text.tokens import Tokens
from slda_fast._text.wording.updates import continue_wording
from slda_fast._themes import Mentions
from slda_fast._unfolded.losses import loss_for

# With fewer texts, a batch says too little of where a mention begins.
_LEAST_TEXTS_FOR_MENTIONS = 200
_TEXTS_TO_AGE = 2000  # the wording's rates are 1 / √2 of the first after this many labels


def batch_target(
    earlier: Target | None,
    labels: Labels,
    weights: NDArray[np.float64],
    classes: Any,
    task: str,
    class_weight: Any,
) -> Target:
    """The Target after a batch of `partial_fit`, which is the first if there is no `earlier`."""
    if classes is None and earlier is None:
        return fit_target(labels, weights, task, class_weight)
    if classes is not None:
        if not (earlier.is_rate if earlier else task != "regress"):
            raise ValueError("A model of numbers takes no classes.")
        named = named_target(labels, text_labels(list(classes)))
        if earlier and not np.array_equal(np.asarray(named.names), np.asarray(earlier.names)):
            raise ValueError(
                f"classes={named.names!r} differs from the model's, {earlier.names!r}."
            )
    return (earlier or named).updated(labels, weights, class_weight)


def continue_decision(
    decision: Decision,
    tokens: Tokens,
    counts: sparse.csr_matrix,
    target: Target,
    rows: Rows,
    seed: int,
    n_epochs: int = 1,
    rate: float | None = None,
) -> Decision:
    """A copy whose themes and wording have learnt from the batch. Their blend stays as it was.

    `target` encoded the `rows`. `rate` multiplies the wording's rates in a whole fit; by default
    it falls as the model ages.
    """
    themes = copy.copy(decision.themes)
    network, mentions = copy.copy(themes.network_), themes.mentions_
    with open_corpus(counts, rows, network.n_jobs) as corpus:
        share = network.continue_with(corpus, target, seed, n_epochs)
    used = counts[rows.weights > 0]
    if used.shape[0] >= _LEAST_TEXTS_FOR_MENTIONS:
        moved = mentions.toward(Mentions.fit(network.components_, used), share)
        mentions = moved.with_first(mentions[: network.n_seeded])
    themes.assemble(network, mentions, themes.theme_of_topic_)

    if rate is None:
        rate = (1 + decision.wording.n_texts / _TEXTS_TO_AGE) ** -0.5
    wording = continue_wording(
        decision.wording, tokens, rows, loss_for(target), seed, n_epochs, rate
    )
    low, high = decision.score_range
    if (rows.weights @ rows.label_weights).all():
        batch_low, batch_high = target.score_range(rows)
        low, high = np.fmin(low, batch_low), np.fmax(high, batch_high)
    return replace(decision, themes=themes, wording=wording, score_range=(low, high))
