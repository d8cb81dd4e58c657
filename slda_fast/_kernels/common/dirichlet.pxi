# The Dirichlet side of a document. γ = α + n, where n holds the topics' expected counts.
# A row over topics is padded: there n is 0, and α repeats its smallest value.

# Factors of φ stop at exp(-41), about 1e-18, so that the product of two is no denormal.
cdef extern from *:
    """
    #define LOG_FACTOR_FLOOR -41.0f
    """
    const float LOG_FACTOR_FLOOR

cdef enum:
    LARGE_PRIOR = 16  # from here, Stirling's series to 1 / 12α is within 1e-6


cdef inline void exp_digamma(float* out, const float* prior, const float* topic_counts,
                             Py_ssize_t width) noexcept nogil:
    """out ∝ exp ψ(γ), scaled so that its largest element is at least 3.5."""
    cdef Py_ssize_t k
    cdef vec step, largest = splat(-1e30)
    for k from 0 <= k < width by LANES:
        step = -digamma_step(load(prior + k) + load(topic_counts + k))
        store(out + k, step)
        largest = vmax(largest, step)
    largest = splat(lane_max(largest))
    for k from 0 <= k < width by LANES:
        store(out + k, exp_digamma_stepped(load(prior + k) + load(topic_counts + k))
              * vexp_above(load(out + k) - largest, LOG_FACTOR_FLOOR))


cdef inline vec stirling_ratio(vec alpha, vec n) noexcept nogil:
    """log Γ(α + n) − log Γ(α) for a large α, where the two terms would cancel in float32."""
    return ((alpha - splat(0.5)) * vlog1p(n / alpha) + n * (vlog(alpha + n) - splat(1))
            - n / (splat(12) * alpha * (alpha + n)))


cdef float* new_log_gammas(Scratch scratch, const float[::1] prior) except NULL:
    cdef float* log_gammas = scratch.floats(prior.shape[0])
    cdef Py_ssize_t k
    for k from 0 <= k < prior.shape[0] by LANES:
        store(log_gammas + k, vlgamma(load(&prior[k])))
    return log_gammas


cdef inline double log_gamma_ratio(const float* prior, const float* log_gammas,
                                   const float* topic_counts, Py_ssize_t width) noexcept nogil:
    """Σ_k log Γ(γ_k) − log Γ(α_k): what is left of the terms in θ once γ = α + n."""
    cdef Py_ssize_t k
    cdef vec alpha, n, ratio, total = splat(0), largest = splat(0)
    for k from 0 <= k < width by LANES:
        largest = vmax(largest, load(prior + k))
    cdef bint has_large = lane_max(largest) > LARGE_PRIOR
    for k from 0 <= k < width by LANES:
        alpha, n = load(prior + k), load(topic_counts + k)
        ratio = vlgamma(alpha + n) - load(log_gammas + k)
        if has_large:
            ratio = if_less(splat(LARGE_PRIOR), alpha, stirling_ratio(alpha, n), ratio)
        total += ratio
    return lane_sum(total)
