"""Teach a fitted ThemeModel's parts one more batch of texts, for `partial_fit` and `update`."""

from __future__ import annotations

import copy
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slda_fast._execution import Rows, open_corpus
from slda_fast._models.decision import Decision
from slda_fast._targets import Labels, Target, fit_target, named_target, text_labels
from slda_fast._text.tokens import Tokens
from slda_fast._themes import Mentions
from slda_fast._themes.network import ThemeNetwork
from slda_fast._themes.rehearsal import Rehearsal
from slda_fast._unfolded.losses import loss_for
from slda_fast._wording.term import in_half_precision
from slda_fast._wording.updates import continue_wording

# With fewer texts, a batch says too little of where a mention begins.
_LEAST_TEXTS_FOR_MENTIONS = 200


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
) -> Decision:
    """A copy whose themes and wording have learnt from the batch.

    `target` encoded the `rows`, and has the outputs of the decision's own.
    """
    earlier, n_earlier = decision.themes.target_, decision.wording.n_texts
    is_used = rows.labelled & (rows.weights > 0)
    low, high = decision.score_range
    if (rows.weights @ rows.label_weights).all():
        batch_low, batch_high = target.score_range(rows)
        low, high = np.fmin(low, batch_low), np.fmax(high, batch_high)
    if not target.is_rate:
        varies = np.atleast_1d(np.less(*decision.score_range))
        decision, target, rows = _restandardised(decision, rows, varies)
    elif (is_first := target.is_seen & ~earlier.is_seen).any():
        decision = _with_first_rows(decision, is_first)
    rehearsal = Rehearsal.plan(earlier, rows[is_used], n_earlier)

    themes, wording = copy.copy(decision.themes), decision.wording
    network, mentions = copy.copy(themes.network_), themes.mentions_
    share = _continue_network(network, counts, target, rows, seed, rehearsal)
    if not rehearsal.is_fair:
        # Its rate had the root of the step, and this is the other root.
        _draw_back(network, themes.network_, float(rehearsal.step(share)) ** 0.5)
    used = counts[rows.weights > 0]
    if used.shape[0] >= _LEAST_TEXTS_FOR_MENTIONS:
        moved = mentions.toward(Mentions.fit(network.components_, used), share)
        mentions = moved.with_first(mentions[: network.n_seeded])
    themes.assemble(network, mentions, themes.theme_of_topic_)
    if is_used.any():
        batch = tokens[is_used], rows[is_used]
        wording = continue_wording(wording, *batch, loss_for(target), seed, rehearsal)
    # The blend's scale was calibrated on rows unlike these, so it fades by their share.
    total = decision.network_weight + wording.scale
    fading = total**-rehearsal.batch_share if rehearsal.rehearsed and not target.is_rate else 1
    wording = replace(wording, scale=fading * wording.scale)
    return Decision(themes, wording, fading * decision.network_weight, (low, high))


def _continue_network(
    network: ThemeNetwork,
    counts: sparse.csr_matrix,
    target: Target,
    rows: Rows,
    seed: int,
    rehearsal: Rehearsal,
) -> float:
    """Trains the network in place. Returns the batch's share of all the texts so far."""
    with open_corpus(counts, rows, network.n_jobs) as batch:
        if not rehearsal.n_texts:
            return network.continue_with(batch, batch, 0, target, seed)
        made_up, labels = rehearsal.texts_of_topics(network, np.random.default_rng(seed))
        labels = replace(labels, weights=labels.weights * network._kept_statistics().mean_weight)
        mixed = sparse.vstack([counts, made_up], format="csr"), Rows.joined([rows, labels])
        with open_corpus(*mixed, network.n_jobs) as corpus:
            return network.continue_with(batch, corpus, rehearsal.rehearsed, target, seed)


def _draw_back(network: ThemeNetwork, start: ThemeNetwork, kept: float) -> None:
    """Keeps only this share of the network's move from `start`."""
    for name in "components_", "_coef_", "_intercept_":
        before, after = getattr(start, name), getattr(network, name)
        setattr(network, name, before + kept * (after - before))
    network._set_target(network.target_)
    network._prepare_inference()


def _with_first_rows(decision: Decision, is_first: NDArray[np.bool_]) -> Decision:
    """An output that gets its first rows starts from the mean of those that have had some.

    Training has pushed it far down until now.
    """
    is_seen = decision.themes.target_.is_seen

    def restarted(values: NDArray[Any], axis: int) -> NDArray[Any]:
        values = values.copy()
        by_output = np.moveaxis(values, axis, 0)
        total = by_output[is_seen].sum(axis=0, dtype=np.float32)
        by_output[is_first] = total / max(is_seen.sum(), 1)
        return values

    network, wording = decision.themes.network_, decision.wording
    return _with_coefficients(
        decision,
        restarted(network._coef_, 1),
        restarted(network._intercept_, 1),
        restarted(wording.weights, 1),
        restarted(wording.trained_intercept, 0),
    )


def _restandardised(
    decision: Decision, rows: Rows, varies: NDArray[np.bool_]
) -> tuple[Decision, Target, Rows]:
    """Numbers are standardised by all the rows so far. No prediction changes.

    `varies` marks the outputs whose earlier labels were not all the same.
    """
    network, wording = decision.themes.network_, decision.wording
    weights = rows.weights[:, None] * rows.label_weights
    sizes = np.count_nonzero(weights, axis=0)
    weights *= sizes / (sizes + wording.n_texts).clip(1) / weights.sum(axis=0).clip(1e-300)
    earlier_share = 1 - weights.sum(axis=0)
    means = (weights * rows.targets).sum(axis=0)
    squares = (weights * (rows.targets - means) ** 2).sum(axis=0)
    scales = np.sqrt(squares + earlier_share * (varies + means**2))
    scales[scales == 0] = 1
    target = decision.themes.target_.restandardised(means, scales)
    rows = replace(rows, targets=(rows.targets - means) / scales * (rows.label_weights > 0))

    factors, shifts = varies / scales, -means / scales
    coef, intercept = network._coef_.copy(), network._intercept_.copy()
    of_network = shifts / network._score_scale_
    of_wording = (shifts - decision.network_weight * of_network) / wording.scale
    coef[0], intercept[0] = coef[0] * factors[:, None], intercept[0] * factors + of_network
    table = in_half_precision(wording.weights * factors.astype(np.float32))
    first = (wording.trained_intercept * factors + of_wording).astype(np.float32)
    return _with_coefficients(decision, coef, intercept, table, first), target, rows


def _with_coefficients(
    decision: Decision,
    coef: NDArray[Any],
    intercept: NDArray[Any],
    weights: NDArray[np.float16],
    trained_intercept: NDArray[np.float32],
) -> Decision:
    """A copy to go on training, with the network's arrays and the wording's replaced."""
    themes = copy.copy(decision.themes)
    themes.network_ = network = copy.copy(themes.network_)
    network._coef_, network._intercept_ = coef, intercept
    wording = replace(decision.wording, weights=weights, trained_intercept=trained_intercept)
    return replace(decision, themes=themes, wording=wording)
