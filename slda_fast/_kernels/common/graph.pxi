# The words' graph times a matrix, without forming the graph.


def multiply_by_graph(
    const int64_t[::1] starts,  # passage p has the words from starts[p] to starts[p + 1]
    const int32_t[::1] words,
    const float[::1] weights,  # by passage
    const float[:, ::1] factors,  # words × a width of whole vectors
    float[:, ::1] products,  # in and out: adds Bᵀ diag(weights) B factors, for the 0/1 matrix B
):
    cdef Py_ssize_t p, n, k, width = factors.shape[1]
    cdef vec total
    cdef float* row
    with nogil:
        for p in range(weights.shape[0]):
            for k from 0 <= k < width by LANES:
                total = splat(0)
                for n in range(starts[p], starts[p + 1]):
                    total += load(&factors[words[n], k])
                total *= splat(weights[p])
                for n in range(starts[p], starts[p + 1]):
                    row = &products[words[n], k]
                    store(row, load(row) + total)
