# The softmax response where exp(μ / N) is past float32's range, which takes a very short
# document. It works in float64 with t in log space. The tilt no longer factors through δ, so
# it is written out whole: δ is the identity, and there is a row of pulls for each topic.

cdef enum:
    # |μ| / N up to which δ′ < e^40, so that φ's floor adds nothing to t.
    NARROW_RANGE = 20
    # A pull of e^14 already makes φ zero.
    LOG_LARGEST_PULL = 14


cdef inline bint is_wide(const Response* response, double length) noexcept nogil:
    return response.kind == SOFTMAX and response.largest_weight > NARROW_RANGE * max(length, 1)


cdef void prepare_wide(Document* doc, const Response* response) noexcept nogil:
    """log_factors = log(1 + δ)."""
    cdef Py_ssize_t r, k, i, n_topics = response.n_topics, width = response.width
    memset(doc.delta, 0, n_topics * width * sizeof(float))
    for k in range(n_topics):
        doc.delta[k * width + k] = doc.pull_scales[k] = 1
        for r in range(response.n_rows):
            i = r * width + k
            doc.log_factors[r * n_topics + k] = log_add_exp(
                log(response.closed[i]), log(response.gates[i]) + response.weights[i] / doc.length)


cdef void keep_log_phi(Document* doc, const Response* response, Py_ssize_t first) noexcept nogil:
    """Normalises a tile of phi that still holds logarithms, into log_phi."""
    cdef Py_ssize_t n, k, size = tile_size(doc, first), n_topics = response.n_topics
    cdef const float* tile = doc.phi + first * response.width
    cdef double log_total
    for n in range(min(size, doc.entries.n - first)):
        log_total = -INFINITY
        for k in range(n_topics):
            log_total = log_add_exp(log_total, tile[k * size + n])
        for k in range(n_topics):
            doc.log_phi[(first + n) * n_topics + k] = tile[k * size + n] - log_total


cdef double evaluate_wide(Document* doc, const Response* response) noexcept nogil:
    """pull_kn = Σ_r p_r (1 + δ_rk) / t_nr. Returns the response."""
    cdef Py_ssize_t r, n, k, n_topics = response.n_topics, n_entries = doc.entries.n
    cdef double log_t, value, log_p_over_t
    for r in range(response.n_rows):
        doc.log_a[r] = response.intercepts[r]
        for n in range(n_entries):
            log_t = -INFINITY
            for k in range(n_topics):
                log_t = log_add_exp(
                    log_t, doc.log_phi[n * n_topics + k] + doc.log_factors[r * n_topics + k])
            doc.log_t[r * n_entries + n] = log_t
            doc.log_a[r] += doc.entries.counts[n] * log_t
    value = softmax_value(doc, response)

    memset(doc.pull, 0, n_topics * doc.entries.n_padded * sizeof(float))
    for r in range(response.n_rows):
        for n in range(n_entries):
            log_p_over_t = log_probability(doc, response, r) - doc.log_t[r * n_entries + n]
            for k in range(n_topics):
                tile_cell(doc, doc.pull, n_topics, k, n)[0] += exp(
                    min(log_p_over_t + doc.log_factors[r * n_topics + k], LOG_LARGEST_PULL))
    return value


cdef double log_probability(const Document* doc, const Response* response,
                            Py_ssize_t r) noexcept nogil:
    """log p_c or log s, free of the floor under doc.p: here 1 / t can outweigh it."""
    cdef Py_ssize_t c
    cdef double log_total = -INFINITY
    if r == response.n_classes:
        return -log_add_exp(0, -doc.log_a[r])
    for c in range(response.n_classes):
        log_total = log_add_exp(log_total, doc.log_a[c])
    return doc.log_a[r] - log_total


cdef void add_wide_statistics(const Document* doc, const Response* response, double weight,
                              double* statistics) noexcept nogil:
    """As add_softmax_statistics."""
    cdef Py_ssize_t r, k, n, i, size = response.n_rows * response.width
    cdef double log_p, log_p_s, p_z, grown
    for r in range(response.n_rows):
        log_p = log_probability(doc, response, r)
        for k in range(response.n_topics):
            i = r * response.width + k
            log_p_s = -INFINITY
            for n in range(doc.entries.n):
                log_p_s = log_add_exp(
                    log_p_s, log_p + log(doc.entries.counts[n])
                    + doc.log_phi[n * response.n_topics + k] - doc.log_t[r * doc.entries.n + n])
            p_z = doc.p[r] * doc.topic_counts[k] / doc.length
            grown = exp(log_p_s + response.weights[i] / doc.length)
            if response.learns_gates:
                statistics[i] += weight * (grown - exp(log_p_s) - p_z * response.weights[i])
            statistics[size + i] += weight * (grown / doc.length - p_z)
            statistics[2 * size + i] += weight * grown / (doc.length * doc.length)
