# From the topics' Dirichlet parameters λ to the word-major table that the sweeps gather.

def expect_topics(
    Py_ssize_t start, Py_ssize_t stop,
    const double[:, ::1] word_counts,  # in: λ − η, words × topics
    float word_prior,  # η
    const float[::1] digamma_totals,  # in: ψ(Σ_v λ_kv); 1e30 in the padding
    float[:, ::1] table,  # out: E log β − word_shift, or its exp
    float[::1] word_shift,  # out: each word's largest E log β
    bint log_space, bint with_bound,
):
    """Returns Σ (η − λ) E log β + log Γ(λ) − log Γ(η) over these words, or 0 if not asked."""
    cdef Py_ssize_t v, k, width = table.shape[1]
    cdef vec eta = splat(word_prior), log_gamma_eta = vlgamma(eta), zero = splat(0)
    cdef vec lam, log_beta, largest, terms
    cdef double bound = 0
    cdef float* row
    with nogil:
        for v in range(start, stop):
            row = &table[v, 0]
            largest, terms = splat(-1e30), zero
            for k from 0 <= k < width by LANES:
                lam = eta + load_doubles(&word_counts[v, k])
                log_beta = vdigamma(lam) - load(&digamma_totals[k])
                store(row + k, log_beta)
                largest = vmax(largest, log_beta)
                if with_bound:
                    terms += if_less(eta, lam,
                                     (eta - lam) * log_beta + (vlgamma(lam) - log_gamma_eta), zero)
            bound += lane_sum(terms)
            word_shift[v] = lane_max(largest)
            for k from 0 <= k < width by LANES:
                log_beta = load(row + k) - splat(word_shift[v])
                if not log_space:
                    log_beta = if_less(log_beta, splat(-1e29), zero,
                                       vexp_above(log_beta, LOG_FACTOR_FLOOR))
                store(row + k, log_beta)
    return bound
