# The documents' part of the step for μ, ν, b and f, with documents across the lanes.
#
# The optimiser does not revisit the words. It takes log A_c = offset_c + b_c + (μ_c ⊙ f) · z̄
# with the offsets that the E-step left, which makes this a softmax regression on z̄. What that
# misses of the true gradient is a sum over documents, and the E-step has made it already.

cdef inline vec class_residuals(float* scores, Py_ssize_t n_classes, const float* offsets,
                                vec labels, vec weights) noexcept nogil:
    """Turns linear scores (TILE apart) into weight × ([y = c] − p_c). Returns the response."""
    cdef Py_ssize_t c
    cdef vec zero = splat(0), half = splat(0.5), largest = splat(-1e30), own = zero, total = zero
    cdef vec x
    for c in range(n_classes):
        x = load(scores + c * TILE)
        own += if_less(vabs(labels - splat(<float>c)), half, x, zero)
        x += load(offsets + c * TILE)
        store(scores + c * TILE, x)
        largest = vmax(largest, x)
    for c in range(n_classes):
        x = vexp_above(load(scores + c * TILE) - largest, LOG_PROBABILITY_FLOOR)
        store(scores + c * TILE, x)
        total += x
    x = weights / total
    for c in range(n_classes):
        store(scores + c * TILE, if_less(vabs(labels - splat(<float>c)), half, weights, zero)
              - x * load(scores + c * TILE))
    return weights * (own - largest - vlog(total))


cdef inline vec noise_residual(float* score, vec offset, vec weights) noexcept nogil:
    """Turns the linear score into weight × (1 − s). Returns the response."""
    cdef vec zero = splat(0), one = splat(1), log_g = load(score) + offset
    cdef vec lesser = vexp_above(-vabs(log_g), LOG_PROBABILITY_FLOOR)
    store(score, weights * if_less(log_g, zero, one, lesser) / (one + lesser))
    return weights * (vmin(log_g, zero) - offset - vlog1p(lesser))


def softmax_likelihood(
    shard, Py_ssize_t start, Py_ssize_t stop,
    const float[:, ::1] topic_counts,  # in: N z̄
    const float[:, ::1] offsets,  # in, or None for zeros
    const float[:, ::1] coefficients,  # in: μ ⊙ f, then ν ⊙ (1 − f)
    const float[::1] intercepts,  # in
    Py_ssize_t n_topics, Py_ssize_t n_classes,
    double[:, ::1] gradient,  # in and out: adds the gradient in the coefficients
    double[::1] intercept_gradient,  # in and out
):
    """Returns the weighted sum of the documents' responses."""
    cdef Documents documents = view_documents(shard)
    cdef Py_ssize_t n_rows = coefficients.shape[0], width = coefficients.shape[1]
    cdef Scratch scratch = Scratch()
    cdef float* counts_tile = scratch.floats(width * TILE)
    cdef float* offsets_tile = scratch.floats((n_rows if offsets is None else offsets.shape[1])
                                              * TILE)
    cdef float* scores = scratch.floats(n_rows * TILE)
    cdef float* product = scratch.floats(n_rows * width)
    cdef const float* count_rows[TILE]
    cdef const float* offset_rows[TILE]
    cdef float labels[TILE]
    cdef float weights[TILE]
    cdef float per_token[TILE]
    cdef Py_ssize_t first, size, i, d, r
    cdef double value = 0
    cdef vec residuals
    with nogil:
        for first from start <= first < stop by TILE:
            size = min(<Py_ssize_t>TILE, stop - first)
            for i in range(TILE):  # past the range, the last document again with no weight
                d = min(first + i, stop - 1)
                count_rows[i] = &topic_counts[d, 0]
                labels[i], per_token[i] = documents.targets[d], 1 / max(documents.lengths[d], 1)
                weights[i] = documents.weights[d] * documents.label_weights[d] if i < size else 0
            transpose_rows(counts_tile, TILE, count_rows, TILE, width)
            if offsets is not None:
                for i in range(TILE):
                    offset_rows[i] = &offsets[min(first + i, stop - 1), 0]
                transpose_rows(offsets_tile, TILE, offset_rows, TILE, offsets.shape[1])
            multiply(scores, TILE, scalars(&coefficients[0, 0], width, 1), counts_tile, TILE,
                     n_rows, n_topics, TILE, NULL)

            for i from 0 <= i < TILE by LANES:
                for r in range(n_rows):
                    store(scores + r * TILE + i,
                          load(scores + r * TILE + i) * load(per_token + i) + splat(intercepts[r]))
                value += lane_sum(class_residuals(scores + i, n_classes, offsets_tile + i,
                                                  load(labels + i), load(weights + i)))
                if n_rows > n_classes:
                    r = n_classes * TILE + i
                    value += lane_sum(
                        noise_residual(scores + r, load(offsets_tile + r), load(weights + i)))

            for r in range(n_rows):
                residuals = splat(0)
                for i from 0 <= i < TILE by LANES:
                    residuals += load(scores + r * TILE + i)
                    store(scores + r * TILE + i, load(scores + r * TILE + i) * load(per_token + i))
                intercept_gradient[r] += lane_sum(residuals)
            multiply(product, width, scalars(scores, TILE, 1), count_rows[0], width, n_rows, size,
                     width, NULL)
            for i from 0 <= i < n_rows * width by LANES:
                add_to_doubles(&gradient[0, 0] + i, load(product + i))
    return value
