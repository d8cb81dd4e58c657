# The label-aware update of a document's φ and γ:
#
#     φ_nk ∝ exp(E log β_nk + ψ(γ_k) + w tilt_nk)          γ = α + Σ_n c_n φ_n
#
# Moving every token at once can overshoot. So the exponent moves a step of the way, which
# halves when the bound falls or γ turns back. The exponent is linear in a Tilt, so a step
# mixes two of those, and no earlier φ is kept.

cdef enum:
    # φ stops at e^-60 of its largest element, well above the denormals.
    LOG_PHI_FLOOR = -60
    MOST_HALVINGS = 30


cdef inline double sweep_tile(Document* doc, const Response* response, const Tilt* tilt,
                              Py_ssize_t n_pulls, Py_ssize_t first) noexcept nogil:
    """Sets a tile's φ, adds its topic counts, and gives its projections to the response.

    Returns Σ_n c_n (log normaliser + Σ_r pull_rn φ_n · δ_r). Where the pulls are zero,
    n_pulls = 0 saves the first product.
    """
    cdef Py_ssize_t n_rows = doc.n_rows, n_topics = response.n_topics, width = response.width
    cdef Py_ssize_t v, n, k, size = tile_size(doc, first)
    cdef const float* pull = tilt.pull + first * n_rows
    cdef float* phi = doc.phi + first * width
    cdef float* projections = doc.pull + first * n_rows
    cdef vec largest[TILE_VECTORS]
    cdef vec totals[TILE_VECTORS]
    cdef vec normaliser, counts, bound = splat(0)

    set_exponents(phi, Exponents(doc.log_beta + first * width, tilt.base, doc.delta, width, pull,
                                 n_pulls, &doc.lookahead),
                  n_topics, size, largest)
    if doc.is_wide:
        keep_log_phi(doc, response, first)
    exponentiate(phi, n_topics, size, largest, LOG_PHI_FLOOR, totals)
    project(projections, doc.delta_columns, whole_vectors(n_rows), phi, n_rows, n_topics, size,
            &doc.lookahead)

    for v in range(size // LANES):
        n = v * LANES
        counts, normaliser = load(doc.entries.counts + first + n), splat(1) / totals[v]
        store(doc.normalisers + first + n, normaliser)
        store(doc.tile_weights + n, counts * normaliser)
        bound += counts * (largest[v] + vlog(totals[v]) + read_projections(
            doc, response, projections + n, pull + n, size, counts, normaliser))
    if first // TILE % FLOAT_SUM_TILES == FLOAT_SUM_TILES - 1:
        move_row_sums(doc, response)
    point_at_rows(doc, phi, size, n_topics)
    dot_rows(doc.tile_counts, doc.tile_rows, width, doc.tile_weights, size)
    for k from 0 <= k < width by LANES:
        store(doc.topic_counts + k, load(doc.topic_counts + k) + load(doc.tile_counts + k))
    return lane_sum(bound)


cdef inline double sweep_tail(Document* doc, const Response* response, const Tilt* tilt,
                              Py_ssize_t n_pulls) noexcept nogil:
    """sweep_tile with the topics, and then the rows, across the lanes. Only for a softmax."""
    cdef Py_ssize_t n, k, first = doc.tail, n_entries = doc.entries.n - first
    cdef Py_ssize_t width = response.width, row_width = whole_vectors(doc.n_rows)
    cdef const float* log_beta = doc.log_beta + first * width
    cdef const float* pull = tilt.pull + first * doc.n_rows
    cdef const float* base = tilt.base
    cdef const float* is_topic = doc.is_topic
    cdef float* phi = doc.phi + first * width
    cdef float* projections = doc.pull + first * doc.n_rows
    cdef float* largest = doc.tail_largest
    cdef float* totals = doc.tail_totals
    cdef const float* rows[LANES]
    cdef vec x, top, total, counts, bound

    multiply(phi, width, scalars(pull, row_width, 1), doc.delta, width, n_entries, n_pulls, width,
             &doc.lookahead)
    for n in range(n_entries):
        rows[n], top = phi + n * width, splat(-1e30)
        for k from 0 <= k < width by LANES:
            x = load(base + k) - load(phi + n * width + k) + load(log_beta + n * width + k)
            store(phi + n * width + k, x)
            top = vmax(top, x)
        largest[n] = lane_max(top)
    for n in range(n_entries):
        top, total = splat(largest[n]), splat(0)
        for k from 0 <= k < width by LANES:
            x = vexp_rough(load(phi + n * width + k) - top, LOG_PHI_FLOOR) * load(is_topic + k)
            store(phi + n * width + k, x)
            total += x
        totals[n] = lane_sum(total)
    multiply(projections, row_width, scalars(phi, width, 1), doc.delta_columns, row_width,
             n_entries, response.n_topics, row_width, &doc.lookahead)

    # Past the entries, the counts are 0 and the totals are any earlier tail's.
    counts, total = load(doc.entries.counts + first), vmax(load(totals), splat(0.5))
    store(doc.normalisers + first, splat(1) / total)
    store(doc.tile_weights, counts / total)
    bound = counts * (load(largest) + vlog(total))
    add_rows(doc.topic_counts, rows, n_entries, doc.tile_weights, width)
    return lane_sum(bound + read_softmax_tail(doc, projections, pull))


cdef double sweep(Document* doc, const Response* response, const Tilt* tilt, Py_ssize_t n_pulls,
                  const float* prior, double label_weight) noexcept nogil:
    """Sets φ from the tilt, and all that follows from φ. Returns the document's bound.

    Σ_k φ_nk (log β_nk − log φ_nk) is the log normaliser less φ_n · (base − Σ_r pull_rn δ_r),
    so the bound needs no logarithm for each entry and topic.
    """
    cdef Py_ssize_t first, width = response.width
    cdef double bound = 0
    memset(doc.topic_counts, 0, width * sizeof(float))
    memset(doc.log_a, 0, response.row_width * sizeof(double))
    for first from 0 <= first < doc.tail by TILE:
        bound += sweep_tile(doc, response, tilt, n_pulls, first)
    if doc.tail < doc.entries.n:
        bound += sweep_tail(doc, response, tilt, n_pulls)
    bound += log_gamma_ratio(prior, doc.log_gammas, doc.topic_counts, width)
    bound -= dot(tilt.base, doc.topic_counts, width)
    if doc.n_rows:
        bound += label_weight * evaluate_response(doc, response)
    return bound


cdef inline void mix(float* out, const float* origin, const float* goal, float goal_scale,
                     float step, Py_ssize_t size) noexcept nogil:
    """out = origin + step × (goal_scale × goal − origin)."""
    cdef Py_ssize_t i
    for i from 0 <= i < size by LANES:
        store(out + i, splat(1 - step) * load(origin + i)
              + splat(step * goal_scale) * load(goal + i))


cdef inline void mix_pulls(float* out, const float* origin, const Document* doc,
                           float label_weight, float step) noexcept nogil:
    """mix, toward w × the response's pulls."""
    cdef Py_ssize_t _entry, first, size, r, i = 0, n_rows = doc.n_rows
    cdef const float* goal = doc.pull
    cdef const float* scales = doc.pull_scales
    cdef vec kept = splat(1 - step), scale = splat(step * label_weight)
    for first from 0 <= first < doc.tail by TILE:
        size = tile_size(doc, first)
        for r in range(n_rows):
            mix(out + i, origin + i, goal + i, label_weight * scales[r], step, size)
            i += size
    for _entry in range(doc.tail, doc.entries.n):
        for r from 0 <= r < n_rows by LANES:
            store(out + i, kept * load(origin + i) + scale * load(scales + r) * load(goal + i))
            i += LANES


cdef inline void set_base(float* base, const Document* doc, const float* prior,
                          float label_weight, Py_ssize_t width) noexcept nogil:
    """base = ψ(γ) + w × direct, less ψ's maximum."""
    cdef Py_ssize_t k
    cdef vec largest = splat(-1e30)
    for k from 0 <= k < width by LANES:
        store(base + k, vdigamma(load(prior + k) + load(doc.topic_counts + k)))
        largest = vmax(largest, load(base + k))
    largest = splat(lane_max(largest))
    for k from 0 <= k < width by LANES:
        store(base + k, load(base + k) - largest + splat(label_weight) * load(doc.direct + k))


cdef struct Search:
    Tilt accepted, trial
    float* topic_counts  # of the accepted tilt
    float* last_move  # of those counts
    Py_ssize_t max_sweeps
    float tolerance
    float resuming_step  # 0 to start from a guess
    int64_t swept_entries


cdef double start_from_guess(Document* doc, const Response* response, Search* search,
                             const float* prior, double label_weight) noexcept nogil:
    """The guessed pulls are the same for every entry, so they join the base."""
    cdef Py_ssize_t r
    set_base(search.accepted.base, doc, prior, label_weight, response.width)
    for r in range(doc.n_rows):
        doc.pull[r] *= -label_weight
    add_rows(search.accepted.base, doc.delta_rows, doc.n_rows, doc.pull, response.width)
    return sweep(doc, response, &search.accepted, 0, prior, label_weight)


cdef double start_from_counts(Document* doc, const Response* response, Search* search,
                              const float* prior, double label_weight) noexcept nogil:
    """Scales the base until φ has the topic counts that the last E-step left.

    A guess can throw a document into a worse optimum than it was in; this cannot move γ or z̄.
    """
    cdef Py_ssize_t _sweep, k, width = response.width
    cdef float* base = search.accepted.base
    cdef vec goal, error, least = splat(1e-20)
    cdef double bound = 0
    memcpy(search.topic_counts, doc.topic_counts, width * sizeof(float))
    for k from 0 <= k < width by LANES:
        store(base + k, vlog(vmax(load(doc.topic_counts + k), least)))
    for _sweep in range(search.max_sweeps + 1):
        if _sweep:
            for k from 0 <= k < width by LANES:
                goal = vmax(load(search.topic_counts + k), least)
                store(base + k, load(base + k) + vlog(goal)
                      - vlog(vmax(load(doc.topic_counts + k), least)))
        bound = sweep(doc, response, &search.accepted, 0, prior, label_weight)
        error = splat(0)
        for k from 0 <= k < width by LANES:
            error += vabs(load(doc.topic_counts + k) - load(search.topic_counts + k))
        if lane_sum(error) <= 1e-5 * doc.entries.length:
            break
    return bound


cdef double converge(Document* doc, const Response* response, Search* search,
                     const float* prior, double label_weight) noexcept nogil:
    """Sweeps from doc.topic_counts and the guessed pulls. Returns the last bound."""
    cdef Py_ssize_t _sweep, k, width = response.width
    cdef Py_ssize_t n_pulls = count_pulls(doc), halvings = 0
    cdef double bound, gain, rounding
    cdef float step = 1
    cdef bint is_accepted = True
    cdef vec move, distance, turn

    memset(search.accepted.pull, 0, n_pulls * sizeof(float))
    memset(search.last_move, 0, width * sizeof(float))
    if search.resuming_step:
        step = search.resuming_step
        bound = start_from_counts(doc, response, search, prior, label_weight)
    else:
        bound = start_from_guess(doc, response, search, prior, label_weight)

    for _sweep in range(search.max_sweeps):
        if is_accepted:
            memcpy(search.topic_counts, doc.topic_counts, width * sizeof(float))
            set_base(search.trial.base, doc, prior, label_weight, width)
            mix(search.trial.base, search.accepted.base, search.trial.base, 1, step, width)
            mix_pulls(search.trial.pull, search.accepted.pull, doc, label_weight, step)
        else:
            mix(search.trial.base, search.accepted.base, search.trial.base, 1, 0.5, width)
            mix(search.trial.pull, search.accepted.pull, search.trial.pull, 1, 0.5, n_pulls)
        gain = sweep(doc, response, &search.trial, doc.n_rows, prior, label_weight) - bound
        search.swept_entries += doc.entries.n

        # A fall within float32's rounding is no fall. Terms as large as μ cancel in the bound.
        rounding = 1e-6 * (fabs(bound) + doc.length
                           + label_weight * (response.largest_weight if doc.is_wide else 1))
        is_accepted = gain >= -rounding
        if not is_accepted:
            step, halvings = step / 2, halvings + 1
            if halvings > MOST_HALVINGS:
                break
            continue
        search.accepted, search.trial, halvings = search.trial, search.accepted, 0
        bound, distance, turn = bound + gain, splat(0), splat(0)
        for k from 0 <= k < width by LANES:
            move = load(doc.topic_counts + k) - load(search.topic_counts + k)
            distance += vabs(move)
            turn += move * load(search.last_move + k)
            store(search.last_move + k, move)
        # Under a large μ, the bound can still be climbing when γ has stopped.
        if max(lane_sum(distance), gain - rounding) <= search.tolerance * step:
            break
        if lane_sum(turn) < -0.5 * dot(search.last_move, search.last_move, width):
            step /= 2
        elif lane_sum(turn) > 0:
            step = min(1.25 * step, 1)

    if not is_accepted:
        bound = sweep(doc, response, &search.accepted, doc.n_rows, prior, label_weight)
    return bound
