# The wording: a linear model of a text's words, pairs of words and pieces of words.
#
# A shard's columns are words and then pairs. Column t has the value u_t = 1 + log(its count), and
# stands for the features F(t): a pair for itself, and a word for itself and its pieces. With
# n_t = Σ idf² over F(t), the scores are
#
#     s = b + Σ_f x_f W_f,    x_f = Σ_{t : f ∈ F(t)} u_t / N,    N² = Σ_t u_t² n_t.
#
# W holds the factor idf, which a tf-idf model would put into x. If words have pretrained vectors
# e_t, the last features are z / |z|, where z = Σ_t u_t v_t e_t with a weight v_t.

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
    SMALL_COUNTS = 64  # whose logarithms are looked up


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


cdef inline float select_features(Selection* x, const Documents* documents, Py_ssize_t d,
                                  const Features* features, float* totals) noexcept nogil:
    """Lists N x, and returns 1 / N. Without `totals`, a piece's value may be in parts."""
    cdef Py_ssize_t t, j, k, first, size, n = 0
    cdef Py_ssize_t entry = documents.starts[d], end = documents.starts[d + 1]
    cdef const int32_t* columns = documents.words
    cdef const float* counts = documents.counts
    cdef Features f = features[0]
    cdef int32_t* rows = x.rows
    cdef float* values = x.values
    cdef float value
    cdef double squared_norm = 0
    # A loop that does nothing else has many misses of the cache under way at once.
    for j in range(entry, end):
        prefetch(f.squared_norms + columns[j], 1)
        if columns[j] < f.n_words:
            prefetch(f.rows + f.starts[columns[j]], 2 * CACHE_LINE)
    while entry < end and columns[entry] < f.n_words:
        t, value = columns[entry], counts[entry]
        squared_norm += value * value * f.squared_norms[t]
        first = f.starts[t]
        size = f.starts[t + 1] - first
        for j from 0 <= j < size by FEATURES_AT_ONCE:
            memcpy(rows + n + j, f.rows + first + j, FEATURES_AT_ONCE * sizeof(int32_t))
            for k from 0 <= k < FEATURES_AT_ONCE by LANES:
                store(values + n + j + k, splat(value))
        n += size
        entry += 1
    if totals != NULL:
        merge_repeats(rows, values, n, totals)
    for j in range(entry, end):
        t, value = columns[j], counts[j]
        squared_norm += value * value * f.squared_norms[t]
        rows[n], values[n] = <int32_t>(f.first_pair + t - f.n_words), value
        n += 1
    x.n = n
    return 1 / sqrtf(<float>squared_norm) if squared_norm > 0 else 1


cdef inline void merge_repeats(const int32_t* rows, float* values, Py_ssize_t n,
                               float* totals) noexcept nogil:
    """Gives a row's whole value to its first place. `totals` is all 0, before and after."""
    cdef Py_ssize_t j
    for j in range(n):
        totals[rows[j]] += values[j]
    for j in range(n):
        values[j] = totals[rows[j]]
        totals[rows[j]] = 0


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
            weight = splat(documents.counts[entry] * features.vector_weights[t])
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
            inverse_norm = select_features(&x, &documents, chosen[i], &viewed, NULL)
            select_dimensions(&x, inverse_norm, &documents, chosen[i], &viewed)
            score_features(&scores[i, 0], x, inverse_norm, &table[0, 0], &intercept[0],
                           table.shape[1])


def train_wording(shard, plan, features, model, int loss, Py_ssize_t n_outputs):
    """Takes one step of gradient descent for each document of the plan, in order.

    With g the loss's gradient in the scores, r the document's rate, p_f the feature's own rate
    and κ the loss's curvature:

        W_f −= h p_f x_f g,    b −= h p_b g,    h = r / (1 + κ r (p_b + Σ_f p_f x_f²)).

    For the squared loss that is the proximal step, which cannot overshoot. The softmax sees the
    true class's score less the margin. Returns the sum of the documents' log-likelihoods, each
    from before its step.
    """
    cdef Documents documents = view_documents(shard)
    cdef Features viewed = view_features(features, model)
    cdef float[:, ::1] table = model.table
    cdef float[::1] intercept = model.intercept
    cdef const float[::1] feature_rates = model.feature_rates, rates = plan.rates
    cdef const int64_t[::1] chosen = plan.rows
    cdef const float[:, ::1] targets = plan.targets, weights = plan.label_weights
    cdef float curvature = plan.curvature, intercept_rate = plan.intercept_rate
    cdef float margin = plan.margin
    cdef Py_ssize_t i, c, width = table.shape[1]
    cdef Scratch scratch = Scratch()
    cdef Selection x = new_selection(scratch, &documents, &viewed, chosen)
    cdef float* scaled = new_selection(scratch, &documents, &viewed, chosen).values
    cdef float* totals = scratch.floats(table.shape[0])
    cdef float* gradient = scratch.floats(whole_vectors(width))
    cdef float inverse_norm, step, spread
    cdef double total = 0
    with nogil:
        for i in range(chosen.shape[0]):
            if i + 1 < chosen.shape[0]:
                prefetch_entries(&documents, chosen[i + 1])
            inverse_norm = select_features(&x, &documents, chosen[i], &viewed, totals)
            select_dimensions(&x, inverse_norm, &documents, chosen[i], &viewed)
            score_features(gradient, x, inverse_norm, &table[0, 0], &intercept[0], width)
            if loss == SOFTMAX_LOSS:
                gradient[<Py_ssize_t>targets[i, 0]] -= margin
                total += softmax_residuals(gradient, n_outputs, <Py_ssize_t>targets[i, 0],
                                           weights[i, 0], NULL)
            elif loss == SQUARED_LOSS:
                total += gaussian_residuals(gradient, n_outputs, &targets[i, 0], &weights[i, 0], 1)
            else:
                total += logistic_residuals(gradient, n_outputs, &targets[i, 0], &weights[i, 0], 1)

            spread = apply_rates(x, &feature_rates[0], scaled) * inverse_norm * inverse_norm
            step = rates[i] / (1 + curvature * rates[i] * (intercept_rate + spread))
            for c in range(n_outputs):
                intercept[c] -= step * intercept_rate * gradient[c]
                gradient[c] *= -step * inverse_norm
            for c in range(n_outputs, width):
                gradient[c] = 0
            add_to_selected(&table[0, 0], width, Selection(x.rows, scaled, x.n), gradient)
    return total


cdef inline float apply_rates(Selection x, const float* rates, float* scaled) noexcept nogil:
    """Writes p_f x_f, and returns Σ_f p_f x_f²."""
    cdef Py_ssize_t j
    for j in range(x.n):
        scaled[j] = x.values[j] * rates[x.rows[j]]
    store(scaled + x.n, splat(0))
    return dot(x.values, scaled, x.n)


cdef inline void prefetch_entries(const Documents* documents, Py_ssize_t d) noexcept nogil:
    """Shuffled documents are seldom in the cache. The processor follows a long one by itself."""
    cdef Py_ssize_t first = documents.starts[d]
    cdef Py_ssize_t n_bytes = min(4 * (documents.starts[d + 1] - first), 4 * CACHE_LINE)
    prefetch(documents.words + first, n_bytes)
    prefetch(documents.counts + first, n_bytes)


def count_wording(const int32_t[::1] words, const int32_t[::1] pairs, const int64_t[::1] starts,
                  features):
    """The row starts, columns and values u_t of a CSR matrix, with words before pairs in each row.

    Text d has the tokens from starts[d] to starts[d + 1]. Each has a word, and ends a pair, of
    which either may be −1. Rows are not sorted, which would take longer than the counting.
    """
    cdef Py_ssize_t d, j, first, end, n = 0, n_texts = starts.shape[0] - 1
    cdef int32_t n_words = features.n_words
    row_starts = np.zeros(n_texts + 1, np.int64)
    columns = np.empty(2 * (starts[n_texts] - starts[0]) + 1, np.int32)
    values = np.empty(len(columns), np.float32)
    cdef int64_t[::1] row_starts_view = row_starts
    cdef int32_t[::1] found = columns
    cdef float[::1] values_view = values
    cdef Scratch scratch = Scratch()
    # The column −1 has a count too.
    cdef int32_t* count_of_none = <int32_t*>scratch.take((n_words + features.n_pairs + 1) * 4)
    cdef int32_t* counts = count_of_none + 1
    cdef float sublinear[SMALL_COUNTS]
    cdef int32_t count
    for j in range(1, SMALL_COUNTS):
        sublinear[j] = 1 + logf(j)
    with nogil:
        for d in range(n_texts):
            first, end = starts[d], starts[d + 1]
            count_of_none[0] = 1  # so that it is never a new column
            n = add_columns(&found[0], n, counts, &words[0] + first, end - first, 0)
            n = add_columns(&found[0], n, counts, &pairs[0] + first, end - first, n_words)
            for j in range(row_starts_view[d], n):
                count, counts[found[j]] = counts[found[j]], 0
                values_view[j] = sublinear[count] if count < SMALL_COUNTS else 1 + logf(count)
            row_starts_view[d + 1] = n
    return row_starts, columns[:n], values[:n]


cdef inline Py_ssize_t add_columns(int32_t* found, Py_ssize_t n_found, int32_t* counts,
                                   const int32_t* terms, Py_ssize_t n_terms,
                                   int32_t first_column) noexcept nogil:
    """Counts the terms, appends the new ones' columns, and returns the new number of columns."""
    cdef Py_ssize_t j
    cdef int32_t column
    for j in range(n_terms):
        column = (terms[j] + first_column) | (terms[j] >> 31)
        found[n_found] = column
        n_found += counts[column] == 0
        counts[column] += 1
    return n_found
