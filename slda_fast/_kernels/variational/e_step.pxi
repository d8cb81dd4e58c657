# The supervised E-step over a range of documents: memory, gathering, and the statistics.

cdef enum:
    # Topics of more cells than this outgrow the caches, so their rows are fetched ahead: as many
    # lines as the second level will hold.
    CACHED_CELLS = 1 << 20
    MOST_LINES_AHEAD = 4096
    # As many multiply-adds take as long as an exponential, a logarithm, and an entry's own steps.
    EXP_WORK = 12
    LOG_WORK = 20
    ENTRY_WORK = 40


cdef const float** new_rows(Scratch scratch, const float* table, Py_ssize_t n_rows,
                            Py_ssize_t width) except NULL:
    cdef const float** rows = scratch.pointers(n_rows)
    cdef Py_ssize_t r
    for r in range(n_rows):
        rows[r] = table + r * width
    return rows


cdef Document new_document(Scratch scratch, const Documents* documents, const Response* response,
                           const float[::1] prior, Search* search, Py_ssize_t start,
                           Py_ssize_t stop) except *:
    """Room for any document in the range, and for the search over it."""
    cdef Document doc
    cdef Py_ssize_t d, k, wide_entries = 0, n_topics = response.n_topics, width = response.width
    cdef Py_ssize_t n_rows = response.n_rows, row_width = response.row_width
    doc.entries = new_entries(scratch, documents, start, stop)
    for d in range(start, stop):
        if is_wide(response, documents.lengths[d]):
            wide_entries = max(wide_entries, documents.starts[d + 1] - documents.starts[d], 1)
    cdef Py_ssize_t capacity = doc.entries.capacity
    cdef Py_ssize_t delta_rows = whole_vectors(max(n_rows, n_topics if wide_entries else 0))
    cdef Py_ssize_t n_pulls = max(row_width * capacity, n_topics * whole_vectors(wide_entries))

    doc.log_gammas = new_log_gammas(scratch, prior)
    doc.is_topic, doc.is_class = scratch.floats(width), scratch.floats(row_width)
    for k in range(n_topics):
        doc.is_topic[k] = 1
    for k in range(response.n_classes):
        doc.is_class[k] = 1
    cdef float* coefficients = scratch.floats(row_width * width)
    for k in range(n_rows * width):
        coefficients[k] = response.weights[k] * response.gates[k]
    doc.coefficient_rows = new_rows(scratch, coefficients, row_width, width)

    doc.delta, doc.delta_length = scratch.floats(delta_rows * width), 0
    doc.delta_rows = new_rows(scratch, doc.delta, delta_rows, width)
    doc.delta_columns = scratch.floats(width * delta_rows)
    doc.direct, doc.topic_counts = scratch.floats(width), scratch.floats(width)
    doc.log_scale, doc.log_a = scratch.doubles(n_rows), scratch.doubles(row_width)
    doc.p, doc.pull_scales = scratch.floats(row_width), scratch.floats(delta_rows)
    doc.log_beta, doc.phi = scratch.floats(capacity * width), scratch.floats(capacity * width)
    doc.normalisers, doc.pull = scratch.floats(capacity), scratch.floats(n_pulls)
    doc.row_sums, doc.row_values = scratch.floats(row_width * LANES), scratch.floats(row_width)
    doc.tail_largest, doc.tail_totals = scratch.floats(LANES), scratch.floats(LANES)
    doc.log_phi = scratch.doubles(wide_entries * n_topics)
    doc.log_factors = scratch.doubles(n_rows * n_topics if wide_entries else 0)
    doc.log_t = scratch.doubles(n_rows * wide_entries)
    doc.tile_weights, doc.tile_counts = scratch.floats(TILE), scratch.floats(width)
    doc.transposed_tile, doc.tile_rows = scratch.floats(TILE * width), scratch.pointers(width)
    cdef const float* zeros = scratch.floats(TILE)
    for k in range(n_topics, width):
        doc.tile_rows[k] = zeros
    doc.lines = <const void**>scratch.pointers(MOST_LINES_AHEAD)
    doc.lookahead = Lookahead(doc.lines, 0)
    doc.product = scratch.floats(product_rows(response) * width)
    doc.product_sum = scratch.floats(product_rows(response) * width)
    search.accepted = Tilt(scratch.floats(width), scratch.floats(n_pulls))
    search.trial = Tilt(scratch.floats(width), scratch.floats(n_pulls))
    search.topic_counts, search.last_move = scratch.floats(width), scratch.floats(width)
    return doc


cdef inline bint suits_a_tail(Py_ssize_t n_entries, const Response* response,
                              Py_ssize_t n_rows) noexcept nogil:
    """Whether these last entries cost a sweep less as a tail than as one more vector."""
    cdef Py_ssize_t row_work = response.n_topics + LOG_WORK, topic_work = n_rows + EXP_WORK
    return (n_entries * (response.width * topic_work + whole_vectors(n_rows) * row_work
                         + LANES * ENTRY_WORK)
            < LANES * (response.n_topics * topic_work + n_rows * row_work))


cdef inline void begin_document(Document* doc, const Response* response, const float* topic_counts,
                                const float* offsets, double label_weight) noexcept nogil:
    """Turns the gathered rows of log β into tiles, and prepares the response."""
    cdef Py_ssize_t first, n, k, width = response.width, n_left = doc.entries.n % LANES
    doc.n_rows, doc.is_wide = 0, label_weight > 0 and is_wide(response, doc.length)
    doc.tail = doc.entries.n_padded
    if (response.kind == SOFTMAX and not doc.is_wide
            and suits_a_tail(n_left, response, response.n_rows if label_weight > 0 else 0)):
        doc.tail = doc.entries.n - n_left
    for first from 0 <= first < doc.tail by TILE:
        for n in range(first, first + tile_entries(doc, first)):
            prefetch(doc.entries.rows[n], width * sizeof(float))
        transpose_rows(doc.log_beta + first * width, tile_size(doc, first),
                       doc.entries.rows + first, tile_size(doc, first), width)
    for n in range(doc.tail, doc.entries.n):
        for k from 0 <= k < width by LANES:
            store(doc.log_beta + n * width + k, load(doc.entries.rows[n] + k))
    memcpy(doc.topic_counts, topic_counts, width * sizeof(float))
    if label_weight > 0:
        prepare_response(doc, response, offsets)


cdef inline void look_ahead(Document* doc, const void* table, Py_ssize_t row_bytes,
                            const int32_t* words, Py_ssize_t n_words) noexcept nogil:
    """Has the document's products fetch these words' rows."""
    cdef Py_ssize_t n, i, n_lines = doc.lookahead.n_left, row_lines = row_bytes // CACHE_LINE
    cdef const void** lines = doc.lines
    cdef const char* row
    for n in range(min(n_words, (MOST_LINES_AHEAD - n_lines) // row_lines)):
        row = <const char*>table + words[n] * row_bytes
        for i in range(row_lines):
            lines[n_lines + i] = row + i * CACHE_LINE
        n_lines += row_lines
    doc.lookahead.n_left = n_lines


cdef inline void add_word_counts(const Document* doc, Py_ssize_t first, float weight,
                                 double* word_counts, Py_ssize_t width,
                                 double rounder) noexcept nogil:
    """λ_kv − η gains weight × c_n φ_nk from each entry of the tile in phi_rows."""
    cdef Py_ssize_t n, k
    cdef double* word_row
    cdef vec scale
    for n in range(first, first + tile_entries(doc, first)):
        prefetch(word_counts + doc.entries.words[min(n + ROWS_AHEAD, doc.entries.n - 1)] * width,
                 width * sizeof(double))
        word_row = word_counts + doc.entries.words[n] * width
        scale = splat(weight * doc.entries.counts[n] * doc.normalisers[n])
        for k from 0 <= k < width by LANES:
            add_on_grid(word_row + k, scale * load(doc.phi_rows + (n - first) * width + k), rounder)


def infer_supervised(
    shard, Py_ssize_t start, Py_ssize_t stop,
    const float[:, ::1] table,  # in: E log β − word_shift, words × topics
    const float[::1] word_shift,  # in
    const float[::1] prior,  # in: α
    response_arrays, double label_weight,
    float[:, ::1] topic_counts,  # in: where each document starts; out: γ − α
    float[:, ::1] offsets,  # in and out: log A and log G, less their linear parts
    Py_ssize_t max_sweeps, float tolerance, float resuming_step,
    double[::1] bounds,  # out: each document's bound, less the terms in Σγ and Σα
    double[:, ::1] word_counts,  # in and out: adds weight × c_n φ_n to each word's row
    double rounder,
    double[:, ::1] statistics,  # in and out: adds the response's statistics
    const float[:, ::1] last_log_phi,  # in, or None: a document that ends worse goes back to it
    float[:, ::1] log_phi,  # out, or None: entries × topics
):
    """Returns the number of entries that went through an exact sweep, repeats included."""
    cdef Documents documents = view_documents(shard)
    cdef Response response = view_response(response_arrays)
    cdef Scratch scratch = Scratch()
    cdef Search search
    search.max_sweeps, search.tolerance, search.swept_entries = max_sweeps, tolerance, 0
    search.resuming_step = resuming_step
    cdef Document doc = new_document(scratch, &documents, &response, prior, &search, start, stop)
    # Documents of one length follow each other, and share δ.
    cdef const Py_ssize_t[::1] order = start + shard.lengths[start:stop].argsort(kind="stable")
    cdef Py_ssize_t i, d, following, first, width = response.width
    cdef double w, bound, kept_bound
    with nogil:
        for i in range(stop - start):
            d = order[i]
            if documents.weights[d] == 0:  # it would add nothing
                bounds[d] = 0
                continue
            gather(&doc.entries, &documents, d, &table[0, 0], width)
            doc.length, doc.target = max(documents.lengths[d], 1), documents.targets[d]
            w = label_weight * documents.label_weights[d]
            begin_document(&doc, &response, &topic_counts[d, 0], &offsets[d, 0], w)
            if table.shape[0] * width > CACHED_CELLS and i + 1 < stop - start:
                doc.lookahead, following = Lookahead(doc.lines, 0), order[i + 1]
                look_ahead(&doc, &word_counts[0, 0], width * sizeof(double), doc.entries.words,
                           doc.entries.n)
                look_ahead(&doc, &table[0, 0], width * sizeof(float),
                           documents.words + documents.starts[following],
                           documents.starts[following + 1] - documents.starts[following])

            bound = converge(&doc, &response, &search, &prior[0], w)
            if last_log_phi is not None:
                kept_bound = sweep_kept_phi(&doc, &response, &search,
                                            &last_log_phi[documents.starts[d], 0], &prior[0], w)
                if kept_bound < bound:  # the search's φ is gone, so it runs again
                    begin_document(&doc, &response, &topic_counts[d, 0], &offsets[d, 0], w)
                    converge(&doc, &response, &search, &prior[0], w)
                bound = max(bound, kept_bound)
            bounds[d] = bound + sum_over_words(&doc.entries, &word_shift[0])

            memcpy(&topic_counts[d, 0], doc.topic_counts, width * sizeof(float))
            first = 0
            while first < doc.entries.n:
                transpose_phi(&doc, &response, first)
                add_word_counts(&doc, first, documents.weights[d], &word_counts[0, 0], width,
                                rounder)
                if log_phi is not None:
                    keep_phi(&doc, &response, first, &log_phi[documents.starts[d], 0])
                if w > 0:
                    add_response_tile(&doc, &response, first)
                first += tile_size(&doc, first)
            if w > 0:
                add_response_statistics(&doc, &response, w * documents.weights[d],
                                        &statistics[0, 0], &offsets[d, 0])
    return search.swept_entries
