# Words in the order in which Python sorts them, which is also the order of their UTF-8.


cdef struct SortedWord:
    uint64_t head  # the first eight bytes, with the first as the highest
    int64_t number


cdef inline SortedWord sorted_word(const WordTable* table, Py_ssize_t w) noexcept nogil:
    return SortedWord(reverse_bytes(head_of(table.bytes + table.starts[w], length_of(table, w))), w)


cdef int compare_words(const WordTable* first, Py_ssize_t v, const WordTable* second,
                       Py_ssize_t w) noexcept nogil:
    cdef Py_ssize_t a = length_of(first, v), b = length_of(second, w)
    cdef int order = memcmp(first.bytes + first.starts[v], second.bytes + second.starts[w],
                            min(a, b))
    return order if order else (a > b) - (a < b)


cdef inline bint precedes(const WordTable* table, SortedWord first,
                          SortedWord second) noexcept nogil:
    if first.head == second.head:
        return compare_words(table, first.number, table, second.number) < 0
    return first.head < second.head


cdef void merge_sort(const WordTable* table, SortedWord* words, SortedWord* copy,
                     Py_ssize_t n) noexcept nogil:
    """Sort `words`. `copy` starts as their copy, and is used up."""
    if n < 2:
        return
    merge_sort(table, copy, words, n // 2)
    merge_sort(table, copy + n // 2, words + n // 2, n - n // 2)
    # The halves are merged from both ends at once, so the processor has two chains to work on.
    # Arithmetic stands in for the branches, which it could not guess.
    cdef Py_ssize_t i, left = 0, right = n // 2, last_left = n // 2 - 1, last_right = n - 1
    cdef bint swaps
    for i in range(n // 2):
        swaps = precedes(table, copy[right], copy[left])
        words[i] = copy[left + (right - left) * swaps]
        left, right = left + 1 - swaps, right + swaps
        swaps = precedes(table, copy[last_right], copy[last_left])
        words[n - 1 - i] = copy[last_right + (last_left - last_right) * swaps]
        last_left, last_right = last_left - swaps, last_right - 1 + swaps
    if n % 2:
        words[n // 2] = copy[left if left == last_left else right]


def alphabetical(Words words not None, numbers):
    """These numbers, in the order of their words."""
    cdef const int64_t[::1] chosen = words.checked(numbers)
    cdef Py_ssize_t i, n = chosen.shape[0]
    both = np.empty((2, n, 2), np.int64)
    cdef int64_t[:, :, ::1] view = both
    cdef SortedWord* entries = <SortedWord*>&view[0, 0, 0]
    with nogil:
        for i in range(n):
            entries[i] = entries[n + i] = sorted_word(&words.table, chosen[i])
        merge_sort(&words.table, entries, entries + n, n)
    return both[0, :, 1].copy()


def merge_tallies(Words first not None, const int64_t[:, :] first_counts,
                  Words second not None, const int64_t[:, :] second_counts):
    """The words of two alphabetical sets as one such set, and the sums of their counts.

    The counts have two rows, and a column for each word.
    """
    if not (first_counts.shape[0] == second_counts.shape[0] == 2
            and (first_counts.shape[1], second_counts.shape[1]) == (len(first), len(second))):
        raise ValueError("Each word needs two counts.")
    cdef const WordTable* a = &first.table
    cdef const WordTable* b = &second.table
    cdef Words union = Words()
    counts = np.empty((2, a.size + b.size), np.int64)
    cdef int64_t[:, ::1] sums = counts
    cdef Py_ssize_t row, v = 0, w = 0
    cdef uint64_t head, other_head
    cdef int order
    with nogil:
        reserve_words(&union.table, a.size + b.size, a.starts[a.size] + b.starts[b.size])
        while v < a.size or w < b.size:
            if v == a.size or w == b.size:
                order = 1 if v == a.size else -1
            else:
                head, other_head = sorted_word(a, v).head, sorted_word(b, w).head
                order = (head > other_head) - (head < other_head) or compare_words(a, v, b, w)
            for row in range(2):
                sums[row, union.table.size] = ((first_counts[row, v] if order <= 0 else 0)
                                               + (second_counts[row, w] if order >= 0 else 0))
            copy_word(&union.table, a if order <= 0 else b, v if order <= 0 else w)
            v, w = v + (order <= 0), w + (order >= 0)
    return union, counts[:, :union.table.size]
