# Mini-batches, one after another, shared by any number of threads. Each has three phases:
#
#     documents   forward and backward, a few documents to a task
#     words       a task owns a range of words, sums their gradients in the documents' order and
#                 moves their rows; likewise a range of η's rows
#     totals      one task: b, α and Z
#
# No sum depends on which thread makes it. A thread waits for tasks and never for threads, so
# one that is late or missing only leaves its share to the rest.

cdef enum:
    DOCUMENTS_PHASE, WORDS_PHASE, TOTALS_PHASE, N_PHASES


cdef class MiniBatches:
    """Trains `model` in place, on the rows of the shard that `plan` lists."""
    cdef Training t
    cdef object owners  # of the memory that `t` points into
    cdef Py_ssize_t most_entries, longest
    cdef Counter* claims
    cdef Counter* done
    cdef double[::1] topic_tokens  # in and out: adds the documents' tokens, by topic
    cdef readonly double objective  # the sum over the documents, as their batches saw them

    def __init__(self, shard, model, dict settings, plan, const float[::1] generative_weights,
                 double[::1] topic_tokens, Py_ssize_t n_threads):
        cdef Scratch scratch = Scratch()
        cdef Training* t = &self.t
        cdef double[:, ::1] totals = model.layers.totals
        self.owners = shard, model, plan, generative_weights, scratch
        self.topic_tokens = topic_tokens
        self.most_entries = np.diff(plan.offsets[plan.batch_starts]).max()
        self.longest = np.diff(plan.offsets).max()

        t.documents, t.settings, t.plan = view_documents(shard), settings, view_plan(plan)
        t.network, t.totals = view_network(model.layers, scratch), &totals[0, 0]
        t.coef = view_dense(model.coef, model.coef_moments)
        t.intercept = view_dense(model.intercept, model.intercept_moments)
        t.prior = view_dense(model.layers.prior, model.prior_moments)
        t.table_moments, t.steps_before = writable(model.table_moments), model.n_steps
        t.generative_weights, t.n_words = &generative_weights[0], shard.n_words
        t.n_outputs, t.outputs_width = len(model.coef), len(model.intercept)

        cdef Py_ssize_t i, size = np.diff(plan.batch_starts).max(), depth = 2 * t.network.n_layers
        cdef Py_ssize_t width = t.network.width, row_width = t.network.row_width
        t.n_document_tasks = (size + DOCUMENTS_PER_TASK - 1) // DOCUMENTS_PER_TASK
        t.n_word_tasks = n_threads
        t.words = <int32_t*>scratch.floats(self.most_entries)
        t.by_entry = scratch.floats(self.most_entries * depth + LANES)
        t.n_entries = <int64_t*>scratch.doubles(size)
        t.by_topic = scratch.floats(size * depth * width)
        t.proportions = scratch.floats(size * width)
        t.residuals = scratch.floats(size * t.outputs_width)
        t.sums = scratch.floats(t.n_document_tasks * N_SUMS * row_width)
        t.objectives = scratch.doubles(t.n_document_tasks)
        t.pushes = scratch.floats((t.plan.n_batches + 1) * row_width)
        t.word_states = <WordState*>scratch.take(t.n_words * sizeof(WordState))
        t.total_changes = scratch.floats(t.plan.n_parts * row_width)
        t.decays = scratch.floats(t.plan.n_batches + 1)
        for i in range(t.plan.n_batches + 1):
            t.decays[i] = pow(MEMORY, i)
        t.coef_rows = scratch.pointers(whole_vectors(t.n_outputs))
        for i in range(whole_vectors(t.n_outputs)):
            t.coef_rows[i] = t.coef.values + min(i, t.n_outputs - 1) * width
        self.claims = <Counter*>scratch.take((t.n_document_tasks + n_threads) * sizeof(Counter))
        self.done = <Counter*>scratch.take(sizeof(Counter))

    def run(self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t rank):
        """Helps with the batches from start to stop, and returns when they are done. Those
        before start must be done already."""
        cdef Scratch scratch = Scratch()
        cdef Workspace space = self.new_workspace(scratch)
        cdef Py_ssize_t[3] n_tasks = [self.t.n_document_tasks, self.t.n_word_tasks, 1]
        cdef Py_ssize_t batch, phase, i, task, n_mine
        cdef int64_t n_due = start * (n_tasks[0] + n_tasks[1] + n_tasks[2])
        cdef unsigned mode
        with nogil:
            mode = flush_denormals()
            for batch in range(start, stop):
                for phase in range(N_PHASES):
                    n_mine = 0
                    for i in range(n_tasks[phase]):
                        # Each rank starts at its own place, and so keeps its words in its cache.
                        task = (i + rank * n_tasks[phase] // self.t.n_word_tasks) % n_tasks[phase]
                        if claim(self.claims + task, N_PHASES * batch + phase + 1):
                            self.run_task(&space, batch, phase, task)
                            n_mine += 1
                    count_done(self.done, n_mine)
                    n_due += n_tasks[phase]
                    wait_until_done(self.done, n_due)
            restore_denormals(mode)

    cdef Workspace new_workspace(self, Scratch scratch) except *:
        cdef const Network* network = &self.t.network
        cdef Py_ssize_t n_slots = min(self.most_entries, self.t.n_words) + 2
        cdef Entries entries
        entries.capacity = self.longest
        entries.counts, entries.rows = scratch.floats(self.longest), scratch.pointers(self.longest)
        return Workspace(
            new_trace(scratch, network, entries), scratch.floats(network.row_width),
            scratch.floats(PLAIN_BLOCK * network.width),
            scratch.floats(n_slots * network.row_width),
            <float**>scratch.pointers(self.longest + LANES), <int32_t*>scratch.floats(n_slots))

    cdef void run_task(self, Workspace* space, Py_ssize_t batch, Py_ssize_t phase,
                       Py_ssize_t task) noexcept nogil:
        cdef Training* t = &self.t
        cdef Py_ssize_t i
        if phase == DOCUMENTS_PHASE:
            pass_documents(t, space, batch, task)
        elif phase == WORDS_PHASE:
            step_words(t, space, batch, task)
            step_coef(t, space, batch, task)
        else:
            step_intercept(t, space, batch)
            if t.settings.prior_rate:
                step_prior(t, space, batch)
            update_totals(t)
            sum_tasks(space.row, t, TOPIC_TOKENS)
            for i in range(t.network.n_topics):
                self.topic_tokens[i] += space.row[i]
            for i in range(t.n_document_tasks):
                self.objective += t.objectives[i]
