# What a run of mini-batches reads, changes and passes from phase to phase.

cdef enum:
    DOCUMENTS_PER_TASK = 4


cdef enum:
    # As the classes of _unfolded/losses.py number them.
    SOFTMAX_LOSS, SQUARED_LOSS, LOGISTIC_LOSS


cdef struct Settings:
    int loss
    bint adam  # or else the exponentiated gradient
    bint predicts_dropped  # whether the generative term is of the dropped words, or of the kept
    float dropout, generative_weight, l2_penalty
    float coef_rate, intercept_rate, prior_rate  # as multiples of the topics' rate
    float least_prior, most_prior


cdef struct Plan:
    # The rows in the order of their visit. Batch b has the places from batch_starts[b] on.
    Py_ssize_t n_batches, n_rows, n_targets
    const int64_t* batch_starts
    const float* rates
    const int64_t* rows
    const int64_t* offsets  # the padded entries before each place
    const float* weights
    const float* label_weights  # places × targets; 0 where the target is missing
    const float* tokens
    const float* targets  # places × targets; a class of −1 stands for the row's soft label
    const float* soft_labels  # by row of the shard
    uint64_t seed
    # The vocabulary in parts of like work.
    Py_ssize_t n_parts
    const int64_t* word_cuts
    const uint8_t* word_parts


cdef struct Dense:
    # Parameters that every batch moves, with Adam's moments.
    float* values
    float* first
    float* second


cdef enum:
    # The rows of a task's sums.
    PRIOR_GRADIENT, SCALE_GRADIENT, TOPIC_TOKENS, N_SUMS


cdef struct WordState:
    # Side by side, so that a large vocabulary costs one cache miss for both.
    int32_t slot  # the word's row of the gradients, or 0
    int32_t last_step


cdef struct Training:
    Documents documents
    Settings settings
    Plan plan
    Py_ssize_t n_words, n_outputs, outputs_width, n_document_tasks, n_word_tasks
    const float* generative_weights  # by word

    # The model and the optimiser.
    Network network
    double* totals  # Z
    Dense coef, intercept, prior
    const float** coef_rows
    float* table_moments
    int64_t steps_before

    # From the documents to the steps: by entry, by document and by task.
    int32_t* words
    float* by_entry
    int64_t* n_entries
    float* by_topic
    float* proportions
    float* residuals
    float* sums
    double* objectives

    # What lets a word's row wait until a batch holds the word.
    float* pushes  # before each step, the sum so far of Σ_v β ∂β
    float* decays  # the powers of β₂
    WordState* word_states
    float* total_changes  # in Z, by part


cdef struct Workspace:
    # One thread's own memory.
    Trace trace
    float* row  # row_width
    float* products  # PLAIN_BLOCK × width
    float* gradients  # a row for each word met; row 0 is spare
    float** gradient_rows
    int32_t* met  # the word in each slot


cdef Plan view_plan(plan) except *:
    cdef const int64_t[::1] batch_starts = plan.batch_starts, rows = plan.rows
    cdef const int64_t[::1] offsets = plan.offsets, word_cuts = plan.word_cuts
    cdef const float[::1] rates = plan.rates, weights = plan.weights, tokens = plan.tokens
    cdef const float[:, ::1] label_weights = plan.label_weights, targets = plan.targets
    cdef const float[:, ::1] soft_labels = plan.soft_labels
    cdef const uint8_t[::1] word_parts = plan.word_parts
    return Plan(rates.shape[0], rows.shape[0], targets.shape[1], &batch_starts[0], &rates[0],
                &rows[0], &offsets[0], &weights[0], &label_weights[0, 0], &tokens[0],
                &targets[0, 0], &soft_labels[0, 0], plan.seed, word_cuts.shape[0] - 1,
                &word_cuts[0], &word_parts[0])


cdef float* writable(array) except NULL:
    cdef float[::1] values = array.reshape(-1)
    return &values[0]


cdef Dense view_dense(values, moments) except *:
    return Dense(writable(values), writable(moments[0]), writable(moments[1]))


cdef inline Py_ssize_t batch_size(const Training* t, Py_ssize_t batch) noexcept nogil:
    return t.plan.batch_starts[batch + 1] - t.plan.batch_starts[batch]


cdef inline Py_ssize_t entries_before(const Training* t, Py_ssize_t batch,
                                      Py_ssize_t i) noexcept nogil:
    """Where the batch's i-th document keeps its entries."""
    cdef const int64_t* offsets = t.plan.offsets + t.plan.batch_starts[batch]
    return offsets[i] - offsets[0]


cdef inline void sum_rows(float* out, const float* rows, Py_ssize_t n_rows, Py_ssize_t row_step,
                          Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t i, k
    cdef vec total
    for k from 0 <= k < width by LANES:
        total = splat(0)
        for i in range(n_rows):
            total += load(rows + i * row_step + k)
        store(out + k, total)


cdef inline void sum_tasks(float* out, const Training* t, Py_ssize_t which) noexcept nogil:
    cdef Py_ssize_t row_width = t.network.row_width
    sum_rows(out, t.sums + which * row_width, t.n_document_tasks, N_SUMS * row_width, row_width)
