# A small corpus keeps log φ between E-steps. There, one short document that loses its best φ
# can lower the whole objective, and no start from γ alone is sure to find that φ again.

cdef void keep_phi(const Document* doc, const Response* response, Py_ssize_t first,
                   float* log_phi) noexcept nogil:
    """Writes the tile in phi_rows to log_phi, which has a row for each of doc's entries."""
    cdef Py_ssize_t n, k, width = response.width
    for n in range(first, first + tile_entries(doc, first)):
        if doc.is_wide:
            for k in range(response.n_topics):
                log_phi[n * width + k] = doc.log_phi[n * response.n_topics + k]
            continue
        for k from 0 <= k < width by LANES:
            store(log_phi + n * width + k, vlog(vmax(
                load(doc.phi_rows + (n - first) * width + k) * splat(doc.normalisers[n]),
                splat(1e-30))))


cdef double sweep_kept_phi(Document* doc, const Response* response, Search* search,
                           const float* log_phi, const float* prior,
                           double label_weight) noexcept nogil:
    """Sets φ to the kept one, and returns its bound. Overwrites doc.log_beta.

    A sweep with log φ in the place of log β, and no tilt, lacks only Σ_n c_n φ_n · log β_n.
    """
    cdef Py_ssize_t n, k, width = response.width
    cdef double words = 0, log_value
    for n in range(doc.entries.n):
        for k in range(response.n_topics):
            log_value = log_phi[n * width + k]
            tile_cell(doc, doc.log_beta, width, k, n)[0] = log_value
            words += doc.entries.counts[n] * exp(log_value) * doc.entries.rows[n][k]
    memset(search.accepted.base, 0, width * sizeof(float))
    memset(search.accepted.pull, 0, count_pulls(doc) * sizeof(float))
    return words + sweep(doc, response, &search.accepted, 0, prior, label_weight)
