"""The equations of wording.pxi, with dense float64 arrays."""

import numpy as np
from scipy.special import expit, log_softmax, softmax

SOFTMAX, SQUARED, LOGISTIC = range(3)


def sublinear(counts):
    return np.where(counts > 0, 1 + np.log(np.maximum(counts, 1.0)), 0)


def inputs(values, features, model):
    """Documents × rows of the table: x."""
    has = np.zeros((values.shape[1], features.n_features))
    for word in range(features.n_words):
        for row in features.rows[features.starts[word] : features.starts[word + 1]]:
            has[word, row] += 1
    has[features.n_words :, features.pairs] = np.eye(features.n_pairs)
    lengths = np.sqrt(values**2 @ model.squared_norms)[:, None]
    z = (values[:, : features.n_words] * model.vector_weights) @ features.vectors
    z_lengths = np.linalg.norm(z, axis=1, keepdims=True)
    return np.hstack(
        [values @ has / np.where(lengths, lengths, 1), z / np.where(z_lengths, z_lengths, 1)]
    )


def loss(kind, scores, targets, weights):
    if kind == SOFTMAX:
        return -weights[0] * log_softmax(scores)[int(targets[0])]
    if kind == SQUARED:
        return weights @ (scores - targets) ** 2 / 2
    return weights @ (np.logaddexp(0, scores) - targets * scores)


def gradient(kind, scores, targets, weights):
    if kind == SOFTMAX:
        return weights[0] * (softmax(scores) - np.eye(len(scores))[int(targets[0])])
    return weights * ((scores if kind == SQUARED else expit(scores)) - targets)


def descend(kind, x, table, intercept, feature_rates, plan):
    """The table, the intercept and the sum of the losses, after the plan's steps."""
    table, intercept, total = table.astype(float), intercept.astype(float), 0
    for row, rate, targets, weights in zip(*plan[:4], strict=True):
        scores = x[row] @ table + intercept
        if kind == SOFTMAX:
            scores[int(targets[0])] -= plan.margin
        total += loss(kind, scores, targets, weights)
        spread = plan.intercept_rate + feature_rates @ x[row] ** 2
        step = (
            rate / (1 + plan.curvature * rate * spread) * gradient(kind, scores, targets, weights)
        )
        table -= np.outer(feature_rates * x[row], step)
        intercept -= plan.intercept_rate * step
    return table, intercept, total
