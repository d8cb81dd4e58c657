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


cdef inline void exponentiate(float* phi, Py_ssize_t n_topics, Py_ssize_t size,
                              const vec* largest, vec* totals) noexcept nogil:
    """phi = exp(phi − largest), and its sum over the topics."""
    cdef Py_ssize_t v, k
    cdef float* column
    cdef vec x, shift, total
    for v in range(size // LANES):
        column, shift, total = phi + v * LANES, largest[v], splat(0)
        for k in range(n_topics):
            x = vexp_rough(load(column + k * size) - shift, LOG_PHI_FLOOR)
            store(column + k * size, x)
            total += x
        totals[v] = total


cdef inline double sweep_tile(Document* doc, const Response* response, const Tilt* tilt,
                              Py_ssize_t n_pulls, Py_ssize_t first) noexcept nogil:
    """Sets a tile's φ and projections, and adds its topic counts.

    Returns Σ_n c_n (log normaliser + Σ_r pull_rn φ_n · δ_r). With n_pulls = 0 the pulls are
    taken for zero, which saves the first product.
    """
    cdef Py_ssize_t size = tile_size(doc, first), n_padded = doc.entries.n_padded
    cdef Py_ssize_t n_rows = doc.n_rows, n_topics = response.n_topics, width = response.width
    cdef Py_ssize_t v, n, k, r
    cdef const float* pull = tilt.pull + first
    cdef float* phi = doc.phi + first * width
    cdef float* projections = doc.projections + first
    cdef vec largest[TILE_VECTORS]
    cdef vec totals[TILE_VECTORS]
    cdef vec x, normaliser, counts, terms, bound = splat(0)

    set_exponents(phi, Exponents(doc.log_beta + first * width, tilt.base,
                                 scalars(doc.delta, 1, width), pull, n_padded, n_pulls,
                                 &doc.lookahead),
                  n_topics, size, largest)
    if doc.is_wide:
        keep_log_phi(doc, response, first)
    exponentiate(phi, n_topics, size, largest, totals)
    multiply(projections, n_padded, scalars(doc.delta, width, 1), phi, size, n_rows, n_topics, size,
             &doc.lookahead)

    for v in range(TILE_VECTORS):
        n = v * LANES
        if n < size:
            counts, normaliser = load(doc.entries.counts + first + n), splat(1) / totals[v]
            store(doc.normalisers + first + n, normaliser)
            store(doc.tile_weights + n, counts * normaliser)
            terms = largest[v] + vlog(totals[v])
            for r in range(n_rows):
                x = load(projections + r * n_padded + n) * normaliser
                store(projections + r * n_padded + n, x)
                if n_pulls:
                    terms += load(pull + r * n_padded + n) * x
            bound += counts * terms
    point_at_rows(doc, phi, size, n_topics)
    dot_rows(doc.tile_counts, doc.tile_rows, width, doc.tile_weights, size)
    for k from 0 <= k < width by LANES:
        store(doc.topic_counts + k, load(doc.topic_counts + k) + load(doc.tile_counts + k))
    return lane_sum(bound)


cdef double sweep(Document* doc, const Response* response, const Tilt* tilt, Py_ssize_t n_pulls,
                  const float* prior, double label_weight) noexcept nogil:
    """Sets φ from the tilt, and all that follows from φ. Returns the document's bound.

    Σ_k φ_nk (log β_nk − log φ_nk) is the log normaliser less φ_n · (base − Σ_r pull_rn δ_r),
    so the bound needs no logarithm for each entry and topic.
    """
    cdef Py_ssize_t first, width = response.width
    cdef double bound = 0
    memset(doc.topic_counts, 0, width * sizeof(float))
    for first from 0 <= first < doc.entries.n_padded by TILE:
        bound += sweep_tile(doc, response, tilt, n_pulls, first)
    bound += log_gamma_ratio(prior, doc.topic_counts, width)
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
    cdef Py_ssize_t r, k, width = response.width
    cdef float* base = search.accepted.base
    cdef vec pull
    set_base(base, doc, prior, label_weight, width)
    for r in range(doc.n_rows):
        pull = splat(label_weight * doc.pull[r])
        for k from 0 <= k < width by LANES:
            store(base + k, load(base + k) - pull * load(doc.delta + r * width + k))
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
    cdef Py_ssize_t n_pulls = doc.n_rows * doc.entries.n_padded, halvings = 0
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
            mix(search.trial.pull, search.accepted.pull, doc.pull, label_weight, step, n_pulls)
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
