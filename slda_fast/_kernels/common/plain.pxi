# Label-free inference, with topics across the lanes. φ_nk = β_nk e_k / s_n is never formed:
#
#     e = exp ψ(γ)      s_n = β_n · e      m = Σ_n (c_n / s_n) β_n      γ = α + e ⊙ m

cdef enum:
    # Entries whose rows stay in the first-level cache between the two halves of a sweep.
    PLAIN_BLOCK = 64
    ROWS_AHEAD = 6  # how far prefetches lead


cdef inline void plain_sweep(const Entries* entries, const float* e, Py_ssize_t width,
                             float* s, float* ratios, float* m) noexcept nogil:
    """From e, writes s, the ratios c / s, and m."""
    cdef Py_ssize_t first, size, n, k
    for k from 0 <= k < width by LANES:
        store(m + k, splat(0))
    for first from 0 <= first < entries.n by PLAIN_BLOCK:
        size = min(<Py_ssize_t>PLAIN_BLOCK, entries.n - first)
        dot_rows(s + first, entries.rows + first, size, e, width)
        for n from first <= n < first + size by LANES:
            store(ratios + n, load(entries.counts + n) / load(s + n))
        add_rows(m, entries.rows + first, size, ratios + first, width)


cdef inline double plain_bound(const Entries* entries, const float* s, const float* e,
                               const float* prior, const float* log_gammas,
                               const float* topic_counts, Py_ssize_t width) noexcept nogil:
    """Σ_n c_n φ_n · (log β_n − log φ_n) = Σ_n c_n log s_n − n · log e, plus the terms in θ."""
    cdef Py_ssize_t n, k
    cdef double bound = log_gamma_ratio(prior, log_gammas, topic_counts, width)
    for n from 0 <= n < entries.n by LANES:
        bound += lane_sum(load(entries.counts + n) * vlog(load(s + n)))
    for k from 0 <= k < width by LANES:
        bound -= lane_sum(load(topic_counts + k) * vlog(vmax(load(e + k), splat(1e-30))))
    return bound


cdef inline (Py_ssize_t, Py_ssize_t) allowed_window(const float* allowed,
                                                    Py_ssize_t width) noexcept nogil:
    """The first column and the width of the vectors that hold the allowed topics."""
    cdef Py_ssize_t first = 0
    while width > LANES and lane_max(load(allowed + width - LANES)) == 0:
        width -= LANES
    while first + LANES < width and lane_max(load(allowed + first)) == 0:
        first += LANES
    return first, width - first


cdef inline void add_plain_counts(const Entries* entries, const float* e, const float* ratios,
                                  float weight, double* word_counts, Py_ssize_t row_width,
                                  Py_ssize_t width, double rounder) noexcept nogil:
    """λ_kv − η gains weight × c_n φ_nk from each entry."""
    cdef Py_ssize_t n, k
    cdef double* word_row
    cdef vec scale
    for n in range(entries.n):
        prefetch(word_counts + entries.words[min(n + ROWS_AHEAD, entries.n - 1)] * row_width,
                 width * sizeof(double))
        word_row, scale = word_counts + entries.words[n] * row_width, splat(weight * ratios[n])
        for k from 0 <= k < width by LANES:
            add_on_grid(word_row + k, load(entries.rows[n] + k) * load(e + k) * scale, rounder)


def infer_plain(
    shard, Py_ssize_t start, Py_ssize_t stop,
    const float[:, ::1] table,  # in: exp(E log β − word_shift), words × topics
    const float[::1] word_shift,  # in
    const float[::1] prior,  # in: α
    float[:, ::1] topic_counts,  # in: where each document starts; out: γ − α
    Py_ssize_t max_sweeps, float tolerance, float relative_tolerance,
    const float[:, ::1] allowed=None,  # in: 1 for the topics that each group may use, else 0
    const int32_t[::1] groups=None,  # in: each document's row of `allowed`
    double[::1] bounds=None,  # out: each document's bound, less the terms in Σγ and Σα
    float[:, ::1] factors=None,  # out: the e that gave the last φ
    double[:, ::1] word_counts=None,  # in and out: adds weight × c_n φ_n to each word's row
    double rounder=0,
):
    """Sweeps each document until Σ |change in γ| ≤ tolerance + relative_tolerance × N.

    Each sweep starts half of the last move further on. That momentum keeps the fixed points, and
    reaches them in fewer sweeps.
    """
    cdef Documents documents = view_documents(shard)
    cdef Scratch scratch = Scratch()
    cdef Entries entries = new_entries(scratch, &documents, start, stop)
    cdef Py_ssize_t d, k, sweeps_done, first = 0, row_width = table.shape[1], width = row_width
    cdef float* e = scratch.floats(width)
    cdef float* ahead = scratch.floats(width)
    cdef float* m = scratch.floats(width)
    cdef float* s = scratch.floats(entries.capacity)
    cdef float* ratios = scratch.floats(entries.capacity)
    cdef float* log_gammas = new_log_gammas(scratch, prior)
    cdef float* counts
    cdef vec change, updated, move, scale
    with nogil:
        for d in range(start, stop):
            if word_counts is not None and documents.weights[d] == 0:  # it would add nothing
                if bounds is not None:
                    bounds[d] = 0
                continue
            if allowed is not None:
                first, width = allowed_window(&allowed[groups[d], 0], row_width)
            counts = &topic_counts[d, first]
            memset(counts - first, 0, first * sizeof(float))
            memset(counts + width, 0, (row_width - first - width) * sizeof(float))
            gather(&entries, &documents, d, &table[0, first], row_width)
            memcpy(ahead, counts, width * sizeof(float))
            for sweeps_done in range(max_sweeps):
                exp_digamma(e, &prior[first], ahead, width)
                if allowed is not None:
                    for k from 0 <= k < width by LANES:
                        store(e + k, load(e + k) * load(&allowed[groups[d], first + k]))
                plain_sweep(&entries, e, width, s, ratios, m)
                change, scale = splat(0), splat(0.5 if sweeps_done else 0)
                for k from 0 <= k < width by LANES:
                    updated = load(e + k) * load(m + k)
                    move = updated - load(counts + k)
                    change += vabs(move)
                    store(ahead + k, vmax(updated + scale * move, splat(0.5) * updated))
                    store(counts + k, updated)
                if lane_sum(change) <= tolerance + relative_tolerance * entries.length:
                    break

            if bounds is not None:
                bounds[d] = (plain_bound(&entries, s, e, &prior[first], log_gammas + first, counts,
                                         width)
                             + sum_over_words(&entries, &word_shift[0]))
            if factors is not None:
                memcpy(&factors[d, first], e, width * sizeof(float))
            if word_counts is not None:
                add_plain_counts(&entries, e, ratios, documents.weights[d], &word_counts[0, first],
                                 row_width, width, rounder)
