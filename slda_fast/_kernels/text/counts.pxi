# From each token's number to counts by text and by column.
#
# Text d has the tokens starts[d] to starts[d + 1]. A token of number t belongs to the column
# columns[t], and a negative number or column drops it. The callers check these bounds.


cdef struct Tally:
    # Counts by column, with a three-level bitmap that lists the columns in use in order.
    uint64_t* low  # a bit for each column
    uint64_t* middle  # a bit for each word of `low`
    uint64_t* high  # a bit for each word of `middle`
    Py_ssize_t n_high
    uint32_t* counts  # counts[-1] exists too, for what is dropped


cdef Tally new_tally(Py_ssize_t n_columns) except *:
    """One block of memory, freed through `low`."""
    cdef Py_ssize_t n_low = n_columns // 64 + 1
    cdef Py_ssize_t n_middle = n_low // 64 + 1
    cdef Py_ssize_t n_high = n_middle // 64 + 1
    cdef uint64_t* low = <uint64_t*>zeros(n_low + n_middle + n_high + n_columns // 2 + 1, 8)
    cdef uint64_t* high = low + n_low + n_middle
    return Tally(low, low + n_low, high, n_high, <uint32_t*>(high + n_high) + 1)


cdef inline int32_t column_of(int32_t number, const int32_t* columns) noexcept nogil:
    return max(columns[number], -1) if number >= 0 else -1


cdef inline void mark_column(Tally* tally, uint32_t column) noexcept nogil:
    tally.low[column >> 6] |= <uint64_t>1 << (column & 63)
    tally.middle[column >> 12] |= <uint64_t>1 << (column >> 6 & 63)
    tally.high[column >> 18] |= <uint64_t>1 << (column >> 12 & 63)


cdef inline Py_ssize_t expand_bits(uint64_t* words, const int32_t* used, Py_ssize_t n_used,
                                   int32_t* positions) noexcept nogil:
    """List the set bits of the words `used`, and clear them."""
    cdef Py_ssize_t i, n = 0
    cdef uint64_t bits
    for i in range(n_used):
        bits, words[used[i]] = words[used[i]], 0
        while bits:
            positions[n] = used[i] * 64 + lowest_bit(bits)
            n += 1
            bits &= bits - 1
    return n


cdef inline Py_ssize_t list_columns(Tally* tally, int32_t* columns) noexcept nogil:
    """Write the columns in use in order, and return how many. The caller clears their counts."""
    cdef int32_t middle_words[64]
    cdef int32_t low_words[4096]
    cdef int32_t h
    cdef Py_ssize_t n = 0, n_middle, n_low
    for h in range(<int32_t>tally.n_high):
        n_middle = expand_bits(tally.high, &h, 1, middle_words)
        n_low = expand_bits(tally.middle, middle_words, n_middle, low_words)
        n += expand_bits(tally.low, low_words, n_low, columns + n)
    return n


cdef struct Layer:
    const int32_t* numbers
    const int32_t* columns


def count_rows(list layers, const int64_t[::1] starts, Py_ssize_t start, Py_ssize_t stop,
               Py_ssize_t n_columns, dtype):
    """The row starts, sorted columns and counts of some texts, in float32 or float64.

    Each layer numbers the same tokens, such as by their words or by the phrases that they end. It
    is a pair of `numbers` and `columns`.
    """
    cdef Py_ssize_t d, t, i, k, end, n_tokens, n = 0, n_layers = len(layers)
    cdef Py_ssize_t room = n_layers * (starts[stop] - starts[start])
    found = empty(stop - start + 1, INT64), empty(room, INT32), empty(room, dtype)
    cdef int64_t* row_starts = <int64_t*>address(found[0])
    cdef int32_t* indices = <int32_t*>address(found[1])
    cdef void* counts = address(found[2])
    cdef bint is_wide = found[2].itemsize == 8
    cdef const int32_t[::1] numbers, columns
    cdef int32_t column
    pointers = bytearray(n_layers * sizeof(Layer))
    cdef Layer* layer = <Layer*><char*>pointers
    for k in range(n_layers):
        numbers, columns = layers[k]
        layer[k] = Layer(&numbers[0], &columns[0])
    cdef Tally tally = new_tally(n_columns)
    with nogil:
        row_starts[0] = 0
        for d in range(start, stop):
            n_tokens = 0
            for k in range(n_layers):
                for t in range(starts[d], starts[d + 1]):
                    indices[n + n_tokens] = column_of(layer[k].numbers[t], layer[k].columns)
                    prefetch(tally.counts + indices[n + n_tokens])
                    n_tokens += 1
            # A column is listed at its first token, with no branch for the processor to guess.
            end, (tally.counts - 1)[0] = n, 1
            for t in range(n, n + n_tokens):
                column = indices[end] = indices[t]
                end += tally.counts[column] == 0
                tally.counts[column] += 1
            for i in range(n, end):
                mark_column(&tally, indices[i])
            list_columns(&tally, indices + n)
            for i in range(n, end):
                if is_wide:
                    (<double*>counts)[i] = tally.counts[indices[i]]
                else:
                    (<float*>counts)[i] = tally.counts[indices[i]]
                tally.counts[indices[i]] = 0
            n = row_starts[d - start + 1] = end
    PyMem_RawFree(tally.low)
    return found[0], shortened(found[1], n), shortened(found[2], n)


def count_terms(const int32_t[::1] numbers, const int64_t[::1] starts, Py_ssize_t n_terms):
    """Two rows: the texts that have each term, and its tokens."""
    result = np.zeros((n_terms + 1, 3), np.uint32)  # the first row is for what is dropped
    cdef uint32_t[:, ::1] totals = result  # texts, tokens, and the last text seen plus 1
    cdef Py_ssize_t d, t
    cdef uint32_t* total
    if max(starts[starts.shape[0] - 1] - starts[0], starts.shape[0]) >> 32:
        raise ValueError("One thread cannot count more than 4 billion tokens at once.")
    with nogil:
        for d in range(starts.shape[0] - 1):
            for t in range(starts[d], starts[d + 1]):
                total = &totals[0, 0] + 3 * (<Py_ssize_t>max(numbers[t], -1) + 1)
                total[0] += total[2] != <uint32_t>(d + 1)
                total[1] += 1
                total[2] = d + 1
    return result.T[:2, 1:].astype(np.int64, order="C")


def renumber(const int32_t[::1] numbers, const int32_t[::1] columns, int32_t[::1] result):
    """Write each token's column, or -1."""
    cdef Py_ssize_t t
    with nogil:
        for t in range(numbers.shape[0]):
            result[t] = column_of(numbers[t], &columns[0])
