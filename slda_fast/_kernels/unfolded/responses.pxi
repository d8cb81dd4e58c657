# The losses of the network's scores s = η z̄ + b. Each function turns the scores into the gradient
# of its weighted loss in them, and returns the weighted log-likelihood of the targets y.

from libc.math cimport logf


cdef inline float softmax_residuals(float* scores, Py_ssize_t n_classes, Py_ssize_t label,
                                    float weight, const float* soft_label) noexcept nogil:
    """The gradient is softmax(s) − y, where y is `soft_label` if there is one."""
    cdef Py_ssize_t c
    cdef vec largest = splat(-1e30), total = splat(0)
    cdef float log_likelihood = 0
    for c in range(n_classes, whole_vectors(n_classes)):
        scores[c] = -1e30
    for c from 0 <= c < n_classes by LANES:
        largest = vmax(largest, load(scores + c))
    cdef float shift = lane_max(largest)
    if soft_label == NULL:
        log_likelihood = scores[label] - shift
    else:
        for c in range(n_classes):
            log_likelihood += soft_label[c] * (scores[c] - shift)
    for c from 0 <= c < n_classes by LANES:
        store(scores + c, vexp(load(scores + c) - splat(shift)))
        total += load(scores + c)
    cdef float normaliser = lane_sum(total)
    for c from 0 <= c < n_classes by LANES:
        store(scores + c, load(scores + c) * splat(1 / normaliser))
    if soft_label == NULL:
        scores[label] -= 1
    else:
        for c in range(n_classes):
            scores[c] -= soft_label[c]
    for c from 0 <= c < n_classes by LANES:
        store(scores + c, load(scores + c) * splat(weight))
    return weight * (log_likelihood - logf(normaliser))


cdef inline float gaussian_residuals(float* scores, Py_ssize_t n_outputs, const float* targets,
                                     const float* weights, float batch_size) noexcept nogil:
    """Each output's loss is (s − y)² / 2, and its gradient is s − y."""
    cdef Py_ssize_t c
    cdef float residual, weight, log_likelihood = 0
    for c in range(n_outputs):
        residual, weight = scores[c] - targets[c], weights[c] / batch_size
        scores[c] = residual * weight
        log_likelihood += weight * <float>(-0.5 * residual * residual)
    return log_likelihood


cdef inline float logistic_residuals(float* scores, Py_ssize_t n_outputs, const float* targets,
                                     const float* weights, float batch_size) noexcept nogil:
    """Each output's loss is log(1 + eˢ) − y s, and its gradient is σ(s) − y.

    With e = exp(−|s|), which cannot overflow, log(1 + eˢ) = max(s, 0) + log(1 + e).
    """
    cdef Py_ssize_t c
    cdef vec s, y, weight, e, sigmoid, total = splat(0)
    for c from 0 <= c < n_outputs by LANES:
        s, y = load(scores + c), load_first(targets + c, n_outputs - c)
        weight = load_first(weights + c, n_outputs - c) / splat(batch_size)
        e = vexp(-vabs(s))
        sigmoid = if_less(s, splat(0), e, splat(1)) / (splat(1) + e)
        store(scores + c, weight * (sigmoid - y))
        total += weight * (y * s - vmax(s, splat(0)) - vlog1p(e))
    return lane_sum(total)


cdef inline vec load_first(const float* values, Py_ssize_t n) noexcept nogil:
    """Reads no more than n values, and fills the other lanes with 0."""
    if n >= LANES:
        return load(values)
    cdef vec first = splat(0)
    memcpy(&first, values, n * sizeof(float))
    return first
