# What the supervised update asks of a response, and which code answers.

from libc.math cimport INFINITY, M_PI, exp, fabs, log, log1p

cdef enum:
    # Classes less likely than e^-30 add nothing to a tilt but denormals.
    LOG_PROBABILITY_FLOOR = -30
    # A float32 sum takes this many tiles before it is moved to float64.
    FLOAT_SUM_TILES = 16


cdef inline double log_add_exp(double a, double b) noexcept nogil:
    if a == b:  # also where both are −∞
        return a + log(2)
    return max(a, b) + log1p(exp(-fabs(a - b)))


include "softmax_response.pxi"
include "wide_response.pxi"
include "gaussian_response.pxi"


cdef Response view_response(arrays) except *:
    """Pointers into a ResponseArrays, valid while it lives."""
    cdef const float[:, ::1] weights = arrays.weights, gates = arrays.gates, closed = arrays.closed
    cdef const double[::1] intercepts = arrays.intercepts
    return Response(
        GAUSSIAN if arrays.n_classes == 0 else SOFTMAX, arrays.n_topics, weights.shape[1],
        weights.shape[0], arrays.n_classes, whole_vectors(weights.shape[0]), &weights[0, 0],
        &gates[0, 0], &closed[0, 0], &intercepts[0], arrays.largest_weight, arrays.variance,
        arrays.learns_gates)


cdef inline void transpose_delta(Document* doc, const Response* response) noexcept nogil:
    cdef Py_ssize_t row_width = whole_vectors(doc.n_rows)
    transpose_rows(doc.delta_columns, row_width, doc.delta_rows, row_width, response.width)


cdef inline void prepare_response(Document* doc, const Response* response,
                                  const float* offsets) noexcept nogil:
    """Sets n_rows, δ and the direct tilt, and guesses one pull a row from the topic counts."""
    if response.kind == GAUSSIAN:
        prepare_gaussian(doc, response)
        transpose_delta(doc, response)
        guess_gaussian_pull(doc, response)
        return
    doc.n_rows = response.n_topics if doc.is_wide else response.n_rows
    set_direct_tilt(doc, response)
    if doc.length != doc.delta_length:
        if doc.is_wide:
            prepare_wide(doc, response)
        else:
            prepare_softmax(doc, response)
        transpose_delta(doc, response)
        doc.delta_length = doc.length
    if doc.is_wide:
        memcpy(doc.pull, doc.direct, doc.n_rows * sizeof(float))  # no tilt in all
    else:
        guess_softmax_pulls(doc, response, offsets)


cdef inline vec read_projections(Document* doc, const Response* response, float* projections,
                                 const float* pull, Py_ssize_t size, vec counts,
                                 vec normaliser) noexcept nogil:
    """Takes in the projections of a vector of entries. Returns Σ_r pull_rn φ_n · δ_r."""
    cdef Py_ssize_t i
    cdef vec x, pulled = splat(0)
    if response.kind == SOFTMAX and not doc.is_wide:
        return read_softmax_lanes(doc, projections, pull, size, counts, normaliser)
    for i from 0 <= i < doc.n_rows * size by size:
        x = load(projections + i) * normaliser
        store(projections + i, x)
        pulled += load(pull + i) * x
    return pulled


cdef inline double evaluate_response(Document* doc, const Response* response) noexcept nogil:
    if response.kind == GAUSSIAN:
        return evaluate_gaussian(doc, response)
    return evaluate_wide(doc, response) if doc.is_wide else evaluate_softmax(doc, response)


cdef inline void add_response_tile(Document* doc, const Response* response,
                                   Py_ssize_t first) noexcept nogil:
    if response.kind == GAUSSIAN:
        add_gaussian_tile(doc, response, first)
    elif not doc.is_wide:
        add_softmax_tile(doc, response, first)


cdef inline void add_response_statistics(Document* doc, const Response* response, double weight,
                                         double* statistics, float* offsets) noexcept nogil:
    cdef Py_ssize_t r
    if doc.entries.n == 0:
        memset(doc.product_sum, 0, product_rows(response) * response.width * sizeof(float))
    if response.kind == GAUSSIAN:
        add_gaussian_statistics(doc, response, weight, statistics)
        return
    if doc.is_wide:
        add_wide_statistics(doc, response, weight, statistics)
    else:
        add_softmax_statistics(doc, response, weight, statistics)
    set_linear_scores(doc, response)
    for r in range(response.n_rows):
        offsets[r] = doc.log_a[r] - (response.intercepts[r] + doc.row_values[r])


cdef inline Py_ssize_t product_rows(const Response* response) noexcept nogil:
    return response.n_topics if response.kind == GAUSSIAN else response.n_rows
