# A mini-batch's gradient: first document by document, then gathered word by word.


cdef void pass_documents(Training* t, Workspace* space, Py_ssize_t batch,
                         Py_ssize_t task) noexcept nogil:
    cdef const Network* network = &t.network
    cdef Trace* trace = &space.trace
    cdef Py_ssize_t i, place, k, offset, width = network.width, depth = 2 * network.n_layers
    cdef Py_ssize_t size = batch_size(t, batch), row_width = network.row_width
    cdef float* sums = t.sums + task * N_SUMS * row_width
    cdef float* tokens = sums + TOPIC_TOKENS * row_width
    cdef float* r = space.row
    cdef float* proportions
    cdef float* residuals
    cdef double objective = 0
    cdef float words_weight
    cdef Pulls pulls = Pulls(NULL, 0)
    memset(sums, 0, N_SUMS * row_width * sizeof(float))
    for i in range(task * DOCUMENTS_PER_TASK, min((task + 1) * DOCUMENTS_PER_TASK, size)):
        place, offset = t.plan.batch_starts[batch] + i, entries_before(t, batch, i)
        prefetch_documents(t, place)
        if t.n_word_tasks > 1 and i + 1 < size:
            prefetch_factors(t, batch, i + 1, True)
        proportions, residuals = t.proportions + i * width, t.residuals + i * t.outputs_width
        trace.words, trace.by_entry = t.words + offset, t.by_entry + offset * depth
        trace.by_topic = t.by_topic + i * depth * width
        if t.settings.predicts_dropped:
            read_document(trace, network, &t.documents, t.plan.rows[place], 0, 0)
            hide_words(trace, t.plan.rows[place], t.settings.dropout, t.plan.seed)
        else:
            read_document(trace, network, &t.documents, t.plan.rows[place], t.settings.dropout,
                          t.plan.seed)
        t.n_entries[i] = trace.entries.n
        prefetch_rows(t, trace)
        infer_proportions(proportions, trace, network)
        objective += respond(residuals, t, proportions, place, size)
        if trace.entries.n == 0:
            continue

        for k from 0 <= k < width by LANES:
            store(tokens + k,
                  load(tokens + k) + load(proportions + k) * splat(t.plan.tokens[place]))
            store(r + k, splat(0))
        add_rows(r, t.coef_rows, t.n_outputs, residuals, width)  # r = ηᵀ(ŷ − y) / N
        for k from 0 <= k < width by LANES:
            store(r + k, vclip(load(r + k), LARGEST_SIGNAL) * splat(1 / trace.length))
        words_weight = t.settings.generative_weight * t.plan.weights[place] / size
        if t.settings.predicts_dropped:
            objective += predict_dropped_words(trace, network, t.generative_weights, words_weight,
                                               &pulls)
        backward(trace, network, r, sums + PRIOR_GRADIENT * row_width,
                 sums + SCALE_GRADIENT * row_width, pulls)
        if t.settings.generative_weight and not t.settings.predicts_dropped:
            objective += add_generative_term(trace, network, t.generative_weights, words_weight, r,
                                             sums + SCALE_GRADIENT * row_width)
    t.objectives[task] = objective * size


cdef inline void prefetch_rows(const Training* t, const Trace* trace) noexcept nogil:
    """The rows of the table that the document needs, while ψ is being found. In a large
    vocabulary, also the words' states, unless another thread may be the one to read them."""
    cdef Py_ssize_t n, row_width = t.network.row_width
    cdef bint is_large = t.n_words * row_width > CACHED_CELLS
    for n in range(min(trace.entries.n, <Py_ssize_t>PLAIN_BLOCK)):
        prefetch(t.network.table + trace.words[n] * row_width, CACHE_LINE)
        if is_large and t.n_word_tasks == 1:
            prefetch(t.word_states + trace.words[n], 1)


cdef inline void prefetch_documents(const Training* t, Py_ssize_t place) noexcept nogil:
    """The next document's entries, and where the one after it starts."""
    if place + 2 >= t.plan.n_rows:
        return
    cdef const int64_t* starts = t.documents.starts + t.plan.rows[place + 1]
    cdef Py_ssize_t n = min(starts[1] - starts[0], <Py_ssize_t>PLAIN_BLOCK) + LANES
    prefetch(t.documents.words + starts[0], n * sizeof(int32_t))
    prefetch(t.documents.counts + starts[0], n * sizeof(float))
    prefetch(t.documents.starts + t.plan.rows[place + 2], sizeof(int64_t))


cdef inline float respond(float* residuals, const Training* t, const float* proportions,
                          Py_ssize_t place, Py_ssize_t size) noexcept nogil:
    """Writes the gradient, in the document's scores, of the mean loss of a batch of this size.
    Returns the document's part of the mean log-likelihood."""
    cdef Py_ssize_t c, n_outputs = t.n_outputs
    cdef const float* targets = t.plan.targets + place * t.plan.n_targets
    cdef const float* weights = t.plan.label_weights + place * t.plan.n_targets
    cdef float log_likelihood
    dot_rows(residuals, t.coef_rows, n_outputs, proportions, t.network.width)
    for c from 0 <= c < n_outputs by LANES:
        store(residuals + c, load(residuals + c) + load(t.intercept.values + c))
    if t.settings.loss == SOFTMAX_LOSS:
        log_likelihood = softmax_residuals(
            residuals, n_outputs, <Py_ssize_t>targets[0], weights[0] / size,
            t.plan.soft_labels + t.plan.rows[place] * n_outputs if targets[0] < 0 else NULL)
    elif t.settings.loss == SQUARED_LOSS:
        log_likelihood = gaussian_residuals(residuals, n_outputs, targets, weights, size)
    else:
        log_likelihood = logistic_residuals(residuals, n_outputs, targets, weights, size)
    for c in range(n_outputs, whole_vectors(n_outputs)):
        residuals[c] = 0
    return log_likelihood


cdef inline Py_ssize_t count_below(const int32_t* words, Py_ssize_t n, int32_t word) noexcept nogil:
    cdef Py_ssize_t i
    cdef int32_t count = 0
    for i in range(n):
        count += words[i] < word
    return count


cdef Py_ssize_t gather_gradients(Training* t, Workspace* space, Py_ssize_t batch,
                                 int32_t first_word, int32_t stop_word) noexcept nogil:
    """Sums ∂B for the batch's words in the range, into slots from 1 on. Returns their number."""
    cdef Py_ssize_t width = t.network.width, row_width = t.network.row_width
    cdef Py_ssize_t depth = 2 * t.network.n_layers, n_tables = row_width // width
    cdef Py_ssize_t i, n, table, offset, n_padded, start, size, rank = depth // n_tables
    cdef int32_t word, slot, is_new, n_met = 0
    cdef WordState* states = t.word_states
    cdef int32_t* met = space.met
    cdef float** rows = space.gradient_rows
    cdef const int32_t* words
    for i in range(batch_size(t, batch)):
        offset, n_padded = entries_before(t, batch, i), whole_vectors(t.n_entries[i])
        words = t.words + offset
        if t.n_word_tasks > 1 and i + 1 < batch_size(t, batch):
            prefetch_factors(t, batch, i + 1, False)
        start = count_below(words, t.n_entries[i], first_word) if first_word else 0
        size = (count_below(words, t.n_entries[i], stop_word) if stop_word < t.n_words
                else t.n_entries[i]) - start
        for n in range(size):  # a branch on is_new would be mispredicted
            word = words[start + n]
            slot, met[n_met + 1] = states[word].slot, word
            is_new = slot == 0
            n_met += is_new
            slot += n_met & -is_new
            states[word].slot, rows[n] = slot, space.gradients + slot * row_width
        rows[size] = rows[size + 1] = rows[size + 2] = space.gradients
        for table in range(n_tables):
            add_products(rows, size, table * width,
                         t.by_entry + offset * depth + table * rank * n_padded + start, n_padded,
                         t.by_topic + (i * depth + table * rank) * width, rank, width)
    memset(space.gradients, 0, row_width * sizeof(float))
    return n_met


cdef inline void prefetch_factors(const Training* t, Py_ssize_t batch, Py_ssize_t i,
                                  bint to_write) noexcept nogil:
    """They may be in another core's cache."""
    cdef Py_ssize_t j, depth = 2 * t.network.n_layers, offset = entries_before(t, batch, i)
    cdef Py_ssize_t n = entries_before(t, batch, i + 1) - offset if to_write else t.n_entries[i]
    n = min(whole_vectors(n), <Py_ssize_t>PLAIN_BLOCK)
    cdef const void* starts[3]
    cdef Py_ssize_t[3] sizes = [n, n * depth, depth * min(t.network.width, <Py_ssize_t>PLAIN_BLOCK)]
    starts[0], starts[1] = t.words + offset, t.by_entry + offset * depth
    starts[2] = t.by_topic + i * depth * t.network.width
    for j in range(3):
        if to_write:
            prefetch_to_write(starts[j], sizes[j] * sizeof(float))
        else:
            prefetch(starts[j], sizes[j] * sizeof(float))
