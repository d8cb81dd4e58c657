# The class response, and NCF's noise response as one more row:
#
#     δ_ck = f_k expm1(μ_ck / N)          ε_k = (1 − f_k) expm1(ν_k / N)
#     t_nc = 1 + φ_n · δ_c                u_n = 1 + φ_n · ε
#     log A_c = b_c + Σ_n c_n log t_nc    log G = Σ_n c_n log u_n
#
# Leaving a token out of the products h and g subtracts log t_nc from log A_c and log u_n from
# log G. What remains of them in the update is the pull: p_c / t_nc, and s / u_n.

cdef inline void set_direct_tilt(Document* doc, const Response* response) noexcept nogil:
    """direct = (μ_y ⊙ f + ν ⊙ (1 − f)) / N."""
    cdef Py_ssize_t k, label = <Py_ssize_t>doc.target * response.width
    cdef Py_ssize_t noise = response.n_classes * response.width
    cdef vec total
    for k from 0 <= k < response.width by LANES:
        total = load(response.weights + label + k) * load(response.gates + label + k)
        if response.n_rows > response.n_classes:
            total += load(response.weights + noise + k) * load(response.gates + noise + k)
        store(doc.direct + k, total * splat(1 / doc.length))


cdef inline void prepare_softmax(Document* doc, const Response* response) noexcept nogil:
    """Sets δ. It is kept apart from the 1 in t, which would swallow it in a long document.

    Where δ nears −1, t would cancel instead. There t = scale × (1 + φ · δ′), with the scale
    at the least 1 + δ_k so that δ′ ≥ 0; the tilt changes only by a constant in k.
    """
    cdef Py_ssize_t r, i, width = response.width
    cdef vec per_token = splat(1 / doc.length), one = splat(1), x, factor, deepest
    cdef vec farthest
    cdef float scale
    doc.n_rows = response.n_rows
    for r in range(response.n_rows):
        deepest = farthest = splat(0)
        for i from r * width <= i < (r + 1) * width by LANES:
            x = load(response.gates + i) * vexpm1(load(response.weights + i) * per_token)
            store(doc.delta + i, x)
            deepest, farthest = vmax(deepest, -x), vmax(farthest, vabs(x))
        doc.log_scale[r], doc.is_small[r] = 0, lane_max(farthest) <= SMALL_LOG1P
        if doc.is_small[r] or lane_max(deepest) < 0.9:
            continue
        deepest = -one
        for i from r * width <= i < (r + 1) * width by LANES:
            x = load(response.weights + i) * per_token
            factor = load(response.closed + i) + load(response.gates + i) * vexp(x)
            store(doc.delta + i, factor)
            deepest = vmax(deepest, -factor)
        scale = -lane_max(deepest)
        doc.log_scale[r] = log(scale)
        for i from r * width <= i < (r + 1) * width by LANES:
            store(doc.delta + i, load(doc.delta + i) * splat(1 / scale) - one)


cdef inline double set_probabilities(Document* doc, const Response* response) noexcept nogil:
    """p = softmax(log A) and s = σ(log G). Returns logsumexp(log A) + softplus(log G)."""
    cdef Py_ssize_t c, n_classes = response.n_classes
    cdef double largest = doc.log_a[0], total = 0, log_g, softplus = 0
    # p multiplies δ, which can reach exp(2 max |μ| / N).
    cdef double floor = LOG_PROBABILITY_FLOOR - 2 * min(response.largest_weight / doc.length, 20)
    for c in range(1, n_classes):
        largest = max(largest, doc.log_a[c])
    for c in range(n_classes):
        doc.p[c] = exp(max(doc.log_a[c] - largest, floor))
        total += doc.p[c]
    for c in range(n_classes):
        doc.p[c] *= 1 / total
    if response.n_rows > n_classes:
        log_g = doc.log_a[n_classes]
        softplus = log_add_exp(0, log_g)
        doc.p[n_classes] = exp(max(log_g - softplus, floor))
    return largest + log(total) + softplus


cdef inline double softmax_value(Document* doc, const Response* response) noexcept nogil:
    """The response, from log A and log G; sets p and s."""
    return (response.intercepts[<Py_ssize_t>doc.target]
            + dot(doc.direct, doc.topic_counts, response.width)
            - set_probabilities(doc, response))


cdef inline double linear_score(const Document* doc, const Response* response,
                                Py_ssize_t r) noexcept nogil:
    """b_c + μ_c · (z̄ ⊙ f), the limit of log A_c in a long document."""
    cdef Py_ssize_t k, row = r * response.width
    cdef vec total = splat(0)
    for k from 0 <= k < response.width by LANES:
        total += (load(response.weights + row + k) * load(response.gates + row + k)
                  * load(doc.topic_counts + k))
    return response.intercepts[r] + lane_sum(total) / doc.length


cdef inline void guess_softmax_pulls(Document* doc, const Response* response,
                                     const float* offsets) noexcept nogil:
    """One pull a row, as if every φ_n were z̄ and log A kept its last offset."""
    cdef Py_ssize_t r, width = response.width
    for r in range(response.n_rows):
        doc.log_a[r] = offsets[r] + linear_score(doc, response, r)
    set_probabilities(doc, response)
    for r in range(response.n_rows):
        doc.pull[r] = doc.p[r] / (
            1 + dot(doc.delta + r * width, doc.topic_counts, width) / doc.length)


cdef inline double evaluate_softmax(Document* doc, const Response* response) noexcept nogil:
    """From the projections, sets the pulls and returns the response."""
    cdef Py_ssize_t r, n, first, n_padded = doc.entries.n_padded
    cdef const float* counts = doc.entries.counts
    cdef const float* projections
    cdef float* pull
    cdef vec one = splat(1), x, inverse, log_product
    cdef bint is_small
    cdef double value
    for r in range(response.n_rows):
        projections, pull = doc.projections + r * n_padded, doc.pull + r * n_padded
        is_small = doc.is_small[r]
        doc.log_a[r] = response.intercepts[r] + doc.log_scale[r] * doc.entries.length
        for first from 0 <= first < n_padded by FLOAT_SUM_TERMS:
            log_product = splat(0)
            for n from first <= n < min(first + FLOAT_SUM_TERMS, n_padded) by LANES:
                x = load(projections + n)
                if is_small:
                    x = vlog1p_small(x, &inverse)
                else:
                    x, inverse = vlog1p(x), one / (one + x)
                log_product += load(counts + n) * x
                store(pull + n, inverse)
            doc.log_a[r] += lane_sum(log_product)
    value = softmax_value(doc, response)
    for r in range(response.n_rows):
        pull, x = doc.pull + r * n_padded, splat(doc.p[r])
        for n from 0 <= n < n_padded by LANES:
            store(pull + n, x * load(pull + n))
    return value


cdef inline void add_softmax_tile(Document* doc, const Response* response,
                                  Py_ssize_t first) noexcept nogil:
    """Adds a tile's share of p_c S_ck = Σ_n c_n pull_cn φ_nk to product_sum. Spends the pulls."""
    cdef Py_ssize_t r, n, n_padded = doc.entries.n_padded
    cdef vec scale
    for n from first <= n < first + tile_size(doc, first) by LANES:
        scale = load(doc.entries.counts + n) * load(doc.normalisers + n)
        for r in range(response.n_rows):
            store(doc.pull + r * n_padded + n, load(doc.pull + r * n_padded + n) * scale)
    add_phi_product(doc, scalars(doc.pull + first, n_padded, 1), response.n_rows, first,
                    response.width)


cdef inline void add_softmax_statistics(const Document* doc, const Response* response,
                                        double weight, double* statistics) noexcept nogil:
    """Adds the value, slope and curvature in μ of p_c (S_ck expm1(μ_ck / N) − z̄_k μ_ck).

    That is what a softmax regression on z̄ misses of log A; see softmax_step.pxi.
    """
    cdef Py_ssize_t r, k, i, width = response.width, size = response.n_rows * width
    cdef vec per_token = splat(1 / doc.length), w = splat(weight), x, p_s, p_z, slope
    cdef vec log_scale, unscale
    for r in range(response.n_rows):
        log_scale = splat(doc.log_scale[r])
        unscale = vexp(-log_scale)
        for k from 0 <= k < width by LANES:
            i = r * width + k
            x = load(response.weights + i) * per_token
            p_s = w * load(doc.product_sum + i)
            p_z = splat(weight * doc.p[r] / doc.length) * load(doc.topic_counts + k)
            slope = p_s * vexp(x - log_scale) * per_token
            if response.learns_gates:
                add_to_doubles(statistics + i,
                               p_s * unscale * vexpm1(x) - p_z * load(response.weights + i))
            add_to_doubles(statistics + size + i, slope - p_z)
            add_to_doubles(statistics + 2 * size + i, slope * per_token)
