# The real-valued response, y ~ Normal(μ · z̄ + b, σ²). With δ = μ / N and t_n = φ_n · δ:
#
#     residual = y − b − Σ_n c_n t_n        Var(μ · z̄) = Σ_n c_n (φ_n · δ² − t_n²)
#     response = −(residual² + Var) / 2σ² − log(2π σ²) / 2
#     tilt_nk  = ((residual + t_n) δ_k − δ_k² / 2) / σ²

cdef inline void prepare_gaussian(Document* doc, const Response* response) noexcept nogil:
    cdef Py_ssize_t k
    cdef vec delta
    doc.n_rows, doc.pull_scales[0] = 1, 1
    for k from 0 <= k < response.width by LANES:
        delta = load(response.weights + k) * splat(1 / doc.length)
        store(doc.delta + k, delta)
        store(doc.direct + k, delta * delta * splat(-0.5 / response.variance))


cdef inline double residual(const Document* doc, const Response* response) noexcept nogil:
    return doc.target - response.intercepts[0] - dot(doc.delta, doc.topic_counts, response.width)


cdef inline void guess_gaussian_pull(Document* doc, const Response* response) noexcept nogil:
    """The pull, as if every φ_n were z̄."""
    cdef double t = dot(doc.delta, doc.topic_counts, response.width) / doc.length
    doc.pull[0] = -(residual(doc, response) + t) / response.variance


cdef inline double evaluate_gaussian(Document* doc, const Response* response) noexcept nogil:
    """From the projections, sets the pulls and returns the response."""
    cdef Py_ssize_t n
    cdef double error = residual(doc, response)
    cdef vec t, t_squared = splat(0)
    for n from 0 <= n < doc.entries.n_padded by LANES:
        t = load(doc.pull + n)
        t_squared += load(doc.entries.counts + n) * t * t
        store(doc.pull + n, (splat(error) + t) * splat(-1 / response.variance))
    return (dot(doc.direct, doc.topic_counts, response.width)
            + (lane_sum(t_squared) - error * error) / (2 * response.variance)
            - log(2 * M_PI * response.variance) / 2)


cdef inline void add_gaussian_tile(Document* doc, const Response* response,
                                   Py_ssize_t first) noexcept nogil:
    """Adds a tile's share of Σ_n c_n φ_n φ_nᵀ to product_sum. Spends the tile of phi."""
    cdef Py_ssize_t k, n, size = tile_size(doc, first)
    cdef float* tile = doc.phi + first * response.width
    cdef vec normaliser, scale
    for n from 0 <= n < size by LANES:
        normaliser = load(doc.normalisers + first + n)
        scale = load(doc.entries.counts + first + n) * normaliser * normaliser
        for k in range(response.n_topics):
            # The floor keeps the products of two small φ above the denormals.
            store(tile + k * size + n, vmax(load(tile + k * size + n), splat(1e-10)) * scale)
    add_phi_product(doc, scalars(tile, size, 1), response.n_topics, first, response.width)


cdef inline void add_gaussian_statistics(const Document* doc, const Response* response,
                                         double weight, double* statistics) noexcept nogil:
    """Adds a row of E[z̄ z̄ᵀ] for each topic, then z̄, then y z̄."""
    cdef Py_ssize_t j, k, width = response.width, n_topics = response.n_topics
    cdef vec per_token = splat(1 / doc.length), z
    cdef double scale = weight / (doc.length * doc.length)
    for j in range(n_topics):
        statistics[j * width + j] += scale * doc.topic_counts[j]
        for k from 0 <= k < width by LANES:
            add_to_doubles(statistics + j * width + k, splat(scale) * (
                splat(doc.topic_counts[j]) * load(doc.topic_counts + k)
                - load(doc.product_sum + j * width + k)))
    for k from 0 <= k < width by LANES:
        z = load(doc.topic_counts + k) * per_token
        add_to_doubles(statistics + n_topics * width + k, splat(weight) * z)
        add_to_doubles(statistics + (n_topics + 1) * width + k, splat(weight * doc.target) * z)
