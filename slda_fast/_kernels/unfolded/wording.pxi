# The wording: a linear model of a text's words, pairs of words and pieces of words.
#
# A shard's columns are words and then pairs. Column t has the count c_t, and stands for the set of
# features F(t): a pair for itself, and a word for itself and its pieces. With n_t = Σ idf² over
# F(t), the scores are
#
#     s = b + Σ_f x_f W_f,    x_f = Σ_{t : f ∈ F(t)} (1 + log c_t) / N,
#     N² = Σ_t (1 + log c_t)² n_t.
#
# W holds the factor idf, which a tf-idf model would put into x. If words have pretrained vectors
# e_t, the last features are z / |z|, where z = Σ_t (1 + log c_t) v_t e_t with a weight v_t.

from libc.math cimport sqrtf

cdef extern from "table.h" nogil:
    ctypedef struct Selection:
        int32_t* rows
        float* values
        Py_ssize_t n
    void sum_selected(float* out, const float* table, Py_ssize_t width, Selection chosen)
    void add_to_selected(float* table, Py_ssize_t width, Selection chosen, const float* x)

cdef enum:
    # A word's features are copied this many at a time, which spares most words a branch.
    FEATURES_AT_ONCE = 16


cdef struct Features:
    Py_ssize_t n_words
    const int64_t* starts  # word t has the features rows[starts[t]] to rows[starts[t + 1]]
    const int32_t* rows  # followed by FEATURES_AT_ONCE more that may be read
    Py_ssize_t first_pair  # the feature of the first column after the words
    const float* squared_norms  # n_t
    Py_ssize_t first_dimension, n_dimensions  # of the vectors, padded; there may be none
    const float* vectors  # e_t
    const float* vector_weights  # v_t


cdef Features view_features(features, model) except *:
    cdef const int64_t[::1] starts = features.starts
    cdef const int32_t[::1] rows = features.rows
    cdef const float[::1] norms = model.squared_norms, vector_weights = model.vector_weights
    cdef const float[:, ::1] vectors = features.vectors
    return Features(starts.shape[0] - 1, &starts[0], &rows[0], features.first_pair, &norms[0],
                    features.n_features, vectors.shape[1], &vectors[0, 0], &vector_weights[0])


cdef Selection new_selection(Scratch scratch, const Documents* documents, const Features* features,
                             const int64_t[::1] chosen) except *:
    """Room for the features of any of the chosen documents."""
    cdef Py_ssize_t i, t, longest = 0, most = 1
    for i in range(chosen.shape[0]):
        longest = max(longest, documents.starts[chosen[i] + 1] - documents.starts[chosen[i]])
    for t in range(features.n_words):
        most = max(most, features.starts[t + 1] - features.starts[t])
    cdef Py_ssize_t size = min(longest * most, longest + features.starts[features.n_words])
    size += FEATURES_AT_ONCE + features.n_dimensions
    return Selection(<int32_t*>scratch.take(size * sizeof(int32_t)), scratch.floats(size), 0)


cdef inline float sublinear(float count) noexcept nogil:
    return 1 + logf(count) if count > 1 else count


cdef inline float select_features(Selection* x, const Documents* documents, Py_ssize_t d,
                                  const Features* features) noexcept nogil:
    """Lists the terms of N x, in which a feature may come more than once. Returns 1 / N."""
    cdef Py_ssize_t entry, t, j, k, first, size, n = 0
    cdef float value
    cdef double squared_norm = 0
    cdef int32_t* rows = x.rows
    cdef float* values = x.values
    for entry in range(documents.starts[d], documents.starts[d + 1]):
        t, value = documents.words[entry], sublinear(documents.counts[entry])
        squared_norm += value * value * features.squared_norms[t]
        if t >= features.n_words:
            rows[n], values[n] = <int32_t>(features.first_pair + t - features.n_words), value
            n += 1
            continue
        first = features.starts[t]
        size = features.starts[t + 1] - first
        for j from 0 <= j < size by FEATURES_AT_ONCE:
            memcpy(rows + n + j, features.rows + first + j, FEATURES_AT_ONCE * sizeof(int32_t))
            for k from 0 <= k < FEATURES_AT_ONCE by LANES:
                store(values + n + j + k, splat(value))
        n += size
    x.n = n
    return 1 / sqrtf(<float>squared_norm) if squared_norm > 0 else 1


cdef inline void select_dimensions(Selection* x, float inverse_norm, const Documents* documents,
                                   Py_ssize_t d, const Features* features) noexcept nogil:
    """Appends N z / |z|."""
    cdef Py_ssize_t entry, t, k, size = features.n_dimensions
    cdef float* z = x.values + x.n
    cdef vec weight
    if size == 0:
        return
    memset(z, 0, size * sizeof(float))
    for entry in range(documents.starts[d], documents.starts[d + 1]):
        t = documents.words[entry]
        if t < features.n_words:
            weight = splat(sublinear(documents.counts[entry]) * features.vector_weights[t])
            for k from 0 <= k < size by LANES:
                store(z + k, load(z + k) + weight * load(features.vectors + t * size + k))
    cdef float length = sqrtf(dot(z, z, size))
    if length > 0:
        for k in range(size):
            z[k] /= length * inverse_norm
            x.rows[x.n + k] = <int32_t>(features.first_dimension + k)
        x.n += size


cdef inline void score_features(float* scores, Selection x, float inverse_norm, const float* table,
                                const float* intercept, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t c
    memset(scores, 0, width * sizeof(float))
    sum_selected(scores, table, width, x)
    for c in range(width):
        scores[c] = scores[c] * inverse_norm + intercept[c]


cdef inline void merge_repeats(Selection* x, float* totals) noexcept nogil:
    """Lists each feature once. `totals` has a zero for each feature, before and after."""
    cdef Py_ssize_t j, n = 0
    cdef int32_t row
    cdef float before
    for j in range(x.n):
        row = x.rows[j]
        before = totals[row]
        totals[row] = before + x.values[j]
        x.rows[n] = row
        n += before == 0
    for j in range(n):
        x.values[j] = totals[x.rows[j]]
        totals[x.rows[j]] = 0
    x.n = n


def score_wording(shard, const int64_t[::1] chosen, features, model, float[:, ::1] scores):
    """Writes the scores of the chosen documents, which are as wide as the model's table."""
    cdef Documents documents = view_documents(shard)
    cdef Features viewed = view_features(features, model)
    cdef const float[:, ::1] table = model.table
    cdef const float[::1] intercept = model.intercept
    cdef Scratch scratch = Scratch()
    cdef Selection x = new_selection(scratch, &documents, &viewed, chosen)
    cdef Py_ssize_t i
    cdef float inverse_norm
    with nogil:
        for i in range(chosen.shape[0]):
            inverse_norm = select_features(&x, &documents, chosen[i], &viewed)
            select_dimensions(&x, inverse_norm, &documents, chosen[i], &viewed)
            score_features(&scores[i, 0], x, inverse_norm, &table[0, 0], &intercept[0],
                           table.shape[1])


def train_wording(shard, plan, features, model, int loss, Py_ssize_t n_outputs):
    """Takes one step of gradient descent for each document of the plan, in order.

    With g the loss's gradient in the scores, r the document's rate, p_f the feature's own rate
    and κ the loss's curvature:

        W_f −= h p_f x_f g,    b −= h p_b g,    h = r / (1 + κ r (p_b + Σ_f p_f x_f²)).

    For the squared loss that is the proximal step, which cannot overshoot. Returns the sum of the
    documents' log-likelihoods, each from before its step.
    """
    cdef Documents documents = view_documents(shard)
    cdef Features viewed = view_features(features, model)
    cdef float[:, ::1] table = model.table
    cdef float[::1] intercept = model.intercept
    cdef const float[::1] feature_rates = model.feature_rates, rates = plan.rates
    cdef const int64_t[::1] chosen = plan.rows
    cdef const float[:, ::1] targets = plan.targets, weights = plan.label_weights
    cdef float curvature = plan.curvature, intercept_rate = plan.intercept_rate
    cdef Py_ssize_t i, j, c, width = table.shape[1]
    cdef Scratch scratch = Scratch()
    cdef Selection x = new_selection(scratch, &documents, &viewed, chosen)
    cdef float* totals = scratch.floats(table.shape[0])
    cdef float* gradient = scratch.floats(whole_vectors(width))
    cdef float inverse_norm, value, step, spread
    cdef double total = 0
    with nogil:
        for i in range(chosen.shape[0]):
            if i + 1 < chosen.shape[0]:
                prefetch_entries(&documents, chosen[i + 1])
            inverse_norm = select_features(&x, &documents, chosen[i], &viewed)
            merge_repeats(&x, totals)
            select_dimensions(&x, inverse_norm, &documents, chosen[i], &viewed)
            score_features(gradient, x, inverse_norm, &table[0, 0], &intercept[0], width)
            if loss == SOFTMAX_LOSS:
                total += softmax_residuals(gradient, n_outputs, <Py_ssize_t>targets[i, 0],
                                           weights[i, 0], NULL)
            elif loss == SQUARED_LOSS:
                total += gaussian_residuals(gradient, n_outputs, &targets[i, 0], &weights[i, 0], 1)
            else:
                total += logistic_residuals(gradient, n_outputs, &targets[i, 0], &weights[i, 0], 1)

            spread = 0
            for j in range(x.n):
                value = x.values[j]
                x.values[j] = value * feature_rates[x.rows[j]]
                spread += value * x.values[j]
            spread = intercept_rate + spread * inverse_norm * inverse_norm
            step = rates[i] / (1 + curvature * rates[i] * spread)
            for c in range(n_outputs):
                intercept[c] -= step * intercept_rate * gradient[c]
                gradient[c] *= -step * inverse_norm
            for c in range(n_outputs, width):
                gradient[c] = 0
            add_to_selected(&table[0, 0], width, x, gradient)
    return total


cdef inline void prefetch_entries(const Documents* documents, Py_ssize_t d) noexcept nogil:
    """Shuffled documents are seldom in the cache. The processor follows a long one by itself."""
    cdef Py_ssize_t first = documents.starts[d]
    cdef Py_ssize_t n_bytes = min(4 * (documents.starts[d + 1] - first), 4 * CACHE_LINE)
    prefetch(documents.words + first, n_bytes)
    prefetch(documents.counts + first, n_bytes)
