# The optimisers: from a mini-batch's mean gradient to a change in the parameters.

from libc.math cimport pow, sqrt

cdef extern from *:
    """
    #define MOMENTUM 0.9f
    #define MEMORY 0.999f
    #define ADAM_EPSILON 1e-12f
    #define LARGEST_GRADIENT 1e12f
    #define LARGEST_LOG_STEP 2.0f
    #define LEAST_PROBABILITY 1e-12f
    """
    const float MOMENTUM, MEMORY, ADAM_EPSILON  # Adam's β₁, β₂ and ε
    const float LARGEST_GRADIENT, LARGEST_LOG_STEP, LEAST_PROBABILITY

cdef enum:
    ROWS_BEHIND = 3
    # At the end of a plan, about one row catches up for this many of its entries, and at least
    # CHEAP_ROWS do.
    CHEAP_ROWS = 1 << 14
    ENTRIES_FOR_A_ROW = 8
    LONGEST_STRIDE = 32


cdef struct Pace:
    bint adam
    float rate  # under Adam, times √(1 − β₂ᵗ)
    float momentum_correction  # 1 / (1 − β₁ᵗ)


cdef inline Pace pace_of(const Training* t, Py_ssize_t batch) noexcept nogil:
    cdef double step = t.steps_before + batch + 1
    if not t.settings.adam:
        return Pace(False, t.plan.rates[batch], 1)
    return Pace(True, t.plan.rates[batch] * sqrt(1 - pow(MEMORY, step)),
                1 / (1 - pow(MOMENTUM, step)))


cdef inline vec dense_step(const Pace* pace, const Dense* dense, Py_ssize_t at,
                           vec gradient) noexcept nogil:
    """Updates the moments, and returns the step downhill."""
    gradient = vclip(gradient, LARGEST_GRADIENT)
    if not pace.adam:
        return splat(-pace.rate) * gradient
    cdef vec first = splat(MOMENTUM) * load(dense.first + at) + splat(1 - MOMENTUM) * gradient
    cdef vec second = (splat(MEMORY) * load(dense.second + at)
                       + splat(1 - MEMORY) * gradient * gradient)
    store(dense.first + at, first)
    store(dense.second + at, second)
    return (splat(-pace.rate * pace.momentum_correction) * first
            / (vsqrt(second) + splat(ADAM_EPSILON)))


cdef inline void descend(const Pace* pace, const Dense* dense, Py_ssize_t at, vec gradient,
                         float rate) noexcept nogil:
    cdef vec step = splat(rate) * dense_step(pace, dense, at, gradient)
    store(dense.values + at, vclip(load(dense.values + at) + step, LARGEST_SIGNAL))


cdef inline vec multiplied(vec values, vec log_step) noexcept nogil:
    return values * vexp(vclip(log_step, LARGEST_LOG_STEP))


cdef inline vec floored(vec row, vec inverse_totals) noexcept nogil:
    """The padding, where 1 / Z is 0, stays 0."""
    return vmax(row, vmin(splat(LEAST_PROBABILITY), inverse_totals))


cdef inline void find_log_step(Training* t, Pace pace, Py_ssize_t batch, Py_ssize_t word,
                               float* gradient, const float* pushes,
                               float push_scale) noexcept nogil:
    """Turns the gradient in a row of B into the step in its logarithm.

    The gradient in log β is β ⊙ (∂β − Σ_v β ∂β). The second term reaches every word in every
    batch, so a row takes all that it has missed since it last moved.
    """
    cdef Py_ssize_t k, row_width = t.network.row_width, last_step = t.word_states[word].last_step
    cdef const float* row = t.network.table + word * row_width
    cdef float* moments = t.table_moments + word * row_width
    cdef const float* inverse_totals = t.network.inverse_totals
    cdef const float* pushes_taken = t.pushes + last_step * row_width
    cdef vec inverse, missed, slope, second, decay = splat(t.decays[batch + 1 - last_step])
    for k from 0 <= k < row_width by LANES:
        inverse = load(inverse_totals + k)
        if pace.adam:
            missed = splat(push_scale) * (load(pushes + k) - load(pushes_taken + k))
            slope = load(gradient + k) - inverse * missed
            slope = vclip(load(row + k) * slope, LARGEST_GRADIENT)
            second = decay * load(moments + k) + splat(1 - MEMORY) * slope * slope
            store(moments + k, second)
            slope *= inverse_sqrt(second + splat(ADAM_EPSILON * ADAM_EPSILON))
        else:
            slope = load(gradient + k) / vmax(inverse, splat(LEAST_PROBABILITY))
        store(gradient + k, splat(-pace.rate) * slope)
    t.word_states[word].slot, t.word_states[word].last_step = 0, batch + 1


cdef inline void move_row(Training* t, Py_ssize_t word, float* log_step) noexcept nogil:
    """Takes the step, and clears it."""
    cdef Py_ssize_t k, row_width = t.network.row_width
    cdef float* row = t.network.table + word * row_width
    cdef float* total_changes = t.total_changes + t.plan.word_parts[word] * row_width
    cdef const float* inverse_totals = t.network.inverse_totals
    cdef vec before, after
    for k from 0 <= k < row_width by LANES:
        before = load(row + k)
        after = floored(multiplied(before, load(log_step + k)), load(inverse_totals + k))
        store(row + k, after)
        store(total_changes + k, load(total_changes + k) + (after - before))
        store(log_step + k, splat(0))


cdef inline void prefetch_word(const Training* t, Py_ssize_t word) noexcept nogil:
    cdef Py_ssize_t row_width = t.network.row_width
    cdef Py_ssize_t row_bytes = min(row_width, <Py_ssize_t>PLAIN_BLOCK) * sizeof(float)
    prefetch_to_write(t.network.table + word * row_width, row_bytes)
    prefetch_to_write(t.table_moments + word * row_width, row_bytes)
    prefetch(t.plan.word_parts + word, 1)


cdef void step_words(Training* t, Workspace* space, Py_ssize_t batch,
                     Py_ssize_t task) noexcept nogil:
    cdef Py_ssize_t slot, k, row_width = t.network.row_width
    cdef int32_t first_word = t.plan.word_cuts[task * t.plan.n_parts // t.n_word_tasks]
    cdef int32_t stop_word = t.plan.word_cuts[(task + 1) * t.plan.n_parts // t.n_word_tasks]
    cdef Py_ssize_t n_met = gather_gradients(t, space, batch, first_word, stop_word)
    cdef Pace pace = pace_of(t, batch)
    cdef float* pushes = space.row
    sum_tasks(pushes, t, SCALE_GRADIENT)
    for k from 0 <= k < row_width by LANES:
        store(pushes + k, load(pushes + k) + load(t.pushes + batch * row_width + k))
    if task == 0:
        memcpy(t.pushes + (batch + 1) * row_width, pushes, row_width * sizeof(float))
    # A row moves a few turns after its step is found. A core overlaps two short chains of
    # arithmetic better than one long one.
    for slot in range(1, n_met + 1 + ROWS_BEHIND):
        if slot <= n_met:
            prefetch_word(t, space.met[min(slot + ROWS_AHEAD, n_met)])
            find_log_step(t, pace, batch, space.met[slot], space.gradients + slot * row_width,
                          pushes, 1)
        if slot > ROWS_BEHIND:
            move_row(t, space.met[slot - ROWS_BEHIND],
                     space.gradients + (slot - ROWS_BEHIND) * row_width)
    if pace.adam and batch + 1 == t.plan.n_batches:
        catch_up(t, space, pace, first_word, stop_word, pushes)


cdef void catch_up(Training* t, Workspace* space, Pace pace, Py_ssize_t first_word,
                   Py_ssize_t stop_word, const float* pushes) noexcept nogil:
    """Gives the waiting rows what they have missed, since nothing waits past the end of a plan.

    With a very large vocabulary, that would cost more than the whole plan. So only one row in
    `stride` catches up, by `stride` times as much, which is right on average.
    """
    cdef Py_ssize_t word, batch = t.plan.n_batches - 1
    cdef Py_ssize_t n_rows = max(t.plan.offsets[t.plan.n_rows] // ENTRIES_FOR_A_ROW, CHEAP_ROWS)
    cdef Py_ssize_t stride = max(1, min(t.n_words // n_rows, <Py_ssize_t>LONGEST_STRIDE))
    cdef Py_ssize_t turn = scramble(t.plan.seed) % stride
    first_word += (turn + stride - first_word % stride) % stride
    for word from first_word <= word < stop_word by stride:
        prefetch_word(t, min(word + ROWS_AHEAD * stride, stop_word - 1))
        if t.word_states[word].last_step <= batch:
            find_log_step(t, pace, batch, word, space.gradients, pushes, stride)
            move_row(t, word, space.gradients)


cdef void step_coef(Training* t, Workspace* space, Py_ssize_t batch,
                    Py_ssize_t task) noexcept nogil:
    """∂η = (ŷ − y) z̄ᵀ, for the task's share of the rows."""
    cdef Py_ssize_t block, size, k, width = t.network.width
    cdef Py_ssize_t start = task * t.n_outputs // t.n_word_tasks
    cdef Py_ssize_t stop = (task + 1) * t.n_outputs // t.n_word_tasks
    cdef Pace pace = pace_of(t, batch)
    cdef vec penalty
    for block from start <= block < stop by PLAIN_BLOCK:
        size = min(<Py_ssize_t>PLAIN_BLOCK, stop - block)
        multiply(space.products, width, scalars(t.residuals + block, 1, t.outputs_width),
                 t.proportions, width, size, batch_size(t, batch), width, NULL)
        for k from 0 <= k < size * width by LANES:
            penalty = splat(t.settings.l2_penalty) * load(t.coef.values + block * width + k)
            descend(&pace, &t.coef, block * width + k, load(space.products + k) + penalty,
                    t.settings.coef_rate)


cdef void step_intercept(Training* t, Workspace* space, Py_ssize_t batch) noexcept nogil:
    cdef Py_ssize_t c
    cdef Pace pace = pace_of(t, batch)
    for c from 0 <= c < t.n_outputs by LANES:
        sum_rows(space.row, t.residuals + c, batch_size(t, batch), t.outputs_width, LANES)
        descend(&pace, &t.intercept, c, load(space.row), t.settings.intercept_rate)


cdef void step_prior(Training* t, Workspace* space, Py_ssize_t batch) noexcept nogil:
    """Adam follows the gradient in log α, and the exponentiated gradient that in α."""
    cdef Py_ssize_t k, column, width = t.network.width, n_topics = t.network.n_topics
    cdef Pace pace = pace_of(t, batch)
    cdef float* priors = t.prior.values
    cdef vec prior, gradient
    cdef float least
    sum_tasks(space.row, t, PRIOR_GRADIENT)
    for k from 0 <= k < t.network.row_width by LANES:
        prior, gradient = load(priors + k), load(space.row + k)
        if pace.adam:
            gradient *= prior
        prior = multiplied(
            prior, splat(t.settings.prior_rate) * dense_step(&pace, &t.prior, k, gradient))
        store(priors + k,
              vmin(vmax(prior, splat(t.settings.least_prior)), splat(t.settings.most_prior)))
    for column from 0 <= column < t.network.row_width by width:  # α's padding is its least value
        least = t.settings.most_prior
        for k in range(column, column + n_topics):
            least = min(least, priors[k])
        for k in range(column + n_topics, column + width):
            priors[k] = least


cdef void update_totals(Training* t) noexcept nogil:
    cdef Py_ssize_t part, k, row_width = t.network.row_width
    cdef bint drifted = False
    for part in range(t.plan.n_parts):
        for k from 0 <= k < row_width by LANES:
            add_to_doubles(t.totals + k, load(t.total_changes + part * row_width + k))
    memset(t.total_changes, 0, t.plan.n_parts * row_width * sizeof(float))
    for k in range(row_width):
        drifted |= t.network.inverse_totals[k] > 0 and not 0.0625 < t.totals[k] < 16
    if drifted:
        normalise_table(t)
    invert_totals(&t.network, t.totals)


cdef void normalise_table(Training* t) noexcept nogil:
    """Brings Z back to 1, before its running sum loses its digits."""
    cdef Py_ssize_t word, k, row_width = t.network.row_width
    cdef float* row
    cdef vec inverse
    memset(t.totals, 0, row_width * sizeof(double))
    for word in range(t.n_words):
        for k from 0 <= k < row_width by LANES:
            add_to_doubles(t.totals + k, load(t.network.table + word * row_width + k))
    invert_totals(&t.network, t.totals)
    for word in range(t.n_words):
        row = t.network.table + word * row_width
        for k from 0 <= k < row_width by LANES:
            inverse = load(t.network.inverse_totals + k)
            store(row + k, floored(load(row + k) * inverse, inverse))
    for k in range(row_width):
        t.totals[k] = t.totals[k] > 0
