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
    doc.is_small = True
    for r in range(response.n_rows):
        deepest = farthest = splat(0)
        for i from r * width <= i < (r + 1) * width by LANES:
            x = load(response.gates + i) * vexpm1(load(response.weights + i) * per_token)
            store(doc.delta + i, x)
            deepest, farthest = vmax(deepest, -x), vmax(farthest, vabs(x))
        doc.log_scale[r] = 0
        if lane_max(farthest) <= SMALL_LOG1P:
            continue
        doc.is_small = False
        if lane_max(deepest) < 0.9:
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
    cdef double largest = doc.log_a[0], total, log_g, softplus = 0
    cdef vec x, totals = splat(0)
    # p multiplies δ, which can reach exp(2 max |μ| / N).
    cdef double floor = LOG_PROBABILITY_FLOOR - 2 * min(response.largest_weight / doc.length, 20)
    for c in range(1, n_classes):
        largest = max(largest, doc.log_a[c])
    for c in range(n_classes):
        doc.p[c] = doc.log_a[c] - largest
    for c from 0 <= c < n_classes by LANES:
        x = vexp_above(load(doc.p + c), floor) * load(doc.is_class + c)
        store(doc.p + c, x)
        totals += x
    total = lane_sum(totals)
    for c from 0 <= c < n_classes by LANES:
        store(doc.p + c, load(doc.p + c) * splat(1 / total))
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


cdef inline void set_linear_scores(Document* doc, const Response* response) noexcept nogil:
    """row_values = μ_c · (z̄ ⊙ f). With b_c, that is the limit of log A_c in a long document."""
    cdef Py_ssize_t r
    dot_rows(doc.row_values, doc.coefficient_rows, response.n_rows, doc.topic_counts,
             response.width)
    for r from 0 <= r < response.n_rows by LANES:
        store(doc.row_values + r, load(doc.row_values + r) / splat(doc.length))


cdef inline void guess_softmax_pulls(Document* doc, const Response* response,
                                     const float* offsets) noexcept nogil:
    """One pull a row, as if every φ_n were z̄ and log A kept its last offset."""
    cdef Py_ssize_t r
    set_linear_scores(doc, response)
    for r in range(response.n_rows):
        doc.log_a[r] = offsets[r] + (response.intercepts[r] + doc.row_values[r])
    set_probabilities(doc, response)
    dot_rows(doc.row_values, doc.delta_rows, response.n_rows, doc.topic_counts, response.width)
    for r from 0 <= r < response.n_rows by LANES:
        store(doc.pull + r,
              load(doc.p + r) / (splat(1) + load(doc.row_values + r) / splat(doc.length)))


cdef inline vec log_and_invert(float* projections, vec x, bint is_small) noexcept nogil:
    """Returns log t, and leaves 1 / t in the projections' place."""
    cdef vec inverse
    x = vlog1p_small(x, &inverse) if is_small else vlog1p_inverse(x, &inverse)
    store(projections, inverse)
    return x


cdef inline vec read_softmax_lanes(Document* doc, float* projections, const float* pull,
                                   Py_ssize_t size, vec counts, vec normaliser) noexcept nogil:
    """As read_projections. Adds c_n log t_nc to row_sums."""
    cdef Py_ssize_t r, n_rows = doc.n_rows
    cdef float* sums = doc.row_sums
    cdef bint is_small = doc.is_small
    cdef vec x, pulled = splat(0)
    for r in range(n_rows):
        x = load(projections + r * size) * normaliser
        pulled += load(pull + r * size) * x
        store(sums + r * LANES, load(sums + r * LANES)
              + counts * log_and_invert(projections + r * size, x, is_small))
    return pulled


cdef inline void move_row_sums(Document* doc, const Response* response) noexcept nogil:
    add_lane_sums(doc.log_a, doc.row_sums, response.row_width)
    memset(doc.row_sums, 0, response.n_rows * LANES * sizeof(float))


cdef inline vec read_softmax_tail(Document* doc, float* projections,
                                  const float* pull) noexcept nogil:
    """Adds the tail's c_n log t_nc to log A. Returns the terms of Σ_n c_n Σ_r pull_rn φ_n · δ_r."""
    cdef Py_ssize_t r, n, n_entries = doc.entries.n - doc.tail
    cdef Py_ssize_t row_width = whole_vectors(doc.n_rows)
    cdef const float* counts = doc.entries.counts + doc.tail
    cdef const float* normalisers = doc.normalisers + doc.tail
    cdef bint is_small = doc.is_small
    cdef vec x, count, total, pulled = splat(0)
    for r from 0 <= r < row_width by LANES:
        total = splat(0)
        for n in range(n_entries):
            x = load(projections + n * row_width + r) * splat(normalisers[n])
            count = splat(counts[n])
            pulled += count * load(pull + n * row_width + r) * x
            total += count * log_and_invert(projections + n * row_width + r, x, is_small)
        add_to_doubles(doc.log_a + r, total)
    return pulled


cdef inline double evaluate_softmax(Document* doc, const Response* response) noexcept nogil:
    """Completes log A and the pulls, and returns the response."""
    cdef Py_ssize_t r
    if doc.tail:
        move_row_sums(doc, response)
    for r in range(response.n_rows):
        doc.log_a[r] += response.intercepts[r] + doc.log_scale[r] * doc.entries.length
    cdef double value = softmax_value(doc, response)
    for r from 0 <= r < response.n_rows by LANES:
        store(doc.pull_scales + r, load(doc.p + r))
    return value


cdef inline void add_softmax_tile(Document* doc, const Response* response,
                                  Py_ssize_t first) noexcept nogil:
    """Adds a tile's share of S_ck = Σ_n c_n φ_nk / t_nc to product_sum. Spends the pulls."""
    cdef Py_ssize_t r, n, size = tile_size(doc, first), row_width = response.row_width
    cdef float* pull = doc.pull + first * response.n_rows
    cdef vec scale
    if first == doc.tail:
        for n in range(tile_entries(doc, first)):
            scale = splat(doc.entries.counts[first + n] * doc.normalisers[first + n])
            for r from n * row_width <= r < (n + 1) * row_width by LANES:
                store(pull + r, load(pull + r) * scale)
    else:
        for n from 0 <= n < size by LANES:
            scale = load(doc.entries.counts + first + n) * load(doc.normalisers + first + n)
            for r in range(response.n_rows):
                store(pull + r * size + n, load(pull + r * size + n) * scale)
    cdef Scalars left = scalars(pull, 1, row_width) if first == doc.tail else scalars(pull, size, 1)
    add_phi_product(doc, left, response.n_rows, first, response.width)


cdef inline void add_softmax_statistics(const Document* doc, const Response* response,
                                        double weight, double* statistics) noexcept nogil:
    """Adds the value, slope and curvature in μ of p_c (S_ck expm1(μ_ck / N) − z̄_k μ_ck).

    That is what a softmax regression on z̄ misses of log A; see softmax_step.pxi.
    """
    cdef Py_ssize_t r, k, i, width = response.width, size = response.n_rows * width
    cdef vec per_token = splat(1 / doc.length), w, x, p_s, p_z, slope
    cdef vec log_scale, unscale
    for r in range(response.n_rows):
        log_scale = splat(doc.log_scale[r])
        w, unscale = splat(weight * doc.p[r]), vexp(-log_scale)
        for k from 0 <= k < width by LANES:
            i = r * width + k
            x = load(response.weights + i) * per_token
            p_s = w * load(doc.product_sum + i)
            p_z = w * per_token * load(doc.topic_counts + k)
            slope = p_s * vexp(x - log_scale) * per_token
            if response.learns_gates:
                add_to_doubles(statistics + i,
                               p_s * unscale * vexpm1(x) - p_z * load(response.weights + i))
            add_to_doubles(statistics + size + i, slope - p_z)
            add_to_doubles(statistics + 2 * size + i, slope * per_token)
