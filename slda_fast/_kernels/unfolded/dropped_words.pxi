# Predicting the words that dropout hides from those that it keeps:
#
#     Σ_n d_n log(β_n · e / Σ e)      with the last layer's e, and d_n = 0 for a kept word
#
# A hidden word stays among the entries with a count of 0, so the forward pass finds its s_n too.


cdef inline void hide_words(Trace* trace, Py_ssize_t d, float dropout,
                            uint64_t seed) noexcept nogil:
    """Moves each entry from the counts to `unweighted_counts` with probability `dropout`.
    A document that would lose every word keeps them too, and predicts them from themselves.
    Nothing else would hold the themes of one-word answers in place."""
    cdef uint64_t draw = scramble(seed + d), least = <uint64_t>(dropout * 4294967296.0)
    cdef float* counts = trace.entries.counts
    cdef float* dropped = trace.unweighted_counts
    cdef float is_kept, length = 0, scale = 1 / (1 - dropout)
    cdef Py_ssize_t n
    for n in range(trace.entries.n):
        draw = next_draw(draw)
        is_kept = (draw >> 32) >= least
        dropped[n] *= 1 - is_kept
        length += counts[n] * is_kept
    if length == 0:
        return
    for n from 0 <= n < trace.entries.n by LANES:
        store(counts + n,
              if_less(splat(0), load(dropped + n), splat(0), load(counts + n) * splat(scale)))
    trace.length = length * scale


cdef inline float predict_dropped_words(
    Trace* trace, const Network* network, const float* word_weights, float weight,
    Pulls* pulls,  # out: for the backward pass
) noexcept nogil:
    """Returns the log-likelihood times `weight`, with d_n under these word weights."""
    cdef Py_ssize_t n, last = network.n_layers - 1
    cdef const float* s = trace.s + last * trace.entries.n_padded
    cdef float* dropped = trace.unweighted_counts
    cdef vec counts, total = splat(0), mass = splat(0)
    cdef vec inverse = splat(1 / last_e_total(trace, network))
    for n in range(trace.entries.n):
        dropped[n] *= word_weights[trace.words[n]] * weight
    for n from 0 <= n < trace.entries.n by LANES:
        counts = load(dropped + n)
        mass += counts
        total += counts * vlog(load(s + n) * inverse)
        store(dropped + n, -counts / load(s + n))
    pulls.by_entry, pulls.total = dropped, lane_sum(mass * inverse)
    return lane_sum(total)
