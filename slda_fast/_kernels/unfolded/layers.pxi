# L rounds of label-free inference as a network: one document's forward and backward passes.
#
# The table holds B = β Z, whose totals Z drift from 1 as single rows are trained. Dividing e by Z
# instead leaves every equation as it is.

from libc.stdint cimport uint8_t, uint64_t

cdef extern from "training.h" nogil:
    ctypedef struct Counter:
        pass
    bint claim(Counter* task, int64_t phase)
    void count_done(Counter* done, int64_t n_tasks)
    void wait_until_done(Counter* done, int64_t n_tasks)
    unsigned flush_denormals()
    void restore_denormals(unsigned mode)
    vec vsqrt(vec x)
    vec inverse_sqrt(vec x)
    vec vclip(vec x, float limit)
    void add_products(float** rows, Py_ssize_t n_rows, Py_ssize_t column, const float* left,
                      Py_ssize_t left_step, const float* right, Py_ssize_t depth, Py_ssize_t width)

# A tiny α can multiply the gradient by 1e8 in every layer. N r stops here, short of overflow.
cdef float LARGEST_SIGNAL = 1e6


cdef struct Network:
    Py_ssize_t n_layers, n_topics, width
    Py_ssize_t row_width  # untied layers lie side by side in a row
    Py_ssize_t layer_step  # from one layer's columns to the next one's: 0 when tied
    float* table  # words × row_width
    float* prior
    const float* word_weights
    float* inverse_totals  # 1 / Z, and 0 in the padding
    bint log_counts


cdef Network view_network(network, Scratch scratch) except *:
    cdef const float[:, :, ::1] table = network.table
    cdef const float[:, ::1] prior = network.prior
    cdef const float[::1] word_weights = network.word_weights
    cdef const double[:, ::1] totals = network.totals
    cdef Py_ssize_t width = table.shape[2], row_width = table.shape[1] * width
    cdef Network view = Network(
        network.n_layers, network.n_topics, width, row_width, width if row_width > width else 0,
        <float*>&table[0, 0, 0], <float*>&prior[0, 0], &word_weights[0],
        scratch.floats(row_width), network.log_counts)
    invert_totals(&view, &totals[0, 0])
    return view


cdef inline void invert_totals(Network* network, const double* totals) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(network.row_width):
        network.inverse_totals[k] = 1 / totals[k] if totals[k] > 0 else 0


cdef struct Trace:
    # One document's way through the layers.
    Entries entries  # its counts are scaled and weighted
    int32_t* words
    float* unweighted_counts
    float length
    float* topic_counts  # γ − α before each layer, and after the last
    float* m  # by layer
    float* s  # by layer
    # The gradient in the entries' rows of B is the product of these two. Two rows a layer.
    float* by_entry  # c / s, then −v
    float* by_topic  # a, then e


cdef Trace new_trace(Scratch scratch, const Network* network, Entries entries) except *:
    cdef Py_ssize_t n_layers = network.n_layers, width = network.width
    return Trace(
        entries, <int32_t*>scratch.floats(entries.capacity), scratch.floats(entries.capacity), 0,
        scratch.floats((n_layers + 1) * width), scratch.floats(n_layers * width),
        scratch.floats(n_layers * entries.capacity),
        scratch.floats(2 * n_layers * entries.capacity), scratch.floats(2 * n_layers * width))


cdef inline uint64_t scramble(uint64_t x) noexcept nogil:
    """SplitMix64's finaliser: neighbouring inputs give unrelated outputs."""
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL
    return x ^ (x >> 31)


cdef inline uint64_t next_draw(uint64_t draw) noexcept nogil:
    """A linear congruential step, whose upper 32 bits are random enough for dropout."""
    return draw * 6364136223846793005ULL + 1


cdef inline Py_ssize_t keep_entries(Trace* trace, const Documents* documents, Py_ssize_t d,
                                    float dropout, uint64_t seed) noexcept nogil:
    """Copies each entry with probability 1 − dropout, and returns their number."""
    cdef uint64_t draw = scramble(seed + d), least = <uint64_t>(dropout * 4294967296.0)
    cdef Py_ssize_t n, n_kept = 0
    cdef int32_t* words = trace.words
    cdef float* counts = trace.unweighted_counts
    for n in range(documents.starts[d], documents.starts[d + 1]):
        words[n_kept], counts[n_kept] = documents.words[n], documents.counts[n]
        draw = next_draw(draw)
        n_kept += (draw >> 32) >= least
    return n_kept


cdef inline vec log_scaled(vec counts) noexcept nogil:
    """1 + log c, or c itself below 1."""
    return vmin(counts, splat(1) + vlog(vmax(counts, splat(1))))


cdef inline void read_document(Trace* trace, const Network* network, const Documents* documents,
                               Py_ssize_t d, float dropout, uint64_t seed) noexcept nogil:
    """Drops, scales and weights the counts. A document that would lose every word loses none."""
    cdef Entries* entries = &trace.entries
    cdef Py_ssize_t n
    cdef vec counts, length = splat(0)
    entries.n = keep_entries(trace, documents, d, dropout, seed)
    if entries.n == 0:
        dropout = 0
        entries.n = keep_entries(trace, documents, d, dropout, seed)
    entries.n_padded = whole_vectors(entries.n)
    for n in range(entries.n):
        entries.counts[n] = network.word_weights[trace.words[n]]
    for n in range(entries.n, entries.n_padded):
        trace.unweighted_counts[n] = 0
    for n from 0 <= n < entries.n by LANES:
        counts = load(trace.unweighted_counts + n)
        if network.log_counts:
            counts = log_scaled(counts)
        counts *= splat(1 / (1 - dropout))
        store(trace.unweighted_counts + n, counts)
        counts *= load(entries.counts + n)
        store(entries.counts + n, counts)
        length += counts
    trace.length = lane_sum(length)


cdef inline void point_at_layer(Trace* trace, const Network* network,
                                Py_ssize_t layer) noexcept nogil:
    cdef const float* table = network.table + layer * network.layer_step
    cdef const float** rows = trace.entries.rows
    cdef Py_ssize_t n, row_width = network.row_width
    for n in range(trace.entries.n):
        rows[n] = table + trace.words[n] * row_width
    for n in range(trace.entries.n, trace.entries.n_padded):
        rows[n] = rows[0]


cdef inline const float* forward(Trace* trace, const Network* network) noexcept nogil:
    """Returns N z̄. The document must have a word."""
    cdef Py_ssize_t layer, column, k, width = network.width, n_padded = trace.entries.n_padded
    cdef float* topic_counts = trace.topic_counts
    cdef float* e
    cdef float* m
    for k from 0 <= k < width by LANES:
        store(topic_counts + k, if_less(splat(0), load(network.inverse_totals + k),
                                        splat(trace.length / network.n_topics), splat(0)))
    for layer in range(network.n_layers):
        column = layer * network.layer_step
        e, m = trace.by_topic + (2 * layer + 1) * width, trace.m + layer * width
        if layer == 0 or network.layer_step:
            point_at_layer(trace, network, layer)
        exp_digamma(e, network.prior + column, topic_counts, width)
        for k from 0 <= k < width by LANES:
            store(e + k, load(e + k) * load(network.inverse_totals + column + k))
        plain_sweep(&trace.entries, e, width, trace.s + layer * n_padded,
                    trace.by_entry + 2 * layer * n_padded, m)
        topic_counts += width
        for k from 0 <= k < width by LANES:
            store(topic_counts + k, load(e + k) * load(m + k))
    return topic_counts


cdef inline void infer_proportions(float* proportions, Trace* trace,
                                   const Network* network) noexcept nogil:
    """z̄; for an empty document, the last layer's α in proportion."""
    cdef const float* prior = network.prior + network.row_width - network.width
    cdef const float* topic_counts
    cdef Py_ssize_t k
    cdef float total = 0
    if trace.entries.n:
        topic_counts = forward(trace, network)
        for k from 0 <= k < network.width by LANES:
            store(proportions + k, load(topic_counts + k) * splat(1 / trace.length))
        return
    for k in range(network.n_topics):
        total += prior[k]
    for k in range(network.n_topics):
        proportions[k] = prior[k] / total


cdef inline vec without_totals(vec e, vec inverse_totals) noexcept nogil:
    """exp ψ(γ) itself, from the e that the layers keep, which is divided by Z."""
    return e / if_less(splat(0), inverse_totals, inverse_totals, splat(1))


cdef inline float last_e_total(const Trace* trace, const Network* network) noexcept nogil:
    cdef Py_ssize_t k, last = network.n_layers - 1
    cdef const float* e = trace.by_topic + (2 * last + 1) * network.width
    cdef const float* inverse_totals = network.inverse_totals + last * network.layer_step
    cdef vec total = splat(0)
    for k from 0 <= k < network.width by LANES:
        total += without_totals(load(e + k), load(inverse_totals + k))
    return lane_sum(total)


cdef struct Pulls:
    # The gradient of a loss on the last layer's s and Σ e. With no such loss, by_entry is NULL.
    const float* by_entry
    float total


cdef inline void backward(
    Trace* trace, const Network* network,
    float* r,  # in: the gradient in N z̄; overwritten
    float* prior_gradient,  # in and out: adds the gradient in α
    float* scale_gradient,  # in and out: adds Σ_v β ∂β, for each topic
    Pulls pulls,
) noexcept nogil:
    """Fills in the rest of by_entry and by_topic. For each layer, from the last:

        a = r ⊙ e      v_n = c_n (β_n · a) / s_n²      ∂β_n = (c_n / s_n) a − v_n e
        r = (r ⊙ m − Σ_n v_n β_n) ⊙ e ⊙ ψ′(γ)
    """
    cdef const Entries* entries = &trace.entries
    cdef Py_ssize_t layer, column, first, size, n, k
    cdef Py_ssize_t width = network.width, n_padded = entries.n_padded
    cdef float* a
    cdef float* e
    cdef float* ratios
    cdef float* minus_v
    cdef vec in_log_e, gamma
    for layer in reversed(range(network.n_layers)):
        column = layer * network.layer_step
        a, ratios = trace.by_topic + 2 * layer * width, trace.by_entry + 2 * layer * n_padded
        e, minus_v = a + width, ratios + n_padded
        if network.layer_step:
            point_at_layer(trace, network, layer)
        for k from 0 <= k < width by LANES:
            store(a + k, load(r + k) * load(e + k))
            store(r + k, load(r + k) * load(trace.m + layer * width + k))
        for first from 0 <= first < entries.n by PLAIN_BLOCK:
            size = min(<Py_ssize_t>PLAIN_BLOCK, entries.n - first)
            dot_rows(minus_v + first, entries.rows + first, size, a, width)
            for n from first <= n < first + size by LANES:
                store(minus_v + n, -load(ratios + n) * load(minus_v + n)
                      / load(trace.s + layer * n_padded + n))
                if pulls.by_entry != NULL:
                    store(minus_v + n, load(minus_v + n) + load(pulls.by_entry + n))
            add_rows(r, entries.rows + first, size, minus_v + first, width)
        for k from 0 <= k < width by LANES:
            in_log_e = load(r + k) * load(e + k)
            gamma = load(network.prior + column + k) + load(trace.topic_counts + layer * width + k)
            store(scale_gradient + column + k, load(scale_gradient + column + k) + in_log_e)
            if pulls.by_entry != NULL:
                in_log_e += splat(pulls.total) * without_totals(
                    load(e + k), load(network.inverse_totals + column + k))
            store(r + k, vclip(in_log_e * vtrigamma(gamma), LARGEST_SIGNAL / trace.length))
            store(prior_gradient + column + k, load(prior_gradient + column + k) + load(r + k))
        pulls.by_entry = NULL


cdef inline float add_generative_term(
    Trace* trace, const Network* network, const float* word_weights, float weight,
    float* m,  # scratch
    float* scale_gradient,  # in and out
) noexcept nogil:
    """Returns weight × Σ_n c_n log(β_n · e / Σ e) in the last layer, with c_n under these word
    weights. Adds the gradient of its negative, with e held constant."""
    cdef const Entries* entries = &trace.entries
    cdef Py_ssize_t n, k, width = network.width, last = network.n_layers - 1
    cdef Py_ssize_t column = last * network.layer_step
    cdef const float* e = trace.by_topic + (2 * last + 1) * width
    cdef const float* s = trace.s + last * entries.n_padded
    cdef float* minus_v = trace.by_entry + (2 * last + 1) * entries.n_padded
    cdef float* pulls = trace.entries.counts  # the layers are done with them
    cdef vec counts, total = splat(0), inverse = splat(1 / last_e_total(trace, network))
    for n in range(entries.n):
        pulls[n] = word_weights[trace.words[n]]
    for k from 0 <= k < width by LANES:
        store(m + k, splat(0))
    if network.layer_step:
        point_at_layer(trace, network, last)
    for n from 0 <= n < entries.n by LANES:
        counts = splat(weight) * load(trace.unweighted_counts + n) * load(pulls + n)
        total += counts * vlog(load(s + n) * inverse)
        store(pulls + n, -counts / load(s + n))
        store(minus_v + n, load(minus_v + n) + load(pulls + n))
    add_rows(m, entries.rows, entries.n, pulls, width)
    for k from 0 <= k < width by LANES:
        store(scale_gradient + column + k,
              load(scale_gradient + column + k) + load(m + k) * load(e + k))
    return lane_sum(total)


def infer_unfolded(
    shard, Py_ssize_t start, Py_ssize_t stop, layers,
    float[:, ::1] proportions,  # out: z̄
    float[:, ::1] entry_shares=None,  # out: what each entry adds to its document's z̄
):
    cdef Documents documents = view_documents(shard)
    cdef Scratch scratch = Scratch()
    cdef Network network = view_network(layers, scratch)
    cdef Trace trace = new_trace(scratch, &network, new_entries(scratch, &documents, start, stop))
    cdef Py_ssize_t d, n, k, last = network.n_layers - 1
    cdef const float* e = trace.by_topic + (2 * last + 1) * network.width
    cdef vec scale
    with nogil:
        for d in range(start, stop):
            read_document(&trace, &network, &documents, d, 0, 0)
            infer_proportions(&proportions[d, 0], &trace, &network)
            if entry_shares is None:
                continue
            for n in range(trace.entries.n):
                scale = splat(trace.by_entry[2 * last * trace.entries.n_padded + n] / trace.length)
                for k from 0 <= k < network.width by LANES:
                    store(&entry_shares[documents.starts[d] + n, k],
                          load(trace.entries.rows[n] + k) * load(e + k) * scale)


def document_frequencies(shard, double[::1] frequencies):
    """Adds each document's weight to its words' frequencies. Returns the weighted sum of the
    log-scaled counts."""
    cdef Documents documents = view_documents(shard)
    cdef Py_ssize_t d, n, n_documents = shard.n_documents
    cdef Scratch scratch = Scratch()
    cdef Entries entries = new_entries(scratch, &documents, 0, n_documents)
    cdef double total = 0
    with nogil:
        for d in range(n_documents):
            gather(&entries, &documents, d, entries.counts, 0)  # the rows go unread
            for n in range(entries.n):
                frequencies[entries.words[n]] += documents.weights[d]
            for n from 0 <= n < entries.n by LANES:
                total += documents.weights[d] * lane_sum(log_scaled(load(entries.counts + n)))
    return total
