# What the network's scores, η z̄ + b, say of a label. Each response turns the scores into the
# gradient of its loss in them, and returns the label's log-likelihood.

from libc.math cimport logf


cdef inline float softmax_residuals(float* scores, Py_ssize_t n_classes, Py_ssize_t label,
                                    const float* soft_label) noexcept nogil:
    """ŷ − y, where y is `soft_label` if there is one."""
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
    return log_likelihood - logf(normaliser)


cdef inline float gaussian_residual(float* score, float target) noexcept nogil:
    """Unit variance, less the constant."""
    score[0] -= target
    return -0.5 * score[0] * score[0]
